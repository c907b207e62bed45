"""Everything but the plain formats, through FFmpeg's libraries. Importing them takes a tenth of a second."""

import itertools
from collections.abc import Iterator
from typing import BinaryIO, Self

import av
import numpy as np

from phasevox.compute import Array
from phasevox.errors import InputError, UnknownFormatError
from phasevox.io.containers import ID3, id3_end

# Playlists and their kin are left out, since they would have us open other files and addresses.
FORMATS = "aac,ac3,aiff,amr,ape,asf,au,avi,caf,eac3,flac,flv,gsm,matroska,mov,mp3,mpeg,mpegts,ogg,shn,tta,w64,wav,wv"
TIMED = ("flac", "matroska", "mov", "wv")  # their duration is declared, where that of others may be a guess
SLACK_SECONDS = 0.1
FRAMES_AT_ONCE = 64
RESYNC_BYTES = 4096  # that an MP3 decoder may stumble over after a tag


class CodedAudio:
    """A file's main audio stream. has_no_size : it is a WAV whose header declares none."""

    def __init__(self, file: BinaryIO, *, has_no_size: bool = False) -> None:
        options = {"format_whitelist": FORMATS} | ({"ignore_length": "1"} if has_no_size else {})
        file.seek(0)
        try:
            self._container = av.open(file, "r", container_options=options)
        except av.FFmpegError, OSError:
            raise UnknownFormatError("it is not audio that we can read, or is damaged or cut short") from None
        stream = self._container.streams.best("audio")
        if not isinstance(stream, av.AudioStream) or not stream.codec_context or stream.codec_context.rate <= 0:
            self._container.close()
            raise UnknownFormatError("it is not audio that we can read: it has no sound of a known coding")
        self._stream, self._format = stream, self._container.format.name.partition(",")[0]
        stream.codec_context.thread_count = 1
        if self._format == "flac":
            stream.codec_context.options = {"err_detect": "crccheck+explode"}
        self.rate: int = stream.codec_context.rate
        self.lossy = not stream.codec_context.codec.lossless

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._container.close()

    def blocks(self) -> Iterator[Array]:
        """(channels, samples), at the first rate: files that were joined may each have their own."""
        for (rate, _, _), run in itertools.groupby(self._frames(), _kind):
            frames = _at_rate(run, rate, self.rate)
            while arrays := [_by_channel(frame) for frame in itertools.islice(frames, FRAMES_AT_ONCE)]:
                yield np.hstack(arrays)

    def _frames(self) -> Iterator[av.AudioFrame]:
        seconds, end, tag_end, is_broken = 0.0, 0.0, -RESYNC_BYTES, False
        try:
            for packet in self._container.demux():
                if packet.pts is not None and packet.time_base:
                    end = max(end, (packet.pts + (packet.duration or 0)) * float(packet.time_base))
                if packet.stream is not self._stream:
                    continue
                place = packet.pos or 0
                if self._format in ("mp3", "aac") and (
                    tag := ID3.search(bytes(packet))
                ):  # of a file that was joined on
                    tag_end, is_broken = place + id3_end(tag), False
                try:
                    frames = self._stream.decode(packet) if not packet.size or place >= tag_end else []
                except av.InvalidDataError:
                    if self._format not in ("mp3", "aac"):
                        raise
                    is_broken |= place > tag_end + RESYNC_BYTES  # unless more sound follows, it was a closing tag
                    continue
                if frames and is_broken:
                    raise InputError(f"it is damaged at {seconds:.2f} s")
                seconds += sum(frame.samples / frame.rate for frame in frames)
                yield from frames
        except av.FFmpegError as error:
            raise InputError(f"it is damaged or cut short at {seconds:.2f} s ({error.strerror})") from None
        declared = (self._container.duration or 0) / av.time_base
        found, slack = (seconds, 1e-3) if self._format == "flac" else (end, SLACK_SECONDS)
        if self._format in TIMED and found < declared - slack:
            raise InputError(f"it is damaged or cut short: it declares {declared:.2f} s, but holds {found:.2f}")


def _kind(frame: av.AudioFrame) -> tuple[int, str, int]:
    return frame.rate, frame.format.name, frame.layout.nb_channels


def _at_rate(frames: Iterator[av.AudioFrame], rate: int, wanted: int) -> Iterator[av.AudioFrame]:
    if rate == wanted:
        return frames
    resampler = av.AudioResampler(rate=wanted)
    return itertools.chain.from_iterable(map(resampler.resample, itertools.chain(frames, [None])))


def _by_channel(frame: av.AudioFrame) -> Array:
    samples = frame.to_ndarray()
    return samples if frame.format.is_planar else samples.reshape(frame.samples, -1).T
