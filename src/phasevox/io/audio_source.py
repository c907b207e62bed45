"""What a wav.scp entry names: a file, one channel of it, a place in an archive, or a command's output.

The usual flac, sph2pipe, sox and ffmpeg commands are recognised as the files that they read, so that
Kaldi can use our lists and we can use Kaldi's, with none of those programs installed.
"""

import contextlib
import re
import shlex
from collections.abc import Sequence
from dataclasses import astuple, dataclass
from pathlib import Path

from phasevox.errors import InputError
from phasevox.io.containers import SPHERE, is_16_bit_wav

AUDIO_SUFFIXES = {
    *(".wav", ".w64", ".rf64", ".bwf", ".sph", ".aif", ".aiff", ".aifc", ".au", ".caf", ".flac", ".wv", ".ape"),
    *(".mp3", ".mp2", ".ogg", ".oga", ".opus", ".spx", ".m4a", ".m4b", ".aac", ".wma", ".amr", ".awb", ".gsm", ".ac3"),
    *(".mp4", ".mov", ".3gp", ".3ga", ".webm", ".weba", ".mka", ".mkv", ".avi"),
}
COPY_SCRIPT = "utils/altered_copy.py"

# Only quoting may be special: anything that a shell would expand or chain has to be run by one.
PLAIN_WORDS = re.compile(r"""(?:'[^']*'|"[^"$`\\]*"|\\.|[^'"\\$`|&;<>(){}*?\[~#])*+""")
WORD = r"(?P<path>[^\0-][^\0]*)"
COMMANDS = [  # matched against the words, joined by NUL
    re.compile(pattern.replace(" ", "\0"))
    for pattern in (
        rf"flac(?= [^\0])(?: (?:-[cds]+|--stdout|--decode|--silent|--totally-silent))+ {WORD}",
        rf"sph2pipe(?: (?:-f (?:wav|rif)|-p|-c (?P<channel>[12])))+ {WORD}",
        rf"sox (?:-t raw -r (?P<rate>[0-9]{{1,6}}) -e signed -b 16 -c 1 -(?P<order>[LB]) )?{WORD}"
        r"(?=.* -t wav)(?: (?:-t wav(?:pcm)?|-b 16|-e signed(?:-integer)?))+ -(?: remix (?P<channel>[1-9][0-9]?))?",
        rf"ffmpeg(?: (?:-(?:v|loglevel) \w+|-nostdin|-hide_banner|-y))* -i {WORD}"
        r"(?: -af pan=mono\|c0=c(?P<index>[0-9]{1,2}))?"
        r"(?=.* -f wav)(?: (?:-f wav|-(?:acodec|c:a) pcm_s16le|-vn))+ (?:-|pipe:1?)",
    )
]


@dataclass(frozen=True)
class AudioFile:
    path: Path
    channel: int | None = None  # from 1
    raw_rate: int | None = None  # given for headerless 16-bit PCM
    big_endian: bool = False
    offset: int | None = None  # of a WAV within a Kaldi archive

    def magic(self) -> bytes:
        return self._head()[:4]

    def entry(self) -> str:
        """A wav.scp entry that Kaldi can read too, by what the file holds. Its name is always quoted."""
        path, channel, head = str(self.path.absolute()), str(self.channel), self._head()
        if re.search(r"[\r\n\ud800-\udfff]", path):
            raise InputError(f"{path!a}: a Kaldi list cannot hold a line break or bytes that are not UTF-8; rename it")
        if self.offset is not None:
            return f"{path}:{self.offset}"
        if self.raw_rate:
            raw = f"-t raw -r {self.raw_rate} -e signed -b 16 -c 1 -{'LB'[self.big_endian]}"
            words = ["sox", *raw.split(), path, "-t", "wav", "-b", "16", "-"]
        elif path.lower().endswith(".wav") and not self.channel and (is_16_bit_wav(head) or not head):
            return path
        elif head.startswith(b"fLaC") and not self.channel:
            words = ["flac", "-c", "-d", "-s", path]
        elif head.startswith(SPHERE) and (self.channel or 0) <= 2:
            words = ["sph2pipe", "-f", "wav", "-p", *(["-c", channel] if self.channel else []), path]
        else:
            pan = ["-af", f"pan=mono|c0=c{self.channel - 1}"] if self.channel else []
            words = ["ffmpeg", "-v", "error", "-i", path, *pan, "-f", "wav", "-"]
        return f"{shlex.join(words)} |"

    def _head(self) -> bytes:
        """Empty if the file is not there, or not yet."""
        with contextlib.suppress(OSError, ValueError), self.path.open("rb", buffering=0) as file:
            return file.read(1024)
        return b""


