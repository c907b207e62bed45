import os
import struct
import subprocess
import sys

import numpy as np
import pytest
from helpers import assert_same, mentions, read_scp, shell
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from phasevox.errors import InputError
from phasevox.io.archive import Entry, open_archive, read_archive, write_archive
from phasevox.io.dubm import read_dubm, write_dubm
from phasevox.models.gmm import Gmm

KEYS = st.text(st.characters(categories=["L", "N", "P", "S"]), min_size=1, max_size=8)
VALUES = arrays(
    st.sampled_from(["f4", "f8"]), array_shapes(max_dims=2), elements={"allow_nan": False, "allow_infinity": False}
)
MATRIX = np.arange(20, dtype=np.float32).reshape(5, 4)


@given(entries=st.dictionaries(KEYS, VALUES, min_size=1, max_size=4))
def test_round_trip(tmp_path_factory, entries):
    path = tmp_path_factory.getbasetemp() / "round trip [1]:2.ark"
    with open_archive(path) as archive:
        locations = {key: archive.write(key, values) for key, values in entries.items()}
    assert_same(read_archive(path), entries)
    for key, values in entries.items():
        np.testing.assert_array_equal(Entry(key, locations[key], "").read(values.ndim), values, strict=True)


@given(st.binary(max_size=40), st.sampled_from([b"k \0BFM ", b"k \0BDV ", b"k \0BCM ", b"k \0BCM2 ", b"k [", b""]))
def test_any_bytes_give_finite_values_or_a_clear_error(tmp_path_factory, tail, head):
    path = tmp_path_factory.getbasetemp() / "noise.ark"
    path.write_bytes(head + tail)
    try:
        entries, message = read_archive(path), ""
    except InputError as error:
        entries, message = {}, str(error)
    assert all(np.isfinite(values).all() for values in entries.values())
    assert not message or message.startswith(str(path))


def test_every_encoding_mixed_in_one_archive_reads_as_kaldi_reads_it(kaldi, tmp_path, rng):
    forms = {"cm": (2, "ark"), "cm2": (3, "ark"), "cm3": (5, "ark"), "text": (None, "ark,t")}
    with (tmp_path / "mixed.ark").open("wb") as mixed:
        for name, (method, form) in forms.items():
            write_archive(
                tmp_path / "one.ark",
                {name: rng.normal(3, 10, (50, 7)), f"{name}-empty": np.empty((0, 0))}
                if not method
                else {name: rng.normal(3, 10, (50, 7))},
            )
            shell(
                f"copy-feats {f'--compress --compression-method={method}' * bool(method)} ark:one.ark {form}:out.ark",
                cwd=tmp_path,
            )
            mixed.write((tmp_path / "out.ark").read_bytes())
        mixed.write((tmp_path / "one.ark").read_bytes().replace(b"text", b"dble"))
    assert all(token in (tmp_path / "mixed.ark").read_bytes() for token in (b"CM ", b"CM2 ", b"CM3 ", b"DM ", b"["))
    shell("copy-feats ark:mixed.ark ark:plain.ark", cwd=tmp_path)
    ours, theirs = read_archive(tmp_path / "mixed.ark"), read_archive(tmp_path / "plain.ark")
    assert_same(
        {key: matrix.ravel() for key, matrix in ours.items()},
        {key: matrix.ravel() for key, matrix in theirs.items()},
        atol=1e-4,
    )


def test_kaldi_reads_our_compression_which_loses_no_more_than_its_own(kaldi, tmp_path, rng):
    matrices = {"a": rng.normal(0, [1, 30, 0], (300, 3)), "one-row": np.ones((1, 3))}
    write_archive(tmp_path / "plain.ark", matrices)
    with open_archive(tmp_path / "ours.ark") as archive:
        for key, matrix in matrices.items():
            archive.write(key, matrix, compress=True)
    shell("copy-feats ark:ours.ark ark:read.ark; copy-feats --compress ark:plain.ark ark:theirs.ark", cwd=tmp_path)
    ours, read, theirs = (read_archive(tmp_path / f"{name}.ark") for name in ("ours", "read", "theirs"))
    assert_same(ours, read, atol=1e-4)
    assert_same(ours, matrices, atol=1)
    assert np.std(ours["a"] - matrices["a"]) < 1.1 * np.std(theirs["a"] - matrices["a"])


