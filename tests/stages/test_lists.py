"""Data directories, and the tools that check and reshape them."""

import os
import shutil

import pytest
from helpers import assert_kaldi_would_accept, assert_same, mentions, read_scp, refusal, run, snapshot, write_lists
from hypothesis import given
from hypothesis import strategies as st

from phasevox.errors import InputError
from phasevox.io.datadir import DataDir
from phasevox.io.text import MAX_LINE, Table, format_table

WORDS = st.text(st.characters(categories=["L", "N", "P", "S"]), min_size=1, max_size=6)


@given(entries=st.dictionaries(WORDS, WORDS, max_size=6), style=st.data())
def test_a_list_reads_the_same_however_it_was_saved(tmp_path_factory, entries, style):
    path, gap = tmp_path_factory.getbasetemp() / "list", st.sampled_from([" ", "\t", "  \t"])
    lines = [f"{key}{style.draw(gap)}{value}{style.draw(gap)}" for key, value in entries.items()] + ["", " "]
    text = style.draw(st.sampled_from(["\n", "\r\n", "\r"])).join(style.draw(st.permutations(lines)))
    path.write_text(text, style.draw(st.sampled_from(["utf-8", "utf-8-sig"])), newline="")
    table = Table(path, "key value")
    assert table == entries
    assert [line.split()[0] for line in format_table(table).encode().splitlines()] == sorted(map(str.encode, entries))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("utt2spk", b"a-1 a\na-2 a\na-1 b\n", ["utt2spk:3", "a-1 is already on line 1"]),
        ("utt2spk", b"a-1 a\na-2\n", ["utt2spk:2", "expected `utterance speaker`"]),
        ("utt2spk", b"a-1 a\n", ["segments:2", "a-2 not found in", "utt2spk"]),
        ("utt2spk", "a-1 a\n".encode("utf-16"), ["utt2spk", "UTF-8"]),
        ("utt2spk", b"a-1 " + b"a" * MAX_LINE, ["utt2spk:1", "limit"]),
        ("wav.scp", b"other a.wav\n", ["segments:1", "recording r not found"]),
        ("segments", b"a-1 r 0 1\na-2 r 1,5 2\n", ["segments:2", "rising numbers"]),
        ("spk2utt", b"a a-1\n", ["spk2utt:1", "differ"]),
        ("spk2gender", b"a x\n", ["spk2gender:1", "m or f"]),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_list_is_named_with_its_line_and_cause(tmp_path, name, content, message):
    write_lists(tmp_path, wav_scp={"r": "a.wav"}, segments={"a-1": "r 0 1", "a-2": "r 1 2"})
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError) as error:
        DataDir(tmp_path)
    assert mentions(error.value, *message)


def test_odd_ids_paths_and_locales_change_no_feature(data, feats, tmp_path):
    odd = tmp_path / "a b'c\"$(touch hit);|é"
    shutil.copytree(data.with_name("audio"), odd)
    ids = {"13_1": "s0-0", "1_2": "s0-1", "<Zoë>&": "s1-0", "Z": "s1-1"}
    speakers = {key: key.split("_")[0] for key in ids}
    write_lists(odd / "data", wav_scp={key: odd / f"{file}.wav" for key, file in ids.items()}, utt2spk=speakers)
    run("steps/make_feats.py", odd / "data", odd / "out", cwd=tmp_path, env=os.environ | {"LC_ALL": "C"})
    expected = read_scp(feats / "feats.scp")
    assert_same(read_scp(odd / "out/feats.scp"), {key: expected[file] for key, file in ids.items()})
    assert not list(tmp_path.rglob("hit"))


def test_subsets_combine_into_the_whole(feats, tmp_path):
    for gender in "fm":
        run("utils/subset_data.py", "--gender", gender, feats, tmp_path / gender)
        assert_kaldi_would_accept(tmp_path / gender)
    assert set(DataDir(tmp_path / "f").spk2utt) == {"s0", "s2"}
    run("utils/combine_data.py", tmp_path / "both", tmp_path / "m", tmp_path / "f")
    for name in ("utt2spk", "spk2utt", "wav.scp", "feats.scp", "vad.scp", "spk2gender", "features.yaml"):
        assert (tmp_path / "both" / name).read_text() == (feats / name).read_text()
    (tmp_path / "wanted").write_text("s1-2\ns3-0\n")
    (tmp_path / "speakers").write_text("s3\n")
    run(
        "utils/subset_data.py",
        "--utterances",
        tmp_path / "wanted",
        "--speakers",
        tmp_path / "speakers",
        feats,
        tmp_path / "one",
    )
    assert list(DataDir(tmp_path / "one").utt2spk) == ["s3-0"]
    assert "s3 not found" in refusal(
        "utils/subset_data.py", "--utterances", tmp_path / "speakers", feats, tmp_path / "no"
    )


def test_directories_that_disagree_are_not_combined(tmp_path):
    one, two = (write_lists(tmp_path / name, wav_scp={"a-1": f"{name}.wav"}) for name in ("one", "two"))
    assert mentions(refusal("utils/combine_data.py", tmp_path / "out", one, two), "two/wav.scp:1", "one/wav.scp:1")


def test_fix_writes_a_valid_copy_and_names_what_it_drops(tmp_path):
    data = write_lists(tmp_path / "data", wav_scp={"b-1": "b.wav", "a-1": "a.wav", "c-1": "c.wav"})
    (data / "utt2spk").write_text("b-1 b\r\nb-1 b\r\na-1 a\r\nd-1 d")
    before = snapshot(data)
    assert "already on line" in refusal("utils/validate_data.py", data)
    assert mentions(run("utils/fix_data.py", data, tmp_path / "fixed").stderr, "utt2spk: c-1", "wav.scp: d-1")
    assert_kaldi_would_accept(tmp_path / "fixed")
    done = run("utils/validate_data.py", tmp_path / "fixed")
    assert "2 utterances of 2 speakers" in done.stdout
    assert not done.stderr
    assert snapshot(data) == before


@pytest.mark.parametrize("tool", ["fix_data", "subset_data"])
def test_a_copy_keeps_working_paths_and_every_list(data, tmp_path, tool):
    shutil.copytree(data.with_name("audio"), tmp_path / "corpus/WAVE")
    entries = {"a-1": "WAVE/s0-0.wav", "b-1": "cat WAVE/s1-0.wav |"}
    source = write_lists(tmp_path / "corpus/train", wav_scp=entries, spk2age={"a": 7, "z": 9}, utt2mood={"b-1": "sad"})
    assert "1 audio files are not found" in run("utils/validate_data.py", source).stdout
    run(f"utils/{tool}.py", source, out := tmp_path / "elsewhere")
    assert [(out / name).read_text() for name in ("spk2age", "utt2mood")] == ["a 7\n", "b-1 sad\n"]
    assert "2 utterances" in run("steps/make_feats.py", out, tmp_path / "feats").stderr


def test_validate_minds_only_what_kaldi_does(tmp_path):
    write_lists(tmp_path, wav_scp={"a-1": "a.wav", "a-2": "b.wav"}, spk2utt={"a": "a-1 a-2"})
    (tmp_path / "utt2dur").write_text("a-1 1.5 \na-2\t2 \n")
    assert not run("utils/validate_data.py", tmp_path).stderr
    for untidy in ("a-2 1\na-1 1\n", "a-1 1\na-2 1", "a-1 1\r\na-2 1\r\n", "a-1 1\na-2 1\n\n"):
        (tmp_path / "utt2dur").write_text(untidy, newline="")
        assert "utt2dur must exist, sorted" in run("utils/validate_data.py", tmp_path).stderr
