"""How many impostors and targets an exported model accepts, with default settings, on recordings it never met."""

import argparse
import contextlib
import functools
import tempfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soundfile

import phasevox as pv
from benchmarks.conditions import (
    RATE,
    Sounds,
    add_sounds,
    in_noise,
    in_room,
    read,
    ringback,
    telephone_band,
    upsampled,
)
from phasevox.api.model import Reading
from phasevox.compute import Array
from phasevox.scoring.metrics import SRE08
from phasevox.system.decisions.judge import Judgement

Change = Callable[[Array, np.random.Generator], Array]
PAUSE_SECONDS = 6
REFERENCE_PEOPLE = 20
OTHERS = 9  # who are enrolled beside the claimed speaker
HEADER = """| Recordings | EER | Impostors accepted | Targets accepted | With a ratio | In a set: impostors | Targets |
|---|--:|--:|--:|--:|--:|--:|"""


@dataclass(frozen=True)
class Person:
    enrolment: Sequence[Path]
    tests: Sequence[Path]


def readers(part: Path) -> list[Person]:
    """Three utterances of a reader's first chapter enrol, and four of the others test."""
    people = []
    for reader in sorted(part.iterdir()):
        first, *others = (sorted(chapter.glob("*.flac")) for chapter in sorted(reader.iterdir()))
        if others:
            people.append(Person(first[:3], [path for turn in zip(*others) for path in turn][:4]))
    return people


def long_readers(part: Path) -> list[Person]:
    """As the `long` condition, but only a reader's first chapter enrols: 2 minutes, against tests of 7 to 15 s."""
    people = []
    for reader in sorted(part.iterdir()):
        first, *others = (sorted(chapter.glob("*.flac")) for chapter in sorted(reader.iterdir()))
        starts = np.cumsum([0, *map(seconds, first)])
        tests = [[path for path in chapter if 7 <= seconds(path) <= 15][:6] for chapter in others]
        if others and starts[-1] >= 60:
            people.append(Person(first[: int(np.sum(starts < 120))], [path for chapter in tests for path in chapter]))
    return people


def seconds(path: Path) -> float:
    return soundfile.info(path).duration


def by_folder(folders: Sequence[Path]) -> list[Person]:
    """Eight of a person's files enrol, and four test."""
    shuffled = (sorted(folder.iterdir(), key=lambda path: zlib.crc32(path.name.encode())) for folder in folders)
    return [Person(files[:8], files[8:12]) for files in shuffled]


def unchanged(samples: Array, rng: np.random.Generator) -> Array:
    return samples


def conditions(sounds: Sounds, rooms: Sequence[Path]) -> Iterator[tuple[str, Change]]:
    """Both sides of a trial are changed alike."""
    length = PAUSE_SECONDS * RATE

    def after_a_pause(samples: Array, rng: np.random.Generator) -> Array:
        return np.concatenate([0.02 * samples.std() * rng.standard_normal(length), samples])

    def after_music(samples: Array, rng: np.random.Generator) -> Array:
        tune = sounds.music[rng.integers(len(sounds.music))][10 * RATE :][:length]
        return np.concatenate([tune * samples.std() / tune.std(), samples])

    def with_noise(noise: Array) -> Change:
        return lambda samples, rng: in_noise(samples, np.roll(noise, rng.integers(len(noise))))

    def with_room(response: Array) -> Change:
        return lambda samples, rng: in_room(samples, response)

    yield "as it is", unchanged
    yield "after a pause", after_a_pause
    yield "after music", after_music
    yield "after ringback", lambda samples, rng: np.concatenate([ringback(PAUSE_SECONDS), samples])
    yield "8 kHz, upsampled", lambda samples, rng: upsampled(samples)
    yield "telephone band", lambda samples, rng: telephone_band(samples)
    yield "white noise at 10 dB", with_noise(np.random.default_rng(0).standard_normal(60 * RATE))
    for kind in ("Rain", "Helicopter"):
        yield f"{kind.lower()} at 10 dB", with_noise(sounds.first_of(kind))
    for path in rooms:
        yield f"room: {path.stem}", with_room(read(path, 2))
    for path in rooms[:1]:
        room, rain = with_room(read(path, 2)), with_noise(sounds.first_of("Rain"))
        yield f"{path.stem} and rain", lambda samples, rng: rain(room(samples, rng), rng)  # noqa: B023 (one turn)


