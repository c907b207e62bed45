"""What every recipe's make_report does once it has measured: write the files, and say where they are."""

import shutil
import time
from pathlib import Path

from phasevox.engine.provenance import Output, as_json, shown, stamp
from phasevox.io.text import write_files
from phasevox.report.document import Document
from phasevox.report.text import as_markdown

FILES = JSON, MARKDOWN, PAGE = "results.json", "results.md", "report.html"


def publish(out: Output, results: object, document: Document) -> None:
    from phasevox.report.page import as_html

    files, pictures = document.for_print()
    for name, content in files.items():
        (out.staging / name).parent.mkdir(exist_ok=True)
        (out.staging / name).write_bytes(content)
    write_files(
        out.staging, {JSON: as_json(results), MARKDOWN: as_markdown(document), PAGE: as_html(document, pictures)}
    )
    _keep_earlier(out.directory, out.staging)
    out.summary = ", ".join(FILES)


def where_the_rest_is(directory: Path, notes: int) -> str:
    counted = f"{notes} note{'s' * (notes != 1)}"
    return (
        f"The rest is in {shown(directory)}/:\n"
        f"{PAGE} and {MARKDOWN} have every table and {counted}; figures/ and tables/ are for print."
    )


def _keep_earlier(directory: Path, staging: Path) -> None:
    """Keep a report that is about to be replaced by a different one. Its results.json has its settings."""
    if all((directory / name).exists() for name in FILES) and stamp(directory / JSON) != stamp(staging / JSON):
        made = time.strftime("%Y%m%d-%H%M%S", time.localtime((directory / JSON).stat().st_mtime))
        kept = directory / "earlier" / f"{made}-{stamp(directory / JSON)[:4]}"
        kept.mkdir(parents=True, exist_ok=True)
        for name in FILES:
            shutil.copy2(directory / name, kept)
