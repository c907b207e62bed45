"""Spoofing detection on resynthesised LibriSpeech, with each attack left out of training in turn.

It needs `pip install pyworld piper-tts`, and some Piper voices.
"""

import json
import subprocess
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from scipy.signal import resample_poly

import phasevox as pv
from phasevox.compute import Array
from phasevox.engine.command import Command, positive
from phasevox.installation import installed_root
from phasevox.io.audio import write_wav
from phasevox.simulation.attacks import griffin_lim

RATE = 16000
ATTACKS = "griffin_lim", "world", "piper"
PARTS = {"train": "dev-other", "test": "dev-clean"}
SHOWN = "mfcc", "phase", "final", "speech_frames"


def world(samples: Array) -> Array:
    import pyworld

    samples = samples.astype(float)
    pitch, times = pyworld.dio(samples, RATE)
    pitch = pyworld.stonemask(samples, pitch, times, RATE)
    analysis = (method(samples, pitch, times, RATE) for method in (pyworld.cheaptrick, pyworld.d4c))
    return pyworld.synthesize(pitch, *analysis, RATE)


def utterances(part: Path, each: int) -> Iterator[tuple[str, Array, str]]:
    """The first of 2 to 5 s of each reader: their id, samples and words."""
    for reader in sorted(part.iterdir()):
        lines = (line for path in sorted(reader.glob("*/*.trans.txt")) for line in path.read_text().splitlines())
        found = 0
        for key, _, text in (line.partition(" ") for line in lines):
            samples = pv.read_audio(reader / key.split("-")[1] / f"{key}.flac")[0]
            if 2 <= len(samples) / RATE <= 5:
                yield key, samples, text.capitalize()
                if (found := found + 1) == each:
                    break


def write_corpus(librispeech: Path, voices: Sequence[Path], each: int, top: Path) -> None:
    """A fake has the level of its original. Of each reader's utterances, the attacks take turns."""
    from piper import PiperVoice

    speakers, rng = [PiperVoice.load(voice) for voice in voices], np.random.default_rng(0)
    for name, part in PARTS.items():
        for number, (key, samples, text) in enumerate(utterances(librispeech / part, each)):
            attack, file = ATTACKS[number % len(ATTACKS)], f"{key.split('-')[0]}/{key}.wav"
            if attack == "piper":
                speaker = speakers[0] if name == "train" else speakers[-1]
                spoken = np.concatenate([chunk.audio_float_array for chunk in speaker.synthesize(text)])
                fake = resample_poly(spoken, RATE, speaker.config.sample_rate)
            else:
                fake = world(samples) if attack == "world" else griffin_lim(samples, RATE, rng)
            write_wav(top / name / "bonafide" / file, 32768 * samples, RATE)
            write_wav(top / name / "spoof" / attack / file, 32768 * fake * samples.std() / fake.std(), RATE)


def eers(top: Path, left_out: str | None, setup: str) -> dict[str, dict[str, float]]:
    """By attack, and then by system."""
    corpus, work = top / f"without_{left_out}", top / f"work_{setup}_{left_out}"
    for path in (top / "all").glob("*/*/*"):
        link = corpus / path.relative_to(top / "all")
        if not link.exists() and link.parts[-3:] != ("train", "spoof", left_out):
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(path.absolute())
    options = "--corpus", "folder", "--corpus-dir", corpus, "--setup", setup, "--work-dir", work
    subprocess.run([installed_root() / "run.sh", "asvspoof", *options], check=True, capture_output=True)
    by_attack = json.loads((work / "exp/report/results.json").read_text())["conditions"]["test"]["by_attack"]
    return {attack: row["eers"] for attack, row in by_attack.items()}


with Command(__doc__) as command:
    command.add_path(
        "--voice", "a Piper model: the first is trained on, and the last tested", action="append", required=True
    )
    command.add_argument("--each", type=positive, default=9, help="utterances of a reader (default: %(default)s)")
    command.add_path("librispeech", "the folder with dev-other and dev-clean")
    command.add_path("dir", "to work in")
    args = command.parse_args()
    if not (args.dir / "all").exists():
        write_corpus(args.librispeech, args.voice, args.each, args.dir / "all")
    seen = eers(args.dir, None, "tuned")
    print("attack", "training", *SHOWN, sep="\t")
    for attack in ATTACKS:
        for training, figures in {"with it": seen, "without it": eers(args.dir, attack, "tuned")}.items():
            print(attack, training, *(f"{100 * figures[attack][system]:.1f}" for system in SHOWN), sep="\t", flush=True)