def row(label: str, model: pv.Model, people: Sequence[Person], change: Change = unchanged) -> str:
    """Each trial is judged as `Model.compare` does, and again as `verify` does in a set of ten.

    A test with too little speech counts as not accepted.
    """

    def audio(path: Path) -> tuple[Array, int]:
        return change(read(path), np.random.default_rng(zlib.crc32(path.name.encode()))), RATE

    reading, judge = Reading(None, 1.0), model._exported.description.judge
    voices = [
        model._enroll([pair for pair in map(audio, p.enrolment) if pv.find_speech(*pair)], (), None, reading)[0]
        for p in people
    ]
    tests = {}
    for speaker, person in enumerate(people):
        for path in person.tests:
            with contextlib.suppress(pv.InputError):
                tests[speaker, path] = model._test(audio(path), reading)
    judged, in_a_set = [], []
    for (speaker, _), test, trials in zip(tests, tests.values(), model._trials(voices, list(tests.values()))):
        for claimed, trial in enumerate(trials):
            after = ((claimed + step) % len(trials) for step in range(1, len(trials)))
            others = [trials[other] for other in after if other != speaker][:OTHERS]
            judged.append(judge.judge(trial, test.traits, [], SRE08, among=1))
            in_a_set.append(judge.judge(trial, test.traits, others, SRE08, among=1))
    is_target = np.equal.outer([speaker for speaker, _ in tests], range(len(people))).ravel()

    def accepted(judgements: Sequence[Judgement]) -> tuple[float, float]:
        mask = np.array([judgement.verdict == "accepted" for judgement in judgements])
        return mask[~is_target].mean(), mask[is_target].sum() / sum(len(person.tests) for person in people)

    eer = pv.evaluate([judgement.score for judgement in judged], is_target).eer
    shares = (eer, *accepted(judged), np.mean([judgement.is_llr for judgement in judged]), *accepted(in_a_set))
    return f"| {label} | {' | '.join(f'{100 * share:.1f}' for share in shares)} |"


def adapted(model: pv.Model, folders: Sequence[Path], directory: Path) -> pv.Model:
    (reference := directory / "reference").mkdir()
    for folder in folders:
        (reference / folder.name).symlink_to(folder.absolute())
    pv.adapt(model, reference, directory / "adapted.phasevox")
    return pv.Model(directory / "adapted.phasevox")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_sounds(parser)
    parser.add_argument("--readers", type=Path, help="a part of LibriSpeech, to put in each condition")
    parser.add_argument("--room", type=Path, action="append", default=[], help="an impulse response; may be repeated")
    parser.add_argument("--corpus", type=Path, action="append", default=[], help="a tree of <speaker>/<file>; likewise")
    parser.add_argument("model", type=Path)
    args = parser.parse_args()
    model, show = pv.Model(args.model), functools.partial(print, flush=True)
    show(HEADER)
    if args.readers:
        show(row(f"{args.readers.name}, 2 minutes to enrol", model, long_readers(args.readers)))
        for label, change in conditions(Sounds(args), args.room):
            show(row(f"{args.readers.name}, {label}", model, readers(args.readers), change))
    for corpus in args.corpus:
        folders = sorted(corpus.iterdir(), key=lambda path: zlib.crc32(path.name.encode()))
        people = by_folder(folders[REFERENCE_PEOPLE:][:40])
        show(row(corpus.name, model, people))
        for count in (5, REFERENCE_PEOPLE):
            with tempfile.TemporaryDirectory() as directory:
                show(row(f"... adapted to {count} others", adapted(model, folders[:count], Path(directory)), people))


if __name__ == "__main__":
    main()
