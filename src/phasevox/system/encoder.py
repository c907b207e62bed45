"""A pretrained speaker encoder in ONNX form: (1, frames, bins) of log filter bank in, and one vector out."""

import hashlib
import re
from functools import cached_property
from typing import Any

import numpy as np

from phasevox.compute import Array
from phasevox.errors import InputError
from phasevox.features.transforms import Transform
from phasevox.system.speech import Speech

MAX_BYTES = 2**31  # of a protocol buffer
LEAST_FRAMES, MOST_FRAMES = 100, 2000  # given to the network at once
# A tensor whose data is in another file has an entry with this key, which follows its length, a varint of 8.
EXTERNAL_DATA = re.compile(rb"[\x08\x00]location")
EXPECTED = "a speaker encoder as WeSpeaker and 3D-Speaker export them"


class Encoder:
    transform = Transform(normalise="mean", normalise_frames=0)

    def __init__(self, network: bytes, name: str) -> None:
        """name : for messages."""
        self.network, self.name = network, name

    @cached_property
    def identity(self) -> str:
        return hashlib.sha256(self.network).hexdigest()[:16]

    def statistics(self, utterance: Speech) -> Array:
        """Its embedding: the mean of those of equal chunks of its speech. Very little speech is repeated."""
        frames = utterance.frames(self.transform)
        frames = np.resize(frames, (max(len(frames), LEAST_FRAMES), frames.shape[1]))
        return np.mean(list(map(self._embedding, np.array_split(frames, -(-len(frames) // MOST_FRAMES)))), axis=0)

    def size(self, bins: int) -> int:
        """Of its embeddings. Trying it on noise of two lengths also shows at once whether the file will do."""
        noise = np.random.default_rng(0).standard_normal((2 * LEAST_FRAMES + 1, bins))
        short, long = self._embedding(noise[:LEAST_FRAMES]), self._embedding(noise)
        if short.shape != long.shape:
            raise self._refusal("its output grows with the number of frames")
        return len(short)

    def _embedding(self, frames: Array) -> Array:
        (feed,) = self._session.get_inputs()
        if len(feed.shape) != 3 or isinstance(feed.shape[1], int) or feed.type != "tensor(float)":
            raise self._refusal(f"it takes {feed.type} of shape {feed.shape}, not floats of (batch, any frames, bins)")
        if isinstance(feed.shape[2], int) and feed.shape[2] != frames.shape[1]:
            raise self._refusal(f"it takes {feed.shape[2]} bins a frame, and the feature has {frames.shape[1]}")
        try:
            *_, output = self._session.run(None, {feed.name: frames[None].astype(np.float32)})
        except Exception as error:  # onnxruntime's have no other common base
            raise self._refusal(f"it failed on {len(frames)} frames ({error!s:.200})") from None
        if np.shape(output) != (1, np.size(output)) or np.size(output) < 2:
            raise self._refusal(f"it gives the shape {np.shape(output)}, not (batch, embedding)")
        if not np.isfinite(output).all():
            raise self._refusal("it gives NaN or infinity")
        return output[0].astype(np.float32)

    @cached_property
    def _session(self) -> Any:
        if EXTERNAL_DATA.search(self.network):
            raise InputError(f"{self.name}: refers to other files for its weights; export it as a single file")
        try:
            import onnxruntime
        except ImportError:
            raise InputError(
                f"{self.name}: an encoder needs onnxruntime; `pip install onnxruntime`, or phasevox's extra `encoder`"
            ) from None
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1  # jobs share out the cores
        options.log_severity_level = 4
        try:
            session = onnxruntime.InferenceSession(self.network, options, ["CPUExecutionProvider"], enable_fallback=0)
        except Exception as error:
            raise self._refusal(f"ONNX Runtime cannot load it ({error!s:.200})") from None
        if len(session.get_inputs()) != 1:
            raise self._refusal(f"it has {len(session.get_inputs())} inputs, not one")
        return session

    def _refusal(self, cause: str) -> InputError:
        return InputError(f"{self.name}: {cause}; expected {EXPECTED}")
