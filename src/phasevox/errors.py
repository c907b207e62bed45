"""The exceptions that users are meant to see."""

import difflib
from collections.abc import Iterable


class InputError(ValueError):
    """Input that cannot be used. The message names the place, the cause and, if any, the remedy."""


class UnknownFormatError(InputError):
    """A file of no kind that we read."""


def suggestion(word: object, choices: Iterable[object]) -> str:
    """The end of a message about an unknown `word`: the closest choice, or else all of them."""
    names = [str(choice) for choice in choices]
    folded = {name.lower(): name for name in names}
    close = difflib.get_close_matches(str(word).lower(), folded, n=1)
    return f"did you mean '{folded[close[0]]}'?" if close else f"choose from {some(names, 50)}"


def some(names: Iterable[object], most: int = 5) -> str:
    """The first few names, and how many more there are."""
    listed = [str(name) for name in names]
    return ", ".join(listed[:most]) + (f" and {len(listed) - most} more" if len(listed) > most else "")
