"""Fetching LibriSpeech parts from OpenSLR, when asked to."""

import sys
import tarfile
import tempfile
from collections.abc import Iterable
from pathlib import Path

from phasevox.engine.command import say
from phasevox.errors import InputError, suggestion
from phasevox.io.text import read_lines

OPENSLR = "https://www.openslr.org/resources"
FULL_PARTS = (
    "dev-clean",
    "dev-other",
    "test-clean",
    "test-other",
    "train-clean-100",
    "train-clean-360",
    "train-other-500",
)
RESOURCES = dict.fromkeys(FULL_PARTS, 12) | {"dev-clean-2": 31, "train-clean-5": 31}


def download_librispeech(parts: Iterable[str], directory: Path, server: str) -> None:
    """Fetch the parts that the directory lacks. A part appears only once it is checked and whole."""
    for part in dict.fromkeys(parts):
        if (directory / part).exists():
            continue
        if part not in RESOURCES:
            raise InputError(f"LibriSpeech has no part {part}; {suggestion(part, RESOURCES)}")
        directory.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".download-", dir=directory) as scratch:
            archive = _fetch_checked(f"{server.rstrip('/')}/{RESOURCES[part]}", f"{part}.tar.gz", Path(scratch))
            try:
                with tarfile.open(archive) as tar:
                    tar.extractall(scratch, filter="data")  # refuses paths and links that lead outside
            except (tarfile.TarError, EOFError) as error:
                raise InputError(f"{archive.name} from {server} cannot be unpacked safely: {error}") from None
            unpacked = Path(scratch, "LibriSpeech")
            if not (unpacked / part).is_dir():
                raise InputError(f"{archive.name} from {server} has no LibriSpeech/{part}")
            for path in [*unpacked.glob("*.TXT"), unpacked / part]:
                if not (directory / path.name).exists():
                    path.rename(directory / path.name)


def _fetch_checked(resource: str, name: str, directory: Path) -> Path:
    import pooch

    pooch.get_logger().setLevel("ERROR")
    say(f"downloading {resource}/{name}")
    try:
        listed = Path(pooch.retrieve(f"{resource}/md5sum.txt", None, "md5sum.txt", directory))
        checksums = {Path(line.split()[-1].lstrip("*")).name: line.split()[0] for _, line in read_lines(listed)}
        if name not in checksums:
            raise ValueError("md5sum.txt has no checksum for it")
        return Path(
            pooch.retrieve(
                f"{resource}/{name}", f"md5:{checksums[name]}", name, directory, progressbar=sys.stderr.isatty()
            )
        )
    except (OSError, ValueError) as error:
        raise InputError(f"cannot download {resource}/{name}: {error}") from None
