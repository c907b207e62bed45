"""Stage 0: a corpus, as a preparation script describes it, written as data directories and trials.

data/{train,enroll,test}/      Kaldi data directories; train only where there is background speech
data/conditions/<name>/        enroll (`model utterance...`), test, trials, and subsets/ of the trials
data/conditions/<name>/{f,m}/  the same for one gender, where no trial crosses genders
data/corpus.json               what the later stages need to know
"""

import argparse
import dataclasses
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import msgspec
import numpy as np

from phasevox.compute import Array
from phasevox.errors import InputError, some
from phasevox.installation import RECIPES
from phasevox.io.audio import duration
from phasevox.io.audio_source import parse_entry
from phasevox.io.datadir import format_lists
from phasevox.io.text import format_table, write_files
from phasevox.io.trials import write_trials
from phasevox.pipeline.command import Command, Run, positive, say
from phasevox.pipeline.provenance import Output, digest
from phasevox.report.results import ConditionInfo, CorpusInfo
from phasevox.scoring.trials import Trials

CORPUS_INFO, LEXICON, UBM_UTTERANCES = "corpus.json", "lexicon.txt", "ubm_utterances"
MAX_PER_SPEAKER = 200
ONE_SESSION = (
    "Enrolment and test may share a recording session. That flatters every system, and above all any feature "
    "that picks up the microphone or the room, as phase does."
)


@dataclass(frozen=True)
class Clip:
    """One utterance."""

    id: str
    speaker: str
    audio: str  # a wav.scp entry
    gender: str | None = None
    text: str = ""
    segment: tuple[str, float, float] | None = None  # recording id, start and end, if it is not a whole file


@dataclass(frozen=True)
class Condition:
    models: Mapping[str, Sequence[str]]  # each one's enrolment utterances
    trials: Trials
    subsets: Mapping[str, Array] = field(default_factory=dict)  # masks over the trials, reported apart
    headline: str | None = None  # the subset that the main tables show, if not all the trials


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


def all_against_all(
    models: Mapping[str, Sequence[Clip]],
    tests: Iterable[Clip],
    allowed: Callable[[Clip, Clip], bool] = lambda enrolled, test: True,
) -> Condition:
    """Try every model against every test that is allowed to meet its first clip."""
    names, clips = sorted(models), sorted(tests, key=lambda clip: clip.id)
    firsts = [models[name][0] for name in names]
    keep = np.array([[allowed(first, clip) for clip in clips] for first in firsts], bool).reshape(
        len(names), len(clips)
    )
    model, test = np.indices(keep.shape).reshape(2, -1)
    is_target = np.array([first.speaker for first in firsts])[model] == np.array([c.speaker for c in clips])[test]
    trials = Trials(names, [clip.id for clip in clips], model, test, is_target).where(keep.ravel())
    return Condition({name: [clip.id for clip in models[name]] for name in trials.models}, trials)


def by_speaker(clips: Iterable[Clip]) -> dict[str, list[Clip]]:
    groups: dict[str, list[Clip]] = {}
    for clip in sorted(clips, key=lambda clip: clip.id):
        groups.setdefault(clip.speaker, []).append(clip)
    return groups


def preparation_command(description: str, *, corpus_dir: str | None) -> Command:
    """The options that every preparation script has. corpus_dir : what that option should hold."""
    command = Command(description)
    command.add_argument("--recipe", choices=RECIPES, default="ntt", help="whose protocol to build (default: ntt)")
    if corpus_dir:
        command.add_argument("--corpus-dir", type=existing_directory, required=True, metavar="DIR", help=corpus_dir)
    command.add_argument(
        "--max-per-speaker",
        type=positive,
        default=MAX_PER_SPEAKER,
        metavar="N",
        help="background recordings to keep of each speaker (default: %(default)s)",
    )
    command.add_path("data", "the directory to write")
    return command


def existing_directory(text: str) -> Path:
    if not Path(text).is_dir():
        raise argparse.ArgumentTypeError(f"{text} is not a directory")
    return Path(text).absolute()


