"""Every way in for a user's own corpus: patterns, manifests and a single Kaldi directory."""

import json

import numpy as np
import pytest
from helpers import assert_kaldi_would_accept, mentions, refusal, run, write_audio, write_lists

from phasevox.corpora import splitting
from phasevox.corpora.corpus import Clip, by_speaker
from phasevox.corpora.patterns import fields_by_pattern
from phasevox.io.text import Table
from phasevox.io.trials import read_trials

ACTORS = [
    f"{actor}_{line}_{mood}_XX.wav" for actor in range(1001, 1007) for line in "AB" for mood in ("NEU", "SAD", "ANG")
]
CREMA = "{speaker}_{sentence}_{emotion}_{level}.wav"


def files(top, names, seconds=1):
    for name in names:
        write_audio(top / name, np.zeros(16000 * seconds, np.int16), format="WAV")
    return top


def prepared(kind, out, *options):
    said = run(f"local/prepare_{kind}.py", *options, out).stderr
    for name in ("enroll", "test"):
        assert_kaldi_would_accept(out / name)
    return said


def listed(path):
    return dict(Table(path, "key values..."))


def test_a_pattern_gives_labels_and_one_of_them_enrols(tmp_path):
    corpus, data = files(tmp_path / "crema", [f"AudioWAV/{name}" for name in ACTORS]), tmp_path / "data"
    options = "--pattern", CREMA, "--enroll-by", "Emotion=neu", "--background-share", "0.34"
    said = prepared("folder", data, "--corpus-dir", corpus, *options)
    assert "1001_A_ANG_XX.wav: speaker 1001, sentence A, emotion ANG, level XX" in said
    assert [len(listed(data / name / "spk2utt")) for name in ("train", "enroll", "test")] == [2, 4, 4]
    assert all("NEU" in key for key in listed(data / "enroll/utt2spk"))
    assert {listed(data / "labels/emotion")[key] for key in listed(data / "test/utt2spk")} == {"SAD", "ANG"}


@pytest.mark.parametrize(
    ("pattern", "path", "fields"),
    [
        (
            "{speaker}-{session}-{take}/wav/*",
            "ana-2010-a-b/wav/1.wav",
            {"speaker": "ana", "session": "2010", "take": "a-b"},
        ),
        ("{gender}_audio/{speaker}/**", "male_audio/s 1/x/1.flac", {"gender": "male", "speaker": "s 1"}),
        ("{speaker}/{speaker}_{take}", "top/a_b/a_b_7.WAV", {"speaker": "a_b", "take": "7"}),
        ("{Speaker}.{}.wav", "a.1.wav", {"speaker": "a"}),
    ],
)
def test_patterns(tmp_path, pattern, path, fields):
    assert list(fields_by_pattern(pattern, [type(tmp_path)(path)]).values()) == [fields]


@pytest.mark.parametrize(
    ("names", "suggested"),
    [
        (ACTORS, "{speaker}_{label2}_{label3}_{label4}.wav"),
        (
            [f"{'fe' * (int(name[:4]) % 2)}male_audio/{name}" for name in ACTORS],
            "{speaker}_{label2}_{label3}_{label4}.wav",
        ),
        (
            [f"{kind}/{kind[0]}{who}/{take}.wav" for kind in ("men", "women") for who in "123" for take in "12"],
            "*/{speaker}/**",
        ),
        ([f"{who}-2010010{day}-x/wav/1.wav" for who in "abc" for day in "12"], "{speaker}-{session}/**"),
    ],
)
def test_a_misread_layout_stops_with_a_pattern_that_reads_it(tmp_path, names, suggested):
    options = "--corpus-dir", files(tmp_path / "corpus", names)
    assert f"--pattern '{suggested}'" in refusal("local/prepare_folder.py", *options, tmp_path / "data")
    prepared("folder", tmp_path / "data", *options, "--pattern", suggested)
    assert len(listed(tmp_path / "data/enroll/spk2utt")) in (3, 6)


def test_a_layout_can_be_trusted(tmp_path):
    options = (
        "--corpus-dir",
        files(tmp_path / "corpus", [f"{who}/{take}.wav" for who in ("man", "woman") for take in "12"]),
    )
    assert "--trust-layout" in refusal("local/prepare_folder.py", *options, tmp_path / "data")
    prepared("folder", tmp_path / "data", *options, "--trust-layout")


def test_voxcelebs_tree_with_its_own_trials_trains_on_everyone_else(tmp_path):
    corpus = files(
        tmp_path / "wav", [f"id{who}/x-{video}_y/0000{n}.wav" for who in "123" for video in "ab" for n in "12"]
    )
    lines = ["1 id1/x-a_y/00001.wav id1/x-b_y/00002.wav", "0 id1/x-a_y/00001.wav id2/x-a_y/00001.wav"]
    (tmp_path / "veri_test.txt").write_text("\n".join(lines))
    prepared("folder", tmp_path / "data", "--corpus-dir", corpus, "--trials", tmp_path / "veri_test.txt")
    assert read_trials(tmp_path / "data/conditions/all/trials").is_target.tolist() == [True, False]
    assert list(listed(tmp_path / "data/train/spk2utt")) == ["id3"]


