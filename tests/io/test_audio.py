"""Audio as users really have it: each file gives the clean file's samples, or a clear error."""

import resource
import shlex
import struct
from pathlib import Path

import numpy as np
import pytest
import scipy.signal
import soundfile
from helpers import ROOT, assert_same, mentions, read_scp, refusal, run, shell, speech, write_audio, write_lists
from hypothesis import given
from hypothesis import strategies as st

from phasevox.errors import InputError
from phasevox.io.audio import open_audio
from phasevox.io.audio_source import AudioFile, parse_entry

CLEAN = speech() & ~255  # so that eight bits hold the same values


def samples(entry, channel=None):
    with open_audio(str(entry), channel) as recording:
        return recording[:]


@pytest.fixture
def wav(tmp_path):
    return write_audio(tmp_path / "clean.wav", CLEAN)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        *(("a.wav", {"subtype": subtype}) for subtype in ("PCM_U8", "PCM_24", "PCM_32", "FLOAT", "DOUBLE")),
        ("a.wav", {"format": "WAVEX"}),
        ("a.flac", {"subtype": "PCM_24"}),
        ("a.sph", {"format": "NIST", "endian": "BIG"}),
        ("a.sph", {"format": "NIST", "endian": "LITTLE"}),
    ],
)
def test_any_lossless_coding_gives_the_same_samples(tmp_path, name, options):
    values = CLEAN / 32768 if options.get("subtype") in ("FLOAT", "DOUBLE") else CLEAN
    path = write_audio(tmp_path / name, values, **options)
    np.testing.assert_array_equal(samples(path), CLEAN)
    np.testing.assert_array_equal(samples(AudioFile(path).entry()), CLEAN)


@pytest.mark.parametrize("size", [0, 0x7FFFF000, 0x7FFFFFFF, 0xFFFFFFFF])
def test_a_piped_wav_may_have_a_placeholder_size(wav, size):
    content = wav.read_bytes()
    wav.write_bytes(
        b"RIFF" + struct.pack("<I", min(size + 36, 2**32 - 1)) + content[8:40] + struct.pack("<I", size) + content[44:]
    )
    np.testing.assert_array_equal(samples(wav), CLEAN)
    np.testing.assert_array_equal(samples(f"cat {wav} |"), CLEAN)


def test_extra_chunks_are_not_samples(wav):
    content, chunk = wav.read_bytes(), b"note" + struct.pack("<I", 3) + b"abc\0"
    body = content[8:36] + chunk + content[36:] + chunk
    wav.write_bytes(b"RIFF" + struct.pack("<I", len(body)) + body)
    np.testing.assert_array_equal(samples(wav), CLEAN)


def test_every_sphere_coding_decodes_exactly(shared):
    files = sorted((shared / "corpora/sphere").glob("*.sph"))
    assert len(files) == 7
    for path in files:
        expected = soundfile.read(
            path.with_name(path.stem.removesuffix("_shn") + ".wav"), dtype="int16", always_2d=True
        )[0]
        for channel, column in enumerate(expected.T, 1):
            np.testing.assert_array_equal(
                samples(f"/no/such/sph2pipe -f wav -p -c {channel} {shlex.quote(str(path))} |"), column
            )


