"""AN4, from Carnegie Mellon University."""

import re
from pathlib import Path

from phasevox.corpora.corpus import (
    ONE_SESSION,
    Clip,
    Corpus,
    all_against_all,
    by_speaker,
)
from phasevox.corpora.reader import Reader, corpus_dir
from phasevox.errors import InputError, some
from phasevox.io.audio import is_big_endian
from phasevox.io.audio_source import AudioFile
from phasevox.io.text import read_lines
from phasevox.io.tree import files_under

MIN_UTTERANCES, ENROLLING = 12, 5
SUFFIXES = (".raw", ".sph", ".flac", ".wav")  # of a file that is there in several forms, the last is used
NAME = re.compile(r"(?P<prompt>[a-z]+[0-9]+)-(?P<speaker>[fm]\w+)-b")


def read_an4(directory: Path) -> Corpus:
    files = list(files_under(directory))
    audio = {path.stem: path for suffix in SUFFIXES for path in files if path.suffix.lower() == suffix}
    names = {stem: match for stem in audio if (match := NAME.fullmatch(stem))}
    if not names:
        raise InputError(f"{directory}: has no AN4 audio, such as wav/an4_clstk/fash/an251-fash-b.sph")
    listed = {Path(line).name for path in files if path.suffix == ".fileids" for _, line in read_lines(path)}
    notes = [ONE_SESSION]
    if absent := sorted(listed - names.keys()):
        notes.append(
            f"{len(absent)} files of AN4's lists are absent, so this is not the full protocol: {some(absent)}."
        )

    lines = (line.split() for path in files if path.suffix == ".transcription" for _, line in read_lines(path))
    texts = {label.strip("()"): " ".join(word for word in words if word[0] != "<") for *words, label in lines}
    big_endian = is_big_endian([path for path in audio.values() if path.suffix.lower() == ".raw"])
    clips = []
    for stem, name in names.items():
        file = AudioFile(
            audio[stem], raw_rate=16000 if audio[stem].suffix.lower() == ".raw" else None, big_endian=big_endian
        )
        speaker = name["speaker"]
        clips.append(Clip(f"{speaker}-{name['prompt']}", speaker, file.entry(), speaker[0], texts.get(stem, "")))

    speakers = {speaker: spoken for speaker, spoken in by_speaker(clips).items() if len(spoken) >= MIN_UTTERANCES}
    tests = [clip for spoken in speakers.values() for clip in spoken[ENROLLING:]]
    condition = all_against_all({speaker: spoken[:ENROLLING] for speaker, spoken in speakers.items()}, tests)
    lexicon = "".join(f"{line}\n" for path in files if path.name == "an4.dic" for _, line in read_lines(path))
    return Corpus("AN4", clips, tests, {"all": condition}, notes=notes, lexicon=lexicon)


READER = Reader(
    "Prepare AN4: five utterances enrol each speaker, and the rest test.",
    [corpus_dir("AN4's folder")],
    lambda args, recipe: read_an4(args.corpus_dir),
)
