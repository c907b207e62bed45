"""Coverage-guided fuzzing of the parsers that we wrote: `python tests/fuzz.py PARSER [libFuzzer options]`.

A parser must return or raise InputError. Needs `pip install atheris`.
"""

import contextlib
import io
import sys
import tempfile
from pathlib import Path

import atheris
import soundfile

with atheris.instrument_imports(include=["phasevox"]):
    from phasevox.engine import feature_config
    from phasevox.errors import InputError
    from phasevox.io import archive, audio, audio_source, dubm, lexicon, spreadsheet, text, trials
    from phasevox.store import model_file, speaker_set

SCRATCH = tempfile.TemporaryDirectory()
MATRIX = Path(SCRATCH.name, "matrix")
MATRIX.write_text("[\n 1 2\n 3 4 ]")
HEADER = b"\x04\x01\x00\x00\x00"
COMPRESSED = b"\0\0\0\0\0\0\x80?\x01\0\0\0\x01\0\0\0" + bytes(range(9))
SPEAKER = min(Path(__file__).parent.glob("format2/trained/*.speaker"))
MODEL = model_file.read_model(SPEAKER.parent / "model.phasevox")


def encoded(container):
    soundfile.write(file := io.BytesIO(), [0.5, -0.5] * 50, 8000, format=container)
    return file.getvalue()


def read_audio(path):
    with audio.open_file(path) as recording:
        recording[:]


def read_speaker(path):
    path.replace(path.with_name(SPEAKER.name))
    list(speaker_set.SpeakerSet(path.parent).voices(MODEL))


def read_locations(path):
    for _, line in text.read_lines(path):
        archive.split_location(line)
        audio_source.parse_entry(line)
        if "|" not in line:  # never run what a fuzzer wrote
            archive.Entry("key", f"{MATRIX}{line}", "").read(2)


PARSERS = {
    "archive": (
        archive.read_archive,
        [b"a \0BFM " + HEADER * 2 + b"abcd", b"a \0BCM " + COMPRESSED, b"a [\n 1 2\n 3 4 ]\nb [ 1 ]"],
    ),
    "dubm": (dubm.read_dubm, [b"<DiagGMM> <WEIGHTS> [ 1 ]\n<MEANS_INVVARS> [\n 1 ]\n<INV_VARS> [\n 1 ]\n</DiagGMM> "]),
    "location": (read_locations, [b":0[0:1,1:1]", b"sph2pipe -f wav -c 1 'a b' |", b"sox a -t wav -b 16 - remix 2 |"]),
    "manifest": (lambda path: list(spreadsheet.read_sheet(path, {"a": ["x"], "b": []}, ["b"])), [b'T\nA;b\n1;"2;"\n']),
    "trials": (
        trials.read_trials,
        [b"a b target\na c nontarget Y\n", b"1 a b\n0 a c", b'T\nmodel;test;side;key\n"a b";c;a;1'],
    ),
    "scores": (trials.read_scores, [b"a b 1.5\na c -2e3\n", b"0,5\ta\tb\n1\ta\tc", b"llr,model,test\n1,,b"]),
    "audio": (read_audio, [encoded(name) for name in ("WAV", "RF64", "W64", "AIFF", "NIST", "FLAC", "OGG", "MP3")]),
    "speaker": (read_speaker, [SPEAKER.read_bytes()]),
    "model": (model_file.read_model, [(SPEAKER.parent / "model.phasevox").read_bytes()]),
    "lexicon": (lexicon.read_lexicon, [b"A AH\nA(2) EY # note\n"]),
    "config": (feature_config.load_feature, [b"type: mfcc\ngrid: {length_ms: 20}\nnum_ceps: &a 9\ndither: *a\n"]),
}


def main(name, *options):
    parse, seeds = PARSERS[name]
    (corpus := Path(SCRATCH.name, "corpus")).mkdir()
    for number, seed in enumerate(seeds):
        (corpus / str(number)).write_bytes(seed)

    def attempt(content):
        (path := Path(SCRATCH.name, "input")).write_bytes(content)
        with contextlib.suppress(InputError):
            parse(path)

    atheris.Setup([sys.argv[0], *options, str(corpus)], attempt)
    atheris.Fuzz()


if __name__ == "__main__":
    main(*sys.argv[1:])
