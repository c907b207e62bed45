"""The NTT database, as a manifest describes it."""

import argparse
import re
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from phasevox.corpora.corpus import Clip, Corpus, all_against_all, by_speaker
from phasevox.corpora.reader import Option, Reader, absolute, corpus_dir
from phasevox.engine.command import positive, say
from phasevox.engine.recipes import Recipe
from phasevox.errors import InputError, some, suggestion
from phasevox.groups import grouped
from phasevox.io.audio import is_big_endian
from phasevox.io.audio_source import AUDIO_SUFFIXES, AudioFile
from phasevox.io.datadir import GENDERS
from phasevox.io.spreadsheet import read_sheet
from phasevox.io.tree import natural

COLUMNS = {
    "path": ("file", "filename", "file name", "file path", "audio"),
    "speaker": ("speaker id",),
    "gender": ("sex",),
    "session": ("recording session", "session id"),
    "rate": ("speaking rate", "speed"),
    "sentence": ("sentence id",),
    "transcript": ("text", "transcription", "kana"),
    "device": ("microphone", "mic"),
}
RATES = {"normal": "normal", "n": "normal", "fast": "fast", "f": "fast", "slow": "slow", "s": "slow"}
SENTENCES = 5  # to enrol, and to test in each session at each rate
SAME_SENTENCES = "Some tests have an enrolment's sentence label; if the words are the same too, that flatters them."
HEADERS = (b"RIFF", b"RF64", b"fLaC", b"NIST")


@dataclass(frozen=True)
class Row:
    place: str
    path: Path
    rate: str
    sentence: str
    session: str
    clip: Clip  # without its audio, whose byte order is known only from all the files


def find_manifest(directory: Path) -> Path:
    found = [
        path for path in sorted(directory.iterdir()) if re.fullmatch(r"manifest\.(csv|tsv|txt)", path.name.lower())
    ]
    if len(found) != 1:
        raise InputError(
            f"{directory}: needs one manifest.csv or manifest.tsv, but has {len(found)}; name it with --manifest"
        )
    return found[0]


def read_manifest(manifest: Path, directory: Path) -> list[Row]:
    rows, seen, genders = [], dict[object, Row](), dict[str, Row]()
    for number, cells in read_sheet(manifest, COLUMNS, optional=["transcript", "device"]):
        row = parse_row(f"{manifest}:{number}", cells, directory)
        for key, what in ((row.clip.id, "speaker, session, rate and sentence"), (row.path, "file")):
            if (other := seen.setdefault(key, row)) is not row:
                raise InputError(f"{row.place}: has the same {what} as {other.place}; keep one of them")
        if (other := genders.setdefault(row.clip.speaker, row)).clip.gender != row.clip.gender:
            raise InputError(
                f"{row.place}: speaker {row.clip.speaker} is {row.clip.gender} here "
                f"but {other.clip.gender} at {other.place}"
            )
        rows.append(row)
    if not rows:
        raise InputError(f"{manifest}: has no rows below its header")
    return rows


def parse_row(place: str, cells: Mapping[str, str], directory: Path) -> Row:
    def choice(column: str, known: Mapping[str, str]) -> str:
        if cells[column].lower() not in known:
            raise InputError(
                f"{place}: unknown {column} '{cells[column]}'; {suggestion(cells[column], [k for k in known if k[1:]])}"
            )
        return known[cells[column].lower()]

    def name(column: str) -> str:
        return re.sub(r"[^\w.]+", "_", unicodedata.normalize("NFKC", cells[column]))

    if kanji := re.search("[\u4e00-\u9fff]", cells["transcript"]):
        raise InputError(
            f"{place}: the transcript has the kanji {kanji[0]}; write it in kana, which spell its syllables"
        )
    if not (path := directory / cells["path"].replace("\\", "/")).is_file():
        raise InputError(f"{place}: there is no file {path}; paths start at --corpus-dir")
    speaker, session, sentence = map(name, ("speaker", "session", "sentence"))
    rate, device = choice("rate", RATES), cells["device"].casefold() or None
    key = "-".join((speaker, session, rate, sentence))
    clip = Clip(key, speaker, "", choice("gender", GENDERS), cells["transcript"], session=session, device=device)
    return Row(place, path, rate, sentence, session, clip)


