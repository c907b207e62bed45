"""Stage 0, on the real corpora and on users' folders and data directories."""

import json
import shutil

import numpy as np
import pytest
import soundfile
from helpers import (
    assert_kaldi_would_accept,
    make_data,
    mentions,
    refusal,
    run,
    snapshot,
    speech,
    write_audio,
    write_lists,
)

from phasevox.io.audio import open_audio
from phasevox.io.datadir import DataDir


def lists(data, condition="all"):
    return tuple((data / "conditions" / condition / name).read_text() for name in ("enroll", "test"))


def protocol(shared, name):
    return tuple((shared / "protocols" / name / side).read_text() for side in ("enroll", "test"))


def labels(data, condition):
    return [line.split()[2] for line in (data / "conditions" / condition / "trials").read_text().splitlines()]


def notes(data):
    return " ".join(json.loads((data / "corpus.json").read_text())["notes"])


def test_an4_arrives_at_its_protocol(shared, tmp_path):
    run("local/prepare_an4.py", "--corpus-dir", shared / "corpora/an4", tmp_path)
    assert lists(tmp_path) == protocol(shared, "an4")
    assert len(labels(tmp_path, "all")) == 82 * 650
    assert_kaldi_would_accept(tmp_path / "enroll")


@pytest.mark.parametrize("order", ["<i2", ">i2"])
def test_an4_may_be_headerless_in_either_byte_order(tmp_path, order):
    for who, name in enumerate(("fabc", "mxyz")):
        for take in range(12):
            (tmp_path / f"an{take + 10}-{name}-b.raw").write_bytes(
                speech(who, take, syllables=2).astype(order).tobytes()
            )
    run("local/prepare_an4.py", "--corpus-dir", tmp_path, tmp_path / "data")
    with open_audio(DataDir(tmp_path / "data/test").lists["wav.scp"]["mxyz-an21"]) as recording:
        np.testing.assert_array_equal(recording[:], speech(1, 11, syllables=2))


def test_librispeech_follows_its_rules(tmp_path):
    seconds = {
        "dev-clean/1/10": [8, 11, 2, 50, 70, 9],
        "dev-clean/1/11": [2.4, 2.5, 6, 6.1, 7, 15, 15.1, *[3] * 10],
        "dev-clean/2/20": [20, *[10] * 7],
        "dev-clean/2/21": [5, 10],
        "dev-clean/3/30": [4, 10],
        "dev-other/4/40": [1],
        "dev-clean-2/1/10": [8],
    }
    for folder, lengths in seconds.items():
        for n, length in enumerate(lengths):
            name = "-".join([*folder.split("/")[1:], f"{n:04}.flac"])
            write_audio(tmp_path / "corpus" / folder / name, np.zeros(round(length * 1000), np.int16), 1000)
    (tmp_path / "corpus/SPEAKERS.TXT").write_text(";ID|SEX\n1 | F | x\n2 | F | x\n3 | M | x | |a|b\n4 | M | x\n")
    for recipe in ("ntt", "nist08"):
        run("local/prepare_librispeech.py", "--recipe", recipe, "--corpus-dir", tmp_path / "corpus", tmp_path / recipe)
        assert list(DataDir(tmp_path / recipe / "train").utt2spk) == ["4-40-0000"]
    enroll, test = lists(tmp_path / "ntt", "sessions")
    assert enroll == "1 1-10-0000 1-10-0001 1-10-0002\n2 2-20-0000\n"
    assert test.split() == [*(f"1-11-{n:04}" for n in (1, 2, *range(7, 15))), "2-21-0000"]
    enroll, test = lists(tmp_path / "nist08", "long")
    assert {line.split()[0]: len(line.split()) - 1 for line in enroll.splitlines()} == {
        "1-10": 5,
        "1-11": 17,
        "2-20": 8,
    }
    assert len(test.split()) == 3 + 2 + 6 + 1
    assert labels(tmp_path / "nist08", "10sec").count("target") == 2 * (3 * 2 + 6 * 1)
    said = refusal(
        "local/prepare_librispeech.py", "--eval-part", "dev-othr", "--corpus-dir", tmp_path / "corpus", tmp_path / "no"
    )
    assert "did you mean 'dev-other'" in said


