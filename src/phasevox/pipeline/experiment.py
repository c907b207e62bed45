"""A setup applied to the corpus in a work directory: what is built, and where its files are."""

from functools import cached_property
from pathlib import Path

import numpy as np

from phasevox.compute import Array
from phasevox.errors import InputError
from phasevox.io.text import Table, read_keys
from phasevox.io.trials import read_trials
from phasevox.pipeline.corpus import ONE_SESSION, UNKNOWN_SESSIONS
from phasevox.pipeline.corpus_files import DEV, read_corpus_info
from phasevox.pipeline.development import NOT_CALIBRATED, SHARED_SESSIONS
from phasevox.pipeline.feature_data import FeatureData
from phasevox.pipeline.outside import OutsideSystem
from phasevox.pipeline.provenance import digest, stamp
from phasevox.pipeline.raw_scores import raw_stamp, read_raw_scores
from phasevox.pipeline.setup import AUGMENTED, FINAL, NEEDS_DEVELOPMENT, Setup, System
from phasevox.scoring.calibration import reliability
from phasevox.scoring.normalisation import Normalisation
from phasevox.scoring.trials import Trials
from phasevox.system.backend import Backend, Combination, Group
from phasevox.system.trained import POOLED

DEV_SHARED = DEV + AUGMENTED  # the development trials again, in conditions that both their sides share
NOT_NORMALISED = "Scores are not normalised"
CAVEATS = (ONE_SESSION, UNKNOWN_SESSIONS, SHARED_SESSIONS, NOT_CALIBRATED, NOT_NORMALISED)


