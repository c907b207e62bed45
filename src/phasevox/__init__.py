"""Speaker recognition from the phase of speech as well as its magnitude. docs/python.md describes the API."""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from phasevox.api.public import *  # noqa: F403
else:  # every step imports this package, so the API is loaded only when it is asked for

    def __getattr__(name: str) -> object:
        if name.startswith("_") and name != "__all__":
            raise AttributeError(f"module 'phasevox' has no attribute '{name}'")
        return getattr(importlib.import_module("phasevox.api.public"), name)

    def __dir__() -> list[str]:
        return importlib.import_module("phasevox.api.public").__all__
