"""Trials, keys and scores as the field writes them."""

import itertools
import json

import numpy as np
import pytest
from helpers import make_data, mentions, refusal, run
from hypothesis import given
from hypothesis import strategies as st

from phasevox.errors import InputError
from phasevox.io import trials as lists
from phasevox.io.text import MAX_LINE
from phasevox.io.trials import read_scores, read_trials
from phasevox.io.words import Words, split

ROWS = [("{0}1", "{1}1", 1, 0.75), ("{0}1", "{1}2", 0, -1.5), ("{0}2", "{1}1", 0, 0.125), ("{0}2", "{1}2", 1, 3.0)]
TRIALS = [
    "{flag} {model} {test}",  # VoxCeleb
    "{model} {test} {flag}",  # CN-Celeb
    "{model} {test} {short}",  # VOiCES
    "{model} {test} {label} Y N",
    "{model} {test} {score} {label}",
    "{model},{test},A,{label},Y,N",
    "{model}; {test}; {truth}",
    '"{model}","{test}","{label}"',
    "modelid\tsegmentid\tside\ttargettype\tgender\n{model}\t{test}\ta\t{label}\tmale",  # NIST
    "Our trials;;\n;;\nLabel;Test file;Enrolment\n{flag};{test};{model}",
    "model , test , label\n{model},{test},{flag}.000e+00",
    "# Exported today\nsep=;\n{model};{test};{label}",
    ",file_a,file_b,target\n7,{model},{test},{flag}",
]
SCORES = [
    "{model} {test} {score} {label}",  # WeSpeaker
    "{model} {test} {flag} {score}",  # SpeechBrain
    "{score} {model} {test}",  # VoxSRC
    "{flag} {model} {test} {score}",
    "{model};{test};{comma}",
    '{model},{test},"{comma}"',
    "modelid\tsegmentid\tside\tLLR\n{model}\t{test}\ta\t{score}",
    "# score test model\n{score} {test} {model}",
]


def written(tmp_path, form, ids=("m", "t"), name="list"):
    header, _, form = form.rpartition("\n")
    lines = [header] * bool(header)
    for model, test, flag, score in ROWS:
        words = {"label": ["nontarget", "Target"], "short": ["imp", "tgt"], "truth": ["FALSE", "TRUE"]}
        cells = {key: pair[flag] for key, pair in words.items()} | {"comma": str(score).replace(".", ",")}
        lines.append(form.format(model=model.format(*ids), test=test.format(*ids), flag=flag, score=score, **cells))
    (tmp_path / name).write_text("\n".join(lines))
    return tmp_path / name


@pytest.mark.parametrize("ids", [("id1/a,b/", "id2/c/"), ("100", "200")])
@pytest.mark.parametrize("form", TRIALS + SCORES)
def test_every_layout_gives_the_same_list(tmp_path, form, ids):
    ids = [name.replace(",", "") for name in ids] if "}," in form else ids
    path = written(tmp_path, form, ids)
    if form in TRIALS:
        pairs = read_trials(path)
        assert pairs.is_target.tolist() == [row[2] for row in ROWS]
    if form in SCORES:
        pairs, scores = read_scores(path)
        assert scores.tolist() == [row[3] for row in ROWS]
    assert list(map(pairs.name, range(4))) == [f"{model} {test}".format(*ids) for model, test, _, _ in ROWS]


def test_names_with_spaces_and_both_sides_of_a_call(tmp_path):
    assert read_trials(written(tmp_path, "{model}\t{test}\t{flag}", ("Ara Lee ", "t"))).models[0] == "Ara_Lee_1"
    (tmp_path / "key").write_text(2 * "modelid segmentid side targettype\n" + "m call a target\nm call B nontarget\n")
    assert read_trials(tmp_path / "key").tests == ["call-a", "call-b"]


