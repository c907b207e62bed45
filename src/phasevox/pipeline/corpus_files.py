"""Stage 0: a corpus written as data directories and trials.

data/{train,enroll,test}/      Kaldi data directories; train only where there is background speech
data/conditions/<name>/        enroll (`model utterance...`), test, trials, and subsets/ of the trials
data/conditions/<name>/{f,m}/  the same for one gender, where no trial crosses genders
data/dev/                      the development speakers, if any: a data directory, with enroll, test and trials
data/corpus.json               what the later stages need to know
"""

import argparse
import dataclasses
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path

import msgspec
import numpy as np

from phasevox.compute import Array
from phasevox.errors import InputError, some
from phasevox.io.audio import duration, rate_and_seconds
from phasevox.io.audio_source import parse_entry
from phasevox.io.datadir import format_lists
from phasevox.io.text import format_table, write_files
from phasevox.io.trials import write_trials
from phasevox.pipeline.command import Run, say
from phasevox.pipeline.corpus import Clip, Condition, Corpus, by_speaker
from phasevox.pipeline.development import Development, set_aside
from phasevox.pipeline.provenance import Output, digest
from phasevox.report.results import ConditionInfo, CorpusInfo, DevelopmentInfo
from phasevox.scoring.metrics import has_both_kinds
from phasevox.scoring.trials import Trials

CORPUS_INFO, LEXICON, UBM_UTTERANCES = "corpus.json", "lexicon.txt", "ubm_utterances"
DEV = "dev"
RATES_SAMPLED = 10

Files = dict[str, str | Trials]  # by name; trials are formatted only as they are written


def write_corpus(
    corpus: Corpus,
    args: argparse.Namespace,
    run: Run,
    settings: Mapping[str, object] | None = None,
    write_audio: Callable[[Path], None] = lambda staging: None,
) -> None:
    """args : as `preparation_command` parsed them."""
    corpus = _without_empty_conditions(corpus)
    _refuse_own_tests(corpus)
    _refuse_leaks(corpus)
    _require_rate([*corpus.enroll, *corpus.test], args.sample_rate or 0)
    corpus, development = set_aside(corpus, args)
    files, info = _render(_capped(corpus, args.max_per_speaker), development)
    inputs = {"the corpus": digest({name: _identity(own) for name, own in files.items()})}
    with Output(args.data, "prepare_data", run, settings or {}, inputs, files) as out:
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
    kept = {name: own for name, own in corpus.conditions.items() if has_both_kinds(own.trials.is_target)}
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


def _render(corpus: Corpus, development: Development | None) -> tuple[Files, CorpusInfo]:
    enrolled = {key for own in corpus.conditions.values() for keys in own.models.values() for key in keys}
    tested = {key for own in corpus.conditions.values() for key in own.trials.tests}
    enroll, test = [c for c in corpus.enroll if c.id in enrolled], [c for c in corpus.test if c.id in tested]
    train, notes = _training_set(corpus.train, enroll, test)
    genders = _genders_of_models(corpus, enroll)
    test_genders = _genders_of_tests(corpus, test, genders)
    separable = test_genders is not None and all(clip.gender for clip in train)
    if development:
        dev = Corpus(DEV, development.clips, development.clips, {DEV: development.condition})
        dev_genders = _genders_of_models(dev, dev.enroll)
        separable &= _genders_of_tests(dev, dev.test, dev_genders) is not None
        separable &= set(dev_genders.values()) == set(genders.values())
    if test_genders and separable:
        test = [dataclasses.replace(clip, gender=test_genders[clip.speaker]) for clip in test]

    sets = {"enroll": enroll, "test": test} | ({} if train is enroll else {"train": train})
    files: Files = {f"{name}/{file}": text for name, clips in sets.items() for file, text in _data_dir(clips).items()}
    conditions = {}
    for name, condition in corpus.conditions.items():
        own_files, conditions[name] = _render_condition(condition, genders, separable, [*enroll, *test])
        files |= {f"conditions/{name}/{file}": own for file, own in own_files.items()}
    if development:
        own_files = _data_dir(development.clips) | _lists(development.condition, dev_genders if separable else {})
        files |= {f"{DEV}/{file}": own for file, own in own_files.items()}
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
        development=DevelopmentInfo(development.speakers, development.named) if development else None,
    )
    optional = {LEXICON: corpus.lexicon, UBM_UTTERANCES: "".join(f"{key}\n" for key in sorted(corpus.ubm_utterances))}
    files |= {name: text for name, text in optional.items() if text}
    return files | {CORPUS_INFO: msgspec.json.format(msgspec.json.encode(info)).decode() + "\n"}, info


