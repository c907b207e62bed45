"""Decisions on real speech that a model never met: pauses, shared conditions, new people and a reference."""

import itertools
import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
import soundfile
from helpers import ROOT, mentions, refusal, run, write_audio
from scipy.signal import fftconvolve, resample_poly

import phasevox as pv

RATE = 16000


def chapters(reader):
    return [sorted(chapter.glob("*.flac")) for chapter in sorted(reader.iterdir())]


def samples_of(path):
    return soundfile.read(path, dtype="float32")[0]


@pytest.fixture(scope="module")
def readers(shared):
    """12 to train on, 8 as a reference, and 16 new ones."""
    others, new = (sorted((shared / "corpora/LibriSpeech" / part).iterdir()) for part in ("dev-other", "dev-clean"))
    return others[:12], others[12:], new


@pytest.fixture(scope="module")
def model(readers, tmp_path_factory):
    """The README's quick start, with no background."""
    top = tmp_path_factory.mktemp("quick start")
    for reader in readers[0]:
        for session, paths in enumerate(chapters(reader)):
            (folder := top / f"recordings/{reader.name}/{session}").mkdir(parents=True)
            for path in paths[:4]:
                shutil.copy(path, folder)
    run("run.sh", "ntt", "--corpus", "folder", "--corpus-dir", "recordings", cwd=top)
    return pv.Model(top / "work/ntt-folder")


def enrolled(directory, model, people, change=samples_of):
    speakers = pv.Speakers(directory, model)
    for reader in people:
        speakers.enroll(reader.name, [(change(path), RATE) for path in chapters(reader)[0][:4]])
    return speakers


def names(speakers, people):
    """Whose each test is, and whom it is taken for."""
    return [(reader.name, speakers.identify(path).speaker) for reader in people for path in chapters(reader)[1][:3]]


def pairs(model, people, change):
    """Each person against themselves, and against the next; both sides are changed alike."""
    sides = [[[(change(path), RATE) for path in paths[:3]] for paths in chapters(reader)] for reader in people]
    targets = [model.compare(first, second[0]) for first, second in sides]
    return targets, [model.compare(first, second[0]) for (first, _), (_, second) in itertools.pairwise(sides)]


def test_the_quick_start_names_new_people_and_its_own_but_not_strangers(model, readers, tmp_path):
    trained, _, new = readers
    speakers = enrolled(tmp_path / "new", model, new[:8])
    given = names(speakers, new[:8])
    assert all(name in (truth, None) for truth, name in given)
    assert np.mean([name == truth for truth, name in given]) >= 0.6
    assert sum(name is not None for _, name in names(speakers, new[8:])) <= 1

    speakers = enrolled(tmp_path / "trained", model, trained[:4])
    assert np.mean([name == truth for truth, name in names(speakers, trained[:4])]) >= 0.6
    assert not any(name for _, name in names(speakers, new[:4]))


def test_a_score_depends_on_the_speech_alone(model, readers, tmp_path, rng):
    (enrolment, _), (test, *_) = (paths[:2] for paths in chapters(readers[0][0]))
    plain = model.compare(enrolment, test)
    speakers = pv.Speakers(tmp_path / "set", model)
    for name in (readers[0][0].name, readers[0][1].name, "new"):
        speakers.enroll(name, enrolment)
        assert speakers.verify(name, test).score == pytest.approx(plain.score, abs=1e-6)

    time = np.arange(6 * RATE) / RATE
    ringback = 0.1 * (np.sin(2 * np.pi * 440 * time) + np.sin(2 * np.pi * 480 * time)) * (time < 2)
    for sound in (ringback, 1e-3 * rng.standard_normal(len(time))):
        padded = [(np.concatenate([sound, samples_of(path), sound]), RATE) for path in (enrolment, test)]
        assert model.compare(*padded).score == pytest.approx(plain.score, abs=0.02)
        with pytest.raises(pv.InputError, match="no speech"):
            speakers.enroll("a sound", (sound, RATE))


def test_8_khz_is_heard_alike_whatever_the_header_says(model, readers):
    narrow = [resample_poly(samples_of(paths[0]), 1, 2) for paths in chapters(readers[2][0])]
    results = [model.compare(*((resample_poly(side, up, 1), 8000 * up) for side in narrow)) for up in (1, 2, 6)]
    for result in results:
        assert result.score == pytest.approx(results[0].score, abs=0.005)
        assert mentions(result.doubts, "enrolment is unlike", "test is unlike", "telephone bandwidth")


