"""A table with a row for each recording: its path, its speaker and any other labels."""

import argparse
import dataclasses
import math
from collections import Counter
from collections.abc import Mapping
from pathlib import Path

from phasevox.corpora.corpus import Clip, Corpus
from phasevox.corpora.labels import labelled_clip
from phasevox.corpora.reader import CHANNEL, Option, Reader, absolute, directory
from phasevox.corpora.splitting import SPLIT_OPTIONS, evaluation_of
from phasevox.corpora.tree import aliases_of, safe_ids
from phasevox.engine.command import say
from phasevox.engine.recipes import Recipe
from phasevox.errors import InputError, naming, some
from phasevox.groups import grouped
from phasevox.io.audio_source import AudioFile
from phasevox.io.spreadsheet import read_sheet

MAX_ROWS = 5_000_000
COLUMNS = {
    "path": ("file", "filename", "file name", "filepath", "file path", "audio", "audio path", "audio filepath", "wav"),
    "speaker": ("speaker id", "speakerid", "spk", "spk id", "spkid", "client id", "talker"),
    "session": ("session id", "recording session"),
    "gender": ("sex",),
    "device": ("microphone", "mic"),
    "transcript": ("text", "transcription"),
    "start": ("begin", "start time", "offset"),
    "end": ("stop", "end time"),
    "set": ("split", "subset", "partition", "role"),
}
FOLDERS = ("", "clips")  # in which the paths may start; Common Voice has the second
Segment = tuple[float, float]


@dataclasses.dataclass(slots=True)
class Row:
    number: int
    name: str  # of its file, as written
    speaker: str
    segment: Segment | None
    fields: dict[str, str]


def read_rows(manifest: Path) -> list[Row]:
    rows: list[Row] = []
    for number, cells in read_sheet(manifest, COLUMNS, optional=list(COLUMNS)[2:], others=True):
        with naming(f"{manifest}:{number}"):
            if len(rows) == MAX_ROWS:
                raise InputError(f"passes the limit of {MAX_ROWS} rows")
            if "up_votes" in cells:  # Common Voice, whose votes are on the reading and not of the recording
                cells["transcript"] = cells.pop("sentence", "")
                cells = {name: cell for name, cell in cells.items() if not name.endswith(("_votes", "sentence_id"))}
            rows.append(Row(number, cells.pop("path").replace("\\", "/"), cells.pop("speaker"), _segment(cells), cells))
    if not rows:
        raise InputError(f"{manifest}: has no rows below its header")
    return rows


def _segment(cells: dict[str, str]) -> Segment | None:
    """Taken out of the cells. An end of −1 is the file's."""
    start, end = cells.pop("start", ""), cells.pop("end", "")
    if not (start or end):
        return None
    first = _seconds(start or "0")
    last = _seconds(end) if end else first + _seconds(cells.pop("duration")) if cells.get("duration") else math.inf
    if not 0 <= first < last:
        raise InputError(f"the start and end ({start}, {end}) must be rising times, such as 2.5 or 1:02.5")
    return first, -1 if last == math.inf else last


def _seconds(text: str) -> float:
    try:
        return sum(float(part) * 60**place for place, part in enumerate(reversed(text.replace(",", ".").split(":"))))
    except ValueError:
        return math.nan


def _one_spelling(rows: list[Row], manifest: Path) -> dict[str, str]:
    """Each speaker's id. Names that differ only in case may or may not be one person."""
    for alike in grouped({row.speaker: row for row in rows}.values(), lambda row: row.speaker.casefold()).values():
        if alike[1:]:
            raise InputError(
                f"{manifest}:{alike[1].number}: the speaker {alike[1].speaker} is {alike[0].speaker} on line "
                f"{alike[0].number}; spell one person one way, or tell two apart by more than letter case"
            )
    return safe_ids(row.speaker for row in rows)


def _genders(clips: list[Clip]) -> Mapping[str, str | None]:
    """Each speaker's, from any of their rows."""
    known = {(clip.speaker, clip.gender) for clip in clips if clip.gender}
    if both := sorted(name for name, count in Counter(speaker for speaker, _ in known).items() if count > 1):
        say(f"{len(both)} speakers have rows of each gender, so theirs counts as unknown: {some(both, 3)}")
    return dict(known) | dict.fromkeys(both)


def read_manifest(args: argparse.Namespace, recipe: Recipe) -> Corpus:
    manifest, rows = args.manifest, read_rows(args.manifest)
    starts = [(args.corpus_dir or manifest.parent) / folder for folder in FOLDERS] + [Path.cwd()] * (
        not args.corpus_dir
    )
    top = next((start for start in starts if any((start / row.name).is_file() for row in rows[:20])), starts[0])
    paths = {
        name: top / Path(name).expanduser() if name[0] == "~" else top / name for name in {row.name for row in rows}
    }
    if not args.skip_unreadable and (absent := [row for row in rows if not paths[row.name].is_file()]):
        raise InputError(
            f"{manifest}:{absent[0].number}: there is no file {paths[absent[0].name]} ({len(absent)} of {len(rows)} "
            "rows are affected); say where the paths start with --corpus-dir, or go on with --skip-unreadable"
        )
    speakers, recordings = _one_spelling(rows, manifest), safe_ids(paths)
    clips, seen = [], dict[object, int]()
    for row in rows:
        with naming(f"{manifest}:{row.number}"):
            if (first := seen.setdefault((paths[row.name], row.segment), row.number)) != row.number:
                raise InputError(f"has the same audio as line {first}; keep one of them")
            recording, speaker = recordings[row.name], speakers[row.speaker]
            times = "-{:09.0f}-{:.0f}".format(*(1000 * max(time, 0) for time in row.segment)) if row.segment else ""
            entry, segment = AudioFile(paths[row.name], args.channel).entry(), row.segment and (recording, *row.segment)
            clips.append(labelled_clip(f"{speaker}-{recording}{times}", speaker, entry, row.fields, segment))
    aliases = aliases_of({Path(row.name): clip for row, clip in zip(rows, clips)}) if args.trials else {}
    genders = _genders(clips)
    clips = [
        clip
        if clip.gender == genders.get(clip.speaker)
        else dataclasses.replace(clip, gender=genders.get(clip.speaker))
        for clip in clips
    ]
    clips.sort(key=lambda clip: clip.id)
    return evaluation_of(f"the manifest {manifest.name}", clips, args, recipe, aliases=aliases, files_are_short=True)


READER = Reader(
    "Prepare the recordings that a CSV or TSV file lists, by path and speaker.",
    [
        Option("manifest", "a table of the recordings", absolute, required=True, identifies=True),
        Option("corpus_dir", "where its paths start (default: beside it)", directory),
        *SPLIT_OPTIONS,
        CHANNEL,
        Option("skip_unreadable", "go on although some files are absent", None),
    ],
    read_manifest,
    setup="tuned",
)
