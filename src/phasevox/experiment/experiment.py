"""A setup applied to the corpus in a work directory: what is built, and where its files are."""

import filecmp
import itertools
from functools import cached_property
from pathlib import Path

import numpy as np

from phasevox.compute import Array
from phasevox.corpora.corpus import ONE_SESSION, UNKNOWN_SESSIONS
from phasevox.corpora.development import NOT_CALIBRATED, SHARED_SESSIONS
from phasevox.corpora.rendering import NO_BACKGROUND, read_corpus_info
from phasevox.engine.provenance import digest, stamp
from phasevox.errors import InputError
from phasevox.experiment.layout import AUGMENTED, DEV, DEV_SHARED, FINAL
from phasevox.experiment.outside import OutsideSystem
from phasevox.experiment.plan import Plan
from phasevox.experiment.setup import NEEDS_DEVELOPMENT, System
from phasevox.io.text import Table, read_keys
from phasevox.io.trials import read_trials
from phasevox.scoring.calibration import reliability
from phasevox.scoring.normalisation import Normalisation
from phasevox.scoring.trials import Trials
from phasevox.stages.feature_data import FeatureData
from phasevox.stages.raw_scores import raw_stamp, read_raw_scores
from phasevox.system.backend import Backend, Combination, Group
from phasevox.system.model_types.encoder import EncoderConfig
from phasevox.system.trained import POOLED

NOT_NORMALISED = "Scores are not normalised"
BORROWED = (
    "The UBMs, subspaces and cohorts are the ready model's, which hears only the band below 4 kHz. The result is "
    "flattered if these speakers are of a corpus that it was trained on."
)
CAVEATS = (ONE_SESSION, UNKNOWN_SESSIONS, SHARED_SESSIONS, NOT_CALIBRATED, NOT_NORMALISED)


