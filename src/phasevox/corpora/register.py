"""Which corpora each protocol can read."""

from phasevox.corpora.reader import Reader
from phasevox.corpora.readers import READERS
from phasevox.corpora.spoofing import asvspoof, own_files, simulated
from phasevox.engine.recipes import Recipe

SPOOFING_READERS = {
    "simulated": simulated.READER,
    "asvspoof": asvspoof.READER,
    "folder": own_files.FOLDER,
    "manifest": own_files.MANIFEST,
}


def readers_of(recipe: Recipe) -> dict[str, Reader]:
    return READERS if recipe.enrols else SPOOFING_READERS
