"""Tables and figures that leave the report."""

import csv

from helpers import recipe, results, run, speech, write_audio

from phasevox.report.exports import as_csv, as_latex
from phasevox.report.table import Table


def test_a_cell_that_starts_like_a_formula_stays_text_and_a_number_a_number():
    cells = ["=1+1", " @x", "+cmd", "-2+3", "a,b", "-0.50", "+1.20", "[-0.1, +0.2]"]
    assert next(csv.reader([as_csv([cells])])) == ["'=1+1", "' @x", "'+cmd", "'-2+3", *cells[4:]]


def test_latex_has_nothing_live_from_a_cell():
    latex = as_latex(Table("By R&D", ["a_b", "%"], [["[x] \\input{y} $#", "-0.50"]]))
    assert r"{[}x{]} \textbackslash{}input\{y\} \$\# & $-$0.50 \\" in latex
    assert r"a\_b & \% \\" in latex


def test_a_labelled_corpus_ends_in_one_screen_and_leaves_its_tables_and_figures(tiny, tmp_path):
    for who in range(9):
        for take, mood in enumerate(["calm", "calm", "=sad", "=sad", "glad"]):
            write_audio(tmp_path / f"corpus/s{who}_{mood}_{take}.wav", speech(who, take))
    options = "--pattern", "{speaker}_{mood}_{}", "--enroll-by", "mood=calm"
    said = run(*recipe("ntt", tiny["ntt"], tmp_path / "corpus", tmp_path / "work"), *options).stdout
    assert len(said.partition("Stage 6")[2].splitlines()) <= 20
    assert "`mfcc` is every stream without phase: mfcc_gmm. `final` adds phase_gmm." in said

    report, groups = tmp_path / "work/exp/report", results(tmp_path / "work")["conditions"]["all"]["by_label"]["mood"]
    rows = list(csv.DictReader((report / "tables/by_mood.csv").read_text(encoding="utf-8-sig").splitlines()))
    assert [(row["mood"], row["targets"]) for row in rows] == [("'=sad", "18"), ("glad", "9")]
    assert rows[1]["final EER %"] == f"{100 * groups['glad']['phase']['changes']['eer']['after']:.2f}"
    assert (report / "tables/by_mood.tex").exists()
    assert (report / "figures/all_det_curves.pdf").read_bytes().startswith(b"%PDF")
    assert (report / "figures/all_det_curves.png").read_bytes().startswith(b"\x89PNG")