@pytest.mark.parametrize("condition", ["line", "noise", "room"])
def test_strangers_who_share_a_condition_are_not_accepted(model, readers, condition, rng):
    response = rng.standard_normal(8000) * 10 ** (-3 * np.arange(8000) / 8000) / 20
    change = {
        "line": lambda samples: resample_poly(resample_poly(samples, 1, 2), 2, 1),
        "noise": lambda samples: samples + rng.standard_normal(len(samples)) * samples.std() / 10**0.5,
        "room": lambda samples: fftconvolve(samples, np.append(1, response)) / 2,
    }[condition]
    targets, impostors = pairs(model, readers[2][:8], lambda path: change(samples_of(path)))
    assert not any(result.accepted for result in impostors)
    assert {result.verdict for result in impostors} == {"cannot tell"}
    assert all("phasevox adapt" in result.advice[0] for result in impostors)
    assert sum(result.accepted for result in targets) >= 2


def test_several_voices_are_flagged_and_a_stretch_can_be_chosen(model, readers, tmp_path):
    first, second = (np.concatenate([*map(samples_of, chapters(readers[2][n])[1])])[: 12 * RATE] for n in (0, 1))
    both = write_audio(tmp_path / "both.wav", np.concatenate([first, second]))
    speakers = enrolled(tmp_path / "set", model, readers[2][:2])

    def identify(*options):
        return json.loads(run("steps/identify.py", "--json", *options, tmp_path / "set", both).stdout)

    assert mentions(identify()["warnings"], "several voices", "--start", "not calibrated")
    chosen = identify("--start", 12)
    assert "several voices" not in str(chosen)
    assert chosen["candidates"][0]["speaker"] == readers[2][1].name
    assert chosen["candidates"][0]["score"] == pytest.approx(speakers.identify((second, RATE)).candidates[0].score)
    assert "several voices" in speakers.enroll("both", both).warnings[0]
    assert speakers.verify("both", both).verdict == "cannot tell"
    assert "lasts 24.00 s" in refusal("steps/identify.py", "--start", 30, tmp_path / "set", both)


def test_adapt_fits_a_reference_and_gives_ratios_with_intervals(model, readers, tmp_path):
    (reference := tmp_path / "reference").mkdir()
    adapt = "steps/adapt.py", "--model", model.path, reference, (out := tmp_path / "case.phasevox")
    for number, reader in enumerate(readers[1]):
        if number == 4:
            assert "has 4 people, and a reference needs 5" in refusal(*adapt)
        for session, paths in enumerate(chapters(reader)):
            (reference / f"{reader.name}/{session}").mkdir(parents=True)
            for path in paths[:3]:
                shutil.copy(path, reference / f"{reader.name}/{session}")
    check = json.loads(run(*adapt, "--json").stdout)
    assert (check["people"], check["recordings"], check["is_calibrated"]) == (8, 48, True)
    assert check["eer"] < 0.2
    assert check["min_cllr"] < check["cllr"] < 0.8
    assert (tmp_path / "case.tippett.png").read_bytes().startswith(b"\x89PNG")
    assert "--force" in refusal(*adapt)

    targets, impostors = pairs(pv.Model(out), readers[2][:8], samples_of)
    assert not any(result.accepted for result in impostors)
    assert np.median([result.score for result in impostors]) < 0 < np.median([result.score for result in targets])
    quoted = [result for result in targets + impostors if result.likelihood_ratio]
    assert quoted
    for result in quoted:
        assert result.likelihood_ratio_interval[0] < result.likelihood_ratio < result.likelihood_ratio_interval[1]


def test_a_reference_of_one_recording_each_gives_decisions_but_no_ratios(model, readers, tmp_path):
    (data := tmp_path / "data").mkdir()
    (data / "wav.scp").write_text("".join(f"{reader.name} {chapters(reader)[0][0]}\n" for reader in readers[1]))
    (data / "utt2spk").write_text("".join(f"{reader.name} {reader.name}\n" for reader in readers[1]))
    check = pv.adapt(model, data, tmp_path / "case.phasevox")
    assert (check.is_calibrated, check.eer) == (False, None)
    targets, impostors = pairs(pv.Model(tmp_path / "case.phasevox"), readers[2][:5], samples_of)
    assert [any(result.accepted for result in results) for results in (targets, impostors)] == [True, False]
    assert mentions(targets[0].warnings, "no likelihood ratios")


def test_memory_does_not_grow_with_a_recording(model, readers, tmp_path):
    enrolled(tmp_path / "set", model, readers[2][:1])
    minute = np.resize(np.concatenate([*map(samples_of, chapters(readers[2][0])[1])]), 60 * RATE)
    measure = "import resource as r, subprocess as s, sys; s.run(sys.argv[1:]); print(r.getrusage(-1).ru_maxrss)"

    def verify(minutes):
        with soundfile.SoundFile(path := tmp_path / "long.wav", "w", RATE, 1) as file:
            for _ in range(minutes):
                file.write(minute)
        line = [sys.executable, "-c", measure, ROOT / "steps/verify.py", tmp_path / "set", readers[2][0].name, path]
        done = subprocess.run(line, capture_output=True, text=True, check=True)
        assert mentions(done.stdout + done.stderr, readers[2][0].name, "spread evenly over it")
        return int(done.stdout.split()[-1])

    assert verify(75) < 1.2 * verify(15)
