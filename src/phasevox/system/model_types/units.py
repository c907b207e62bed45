"""From a transcript to the HMM units that may have been spoken."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from phasevox.models.trellis import Network

SILENCE, UNSEEN = "<sil>", "<unseen>"

Lexicon = dict[str, list[list[str]]]  # the pronunciations of each word

_TO_HIRAGANA = {code: code - 0x60 for code in range(ord("ァ"), ord("ヶ") + 1)}
_SAME_SOUND = str.maketrans("をぢづゐゑゔ", "おじずいえぶ")
_VOWELS = dict(zip("AIUEO", "あいうえお"))
_SMALL_VOWELS = str.maketrans("ぁぃぅぇぉゃゅょゎ", "あいうえおやゆよわ")
_SYLLABLE = re.compile(r"[きしちにひみりぎじびぴ][ゃゅょ]|ふ[ぁぃぇぉ]|[てで]ぃ|[とど]ぅ|[しじち]ぇ|う[ぃぇぉ]|[^\W_]")


def spell(word: str) -> list[str]:
    """The units of a word that no lexicon has: syllables for kana, and otherwise its letters."""
    units: list[str] = []
    text = unicodedata.normalize("NFKC", word).casefold().translate(_TO_HIRAGANA).translate(_SAME_SOUND)
    for unit in _SYLLABLE.findall(text):
        if unit == "ー" and units:  # the long mark repeats the vowel before it
            unit = _VOWELS.get(unicodedata.name(units[-1][-1], " ")[-1], units[-1])
        units.append(unit if len(unit) > 1 else unit.translate(_SMALL_VOWELS))
    return units


def pronounce(text: str, lexicon: Lexicon) -> list[Sequence[Sequence[str]]]:
    """Each word's pronunciations. Japanese punctuation separates words, since speakers pause there."""
    words = re.sub("[、。，．！？]", " ", text).casefold().split()
    found = (lexicon.get(word) or lexicon.get(word.strip('.,;:!?"()')) or [spell(word)] for word in words)
    return [pronunciations for pronunciations in found if pronunciations[0]]


@dataclass(frozen=True)
class Units:
    """The units that have HMMs. Any other is mapped to UNSEEN, whose model is the speech as a whole."""

    names: list[str]
    lexicon: Lexicon

    @classmethod
    def of(cls, texts: Iterable[str], lexicon: Lexicon) -> Units:
        heard = {unit for text in texts for word in pronounce(text, lexicon) for units in word for unit in units}
        return cls([SILENCE, UNSEEN, *sorted(heard - {SILENCE, UNSEEN})], lexicon)

    @cached_property
    def index(self) -> dict[str, int]:
        return {name: number for number, name in enumerate(self.names)}

    def network(self, text: str) -> Network:
        unseen = self.index[UNSEEN]
        words = [
            [[self.index.get(unit, unseen) for unit in units] for units in word]
            for word in pronounce(text, self.lexicon)
        ]
        return Network.of_words(words, self.index[SILENCE])