def test_common_voice_as_it_is(tmp_path):
    header = "client_id\tpath\tsentence_id\tsentence\tup_votes\tdown_votes\tage\tgender\taccents\tlocale\tsegment"
    people = {"a" * 128: "twenties\tfemale_feminine", "b" * 128: "fifties\tmale", "c" * 128: "\tdo_not_wish_to_say"}
    rows = [
        f'{who}\t{who[0]}{n}.mp3\t{n}\t"Open, {n}\t{n}\t0\t{rest}\t\ten\t'
        for who, rest in people.items()
        for n in range(4)
    ]
    files(tmp_path / "en/clips", [row.split("\t")[1] for row in rows])
    (tmp_path / "en/validated.tsv").write_text("\n".join([header, *rows]))
    prepared("manifest", tmp_path / "data", "--manifest", tmp_path / "en/validated.tsv")
    assert len(listed(tmp_path / "data/test/utt2spk")) == 6
    assert '"Open, 0' in listed(tmp_path / "data/enroll/text").values()
    assert json.loads((tmp_path / "data/corpus.json").read_text())["speaker_labels"] == ["gender", "age"]


def test_a_manifest_with_sets_and_time_ranges(tmp_path):
    files(tmp_path, ["call.wav", "other.wav"], seconds=9)
    rows = ["call.wav;A;0;1,5;enrol", "call.wav;B;2;3;Enrol", "call.wav;A;0:04;0:05;test", "call.wav;B;6;;test"]
    (tmp_path / "m.csv").write_text(
        "\n".join(["My calls", "File;Speaker ID;Start;End;Split", *rows, "other.wav;C;;;train"])
    )
    prepared("manifest", tmp_path / "data", "--manifest", tmp_path / "m.csv")
    times = [line.split()[1:] for line in listed(tmp_path / "data/enroll/segments").values()]
    assert times == [["0.000000", "1.500000"], ["2.000000", "3.000000"]]
    assert list(listed(tmp_path / "data/train/spk2utt")) == ["C"]


@pytest.mark.parametrize(
    ("row", "words"),
    [
        ("gone.wav,b,,", ["m.csv:3", "no file", "gone.wav"]),
        ("1.wav,b,,", ["m.csv:3", "same audio as line 2"]),
        ("2.wav,,,", ["m.csv:3", "speaker is missing"]),
        ("2.wav,A,,", ["m.csv:3", "letter case"]),
        ("2.wav,b,soon,", ["m.csv:3", "rising times"]),
        ("2.wav,b,,tset", ["m.csv:3", "did you mean 'test'"]),
    ],
)
def test_a_wrong_row_gets_its_line_and_cause(tmp_path, row, words):
    (files(tmp_path, ["1.wav", "2.wav"]) / "m.csv").write_text(f"path,speaker,start,set\n1.wav,a,,\n{row}\n")
    assert mentions(refusal("local/prepare_manifest.py", "--manifest", tmp_path / "m.csv", tmp_path / "data"), *words)


def test_speechocean_as_it_is_with_ages_in_ranges(tmp_path):
    for part, people in {"train": range(20, 23), "test": range(12)}.items():
        paths = {f"{who:04}-{n}": f"WAVE/{who}/{n}.WAV" for who in people for n in "12"}
        files(tmp_path / "so", paths.values())
        write_lists(tmp_path / "so" / part, wav_scp=paths, spk2age={f"{who:04}": 6 + who for who in people})
    prepared("kaldi", tmp_path / "data", "--corpus-dir", tmp_path / "so")
    assert len(listed(tmp_path / "data/train/spk2utt")) == 3
    assert set(listed(tmp_path / "data/labels/age").values()) == {"6 to 8", "9 to 11", "12 to 14", "15 to 17"}
    prepared("kaldi", tmp_path / "alone", "--test-data", tmp_path / "so/test")
    assert len(read_trials(tmp_path / "alone/conditions/all/trials")) == 12 * 12


def test_too_many_trials_are_sampled_but_keep_every_target(monkeypatch):
    monkeypatch.setattr(splitting, "MAX_TRIALS", 200)
    clips = [Clip(f"{who:02}-{n}", f"{who:02}", "") for who in range(20) for n in "12"]
    condition, notes = splitting._everyone_against_everyone(by_speaker(clips), clips, same_gender=False)
    trials = condition.trials
    assert (len(trials), trials.is_target.sum()) == (200, 40)
    assert len({trials.name(number) for number in range(200)}) == 200
    assert all(trials.name(number)[:2] == trials.name(number)[3:5] for number in np.flatnonzero(trials.is_target))
    assert "5 of the 20" in notes[0]
