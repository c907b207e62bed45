"""What the world does to a recording: a room, a microphone, noise, a denoiser, a compressor, a telephone, a codec."""

import io
from typing import Annotated

import numpy as np
import soundfile
from msgspec import Meta

from phasevox.compute import Array
from phasevox.dsp.signal import at_rate
from phasevox.errors import InputError
from phasevox.settings import Fraction, Real, Settings
from phasevox.simulation.recording import Channel

NOISE_RIPPLE_DB = 10.0  # how far noise can be from white
TELEPHONE_RATE = 8000
TELEPHONE_CODECS = ("ULAW", "ALAW", "GSM610")
FRAME_SECONDS = 0.032  # of the denoiser and the transform codec
BINS_PER_CODEC_BAND = 16
ALL_PASS_HZ, ALL_PASS_SECTIONS = (80, 3000), 3


class Degradation(Settings, frozen=True):
    """The range that conditions are drawn from. A fraction is the chance that its effect is present."""

    ripple_db: Annotated[float, Meta(ge=0, le=20)] = 3.0
    reverberation_seconds: Annotated[float, Meta(ge=0, le=3)] = 0.0  # the longest RT60
    room: Fraction = 1.0
    snr_db: tuple[Real, Real] = (15.0, 40.0)
    denoising: Fraction = 0.0
    compression: Fraction = 0.0
    telephone: Fraction = 0.0
    codec: Fraction = 0.0

    def __post_init__(self) -> None:
        if self.snr_db[0] > self.snr_db[1]:
            raise InputError("snr_db must be [lowest, highest]")

    def degraded(self, samples: Array, rate: int, condition: np.random.Generator, hiss: np.random.Generator) -> Array:
        """At the level that it had. Recordings whose `condition` has one seed share all but the noise's samples."""
        chances = [self.room, self.denoising, self.compression, self.telephone, self.codec]
        in_room, is_denoised, is_compressed, by_telephone, is_coded = condition.random(5) < chances

        response = Channel.random(condition, rate, ripple_db=self.ripple_db, telephone=False).impulse_response
        if in_room and self.reverberation_seconds:
            rt60 = condition.uniform(0.2, 1) * self.reverberation_seconds
            response = filtered(np.pad(room_response(rt60, rate, condition), (0, len(response))), response)
        noise = _coloured_noise(len(samples), rate, condition, hiss)
        heard = _unit(filtered(samples, response)) + noise * 10 ** (-condition.uniform(*self.snr_db) / 20)

        if is_denoised:
            heard = denoised(heard, rate, strength=condition.uniform(1, 4))
        if is_compressed:
            heard = compressed(heard, rate, ratio=condition.uniform(2, 6))
        if by_telephone:
            heard = through_telephone(heard, rate, condition, is_coded=is_coded)
        elif is_coded:
            heard = transform_coded(heard, rate, snr_db=condition.uniform(8, 20))
        return samples.std() * _unit(heard)


def all_passed(samples: Array, rate: int, rng: np.random.Generator) -> Array:
    """With the phase of other equipment, and the same magnitudes: second-order all-pass sections, and a polarity."""
    from scipy.signal import sosfilt

    angles = 2 * np.pi * np.exp(np.interp(rng.random(ALL_PASS_SECTIONS), (0, 1), np.log(ALL_PASS_HZ))) / rate
    damping = np.sin(angles) / (2 * rng.uniform(0.5, 1, ALL_PASS_SECTIONS))  # Q, of no sharp resonance
    poles = np.column_stack([1 + damping, -2 * np.cos(angles), 1 - damping]) / (1 + damping[:, None])
    return (rng.choice([-1, 1]) * sosfilt(np.hstack([poles[:, ::-1], poles]), samples)).astype(np.float32)


def room_response(rt60: float, rate: int, rng: np.random.Generator) -> Array:
    """The direct sound, then echoes that are 12 dB weaker to 12 dB stronger in all and fall by 60 dB in `rt60` seconds.

    They are two noises of different colours, of which one dies sooner, as walls absorb some frequencies more.
    """
    seconds = np.arange(1, max(2, int(rt60 * rate))) / rate
    echoes = np.zeros(len(seconds))
    for lasting in (rt60, rt60 * rng.uniform(0.2, 1)):
        echoes += _coloured_noise(len(seconds), rate, rng, rng) * 10 ** (-3 * seconds / lasting)
    return np.append(1, echoes / np.linalg.norm(echoes) * 10 ** (rng.uniform(-12, 12) / 20)).astype(np.float32)


