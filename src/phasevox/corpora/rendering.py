"""A corpus as the files of data directories and trials.

data/{train,enroll,test}/      Kaldi data directories; train only where there is background speech
data/conditions/<name>/        enroll (`model utterance...`), test, trials, and subsets/ of the trials
data/conditions/<name>/{f,m}/  the same for one gender, where no trial crosses genders
data/dev/                      the development speakers, if any: a data directory, with enroll, test and trials
data/labels/<label>            `utterance group`, for each label that results are given by
data/corpus.json               what the later stages need to know
"""

import dataclasses
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from phasevox.compute import Array
from phasevox.corpora.corpus import Clip, Condition, Corpus, by_speaker
from phasevox.corpora.development import Development
from phasevox.corpora.labels import MAX_VALUES, groups_by_label
from phasevox.corpora.leaks import overlapping
from phasevox.engine.provenance import as_json, read_json
from phasevox.errors import InputError
from phasevox.io.audio import duration
from phasevox.io.datadir import format_lists
from phasevox.io.text import format_table
from phasevox.report.results import ConditionInfo, CorpusInfo
from phasevox.scoring.metrics import has_both_kinds
from phasevox.scoring.trials import Trials

NO_BACKGROUND = "With no background speech, speaker-independent models are trained on enrolment speech, never on tests."
CORPUS_INFO, LEXICON, UBM_UTTERANCES = "corpus.json", "lexicon.txt", "ubm_utterances"
DEV, LABELS = "dev", "labels"

Files = dict[str, str | Trials]  # by name; trials are formatted only as they are written


def read_corpus_info(directory: Path) -> CorpusInfo:
    if not (directory / CORPUS_INFO).is_file():
        raise InputError(f"{directory}: has no {CORPUS_INFO}; run a recipe's stage 0 first")
    return read_json(directory / CORPUS_INFO, CorpusInfo, "run stage 0 again")


def render(corpus: Corpus, development: Development | None) -> tuple[Files, CorpusInfo]:
    enrolled = {key for condition in corpus.conditions.values() for keys in condition.models.values() for key in keys}
    tested = {key for condition in corpus.conditions.values() for key in condition.trials.tests}
    enroll, test = [c for c in corpus.enroll if c.id in enrolled], [c for c in corpus.test if c.id in tested]
    train, notes = _training_set(corpus.train, enroll, test)
    genders, test_genders = corpus.model_genders, corpus.test_genders
    separable = bool(test_genders) and all(clip.gender for clip in train)
    if development:
        dev = Corpus(DEV, development.clips, development.clips, {DEV: development.condition})
        separable &= bool(dev.test_genders) and set(dev.model_genders.values()) == set(genders.values())
    if separable:
        test = [dataclasses.replace(clip, gender=test_genders[clip.speaker]) for clip in test]

    sets = {"enroll": enroll, "test": test} | ({} if train is enroll else {"train": train})
    files: Files = {
        f"{name}/{file}": text for name, clips in sets.items() for file, text in data_dir_files(clips).items()
    }
    labels, too_varied = groups_by_label(test, enroll)
    files |= {f"{LABELS}/{name}": format_table(groups) for name, groups in labels.items()}
    notes += [f"No results are given by {name}, which has over {MAX_VALUES} values." for name in too_varied]
    conditions = {}
    for name, condition in corpus.conditions.items():
        lists, conditions[name] = _render_condition(condition, genders, separable, [*enroll, *test])
        files |= {f"conditions/{name}/{file}": content for file, content in lists.items()}
    if development:
        lists = data_dir_files(development.clips) | _lists(
            development.condition, dev.model_genders if separable else {}
        )
        files |= {f"{DEV}/{file}": content for file, content in lists.items()}
    trained = Counter(clips[0].gender for clips in by_speaker(train).values())
    speakers = {clip.id: clip.speaker for clip in enroll}
    info = CorpusInfo(
        title=corpus.title,
        simulated=corpus.simulated,
        notes=[*corpus.notes, *notes],
        conditions=conditions,
        training_set="enroll" if train is enroll else "train",
        training_speakers={gender: trained[gender] for gender in sorted(set(genders.values()))} if separable else {},
        has_transcripts=any(clip.text for clip in train),
        models_are_speakers=all(
            len({speakers[keys[0]] for keys in condition.models.values()}) == len(condition.models)
            and condition.models.keys().isdisjoint(condition.trials.tests)
            for condition in corpus.conditions.values()
        ),
        development=development.info if development else None,
        labels=list(labels),
        speaker_labels=[name for name, groups in labels.items() if _is_of_speakers(groups, [*enroll, *test])],
    )
    optional = {LEXICON: corpus.lexicon, UBM_UTTERANCES: "".join(f"{key}\n" for key in sorted(corpus.ubm_utterances))}
    files |= {name: text for name, text in optional.items() if text}
    return files | {CORPUS_INFO: as_json(info)}, info


def _is_of_speakers(groups: Mapping[str, str], clips: Sequence[Clip]) -> bool:
    pairs = {(clip.speaker, groups[clip.id]) for clip in clips if clip.id in groups}
    return len(pairs) == len(dict(pairs))


def _training_set(background: Sequence[Clip], enroll: list[Clip], test: list[Clip]) -> tuple[Sequence[Clip], list[str]]:
    """The background or else the enrolment speech, but never any test speech."""
    if background:
        return background, []
    tested = overlapping(enroll, test)
    if not (untested := [clip for clip in enroll if clip.id not in tested]):
        raise InputError(
            "all the enrolment speech is test speech too, which nothing may be trained on; give background speech"
        )
    return enroll if len(untested) == len(enroll) else untested, [NO_BACKGROUND]


def _lists(condition: Condition, genders: Mapping[str, str]) -> Files:
    """genders : of the models, if each is to have its own lists too."""
    whole, files = condition.trials, Files()
    gender = condition.per_trial(genders)
    for prefix, trials in (
        {"": whole} | {f"{sex}/": whole.where(gender == sex) for sex in "fm" if sex in gender}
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
        gender = condition.per_trial(genders)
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
    return np.array([test is not None and known.isdisjoint((None, test)) for known, test in pairs], bool)


def _closed(clip: Clip) -> tuple[str, float, float]:
    """Kaldi's validator wants an end that is a time."""
    recording, start, end = clip.segment or (clip.id, 0.0, -1)
    return recording, start, (duration(clip.audio) or -1) if end == -1 else end


def data_dir_files(clips: Sequence[Clip]) -> dict[str, str]:
    lists = {"utt2spk": {clip.id: clip.speaker for clip in clips}, "wav.scp": {clip.id: clip.audio for clip in clips}}
    if any(clip.segment for clip in clips):
        segments = {clip.id: _closed(clip) for clip in clips}
        lists["segments"] = {
            key: f"{recording} {start:.6f} {end:.6f}" for key, (recording, start, end) in segments.items()
        }
        lists["wav.scp"] = {segments[clip.id][0]: clip.audio for clip in clips}
    if all(clip.gender for clip in clips):
        lists["spk2gender"] = {clip.speaker: str(clip.gender) for clip in clips}
    if any(clip.text for clip in clips):
        lists["text"] = {clip.id: " ".join(clip.text.split()) for clip in clips}
    return format_lists(lists)
