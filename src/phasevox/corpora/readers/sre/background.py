"""Background speakers from SRE 2004, SRE 2005 and Switchboard II."""

import dataclasses
import re
from collections import Counter
from collections.abc import Iterator

from phasevox.corpora.corpus import Clip
from phasevox.corpora.readers.sre.release import Release, rows
from phasevox.errors import InputError

EXCERPT_LISTS = ("10sec.trn", "30sec.trn", "10sec4w.trn", "3convs.trn")  # cut from full calls, or with sides summed


@dataclasses.dataclass(frozen=True)
class Side:
    """One person's side of a call."""

    corpus: str
    speaker: str
    gender: str
    base: str
    side: str


def person(pin: str) -> str:
    """The background's name for a speaker of any year's SRE."""
    return f"sre{pin}"


def sre_sides(release: Release) -> Iterator[Side]:
    """Whole calls of SRE 2004 and 2005, under true speaker ids, which hold across the years."""
    excerpts = {
        (corpus, re.split(r"[.:]", item)[0])
        for corpus in ("sre2004", "sre2005")
        for name in EXCERPT_LISTS
        for path in release.within(corpus, name)
        for _, cells in rows(path, 2)
        for item in cells[1].split(",")
    }
    sides = []
    if table := release.table("speaker_list"):
        sides += [Side(corpus, who, gender, base, side) for _, (who, gender, corpus, base, side, *_) in rows(table, 5)]
    if table := release.table("sre04_key-v2.txt"):
        key = [cells for _, cells in rows(table, 1) if len(cells) >= 7]
        sides += [Side("sre2004", cells[5], cells[6], cells[0], cells[3]) for cells in key]
        excerpts |= {("sre2004", cells[0]) for cells in key if cells[4] in ("10", "30")}
    if table := release.table("sre05-key-v7b.txt"):
        key = [cells for _, cells in rows(table, 1) if len(cells) >= 9]
        sides += [Side("sre2005", cells[5], cells[8], cells[1], cells[4]) for cells in key]
    for side in sides:
        if side.corpus in ("sre2004", "sre2005") and (side.corpus, side.base) not in excerpts:
            yield dataclasses.replace(side, speaker=person(side.speaker))


def switchboard_sides(release: Release) -> Iterator[Side]:
    """The columns of callstat.tbl tell the phase. Phases are kept apart, as a PIN may have been reused."""
    for table in release.files.get("callstat.tbl", []):
        genders: dict[str, str] = {}
        for _, cells in rows(table, 6, ","):
            if {cells[4].upper(), cells[5].upper()} <= {"M", "F"}:  # phase 2 names its files only in callinfo.tbl
                genders |= dict(zip(cells[2:4], cells[4:6]))
            elif cells[0].startswith("sw_"):
                yield from (
                    Side("switchboard", f"sw1.{pin}", sex, cells[0], side)
                    for pin, sex, side in zip(cells[2:4], cells[5:7], "AB")
                )
            else:
                yield from (
                    Side("switchboard", f"sw3.{pin}", sex, f"sw_{cells[0]}", side)
                    for pin, sex, side in zip(cells[3:5], cells[5:7], "AB")
                )
        if genders:
            calls = next((path for path in release.files.get("callinfo.tbl", []) if path.parent == table.parent), None)
            if not calls:
                raise InputError(f"{table}: phase 2 needs its callinfo.tbl beside it")
            for _, (base, _, pin, side, *_) in rows(calls, 4, ","):
                yield Side("switchboard", f"sw2.{pin}", genders.get(pin, ""), base, side)


def read_background(release: Release) -> tuple[list[Clip], list[str], list[str]]:
    """The clips, those of SRE 2004, and what to say of them."""
    clips, corpora, left_out, genders = dict[str, Clip](), dict[str, str](), Counter[str](), dict[str, str]()
    for side in dict.fromkeys((*sre_sides(release), *switchboard_sides(release))):
        base, gender = side.base.removesuffix(".sph"), side.gender.lower()
        if gender not in ("f", "m") or side.side.lower() not in ("a", "b") or "xxxx" in side.speaker:
            left_out[f"of {side.corpus} with an unknown speaker, gender or side"] += 1
        elif genders.setdefault(side.speaker, gender) != gender:
            left_out[f"of {side.corpus} whose speaker has another gender elsewhere"] += 1
        elif not (audio := release.audio(side.corpus, base, side.side)):
            left_out[f"of {side.corpus} whose audio is absent"] += 1
        else:
            key = f"{side.speaker}-{side.corpus}-{base}_{side.side.upper()}"
            clips[audio] = Clip(key, side.speaker, audio, gender, session=key)
            corpora[clips[audio].id] = side.corpus
    counts = Counter(corpora[clip.id] for clip in clips.values())
    if not counts:
        raise InputError(
            f"{release.directory}: has no background speech; it needs SRE 2004 and 2005 with OpenSLR's speaker_list, "
            "or Switchboard II with its callstat.tbl"
        )
    found = ", ".join(f"{counts[name]} of {name}" for name in ("sre2004", "sre2005", "switchboard"))
    ubm = (
        "The UBMs are trained on SRE 2004 alone."
        if counts["sre2004"]
        else "Without SRE 2004, the UBMs are trained on all of it."
    )
    notes = [f"The background has {len(clips)} call sides: {found}. {ubm}"]
    notes += [f"Left out of the background: {count} sides {cause}." for cause, count in left_out.items()]
    return list(clips.values()), [clip.id for clip in clips.values() if corpora[clip.id] == "sre2004"], notes
