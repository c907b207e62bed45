"""The report as one self-contained web page."""

import base64
from collections.abc import Mapping
from pathlib import Path

import jinja2
import yaml

from phasevox.report.results import Results
from phasevox.report.tables import summary, tables


def as_html(results: Results, figures: Mapping[str, Mapping[str, bytes]]) -> str:
    """figures : for each heading, PNG files by their description."""
    source = Path(__file__).with_name("page.html.j2").read_text(encoding="utf-8")
    return jinja2.Template(source, autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True).render(
        results=results,
        summary=summary(results),
        tables=tables(results),
        figures=figures,
        base64=lambda content: base64.b64encode(content).decode(),
        settings=yaml.safe_dump(results.settings, sort_keys=False, allow_unicode=True),
    )
