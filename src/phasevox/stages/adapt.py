"""adapt: an exported model, fitted to recordings of other people that were made like the case."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from phasevox.compute import Array
from phasevox.corpora.corpus import Clip, by_session, by_speaker
from phasevox.corpora.data_dirs import read_clips
from phasevox.corpora.development import SESSIONS_A_SPEAKER, trials_among
from phasevox.corpora.tree import Folder
from phasevox.engine.provenance import digest, replacing
from phasevox.errors import InputError, naming, some
from phasevox.groups import in_turn
from phasevox.installation import root
from phasevox.io.audio import open_audio
from phasevox.io.datadir import Segment
from phasevox.scoring.llr_metrics import calibration_failure, evaluate_llrs
from phasevox.scoring.metrics import det_curve, equal_error_rate, has_both_kinds
from phasevox.stages.audio_data import excerpt, held
from phasevox.stages.statistics import checked_encoder
from phasevox.store.model_file import ModelDescription, read_model, write_model
from phasevox.system.decisions.adaptation import Reference, adapted
from phasevox.system.hearing import Heard, Listener
from phasevox.system.model_types.encoder import FEATURES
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


@dataclass(frozen=True)
class Adaptation:
    """The check: trials among the reference, each scored without its own speakers."""

    people: int
    recordings: int
    is_calibrated: bool
    eer: float | None  # None without target trials
    cllr: float | None  # None unless it is calibrated
    min_cllr: float | None
    warnings: list[str]
    scores: Array = field(repr=False)
    is_target: Array = field(repr=False)


def adapt_model(model: Path, reference_dir: Path, out: Path, channel: int | None, encoder: Path | None) -> Adaptation:
    exported = read_model(model)
    system = exported.system.with_encoder(*checked_encoder(encoder, root() / FEATURES)) if encoder else exported.system
    clips, recordings, left_out = _heard(reference_dir, system, channel)
    people = list(by_speaker(clips).values())
    condition, crosses_sessions = trials_among(people, MODEL_SIZES, same_gender=False)
    reference = Reference(recordings, {clip.id: clip.speaker for clip in clips}, condition.models, condition.trials)
    system, validation, scores, is_target = adapted(system, reference)

    combination, warnings = system.combination, [] if crosses_sessions else [ONE_SESSION]
    if not combination.calibration:
        warnings = [NO_REPEATS]
    elif how := calibration_failure(scores, is_target):
        combination = combination.uncalibrated
        warnings = [f"Calibration failed on the reference: {how}. The model gives no likelihood ratios."]

    description = ModelDescription(
        title=f"{exported.description.title}, adapted to {len(people)} people",
        simulated=exported.description.simulated,
        combination=combination,
        validation=validation,
        warnings=warnings,
    )
    out.parent.mkdir(parents=True, exist_ok=True)
    with replacing(out) as partial:
        write_model(partial, description, system.streams)
    llrs = evaluate_llrs(scores, is_target) if combination.calibration else None
    return Adaptation(
        people=len(people),
        recordings=len(clips),
        is_calibrated=bool(llrs),
        eer=equal_error_rate(*det_curve(scores, is_target)) if has_both_kinds(is_target) else None,
        cllr=llrs.cllr if llrs else None,
        min_cllr=llrs.min_cllr if llrs else None,
        warnings=warnings + left_out,
        scores=scores,
        is_target=is_target,
    )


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
    sessions = [sorted(session, key=lambda clip: digest(clip.id)) for session in by_session(clips).values()]
    return itertools.chain(in_turn(sessions[:SESSIONS_A_SPEAKER]), in_turn(sessions[SESSIONS_A_SPEAKER:]))


def _hear(clip: Clip, system: TrainedSystem, channel: int | None) -> Heard:
    name, start, end = clip.segment or (clip.id, 0.0, -1)
    with naming(f"{clip.id}: {clip.audio}"), open_audio(clip.audio, channel) as recording:
        signal = excerpt(recording, recording.rate, Segment(name, start, None if end == -1 else end))
        if signal is None:
            raise InputError("the segment lies outside its recording")
        return Listener(held(signal), recording.rate, MAX_SECONDS).hear(system.features, clip.text)
