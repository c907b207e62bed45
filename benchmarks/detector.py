"""What the speech detector keeps of speech, music, noise and tones that it never trained on, beside Silero's."""

import argparse
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np
from silero_vad import get_speech_timestamps, get_speech_timestamps_sequence, load_silero_vad

import phasevox as pv
from benchmarks.conditions import RATE, Sounds, add_sounds, in_noise, read, ringback, telephone_band
from phasevox.compute import Array
from phasevox.speech.steps import STEPS_PER_SECOND, count_steps, covered

Finder = Callable[[Array], Sequence[tuple[float, float]]]
FILES = 150  # of each corpus


def ours(samples: Array) -> Sequence[tuple[float, float]]:
    return pv.find_speech(samples, RATE)


def silero(*, sequence: bool) -> Finder:
    """Its default model, or the faster one that takes many frames at once."""
    model = load_silero_vad(sequence=sequence)
    stamps = get_speech_timestamps_sequence if sequence else get_speech_timestamps
    return lambda samples: [(span["start"] / RATE, span["end"] / RATE) for span in stamps(samples, model)]


def kept(find: Finder, recordings: Sequence[Array]) -> Array:
    masks = []
    for samples in recordings:
        spans = np.rint(np.reshape(find(samples), (-1, 2)) * STEPS_PER_SECOND).astype(int)
        masks.append(covered(spans, count_steps(len(samples), RATE)))
    return np.concatenate(masks)


def speech_rows(name: str, folder: Path, peer: Finder) -> Iterator[tuple[str, float, float]]:
    """Speech is what Silero finds in the recording as it was."""
    files = sorted(path for path in folder.rglob("*") if path.suffix.lower() in (".flac", ".wav"))
    clean = [read(path) for path in files[:: max(1, len(files) // FILES)]]
    is_speech, rng = kept(peer, clean), np.random.default_rng(0)
    versions = {
        "": clean,
        ", telephone band": [telephone_band(samples) for samples in clean],
        ", white noise at 10 dB": [in_noise(samples, rng.standard_normal(len(samples))) for samples in clean],
    }
    for label, recordings in versions.items():
        yield name + label, kept(ours, recordings)[is_speech].mean(), kept(peer, recordings)[is_speech].mean()


def cpu_seconds_an_hour(find: Finder, recordings: Sequence[Array]) -> float:
    find(recordings[0])
    start = time.process_time()
    kept(find, recordings)
    return (time.process_time() - start) * 3600 * RATE / sum(map(len, recordings))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_sounds(parser)
    parser.add_argument("speech", type=Path, nargs="+", help="folders of speech")
    args = parser.parse_args()
    sounds, peer = Sounds(args), silero(sequence=True)
    rows = [row for folder in args.speech for row in speech_rows(folder.name, folder, peer)]
    others = {
        "Music": sounds.music,
        "Music, telephone band": [telephone_band(tune) for tune in sounds.music],
        "Noise": list(map(read, sounds.noises)),
        "Ringback": [ringback(60)],
    }
    rows += [(name, kept(ours, audio).mean(), kept(peer, audio).mean()) for name, audio in others.items()]
    print("| Share kept, % | Ours | Silero |\n|---|--:|--:|")
    for name, our_share, their_share in rows:
        print(f"| {name} | {100 * our_share:.1f} | {100 * their_share:.1f} |")

    pieces = [piece for tune in sounds.music for piece in np.array_split(tune, len(tune) // (10 * RATE) + 1)][:100]
    for name, find in {"ours": ours, "Silero": silero(sequence=False), "Silero's sequence model": peer}.items():
        print(f"{name}: {cpu_seconds_an_hour(find, pieces):.2f} CPU s an hour, in pieces of 10 s at 16 kHz")


if __name__ == "__main__":
    main()
