"""A setup applied to the corpus in a work directory: what is built, and where its files are."""

import dataclasses
from pathlib import Path

import numpy as np

from phasevox.errors import InputError
from phasevox.io.trials import read_trials, write_scores
from phasevox.pipeline.command import Run
from phasevox.pipeline.corpus_files import read_corpus_info
from phasevox.pipeline.provenance import Output, digest, stamp
from phasevox.pipeline.raw_scores import raw_stamp, read_raw_scores
from phasevox.pipeline.setup import FINAL, Setup, System
from phasevox.scoring.trials import Trials
from phasevox.system.backend import Backend, Group

POOLED = "pooled"


class Experiment:
    def __init__(self, setup_path: Path, work: Path) -> None:
        self.setup, self.work, self.corpus = Setup(setup_path), work, read_corpus_info(work / "data")
        self.recipe = self.setup.file.recipe
        self.systems = {
            name: system
            for name, system in self.setup.systems.items()
            if self.corpus.has_transcripts or system.model_type != "hmm"
        }
        self.combinations = self.setup.combinations(self.systems)

    @property
    def genders(self) -> list[str]:
        """The groups that get their own models."""
        speakers = self.corpus.training_speakers
        enough = min(speakers.values(), default=0) >= self.setup.file.speakers_to_split_genders
        return list(speakers) if self.recipe == "nist08" and enough else [POOLED]

    @property
    def cohort_set(self) -> str | None:
        """For ntt, the enrolled speakers are the cohort unless one speaker may have several models."""
        return None if self.corpus.models_are_speakers else self.corpus.training_set

    def sets(self, system: System) -> list[str]:
        """The data sets whose features a system needs."""
        training = [self.corpus.training_set] if system.model_type != "gmm" or self.cohort_set else []
        return list(dict.fromkeys([*training, "enroll", "test"]))

    @property
    def notes(self) -> list[str]:
        """Where the corpus made the experiment depart from its setup."""
        notes, speakers = [], self.corpus.training_speakers
        if skipped := [name for name in self.setup.systems if name not in self.systems]:
            notes.append(
                f"There are no transcripts, so {', '.join(skipped)} is not built, and `{FINAL}` fuses the rest."
            )
        if self.recipe == "nist08" and self.genders == [POOLED]:
            counts = " and ".join(f"{count} {gender}" for gender, count in speakers.items())
            cause = f"each needs {self.setup.file.speakers_to_split_genders} training speakers, and there are {counts}"
            notes.append(f"Genders are pooled: {cause if speakers else 'labels are missing, or trials cross them'}.")
        elif self.recipe == "nist08":
            notes.append("Each gender has its own UBM, JFA model and cohort.")
        return notes

    def uses(self, directory: Path) -> bool:
        """Whether a feature's or system's subdirectory is not a leftover of pooling or splitting genders before."""
        if directory.name.endswith(("_f", "_m")):
            return self.genders != [POOLED]
        return self.genders == [POOLED] or directory.parents[1].name == "data"

    def lists(self, condition: str) -> Path:
        if condition not in self.corpus.conditions:
            raise InputError(f"{self.work}: has no condition '{condition}', only {', '.join(self.corpus.conditions)}")
        return self.work / "data" / "conditions" / condition

    def scores(self, condition: str) -> Path:
        return self.work / "exp" / "scores" / condition

    def raw_scores(self, condition: str) -> dict[Path, dict[str, Path]]:
        """For each gender's trial list, each system's directory of raw scores."""
        lists, suffixes = self.lists(condition), {g: "" if g == POOLED else f"_{g}" for g in self.genders}
        trials = {gender: (lists if gender == POOLED else lists / gender) / "trials" for gender in self.genders}
        return {
            path: {name: self.work / "exp" / name / f"scores_{condition}{suffixes[gender]}" for name in self.systems}
            for gender, path in trials.items()
            if path.exists()  # a condition may have only one gender
        }

    def stamps(self, condition: str) -> dict[str, str]:
        raw = (raw_stamp(directory) for group in self.raw_scores(condition).values() for directory in group.values())
        return {
            f"the {condition} trials": stamp(self.lists(condition) / "trials"),
            f"the {condition} raw scores": digest(*raw),
        }

    def backend(self, condition: str) -> tuple[Trials, Backend]:
        trials, groups = read_trials(self.lists(condition) / "trials"), []
        for path, directories in self.raw_scores(condition).items():
            own = trials if self.genders == [POOLED] else read_trials(path)
            groups.append(
                Group({name: read_raw_scores(raw, own) for name, raw in directories.items()}, trials.find(own))
            )
        if not np.array_equal(np.sort(np.concatenate([group.trials for group in groups])), np.arange(len(trials))):
            raise InputError(
                f"{self.lists(condition)}: the genders' trials do not add up to its own; run stage 0 again"
            )
        return trials, Backend(groups)


def fuse_scores(experiment: Experiment, condition: str, run: Run) -> None:
    """Stage 5: one normalised score file for each system and fusion."""
    combinations = experiment.combinations
    settings = {name: dataclasses.asdict(combination) for name, combination in combinations.items()}
    directory = experiment.scores(condition)
    with Output(directory, "fuse_scores", run, settings, experiment.stamps(condition), combinations) as out:
        if out.is_current:
            return
        trials, backend = experiment.backend(condition)
        for name, combination in combinations.items():
            write_scores(out.staging / name, trials, backend.scores(combination))
        out.summary = f"{len(combinations)} systems on {len(trials)} trials"
