"""Source-filter voices, in the shape of a paper's corpus."""

import argparse
import functools
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from phasevox.compute import threaded
from phasevox.corpora.corpus import Clip, Corpus, all_against_all, by_speaker
from phasevox.corpora.reader import Option, Reader
from phasevox.engine.command import cores, positive
from phasevox.engine.recipes import Recipe
from phasevox.errors import InputError
from phasevox.io.audio import write_wav
from phasevox.io.audio_source import AudioFile
from phasevox.simulation.recording import Channel
from phasevox.simulation.voice import SYLLABLES, Voice, speak

VOICES = "76841d0dbaf54c26"  # their name in a work directory's records; give them another if they change
SPEEDS = {"normal": 1.0, "fast": 1.35, "slow": 0.8}
SESSION_DRIFT, SENTENCE_DRIFT = 0.2, 0.12  # as fractions of the differences between speakers


@dataclass(frozen=True)
class Take:
    """One utterance, to be synthesised from seeds that depend on nothing else in the corpus."""

    speaker: int
    session: int
    sentence: int
    syllables: tuple[str, ...]
    speed: str = "normal"


@dataclass(frozen=True)
class Studio:
    seed: int
    telephone: bool
    directory: Path

    def rng(self, *key: int) -> np.random.Generator:
        return np.random.default_rng([self.seed, self.telephone, len(key), *key])

    def sentence(self, length: int, *key: int) -> tuple[str, ...]:
        """No syllable comes twice before all have come once."""
        rng = self.rng(*key, 0, 0)
        return tuple(SYLLABLES[i] for _ in range(0, length, len(SYLLABLES)) for i in rng.permutation(len(SYLLABLES)))[
            :length
        ]

    def clip(self, take: Take) -> Clip:
        gender = "f" if take.speaker % 35 * 13 % 35 < 13 else "m"  # 13 in every 35, as in the NTT database
        speaker = f"{gender}{take.speaker:04}"
        key = f"{speaker}-{take.session}-{take.speed}-{take.sentence}"
        audio, session = AudioFile(self.directory / "audio" / f"{key}.wav").entry(), f"{speaker}-{take.session}"
        return Clip(key, speaker, audio, gender, " ".join(take.syllables), session=session, device=session)

    def record(self, staging: Path, take: Take) -> None:
        clip, rate = self.clip(take), 8000 if self.telephone else 16000
        session = self.rng(take.speaker, take.session)
        rng = self.rng(take.speaker, take.session, take.sentence, list(SPEEDS).index(take.speed), 0)
        voice = Voice.typical(str(clip.gender)).varied(self.rng(take.speaker), 1)
        voice = voice.varied(session, SESSION_DRIFT).varied(rng, SENTENCE_DRIFT)
        channel = Channel.random(session, rate, ripple_db=3 if self.telephone else 0.5, telephone=self.telephone)
        samples = channel.record(speak(voice, take.syllables, SPEEDS[take.speed], rate, rng)[0], rng)
        write_wav(staging / "audio" / f"{clip.id}.wav", samples, rate)


def like_ntt(studio: Studio, speakers: int) -> tuple[Corpus, list[Take]]:
    """Five sentences enrol; five others are spoken at three speeds in each of four later sessions."""
    enroll = [Take(who, 1, n, studio.sentence(24, n)) for who in range(speakers) for n in range(1, 6)]
    tests = {
        speed: [
            Take(who, session, n, studio.sentence(8, session, n), speed)
            for who in range(speakers)
            for session in range(2, 6)
            for n in range(6, 11)
        ]
        for speed in SPEEDS
    }
    enrolled, tested = (
        list(map(studio.clip, enroll)),
        {speed: list(map(studio.clip, takes)) for speed, takes in tests.items()},
    )
    conditions = {speed: all_against_all(by_speaker(enrolled), clips) for speed, clips in tested.items()}
    corpus = Corpus("simulated voices", enrolled, [clip for clips in tested.values() for clip in clips], conditions)
    corpus.lexicon = "".join(f"{syllable} {syllable}\n" for syllable in SYLLABLES)
    return corpus, enroll + [take for takes in tests.values() for take in takes]


def like_sre(studio: Studio, speakers: int) -> tuple[Corpus, list[Take]]:
    """Every call has its own telephone channel, and the background speakers are others."""

    def calls(people: range, sessions: range, syllables: int) -> Iterator[Take]:
        return (Take(who, call, 1, studio.sentence(syllables, who, call)) for who in people for call in sessions)

    evaluated = range(speakers)
    takes = {
        "train": list(calls(range(speakers, 3 * speakers), range(1, 7), 30)),
        "long": list(calls(evaluated, range(1, 2), 120)),
        "short": list(calls(evaluated, range(2, 3), 20)),
        "test": list(calls(evaluated, range(3, 11), 20)),
    }
    clips = {name: list(map(studio.clip, calls_made)) for name, calls_made in takes.items()}
    conditions = {
        name: all_against_all(by_speaker(clips[name]), clips["test"], lambda model, test: model.gender == test.gender)
        for name in ("long", "short")
    }
    corpus = Corpus("simulated voices", clips["long"] + clips["short"], clips["test"], conditions, clips["train"])
    return corpus, [take for calls_made in takes.values() for take in calls_made]


def simulate(args: argparse.Namespace, recipe: Recipe) -> Corpus:
    if not 5 <= args.speakers <= 3000:
        raise InputError("--speakers must be from 5 to 3000")
    studio = Studio(args.seed, recipe.protocol == "verification", args.data.resolve())
    corpus, takes = {"identification": like_ntt, "verification": like_sre}[recipe.protocol](studio, args.speakers)
    settings = {"seed": args.seed, "speakers": args.speakers, "simulator": VOICES}
    return replace(
        corpus,
        simulated=True,
        settings=settings,
        write_audio=lambda staging: list(threaded(functools.partial(studio.record, staging), takes, cores())),
    )


READER = Reader(
    "Synthesise a corpus of source-filter voices, in the shape of a paper's.",
    [Option("speakers", "how many to evaluate", positive, 35), Option("seed", "which voices", positive, 1)],
    simulate,
)
