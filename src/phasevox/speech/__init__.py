"""Audio samples in; out, which stretches are speech and how wide their band is.

A detector sees a whole recording, once for all its streams, and says of each step of 10 ms whether it
is speech. Kaldi's energy rule needs no pass of its own: it reads the frames that a feature has cut.
"""

from collections.abc import Callable
from typing import Literal

from phasevox.compute import Array
from phasevox.dsp.signal import Signal
from phasevox.speech import network

type Detector = Callable[[Signal, int], Array]  # of a signal and its rate

# The register of detectors: a name here is a valid `vad:` in a feature config.
DetectorName = Literal["network"]
DETECTORS: dict[DetectorName, Detector] = {"network": network.detect}
DEFAULT_DETECTOR: DetectorName = "network"
