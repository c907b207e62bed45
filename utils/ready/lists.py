"""The ready model's background beyond LibriSpeech's parts, as a data directory for each corpus."""

from collections.abc import Iterator
from pathlib import Path

from phasevox.engine.command import Command
from phasevox.engine.provenance import digest
from phasevox.groups import grouped
from phasevox.io.audio_source import AudioFile
from phasevox.io.datadir import format_lists
from phasevox.io.protocols import read_protocol
from phasevox.io.text import write_files

Spoken = Iterator[tuple[str, Path]]  # a speaker, and a file


def speechocean(top: Path) -> Spoken:
    return ((path.parent.name, path) for path in top.glob("WAVE/*/*.WAV"))


def crema(top: Path) -> Spoken:
    return ((path.name.split("_")[0], path) for path in top.glob("**/[0-9]*_*_*_*.wav"))


def asvspoof(top: Path) -> Spoken:
    """The genuine recordings of the replay part."""
    keys = {name: key for path in top.glob("*_cm_protocols/*.txt") for name, key in read_protocol(path).items()}
    files = ((keys[path.stem], path) for path in top.glob("*/flac/*.flac"))
    return ((key.speaker, path) for key, path in files if key.is_genuine)


def readers(top: Path, librispeech: Path) -> Spoken:
    """Those who are in none of its parts."""
    known = {path.name for path in librispeech.glob("*/[0-9]*")}
    return ((reader, path) for path in top.glob("*.flac") if (reader := path.name.split("-")[0]) not in known)


def write(spoken: Spoken, most: int, directory: Path) -> None:
    """most : files of a speaker, chosen by a hash of their names."""
    lists: dict[str, dict[str, str]] = {"wav.scp": {}, "utt2spk": {}}
    for speaker, theirs in grouped(spoken, lambda pair: f"{directory.name}_{pair[0]}").items():
        for path in sorted((path for _, path in theirs), key=lambda path: digest(path.name))[:most]:
            lists["wav.scp"][f"{speaker}-{path.stem}"] = AudioFile(path).entry()
            lists["utt2spk"][f"{speaker}-{path.stem}"] = speaker
    write_files(directory, format_lists(lists))


with Command(__doc__) as command:
    command.add_path("corpora", "as for train.sh")
    command.add_path("dir", "to write")
    args = command.parse_args()
    write(speechocean(args.corpora / "speechocean762"), 6, args.dir / "speechocean762")
    write(crema(args.corpora / "CREMA-D"), 16, args.dir / "CREMA-D")
    write(asvspoof(args.corpora / "PA"), 12, args.dir / "PA")
    write(readers(args.corpora / "readers", args.corpora / "LibriSpeech"), 1, args.dir / "readers")
