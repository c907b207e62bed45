"""The wheel, used away from the checkout and without its environment being activated."""

from pathlib import Path

from helpers import PLAIN, results, shell


def test_a_recipe_and_a_linked_step_run_from_anywhere(phasevox, tiny, data, tmp_path):
    root = shell(f"'{phasevox}' root", env=PLAIN).strip()
    assert Path(root).is_relative_to(phasevox.parents[1])
    shell(f"'{phasevox}' run ntt --speakers 5 --setup {tiny['ntt']}", cwd=tmp_path, env=PLAIN)
    assert "final" in results(tmp_path / "work/ntt-simulated")["systems"]
    shell(
        f"ln -s '{root}/steps' ours; ours/make_feats.py {data} a; '{phasevox}' validate_data a", cwd=tmp_path, env=PLAIN
    )
    assert "--corpus-dir" in shell(f"'{phasevox}' run --help", env=PLAIN)
    assert "did you mean 'make_feats'" in shell(f"! '{phasevox}' make_feat 2>&1", env=PLAIN)


def test_a_copied_recipe_runs_where_it_is_put_with_its_own_configs(phasevox, tiny, tmp_path):
    shell(f"'{phasevox}' copy nist08 first && mv first 'my recipe'", cwd=tmp_path, env=PLAIN)
    (tmp_path / "my recipe/conf/mfdp.yaml").write_text("type: mfdp\nsample_rate: 8000\nnum_ceps: 7\n")
    shell(
        f"./run.sh --speakers 5 --setup {tiny['nist08']}; local/prepare_sre.py --help",
        cwd=tmp_path / "my recipe",
        env=PLAIN,
    )
    assert results(tmp_path / "my recipe/work/nist08-simulated")["settings"]["mfdp_jfa"]["features"]["num_ceps"] == 7
    shell(f"'{phasevox}' sweep 'my recipe/work/nist08-simulated' final.weights=[1,3],[1,1]", cwd=tmp_path, env=PLAIN)
    assert "num_ceps: 7" in (tmp_path / "my recipe/work/nist08-simulated/data/mfdp/test/features.yaml").read_text()
    assert "is not empty" in shell(f"! '{phasevox}' copy ntt 'my recipe' 2>&1", cwd=tmp_path, env=PLAIN)
