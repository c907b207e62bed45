"""Each kind of audio file is read whole, whatever its name, or refused for its true cause."""

import os
import sys

import numpy as np
import pytest
import soundfile
from helpers import shell, speech, write_audio

import phasevox as pv
from phasevox.errors import InputError
from phasevox.io.audio import open_audio
from phasevox.io.audio_source import AudioFile, parse_entry

CLEAN = speech(syllables=30)
SECONDS = len(CLEAN) / 16000
DECLARING = [  # ffmpeg's options for files that say how long they are
    *("a.wav", "-rf64 always a.wav", "a.w64", "a.aiff", "a.caf", "a.au", "a.flac", "a.wv", "-c:a alac a.m4a"),
    *("a.mp3", "a.ogg", "a.opus", "a.spx", "a.webm", "a.mkv", "-movflags faststart a.m4a", "a.wma"),
    *("-c:a libmp3lame a.wav", "-ar 8000 -c:a g726 a.wav", "-c:a g722 a.wav", "-ar 8000 -c:a libgsm_ms a.wav"),
]
STREAMED = ["-ar 44100 -q:a 2 -write_xing 0 a.mp3", "a.aac", "-f webm - >a.webm", "-rf64 always -f wav - >a.wav"]


@pytest.fixture
def encode(ffmpeg, tmp_path):
    def encoded(options):
        write_audio(tmp_path / "clean.wav", CLEAN)
        shell(f"ffmpeg -v error -y -i clean.wav {options}", cwd=tmp_path)
        return (tmp_path / options.split()[-1].lstrip(">")).read_bytes()

    return encoded


@pytest.fixture
def seconds(tmp_path):
    def of(content, name="misnamed.wav"):
        (tmp_path / name).write_bytes(content)
        samples, rate = pv.read_audio(tmp_path / name)
        assert samples.std() * 32768 == pytest.approx(CLEAN.std(), rel=0.4)
        return pytest.approx(len(samples) / rate, rel=0.03)

    return of


def samples(entry):
    with open_audio(str(entry)) as recording:
        return recording[:]


