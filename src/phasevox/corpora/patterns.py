"""Labels from paths, by a pattern such as {speaker}_{sentence}_{emotion}_{level}.wav."""

import re
import unicodedata
from collections.abc import Sequence
from pathlib import Path

from phasevox.corpora.labels import label_name
from phasevox.engine.command import say
from phasevox.errors import InputError, some

MAX_FIELDS = 12
PIECES = re.compile(r"(\{[^{}]*\}|\*\*/?|\*)")


def fields_by_pattern(pattern: str, paths: Sequence[Path]) -> dict[Path, dict[str, str]]:
    """Of the paths that match. A pattern starts at the top or else at any folder, and the suffix may be left out."""
    body, names = _compiled(unicodedata.normalize("NFC", pattern).replace("\\", "/").removeprefix("./"))
    expression = re.compile(rf"(?:[^/]*/)*?{body}(?:\.\w+)?", re.IGNORECASE | re.DOTALL)
    matches = {path: expression.fullmatch(unicodedata.normalize("NFC", path.as_posix())) for path in paths}
    fields = {path: dict(zip(names, match.groups())) for path, match in matches.items() if match}
    if not fields:
        raise InputError(f"--pattern '{pattern}' matches none of the {len(paths)} audio files, such as {paths[0]}")
    if unmatched := [path for path in paths if path not in fields]:
        say(f"{len(unmatched)} of {len(paths)} audio files do not match, and are ignored: {some(unmatched, 3)}")
    return fields


def _compiled(pattern: str) -> tuple[str, list[str]]:
    """A field ends at the first character that may follow it, and one that is named twice must be the same."""
    pieces, names = PIECES.split(pattern), list[str]()
    if (
        re.search("[{}]", "".join(pieces[::2]))
        or ("" in pieces[2:-1:2] and "}{" in pattern)
        or len(pieces) > 2 * MAX_FIELDS + 1
    ):
        raise InputError(
            f"--pattern '{pattern}': write up to {MAX_FIELDS} fields as {{name}}, with something between them"
        )
    body = re.escape(pieces[0])
    for piece, after in zip(pieces[1::2], pieces[2::2]):
        name, end = label_name(piece), re.escape(after[:1].strip("."))
        is_last = piece is pieces[-2] or "/" in after[:1]
        text = "[^/]+?" if is_last else f"[^/{end}]+"
        if name in names:
            body += f"(?:\\{names.index(name) + 1})"
        elif name:
            body += f"({text})"
            names.append(name)
        else:
            body += {"**": ".*", "**/": "(?:.*/)?", "*": "[^/]*"}.get(piece, text)
        body += re.escape(after)
    if "speaker" not in names:
        raise InputError(f"--pattern '{pattern}' needs a field {{speaker}}")
    return body, names
