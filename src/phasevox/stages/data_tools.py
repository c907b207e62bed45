"""Checking, mending, subsetting and combining data directories. Each writes a new directory."""

import codecs
import itertools
import os
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path

from phasevox.corpora.data_dirs import anchor
from phasevox.engine.command import Run, say
from phasevox.engine.feature_config import FEATURE_CONFIG
from phasevox.engine.provenance import Output, digest, require_finished, stamp
from phasevox.errors import InputError, some
from phasevox.groups import grouped
from phasevox.io.audio_source import files_read
from phasevox.io.datadir import (
    FORMS,
    GENDERS,
    UNUSABLE,
    DataDir,
    Lists,
    format_lists,
    keyed_by,
    keys_in_use,
    other_lists,
    read_unusable,
)
from phasevox.io.text import Table, format_table, read_keys, write_files

WHOLE_FILES = (FEATURE_CONFIG, "frame_shift")  # true of every utterance alike


def validate_data(path: Path) -> str:
    """Check a directory for our steps; mention what Kaldi's stricter validator would also refuse."""
    require_finished(path)
    data = DataDir(path)
    untidy = [name for name, table in data.lists.items() if not _is_tidy(table)]
    for name in untidy if "spk2utt" in data.lists else [*untidy, "spk2utt"]:
        say(f"for Kaldi, {path / name} must exist, sorted and with plain line ends; `phasevox fix_data` does that")
    if any(earlier > later for earlier, later in itertools.pairwise(data.utt2spk.values())):
        say("for Kaldi, utterances must sort as their speakers do; start each id with its speaker's and `-`")
    summary = f"{path}: {len(data.utt2spk)} utterances of {len(data.spk2utt)} speakers, whose lists agree"
    files = (file for entry in data.lists.get("wav.scp", {}).values() for file in files_read(entry))
    if absent := [file for file in files if not os.path.exists(file)]:  # noqa: PTH110 (never raises)
        summary += f"; but {len(absent)} audio files are not found from this directory: {some(absent, 3)}"
    return summary


def _is_tidy(table: Table) -> bool:
    """As Kaldi wants it: sorted, with no blank line. It does not mind tabs, or spaces at a line's end."""
    content = table.path.read_bytes()
    is_sorted = [table.lines[key] for key in table] == list(range(1, content.count(b"\n") + 1))
    return is_sorted and b"\r" not in content and not content.startswith(codecs.BOM_UTF8)


def _portable(path: Path, lists: Mapping[str, Table]) -> dict[str, Table]:
    """With the directory's other lists, and with audio paths that will hold wherever the copy is."""
    if "wav.scp" in lists:
        anchor(lists["wav.scp"])
    return {**lists, **other_lists(path)}


def fix_data(path: Path, out_dir: Path, run: Run) -> None:
    """Keep the utterances that every list has, drop repeated lines, sort, and rebuild spk2utt."""
    names = [name for name in FORMS if name != "spk2utt" and (name == "utt2spk" or (path / name).exists())]
    lists = {name: Table(path / name, FORMS[name], repeats=True) for name in names}
    by_utterance = [name for name in names if keyed_by(name) == "utterance"]
    if "wav.scp" in lists and "segments" not in lists:
        by_utterance.append("wav.scp")
    every = sorted({key for name in by_utterance for key in lists[name]})
    causes = grouped(every, lambda utterance: _first_lacking(lists, utterance))
    kept = causes.pop(None, [])
    for name, utterances in causes.items():
        say(f"{len(utterances)} utterances are left out, for want of a line in {name}: {' '.join(utterances)}")
    if "spk2gender" in lists:
        lists["spk2gender"].update(
            {key: GENDERS.get(gender.lower(), gender) for key, gender in lists["spk2gender"].items()}
        )
    _write("fix_data", [path], _portable(path, lists), kept, read_unusable(path), out_dir, run)