@pytest.mark.parametrize("options", DECLARING + STREAMED)
def test_it_is_read_whole_under_any_name_and_a_cut_is_noticed(encode, seconds, options):
    content = encode(options)
    assert seconds(content) == SECONDS == seconds(content, "misnamed.mp3")
    if options in DECLARING:
        with pytest.raises(InputError, match="cut short"):
            seconds(content[: len(content) // 2 + 7])


@pytest.mark.parametrize("subtype", ["G721_32", "NMS_ADPCM_16", "NMS_ADPCM_32", "IMA_ADPCM", "MS_ADPCM"])
def test_a_telephone_coding_in_a_wav(tmp_path, subtype):
    decoded = samples(write_audio(tmp_path / "a.wav", CLEAN, subtype=subtype))
    assert np.corrcoef(decoded[: len(CLEAN)], CLEAN)[0, 1] > 0.95


@pytest.mark.parametrize(
    ("first", "second"),
    [("a.mp3", "-ar 44100 -ac 2 -write_id3v1 1 -metadata title=b a.mp3"), ("a.opus",) * 2, ("a.flac",) * 2],
)
def test_files_that_were_joined_are_all_read(encode, seconds, first, second):
    assert seconds(encode(first) + encode(second) + encode(first)) == 3 * SECONDS


def test_a_wav_that_holds_more_than_it_declares(encode, seconds):
    content = encode("-bitexact a.wav")
    assert seconds(content[:40] + (9000).to_bytes(4, "little") + content[44:]) == SECONDS  # its recorder crashed
    with pytest.raises(InputError, match="several WAV files"):
        seconds(2 * content)


@pytest.mark.parametrize("name", ["a.flac", "a.opus", "a.mp3"])
def test_a_hole_is_not_passed_over(encode, seconds, name, rng):
    content = bytearray(encode(name))
    content[len(content) // 2 : len(content) // 2 + 1000] = rng.bytes(1000)
    with pytest.raises(InputError, match="damaged"):
        seconds(content)


@pytest.mark.parametrize("flags", [(0, 0), (4, 4)])
def test_a_voice_note_may_end_its_stream_never_or_twice(encode, seconds, flags):
    *pages, before_last, last = (bytearray(b"OggS" + page) for page in encode("a.opus").split(b"OggS")[1:])
    for page, flag in zip((before_last, last), flags):
        page[5], page[22:26], checksum = flag, bytes(4), 0
        for bit in np.unpackbits(np.frombuffer(page, np.uint8)).tolist():
            checksum = (checksum << 1) % 2**32 ^ (0x04C11DB7 if bit != checksum >> 31 else 0)
        page[22:26] = checksum.to_bytes(4, "little")
    assert seconds(b"".join([*pages, before_last, last])) == SECONDS


def test_amr_keeps_its_time_through_frames_of_silence(tmp_path, rng):
    sound, comfort_noise, nothing = b"\x3c" + rng.bytes(31), b"\x44" + rng.bytes(5), b"\x7c"
    (tmp_path / "a.amr").write_bytes(b"#!AMR\n" + 5 * (10 * sound + comfort_noise + 9 * nothing))
    assert len(samples(tmp_path / "a.amr")) == 100 * 160


def test_asvspoofs_flac_is_read_as_ffmpeg_reads_it(shared, ffmpeg, tmp_path):
    files = sorted(shared.glob("corpora/ASVspoof2019/**/*.flac"))
    assert [len(samples(path)) for path in files] == [soundfile.info(path).frames for path in files]
    for path in files[::40]:
        shell(f"ffmpeg -v error -y -i {path} {tmp_path}/a.wav")
        np.testing.assert_array_equal(samples(path), samples(tmp_path / "a.wav"))


@pytest.mark.parametrize("options", ["-ar 44100 -b:a 48k a.m4a", "a.opus"])
def test_sides_that_differ_by_coding_noise_are_one_but_a_call_is_two(encode, seconds, options, tmp_path):
    assert seconds(encode(f"-ac 2 {options}")) == SECONDS
    write_audio(tmp_path / "other.wav", np.resize(speech(1), len(CLEAN)) // 10)
    with pytest.raises(InputError, match="2 channels that differ"):
        seconds(encode(f"-i other.wav -filter_complex amerge {options}"))


def test_a_playlist_is_not_followed(tmp_path):
    write_audio(tmp_path / "other.wav", CLEAN)
    (tmp_path / "a.m4a").write_text("ffconcat version 1.0\nfile other.wav\n")
    with pytest.raises(InputError, match="not audio"):
        samples(tmp_path / "a.m4a")


@pytest.mark.parametrize(
    ("options", "pipe"),
    [
        ("-c:a flac a.mkv", "ffmpeg -i {}/a.mkv -f wav - |"),
        ("-c:a alac a.m4a", "ffmpeg -v 8 -i {}/a.m4a -f wav -acodec pcm_s16le -|"),
        ("a.wav", "sox {}/a.wav -t wav - |"),
        ("-ar 8000 a.gsm", "sox {}/a.gsm -t wav - |"),
    ],
)
def test_the_usual_pipes_need_no_program(encode, options, pipe, tmp_path, monkeypatch):
    encode(options)
    monkeypatch.setenv("PATH", "")
    with open_audio(pipe.format(tmp_path)) as recording:
        assert len(recording) / recording.rate == pytest.approx(SECONDS, abs=0.03)


def test_a_pipe_is_run_if_only_its_program_knows_the_format(tmp_path, monkeypatch):
    (tmp_path / "a.odd").write_bytes(b"a format of its own")
    (tmp_path / "sox").write_text(f"#!/bin/sh\ncat {write_audio(tmp_path / 'a.wav', CLEAN)}")
    (tmp_path / "sox").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.defpath}")
    np.testing.assert_array_equal(samples(f"sox {tmp_path}/a.odd -t wav - |"), CLEAN)


def test_an_archive_of_kaldis_wav_copy(kaldi, tmp_path):
    for name, values in {"a": CLEAN[::-1], "b": CLEAN}.items():
        write_audio(tmp_path / f"{name}.wav", values)
    shell(f"printf 'a a.wav\\nb b.wav\\n' | wav-copy scp:- ark,scp:{tmp_path}/wav.ark,wav.scp", cwd=tmp_path)
    entry = (tmp_path / "wav.scp").read_text().split()[-1]
    np.testing.assert_array_equal(samples(entry), CLEAN)
    assert parse_entry(entry).entry() == entry
    with pytest.raises(InputError, match="no WAV starts at byte 9"):
        samples(f"{tmp_path}/wav.ark:9")


def test_an_entry_for_kaldi_goes_by_what_the_file_holds(tmp_path):
    programs = {("NIST", "PCM_16"): "sph2pipe", ("FLAC", "PCM_16"): "flac", ("WAV", "FLOAT"): "ffmpeg"}
    for (container, subtype), program in (programs | {("WAVEX", "PCM_16"): f"{tmp_path}/SA1.WAV"}).items():
        path = write_audio(tmp_path / "SA1.WAV", CLEAN / 32768, format=container, subtype=subtype)
        entry = AudioFile(path).entry()
        assert entry.split()[0] == program
        np.testing.assert_allclose(samples(entry), CLEAN, atol=1)


def test_a_wav_does_not_import_ffmpegs_libraries(tmp_path):
    program = "import sys, phasevox; phasevox.read_audio(sys.argv[1]); print('av' in sys.modules)"
    for name, imported in {"a.wav": "False", "a.flac": "True"}.items():
        assert shell(f'{sys.executable} -c "{program}" {write_audio(tmp_path / name, CLEAN)}').strip() == imported