@pytest.mark.slow
def test_full_librispeech_arrives_at_its_protocols(shared, librispeech, tmp_path):
    for recipe, conditions in {"ntt": ["sessions"], "nist08": ["long", "10sec"]}.items():
        run("local/prepare_librispeech.py", "--recipe", recipe, "--corpus-dir", librispeech, tmp_path / recipe)
        for condition in conditions:
            assert lists(tmp_path / recipe, condition) == protocol(shared, f"dev-clean-{condition}")


def tree(directory, *names):
    for name in names:
        write_audio(directory / name, speech(syllables=70 if "long" in name else 3))
    return directory


def test_a_folder_is_split_by_session_by_file_or_by_cutting(tmp_path):
    names = [
        "Zoë O'Neil/day10/a.wav",
        "Zoë O'Neil/day9/b.flac",
        "a-b/take 1.WAV",
        "a-b/take_1.wav",
        "a-b/take2.mp3",
        "a/long.wav",
    ]
    corpus, data = tree(tmp_path / "corpus", *names), tmp_path / "data"
    for clutter in (".DS_Store", "a/._long.wav", "a/notes.txt", "a/Thumbs.db"):
        (corpus / clutter).write_text("")
    said = run("local/prepare_folder.py", "--corpus-dir", corpus, data).stderr
    assert mentions(said, "by session (day9 enrols)", "a_b: split by file", "a: split by cutting", "notes.txt")
    assert lists(data) == (
        "Zoë_O_Neil Zoë_O_Neil-day9_b\na a-long-00001\na_b a_b-take2 a_b-take_1\n",
        "Zoë_O_Neil-day10_a\na-long-00002\na_b-take_1_2\n",
    )
    assert "flatters" in notes(data)
    for name in ("enroll", "test"):
        assert_kaldi_would_accept(data / name)


def test_the_users_own_lists_set_the_split(tmp_path):
    corpus, data = (
        tree(tmp_path / "corpus", *(f"{who}/{day}/x.wav" for who in "ab" for day in "12"), "c/1/x.wav"),
        tmp_path / "data",
    )
    (corpus / "enroll.txt").write_text(f"\ufeffa\\2\\x.wav\r\n{corpus}/b/2/\r\n", newline="")
    run("local/prepare_folder.py", "--corpus-dir", corpus, data)
    assert lists(data) == ("a a-2_x\nb b-2_x\n", "a-1_x\nb-1_x\nc-1_x\n")
    assert "flatters" not in notes(data)
    for line, message in (("./a/2/x.wav", "in both"), ("a/3", "test:1: no audio is at `a/3`")):
        (corpus / "test").write_text(line)
        assert message in refusal("local/prepare_folder.py", "--corpus-dir", corpus, data)


def test_a_list_or_a_session_is_known_by_the_usual_names(tmp_path):
    corpus = tree(tmp_path / "corpus", "a/test/x.wav", "a/train/x.wav", "b/Test/x.wav", "b/week2/x.wav")
    prepare = "local/prepare_folder.py", "--corpus-dir", corpus, (data := tmp_path / "data")
    run(*prepare)
    assert lists(data)[0] == "a a-train_x\nb b-week2_x\n"
    (corpus / "Enrol.TXT").write_text("a/test\nb/Test\n")
    run(*prepare)
    assert lists(data)[0] == "a a-test_x\nb b-Test_x\n"
    (corpus / "enroll").write_text("a/train\n")
    assert "keep one" in refusal(*prepare)


def test_telephone_speech_is_sent_to_nist08_before_any_work(tmp_path):
    for who, take in np.ndindex(2, 2):
        write_audio(tmp_path / f"calls/s{who}/{take}.wav", speech(who, take, 8000), 8000)
    said = refusal("run.sh", "ntt", "--corpus", "folder", "--corpus-dir", "calls", cwd=tmp_path)
    assert mentions(said, "8000 Hz", "use the nist08 recipe")
    assert "skip" not in said