def enrolment_session(rows: list[Row], chosen: str | None) -> str:
    """The one session that has only normal speech, or else the first."""
    sessions = sorted({row.session for row in rows}, key=natural)
    if chosen is not None:
        if (name := re.sub(r"[^\w.]+", "_", chosen)) not in sessions:
            raise InputError(f"--enroll-session: there is no session '{chosen}'; {suggestion(chosen, sessions)}")
        return name
    only_normal = set(sessions) - {row.session for row in rows if row.rate != "normal"}
    return only_normal.pop() if len(only_normal) == 1 else sessions[0]


def first_sentences(rows: Iterable[Row], avoided: set[str]) -> list[Row]:
    """For each speaker, session and rate, the first few sentences; others than `avoided` if there are any."""
    groups = grouped(
        sorted(rows, key=lambda row: natural(row.sentence)), lambda row: (row.clip.speaker, row.session, row.rate)
    )
    unavoided = ([row for row in group if row.sentence not in avoided] or group for group in groups.values())
    return [row for group in unavoided for row in group[:SENTENCES]]


def has_header(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(4).startswith(HEADERS) or path.suffix.lower() in AUDIO_SUFFIXES - {".wav"}


def read_ntt(args: argparse.Namespace, recipe: Recipe) -> Corpus:
    manifest, raw_rate = args.manifest or find_manifest(args.corpus_dir), args.raw_rate
    rows = read_manifest(manifest, args.corpus_dir)
    session = enrolment_session(rows, args.enroll_session)
    enroll = first_sentences((row for row in rows if (row.session, row.rate) == (session, "normal")), set())
    enrolled = {row.sentence for row in enroll}
    test = first_sentences((row for row in rows if row.session != session), enrolled)
    if lacking := sorted({row.clip.speaker for row in rows} - {row.clip.speaker for row in enroll}):
        raise InputError(f"{manifest}: {some(lacking)} has no normal-rate sentence in session {session}, which enrols")
    if not test:
        raise InputError(f"{manifest}: has only the session {session}; the tests must come from others")
    say(f"session {session} enrols; the protocol uses {len(enroll) + len(test)} of the manifest's {len(rows)} files")

    headerless = {row.path for row in (*enroll, *test) if not has_header(row.path)}
    big_endian = is_big_endian(sorted(headerless))
    if headerless:
        order = "big" if big_endian else "little"
        say(f"{len(headerless)} files are read as headerless 16-bit PCM, {raw_rate} Hz, {order}-endian")

    def clip(row: Row) -> Clip:
        file = AudioFile(row.path, raw_rate=raw_rate if row.path in headerless else None, big_endian=big_endian)
        return replace(row.clip, audio=file.entry())

    models, tests = (
        list(map(clip, enroll)),
        {rate: [clip(row) for row in test if row.rate == rate] for rate in RATES.values()},
    )
    conditions = {rate: all_against_all(by_speaker(models), clips) for rate, clips in tests.items() if clips}
    notes = [SAME_SENTENCES] if any(row.sentence in enrolled for row in test) else []
    return Corpus(
        "the NTT database", models, [test for clips in tests.values() for test in clips], conditions, notes=notes
    )


READER = Reader(
    "Prepare the NTT database from a manifest, in the 2009 paper's protocol.",
    [
        corpus_dir("where its paths start"),
        Option("manifest", "a table of the recordings; for ntt, by default manifest.csv in --corpus-dir", absolute),
        Option("enroll_session", "the session that enrols (default: the one of normal speech alone, or the first)"),
        Option("raw_rate", "of headerless audio", positive, 16000),
    ],
    read_ntt,
)