def test_two_readings_are_named_with_the_option_that_settles_them(tmp_path):
    (trials := tmp_path / "trials").write_text("1 a 0\n0 b 1\n1 b 1\n")
    (scores := tmp_path / "scores").write_text("a 0 0.5 0.1\nb 1 0.2 0.9\n")
    assert mentions(refusal("steps/compute_metrics.py", trials, scores), "label,model,test", "--columns")
    trials.write_text("1 a 0\n0 b 1\n")
    settled = "steps/compute_metrics.py", "--json", "--columns", "label,model,test"
    assert mentions(refusal(*settled, trials, scores), "model,test,score,_", "model,test,_,score")
    for columns, eer in {"model,test,score,_": 0, "model,test,_,score": 1}.items():
        assert json.loads(run(*settled, "--columns", columns, trials, scores).stdout)["eer"] == eer


def test_a_later_part_of_the_list_may_settle_it(tmp_path, monkeypatch):
    monkeypatch.setattr(lists, "CHUNK", 100)
    (tmp_path / "trials").write_text("".join(f"{m} t{t} {int(m == t)}\n" for m, t in np.ndindex(4, 50)))
    trials = read_trials(tmp_path / "trials")
    assert (trials.models, trials.is_target.sum()) == (list("0123"), 4)


@pytest.mark.parametrize(
    ("read", "text", "message"),
    [
        (read_trials, "1 a b\n0 a c\n" * 9 + "2 a d\n", [":19:", "'2' is neither"]),
        (read_trials, "a b targt\na c nontarget\na d target\n", [":1:", "'targt'"]),
        (read_trials, "1 a b\n0 a c d\n0 a e\n", [":2:", "expected `target|nontarget model test`"]),
        (read_trials, "a,b,1\n,c,0\na,d,0\n", [":2:", "an id is missing"]),
        (read_scores, "10 20 0.5\n10 21 nan\n10 22 x\n10 23 0.1", [":2:", "2 of 4 lines"]),
        (read_scores, "model,test,score\na,b,0.5\na,c,1,5\na,d,2.5", [":3:", "expected"]),
        (read_scores, "a,b,0,734\na,c,0,25\n", ["could be"]),
    ],
)
def test_a_fault_is_named_and_never_makes_another_reading_fit(tmp_path, read, text, message):
    (tmp_path / "list").write_text(text)
    with pytest.raises(InputError) as error:
        read(tmp_path / "list")
    assert mentions(error.value, *message)


def test_voxcelebs_list_names_the_files_of_a_kaldi_directory(data, tmp_path):
    (tmp_path / "trials").write_text("1 s0/0.wav s0/1.wav\n0 s1/0.wav s0/0.wav\n")
    sets = "--enroll-data", data, "--test-data", data, "--train-data", make_data(tmp_path / "train", range(10, 13))
    run("local/prepare_kaldi.py", *sets, "--trials", "trials", "out", cwd=tmp_path)
    assert (tmp_path / "out/conditions/all/trials").read_text() == "s0-0 s0-1 target\ns1-0 s0-0 nontarget\n"


@given(st.lists(st.text("ab-1é", min_size=1, max_size=20).map(str.encode), min_size=1, max_size=60))
def test_words_are_told_apart_as_python_tells_them(listed):
    listed += listed[::2]
    ends = np.cumsum([len(word) + 1 for word in listed]) - 1
    words = Words(b" ".join(listed), ends - list(map(len, listed)), ends)
    assert words.mapped(listed.index, int).tolist() == list(map(listed.index, listed))


@given(st.text("ab \t\n\x0b\x01é", max_size=60))
def test_lines_are_split_as_python_splits_them(text):
    data = f"\n{text}\n".encode()
    starts, ends, first_word = split(data)
    words = [data[start:end] for start, end in zip(starts, ends)]
    lines = [words[first:after] for first, after in itertools.pairwise(first_word)]
    assert lines == [line.split() for line in text.encode().split(b"\n")]


def test_an_endless_line_is_named(tmp_path):
    (tmp_path / "trials").write_text("".join(f"a b{n} target\n" for n in range(90_000)) + "x" * 2 * MAX_LINE)
    with pytest.raises(InputError, match="trials:90001: the line passes the limit"):
        read_trials(tmp_path / "trials")