@dataclass(frozen=True)
class Copy:
    """An altered copy of an utterance, which is made whenever it is read: by us in place, for Kaldi by a script."""

    config: str  # the augmentation's file
    alteration: str
    utterance: str
    start: float
    end: float  # −1 for the recording's end
    channel: int  # 0 if none was chosen
    original: str  # the recording's entry

    def entry(self, script: Path) -> str:
        return f"{shlex.join(map(str, (script, *astuple(self))))} |"

    @classmethod
    def of(cls, words: Sequence[str]) -> Copy:
        config, alteration, utterance, start, end, channel, original = words
        return cls(config, alteration, utterance, float(start), float(end), int(channel), original)


def parse_copy(entry: str) -> Copy | None:
    if COPY_SCRIPT in entry and entry.endswith("|") and PLAIN_WORDS.fullmatch(entry[:-1]):
        script, *words = _words(entry[:-1])
        with contextlib.suppress(ValueError):
            return Copy.of(words) if script.endswith(COPY_SCRIPT) else None
    return None


def parse_entry(entry: str) -> AudioFile | str:
    """The file that an entry reads or, if it is not one that we recognise, its shell command."""
    if not entry.endswith("|"):
        path, _, offset = entry.rpartition(":")
        is_archived = path and re.fullmatch("[0-9]{1,18}", offset)
        return AudioFile(Path(path), offset=int(offset)) if is_archived else AudioFile(Path(entry))
    command = entry[:-1].strip()
    if command and PLAIN_WORDS.fullmatch(command):
        program, *arguments = _words(command)
        joined = "\0".join([program.rpartition("/")[2], *arguments])
        for pattern in COMMANDS:
            if match := pattern.fullmatch(joined):
                parts = match.groupdict()
                channel = int(parts["index"]) + 1 if parts.get("index") else int(parts.get("channel") or 0)
                rate = int(parts.get("rate") or 0)
                return AudioFile(Path(parts["path"]), channel or None, rate or None, parts.get("order") == "B")
    return command


def files_read(entry: str) -> list[Path]:
    """The files that an entry reads, as far as its words show."""
    if copy := parse_copy(entry):
        return [*files_read(copy.original), Path(copy.config)]
    source = parse_entry(entry)
    if isinstance(source, AudioFile):
        return [source.path]
    files, directory, words = list[Path](), Path(), _shell_words(source)
    if words[:1] == ["cd"] and words[1:]:
        directory = Path(words[1])
    for word in words:  # a quoted word may be a command of its own, or the value of an option
        for name in dict.fromkeys([word, *_shell_words(word.partition("=")[2] or word)]):
            with contextlib.suppress(OSError, ValueError):
                if (directory / name).is_file():
                    files.append(directory / name)
    return files


def _shell_words(command: str) -> list[str]:
    """Without the files that the command writes to."""
    lexer = shlex.shlex(command, posix=True, punctuation_chars=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    try:
        words = list(lexer)
    except ValueError:  # an unclosed quote
        words = command.split()
    return [word for before, word in zip(["", *words], words) if not before.endswith(">")]


def _words(command: str) -> list[str]:
    return shlex.split(command) if re.search(r"""['"\\]|[^ -~]""", command) else command.split()  # shlex is slow
