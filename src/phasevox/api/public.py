"""The names of the `phasevox` package."""

from phasevox.api.adaptation import adapt
from phasevox.api.archives import read_ark, read_scp, write_ark
from phasevox.api.audio import extract, find_speech, load_feature, read_audio, read_utterances
from phasevox.api.detector import Detection, Detector
from phasevox.api.evaluation import det_curve, evaluate, evaluate_llrs
from phasevox.api.model import Model
from phasevox.api.models import adapt_gmm, statistics, train_embedder, train_gmm
from phasevox.api.results import Enrolled, Identification, Verification
from phasevox.api.speakers import Speakers
from phasevox.dsp.framing import Grid
from phasevox.errors import InputError
from phasevox.features import (
    DeltaPhase,
    Fbank,
    GroupDelay,
    HarmonicPhase,
    InstantaneousFrequency,
    Mfcc,
    PulsePhase,
    RelativePhase,
)
from phasevox.features.transforms import Transform
from phasevox.models.gmm import Gmm
from phasevox.models.plda import Plda
from phasevox.scoring.llr_metrics import LlrMetrics
from phasevox.scoring.metrics import Cost, Metrics
from phasevox.speech.energy import Vad
from phasevox.stages.adapt import Adaptation
from phasevox.system.speech import Speech

__all__ = [
    "Adaptation",
    "Cost",
    "DeltaPhase",
    "Detection",
    "Detector",
    "Enrolled",
    "Fbank",
    "Gmm",
    "Grid",
    "GroupDelay",
    "HarmonicPhase",
    "Identification",
    "InputError",
    "InstantaneousFrequency",
    "LlrMetrics",
    "Metrics",
    "Mfcc",
    "Model",
    "Plda",
    "PulsePhase",
    "RelativePhase",
    "Speakers",
    "Speech",
    "Transform",
    "Vad",
    "Verification",
    "adapt",
    "adapt_gmm",
    "det_curve",
    "evaluate",
    "evaluate_llrs",
    "extract",
    "find_speech",
    "load_feature",
    "read_ark",
    "read_audio",
    "read_scp",
    "read_utterances",
    "statistics",
    "train_embedder",
    "train_gmm",
    "write_ark",
]
