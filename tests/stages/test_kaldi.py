"""Both directions, against Kaldi's own programs."""

import json
import os
import re
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
import soundfile
from helpers import (
    ROOT,
    assert_kaldi_would_accept,
    assert_same,
    read_scores,
    read_scp,
    run,
    shell,
    write_audio,
    write_lists,
)

import phasevox as pv
from phasevox.features.transforms import Transform
from phasevox.io.archive import read_archive
from phasevox.io.dubm import read_dubm

pytestmark = pytest.mark.usefixtures("kaldi")

# The hard parts of Kaldi's contract: every JOB is replaced, the words are parsed again, and the log is unquoted.
RUN_PL = r"""#!/usr/bin/env bash
while [[ $1 == --* ]]; do shift 2; done
for job in $(seq "${1#JOB=1:}"); do
  words="${*:3}"
  bash -c "( ${words//JOB/$job} ) >${2//JOB/$job} 2>&1" || exit 1
done
"""


@pytest.mark.parametrize(
    "options",
    [
        "",
        "--snip-edges=false --num-ceps=20 --num-mel-bins=30 --frame-length=20 --high-freq=-400",
        "--window-type=hamming --use-energy=false --cepstral-lifter=0 --remove-dc-offset=false --frame-shift=5",
        "--window-type=rectangular --preemphasis-coefficient=0 --low-freq=300 --energy-floor=1e7 --frame-length=25.07",
        "--window-type=blackman --frame-length=32",
    ],
)
def test_mfccs_of_real_speech_match(shared, tmp_path, options):
    flacs = sorted((shared / "corpora/LibriSpeech/dev-other").glob("*/*/*.flac"))[::40]
    for flac in flacs:
        write_audio(tmp_path / f"{flac.stem}.wav", soundfile.read(flac, dtype="int16")[0])
    write_lists(tmp_path / "data", wav_scp={flac.stem: f"{flac.stem}.wav" for flac in flacs})
    (tmp_path / "mfcc.conf").write_text("\n".join(["--dither=0", *options.split()]))
    run(
        "steps/make_feats.py",
        "--config",
        "mfcc.conf" if options else ROOT / "conf/mfcc.yaml",
        "data",
        "ours",
        cwd=tmp_path,
    )
    shell(
        """compute-mfcc-feats --config=mfcc.conf scp:data/wav.scp ark:theirs.ark
        copy-feats scp:ours/feats.scp ark:ours.ark""",
        cwd=tmp_path,
    )
    assert_same(
        read_archive(tmp_path / "ours.ark"), read_archive(tmp_path / "theirs.ark"), atol=0.1 if options else 0.02
    )  # near digital silence, single precision shows


def test_mfccs_match_where_the_floor_is_near(tmp_path):
    samples = np.zeros(16000, np.int16)
    samples[399::801] = 1  # under the window's very edge, in the first frames
    write_lists(tmp_path / "data", wav_scp={"a-1": write_audio(tmp_path / "a.wav", samples)})
    shell("compute-mfcc-feats --dither=0 scp:data/wav.scp ark:theirs.ark", cwd=tmp_path)
    ours = pv.extract(pv.Mfcc(), samples, 16000).static
    assert_same({"a-1": ours}, read_archive(tmp_path / "theirs.ark"), atol=0.02)


def test_vad_deltas_and_sliding_normalisation_match(data, tmp_path):
    (tmp_path / "vad.conf").write_text(
        "--vad-energy-threshold=8\n--vad-frames-context=2\n--vad-proportion-threshold=0.5\n"
    )
    run("steps/make_feats.py", "--vad-conf", "vad.conf", data, "ours", cwd=tmp_path)
    shell(
        """compute-vad --config=vad.conf scp:ours/feats.scp ark:vad.ark
        add-deltas --delta-window=3 scp:ours/feats.scp ark:- |
          apply-cmvn-sliding --center=true --norm-vars=true --cmn-window=51 ark:- ark:- |
          select-voiced-frames ark:- scp:ours/vad.scp ark:theirs.ark""",
        cwd=tmp_path,
    )
    vad, transform = read_scp(tmp_path / "ours/vad.scp", 1), Transform(2, 3, True, "mean_variance", 51, True)
    assert_same(vad, read_archive(tmp_path / "vad.ark"))
    ours = {key: transform.apply(static, vad[key] > 0) for key, static in read_scp(tmp_path / "ours/feats.scp").items()}
    assert_same(ours, read_archive(tmp_path / "theirs.ark"), atol=1e-3)


def kaldi_recipe(directory, data, snip_edges):
    """A recipe's directory after Kaldi has made compressed MFCCs and a VAD, from pipes and segments."""
    shutil.copytree(data.with_name("audio"), directory / "audio")
    recordings = sorted(path.stem for path in directory.glob("audio/*"))
    segments = {
        f"{recording}-{n}": f"{recording} {times}"
        for recording in recordings
        for n, times in enumerate(["0 0.71", "0.503 1.2"])
    }
    write_lists(
        directory / "data/train",
        wav_scp={recording: f"cat audio/{recording}.wav |" for recording in recordings},
        segments=segments,
    )
    files = {
        "conf/mfcc.conf": f"--frame-length=20 # ms\n--num-ceps=20\n--snip-edges={snip_edges}\n",
        "conf/vad.conf": "--vad-energy-threshold=5.5\n--vad-energy-mean-scale=0.5\n",
        "path.sh": "export PATH=$PWD/utils:$PATH LC_ALL=C\n",
        "cmd.sh": "export train_cmd='run.pl --mem 4G'\n",
        "steps/make_feats.py": "not ours",
        "utils/python.sh": "not ours",
        "utils/run.pl": RUN_PL,
        "data/train/spk2utt": "".join(f"s{n} {' '.join(k for k in segments if k[1] == str(n))}\n" for n in range(4)),
    }
    for name, text in files.items():
        (directory / name).parent.mkdir(exist_ok=True)
        (directory / name).write_text(text)
    (directory / "utils/run.pl").chmod(0o755)
    shell(
        """extract-segments scp:data/train/wav.scp data/train/segments ark:- |
          compute-mfcc-feats --config=conf/mfcc.conf ark:- ark:- |
          copy-feats --compress=true ark:- ark,scp:mfcc.ark,data/train/feats.scp
        compute-vad --config=conf/vad.conf scp:data/train/feats.scp ark,scp:vad.ark,data/train/vad.scp""",
        cwd=directory,
    )


