"""Source-filter voices, and fakes of them. One way of faking is kept out of training."""

import argparse
import functools
from pathlib import Path

import numpy as np

from phasevox.compute import threaded
from phasevox.corpora.reader import Option, Reader
from phasevox.corpora.spoofing.corpus import Marked, SpoofCorpus, mark
from phasevox.engine.command import cores, positive
from phasevox.engine.recipes import Recipe
from phasevox.errors import InputError
from phasevox.io.audio import write_wav
from phasevox.io.audio_source import AudioFile
from phasevox.io.protocols import UNKNOWN, Key
from phasevox.simulation.attacks import ATTACKS
from phasevox.simulation.recording import Channel
from phasevox.simulation.voice import SYLLABLES, Voice, speak

RATE, UNSEEN = 16000, "replay_near"
GENUINE, EACH_ATTACK = 8, 2  # recordings of a speaker


def _record(staging: Path, seed: int, one: Marked) -> None:
    who, take = map(int, one.clip.id[1:].split("-")[:2])
    rng = np.random.default_rng([seed, who, take])
    voice = Voice.typical("fm"[who % 2]).varied(np.random.default_rng([seed, who]), 1).varied(rng, 0.2)
    samples = speak(voice, list(rng.choice(SYLLABLES, 12)), 1, RATE, rng)[0].astype(np.float32)
    if not one.key.is_genuine:
        samples = ATTACKS[one.key.attack](samples, RATE, rng)
    microphone = Channel.random(rng, RATE, ripple_db=2, telephone=False)
    write_wav(staging / f"audio/{one.clip.id}.wav", microphone.record(samples, rng), RATE)


def simulate(args: argparse.Namespace, recipe: Recipe) -> SpoofCorpus:
    if not 4 <= args.speakers <= 3000:
        raise InputError("--speakers must be from 4 to 3000")
    sets: dict[str, list[Marked]] = {"train": [], "test": []}
    for who in range(2 * args.speakers):
        name = "train" if who < args.speakers else "test"
        attacks = [attack for attack in ATTACKS if name == "test" or attack != UNSEEN]
        for take, attack in enumerate([UNKNOWN] * GENUINE + attacks * EACH_ATTACK):
            utterance = f"v{who:04}-{take:02}"
            audio = AudioFile(args.data.resolve() / f"audio/{utterance}.wav").entry()
            sets[name].append(mark(utterance, audio, Key(f"v{who:04}", attack, attack == UNKNOWN)))

    def write_audio(staging: Path) -> object:
        return list(threaded(functools.partial(_record, staging, args.seed), sets["train"] + sets["test"], cores()))

    settings = {"seed": args.seed, "speakers": args.speakers}
    return SpoofCorpus("simulated voices", sets, simulated=True, write_audio=write_audio, settings=settings)


READER = Reader(
    "Synthesise voices, and resynthesise and replay them.",
    [
        Option("speakers", "how many to train on, and to test", positive, 16),
        Option("seed", "which voices", positive, 1),
    ],
    simulate,
    setup="tuned",
)
