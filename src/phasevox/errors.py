"""The exceptions that users are meant to see."""

import difflib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """Input that cannot be used. The message names the place, the cause and, if any, the remedy."""


class UnknownFormatError(InputError):
    """A file of no kind that we read."""


@contextmanager
def naming(place: object) -> Iterator[None]:
    """Start the message of any InputError with where it arose."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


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