class Experiment(Plan):
    """A setup on the corpus of a work directory: which systems can be built there, on which data, and their scores."""

    def __init__(self, setup_path: Path, work: Path) -> None:
        super().__init__(setup_path, work)
        if not self.recipe.enrols:
            raise InputError(
                f"{setup_path}: is of the {self.recipe.name} recipe, and this is for those that enrol speakers"
            )
        self.corpus = read_corpus_info(self.layout.data)
        self.systems = {
            name: system
            for name, system in self.setup.systems.items()
            if self.corpus.has_transcripts or not system.model.needs_transcripts
        }
        self._counted: dict[str, dict[str, float]] = {}
        configured = self.setup.combinations(self.systems)
        self.combinations = {name: self.possible(fusion) for name, fusion in configured.items()}  # uncalibrated
        if self.setup.outside and not (self.corpus.development and self.corpus.development.named):
            raise InputError(f"{setup_path}: {NEEDS_DEVELOPMENT}")

    @property
    def genders(self) -> list[str]:
        speakers = self.corpus.training_speakers
        enough = min(speakers.values(), default=0) >= self.setup.file.speakers_to_split_genders
        return list(speakers) if self.recipe.splits_genders and enough and not self.borrowed else [POOLED]

    @property
    def borrowed(self) -> list[str]:
        """The systems that the ready model has trained."""
        able = (name for name, system in self.systems.items() if system.model.embeds and system.ubm)
        return list(able) if self.setup.file.borrows else []

    @property
    def trains_on_enrolment(self) -> bool:
        return self.corpus.training_set == "enroll" and len(self.borrowed) < len(self.systems)

    def possible(self, combination: Combination) -> Combination:
        """Without its normalisation, if this corpus has too few speakers for a cohort."""
        return Combination(combination.weights, Normalisation()) if self.lacks_cohort else combination

    @cached_property
    def training_speakers(self) -> int:
        return len(read_keys(self.layout.audio(self.corpus.training_set) / "spk2utt"))

    @property
    def lacks_cohort(self) -> bool:
        is_all_borrowed = len(self.borrowed) == len(self.systems)
        return self.training_speakers < self.setup.file.speakers_to_normalise and not is_all_borrowed

    @property
    def training_set(self) -> str:
        return self.corpus.training_set + (AUGMENTED if self.setup.augmentation else "")

    @property
    def cohort_set(self) -> str | None:
        """Whose GMMs or HMMs are the cohort. None is the enrolled speakers, as in the 2009 paper."""
        are_enough = self.recipe.enrolled_are_cohort and self.corpus.models_are_speakers and not self.corpus.development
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
        is_trained = system.model.needs_ubm or system.model.needs_background
        training = [self.training_set] if (is_trained or self.cohort_set) and system.name not in self.borrowed else []
        scored = (sides for name, sides in self.scored.items() if system.name in self.systems_of(name))
        return list(dict.fromkeys(itertools.chain(training, *scored)))

    def systems_of(self, condition: str) -> dict[str, System]:
        """The trials in shared conditions serve only to set a bar for the steady score."""
        if condition != DEV_SHARED:
            return self.systems
        return {name: self.systems[name] for name in self.steady(self.combinations[FINAL]).weights}

    def steady(self, final: Combination) -> Combination:
        return final.steady({name: self.systems[name].transform for name in final.weights})

    def per_speaker(self, system: System, data_set: str) -> int:
        if data_set != self.training_set or data_set in itertools.chain(*self.scored.values()):
            return 0
        wanted = []
        for reader in (other for other in self.systems.values() if other.feature_name == system.feature_name):
            for_cohort = (
                -(-reader.model.cohort_size // self.training_speakers) if isinstance(reader.model, EncoderConfig) else 0
            )
            wanted.append(reader.per_speaker or for_cohort)
        return max(wanted) if all(wanted) else 0

    def keeps_statistics(self, system: System) -> bool:
        return super().keeps_statistics(system) and not self.setup.file.compact

    def compresses(self, data_set: str) -> bool:
        """Never the evaluation's, so that the exported model gives the very scores of the recipe."""
        return self.setup.file.compact and data_set not in ("enroll", "test")

    def enrols_as(self, condition: str) -> str:
        """The first condition if it has the same models, or else this one."""
        first = next(iter(self.scored))
        lists = self.layout.enrolment(first), self.layout.enrolment(condition)
        return first if self.scored[condition] == self.scored[first] and filecmp.cmp(*lists, False) else condition

    def models(self, system: System, condition: str, gender: str) -> Path:
        is_shared = not system.model.embeds and self.enrols_as(condition) == next(iter(self.scored))
        return self.layout.models(system, None if is_shared else condition, gender)

    @property
    def notes(self) -> list[str]:
        """The corpus's, and where it made the experiment depart from its setup."""
        notes = [note for note in self.corpus.notes if note != NO_BACKGROUND or self.trains_on_enrolment]
        notes += [BORROWED] * bool(self.borrowed)
        speakers = self.corpus.training_speakers
        if skipped := [name for name in self.setup.systems if name not in self.systems]:
            notes.append(
                f"There are no transcripts, so {', '.join(skipped)} is not built, and `{FINAL}` fuses the rest."
            )
        if self.recipe.splits_genders and self.genders == [POOLED] and not self.borrowed:
            counts = " and ".join(f"{count} {gender}" for gender, count in speakers.items())
            cause = f"each needs {self.setup.file.speakers_to_split_genders} training speakers, and there are {counts}"
            notes.append(f"Genders are pooled: {cause if speakers else 'labels are missing, or trials cross them'}.")
        elif self.genders != [POOLED]:
            notes.append("Each gender has its own models and cohort.")
        if self.lacks_cohort:
            notes.append(
                f"{NOT_NORMALISED}: a cohort needs {self.setup.file.speakers_to_normalise} training "
                f"speakers, and there are {self.training_speakers}."
            )
        for name in self.setup.beside_phase:
            notes.append(f"We cannot check that `{name}` was not trained on the development or test speakers.")
        return notes

    @property
    def warnings(self) -> list[str]:
        """The notes that whoever uses the exported model must know too."""
        return [note for note in self.notes if note.startswith(CAVEATS)]

    def enrols_its_cohort(self, system: System) -> bool:
        if system.name in self.borrowed:
            return False
        return self.corpus.training_set == "enroll" or not (system.model.embeds or self.cohort_set)

    def subset(self, condition: str, name: str, trials: Trials) -> Array:
        """Which of the condition's trials are in one of its subsets, or in `all`."""
        if name == "all":
            return np.ones(len(trials), bool)
        return read_trials(self.layout.subset(condition, name)).find(trials) >= 0

    def genders_of(self, condition: str) -> list[str]:
        """A condition may have trials of only one."""
        if condition not in self.scored:
            known = ", ".join(self.corpus.conditions)
            raise InputError(f"{self.layout.work}: has no condition '{condition}', only {known}")
        listed = DEV if condition == DEV_SHARED else condition  # whose copies stage 1 may not have made yet
        return [gender for gender in self.genders if self.layout.trials(listed, gender).exists()]

    def stamps(self, condition: str) -> dict[str, str]:
        scored = itertools.product(self.genders_of(condition), self.systems_of(condition).values())
        raw = [raw_stamp(self.layout.scores(system, condition, gender)) for gender, system in scored]
        return {
            f"the {condition} trials": stamp(self.layout.trials(condition)),
            f"the {condition} raw scores": digest(*raw),
            **{f"{name} on {condition}": system.stamp(condition) for name, system in self._outside(condition).items()},
        }

    def backend(self, condition: str) -> tuple[Trials, Backend]:
        path = self.layout.trials(condition)
        trials = read_trials(path)
        groups = [self._group(condition, gender, trials) for gender in self.genders_of(condition)]
        if not np.array_equal(np.sort(np.concatenate([group.trials for group in groups])), np.arange(len(trials))):
            raise InputError(f"{path.parent}: the genders' trials do not add up to its own; run stage 0 again")
        if not self.corpus.development:
            return trials, Backend(groups)
        background = self.layout.audio(self.corpus.training_set)
        outside = {
            name: system.scores(condition, trials, path, self.enrolment(condition), background)
            for name, system in self._outside(condition).items()
        }
        return trials, Backend(groups, self.reliabilities(condition, trials), outside)

    def _group(self, condition: str, gender: str, every_trial: Trials) -> Group:
        trials = every_trial if gender == POOLED else read_trials(self.layout.trials(condition, gender))
        raw = {
            name: read_raw_scores(self.layout.scores(system, condition, gender), trials)
            for name, system in self.systems_of(condition).items()
        }
        return Group(raw, every_trial.find(trials))

    def reliabilities(self, condition: str, trials: Trials) -> Array:
        models, tests = self.seconds(condition, trials)
        return reliability(models[trials.model], tests[trials.test])

    def enrolment(self, condition: str) -> dict[str, list[str]]:
        """Each model's utterances."""
        table = Table(self.layout.enrolment(condition), "model utterances...")
        return {model: line.split() for model, line in table.items()}

    def speakers(self, condition: str, trials: Trials) -> list[str]:
        """Of each model."""
        enrolment = self.enrolment(condition)
        utt2spk = Table(self.layout.audio(self.scored[condition][0]) / "utt2spk", "utterance speaker")
        return [utt2spk.get(enrolment[model][0], model) for model in trials.models]

    def seconds(self, condition: str, trials: Trials) -> tuple[Array, Array]:
        """How much speech each model and each test has, as the first system of `final` hears it."""
        enrolment = self.enrolment(condition)
        enrolled, tested = (self._seconds(name) for name in self.scored[condition])
        models = [sum(enrolled.get(key, 0) for key in set(enrolment[model])) for model in trials.models]
        return np.array(models, float), np.array([tested.get(key, 0) for key in trials.tests], float)

    def _outside(self, condition: str) -> dict[str, OutsideSystem]:
        """Another program has not heard the copies that we made."""
        return {} if condition == DEV_SHARED else self.setup.outside

    def _seconds(self, data_set: str) -> dict[str, float]:
        if data_set not in self._counted:
            systems = (self.systems[name] for name in self.combinations[FINAL].weights)
            system = next(system for system in systems if data_set in self.sets(system))
            self._counted[data_set] = FeatureData(self.layout.features(system, data_set)).speech_seconds(system.feature)
        return self._counted[data_set]