def test_kaldi_reads_our_compressed_vectors_as_rows_and_our_bytes_exactly(kaldi, tmp_path, rng):
    vector, octets = rng.standard_normal(500), np.arange(256, dtype=np.uint8).reshape(4, -1)
    with open_archive(tmp_path / "ours.ark") as archive:
        archive.write("vector", vector, compress=True)
        archive.write("octets", octets)
    shell("copy-matrix ark:ours.ark ark:read.ark", cwd=tmp_path)
    for name in ("ours", "read"):
        assert_same(read_archive(tmp_path / f"{name}.ark"), {"vector": vector[None], "octets": octets}, atol=1e-4)


def test_ranges_and_pipes_read_as_kaldi_reads_them(kaldi, tmp_path):
    with open_archive(tmp_path / "a.ark") as archive:
        at = archive.write("a", MATRIX)
    lines = [f"{at}[1:2]", f"{at}[1:2,0:0]", f"{at}[:,2:3]", f"{at}[3:6]", f"copy-matrix {at} - |"]
    (tmp_path / "a.scp").write_text("".join(f"{n} {line}\n" for n, line in enumerate(lines)))
    shell("copy-feats scp:a.scp ark:out.ark", cwd=tmp_path)
    assert_same(read_scp(tmp_path / "a.scp"), read_archive(tmp_path / "out.ark"))


def header(rows, columns):
    return b"a \0BFM " + struct.pack("<bibi", 4, rows, 4, columns)


@pytest.mark.parametrize(
    ("content", "location", "cause"),
    [
        (header(5, 4) + MATRIX.tobytes()[:-1], ":2", "cut short"),
        (header(5, 4)[:-2], ":2", "cut short"),
        (header(2**31 - 1, 2**31 - 1), ":2", "the limit is"),
        (header(-1, 4), ":2", "the limit is"),
        (header(2**20, 100), ":2", "cut short"),
        (header(5, 4) + MATRIX.tobytes(), ":9", "rewritten"),
        (header(5, 4) + MATRIX.tobytes(), ":2[2:9]", "does not fit"),
        (header(1, 1) + struct.pack("<f", np.inf), ":2", "NaN or infinity"),
        (b"a  [ 1 2 ]\n", ":2", "a vector where a matrix is expected"),
        (b"a  [\n 1 2\n 3 ]\n", ":2", "differ in length"),
        (b"a  [\n 1 2\n", ":2", "cut short"),
        (b"", "x:2", "No such file"),
    ],
)
def test_a_bad_entry_is_named_with_its_line_archive_and_cause(tmp_path, content, location, cause):
    (tmp_path / "a.ark").write_bytes(content)
    (tmp_path / "a.scp").write_text(f"\nutt {tmp_path}/a.ark{location}\n")
    with pytest.raises(InputError) as error:
        read_scp(tmp_path / "a.scp")
    assert mentions(error.value, "a.scp:2", "utt", "a.ark", cause)


def test_a_dubm_round_trips_and_a_damaged_one_is_refused(tmp_path, rng):
    gmm, path = Gmm(np.array([0.25, 0.75]), rng.normal(size=(2, 3)), rng.uniform(1, 2, (2, 3))), tmp_path / "final.dubm"
    write_dubm(path, gmm)
    np.testing.assert_allclose(read_dubm(path).as_matrix(), gmm.as_matrix(), rtol=1e-6)
    content = path.read_bytes()
    for size in range(len(content) - 1):
        path.write_bytes(content[:size])
        with pytest.raises(InputError, match="not a usable diagonal GMM"):
            read_dubm(path)


def test_writing_prints_nothing_and_leaves_the_environment_alone(tmp_path):
    code = (
        "import os, pathlib, numpy; before = dict(os.environ); from phasevox.io.archive import write_archive;"
        "write_archive(pathlib.Path('a.ark'), {'a': numpy.ones(2)}); assert dict(os.environ) == before"
    )
    environment = {name: value for name, value in os.environ.items() if name != "KALDI_ROOT"}
    done = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, env=environment, capture_output=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")
