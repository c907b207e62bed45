"""A few people with no background: training on their enrolment speech, against borrowing the ready model's."""

import json
import subprocess
import tempfile
from pathlib import Path

from phasevox.engine.command import Command, positive
from phasevox.installation import root

ENROLLING, TESTING = 4, 12
WAYS = ("ntt", "tuned"), ("nist08", "tuned"), ("nist08", "ready")


def link(people: list[Path], corpus: Path) -> None:
    """A person's first files enrol and their last test, which in LibriSpeech are of another chapter."""
    for person in people:
        files = sorted(person.rglob("*.flac"))
        for session, paths in enumerate((files[:ENROLLING], files[ENROLLING:][-TESTING:])):
            (folder := corpus / person.name / str(session)).mkdir(parents=True)
            for path in paths:
                (folder / path.name).symlink_to(path.absolute())


def errors(recipe: str, setup: str, corpus: Path) -> str:
    work = corpus.with_name(f"{recipe}_{setup}")
    options = "--corpus", "folder", "--corpus-dir", corpus, "--setup", setup, "--work-dir", work
    subprocess.run([root() / "run.sh", recipe, *options], check=True, capture_output=True)
    final = json.loads((work / "exp/report/results.json").read_text())["conditions"]["all"]["systems"]["final"]
    return f"{100 * final['eer']:.1f} / {100 * final['identification_error']:.1f}"


with Command(__doc__) as command:
    command.add_argument("--people", type=positive, default=12)
    command.add_path("part", "with a folder of FLAC files for each person", nargs="+")
    args = command.parse_args()
    print("| EER / identification error, % |", " | ".join(map(" ".join, WAYS)), "|\n|---|--:|--:|--:|")
    for part in args.part:
        people = sorted(person for person in part.iterdir() if len(list(person.rglob("*.flac"))) >= 3 * ENROLLING)
        for start in (0, args.people):
            with tempfile.TemporaryDirectory() as directory:
                link(people[start:][: args.people], corpus := Path(directory) / "corpus")
                print(f"| {part.name} | {' | '.join(errors(*way, corpus) for way in WAYS)} |", flush=True)
