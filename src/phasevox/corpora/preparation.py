"""Stage 0: read a corpus, check it, set its development speakers aside, and write it."""

import argparse
import dataclasses
import zlib
from collections.abc import Sequence
from pathlib import Path

from phasevox.corpora.corpus import Clip, Corpus, by_speaker
from phasevox.corpora.data_dirs import read_clips
from phasevox.corpora.development import Development, set_aside
from phasevox.corpora.leaks import refuse_plain_leaks
from phasevox.corpora.reader import FOR_ANY_CORPUS, Option, flag
from phasevox.corpora.register import readers_of
from phasevox.corpora.rendering import render
from phasevox.engine.command import Command, Run, positive, say
from phasevox.engine.provenance import Output, digest
from phasevox.engine.recipes import find_recipe, known_recipes
from phasevox.errors import InputError, some
from phasevox.io.audio import rate_and_seconds
from phasevox.io.text import write_files
from phasevox.io.trials import write_trials
from phasevox.scoring.metrics import has_both_kinds
from phasevox.scoring.trials import Trials

RATES_SAMPLED = 10
FROM_THE_RECIPE = (
    Option("sample_rate", "refuse a corpus that is all below this many Hz", positive),
    Option("dev_share", "the share of the background to calibrate on", float, 0),
)


def prepare(name: str, default_recipe: str = "ntt") -> None:
    """The whole of a local/prepare_<name>.py. The recipe decides which reader has that name, and so the options."""
    with Command("") as command:
        chooser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
        chooser.add_argument("--recipe", default=default_recipe)
        recipe = find_recipe(chooser.parse_known_args()[0].recipe)[1]
        if not (reader := readers_of(recipe).get(name)):
            raise InputError(f"the {recipe.name} recipe cannot use the corpus {name}")
        command.description = reader.about
        command.add_argument("--recipe", help=f"whose protocol to build (default: {default_recipe})")
        for option in (*reader.options, *FOR_ANY_CORPUS * recipe.enrols, *FROM_THE_RECIPE):
            default = [] if option.repeats else option.default
            command.add_argument(flag(option.name), **option.keywords(), default=default, required=option.required)
        args, run = command.parse_step("data", jobs=False)
        corpus = reader.read(args, recipe)
        if not recipe.enrols:
            corpus.prepare(args.data, run)
            return
        corpus = _with_more(_without_empty_conditions(corpus), args.more_background)
        refuse_plain_leaks(corpus)
        _require_rate([*corpus.enroll, *corpus.test], args.sample_rate or 0)
        corpus, development = set_aside(corpus, args)
        _write(_capped(corpus, args.max_per_speaker), development, args.data, run)


def _write(corpus: Corpus, development: Development | None, directory: Path, run: Run) -> None:
    files, info = render(corpus, development)
    inputs = {"the corpus": digest({name: _identity(file) for name, file in files.items()})}
    with Output(directory, "prepare_data", run, corpus.settings, inputs, files) as out:
        out.end_if_current()
        if corpus.write_audio:
            corpus.write_audio(out.staging)
        for name, file in files.items():
            if isinstance(file, Trials):
                write_trials(out.staging / name, file)
        write_files(out.staging, {name: file for name, file in files.items() if isinstance(file, str)})
        for note in info.notes:
            say(note)
        for name, condition in corpus.conditions.items():
            trials, targets = condition.trials, int(condition.trials.is_target.sum())
            say(
                f"condition {name}: {len(trials.models)} models, {len(trials.tests)} tests, "
                f"{targets} target and {len(trials) - targets} non-target trials"
            )
        out.summary = corpus.title


def _identity(file: str | Trials) -> object:
    if isinstance(file, str):
        return file
    return file.models, file.tests, [zlib.crc32(column.tobytes()) for column in (file.model, file.test, file.is_target)]


def _without_empty_conditions(corpus: Corpus) -> Corpus:
    kept = {name: found for name, found in corpus.conditions.items() if has_both_kinds(found.trials.is_target)}
    if not kept:
        raise InputError("an evaluation needs target and non-target trials, so two or more speakers and a test")
    empty = (name for name in corpus.conditions if name not in kept)
    notes = [f"Condition {name} is left out: this corpus has no trials for it." for name in empty]
    return dataclasses.replace(corpus, conditions=kept, notes=corpus.notes + notes)


def _with_more(corpus: Corpus, directories: Sequence[Path]) -> Corpus:
    train = {clip.id: clip for clip in corpus.train}
    for directory in directories:
        more = {clip.id: clip for clip in read_clips(directory)}
        if taken := sorted(more.keys() & train.keys()):
            raise InputError(f"{directory}: the background already has {some(taken)}; give these other ids")
        train |= more
    notes = [f"The background also has {', '.join(path.name for path in directories)}."] * bool(directories)
    return dataclasses.replace(corpus, train=list(train.values()), notes=corpus.notes + notes)


def _capped(corpus: Corpus, most: int) -> Corpus:
    """A hash of its id decides whether a recording is kept, so the choice is the same in every run."""
    shuffled = (sorted(clips, key=lambda clip: digest(clip.id)) for clips in by_speaker(corpus.train).values())
    if len(kept := [clip for clips in shuffled for clip in clips[:most]]) == len(corpus.train):
        return corpus
    note = f"{len(kept)} of {len(corpus.train)} background recordings are used (--max-per-speaker {most})."
    return dataclasses.replace(corpus, train=kept, notes=[*corpus.notes, note])


def _require_rate(clips: Sequence[Clip], wanted: int) -> None:
    """Of a few, spread over the corpus. Single files that fall short are for make_feats to name."""
    rates = []
    for clip in clips[:: len(clips) // RATES_SAMPLED + 1] if wanted else ():
        if found := rate_and_seconds(clip.audio):
            if found[0] >= wanted:
                return
            rates.append(found[0])
    if rates:
        fitting = (
            name for name, (_, recipe) in known_recipes().items() if recipe.enrols and recipe.sample_rate <= min(rates)
        )
        remedies = [*(f"the {name} recipe" for name in fitting), f"feature configs with `sample_rate: {min(rates)}`"]
        raise InputError(
            f"the audio is at {min(rates)} Hz, and this setup is for {wanted} Hz or more; use {', or '.join(remedies)}"
        )
