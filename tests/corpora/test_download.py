"""--download, against a server on loopback."""

import functools
import hashlib
import http.server
import io
import os
import tarfile
import threading

import numpy as np
import pytest
import soundfile
from helpers import mentions, refusal, run

PARTS = {"dev-clean": (12, "12"), "dev-other": (12, "3"), "test-other": (12, "4"), "train-clean-5": (31, "5")}


def publish(top, part, extra=None):
    resource, readers = PARTS[part]
    soundfile.write(flac := io.BytesIO(), np.zeros(48000, np.int16), 16000, format="FLAC")
    files = {f"LibriSpeech/{part}/{who}/{c}/{who}-{c}-0000.flac": flac.getvalue() for who in readers for c in "67"}
    files["LibriSpeech/SPEAKERS.TXT"] = b"".join(b"%d | F\n" % who for who in range(6))
    (top / str(resource)).mkdir(parents=True, exist_ok=True)
    with tarfile.open(archive := top / f"{resource}/{part}.tar.gz", "w:gz") as tar:
        for name, content in (files | (extra or {})).items():
            (member := tarfile.TarInfo(name)).size = len(content)
            tar.addfile(member, io.BytesIO(content))
    sums = (f"{hashlib.md5(path.read_bytes()).hexdigest()}  {path.name}\n" for path in archive.parent.glob("*.gz"))
    archive.with_name("md5sum.txt").write_text("".join(sums))
    return archive


@pytest.fixture
def server(tmp_path, monkeypatch):
    """The options that point at it, and the paths that it is asked for."""
    monkeypatch.setitem(os.environ, "no_proxy", "127.0.0.1")
    asked = []

    class Handler(http.server.SimpleHTTPRequestHandler):
        def log_message(self, *_):
            asked.append(self.path)

    for part in PARTS:
        publish(tmp_path / "site", part)
    with http.server.ThreadingHTTPServer(
        ("127.0.0.1", 0), functools.partial(Handler, directory=tmp_path / "site")
    ) as site:
        threading.Thread(target=site.serve_forever, daemon=True).start()
        where = ["--corpus-dir", tmp_path / "corpus", "--work-dir", tmp_path / "work", "--stop-stage", 0]
        yield (
            [
                "run.sh",
                "ntt",
                "--corpus",
                "librispeech",
                *where,
                f"--download-from=http://127.0.0.1:{site.server_port}",
            ],
            asked,
        )
        site.shutdown()


def test_only_missing_parts_are_fetched_and_only_when_asked(server, tmp_path):
    recipe, asked = server
    assert "--download" in refusal(*recipe)
    assert not asked
    (tmp_path / "corpus/test-other").mkdir(parents=True)
    assert "2 models" in run(*recipe, "--download").stderr
    assert sorted(path for path in asked if path.endswith("gz")) == [
        "/12/dev-clean.tar.gz",
        "/12/dev-other.tar.gz",
        "/31/train-clean-5.tar.gz",
    ]
    (tmp_path / "corpus/test-other").rmdir()
    asked.clear()
    run(*recipe)
    assert not asked


@pytest.mark.parametrize("fault", ["checksum", "escape", "absent"])
def test_a_bad_archive_leaves_nothing_behind(server, tmp_path, fault):
    archive = publish(tmp_path / "site", "dev-clean", {"../../outside": b"x"} if fault == "escape" else None)
    if fault == "checksum":
        archive.write_bytes(archive.read_bytes() + b"x")
    if fault == "absent":
        archive.unlink()
    assert mentions(
        refusal(*server[0], "--download"),
        "dev-clean.tar.gz",
        {"checksum": "MD5", "escape": "safely", "absent": "404"}[fault],
    )
    assert not list((tmp_path / "corpus").iterdir())
    assert not (tmp_path / "outside").exists()
