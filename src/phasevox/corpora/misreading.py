"""Showing how a layout was read, and stopping where its speakers are plainly not people."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from phasevox.corpora.corpus import Clip
from phasevox.engine.command import say
from phasevox.errors import InputError, some
from phasevox.io.audio_source import files_read

EXAMPLES, SAMPLED = 3, 2000
KINDS = (  # words of a folder's name that say what its files are, and not whose
    "(fe)?males?|(wo)?m[ae]n|girls|boys|adults|children|kids|audios?|wavs?|wave|flac|mp3|clips|files|data|recordings|"
    "speech|samples|train(ing)?|test(ing)?|dev|eval|valid(ation)?|enrol+(ment)?|background|clean|noisy|real|fake|"
    "neutral|angry|anger|happy|sad|fear(ful)?|disgust(ed)?|surprised?|calm"
)
DATED = re.compile(r"(.+?)([-_ ])(?:19|20)\d\d[-_]?[01]\d[-_]?[0-3]\d(\2.*)?")
REGARDLESS = "If they really are the speakers, add --trust-layout"


def show_examples(clips: Sequence[Clip]) -> None:
    say(f"{len(clips)} recordings of {len({clip.speaker for clip in clips})} speakers, read like these:")
    for clip in clips[:: -(-len(clips) // EXAMPLES) or 1]:
        fields = {"speaker": clip.speaker, "session": clip.session, "gender": clip.gender, "device": clip.device}
        fields |= {"set": clip.role, **clip.labels}
        say(f"  {_file(clip).name}: {', '.join(f'{name} {value:.24}' for name, value in fields.items() if value)}")


def refuse_misreading(clips: Sequence[Clip]) -> None:
    speakers = sorted({clip.speaker for clip in clips if clip.role != "train"})
    kinds = list(filter(is_a_kind, speakers))
    dated = list(filter(None, map(DATED.fullmatch, speakers)))
    if kinds and 2 * len(kinds) >= len(speakers):
        cause, pattern = f"the speakers would be {some(kinds)}", likely_pattern([_file(clip) for clip in clips])
    elif 2 * len(dated) > len(speakers) and len({name[1] for name in dated}) < len(dated):
        cause = f"one person would be several speakers, a day each ({some(speakers, 3)})"
        pattern = "{speaker}-{session}/**"
    else:
        return
    remedy = f"With --corpus folder, read them from the paths, perhaps by --pattern '{pattern}'"
    raise InputError(f"the layout looks misread: {cause}. {remedy}. {REGARDLESS}")


def is_a_kind(name: str) -> bool:
    words = re.findall("[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)
    return any(re.fullmatch(KINDS, word.lower()) for word in words[-1:]) and not re.search(
        r"\d", name.replace("p3", "")
    )


def likely_pattern(paths: Sequence[Path]) -> str:
    """The speaker is the first folder, or else the first part of the name, that has several values, each often."""
    paths = paths[:: len(paths) // SAMPLED + 1]

    def could_be_people(values: Sequence[str]) -> bool:
        return 2 < len(set(values)) <= len(values) / 2 and 2 * sum(map(is_a_kind, set(values))) < len(set(values))

    top = Path(os.path.commonpath([path.absolute().parent for path in paths]))
    folders = list(zip(*(path.absolute().parent.relative_to(top).parts for path in paths)))
    if levels := [level for level, names in enumerate(folders) if could_be_people(names)]:
        return "*/" * levels[0] + "{speaker}/**"
    pieces = re.split("([-_. ])", paths[0].stem)
    columns = list(zip(*(re.split("[-_. ]", path.stem) for path in paths)))
    place = next((place for place, values in enumerate(columns) if could_be_people(values)), 0)
    pieces[::2] = ["{speaker}" if number == place else f"{{label{number + 1}}}" for number in range(len(pieces[::2]))]
    return "".join(pieces) + paths[0].suffix


def _file(clip: Clip) -> Path:
    return next(iter(files_read(clip.audio)), Path(clip.id))
