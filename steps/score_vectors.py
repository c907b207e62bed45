#!/bin/sh
"exec" "${0%/*}/../utils/python.sh" "$0" "$@"  # fmt: skip

from phasevox.engine.command import Command
from phasevox.stages.vectors import score_vectors

with Command("Score trials by the cosine or PLDA of i-vectors or x-vectors, such as Kaldi's.") as command:
    command.add_path("--background", "an scp file of vectors whose mean is subtracted first")
    command.add_path("--plda", "the background's utt2spk: train LDA and PLDA on it, and score with those")
    command.add_path("models", "an scp file with a vector for each model, such as spk_xvector.scp")
    command.add_path("tests", "an scp file with a vector for each test")
    command.add_trials(labelled=False)
    args, run = command.parse_step("dir", jobs=False)
    score_vectors(
        args.models,
        args.tests,
        args.trials,
        args.dir,
        run,
        background=args.background,
        plda=args.plda,
        columns=args.columns,
    )
