"""A corpus, as a reader describes it."""

import itertools
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from types import MappingProxyType
from typing import Literal

import numpy as np

from phasevox.compute import Array
from phasevox.groups import grouped
from phasevox.io.audio_source import AUDIO_SUFFIXES
from phasevox.io.trials import require_known
from phasevox.scoring.trials import Pairs, Trials

ONE_SESSION = (
    "Enrolment and test may share a recording session. That flatters every system, and above all any feature "
    "that picks up the microphone or the room, as phase does."
)
UNKNOWN_SESSIONS = (
    "Without utt2session files, enrolment and test may share a recording session, which would flatter the result."
)


Role = Literal["train", "dev", "enroll", "test"]
OWN_LABELS = ("gender", "device", "session")


@dataclass(frozen=True)
class Clip:
    """One utterance."""

    id: str
    speaker: str
    audio: str  # a wav.scp entry
    gender: str | None = None
    text: str = ""
    segment: tuple[str, float, float] | None = None  # recording id, start and end, if it is not a whole file
    session: str | None = None  # which of the speaker's recording sessions, if that is known
    device: str | None = None  # the microphone or telephone
    role: Role | None = None  # if the user gave it a set
    labels: Mapping[str, str] = field(default_factory=dict, hash=False)  # any others, such as emotion or age

    def label(self, name: str) -> str:
        """Empty if it has none."""
        return (getattr(self, name) if name in OWN_LABELS else self.labels.get(name)) or ""


@dataclass(frozen=True)
class Condition:
    models: Mapping[str, Sequence[str]]  # each one's enrolment utterances
    trials: Trials
    subsets: Mapping[str, Array] = field(default_factory=dict)  # masks over the trials, reported apart
    headline: str | None = None  # the subset that the main tables show, if not all the trials

    @property
    def utterances(self) -> set[str]:
        return {*self.trials.tests, *(key for keys in self.models.values() for key in keys)}

    def per_trial(self, of_model: Mapping[str, str]) -> Array:
        """Each trial's model's value, or an empty one."""
        return np.array([of_model.get(model, "") for model in self.trials.models])[self.trials.model]

    def tried(self, pairs: Iterable[tuple[str, str]]) -> list[tuple[str, str]]:
        """Those pairs of an enrolment utterance and a test that meet in some trial."""
        trials = self.trials
        members = ((key, number) for number, model in enumerate(trials.models) for key in self.models[model])
        models_of = grouped(members, lambda member: member[0])
        tests = {name: number for number, name in enumerate(trials.tests)}
        met = [(pair, model) for pair in pairs if pair[1] in tests for _, model in models_of.get(pair[0], ())]
        codes = np.array([(model, tests[pair[1]]) for pair, model in met], int).reshape(-1, 2).T
        places = trials.find(Pairs(trials.models, trials.tests, *codes)).tolist()
        return sorted({pair for (pair, _), place in zip(met, places) if place >= 0})


@dataclass
class Corpus:
    title: str
    enroll: Sequence[Clip]
    test: Sequence[Clip]
    conditions: Mapping[str, Condition]
    train: Sequence[Clip] = ()
    notes: list[str] = field(default_factory=list)  # what a reader of the results must know
    lexicon: str = ""
    ubm_utterances: Sequence[str] = ()  # if only some of the training set is for the UBM
    simulated: bool = False
    dev: Sequence[Clip] = ()  # development speakers, if the user gave them apart from the background
    enrols: Callable[[Clip], bool] | None = None  # if a label chose the enrolment
    write_audio: Callable[[Path], object] | None = None  # into the data directory, if the reader makes its own
    settings: Mapping[str, object] = field(default_factory=dict)  # that such audio depends on

    @property
    def model_genders(self) -> dict[str, str]:
        """Empty unless every model has one."""
        of_clip = {clip.id: clip.gender or "" for clip in self.enroll}
        genders = {model: of_clip[keys[0]] for each in self.conditions.values() for model, keys in each.models.items()}
        return genders if all(genders.values()) else {}

    @property
    def test_genders(self) -> dict[str, str]:
        """The gender of the models that each test speaker meets. Empty if anyone meets both, or none is known."""
        models = self.model_genders
        speaker = {clip.id: clip.speaker for clip in self.test}
        met: set[tuple[str, str]] = set()
        for condition, gender in itertools.product(self.conditions.values(), "fm"):
            tests = np.unique(condition.trials.test[condition.per_trial(models) == gender])
            met |= {(speaker[condition.trials.tests[test]], gender) for test in tests}
        return dict(met) if len(dict(met)) == len(met) else {}


def all_against_all(
    models: Mapping[str, Sequence[Clip]],
    tests: Iterable[Clip],
    allowed: Callable[[Clip, Clip], bool] = lambda enrolled, test: True,
) -> Condition:
    """Try every model against every test that is allowed to meet its first clip."""
    names, clips = sorted(models), sorted(tests, key=lambda clip: clip.id)
    firsts = [models[name][0] for name in names]
    model, test = np.indices((len(names), len(clips))).reshape(2, -1)
    keep = np.fromiter(itertools.starmap(allowed, itertools.product(firsts, clips)), bool, len(model))
    is_target = np.array([first.speaker for first in firsts])[model] == np.array([c.speaker for c in clips])[test]
    trials = Trials(names, [clip.id for clip in clips], model, test, is_target).where(keep)
    return Condition({name: [clip.id for clip in models[name]] for name in trials.models}, trials)


def listed_trials(
    trials: Trials,
    path: Path,
    sides: Sequence[Sequence[Clip]],
    sources: Sequence[object],
    aliases: Mapping[str, str] = MappingProxyType({}),
) -> Condition:
    """The user's own trials. A model is a speaker or, as in VoxCeleb's lists, one utterance.

    sides, sources : the clips that may enrol and test, and where they are from. aliases : other names for ids.
    """
    (enroll, test), (enroll_from, test_from) = sides, sources
    speakers = {speaker: [clip.id for clip in clips] for speaker, clips in by_speaker(enroll).items()}
    models = {clip.id: [clip.id] for clip in enroll} | speakers
    trials = trials.renamed(
        _known_as(trials.models, models, aliases), _known_as(trials.tests, {clip.id for clip in test}, aliases)
    )
    require_known(trials, path, "model", models, enroll_from)
    require_known(trials, path, "test", {clip.id for clip in test}, test_from)
    return Condition({name: models[name] for name in trials.models}, trials)


def _known_as(names: list[str], known: Container[str], aliases: Mapping[str, str]) -> list[str]:
    """Lists often name a file, as id1/video/1.wav, where a data directory has id1-video-1."""

    def spelling(name: str) -> str:
        stem = name.rpartition(".")[0] if Path(name).suffix.lower() in AUDIO_SUFFIXES else name
        return next(
            (
                spelt
                for spelt in (aliases.get(stem), stem, stem.replace("/", "-"), Path(stem).name)
                if spelt and spelt in known
            ),
            name,
        )

    spelt = [name if name in known else spelling(name) for name in names]
    return spelt if len(set(spelt)) == len(names) else names


def by_speaker(clips: Iterable[Clip]) -> dict[str, list[Clip]]:
    """Each one's in order of id."""
    return grouped(sorted(clips, key=lambda clip: clip.id), lambda clip: clip.speaker)


def by_session(clips: Iterable[Clip]) -> dict[str, list[Clip]]:
    return grouped(sorted(clips, key=lambda clip: clip.id), lambda clip: clip.session or "")