def test_bad_folders_are_refused(tmp_path):
    def said(corpus, *options):
        return refusal("local/prepare_folder.py", "--corpus-dir", corpus, *options, tmp_path / "data")

    assert "inside a folder named for the speaker" in said(tree(tmp_path / "flat", "x.wav"))
    assert "two or more speakers" in said(tree(tmp_path / "one", "a/1.wav", "a/2.wav"))
    two = tree(tmp_path / "two", "a/1.wav", "a/2.wav", "b/1.wav", "b/2.wav")
    assert "holds test speech" in said(two, "--background-dir", two)
    assert "look like sets" in said(tree(tmp_path / "sets", "enroll/a/1.wav", "test/a/2.wav"))
    assert "is not a directory" in said(tmp_path / "nothing")


def test_a_channel_is_written_into_the_lists(tmp_path):
    for name in ("a/1.wav", "a/2.wav", "b/1.wav", "b/2.wav"):
        write_audio(tmp_path / "corpus" / name, np.c_[speech(0), -speech(0)])
    run("local/prepare_folder.py", "--channel", 2, "--corpus-dir", tmp_path / "corpus", tmp_path / "data")
    with open_audio(DataDir(tmp_path / "data/test").lists["wav.scp"]["a-2"]) as recording:
        np.testing.assert_array_equal(recording[:], -speech(0))


def test_kaldi_data_is_only_read_and_its_relative_paths_hold_from_anywhere(data, tmp_path):
    recipe = tmp_path / "their recipe"
    shutil.copytree(data.with_name("audio"), recipe / "audio")
    enroll = write_lists(
        recipe / "data/enroll",
        wav_scp={f"a-{n}": recipe / "audio/s2-0.wav" for n in range(30)}
        | {"s0-0": "audio/s0-0.wav", "s1-0": "cat audio/s1-0.wav |"},
    )
    test = write_lists(
        recipe / "data/test", wav_scp={"r": "sph2pipe -f wav -p -c 1 audio/s0-1.wav |"}, segments={"t-1": "r 0.1 0.9"}
    )
    (recipe / "trials").write_text("s0 t-1 target Y\ns1 t-1 nontarget N\n")
    before, options = snapshot(recipe), ["--enroll-data", enroll, "--test-data", test, "--trials", recipe / "trials"]
    run("local/prepare_kaldi.py", *options, tmp_path / "data", cwd=tmp_path)
    for name, key, original in (("enroll", "s0-0", "s0-0"), ("enroll", "s1-0", "s1-0"), ("test", "r", "s0-1")):
        with open_audio(DataDir(tmp_path / "data" / name).lists["wav.scp"][key]) as recording:
            np.testing.assert_array_equal(
                recording[:], soundfile.read(recipe / f"audio/{original}.wav", dtype="int16")[0]
            )
    assert snapshot(recipe) == before
    assert "holds test speech" in refusal("local/prepare_kaldi.py", *options, "--train-data", test, tmp_path / "no")
    (recipe / "trials").write_text("s0 t-1 target\nghost t-1 nontarget\n")
    assert mentions(refusal("local/prepare_kaldi.py", *options, tmp_path / "no"), "trials:2", "model ghost")


def test_without_background_nothing_is_trained_on_test_speech(tmp_path):
    data, trials = make_data(tmp_path / "theirs", range(2), range(2)), tmp_path / "trials"
    options = ["--enroll-data", data, "--test-data", data, "--trials", trials, tmp_path / "data"]
    trials.write_text("s0-0 s0-1 target\ns0-1 s1-1 nontarget\n")
    run("local/prepare_kaldi.py", *options)
    assert list(DataDir(tmp_path / "data/train").utt2spk) == ["s0-0"]
    trials.write_text("s0-0 s0-1 target\ns0-1 s0-0 nontarget\n")
    assert "give background speech" in refusal("local/prepare_kaldi.py", *options)
