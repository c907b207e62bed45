"""Feature configs, which may be in Kaldi's own `--name=value` syntax or take their framing from one."""

import re
from pathlib import Path
from typing import Any

import msgspec

from phasevox.engine.config import Places, convert, load_config
from phasevox.errors import InputError, naming, suggestion
from phasevox.features import AnyFeature
from phasevox.features.mfcc import Mfcc
from phasevox.io.text import read_lines
from phasevox.speech.energy import Vad

FEATURE_CONFIG = "features.yaml"  # in a data directory
_SAME_NAME = "dither remove-dc-offset num-mel-bins low-freq high-freq num-ceps use-energy energy-floor cepstral-lifter"
MFCC_OPTIONS = {name: name.replace("-", "_") for name in _SAME_NAME.split()} | {
    "sample-frequency": "sample_rate",
    "frame-length": "grid.length_ms",
    "frame-shift": "grid.shift_ms",
    "snip-edges": "grid.snip_edges",
    "window-type": "window",
    "preemphasis-coefficient": "preemphasis",
}
VAD_OPTIONS = {f"vad-{name.replace('_', '-')}": name for name in Vad.__struct_fields__ if name != "least_energy"}
# Options that have no counterpart here, with the values at which they change nothing.
HARMLESS = {
    "allow-downsample": "true|false",
    "allow-upsample": "false",
    "blackman-coeff": r"0\.42",
    "channel": "-1",
    "htk-compat": "false",
    "max-feature-vectors": ".*",
    "raw-energy": "true",
    "round-to-power-of-two": "true",
    "subtract-mean": "false",
    "verbose": ".*",
    "vtln-high": ".*",
    "vtln-low": ".*",
    "vtln-warp": r"1(\.0*)?",
}


def load_feature(config: Path, mfcc_conf: Path | None = None, vad_conf: Path | None = None) -> AnyFeature:
    """mfcc_conf, vad_conf : Kaldi's files, whose sample rate, frame grid and VAD replace the config's."""
    feature = _read(config, MFCC_OPTIONS, Mfcc) if config.suffix.lower() == ".conf" else load_config(config, AnyFeature)
    changes: dict[str, object] = {}
    if mfcc_conf:
        kaldi = _read(mfcc_conf, MFCC_OPTIONS, Mfcc)
        changes.update(sample_rate=kaldi.sample_rate, grid=kaldi.grid)
    if vad_conf:
        changes.update(vad=_read(vad_conf, VAD_OPTIONS, Vad))
    with naming(f"{config}, with the framing of {mfcc_conf}"):
        return type(feature)(**msgspec.structs.asdict(feature) | changes)


def _read(path: Path, options: dict[str, str], kind: Any) -> Any:
    values: dict[str, Any] = {}
    places: Places = {(): str(path)}
    for number, line in read_lines(path):
        if not (line := line.partition("#")[0].strip()):
            continue
        if not (match := re.fullmatch(r"--([\w-]+)\s*(?:=\s*(.*))?", line)):
            raise InputError(f"{path}:{number}: expected `--name=value`, but found `{line[:200]}`")
        name, value = match[1].lower().replace("_", "-"), match[2] or "true"
        if name in options:
            *outer, key = options[name].split(".")
            (values.setdefault(outer[0], {}) if outer else values)[key] = value
            places[*outer, key] = f"{path}:{number}"
        elif name not in HARMLESS:
            raise InputError(f"{path}:{number}: unknown option --{name}; {suggestion(name, options)}")
        elif not re.fullmatch(HARMLESS[name], value.lower()):
            raise InputError(f"{path}:{number}: --{name}={value} is not supported; remove the line")
    return convert(values, places, kind)
