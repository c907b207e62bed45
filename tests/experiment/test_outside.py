"""Phase beside another program's system."""

import json

import numpy as np
from helpers import PLAIN, mentions, read_scores, recipe, refusal, results, run, shell

import phasevox as pv
from phasevox.io.datadir import DataDir


def test_does_phase_add_to_embeddings_and_to_score_files(phasevox, tiny, voices, tmp_path, rng):
    conf, work = tiny["ntt"].parent, tmp_path / "work"
    (setup := tmp_path / "mine.yaml").write_text(f"""
recipe: ntt
systems:
  mfcc_gmm: {{features: conf/mfcc12.yaml, model: {conf}/gmm.yaml}}
  phase_gmm: {{features: conf/relative_phase_synchronous.yaml, model: {conf}/gmm.yaml}}
fusions:
  final: {{systems: [mfcc_gmm, phase_gmm], alpha: 0.25}}
normalisation: {{method: s}}
dev_share: 0.4
outside:
  cosine: {{embeddings: x.scp}}
  plda: {{embeddings: x.scp, scoring: plda}}
  guess: {{scores: guesses}}
""")
    first = *recipe("ntt", setup, voices[0], work), "--background-dir", voices[1]
    assert mentions(refusal(*first), "needs development speakers", "--dev-speakers")
    (tmp_path / "dev").write_text("".join(f"s{n}\n" for n in range(20, 30)))
    run(*first, "--dev-speakers", tmp_path / "dev", "--stop-stage", 0)

    utt2spk = {
        k: s for name in ("train", "dev", "enroll", "test") for k, s in DataDir(work / "data" / name).utt2spk.items()
    }
    centres = {speaker: rng.standard_normal(6) for speaker in sorted(set(utt2spk.values()))}
    vectors = {key: centres[speaker] + 0.4 * rng.standard_normal(6) for key, speaker in utt2spk.items()}
    pv.write_ark(tmp_path / "x.ark", vectors, tmp_path / "x.scp")
    (tmp_path / "guesses").mkdir()
    for name, lists in (("all", "conditions/all"), ("dev", "dev")):
        rows = map(str.split, (work / "data" / lists / "trials").read_text().splitlines())
        lines = (f"{model} {test} {rng.normal(0.5 * (label == 'target'))}\n" for model, test, label in rows)
        (tmp_path / "guesses" / name).write_text("".join(lines))
    said = " ".join(shell(f"'{phasevox}' run ntt --work-dir work", cwd=tmp_path, env=PLAIN).split())
    assert mentions(said, "adding phase to guess", "adding phase to cosine")
    assert results(work)["conditions"]["all"]["outside"]["guess"]["changes"]["eer"]["interval"][1] < 0
    assert "What phase adds to plda" in (work / "exp/report/results.md").read_text()

    report = results(work)
    assert list(report["systems"]["guess+phase"]["weights"]) == ["guess", "phase_gmm"]
    theirs = run("steps/compute_metrics.py", "--json", work / "data/conditions/all/trials", tmp_path / "guesses/all")
    assert (
        report["conditions"]["all"]["outside"]["guess"]["changes"]["eer"]["before"] == json.loads(theirs.stdout)["eer"]
    )
    assert report["conditions"]["all"]["systems"]["plda"]["eer"] < 0.25
    unit = {key: vector / np.linalg.norm(vector) for key, vector in vectors.items()}
    scores, model = read_scores(work / "exp/scores/all/cosine"), unit["s0-0_0"] + unit["s0-0_1"]
    pairs = np.array([(score, unit[test] @ model) for (name, test), score in scores.items() if name == "s0"])
    assert np.array_equal(*np.argsort(pairs.T))

    del vectors["s3-1_0"]
    pv.write_ark(tmp_path / "x.ark", vectors, tmp_path / "x.scp")
    assert "x.scp: has no vector for s3-1_0" in refusal("run.sh", "ntt", "--work-dir", work, "--stage", 5)