@pytest.mark.parametrize("snip_edges", ["true", "false"])
def test_the_drop_in_page_works_as_written(data, tmp_path, snip_edges):
    kaldi_recipe(tmp_path, data, snip_edges)
    blocks = re.findall(r"```bash\n(.*?)```", (ROOT / "docs/kaldi.md").read_text(), re.DOTALL)
    assert len(blocks) == 2
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    shell("\n".join([". ./path.sh; . ./cmd.sh", *blocks]), cwd=tmp_path, env=environment)
    for name in ("train_phase", "train_both"):
        assert_kaldi_would_accept(tmp_path / "data" / name)
    assert (tmp_path / "exp/jfa_phase/final.ark").exists()
    shell("select-voiced-frames scp:data/train_both/feats.scp scp:data/train/vad.scp ark:voiced.ark", cwd=tmp_path)
    voiced = read_archive(tmp_path / "voiced.ark")
    assert (len(voiced), {frames.shape[1] for frames in voiced.values()}) == (24, {20 + 13})


@pytest.mark.parametrize("binary", ["true", "false"])
def test_statistics_of_kaldis_features_under_kaldis_ubm(data, tmp_path, binary, monkeypatch):
    monkeypatch.chdir(tmp_path)
    kaldi_recipe(tmp_path, data, "true")
    shell(
        f"""mkdir ubm; echo '--delta-window=3 --delta-order=2' >ubm/delta_opts
        add-deltas $(cat ubm/delta_opts) scp:data/train/feats.scp ark:- |
          apply-cmvn-sliding --center=true --cmn-window=300 ark:- ark:- |
          select-voiced-frames ark:- scp:data/train/vad.scp ark:ready.ark
        gmm-global-init-from-feats --binary={binary} --num-gauss=4 --num-iters=4 ark:ready.ark ubm/final.dubm
        gmm-global-acc-stats --binary=false ubm/final.dubm ark:ready.ark acc"""
    )
    run("steps/acc_stats.py", "ubm", "data/train", "stats")
    counts, sums = (
        np.array(numbers.split(), float) for numbers in re.findall(r"\[(.*?)\]", Path("acc").read_text(), re.DOTALL)[:2]
    )
    ours = sum(read_scp(Path("stats/stats.scp")).values())
    np.testing.assert_allclose(ours[:, 0], counts, rtol=1e-3)
    np.testing.assert_allclose(
        (ours[:, 1:] + ours[:, :1] * read_dubm(Path("ubm/final.dubm")).means).ravel(), sums, atol=0.5
    )


def test_our_phase_features_and_ubm_give_kaldi_ivectors_that_we_score(data, tiny, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run("steps/make_feats.py", "--config", ROOT / "conf/relative_phase.yaml", data, "phase")
    run("steps/train_ubm.py", "--config", tiny["ntt"].with_name("ubm.yaml"), "phase", "ubm")
    Path("trials").write_text(
        "".join(f"s{m} s{t}-{n} {'non' * (m != t)}target Y N\n" for m, t, n in np.ndindex(4, 4, 3))
    )
    their_eer = shell(
        """add-deltas --delta-order=1 scp:phase/feats.scp ark:- |
          select-voiced-frames ark:- scp:phase/vad.scp ark:ready.ark
        gmm-global-get-frame-likes ubm/final.dubm ark:ready.ark ark:likes.ark
        gmm-global-get-post --n=8 ubm/final.dubm ark:ready.ark ark:post.ark
        ivector-extractor-init --ivector-dim=3 --use-weights=false 'gmm-global-to-fgmm ubm/final.dubm - |' 0.ie
        ivector-extractor-acc-stats 0.ie ark:ready.ark ark:post.ark acc; ivector-extractor-est 0.ie acc 1.ie
        ivector-extract 1.ie ark:ready.ark ark:post.ark ark,scp,t:ivector.ark,ivector.scp
        ivector-mean ark:phase/spk2utt scp:ivector.scp ark,scp:spk.ark,spk.scp
        cut -d ' ' -f 1,2 trials | ivector-compute-dot-products - \
          'ark:ivector-normalize-length --scaleup=false scp:spk.scp ark:- |' \
          'ark:ivector-normalize-length --scaleup=false scp:ivector.scp ark:- |' theirs
        paste -d ' ' theirs trials | cut -d ' ' -f 3,6 | compute-eer -"""
    )
    gmm = read_dubm(Path("ubm/final.dubm"))
    ours = {key: gmm.log_likelihoods(frames) for key, frames in read_archive(Path("ready.ark")).items()}
    assert_same(ours, read_archive(Path("likes.ark")), atol=2e-3)
    run("steps/score_vectors.py", "spk.scp", "ivector.scp", "trials", "cosine")
    assert_same(read_scores(Path("cosine/scores")), read_scores(Path("theirs")), atol=1e-4)
    eer = json.loads(run("steps/compute_metrics.py", "--json", "trials", "cosine/scores").stdout)["eer"]
    assert eer == pytest.approx(float(their_eer) / 100, abs=1 / 12 + 1e-3)  # Kaldi moves in steps of one target
