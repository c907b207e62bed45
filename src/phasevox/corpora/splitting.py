"""From a user's labelled clips to an evaluation: who is background, what enrols, and which trials there are."""

import argparse
import dataclasses
import itertools
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from types import MappingProxyType

import numpy as np

from phasevox.corpora.corpus import ONE_SESSION, OWN_LABELS, Clip, Condition, Corpus, by_speaker, listed_trials
from phasevox.corpora.labels import label_name
from phasevox.corpora.misreading import refuse_misreading, show_examples
from phasevox.corpora.reader import Option, absolute
from phasevox.corpora.tree import ROLES
from phasevox.engine.command import say
from phasevox.engine.provenance import digest
from phasevox.engine.recipes import Recipe
from phasevox.errors import InputError, some, suggestion
from phasevox.groups import grouped
from phasevox.io.audio import duration
from phasevox.io.tree import natural
from phasevox.io.trials import read_trials
from phasevox.scoring.trials import Trials

SEGMENT_SECONDS = 5  # of the pieces that a speaker's only file is cut into
MIN_SECONDS_TO_CUT = 2
MAX_TRIALS = 2_000_000  # beyond which each test meets only some of the other speakers
SPEAKERS_NAMED = 12  # with more, their splits are only counted

Sides = tuple[list[Clip], list[Clip]]  # enrolment and tests


def share(text: str) -> float:
    number = float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    if not 0 < number < 1:
        raise argparse.ArgumentTypeError(f"expected a share between 0 and 1, such as 0.5, not '{text}'")
    return number


SPLIT_OPTIONS = (
    Option("trials", "your own: lines of `model test target|nontarget`, or any usual layout", absolute),
    Option("enroll_by", "LABEL=VALUE[,VALUE]: those recordings enrol, and the rest test"),
    Option("background_share", "the share of the speakers to train on, and not to evaluate", share),
    Option("trust_layout", "go on although the speakers look misread", None),
)


def evaluation_of(
    title: str,
    clips: Sequence[Clip],
    args: argparse.Namespace,
    recipe: Recipe,
    others: Sequence[Clip] = (),
    aliases: Mapping[str, str] = MappingProxyType({}),
    *,
    files_are_short: bool = False,
) -> Corpus:
    """clips : each speaker's in the order in which they should enrol.

    others : background speakers from elsewhere. aliases : what trials may call an id.
    files_are_short : so that a speaker's only one is cut up just if many are alone.
    """
    show_examples(clips)
    if not args.trust_layout:
        refuse_misreading(clips)
    if args.trials and (args.enroll_by or args.background_share):
        raise InputError("--trials says who is evaluated and what enrols; leave out --enroll-by and --background-share")
    dev = [clip for clip in clips if clip.role == "dev"]
    background, evaluated = _background([clip for clip in clips if clip.role != "dev"], args.background_share)
    may_cut = not files_are_short or _are_mostly_alone(clips)
    background = [*(several_each(background) if may_cut else background), *others]
    enrols = _chosen_by(args.enroll_by, evaluated) if args.enroll_by else None
    if args.trials:
        enroll = test = evaluated
        listed = read_trials(args.trials, args.columns)
        condition = listed_trials(listed, args.trials, (enroll, test), [title] * 2, aliases)
        used, notes = condition.utterances, list[str]()
        tried = {clip.speaker for clip in evaluated if clip.id in used}
        background += (clip for clip in evaluated if clip.speaker not in tried)
    else:
        enroll, test = _sides(evaluated, enrols, may_cut=may_cut)
        if recipe.protocol == "verification" and not background:  # its subspaces then train on the enrolment
            enroll = several_each(enroll)
        same_gender = recipe.protocol == "verification" and all(clip.gender for clip in evaluated)
        condition, notes = _everyone_against_everyone(by_speaker(enroll), test, same_gender=same_gender)
        sessions = {(clip.speaker, clip.session) for clip in enroll}
        notes += [ONE_SESSION] * any((clip.speaker, clip.session) in sessions for clip in test)
    return Corpus(title, enroll, test, {"all": condition}, background, notes, dev=dev, enrols=enrols)


def _background(clips: Sequence[Clip], wanted: float | None) -> Sides:
    """The background, and the rest. Where the tests are of just the speakers in `train`, that set enrols them."""
    trained = {clip.speaker for clip in clips if clip.role == "train"}
    others = {clip.speaker for clip in clips if clip.role != "train"}
    if others and others <= trained and {clip.role for clip in clips} == {"train", "test"}:
        say("the speakers of the set `test` are in `train` too, so that enrols them")
        clips = [
            dataclasses.replace(clip, role="enroll") if clip.role == "train" and clip.speaker in others else clip
            for clip in clips
        ]
    chosen = set(sorted(others, key=digest)[: round((wanted or 0) * len(others))])
    sides = grouped(clips, lambda clip: clip.role == "train" or clip.speaker in chosen)
    return sides.get(True, []), sides.get(False, [])


def _chosen_by(rule: str, clips: Sequence[Clip]) -> Callable[[Clip], bool]:
    heading, _, listed = rule.partition("=")
    name, wanted = label_name(heading), {value.strip().casefold() for value in listed.split(",")}
    if not (values := sorted({clip.label(name) for clip in clips} - {""})):
        labels = sorted({*OWN_LABELS, *(label for clip in clips for label in clip.labels)})
        raise InputError(f"--enroll-by {rule}: no recording has the label '{name}'; {suggestion(name, labels)}")
    if unknown := wanted - set(map(str.casefold, values)):
        raise InputError(f"--enroll-by {rule}: no {name} is '{min(unknown)}'; {suggestion(min(unknown), values)}")
    return lambda clip: clip.label(name).casefold() in wanted