class Experiment:
    def __init__(self, setup_path: Path, work: Path) -> None:
        self.setup, self.work, self.corpus = Setup(setup_path), work, read_corpus_info(work / "data")
        self.recipe = self.setup.file.recipe
        self.systems = {
            name: system
            for name, system in self.setup.systems.items()
            if self.corpus.has_transcripts or system.model_type != "hmm"
        }
        configured = self.setup.combinations(self.systems)
        self.combinations = {name: self.possible(own) for name, own in configured.items()}  # before any calibration
        if self.setup.outside and not (self.corpus.development and self.corpus.development.named):
            raise InputError(f"{setup_path}: {NEEDS_DEVELOPMENT}")

    @property
    def genders(self) -> list[str]:
        """The groups that get their own models."""
        speakers = self.corpus.training_speakers
        enough = min(speakers.values(), default=0) >= self.setup.file.speakers_to_split_genders
        return list(speakers) if self.recipe == "nist08" and enough else [POOLED]

    def possible(self, combination: Combination) -> Combination:
        """Without its normalisation, if this corpus has too few speakers for a cohort."""
        return Combination(combination.weights, Normalisation()) if self.lacks_cohort else combination

    @cached_property
    def training_speakers(self) -> int:
        return len(read_keys(self.work / "data" / self.corpus.training_set / "spk2utt"))

    @property
    def lacks_cohort(self) -> bool:
        return self.training_speakers < self.setup.file.speakers_to_normalise

    @property
    def training_set(self) -> str:
        return self.corpus.training_set + (AUGMENTED if self.setup.augmentation else "")

    @property
    def cohort_set(self) -> str | None:
        """Whose GMMs or HMMs are the cohort. None is the enrolled speakers, as in the 2009 paper."""
        are_enough = self.recipe == "ntt" and self.corpus.models_are_speakers and not self.corpus.development
        return None if are_enough else self.training_set

    @property
    def development(self) -> list[str]:
        """The lists of development trials, each named for its data set."""
        if not self.corpus.development:
            return []
        return [DEV, DEV_SHARED] if self.setup.shared_conditions else [DEV]

    @property
    def scored(self) -> dict[str, tuple[str, str]]:
        """Each condition, and then the development trials, with the sets that enrol and test."""
        evaluation = dict.fromkeys(self.corpus.conditions, ("enroll", "test"))
        return evaluation | {name: (name, name) for name in self.development}

    def sets(self, system: System) -> list[str]:
        """The data sets whose features a system needs."""
        training = [self.training_set] if system.model_type != "gmm" or self.cohort_set else []
        return list(dict.fromkeys([*training, *(name for own in self.scored.values() for name in own)]))

    @property
    def fingerprinted(self) -> dict[str, str]:
        """For each set but our own copies of dev, the first feature to read its audio, which fingerprints it too."""
        features: dict[str, str] = {}
        for system in self.systems.values():
            features = {name: system.feature_name for name in self.sets(system) if name != DEV_SHARED} | features
        return features

    def ubm_owner(self, system: System) -> str:
        """The first system with the same features and UBM config, whose UBM and statistics they all use."""
        wanted = system.feature_name, system.ubm
        return next(own.name for own in self.systems.values() if (own.feature_name, own.ubm) == wanted)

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
            notes.append("Each gender has its own models and cohort.")
        if self.lacks_cohort:
            notes.append(
                f"{NOT_NORMALISED}: a cohort needs {self.setup.file.speakers_to_normalise} training "
                f"speakers, and there are {self.training_speakers}."
            )
        if self.setup.outside:
            notes.append("We cannot check that an outside system was not trained on the development or test speakers.")
        return notes

    @property
    def warnings(self) -> list[str]:
        """The notes that whoever uses the exported model must know too."""
        return [note for note in (*self.corpus.notes, *self.notes) if note.startswith(CAVEATS)]

    def enrols_its_cohort(self, system: System) -> bool:
        return self.corpus.training_set == "enroll" or not (system.embeds or self.cohort_set)

    def uses(self, directory: Path) -> bool:
        """Whether a feature's or system's subdirectory is not a leftover of pooling or splitting genders before."""
        if directory.name.endswith(("_f", "_m")):
            return self.genders != [POOLED]
        return self.genders == [POOLED] or directory.parents[1].name == "data"

    def lists(self, condition: str) -> Path:
        if condition not in self.scored:
            raise InputError(f"{self.work}: has no condition '{condition}', only {', '.join(self.corpus.conditions)}")
        return self.work / "data" / (condition if condition in self.development else f"conditions/{condition}")

    def trials(self, condition: str, gender: str = POOLED) -> Path:
        return self.lists(condition) / ("trials" if gender == POOLED else f"{gender}/trials")

    def subset(self, condition: str, name: str, trials: Trials) -> Array:
        """Which of the condition's trials are in one of its subsets, or in `all`."""
        if name == "all":
            return np.ones(len(trials), bool)
        return read_trials(self.lists(condition) / "subsets" / name).find(trials) >= 0

    def scores(self, condition: str) -> Path:
        return self.work / "exp" / "scores" / condition

    def directory(self, system: str, name: str, gender: str) -> Path:
        """One of a system's directories, such as `ubm`."""
        return self.work / "exp" / system / (name if gender == POOLED else f"{name}_{gender}")

    def raw_scores(self, condition: str) -> dict[Path, dict[str, Path]]:
        """For each gender's trial list, each system's directory of raw scores."""
        trials = {gender: self.trials(condition, gender) for gender in self.genders}
        return {
            path: {name: self.directory(name, f"scores_{condition}", gender) for name in self.systems}
            for gender, path in trials.items()
            if path.exists()  # a condition may have only one gender
        }

    def stamps(self, condition: str) -> dict[str, str]:
        raw = (raw_stamp(directory) for group in self.raw_scores(condition).values() for directory in group.values())
        return {
            f"the {condition} trials": stamp(self.trials(condition)),
            f"the {condition} raw scores": digest(*raw),
            **{f"{name} on {condition}": own.stamp(condition) for name, own in self._outside(condition).items()},
        }

    def backend(self, condition: str) -> tuple[Trials, Backend]:
        lists, groups = self.lists(condition), []
        trials = read_trials(lists / "trials")
        for path, directories in self.raw_scores(condition).items():
            own = trials if self.genders == [POOLED] else read_trials(path)
            groups.append(
                Group({name: read_raw_scores(raw, own) for name, raw in directories.items()}, trials.find(own))
            )
        if not np.array_equal(np.sort(np.concatenate([group.trials for group in groups])), np.arange(len(trials))):
            raise InputError(f"{lists}: the genders' trials do not add up to its own; run stage 0 again")
        if not self.corpus.development:
            return trials, Backend(groups)
        background, enrolment = self.work / "data" / self.corpus.training_set, self.enrolment(condition)
        outside = {
            name: own.scores(condition, trials, lists / "trials", enrolment, background)
            for name, own in self._outside(condition).items()
        }
        return trials, Backend(groups, self.reliabilities(condition, trials), outside)

    def reliabilities(self, condition: str, trials: Trials) -> Array:
        models, tests = self.seconds(condition, trials)
        return reliability(models[trials.model], tests[trials.test])

    def enrolment(self, condition: str) -> dict[str, list[str]]:
        """Each model's utterances."""
        table = Table(self.lists(condition) / "enroll", "model utterances...")
        return {model: line.split() for model, line in table.items()}

    def speakers(self, condition: str, trials: Trials) -> list[str]:
        """Of each model."""
        enrolment = self.enrolment(condition)
        utt2spk = Table(self.work / "data" / self.scored[condition][0] / "utt2spk", "utterance speaker")
        return [utt2spk.get(enrolment[model][0], model) for model in trials.models]

    def seconds(self, condition: str, trials: Trials) -> tuple[Array, Array]:
        """How much speech each model and each test has, as the first system of `final` hears it."""
        enrolment = self.enrolment(condition)
        enrolled, tested = (self._seconds[name] for name in self.scored[condition])
        models = [sum(enrolled.get(key, 0) for key in set(enrolment[model])) for model in trials.models]
        return np.array(models, float), np.array([tested.get(key, 0) for key in trials.tests], float)

    def _outside(self, condition: str) -> dict[str, OutsideSystem]:
        """Another program has not heard the copies that we made."""
        return {} if condition == DEV_SHARED else self.setup.outside

    @cached_property
    def _seconds(self) -> dict[str, dict[str, float]]:
        system = self.systems[next(iter(self.combinations[FINAL].weights))]
        features = self.work / "data" / system.feature_name
        sets = {name for own in self.scored.values() for name in own}
        return {name: FeatureData(features / name).speech_seconds(system.feature) for name in sets}
