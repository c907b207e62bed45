"""Audio samples in, feature matrices out."""

from phasevox.features.delta_phase import DeltaPhase
from phasevox.features.fbank import Fbank
from phasevox.features.group_delay import GroupDelay
from phasevox.features.harmonic_phase import HarmonicPhase
from phasevox.features.instantaneous_frequency import InstantaneousFrequency
from phasevox.features.mfcc import Mfcc
from phasevox.features.pulse_phase import PulsePhase
from phasevox.features.relative_phase import RelativePhase

__all__ = [
    "AnyFeature",
    "DeltaPhase",
    "Fbank",
    "GroupDelay",
    "HarmonicPhase",
    "InstantaneousFrequency",
    "Mfcc",
    "PulsePhase",
    "RelativePhase",
]

# The register of feature types: naming a class here makes its tag a valid `type:` in configs.
AnyFeature = (
    Mfcc | Fbank | RelativePhase | DeltaPhase | GroupDelay | InstantaneousFrequency | HarmonicPhase | PulsePhase
)
