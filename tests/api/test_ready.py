"""The model that comes with phasevox, on readers whom it was not trained on."""

import csv
import json
import shutil

import numpy as np
import pytest
from helpers import PLAIN, attempt, mentions, read_scores, recipe, refusal, results, run, shell, write_audio

import phasevox as pv
from phasevox.store.model_file import read_model, write_model


@pytest.fixture(scope="module")
def readers(shared):
    """Each one's two chapters."""
    folders = sorted((shared / "corpora/LibriSpeech/dev-clean").iterdir())
    return [[sorted(chapter.glob("*.flac")) for chapter in sorted(reader.iterdir())] for reader in folders]


def test_it_is_small_has_phase_and_says_what_it_was_trained_on():
    model = pv.Model()
    assert model.path.stat().st_size < 10e6
    assert (model.is_calibrated, model.is_simulated, model.warnings) == (True, False, [])
    assert mentions(model.title, "LibriSpeech", "speechocean762", "CREMA-D")
    assert any(feature.uses_phase for feature in read_model(model.path).system.features)


def test_it_names_people_and_not_strangers(readers, tmp_path):
    friends = pv.Speakers(tmp_path / "friends")
    for number, (first, _) in enumerate(readers[:8]):
        friends.enroll(str(number), first)
    named = [[friends.identify(path).speaker for path in second] for _, second in readers]
    assert np.mean([name == str(number) for number, names in enumerate(named[:8]) for name in names]) >= 0.6
    assert np.mean([name not in (None, str(number)) for number, names in enumerate(named) for name in names]) <= 0.05


def test_the_first_minute_from_an_install(phasevox, readers, tmp_path):
    (ana, later), (_, other) = readers[:2]
    longest = [max(paths, key=lambda path: path.stat().st_size) for paths in (ana, later, other)]
    assert shell(f"'{phasevox}' compare {longest[0]} {longest[1]}", env=PLAIN).startswith("the same person")
    assert not json.loads(shell(f"'{phasevox}' compare --json {longest[0]} {longest[2]}", env=PLAIN))["accepted"]
    said = shell(f"'{phasevox}' enroll friends ana {ana[0]} {ana[1]}", cwd=tmp_path, env=PLAIN)
    assert "ana" in said


def test_a_batch_has_a_row_for_each_file_and_its_text_stays_text(readers, tmp_path):
    first, second = readers[0]
    calls = shutil.copytree(second[0].parent, tmp_path / "=calls", copy_function=shutil.copyfile)
    calls.chmod(0o755)
    (calls / "broken.wav").write_bytes(b"RIFF")
    write_audio(calls / "deep/silent.wav", np.zeros(32000, np.int16))
    run("steps/enroll.py", "friends", "=1+1", *first, cwd=tmp_path)

    done = attempt("steps/identify.py", "--csv", "friends", "=calls", cwd=tmp_path)
    rows = {row["file"].removeprefix("'=calls/"): row for row in csv.DictReader(done.stdout.splitlines())}
    assert (done.returncode, rows.keys()) == (1, {"broken.wav", "deep/silent.wav", *(path.name for path in second)})
    assert "no speech" in rows["deep/silent.wav"]["note"]
    assert "'=1+1" in {row["speaker"] for row in rows.values()}
    listed = json.loads(run("steps/identify.py", "--json", "friends", *second, cwd=tmp_path).stdout)
    for path, row in zip(second, listed, strict=True):
        alone = pv.Speakers(tmp_path / "friends").identify(path)
        assert (row["file"], row["speaker"]) == (str(path), alone.speaker)
        assert row["score"] == pytest.approx(alone.candidates[0].score, abs=1e-3)
    assert "is not a set" in refusal("steps/identify.py", "--csv", "fiends", "=calls", cwd=tmp_path)


def test_a_set_outlives_the_ready_model_that_started_it(readers, tmp_path):
    (ana, later), (ben, _) = readers[:2]
    earlier = read_model(pv.Model().path)
    earlier.description.title += ", of an earlier release"
    write_model(tmp_path / "earlier.phasevox", earlier.description, earlier.system.streams)
    pv.Speakers(tmp_path / "friends", tmp_path / "earlier.phasevox").enroll("ana", ana)

    run("steps/enroll.py", tmp_path / "friends", "ben", *ben)
    friends = pv.Speakers(tmp_path / "friends", pv.Model())
    assert friends.model.title.endswith("earlier release")
    assert [candidate.speaker for candidate in friends.identify(later[0]).candidates] == ["ana", "ben"]


def test_a_decision_sees_what_another_process_changed(readers, tmp_path):
    (ana, later), (ben, _) = readers[:2]
    friends = pv.Speakers(tmp_path / "friends")
    friends.enroll("ana", ana)
    before = friends.identify(later[0]).candidates[0].score
    pv.Speakers(tmp_path / "friends").enroll("ana", ben, replace=True)
    assert friends.identify(later[0]).candidates[0].score < before - 1


@pytest.mark.parametrize("name", ["ntt", "nist08"])
def test_a_small_folder_can_borrow_its_background(readers, tmp_path, name):
    for number, chapters in enumerate(readers[:4]):
        (tmp_path / f"corpus/s{number}").mkdir(parents=True)
        for session, paths in enumerate(chapters):
            (tmp_path / f"corpus/s{number}/{session}").symlink_to(paths[0].parent)
    run(*recipe(name, "ready", tmp_path / "corpus", work := tmp_path / "work"))
    notes = results(work)["notes"]
    assert mentions(notes, "the ready model's")
    assert not mentions(notes, "trained on enrolment speech")
    scores = read_scores(work / "exp/scores/all/final")
    first, second = readers[0]
    expected = next(score for (model, test), score in scores.items() if model == "s0" and test.startswith("s0"))
    assert pv.Model(work).compare(first, second[0]).score == pytest.approx(expected, abs=0.3)
    assert results(work)["conditions"]["all"]["systems"]["final"]["identification_error"] < 0.15
