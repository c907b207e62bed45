"""What users have stored opens in every release, and gives no score once it is damaged.

The files were made once, from simulated voices. Never make them again.
"""

import io
import json
import shutil
import tracemalloc
import zipfile

import numpy as np
import pytest
from helpers import ROOT, mentions

import phasevox as pv

TEST = ROOT / "tests/format1/zoe.flac"


def opened(name, tmp_path):
    return shutil.copytree(ROOT / "tests" / name, tmp_path / "speakers")


def scores(speakers):
    speakers.enroll("new", [TEST])
    return {candidate.speaker: candidate.score for candidate in speakers.identify(TEST).candidates}


def test_format_1(tmp_path):
    speakers = pv.Speakers(opened("format1/speakers", tmp_path))
    assert speakers.enrolled() == [pv.Enrolled("Zoë", 2.38, 2), pv.Enrolled("ben", 2.62, 2)]
    assert scores(speakers) == pytest.approx({"Zoë": 3.080, "ben": -4.918, "new": 3.912}, abs=0.01)
    assert mentions(speakers.verify("Zoë", TEST).warnings, "0.2.0", "adapt")
    samples, rate = pv.read_audio(TEST)
    with pytest.raises(pv.InputError, match="no speech"):
        speakers.verify("Zoë", (np.random.default_rng(0).uniform(-0.1, 0.1, len(samples)), rate))


@pytest.mark.parametrize("name", ["trained", "adapted", "encoder"])
def test_format_2(tmp_path, name):
    speakers, expected = pv.Speakers(opened(f"format2/{name}", tmp_path)), ROOT / f"tests/format2/{name}.json"
    candidates = speakers.identify(TEST).candidates
    for candidate, then in zip(candidates, json.loads(expected.read_text()), strict=True):
        assert (candidate.speaker, candidate.enrolment_seconds) == (then["speaker"], then["enrolment_seconds"])
        assert candidate.score == pytest.approx(then["score"], abs=0.01)
    given = scores(speakers)
    assert max(given, key=given.get) == "new"


def test_a_detector_of_format_2():
    assert pv.Detector(ROOT / "tests/format2/detector.phasevox").detect(TEST).score == pytest.approx(-3.419, abs=0.01)


def saved(array):
    np.save(file := io.BytesIO(), array)
    return file.getvalue()


CHANGES = {  # of an array's file, inside a zip whose own checksums hold
    "another type": lambda content, array: content.replace(b"'<f", b"'<i", 1),
    "not a number": lambda content, array: saved(np.where(array == array.flat[0], np.nan, array)),
    "short": lambda content, array: saved(array[..., :-1]),
    "huge": lambda content, array: content.replace(b"'shape': (", b"'shape': (9999999999,", 1).replace(
        b" " * 11, b"", 1
    ),
}


@pytest.mark.parametrize("stored", ["format1/speakers", "format2/trained"])
@pytest.mark.parametrize("pattern", ["model.phasevox", "*.speaker"])
def test_damage_is_named_and_takes_no_memory(tmp_path, stored, pattern, rng):
    path = min(opened(stored, tmp_path).glob(pattern))
    original, before = path.read_bytes(), pv.Speakers(path.parent).identify(TEST)
    with zipfile.ZipFile(path) as bundle:
        members = {name: bundle.read(name) for name in bundle.namelist()}

    def packed(replaced):
        with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as bundle:
            for name, content in (members | replaced).items():
                bundle.writestr(name, content)
        return file.getvalue()

    def outcome(content):
        path.write_bytes(content)
        try:
            return pv.Speakers(path.parent).identify(TEST)
        except pv.InputError as error:
            return "named" if mentions(error, path, "damaged") else error

    assert outcome(packed({})) == before
    bomb = packed({"0.npy": saved(np.zeros(10**8, np.float16))})
    tracemalloc.start()
    assert outcome(bomb) == "named"
    for name in ("0.npy", "1.npy"):
        for what, change in CHANGES.items():
            assert outcome(packed({name: change(members[name], np.load(io.BytesIO(members[name])))})) == "named", what
    assert tracemalloc.get_traced_memory()[1] < 10**8
    tracemalloc.stop()
    assert outcome(original.replace(b"'<f4'", b"'<f2'", 1)) == outcome(original[:-30]) == "named"
    for place in [
        *rng.integers(len(original), size=15),
        *rng.integers(-900, 0, size=15),
    ]:  # its directory is at its end
        (content := bytearray(original))[place] ^= 1 << rng.integers(8)
        assert outcome(content) in ("named", before)