def _sides(clips: Sequence[Clip], enrols: Callable[[Clip], bool] | None, *, may_cut: bool) -> Sides:
    """By a label, or as the user's sets say, or else each speaker by their sessions and files."""
    if enrols or any(clip.role == "enroll" for clip in clips):
        sides = grouped(clips, enrols or (lambda clip: clip.role == "enroll"))
        enroll, test = sides.get(True, []), sides.get(False, [])
        how = "label" if enrols else "lists"
        say(f"split by your {how}: of {len(clips)} files, {len(enroll)} to enrol and {len(test)} to test")
        if strangers := sorted({clip.speaker for clip in test} - {clip.speaker for clip in enroll}):
            say(f"{len(strangers)} speakers have nothing to enrol, and are only impostors: {some(strangers)}")
        return enroll, test
    enroll, test, ways = list[Clip](), list[Clip](), Counter[str]()
    people = grouped(clips, lambda clip: clip.speaker)
    for speaker, spoken in people.items():
        how, first, rest = _split(spoken, may_cut=may_cut)
        enroll += first
        test += rest
        ways[how.partition(" (")[0]] += 1
        if len(people) <= SPEAKERS_NAMED:
            say(f"{speaker}: split {how}, {len(first)} to enrol and {len(rest)} to test")
    if len(people) > SPEAKERS_NAMED:
        say(f"speakers are split {', '.join(f'{how} ({count})' for how, count in ways.items())}")
    return enroll, test


def _split(clips: list[Clip], *, may_cut: bool) -> tuple[str, list[Clip], list[Clip]]:
    """How one speaker's clips are divided, and the two parts."""
    if len(sessions := {clip.session or "" for clip in clips}) > 1:
        chosen = _enrolling(sorted(sessions, key=natural))
        sides = grouped(clips, lambda clip: (clip.session or "") in chosen)
        return f"by session ({some(name or 'the loose files' for name in chosen)} enrols)", sides[True], sides[False]
    how, clips = ("by cutting its one file", cut(clips[0])) if may_cut and len(clips) == 1 else ("by file", clips)
    half = (len(clips) + 1) // 2
    return how, clips[:half], clips[half:]


def _enrolling(sessions: list[str]) -> list[str]:
    """Those that are named for it, or else the first that is not named for testing."""
    named = {role: list(filter(words.fullmatch, sessions)) for role, words in ROLES.items()}
    if 0 < len(named["enroll"]) < len(sessions):
        return named["enroll"]
    return [min(sessions, key=named["test"].__contains__)]


def _are_mostly_alone(clips: Sequence[Clip]) -> bool:
    """Whether a tenth or more of the recordings are their speaker's only one."""
    return 10 * list(Counter(clip.speaker for clip in clips).values()).count(1) >= len(clips)


def cut(clip: Clip) -> list[Clip]:
    """Equal segments of about SEGMENT_SECONDS, and at least two."""
    recording, start, end = clip.segment or (clip.id, 0, -1)
    seconds = ((duration(clip.audio) or 0) if end == -1 else end) - start
    if seconds < MIN_SECONDS_TO_CUT:
        return [clip]
    count = max(2, round(seconds / SEGMENT_SECONDS))
    segments = ((recording, start + seconds * n / count, start + seconds * (n + 1) / count) for n in range(count))
    return [dataclasses.replace(clip, id=f"{clip.id}-{n:05}", segment=segment) for n, segment in enumerate(segments, 1)]


def several_each(clips: Sequence[Clip]) -> list[Clip]:
    """Channels are learnt from a speaker's different recordings, so a lone one is cut up."""
    pieces = (spoken if spoken[1:] or spoken[0].segment else cut(spoken[0]) for spoken in by_speaker(clips).values())
    return list(itertools.chain.from_iterable(pieces))


def _everyone_against_everyone(
    models: Mapping[str, Sequence[Clip]], tests: Sequence[Clip], *, same_gender: bool
) -> tuple[Condition, list[str]]:
    """If that would be too many trials, each test meets its speaker and some others, and a note says so."""
    names, tests = sorted(models), sorted(tests, key=lambda clip: clip.id)
    numbers = {name: number for number, name in enumerate(names)}
    speaker = np.array([numbers.get(clip.speaker, -1) for clip in tests], int)
    met = min(len(names), max(MAX_TRIALS // max(len(tests), 1), 2))
    # In a fixed shuffle of the speakers, a test meets a run of them that has its speaker at some place.
    rng = np.random.default_rng(0)
    order = rng.permutation(len(names))
    starts = np.append(np.argsort(order), 0)[speaker] - rng.integers(max(met, 1), size=len(tests))
    model = order[(starts[:, None] + np.arange(met)) % max(len(names), 1)].ravel()
    model, test = np.divmod(np.sort(model * len(tests) + np.repeat(np.arange(len(tests)), met)), max(len(tests), 1))
    trials = Trials(names, [clip.id for clip in tests], model, test, model == speaker[test])
    if same_gender:
        of_model = np.array([models[name][0].gender == "f" for name in names], bool)
        trials = trials.where(of_model[model] == np.array([clip.gender == "f" for clip in tests], bool)[test])
    notes = [f"Each test is tried against {met} of the {len(names)} speakers, to keep to {MAX_TRIALS:,} trials."]
    return Condition({name: [clip.id for clip in models[name]] for name in trials.models}, trials), notes * (
        met < len(names)
    )
