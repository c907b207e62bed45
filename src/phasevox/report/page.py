"""The report as one self-contained web page."""

import base64
from collections.abc import Mapping
from pathlib import Path

import jinja2
import yaml

from phasevox.report.document import Document


def as_html(document: Document, pictures: Mapping[str, Mapping[str, bytes]]) -> str:
    """pictures : for each heading, PNG files by their description."""
    source = Path(__file__).with_name("page.html.j2").read_text(encoding="utf-8")
    return jinja2.Template(source, autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True).render(
        results=document,
        summary=document.summary,
        tables=document.tables,
        figures=pictures,
        base64=lambda content: base64.b64encode(content).decode(),
        settings=yaml.safe_dump(document.settings, sort_keys=False, allow_unicode=True),
    )
