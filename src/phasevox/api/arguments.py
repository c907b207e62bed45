"""Checking what callers pass, so that a slip gets a message and never a wrong number."""

import os
from typing import Any

import msgspec
import numpy as np
from numpy.typing import ArrayLike

from phasevox.compute import Array
from phasevox.engine.config import convert
from phasevox.errors import InputError

PathLike = str | os.PathLike[str]


def real_array(values: ArrayLike, what: str, *ranks: int) -> Array:
    """what : what was expected, for the message. ranks : the numbers of axes that it may have."""
    try:
        array = np.asarray(values)
    except ValueError:
        raise InputError(f"expected {what}, not rows of different lengths") from None
    if array.ndim not in ranks or array.dtype.kind not in "biuf":
        raise InputError(f"expected {what}, not {array.dtype} of shape {array.shape}")
    if not np.isfinite(array).all():
        raise InputError(f"expected {what}, all finite")
    return array


def checked_settings(settings: object, where: str, kind: Any) -> Any:
    """Settings made in Python, put through the checks that a config file gets."""

    def builtin(value: object) -> object:
        return value.item() if isinstance(value, np.generic) else repr(value)

    return convert(msgspec.to_builtins(settings, enc_hook=builtin), {(): where}, kind)
