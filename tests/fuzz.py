"""Coverage-guided fuzzing of the parsers that we wrote: `python tests/fuzz.py PARSER [libFuzzer options]`.

A parser must return or raise InputError. Needs `pip install atheris`.
"""

import contextlib
import sys
import tempfile
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["phasevox"]):
    from phasevox.errors import InputError
    from phasevox.io import archive, audio_source, dubm, lexicon, spreadsheet, text, trials
    from phasevox.pipeline import kaldi_conf

SCRATCH = tempfile.TemporaryDirectory()
MATRIX = Path(SCRATCH.name, "matrix")
MATRIX.write_text("[\n 1 2\n 3 4 ]")
HEADER = b"\x04\x01\x00\x00\x00"
COMPRESSED = b"\0\0\0\0\0\0\x80?\x01\0\0\0\x01\0\0\0" + bytes(range(9))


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
    "trials": (trials.read_trials, [b"a b target\na c nontarget Y\n"]),
    "scores": (trials.read_scores, [b"a b 1.5\na c -2e3\n"]),
    "lexicon": (lexicon.read_lexicon, [b"A AH\nA(2) EY # note\n"]),
    "config": (kaldi_conf.load_feature, [b"type: mfcc\ngrid: {length_ms: 20}\nnum_ceps: &a 9\ndither: *a\n"]),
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
