"""adapt: an exported model, fitted to recordings of other people that were made like the case."""

import itertools
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from phasevox.errors import InputError, some
from phasevox.io.audio import open_audio
from phasevox.io.bundle import open_bundle
from phasevox.io.datadir import Segment
from phasevox.pipeline.corpus import Clip, by_speaker, grouped
from phasevox.pipeline.development import SESSIONS_A_SPEAKER, trials_among
from phasevox.pipeline.exported import Arrays, ModelDescription, read_model, write_model
from phasevox.pipeline.folder import Folder
from phasevox.pipeline.kaldi_data import read_clips
from phasevox.pipeline.provenance import digest
from phasevox.pipeline.sources import excerpt, held
from phasevox.scoring.llr_metrics import calibration_failure
from phasevox.system.adaptation import Check, Reference, adapted
from phasevox.system.hearing import Heard, Listener
from phasevox.system.trained import TrainedSystem

MIN_PEOPLE, MAX_PEOPLE = 5, 100
MAX_RECORDINGS, MAX_SECONDS = 400, 60  # in all; and of each
MIN_SECONDS = 1.0
MODEL_SIZES = (3, 8)  # recordings in the check's models, beside those of one
ONE_SESSION = (
    "The reference's recordings of a person are not known to come from different sessions, so likelihood ratios may "
    "be too sure that recordings from different days are of different people."
)
NO_REPEATS = "Too few people in the reference have several recordings, so the model gives no likelihood ratios."


class Adapted(NamedTuple):
    people: int
    recordings: int
    is_calibrated: bool
    check: Check
    warnings: list[str]  # that the model will repeat
    left_out: list[str]


def adapt_model(model: Path, reference_dir: Path, out: Path, channel: int | None) -> Adapted:
    exported = read_model(model)
    clips, recordings, left_out = _heard(reference_dir, exported.system, channel)
    people = list(by_speaker(clips).values())
    condition, crosses_sessions = trials_among(people, MODEL_SIZES, same_gender=False)
    reference = Reference(recordings, {clip.id: clip.speaker for clip in clips}, condition.models, condition.trials)
    system, validation, check = adapted(exported.system, reference)

    combination, warnings = system.combination, [] if crosses_sessions else [ONE_SESSION]
    if not combination.calibration:
        warnings = [NO_REPEATS]
    elif how := calibration_failure(check.scores, check.is_target):
        combination = combination.uncalibrated
        warnings = [f"Calibration failed on the reference: {how}. The model gives no likelihood ratios."]

    original, arrays = exported.description, Arrays()
    with open_bundle(model, "a phasevox model") as bundle:
        streams = {
            gender: {
                name: stored.with_cohort_of(system.streams[gender][name], bundle.array, arrays)
                for name, stored in named.items()
            }
            for gender, named in original.streams.items()
        }
    description = ModelDescription(
        identity="",
        title=f"{original.title}, adapted to {len(people)} people",
        simulated=original.simulated,
        streams=streams,
        combination=combination,
        on_evaluation=None,
        validation=validation,
        warnings=warnings,
    )
    out.parent.mkdir(parents=True, exist_ok=True)
    partial = out.with_name(f".{out.name}.partial")
    try:
        write_model(partial, description, arrays)
        partial.replace(out)
    finally:
        partial.unlink(missing_ok=True)
    return Adapted(len(people), len(clips), bool(combination.calibration), check, warnings, left_out)


def _heard(
    directory: Path, system: TrainedSystem, channel: int | None
) -> tuple[list[Clip], dict[str, Heard], list[str]]:
    """The clips that are used, what was heard in each, and what was left out."""
    if not directory.is_dir():
        raise InputError(f"{directory}: is not a directory; give a <speaker>/... tree, or a Kaldi data directory")
    is_data = (directory / "utt2spk").exists() or (directory / "wav.scp").exists()
    everyone = read_clips(directory) if is_data else list(Folder(directory, channel).clips.values())
    people = sorted(by_speaker(everyone).values(), key=lambda clips: digest(clips[0].speaker))[:MAX_PEOPLE]
    _require_people(directory, len(people), "")

    clips, recordings, too_short = list[Clip](), {}, []
    for person in people:
        wanted = len(clips) + MAX_RECORDINGS // len(people)
        for clip in _in_turn(person):
            if len(clips) == wanted:
                break
            if (heard := _hear(clip, system, channel)).seconds < MIN_SECONDS:
                too_short.append(clip.id)
            else:
                clips.append(clip)
                recordings[clip.id] = heard
    _require_people(directory, len({clip.speaker for clip in clips}), " with speech")
    left_out = [f"{len(too_short)} recordings have under {MIN_SECONDS:g} s of speech: {some(too_short)}."] * bool(
        too_short
    )
    if spare := len(everyone) - len(clips) - len(too_short):
        left_out.append(
            f"{spare} recordings were not needed: at most {MAX_RECORDINGS} of {MAX_PEOPLE} people are used."
        )
    return clips, recordings, left_out


def _require_people(directory: Path, count: int, which: str) -> None:
    if count < MIN_PEOPLE:
        raise InputError(f"{directory}: has {count} people{which}, and a reference needs {MIN_PEOPLE} or more")


def _in_turn(clips: Sequence[Clip]) -> Iterator[Clip]:
    """The sessions that the trials will use take turns, and then the others."""
    sessions = [sorted(session, key=lambda clip: digest(clip.id)) for session in grouped(clips, _session).values()]
    for some_sessions in (sessions[:SESSIONS_A_SPEAKER], sessions[SESSIONS_A_SPEAKER:]):
        yield from filter(None, itertools.chain.from_iterable(itertools.zip_longest(*some_sessions)))


def _session(clip: Clip) -> str:
    return clip.session or ""


def _hear(clip: Clip, system: TrainedSystem, channel: int | None) -> Heard:
    name, start, end = clip.segment or (clip.id, 0.0, -1)
    try:
        with open_audio(clip.audio, channel) as recording:
            signal = excerpt(recording, recording.rate, Segment(name, start, None if end == -1 else end))
            if signal is None:
                raise InputError("the segment lies outside its recording")
            return Listener(held(signal), recording.rate, MAX_SECONDS).hear(system.features, clip.text)
    except InputError as error:
        raise InputError(f"{clip.id}: {clip.audio}: {error}") from None
