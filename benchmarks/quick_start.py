"""The tutorial's quick start on 12 people with no background; then 10 new people enrol, and 10 strangers try."""

import argparse
import contextlib
import subprocess
import tempfile
import zlib
from collections.abc import Sequence
from pathlib import Path

import phasevox as pv
from benchmarks.decisions import Person, by_folder, readers
from phasevox.installation import root

TRAINED, GROUP = 12, 10


def people_of(corpus: Path) -> list[Person]:
    """A part of LibriSpeech, or a tree of <speaker>/<file>."""
    is_librispeech = any(corpus.glob("*/*/*.trans.txt"))
    people = readers(corpus) if is_librispeech else by_folder(sorted(corpus.iterdir()))
    return sorted(people, key=lambda person: zlib.crc32(person.enrolment[0].name.encode()))


def train(people: Sequence[Person], directory: Path) -> Path:
    for number, person in enumerate(people):
        for session, paths in enumerate((person.enrolment, person.tests)):
            (folder := directory / f"recordings/{number}/{session}").mkdir(parents=True)
            for path in paths:
                (folder / path.name).symlink_to(path.absolute())
    command = [str(root() / "egs/ntt/run.sh"), "--corpus", "folder", "--corpus-dir", "recordings"]
    subprocess.run(command, cwd=directory, check=True, capture_output=True)
    return directory / "work/ntt-folder"


def names_given(speakers: pv.Speakers, people: Sequence[Person]) -> list[tuple[str, str | None]]:
    """Each test's person, by number, and the name that `identify` gave."""
    given = []
    for number, person in enumerate(people):
        for path in person.tests:
            name = None
            with contextlib.suppress(pv.InputError):  # too little speech
                name = speakers.identify(path).speaker
            given.append((str(number), name))
    return given


def counts(model: pv.Model, turns: Sequence[tuple[Sequence[Person], Sequence[Person]]]) -> str:
    """In each turn the first group enrols, and the second are strangers."""
    known, unknown = [], []
    for enrolled, strangers in turns:
        with tempfile.TemporaryDirectory() as directory:
            speakers = pv.Speakers(directory, model)
            for name, person in enumerate(enrolled):
                speakers.enroll(str(name), [path for path in person.enrolment if pv.find_speech(*pv.read_audio(path))])
            known += names_given(speakers, enrolled)
            unknown += names_given(speakers, strangers)
    right = sum(name == truth for truth, name in known)
    wrong = sum(name not in (truth, None) for truth, name in known)
    named = sum(name is not None for _, name in unknown)
    return f"{right} of {len(known)} | {wrong} | {named} of {len(unknown)}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trained", type=Path, help="the corpus that the 12 are from")
    parser.add_argument("new", type=Path, nargs="+", help="corpora of new people and strangers; one may be the same")
    args = parser.parse_args()
    print("| Trained on | Enrolled | Named rightly | Named wrongly | Strangers named |\n|---|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as directory:
        model = pv.Model(train(people_of(args.trained)[:TRAINED], Path(directory)))
        trained, others = (people_of(args.trained)[part] for part in (slice(TRAINED), slice(TRAINED, None)))
        print(f"| {args.trained.name} | The 12 themselves | {counts(model, [(trained, others[:GROUP])])} |", flush=True)
        for corpus in args.new:
            first, second = (people_of(corpus)[TRAINED + start :][:GROUP] for start in (0, GROUP))
            turns = [(first, second), (second, first)]
            print(f"| {args.trained.name} | {corpus.name} | {counts(model, turns)} |", flush=True)


if __name__ == "__main__":
    main()
