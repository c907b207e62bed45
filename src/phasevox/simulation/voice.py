"""A small formant synthesiser: a glottal pulse and noise through four resonances."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from phasevox.compute import Array, kernel

CONTROL_RATE = 200  # times a second that the articulation is updated
BANDWIDTHS = np.array([70.0, 100.0, 150.0, 220.0])


class Sound(NamedTuple):
    formants: tuple[float, ...] | None  # Hz, for a male tract; None takes the following vowel's
    voicing: float
    friction: float
    friction_hz: float
    seconds: float


VOWELS = {
    "a": Sound((750, 1200, 2600, 3500), 1, 0, 2000, 0.10),
    "i": Sound((290, 2200, 2950, 3600), 0.8, 0, 2000, 0.09),
    "u": Sound((340, 1300, 2250, 3400), 0.8, 0, 2000, 0.09),
    "e": Sound((480, 1900, 2550, 3500), 1, 0, 2000, 0.10),
    "o": Sound((480, 850, 2550, 3400), 1, 0, 2000, 0.10),
}
CONSONANTS = {
    "k": Sound(None, 0, 0.15, 1900, 0.05),
    "s": Sound(None, 0, 0.25, 3600, 0.08),
    "h": Sound(None, 0.05, 0.08, 1100, 0.06),
    "n": Sound((260, 1600, 2600, 3400), 0.35, 0, 2000, 0.06),
    "m": Sound((250, 950, 2250, 3300), 0.35, 0, 2000, 0.06),
    "r": Sound((380, 1450, 1900, 3300), 0.5, 0, 2000, 0.04),
}
PAUSE = Sound(None, 0, 0, 2000, 0.15)
SYLLABLES = [consonant + vowel for consonant in CONSONANTS for vowel in VOWELS]


@dataclass(frozen=True)
class Glottis:
    open_quotient: float  # the share of a period in which the folds are open
    skew: float  # the share of that in which the flow rises
    breath: float = 0.0


@dataclass(frozen=True)
class Voice:
    glottis: Glottis
    pitch_hz: float
    tract: Array  # (4,) how much each formant is scaled

    @classmethod
    def typical(cls, gender: str) -> Voice:
        female = gender == "f"
        return cls(
            Glottis(0.62 if female else 0.55, 0.7, 0.02), 210 if female else 120, np.full(4, 1.12 if female else 1.0)
        )

    def varied(self, rng: np.random.Generator, amount: float) -> Voice:
        """Another speaker (amount 1), or this one on another day or in another sentence (less)."""

        def factor(spread: float) -> float:
            return float(np.exp(amount * spread * rng.standard_normal()))

        glottis = self.glottis
        return dataclasses.replace(
            self,
            glottis=Glottis(
                min(glottis.open_quotient * factor(0.2), 0.95),
                min(glottis.skew * factor(0.1), 0.9),
                glottis.breath * factor(0.4),
            ),
            pitch_hz=self.pitch_hz * factor(0.13),
            tract=self.tract * factor(0.03) * [factor(0.025) for _ in range(4)],
        )


def speak(
    voice: Voice, syllables: Sequence[str], speed: float, rate: int, rng: np.random.Generator
) -> tuple[Array, Array]:
    """Samples of unit power, and the times in seconds at which the syllables start and the last ends."""
    sounds = [
        PAUSE,
        *(sound for syllable in syllables for sound in (CONSONANTS[syllable[0]], VOWELS[syllable[1]])),
        PAUSE,
    ]
    seconds = np.array([sound.seconds for sound in sounds]) * np.exp(0.12 * rng.standard_normal(len(sounds))) / speed
    steps = np.maximum(np.rint(seconds * CONTROL_RATE).astype(int), 2)
    vowels = [VOWELS[syllable[1]].formants for syllable in syllables]
    following = [vowels[0], *(vowel for vowel in vowels for _ in range(2)), vowels[-1]]
    formants = np.array([sound.formants or vowel for sound, vowel in zip(sounds, following)]) * voice.tract
    formants *= np.exp(0.025 * rng.standard_normal(formants.shape))  # no sound is made twice alike
    pitch = voice.pitch_hz * np.linspace(1.08, 0.92, len(sounds)) * np.exp(0.03 * rng.standard_normal(len(sounds)))
    targets = np.column_stack([formants, pitch, [(s.voicing, s.friction, s.friction_hz) for s in sounds]])
    # Articulators take 30 ms to move, at any speed, so fast speech undershoots its targets.
    held = np.cumsum(np.pad(np.repeat(targets, steps, axis=0), ((3, 3), (0, 0)), mode="edge"), axis=0)
    samples = _render((held[6:] - held[:-6]) / 6, voice.glottis, rate, rng)[1]
    return samples / samples.std(), np.cumsum(steps)[:-1:2] / CONTROL_RATE


def steady_vowel(vowel: str, glottis: Glottis, pitch_hz: float, rate: int) -> tuple[Array, Array]:
    """Half a second of glottal flow, and the speech that it makes, on the 16-bit scale."""
    controls = np.tile([*(VOWELS[vowel].formants or ()), pitch_hz, 1, 0, 2000], (CONTROL_RATE // 2, 1))
    flow, samples = _render(controls.astype(float), glottis, rate, np.random.default_rng(0))
    return flow, samples * np.float32(3000 / samples.std())


def _render(controls: Array, glottis: Glottis, rate: int, rng: np.random.Generator) -> tuple[Array, Array]:
    """controls : (steps, 8) of four formants, pitch, voicing, friction and the friction's frequency."""
    hz = np.minimum(controls[:, [0, 1, 2, 3, 7]], 0.47 * rate)
    radius = np.exp(-np.pi * np.append(BANDWIDTHS, 700) / rate) * np.ones_like(hz)
    feedback = np.stack([2 * radius * np.cos(2 * np.pi * hz / rate), -(radius**2)], axis=-1)
    noise = rng.random(len(controls) * (rate // CONTROL_RATE), np.float32) * 2 - 1
    flow, samples = np.empty((2, len(noise)), np.float32)
    shape = glottis.open_quotient, glottis.skew, glottis.breath
    _source_filter(
        feedback, controls[:, 4] / rate, controls[:, 5].copy(), controls[:, 6].copy(), *shape, noise, flow, samples
    )
    return flow, samples


@kernel
def _source_filter(
    feedback: Array,
    cycles: Array,
    voicing: Array,
    friction: Array,
    open_quotient: float,
    skew: float,
    breath: float,
    noise: Array,
    flow: Array,
    samples: Array,
) -> None:
    hop, rise, fall = len(noise) // len(cycles), open_quotient * skew, open_quotient * (1 - skew)
    memory, phase, before = np.zeros((5, 2)), 0.0, 0.0
    for n in range(len(noise)):
        step = n // hop
        phase += cycles[step]
        phase -= np.floor(phase)
        # Rosenberg's polynomial pulse: a smooth rise, a faster fall, then closed folds.
        up, down = phase / rise, (phase - rise) / fall
        flow[n] = up * up * (3 - 2 * up) if up < 1 else max(1 - down * down, 0.0)
        slope, before = (flow[n] - before) / cycles[step], flow[n]  # the lips radiate the flow's derivative
        value = voicing[step] * (slope + 20 * breath * noise[n] * flow[n])
        for i in range(5):  # four formants in cascade, each of unit gain at 0 Hz; then the friction's own
            a, b = feedback[step, i, 0], feedback[step, i, 1]
            drive = (1 - a - b) * value if i < 4 else (1 + b) * 30 * friction[step] * noise[n]
            ringing = drive + a * memory[i, 0] + b * memory[i, 1] + 1e-20  # never subnormal
            memory[i, 0], memory[i, 1] = ringing, memory[i, 0]
            value = ringing if i < 4 else value + ringing
        samples[n] = value