def write_corpus(
    corpus: Corpus,
    args: argparse.Namespace,
    run: Run,
    settings: Mapping[str, object] | None = None,
    write_audio: Callable[[Path], None] = lambda staging: None,
) -> None:
    """args : as `preparation_command` parsed them."""
    files, info = _render(_capped(_without_empty_conditions(corpus), args.max_per_speaker))
    with Output(
        args.data,
        "prepare_data",
        run,
        settings or {},
        {"the corpus": digest({name: _identity(own) for name, own in files.items()})},
        files,
    ) as out:
        if out.is_current:
            return
        write_audio(out.staging)
        for name, own in files.items():
            if isinstance(own, Trials):
                write_trials(out.staging / name, own)
        write_files(out.staging, {name: own for name, own in files.items() if isinstance(own, str)})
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
    return file.models, file.tests, [zlib.crc32(own.tobytes()) for own in (file.model, file.test, file.is_target)]


def read_corpus_info(directory: Path) -> CorpusInfo:
    if not (directory / CORPUS_INFO).is_file():
        raise InputError(f"{directory}: has no {CORPUS_INFO}; run a recipe's stage 0 first")
    try:
        return msgspec.json.decode((directory / CORPUS_INFO).read_bytes(), type=CorpusInfo)
    except msgspec.DecodeError as error:
        raise InputError(f"{directory / CORPUS_INFO}: is damaged ({error}); run stage 0 again") from None


def _without_empty_conditions(corpus: Corpus) -> Corpus:
    kept = {name: own for name, own in corpus.conditions.items() if _has_both_kinds(own.trials.is_target)}
    if not kept:
        raise InputError("an evaluation needs target and non-target trials, so two or more speakers and a test")
    notes = [
        f"Condition {name} is left out: this corpus has no trials for it."
        for name in corpus.conditions
        if name not in kept
    ]
    return dataclasses.replace(corpus, conditions=kept, notes=corpus.notes + notes)


def _capped(corpus: Corpus, most: int) -> Corpus:
    """A hash of its id decides whether a recording is kept, so the choice is the same in every run."""
    shuffled = (sorted(own, key=lambda clip: digest(clip.id)) for own in by_speaker(corpus.train).values())
    if len(kept := [clip for own in shuffled for clip in own[:most]]) == len(corpus.train):
        return corpus
    note = f"{len(kept)} of {len(corpus.train)} background recordings are used (--max-per-speaker {most})."
    return dataclasses.replace(corpus, train=kept, notes=[*corpus.notes, note])


def _render(corpus: Corpus) -> tuple[dict[str, str | Trials], CorpusInfo]:
    enrolled = {key for own in corpus.conditions.values() for keys in own.models.values() for key in keys}
    tested = {key for own in corpus.conditions.values() for key in own.trials.tests}
    enroll, test = [c for c in corpus.enroll if c.id in enrolled], [c for c in corpus.test if c.id in tested]
    train, notes = _training_set(corpus.train, enroll, test)
    genders = _genders_of_models(corpus, enroll)
    test_genders = _genders_of_tests(corpus, test, genders)
    separable = test_genders is not None and all(clip.gender for clip in train)
    if test_genders and separable:
        test = [dataclasses.replace(clip, gender=test_genders[clip.speaker]) for clip in test]

    sets = {"enroll": enroll, "test": test} | ({} if train is enroll else {"train": train})
    files: dict[str, str | Trials] = {
        f"{name}/{file}": text for name, clips in sets.items() for file, text in _data_dir(clips).items()
    }
    conditions = {}
    for name, condition in corpus.conditions.items():
        trials, prefix = condition.trials, f"conditions/{name}"
        gender = np.array([genders.get(model, "") for model in trials.models])[trials.model]
        by_gender = {"female": gender == "f", "male": gender == "m"} if len(set(genders.values())) > 1 else {}
        subsets = {
            key: mask
            for key, mask in (dict(condition.subsets) | by_gender).items()
            if _has_both_kinds(trials.is_target[mask])
        }
        files |= _condition_files(prefix, condition, trials)
        files |= {f"{prefix}/subsets/{key}": trials.where(mask) for key, mask in subsets.items()}
        for own in np.unique(gender).tolist() if separable else ():
            files |= _condition_files(f"{prefix}/{own}", condition, trials.where(gender == own))
        conditions[name] = ConditionInfo(list(subsets), condition.headline if condition.headline in subsets else None)
    trained = Counter(clips[0].gender for clips in by_speaker(train).values())
    speakers = {clip.id: clip.speaker for clip in enroll}
    info = CorpusInfo(
        title=corpus.title,
        simulated=corpus.simulated,
        notes=[*corpus.notes, *notes],
        conditions=conditions,
        training_set="enroll" if train is enroll else "train",
        training_speakers={own: trained[own] for own in sorted(set(genders.values()))} if separable else {},
        has_transcripts=any(clip.text for clip in train),
        models_are_speakers=all(
            len({speakers[keys[0]] for keys in own.models.values()}) == len(own.models)
            and own.models.keys().isdisjoint(own.trials.tests)
            for own in corpus.conditions.values()
        ),
    )
    optional = {LEXICON: corpus.lexicon, UBM_UTTERANCES: "".join(f"{key}\n" for key in sorted(corpus.ubm_utterances))}
    files |= {name: text for name, text in optional.items() if text}
    return files | {CORPUS_INFO: msgspec.json.format(msgspec.json.encode(info)).decode() + "\n"}, info


