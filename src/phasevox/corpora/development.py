"""Development trials: speakers taken out of the background, on whom scores are calibrated and fused."""

import argparse
import dataclasses
import statistics
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from phasevox.corpora.corpus import Clip, Condition, Corpus, all_against_all, by_session, by_speaker, listed_trials
from phasevox.corpora.tree import safe_ids
from phasevox.engine.provenance import digest
from phasevox.errors import InputError, some
from phasevox.io.datadir import GENDERS
from phasevox.io.text import read_lines
from phasevox.io.trials import read_trials
from phasevox.report.results import DevelopmentInfo
from phasevox.scoring.metrics import has_both_kinds

MIN_SPEAKERS, MAX_SPEAKERS = 8, 60  # that are set aside unasked
MIN_NAMED = 3
SESSIONS_A_SPEAKER, TESTS_A_SESSION = 3, 8
NOT_CALIBRATED = "Scores are not calibrated, and the fusion weights are the setup's"
SHARED_SESSIONS = (
    "Development trials are not known to cross recording sessions, so likelihood ratios may be too sure of "
    "recordings from another day."
)


@dataclass(frozen=True)
class Development:
    clips: Sequence[Clip]
    condition: Condition
    info: DevelopmentInfo


def set_aside(corpus: Corpus, args: argparse.Namespace) -> tuple[Corpus, Development | None]:
    """The corpus without its development speakers, and their trials. args : of a preparation script."""
    pool, notes = by_speaker({clip.id: clip for clip in (*corpus.train, *corpus.dev)}.values()), []
    named = bool(args.dev_trials or args.dev_speakers or corpus.dev)
    if named and not pool:
        raise InputError("development speakers come from the background, and there is none; give background speech")
    if args.dev_trials and args.dev_speakers:
        raise InputError("give --dev-speakers or --dev-trials, not both; --forget drops a remembered one")
    if args.dev_trials:
        every = [clip for clips in pool.values() for clip in clips]
        listed = read_trials(args.dev_trials, args.columns)
        condition = listed_trials(listed, args.dev_trials, (every, every), ["the background"] * 2)
        used = condition.utterances
        speakers = {clip.speaker for clip in every if clip.id in used}
    else:
        speakers = _named(args.dev_speakers, pool) if args.dev_speakers else {clip.speaker for clip in corpus.dev}
        speakers = speakers or _chosen(pool, args.dev_share)
        if not speakers:
            cause = f"{len(pool)} background speakers are too few to spare {MIN_SPEAKERS} for development"
            notes = [f"{NOT_CALIBRATED}: {cause if pool else 'there is no background to develop on'}."]
            return dataclasses.replace(corpus, notes=corpus.notes + notes * bool(args.dev_share)), None
        condition, crosses_sessions = _like_the_evaluation([pool[speaker] for speaker in sorted(speakers)], corpus)
        notes = [] if crosses_sessions else [SHARED_SESSIONS]
    if len(speakers) < MIN_NAMED or not has_both_kinds(condition.trials.is_target):
        raise InputError(
            f"development needs target and non-target trials of {MIN_NAMED} or more speakers, so several recordings "
            f"of each, but there are {len(speakers)} speakers and {condition.trials.is_target.sum()} target trials"
        )
    used, how = condition.utterances, "that you named" if named else "set aside from the background"
    clips = [clip for speaker in sorted(speakers) for clip in pool[speaker] if clip.id in used]
    note = f"Scores are calibrated and fused on {len(speakers)} development speakers {how}, who train nothing else."
    train = [clip for clip in corpus.train if clip.speaker not in speakers]
    rest = dataclasses.replace(corpus, train=train, notes=[*corpus.notes, note, *notes])
    trials, speaker_of = condition.trials, {clip.id: clip.speaker for clip in clips}
    with_targets = {speaker_of[trials.tests[test]] for test in np.unique(trials.test[trials.is_target])}
    return rest, Development(clips, condition, DevelopmentInfo(len(with_targets), named))


def _named(path: Path, pool: Mapping[str, Sequence[Clip]]) -> set[str]:
    """A line is a speaker's id or folder, or a line of spk2utt or spk2gender."""

    def speaker(line: str) -> str:
        first, *rest = line.split()
        is_kaldi_line = first in pool and set(rest) <= {*GENDERS, *(clip.id for clip in pool[first])}
        readings = line, safe_ids([line])[line], first if is_kaldi_line else line
        return next((name for name in readings if name in pool), line)

    if not (speakers := {speaker(line) for _, line in read_lines(path)}):
        raise InputError(f"{path}: is empty; write one background speaker a line")
    if unknown := sorted(speakers.difference(pool)):
        raise InputError(f"{path}: {some(unknown)} not found among the background's speakers ({some(pool, 3)})")
    return speakers


def _chosen(pool: dict[str, list[Clip]], share: float) -> set[str]:
    """The genders in turn, and those with several sessions first; a hash of the name decides the rest."""
    count = min(round(share * len(pool)), MAX_SPEAKERS)
    able = [clips for clips in pool.values() if len(clips) > 1]
    able.sort(key=lambda clips: (len({clip.session for clip in clips}) < 2, digest(clips[0].speaker)))
    genders = [clips[0].gender for clips in able]
    turns = sorted(range(len(able)), key=lambda index: genders[:index].count(genders[index]))
    return {able[index][0].speaker for index in turns[:count]} if MIN_SPEAKERS <= count <= len(able) else set()


def _like_the_evaluation(speakers: Sequence[Sequence[Clip]], corpus: Corpus) -> tuple[Condition, bool]:
    """With models of as many utterances as the evaluation's, and genders kept apart if they are there."""
    sizes = {statistics.median_low(map(len, condition.models.values())) for condition in corpus.conditions.values()}
    return trials_among(speakers, sizes, same_gender=bool(corpus.test_genders), enrols=corpus.enrols)


def trials_among(
    speakers: Sequence[Sequence[Clip]],
    sizes: Collection[int],
    *,
    same_gender: bool,
    enrols: Callable[[Clip], bool] | None = None,
) -> tuple[Condition, bool]:
    """Models of one utterance and of each of `sizes`, tried on other sessions; and whether there are any such.

    enrols : the only clips that may enrol, which then do not test.
    """
    sessions = [list(by_session(clips).values()) for clips in speakers]
    crosses = sum(len(theirs) > 1 for theirs in sessions) >= MIN_NAMED
    if not crosses:
        sessions = [theirs if theirs[1:] else _halves(theirs[0]) for theirs in sessions]
    models, tests, part = dict[str, list[Clip]](), list[Clip](), dict[str, int]()
    for number, clips in enumerate(session for theirs in sessions for session in theirs[:SESSIONS_A_SPEAKER]):
        clips = sorted(clips, key=lambda clip: digest(clip.id))
        part |= {clip.id: number for clip in clips}
        tests += [clip for clip in clips if not (enrols and enrols(clip))][-TESTS_A_SESSION:]
        clips = list(filter(enrols, clips))
        models |= {clip.id: [clip] for clip in clips[:2]}
        models |= {f"{clips[0].id}+{len(clips[:size]) - 1}": clips[:size] for size in sizes if clips[:size][1:]}
    same_gender &= all(clip.gender for clip in tests)

    def allowed(model: Clip, test: Clip) -> bool:
        return part[model.id] != part[test.id] and (model.gender == test.gender or not same_gender)

    return all_against_all(models, tests, allowed), crosses


def _halves(clips: list[Clip]) -> list[list[Clip]]:
    return [half for half in (clips[: len(clips) // 2], clips[len(clips) // 2 :]) if half]
