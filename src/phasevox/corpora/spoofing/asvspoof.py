"""ASVspoof as it was released: protocols found by their names, and audio by the utterances that they list."""

import argparse
import re
from pathlib import Path

from phasevox.corpora.reader import Option, Reader, corpus_dir
from phasevox.corpora.spoofing.corpus import SpoofCorpus, mark
from phasevox.engine.recipes import Recipe
from phasevox.errors import InputError, some, suggestion
from phasevox.io.audio_source import AudioFile
from phasevox.io.protocols import is_protocol, read_protocol, read_verifier
from phasevox.io.tree import files_under

PROTOCOLS = {  # of 2019, 2015, ASVspoof 5 and, for eval alone, 2021
    "train": r".*\.cm\.train\.trn\.txt|cm_train\.trn|asvspoof5\.train\.(tsv|metadata\.txt)",
    "dev": r".*\.cm\.dev\.trl\.txt|cm_develop\.ndx|asvspoof5\.dev\.(track_1\.tsv|metadata\.txt)",
    "eval": r".*\.cm\.eval\.trl\.txt|cm_evaluation\.ndx|asvspoof5\.eval\.track_1\.tsv",
    "eval2021": r"trial_metadata\.txt",
}
PARTS = "LA", "PA"


def _of_part(path: Path, top: Path) -> str | None:
    words = re.split(r"[\W_]+", str(path.relative_to(top.parent)))
    return next(({"DF": "LA"}.get(word, word) for word in reversed(words) if word in (*PARTS, "DF")), None)


def read_asvspoof(args: argparse.Namespace, recipe: Recipe) -> SpoofCorpus:
    top, every = args.corpus_dir, list(files_under(args.corpus_dir))
    texts = [path for path in every if path.suffix.lower() not in (".flac", ".wav")]
    parts = {_of_part(path, top) for path in texts if re.fullmatch(PROTOCOLS["train"], path.name.lower())} - {None}
    if not args.part and len(parts) > 1:
        raise InputError(f"{top}: has both LA and PA; choose one with --part")
    if args.part and (part := args.part.upper()) not in PARTS:
        raise InputError(f"--part: there is no part '{part}'; {suggestion(part, PARTS)}")
    part = args.part.upper() if args.part else next(iter(parts), None)
    texts = [path for path in texts if _of_part(path, top) in (part, None)]
    audio = {path.stem: path for path in every if path.suffix.lower() in (".flac", ".wav")}

    sets, verifiers, notes = {}, {}, []
    for name, pattern in PROTOCOLS.items():
        found = [path for path in texts if re.fullmatch(pattern, path.name.lower()) and is_protocol(path)]
        if found[1:]:
            raise InputError(f"{some(found)}: each could be the protocol of {name}; keep one under {top}")
        keys = read_protocol(found[0], only_evaluated=True) if found else {}
        sets[name] = [mark(key, AudioFile(audio[key]).entry(), keys[key]) for key in keys if key in audio]
        if absent := [key for key in keys if key not in audio]:
            if not args.partial:
                raise InputError(
                    f"{found[0]}: the audio of {len(absent)} of its {len(keys)} files is not under {top}, such as "
                    f"{absent[0]}; complete the download, or run on what is there with --partial"
                )
            notes.append(
                f"Only {len(sets[name])} of the {len(keys)} files of {name} are here, so this is not its full protocol."
            )
        if scores := [path for path in texts if path.name.endswith(f".asv.{name}.gi.trl.scores.txt")]:
            verifiers[name] = read_verifier(scores[0])
    if not any(sets.values()):
        raise InputError(f"{top}: has no ASVspoof protocol with its audio, such as ASVspoof2019.LA.cm.train.trn.txt")
    return SpoofCorpus(f"ASVspoof {part or ''}".strip(), sets, notes, verifiers)


READER = Reader(
    "Prepare ASVspoof 2015, 2019 or 5 as it was released, with 2021's evaluation if it lies beside 2019.",
    [
        corpus_dir("the folder that holds the protocols and the audio"),
        Option("part", "LA or PA, if both are there", identifies=True),
        Option("partial", "run on the files that are there", None),
    ],
    read_asvspoof,
    setup="tuned",
)