def test_damaged_or_unknown_sphere_is_refused(shared, tmp_path):
    content = (shared / "corpora/sphere/123_1pcle_shn.sph").read_bytes()
    for damaged in (content[: len(content) // 2], content.replace(b"embedded-shorten", b"embedded-wavpack")):
        (tmp_path / "a.sph").write_bytes(damaged)
        with pytest.raises(InputError, match=r"cannot be decoded|cut short"):
            samples(tmp_path / "a.sph")


def test_a_file_that_is_cut_short_is_named(tmp_path):
    path = write_audio(tmp_path / "a.sph", np.tile(CLEAN, 4), format="NIST")
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    said = refusal("steps/make_feats.py", write_lists(tmp_path / "data", wav_scp={"utt": path}), tmp_path / "out")
    assert mentions(said, "utt cannot be read", "wav.scp:1", "a.sph", "cut short")


@pytest.mark.parametrize("name", ["a.ogg", "a.mp3", "a.m4a"])
def test_lossy_audio_is_read_and_noted(tmp_path, wav, name, ffmpeg):
    shell(f"ffmpeg -v error -i {wav} -b:a 64k {tmp_path / name}")
    assert np.corrcoef(samples(tmp_path / name)[: len(CLEAN)], CLEAN)[0, 1] > 0.99
    data = write_lists(tmp_path / "data", wav_scp={"a": AudioFile(tmp_path / name).entry(), "b": wav})
    assert "1 utterances of the data set are lossy" in run("steps/make_feats.py", data, tmp_path / "out").stderr


def test_flac_from_a_pipe_has_no_length_in_its_header(wav, ffmpeg):
    np.testing.assert_array_equal(samples(f"ffmpeg -v error -i {wav} -f flac - |"), CLEAN)


def test_channels(tmp_path):
    np.testing.assert_array_equal(samples(write_audio(tmp_path / "same.wav", np.c_[CLEAN, CLEAN])), CLEAN)
    stereo = write_audio(tmp_path / "stereo.wav", np.c_[CLEAN[::-1], CLEAN])
    np.testing.assert_array_equal(samples(stereo, 2), CLEAN)
    np.testing.assert_array_equal(samples(AudioFile(stereo, channel=2).entry(), 1), CLEAN)
    with pytest.raises(InputError, match=r"2 channels that differ.*--channel"):
        samples(stereo)
    with pytest.raises(InputError, match=r"channel 3 was chosen \(--channel\), but it has 2"):
        samples(stereo, 3)


@given(
    st.text(st.characters(exclude_characters="\0\r\n/", exclude_categories=["Cs"]), min_size=1),
    st.sampled_from([".wav", ".flac", ".sph", ".mp3", ".m4a"]),
    st.sampled_from([None, 1, 2, 3]),
)
def test_no_file_name_becomes_shell_code(name, suffix, channel):
    file = AudioFile(Path("/audio", f"x{name}{suffix}"), channel)
    assert parse_entry(file.entry()) == file


@pytest.mark.parametrize(
    "entry", ["flac -c -d -s $HOME/a.flac |", "flac -cds a.flac | sox - -t wav - |", "flac -cds *.flac |"]
)
def test_a_command_that_needs_a_shell_gets_one(entry):
    assert parse_entry(entry) == entry[:-2]


def test_every_unreadable_utterance_is_named_and_stops_the_step_unless_asked(tmp_path, wav):
    (tmp_path / "cut.wav").write_bytes(wav.read_bytes()[:10044])
    entries = {
        "absent": tmp_path / "nothing.wav",
        "cut": tmp_path / "cut.wav",
        "failed": f"sh -c 'cat {wav}; exit 3' |",
        "good": wav,
        "low": write_audio(tmp_path / "low.wav", CLEAN, 8000),
        "nan": write_audio(tmp_path / "nan.wav", np.full(999, np.nan), subtype="FLOAT"),
        "text": __file__,
    }
    data, out = write_lists(tmp_path / "data", wav_scp=entries), tmp_path / "out"
    lines = refusal("steps/make_feats.py", data, out).splitlines()
    assert mentions(lines[0], "absent", "wav.scp:1", "nothing.wav", "No such file")
    assert mentions(lines[1], "cut", "wav.scp:2", 2 * len(CLEAN), 10000)
    assert mentions(lines[2], "failed", "wav.scp:3", "exit status 3")
    assert mentions(lines[3], "low", "wav.scp:5", "8000 Hz", "16000 Hz")
    assert mentions(lines[4], "nan", "NaN")
    assert mentions(lines[5], "text", "not audio")
    assert not (out / "feats.scp").exists()
    assert "6 left out" in run("steps/make_feats.py", "--skip-unreadable", data, out).stderr
    assert list(read_scp(out / "feats.scp")) == ["good"]


def test_utterances_without_speech_are_named_and_change_no_other(tmp_path, wav):
    empty = {
        name: write_audio(tmp_path / f"{name}.wav", np.zeros(size, np.int16))
        for name, size in [("none", 0), ("short", 99), ("silent", 9999)]
    }
    run("steps/make_feats.py", write_lists(tmp_path / "clean", wav_scp={"good": wav}), tmp_path / "expected")
    said = run(
        "steps/make_feats.py", write_lists(tmp_path / "data", wav_scp={"good": wav, **empty}), tmp_path / "out"
    ).stderr
    assert mentions(
        said, "none has no samples", "short is shorter than one frame", "silent has no frame of speech", "3 left out"
    )
    assert_same(read_scp(tmp_path / "out/feats.scp"), read_scp(tmp_path / "expected/feats.scp"))
    assert "none of its 3" in refusal(
        "steps/make_feats.py", write_lists(tmp_path / "bad", wav_scp=empty), tmp_path / "no"
    )


def test_a_higher_rate_is_resampled_without_moving_the_phase(tmp_path, wav):
    high = write_audio(
        tmp_path / "high.wav", scipy.signal.resample_poly(CLEAN / 32768, 441, 160), 44100, subtype="FLOAT"
    )
    data = write_lists(tmp_path / "data", wav_scp={"clean": wav, "high": high})
    assert (
        "1 resampled"
        in run("steps/make_feats.py", "--config", ROOT / "conf/relative_phase.yaml", data, tmp_path / "out").stderr
    )
    features = read_scp(tmp_path / "out/feats.scp")
    assert np.median(np.abs(features["clean"] - features["high"])) < 1e-3


def sparse_wav(path, rate, seconds):
    """Speech at the start and end of a silence that takes no disk."""
    size = 2 * rate * seconds
    header = struct.pack(
        "<4sI4s4sIHHIIHH4sI", b"RIFF", size + 36, b"WAVE", b"fmt ", 16, 1, 1, rate, 2 * rate, 2, 16, b"data", size
    )
    with path.open("wb") as file:
        file.write(header + CLEAN.tobytes())
        file.seek(44 + size - 2 * len(CLEAN))
        file.write(CLEAN.tobytes())
    return path


def capped():
    resource.setrlimit(resource.RLIMIT_AS, (600 * 2**20, 600 * 2**20))


def test_three_hours_take_less_memory_than_their_samples(tmp_path):
    data = write_lists(tmp_path / "data", wav_scp={"long": sparse_wav(tmp_path / "long.wav", 48000, 3 * 3600)})
    assert "1079998 frames" in run("steps/make_feats.py", data, tmp_path / "out", preexec_fn=capped).stderr


def test_recordings_past_the_limits_are_refused(tmp_path):
    entries = {
        "long": sparse_wav(tmp_path / "long.wav", 16000, 25 * 3600),
        "odd": write_audio(tmp_path / "odd.wav", CLEAN, 44101),
    }
    said = refusal(
        "steps/make_feats.py", write_lists(tmp_path / "data", wav_scp=entries), tmp_path / "out", preexec_fn=capped
    )
    assert mentions(said, "limit of 24 hours", "44101 Hz")


def test_a_recording_is_decoded_once_however_many_segments_it_has(tmp_path, wav):
    segments = {f"s-{n:03}": f"reco {n / 100} {n / 100 + 0.5}" for n in range(100)}
    data = write_lists(tmp_path / "data", wav_scp={"reco": f"echo >>{tmp_path}/calls; cat {wav} |"}, segments=segments)
    run("steps/make_feats.py", "--nj", 4, data, tmp_path / "out")
    assert (tmp_path / "calls").read_text() == "\n"
    write_lists(data, wav_scp={"reco": wav}, segments={"s-1": "reco 0 -1", "s-2": "reco 1 9"})
    assert mentions(
        refusal("steps/make_feats.py", data, tmp_path / "out"), "s-2", "segments:2", "outside its recording"
    )
