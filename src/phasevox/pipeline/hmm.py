"""train_hmm: speaker-independent HMMs from transcribed speech."""

from collections.abc import Mapping
from pathlib import Path

import msgspec

from phasevox.compute import Array
from phasevox.errors import InputError, some
from phasevox.io.archive import write_archive
from phasevox.io.lexicon import read_lexicon
from phasevox.models.gmm import Gmm
from phasevox.models.hmm import Hmm
from phasevox.pipeline.command import Run, say
from phasevox.pipeline.feature_data import FeatureData, FeatureKind, Utterance
from phasevox.pipeline.job import Task
from phasevox.pipeline.jobs import run_training, training_threads
from phasevox.pipeline.model_files import (
    DESCRIPTION,
    MATRICES,
    Description,
    logged_training,
    note_repairs,
    write_description,
)
from phasevox.pipeline.provenance import Output, stamp
from phasevox.system.hmm import HmmConfig, HmmRecogniser, alignable
from phasevox.system.units import Units


class HmmDescription(Description, tag="speaker-independent HMMs"):
    config: HmmConfig
    features: FeatureKind
    units: list[str]
    lexicon: dict[str, list[list[str]]]

    def load(self, matrices: Mapping[str, Array]) -> HmmRecogniser:
        stay, *states = matrices.values()
        return HmmRecogniser(
            self.config, Units(self.units, self.lexicon), Hmm(stay, list(map(Gmm.from_matrix, states)))
        )


class Trained(msgspec.Struct):
    units: list[str]
    gaussians: int
    used: int
    left_out: dict[str, str]
    repairs: dict[str, int]


class TrainHmm(Task[Utterance, Trained]):
    config: HmmConfig
    lexicon: dict[str, list[list[str]]]
    staging: Path
    threads: int

    def run(self, part: int, items: list[Utterance]) -> Trained:
        chosen, causes_by_index = alignable(items, Utterance.read, self.config, self.lexicon)
        left_out = {items[index].feats.key: cause for index, cause in causes_by_index.items()}
        if not chosen:
            causes = some((f"{key}: {cause}" for key, cause in sorted(left_out.items())), 3)
            raise InputError(f"none of the {len(items)} utterances can be aligned with its transcript ({causes})")
        training = logged_training()
        recogniser = HmmRecogniser.train(self.config, chosen, self.lexicon, training, self.threads)
        hmm, units = recogniser.prior, recogniser.units.names
        names = (f"{unit}.{state}" for unit in units for state in range(self.config.states))
        write_archive(
            self.staging / MATRICES, {"stay": hmm.stay} | {n: s.as_matrix() for n, s in zip(names, hmm.states)}
        )
        return Trained(units, int(hmm.bank.bounds[-1]), len(chosen), left_out, dict(training.repairs))


def train_hmm(config: HmmConfig, lexicon_path: Path | None, data_dir: Path, out_dir: Path, run: Run) -> None:
    data = FeatureData(data_dir)
    transcribed = [utterance for utterance in data.utterances() if utterance.text]
    if not transcribed:
        raise InputError(f"{data_dir}: has no transcripts; HMMs need `utterance words...` lines in its file `text`")
    inputs = {**data.stamps("training"), "the lexicon": stamp(lexicon_path)}
    with Output(out_dir, "train_hmm", run, {"model": config}, inputs, (MATRICES, DESCRIPTION)) as out:
        if out.is_current:
            return
        lexicon = read_lexicon(lexicon_path) if lexicon_path else {}
        words = {word for utterance in transcribed for word in utterance.text.casefold().split()}
        if lexicon and (unknown := sorted(words - lexicon.keys())):
            out.note(
                f"{len(unknown)} of {len(words)} words are not in the lexicon and are spelled out: {some(unknown)}"
            )
        trained = run_training(out, TrainHmm(config, lexicon, out.staging, training_threads(run)), transcribed)
        for utterance, cause in sorted(trained.left_out.items()):
            say(f"{utterance} is left out, because {cause}")
        note_repairs(out, trained.repairs)
        write_description(out.staging, HmmDescription(config, data.kind, trained.units, lexicon))
        out.note(
            f"the HMMs have {len(trained.units) - 2} units and {trained.gaussians} Gaussians, from {trained.used} of "
            f"{len(data.utt2spk)} utterances ({len(trained.left_out)} could not be aligned)"
        )
