"""What several test files need: running scripts as a user does, and making small corpora."""

import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
import soundfile

from phasevox.io.archive import Entry
from phasevox.io.text import Table
from phasevox.simulation.recording import Channel
from phasevox.simulation.voice import SYLLABLES, Voice, speak

ROOT = Path(__file__).resolve().parents[1]
SHARED = Path(os.environ.get("PHASEVOX_SHARED", ROOT.parent / "shared"))
PLAIN = {"PATH": os.defpath, "HOME": os.environ.get("HOME", "/")}  # no environment is activated

TINY_SETUP = {
    "gmm.yaml": "base: conf/gmm.yaml\ncomponents: 4\niterations: 3\niterations_per_split: 2\n",
    "ubm.yaml": "base: conf/ubm.yaml\ncomponents: 8\nsampled_iterations: 0\niterations: 2\n",
    "jfa.yaml": "base: conf/jfa.yaml\nspeaker_rank: 4\nchannel_rank: 3\niterations: 2\n",
    "ntt.yaml": """
recipe: ntt
systems:
  mfcc_gmm: {features: conf/mfcc12.yaml, model: gmm.yaml}
  phase_gmm: {features: conf/relative_phase.yaml, model: gmm.yaml}
fusions:
  final: {systems: [mfcc_gmm, phase_gmm], alpha: 0.25}
normalisation: {method: cohort}
""",
    "nist08.yaml": """
recipe: nist08
systems:
  mfcc_jfa: {features: conf/mfcc_8k.yaml, ubm: ubm.yaml, model: jfa.yaml}
  mfdp_jfa: {features: conf/mfdp.yaml, ubm: ubm.yaml, model: jfa.yaml}
fusions:
  final: {systems: [mfdp_jfa, mfcc_jfa], alpha: 0.75}
normalisation: {method: adaptive_s, size: 10}
speakers_to_split_genders: 3
""",
    "smooth.yaml": "base: ubm.yaml\ncomponents: 16\ntemperature: 2\n",
    "ivector.yaml": "base: conf/ivector.yaml\nrank: 10\niterations: 2\n",
    "blocks_ntt.yaml": """
recipe: ntt
systems:
  channels: {features: conf/mfcc12.yaml, ubm: smooth.yaml, model: conf/eigenchannel.yaml}
  ivectors: {features: conf/mfcc12.yaml, ubm: smooth.yaml, model: ivector.yaml}
  phase_map: {features: conf/relative_phase_synchronous.yaml, ubm: ubm.yaml, model: conf/map.yaml}
fusions:
  final: {systems: [channels, ivectors, phase_map], weights: [2, 1, 1]}
normalisation: {method: adaptive_s, size: 20}
augmentation: conf/augmentation.yaml
dev_share: 0.4
""",
    "blocks_nist08.yaml": "base: blocks_ntt.yaml\nrecipe: nist08\n",
}


def require(available, reason):
    """Skip without something from outside the project, except in CI, where it must be there."""
    if not available:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(reason)


def command(script, *arguments):
    return [str(ROOT / script), *map(str, arguments)]


def attempt(script, *arguments, **options):
    done = subprocess.run(command(script, *arguments), capture_output=True, text=True, timeout=900, **options)
    assert "Traceback" not in done.stderr, done.stderr
    return done


def run(script, *arguments, **options):
    done = attempt(script, *arguments, **options)
    assert done.returncode == 0, done.stderr
    return done


def refusal(script, *arguments, **options):
    """The message of a script that must fail."""
    done = attempt(script, *arguments, **options)
    assert done.returncode != 0, done.stderr
    return done.stderr