def _first_lacking(lists: Lists, utterance: str) -> str | None:
    """A list with no line for the utterance, its recording or its speaker. Transcripts may be partial."""
    if utterance not in lists["utt2spk"]:
        return "utt2spk"
    keys = keys_in_use(lists, [utterance])
    return next(
        (name for name in lists if name != "text" and lists[name].keys().isdisjoint(keys[keyed_by(name)])), None
    )


def subset_data(
    path: Path, out_dir: Path, run: Run, *, utterances: Path | None, speakers: Path | None, gender: str | None
) -> None:
    data = DataDir(path)

    def listed(file: Path, known: Iterable[str]) -> set[str]:
        if missing := sorted((keys := read_keys(file)).difference(known)):
            raise InputError(f"{file}: {some(missing)} not found in {path}")
        return keys

    wanted = listed(speakers, data.spk2utt) if speakers else set(data.spk2utt)
    if gender:
        genders = dict(data.lists.get("spk2gender", ()))
        if missing := sorted(wanted - genders.keys()):
            raise InputError(f"{path / 'spk2gender'}: has no gender for {some(missing)}")
        wanted = {speaker for speaker in wanted if genders[speaker] == gender}
    kept = {utterance for speaker in wanted for utterance in data.spk2utt[speaker]}
    if utterances:
        kept &= listed(utterances, [*data.utt2spk, *data.unusable])
    _write("subset_data", [path], _portable(path, data.lists), kept, data.unusable, out_dir, run)


def combine_data(paths: Sequence[Path], out_dir: Path, run: Run) -> None:
    parts, lists = [DataDir(path) for path in paths], {}
    speakers = [speaker for part in parts for speaker in part.spk2utt]
    tables = {part.path: _portable(part.path, part.lists) for part in parts}
    for name in sorted(set().union(*tables.values()) - {"spk2utt"}):
        lacking = [path for path in tables if name not in tables[path] and name in FORMS and name != "text"]
        if lacking and name in ("segments", "wav.scp", "feats.scp", "vad.scp"):
            raise InputError(f"{lacking[0]}: has no {name}, while other directories do; they cannot be combined")
        if lacking:
            say(f"{name} is left out, because {lacking[0]} has none")
        elif name == "cmvn.scp" and len(set(speakers)) < len(speakers):
            say("cmvn.scp is left out, because a speaker is in several directories; compute it again")
        else:
            lists[name] = _merged([held[name] for held in tables.values() if name in held])
    unusable = {key: cause for part in parts for key, cause in part.unusable.items()}
    _write("combine_data", paths, lists, lists["utt2spk"], unusable, out_dir, run)


def _merged(tables: Sequence[Table]) -> dict[str, str]:
    first: dict[str, Table] = {}
    for table in tables:
        for key, value in table.items():
            if (other := first.setdefault(key, table))[key] != value:
                raise InputError(f"{table.place(key)}: {key} is something else at {other.place(key)}; rename one")
    return {key: table[key] for key, table in first.items()}


def _write(
    step: str,
    sources: Sequence[Path],
    lists: Lists,
    utterances: Collection[str],
    unusable: Mapping[str, str],
    out_dir: Path,
    run: Run,
) -> None:
    for source in sources:
        require_finished(source)
        if source.resolve() == out_dir.resolve():
            raise InputError(f"{out_dir}: is an input directory, which is never written to; name a new one")
    if not utterances:
        raise InputError(f"no utterance of {some(sources)} is left")
    files = format_lists(lists, utterances) | ({UNUSABLE: format_table(unusable)} if unusable else {})
    for name in WHOLE_FILES:
        if len({stamp(source / name) for source in sources} - {"absent"}) > 1:
            raise InputError(f"{some(sources)}: their {name} files differ, so their features do not belong together")
        if all((source / name).exists() for source in sources):
            files[name] = (sources[0] / name).read_text(encoding="utf-8")
    with Output(out_dir, step, run, {}, {"the lists": digest(files)}, files) as out:
        if not out.is_current:
            write_files(out.staging, files)
            out.summary = f"{len(utterances)} utterances"