def denoised(samples: Array, rate: int, *, strength: float) -> Array:
    """Spectral subtraction of `strength` times the quietest fifth of the frames, by 20 dB at most."""
    spectra = analysed(samples, rate)
    powers = np.abs(spectra) ** 2
    noise = powers[np.argsort(powers.sum(axis=1))[: len(powers) // 5 + 1]].mean(axis=0)
    gains = np.sqrt(np.maximum(1 - strength * noise / (powers + 1e-20), 0.01))
    return synthesised(spectra * gains)[: len(samples)]


def compressed(samples: Array, rate: int, *, ratio: float) -> Array:
    """From 15 dB below the mean level upwards, `ratio` decibels become one."""
    starts = np.arange(0, len(samples), hop := rate // 50)
    powers = np.add.reduceat(samples * samples, starts) / hop
    excess = np.maximum(powers / (0.03 * powers.mean() + 1e-20), 1)
    gains = np.interp(np.arange(len(samples)), starts + hop / 2, excess ** ((1 / ratio - 1) / 2))
    return samples * gains.astype(np.float32)


def transform_coded(samples: Array, rate: int, *, snr_db: float) -> Array:
    """As MP3, AAC and Opus do: each band is rounded in steps that follow its level, and weak bins vanish."""
    spectra = analysed(samples, rate)
    starts = np.arange(0, spectra.shape[1], BINS_PER_CODEC_BAND)
    powers = np.add.reduceat(np.abs(spectra) ** 2, starts, axis=1) / BINS_PER_CODEC_BAND
    powers += 1e-3 * powers.mean(axis=1, keepdims=True) + 1e-20  # what a loud band masks gets no bits
    steps = np.sqrt(6 * 10 ** (-snr_db / 10) * powers).repeat(BINS_PER_CODEC_BAND, axis=1)[:, : spectra.shape[1]]
    return synthesised(np.round(spectra / steps) * steps)[: len(samples)]


def through_telephone(samples: Array, rate: int, rng: np.random.Generator, *, is_coded: bool) -> Array:
    """At 8 kHz and back. Half of all lines also cut below about 300 Hz and above 3,400."""
    narrow = at_rate(samples, rate, TELEPHONE_RATE)[:]
    if rng.random() < 0.5:
        narrow = filtered(narrow, Channel.random(rng, TELEPHONE_RATE, ripple_db=0, telephone=True).impulse_response)
    if is_coded:
        coded = io.BytesIO()
        level = np.clip(0.05 * _unit(narrow), -1, 1)
        soundfile.write(coded, level, TELEPHONE_RATE, format="WAV", subtype=str(rng.choice(TELEPHONE_CODECS)))
        coded.seek(0)
        narrow = soundfile.read(coded, len(narrow), dtype="float32")[0]
    return at_rate(narrow, TELEPHONE_RATE, rate)[: len(samples)]


def _coloured_noise(length: int, rate: int, condition: np.random.Generator, hiss: np.random.Generator) -> Array:
    colour = Channel.random(condition, rate, ripple_db=condition.uniform(0, NOISE_RIPPLE_DB), telephone=False)
    return _unit(filtered(hiss.standard_normal(length, np.float32), colour.impulse_response))


def _unit(samples: Array) -> Array:
    return samples / (samples.std() or 1)


def filtered(samples: Array, response: Array) -> Array:
    from scipy.signal import oaconvolve

    return oaconvolve(samples, response)[: len(samples)]


def _sine_window(length: int) -> Array:
    """Applied twice to frames that overlap by half, it sums to 1."""
    return np.sin(np.pi * (np.arange(length, dtype=np.float32) + 0.5) / length)


def analysed(samples: Array, rate: int) -> Array:
    hop = round(FRAME_SECONDS * rate / 2)
    halves = np.pad(samples, (hop, 2 * hop - len(samples) % hop)).reshape(-1, hop)
    return np.fft.rfft(np.hstack([halves[:-1], halves[1:]]) * _sine_window(2 * hop), norm="ortho")


def synthesised(spectra: Array) -> Array:
    frames = np.fft.irfft(spectra, norm="ortho")
    first, second = np.hsplit(frames * _sine_window(frames.shape[1]), 2)
    return (second[:-1] + first[1:]).ravel()
