import re

import pytest
from helpers import ROOT, TINY_SETUP, mentions

from phasevox.dsp.framing import Grid
from phasevox.engine.config import load_config
from phasevox.engine.feature_config import load_feature
from phasevox.errors import InputError
from phasevox.experiment.setup import Setup, SetupFile
from phasevox.features import AnyFeature, Mfcc
from phasevox.simulation.augmentation import Augmentation
from phasevox.system.model_types import AnyModel
from phasevox.system.model_types.hmm import HmmConfig
from phasevox.system.ubm import UbmConfig

ANY_CONFIG = AnyFeature | AnyModel | UbmConfig | Augmentation


def written(tmp_path, text, name="a.yaml"):
    (tmp_path / name).write_text(text, newline="")
    return tmp_path / name


def test_every_shipped_config_loads_and_every_key_is_documented():
    documented = set(re.findall(r"`(\w+)`", (ROOT / "docs/configs.md").read_text()))
    for path in set((ROOT / "conf").rglob("*.yaml")) - {ROOT / "conf/ready/setup.yaml"}:
        config = load_config(path, ANY_CONFIG)
        parts = [config, *(getattr(config, name) for name in ("grid", "vad", "transform") if hasattr(config, name))]
        parts = [part for part in parts if part != "network"]
        assert {key for part in parts for key in part.__struct_fields__} <= documented, path
    assert set(SetupFile.__struct_fields__) <= documented
    assert load_feature(ROOT / "conf/mfcc.yaml") == Mfcc()


def test_a_variant_keeps_the_rest_of_its_base_however_it_was_typed(tmp_path):
    written(tmp_path, "type: mfcc\ngrid: {length_ms: 20}\nnum_ceps: 20\n", "base.yaml")
    variant = written(
        tmp_path, "\ufeffbase: base.yaml\r\ngrid:\r\n\tsnip_edges: False\r\ndither: 1e-1\r\nlow_freq: '50'"
    )
    assert load_feature(variant) == Mfcc(grid=Grid(20, snip_edges=False), num_ceps=20, dither=0.1, low_freq=50)
    assert load_config(written(tmp_path, "transform: {deltas: 2}"), HmmConfig).transform.speech_only is False


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("type: mfcc\nnum_cep: 20\n", ["a.yaml:2", "did you mean 'num_ceps'"]),
        ("type: mfcc\n\nwindow: haming\n", ["a.yaml:3", "did you mean 'hamming'"]),
        ("type: mfcc\ngrid:\n  shift: 5\n", ["a.yaml:3", "did you mean 'shift_ms'"]),
        ("type: relative-phase\n", ["a.yaml:1", "did you mean 'relative_phase'"]),
        ("num_ceps: 13\n", ["`type` is missing", "mfdp"]),
        ("type: mfcc\npreemphasis: 0,97\n", ["a.yaml:2", "preemphasis", "float"]),
        ("type: mfcc\nsample_rate: 8\n", ["a.yaml:2", ">= 1000"]),
        ("type: mfcc\nnum_ceps: 30\n", ["num_mel_bins (23)"]),
        ("type: mfcc\ndither: 0\ndither: 1\n", ["a.yaml:3", "already set at", "a.yaml:2"]),
        ("type:mfcc\n", ["space after the colon"]),
        ("type: [mfcc\n", ["a.yaml:2", "not valid YAML"]),
        ("base: a.yaml\n", ["circle"]),
        ("base: nothing.yaml\n", ["nothing.yaml"]),
        ("type: " + "[" * 50000, ["limit of 16 levels"]),
        ("a: &a [x]\nb: [" + "*a, " * 99 + "]", ["32 aliases"]),
        ("#" * 2**19, ["limit"]),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_config_is_named_with_its_line_and_a_remedy(tmp_path, text, message):
    with pytest.raises(InputError) as error:
        load_feature(written(tmp_path, text))
    assert mentions(error.value, *message)


def test_kaldis_own_syntax(tmp_path):
    text = "--sample-frequency=8000.0 # Hz\r\n\r\n--frame_length=20\r\n--high-freq=-300\n"
    text += "--use-energy\n--snip-edges=false"
    mfcc, grid = written(tmp_path, text, "mfcc.conf"), Grid(20, snip_edges=False)
    assert load_feature(mfcc) == Mfcc(sample_rate=8000, grid=grid, high_freq=-300)
    phase = load_feature(
        ROOT / "conf/relative_phase.yaml", mfcc, written(tmp_path, "--vad-energy-threshold=5.5", "vad.conf")
    )
    assert (phase.sample_rate, phase.grid, phase.vad.energy_threshold) == (8000, grid, 5.5)
    for line, message in (
        ("--num-cep=1", "did you mean 'num-ceps'"),
        ("--htk-compat=true", "not supported"),
        ("a", "--name=value"),
    ):
        with pytest.raises(InputError, match=f"mfcc.conf:2.*{message}"):
            load_feature(written(tmp_path, f"--dither=0\n{line}", "mfcc.conf"))


def test_mfcc_is_final_without_phase_and_the_tables_repeat_no_model():
    ntt = Setup(ROOT / "egs/ntt/paper.yaml")
    combinations = ntt.combinations(ntt.systems)
    assert combinations["final"].weights == {"mfcc_hmm": 0.5, "mfcc_gmm": 0.4, "phase_gmm": 0.1}
    assert combinations["mfcc"].weights == pytest.approx({"mfcc_hmm": 5 / 9, "mfcc_gmm": 4 / 9})
    systems = Setup(ROOT / "egs/nist08/tables.yaml").systems.values()
    assert len({(system.feature, system.ubm) for system in systems}) == len(systems)
    assert len({system.feature for system in systems}) == len({system.feature_name for system in systems})


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("alpha: 0.25", "alpha: 0", "needs a phase system"),
        ("alpha: 0.25", "weights: [1]", "one of `weights` each"),
        ("phase_gmm], ", "phase_gm], ", "did you mean 'phase_gmm'"),
        ("final:", "fused:", "one named `final`"),
        ("mfcc_gmm", "../up", "names a directory"),
        ("model: gmm.yaml", "model: ubm.yaml", "type 'ubm' cannot be used here"),
        ("mfcc12.yaml, model: gmm.yaml", "mfcc12.yaml, model: jfa.yaml", "must share one model config"),
    ],
)
def test_a_bad_setup_is_refused(tmp_path, old, new, message):
    for name, text in TINY_SETUP.items():
        written(tmp_path, text.replace(old, new), name)
    with pytest.raises(InputError, match=re.escape(message)):
        Setup(tmp_path / "ntt.yaml")