def _overlapping(clips: Iterable[Clip], others: Iterable[Clip]) -> set[str]:
    """The clips that hold some of the others' audio."""
    spans: dict[object, list[tuple[float, float]]] = {}
    for clip in others:
        spans.setdefault(parse_entry(clip.audio), []).append(_span(clip))

    def overlaps(clip: Clip) -> bool:
        start, end = _span(clip)
        return any(start < last and first < end for first, last in spans.get(parse_entry(clip.audio), ()))

    return {clip.id for clip in clips if overlaps(clip)}


def _require_rate(clips: Sequence[Clip], wanted: int) -> None:
    """Of a few, spread over the corpus. Single files that fall short are for make_feats to name."""
    rates = []
    for clip in clips[:: len(clips) // RATES_SAMPLED + 1] if wanted else ():
        if found := rate_and_seconds(clip.audio):
            if found[0] >= wanted:
                return
            rates.append(found[0])
    if rates:
        recipe = "the nist08 recipe, which is made for telephone speech, or " if wanted > 8000 <= min(rates) else ""
        raise InputError(
            f"the audio is at {min(rates)} Hz, and this setup is for {wanted} Hz or more; "
            f"use {recipe}feature configs with `sample_rate: {min(rates)}`"
        )


def _refuse_own_tests(corpus: Corpus) -> None:
    tests = {clip.id: (clip.audio, clip.segment) for clip in corpus.test}
    both = [(clip.id, clip.id) for clip in corpus.enroll if tests.get(clip.id) == (clip.audio, clip.segment)]
    for condition in corpus.conditions.values() if both else ():
        if tried := [test for _, test in condition.tried(both)]:
            raise InputError(
                f"the test {some(tried)} is part of the model that it is tried against, which would flatter the "
                "result; enrol on other utterances, in a data directory of their own, or name utterances as the models"
            )


def _refuse_leaks(corpus: Corpus) -> None:
    """Those that names and paths show. check_leaks compares the samples, once they have been read."""
    used = set().union(*(own.utterances for own in corpus.conditions.values()))
    tested = set().union(*(own.trials.tests for own in corpus.conditions.values()))
    background = [*corpus.train, *corpus.dev]
    if leaked := _overlapping(background, (clip for clip in corpus.test if clip.id in tested)):
        raise InputError(f"the background holds test speech ({some(sorted(leaked))}); nothing may be trained on that")
    evaluated = [clip for clip in (*corpus.enroll, *corpus.test) if clip.id in used]
    speakers, renamed = {clip.speaker for clip in evaluated}, _overlapping(background, evaluated)
    if both := sorted({clip.speaker for clip in background if clip.speaker in speakers or clip.id in renamed}):
        raise InputError(
            f"the background has evaluation speakers too ({some(both)}), which would flatter the result; "
            "remove them, rename other people, or give no background"
        )


def _training_set(background: Sequence[Clip], enroll: list[Clip], test: list[Clip]) -> tuple[Sequence[Clip], list[str]]:
    """The background or else the enrolment speech, but never any test speech."""
    if background:
        return background, []
    tested = _overlapping(enroll, test)
    if not (untested := [clip for clip in enroll if clip.id not in tested]):
        raise InputError(
            "all the enrolment speech is test speech too, which nothing may be trained on; give background speech"
        )
    note = "With no background speech, speaker-independent models are trained on enrolment speech, never on tests."
    return enroll if len(untested) == len(enroll) else untested, [note]


def _span(clip: Clip) -> tuple[float, float]:
    _, start, end = clip.segment or ("", 0, -1)
    return start, np.inf if end == -1 else end


def _genders_of_models(corpus: Corpus, enroll: Sequence[Clip]) -> dict[str, str]:
    """Empty unless every model has one."""
    of_clip = {clip.id: clip.gender or "" for clip in enroll}
    genders = {model: of_clip[keys[0]] for own in corpus.conditions.values() for model, keys in own.models.items()}
    return genders if all(genders.values()) else {}


def _genders_of_tests(corpus: Corpus, test: Sequence[Clip], models: dict[str, str]) -> dict[str, str] | None:
    """The gender of the models that each test speaker meets; None if any meets both."""
    if not models:
        return None
    speaker, met = {clip.id: clip.speaker for clip in test}, set[tuple[str, str]]()
    for condition in corpus.conditions.values():
        trials = condition.trials
        gender = np.array([models[model] for model in trials.models])[trials.model]
        met |= {(speaker[trials.tests[test]], own) for own in "fm" for test in np.unique(trials.test[gender == own])}
    return dict(met) if len(dict(met)) == len(met) else None


def _lists(condition: Condition, genders: Mapping[str, str]) -> Files:
    """genders : of the models, if each is to have its own lists too."""
    whole, files = condition.trials, Files()
    gender = np.array([genders.get(model, "") for model in whole.models])[whole.model]
    for prefix, trials in (
        {"": whole} | {f"{own}/": whole.where(gender == own) for own in "fm" if own in gender}
    ).items():
        files |= {
            f"{prefix}enroll": format_table({model: " ".join(condition.models[model]) for model in trials.models}),
            f"{prefix}test": "".join(f"{test}\n" for test in trials.tests),
            f"{prefix}trials": trials,
        }
    return files


def _render_condition(
    condition: Condition, genders: Mapping[str, str], separable: bool, clips: Sequence[Clip]
) -> tuple[Files, ConditionInfo]:
    trials, masks = condition.trials, dict(condition.subsets)
    if len(set(genders.values())) > 1:
        gender = np.array([genders[model] for model in trials.models])[trials.model]
        masks |= {"female": gender == "f", "male": gender == "m"}
    other_session = _crossing(condition, {clip.id: clip.session for clip in clips})
    other_device = _crossing(condition, {clip.id: clip.device for clip in clips})
    if other_device.any() and not other_device.all():
        masks["other_device"] = ~trials.is_target
        masks["other_device"][trials.is_target] = other_device
    subsets = [name for name, mask in masks.items() if has_both_kinds(trials.is_target[mask])]
    files = _lists(condition, genders if separable else {}) | {f"subsets/{n}": trials.where(masks[n]) for n in subsets}
    headline = condition.headline if condition.headline in subsets else None
    return files, ConditionInfo(subsets, headline, bool(other_session.all() and other_device.all()))


def _crossing(condition: Condition, labels: Mapping[str, str | None]) -> Array:
    """For each target trial, whether the test's label is known to be none of its model's."""
    trials = condition.trials
    enrolled = [{labels[key] for key in condition.models[model]} for model in trials.models]
    targets = zip(trials.model[trials.is_target].tolist(), trials.test[trials.is_target].tolist())
    pairs = ((enrolled[model], labels[trials.tests[test]]) for model, test in targets)
    return np.array([test is not None and own.isdisjoint((None, test)) for own, test in pairs], bool)


def _data_dir(clips: Sequence[Clip]) -> dict[str, str]:
    lists = {"utt2spk": {clip.id: clip.speaker for clip in clips}, "wav.scp": {clip.id: clip.audio for clip in clips}}
    if any(clip.segment for clip in clips):
        segments = {clip.id: clip.segment or (clip.id, 0.0, duration(clip.audio) or -1) for clip in clips}
        lists["segments"] = {
            key: f"{recording} {start:.6f} {end:.6f}" for key, (recording, start, end) in segments.items()
        }
        lists["wav.scp"] = {segments[clip.id][0]: clip.audio for clip in clips}
    if all(clip.gender for clip in clips):
        lists["spk2gender"] = {clip.speaker: str(clip.gender) for clip in clips}
    if any(clip.text for clip in clips):
        lists["text"] = {clip.id: " ".join(clip.text.split()) for clip in clips}
    return format_lists(lists)