def _has_both_kinds(is_target: Array) -> bool:
    return bool(is_target.any() and not is_target.all())


def _training_set(background: Sequence[Clip], enroll: list[Clip], test: list[Clip]) -> tuple[Sequence[Clip], list[str]]:
    """The background or else the enrolment speech, but never any test speech."""
    spans: dict[object, list[tuple[float, float]]] = {}
    for clip in test:
        spans.setdefault(parse_entry(clip.audio), []).append(_span(clip))

    def is_tested(clip: Clip) -> bool:
        start, end = _span(clip)
        return any(start < last and first < end for first, last in spans.get(parse_entry(clip.audio), ()))

    if background:
        if leaked := [clip.id for clip in background if is_tested(clip)]:
            raise InputError(f"the background holds test speech ({some(leaked)}); nothing may be trained on that")
        return background, []
    if not (untested := [clip for clip in enroll if not is_tested(clip)]):
        raise InputError(
            "all the enrolment speech is test speech too, which nothing may be trained on; give background speech"
        )
    note = "With no background speech, speaker-independent models are trained on enrolment speech, never on tests."
    return enroll if len(untested) == len(enroll) else untested, [note]


def _span(clip: Clip) -> tuple[float, float]:
    _, start, end = clip.segment or ("", 0, -1)
    return start, np.inf if end == -1 else end


def _genders_of_models(corpus: Corpus, enroll: list[Clip]) -> dict[str, str]:
    """Empty unless every model has one."""
    of_clip = {clip.id: clip.gender or "" for clip in enroll}
    genders = {model: of_clip[keys[0]] for own in corpus.conditions.values() for model, keys in own.models.items()}
    return genders if all(genders.values()) else {}


def _genders_of_tests(corpus: Corpus, test: list[Clip], models: dict[str, str]) -> dict[str, str] | None:
    """The gender of the models that each test speaker meets; None if any meets both."""
    if not models:
        return None
    speaker, met = {clip.id: clip.speaker for clip in test}, set[tuple[str, str]]()
    for condition in corpus.conditions.values():
        trials = condition.trials
        gender = np.array([models[model] for model in trials.models])[trials.model]
        met |= {(speaker[trials.tests[test]], own) for own in "fm" for test in np.unique(trials.test[gender == own])}
    return dict(met) if len(dict(met)) == len(met) else None


def _condition_files(prefix: str, condition: Condition, trials: Trials) -> dict[str, str | Trials]:
    return {
        f"{prefix}/enroll": format_table({model: " ".join(condition.models[model]) for model in trials.models}),
        f"{prefix}/test": "".join(f"{test}\n" for test in trials.tests),
        f"{prefix}/trials": trials,
    }


def _end(clip: Clip) -> float:
    try:
        return duration(clip.audio) or -1
    except InputError:
        return -1  # "to the end": stage 1 then names this file along with any others


def _data_dir(clips: Sequence[Clip]) -> dict[str, str]:
    lists = {"utt2spk": {clip.id: clip.speaker for clip in clips}, "wav.scp": {clip.id: clip.audio for clip in clips}}
    if any(clip.segment for clip in clips):
        segments = {clip.id: clip.segment or (clip.id, 0.0, _end(clip)) for clip in clips}
        lists["segments"] = {
            key: f"{recording} {start:.6f} {end:.6f}" for key, (recording, start, end) in segments.items()
        }
        lists["wav.scp"] = {segments[clip.id][0]: clip.audio for clip in clips}
    if all(clip.gender for clip in clips):
        lists["spk2gender"] = {clip.speaker: str(clip.gender) for clip in clips}
    if any(clip.text for clip in clips):
        lists["text"] = {clip.id: " ".join(clip.text.split()) for clip in clips}
    return format_lists(lists)