def shell(line, **options):
    done = subprocess.run(["bash", "-eo", "pipefail", "-c", line], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def mentions(message, *parts):
    return all(str(part) in str(message) for part in parts)


def speech(speaker=0, take=0, rate=16000, syllables=8):
    """16-bit samples of one simulated speaker."""
    rng = np.random.default_rng([speaker, take, 1])
    voice = Voice.typical("fm"[speaker % 2]).varied(np.random.default_rng(speaker), 1.5).varied(rng, 0.1)
    samples = speak(voice, list(rng.choice(SYLLABLES, syllables)), 1, rate, rng)[0]
    return Channel.random(rng, rate, ripple_db=0.3, telephone=False).record(samples, rng)


def write_audio(path, samples, rate=16000, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, samples, rate, **options)
    return path


def write_lists(directory, **lists):
    """wav_scp={"a": "a.wav"} writes wav.scp; utt2spk follows from the ids unless it is given."""
    directory.mkdir(parents=True, exist_ok=True)
    keys = lists.get("segments") or lists.get("wav_scp") or lists["feats_scp"]
    for name, entries in ({"utt2spk": {key: key.split("-")[0] for key in keys}} | lists).items():
        (directory / name.replace("_scp", ".scp")).write_text("".join(f"{k} {v}\n" for k, v in entries.items()))
    return directory


def make_data(directory, speakers=range(4), takes=range(3), rate=16000):
    paths = {
        f"s{who}-{take}": write_audio(directory.parent / "audio" / f"s{who}-{take}.wav", speech(who, take, rate), rate)
        for who in speakers
        for take in takes
    }
    return write_lists(directory, wav_scp=paths, spk2gender={f"s{who}": "fm"[who % 2] for who in speakers})


def folder(directory, speakers=range(5), syllables=8):
    """Two sessions of two recordings for each speaker."""
    for who, session, take in np.ndindex(len(speakers), 2, 2):
        samples = speech(speakers[who], 2 * session + take, syllables=syllables)
        write_audio(directory / f"s{speakers[who]}/{session}/{take}.wav", samples)
    return directory


def recipe(name, setup, corpus, work):
    return "run.sh", name, "--corpus", "folder", "--corpus-dir", corpus, "--setup", setup, "--work-dir", work


def read_scp(path, dimensions=2):
    table = Table(path, "key location...")
    return {key: Entry.of(table, key).read(dimensions) for key in table}


def assert_same(left, right, atol=0.0):
    assert left
    assert left.keys() == right.keys()
    for key in left:
        np.testing.assert_allclose(left[key], right[key], rtol=0, atol=atol, err_msg=str(key))


def read_scores(path):
    return {(model, test): float(score) for model, test, score in map(str.split, path.read_text().splitlines())}


def all_scores(work):
    files = sorted((work / "exp/scores").glob("*/[!.]*"))
    assert files
    return {str(path.relative_to(work)): path.read_text() for path in files}


def results(work):
    return json.loads((work / "exp/report/results.json").read_text())


def snapshot(directory):
    return {path: path.read_bytes() for path in directory.rglob("*") if path.is_file()}


def assert_kaldi_would_accept(directory):
    """The rules of Kaldi's validate_data_dir.sh."""
    names = [
        "utt2spk",
        "spk2utt",
        "wav.scp",
        "segments",
        "spk2gender",
        "text",
        "feats.scp",
        "vad.scp",
        "utt2num_frames",
    ]
    contents = {name: (directory / name).read_bytes() for name in names if (directory / name).exists()}
    rows = {name: [line.split() for line in content.splitlines()] for name, content in contents.items()}
    keys = {name: [row[0] for row in listed] for name, listed in rows.items()}
    for name, content in contents.items():
        assert content.endswith(b"\n"), name
        assert keys[name] == sorted(set(keys[name])), name
    assert [[utterance, row[0]] for row in rows["spk2utt"] for utterance in row[1:]] == rows["utt2spk"]
    for name in keys.keys() & {"segments", "text", "feats.scp", "vad.scp", "utt2num_frames"}:
        assert keys[name] == keys["utt2spk"], name
    assert keys["wav.scp"] == (sorted({row[1] for row in rows["segments"]}) if "segments" in rows else keys["utt2spk"])
    assert all(float(row[3]) > float(row[2]) for row in rows.get("segments", []))
    assert keys.get("spk2gender", keys["spk2utt"]) == keys["spk2utt"]
    assert all(row[1:] in ([b"m"], [b"f"]) for row in rows.get("spk2gender", []))
