"""The manifest, on miniature corpora in the NTT database's shape."""

import csv
import json

import numpy as np
import pytest
from helpers import assert_kaldi_would_accept, mentions, refusal, results, run, speech, write_audio

from phasevox.io.audio import open_audio
from phasevox.io.datadir import DataDir

SCRIPT = "egs/ntt/local/prepare_ntt.py"
HEADER = ["path", "speaker", "gender", "session", "rate", "sentence", "transcript"]
SESSIONS = ["1990.8", "1990.9", "1990.12", "1991.3", "1991.6"]


def miniature(directory, speakers, sessions=SESSIONS, sentences=10, syllables=None):
    """Every sentence at every rate in every session: more than the protocol uses."""
    rows = []
    for who, session, rate, n in np.ndindex(speakers, len(sessions), 3, sentences):
        path = directory / f"{who}/{session}{rate}{n}.{'wav' if who % 2 else 'ad'}"
        samples = speech(who, 100 * session + 10 * rate + n, syllables=syllables) if syllables else np.int16([1, 2, 3])
        path.parent.mkdir(parents=True, exist_ok=True)
        write_audio(path, samples) if who % 2 else path.write_bytes(samples.astype(">i2").tobytes())
        speed = ("normal", "fast", "slow")[rate]
        rows.append(
            [path.relative_to(directory), f"s{who}", "fm"[who % 2], sessions[session], speed, n + 1, "きょう、ハ"]
        )
    save(directory / "manifest.csv", [HEADER, *rows])
    return rows


def save(path, rows, encoding="utf-8", **options):
    with path.open("w", encoding=encoding, newline="") as file:
        csv.writer(file, **options).writerows(rows)


def test_the_papers_protocol(tmp_path):
    miniature(tmp_path / "ntt", 35)
    done = run(SCRIPT, "--corpus-dir", tmp_path / "ntt", data := tmp_path / "data")
    assert "session 1990.8 enrols" in done.stderr
    assert list(json.loads((data / "corpus.json").read_text())["conditions"]) == ["normal", "fast", "slow"]
    labels = [line.split()[2] for path in data.glob("conditions/*/trials") for line in path.read_text().splitlines()]
    assert (labels.count("target"), labels.count("nontarget")) == (2100, 71400)
    assert {key.partition("-")[2] for key in DataDir(data / "enroll").utt2spk} == {
        f"1990.8-normal-{n}" for n in range(1, 6)
    }
    assert {key.rpartition("-")[2] for key in DataDir(data / "test").utt2spk} == {"6", "7", "8", "9", "10"}
    assert_kaldi_would_accept(data / "test")


def test_the_whole_recipe_builds_syllable_hmms_from_kana(tmp_path):
    miniature(tmp_path / "ntt", 4, SESSIONS[:2], sentences=2, syllables=3)
    run("run.sh", "ntt", "--corpus", "ntt", "--corpus-dir", tmp_path / "ntt", "--work-dir", work := tmp_path / "work")
    with open_audio(DataDir(work / "data/enroll").lists["wav.scp"]["s0-1990.8-normal-1"]) as recording:
        np.testing.assert_array_equal(recording[:], speech(0, 0, syllables=3))
    assert json.loads((work / "exp/mfcc_hmm/independent/model.json").read_text())["units"][2:] == ["う", "きょ", "は"]
    assert list(results(work)["conditions"]) == ["normal", "fast", "slow"]


@pytest.mark.parametrize("delimiter", ",;\t")
def test_a_manifest_saved_by_a_spreadsheet(tmp_path, delimiter):
    rows = miniature(tmp_path / "ntt", 2, SESSIONS[:2], sentences=2)
    run(SCRIPT, "--corpus-dir", tmp_path / "ntt", tmp_path / "clean")
    header = ["Notes", "Transcript", "Sentence", "Speaking Rate", "Recording_session ", "SEX", "Speaker", "File"]
    messy = [
        [
            f'a{delimiter}"b"\nc',
            text,
            n,
            rate.title(),
            session,
            {"f": "Female", "m": "M"}[sex],
            who,
            str(path).replace("/", "\\"),
        ]
        for path, who, sex, session, rate, n, text in reversed(rows)
    ]
    save(
        tmp_path / "ntt/manifest.csv",
        [["NTT, by speaker"], [], header, [""] * 8, *messy, []],
        "utf-8-sig",
        delimiter=delimiter,
    )
    run(SCRIPT, "--corpus-dir", tmp_path / "ntt", tmp_path / "messy")
    for name in ("enroll/wav.scp", "enroll/text", "test/spk2gender", "conditions/slow/trials"):
        assert (tmp_path / "messy" / name).read_text() == (tmp_path / "clean" / name).read_text()


@pytest.mark.parametrize(
    ("row", "column", "value", "message"),
    [
        (0, 2, "age", ["csv:1", "no column for gender"]),
        (0, 6, "File", ["csv:1", "two columns could be the path"]),
        (3, 4, "fats", ["csv:4", "did you mean 'fast'"]),
        (3, 2, "m", ["csv:4", "is m here but f at", "csv:2"]),
        (3, 1, "", ["csv:4", "speaker is missing"]),
        (3, 0, "nothing.wav", ["csv:4", "no file"]),
        (2, 5, 1, ["csv:3", "same speaker, session, rate and sentence", "csv:2"]),
        (3, 6, "今日", ["csv:4", "kanji"]),
    ],
)
def test_a_wrong_manifest_gets_its_line_and_cause(tmp_path, row, column, value, message):
    rows = [list(HEADER), *miniature(tmp_path / "ntt", 2, SESSIONS[:2], sentences=2)]
    rows[row][column] = value
    save(tmp_path / "ntt/manifest.csv", rows)
    assert mentions(refusal(SCRIPT, "--corpus-dir", tmp_path / "ntt", tmp_path / "data"), *message)
