#!/bin/sh
"exec" "${0%/*}/../../../utils/python.sh" "$0" "$@"  # fmt: skip

import re
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from phasevox.errors import InputError, some, suggestion
from phasevox.io.audio import is_big_endian
from phasevox.io.audio_source import AUDIO_SUFFIXES, AudioFile
from phasevox.io.datadir import GENDERS
from phasevox.io.spreadsheet import read_sheet
from phasevox.io.tree import natural
from phasevox.pipeline.command import positive, say
from phasevox.pipeline.corpus import Clip, Corpus, all_against_all, by_speaker, preparation_command
from phasevox.pipeline.corpus_files import write_corpus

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
    speaker: str
    gender: str
    session: str
    rate: str
    sentence: str
    transcript: str
    device: str

    @property
    def id(self) -> str:
        return "-".join((self.speaker, self.session, self.rate, self.sentence))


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
        for key, what in ((row.id, "speaker, session, rate and sentence"), (row.path, "file")):
            if (other := seen.setdefault(key, row)) is not row:
                raise InputError(f"{row.place}: has the same {what} as {other.place}; keep one of them")
        if (other := genders.setdefault(row.speaker, row)).gender != row.gender:
            raise InputError(
                f"{row.place}: speaker {row.speaker} is {row.gender} here but {other.gender} at {other.place}"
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
    gender, rate = choice("gender", GENDERS), choice("rate", RATES)
    return Row(
        place,
        path,
        name("speaker"),
        gender,
        name("session"),
        rate,
        name("sentence"),
        cells["transcript"],
        cells["device"].casefold(),
    )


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
    groups: dict[tuple[str, ...], list[Row]] = {}
    for row in sorted(rows, key=lambda row: natural(row.sentence)):
        groups.setdefault((row.speaker, row.session, row.rate), []).append(row)
    return [
        row for own in groups.values() for row in ([r for r in own if r.sentence not in avoided] or own)[:SENTENCES]
    ]


def has_header(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(4).startswith(HEADERS) or path.suffix.lower() in AUDIO_SUFFIXES - {".wav"}


def read_ntt(directory: Path, manifest: Path, session: str | None, raw_rate: int) -> Corpus:
    rows = read_manifest(manifest, directory)
    session = enrolment_session(rows, session)
    enroll = first_sentences((row for row in rows if (row.session, row.rate) == (session, "normal")), set())
    enrolled = {row.sentence for row in enroll}
    test = first_sentences((row for row in rows if row.session != session), enrolled)
    if lacking := sorted({row.speaker for row in rows} - {row.speaker for row in enroll}):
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
        return Clip(
            row.id, row.speaker, file.entry(), row.gender, row.transcript, None, row.session, row.device or None
        )

    models, tests = (
        list(map(clip, enroll)),
        {rate: [clip(row) for row in test if row.rate == rate] for rate in RATES.values()},
    )
    conditions = {rate: all_against_all(by_speaker(models), own) for rate, own in tests.items() if own}
    notes = [SAME_SENTENCES] if any(row.sentence in enrolled for row in test) else []
    return Corpus(
        "the NTT database", models, [own for clips in tests.values() for own in clips], conditions, notes=notes
    )


with preparation_command(
    "Prepare the NTT database from a manifest, in the 2009 paper's protocol.", corpus_dir="where its paths start"
) as command:
    command.add_path("--manifest", f"a table of {', '.join(COLUMNS)} (default: manifest.csv in --corpus-dir)")
    command.add_argument(
        "--enroll-session", help="the session that enrols (default: the one of normal speech alone, or the first)"
    )
    command.add_argument("--raw-rate", type=positive, default=16000, help="of headerless audio (default: 16000)")
    args, run = command.parse_step(jobs=False)
    manifest = args.manifest or find_manifest(args.corpus_dir)
    write_corpus(read_ntt(args.corpus_dir, manifest, args.enroll_session, args.raw_rate), args, run)
