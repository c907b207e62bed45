"""The ways in which a speaker can be modelled. `base` says what a new one must do."""

from phasevox.system.model_types.eigenchannel import EigenchannelConfig
from phasevox.system.model_types.encoder import EncoderConfig
from phasevox.system.model_types.gmm import GmmConfig
from phasevox.system.model_types.hmm import HmmConfig
from phasevox.system.model_types.ivector import IvectorConfig
from phasevox.system.model_types.jfa import JfaConfig
from phasevox.system.model_types.linear import LinearConfig
from phasevox.system.model_types.map import MapConfig
from phasevox.system.model_types.two_gmms import TwoGmmsConfig

# The register of model types: naming a class here makes its tag a valid `type:` in configs.
AnyModel = (
    JfaConfig
    | EigenchannelConfig
    | IvectorConfig
    | EncoderConfig
    | MapConfig
    | GmmConfig
    | HmmConfig
    | TwoGmmsConfig
    | LinearConfig
)
