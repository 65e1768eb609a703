"""Rendering the report as one self-contained HTML file."""

import base64
import json
from pathlib import Path
from urllib.parse import quote

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from graphmill.core.atomic import write_text
from graphmill.core.text import choose_separator
from graphmill.io.table_writer import Row
from graphmill.report.explorer import MAX_PAGE_BYTES
from graphmill.report.table import MAX_UNBROKEN_WORD_LENGTH

TEMPLATE_DIRECTORY = Path(__file__).with_name("templates")
# The fraction of the page's bytes that figures may use. Network chunks get the rest.
MAX_FIGURE_FRACTION = 0.6


def write_report(
    path: Path, datasets: list[Row], pages: dict[str, Row], max_bytes: int = MAX_PAGE_BYTES
) -> None:
    """Write the report to `path`, omitting figures and network chunks beyond `max_bytes`.

    `datasets` has the page data of each data set, and `pages` that of the other sections by page
    id. The page "overview" is shown first if there are several data sets.
    """
    pages = {page_id: page for page_id, page in pages.items() if page["items"] or page["findings"]}
    _inline_figures([*datasets, *pages.values()], int(MAX_FIGURE_FRACTION * max_bytes))
    template = _create_jinja_environment().get_template("report.html")
    context = {"datasets": datasets, "pages": pages, "imports": _build_import_map()}
    without_networks = template.render(context, chunks={d["title"]: [] for d in datasets})
    chunks = _select_chunks(datasets, max_bytes - len(without_networks.encode()))
    write_text(path, template.render(context, chunks=chunks))


def _create_jinja_environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(TEMPLATE_DIRECTORY),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["component"] = lambda text: quote(text, safe="")
    environment.filters["separator"] = choose_separator
    environment.tests["unbroken"] = lambda text: any(
        len(word) > MAX_UNBROKEN_WORD_LENGTH for word in text.split()
    )
    return environment


def _build_import_map() -> Row:
    """Return an import map that inlines each script as a data URL.

    A data URL cannot resolve a relative import, so "./x.js" is rewritten to "report/x.js".
    """
    imports = {}
    for script in sorted((TEMPLATE_DIRECTORY / "scripts").glob("*.js")):
        code = script.read_bytes().replace(b'from "./', b'from "report/')
        imports[f"report/{script.name}"] = (
            f"data:text/javascript;base64,{base64.b64encode(code).decode()}"
        )
    return {"imports": imports}


def _inline_figures(sections: list[Row], remaining_bytes: int) -> None:
    """Set each figure's `source` to a data URL, smallest first, or to None once over budget."""
    figures = [section["drawing"] for section in sections if "drawing" in section]
    figures += [item for s in sections for item in s["items"] if item["kind"] == "figure"]
    for figure in sorted(figures, key=lambda figure: len(figure["svg"])):
        # The unescaped characters are safe in a single-quoted attribute.
        source = "data:image/svg+xml," + quote(figure["svg"], safe=' "<>=/:;,()+')
        remaining_bytes -= len(source)
        figure["source"] = Markup(source) if remaining_bytes >= 0 else None


def _select_chunks(datasets: list[Row], remaining_bytes: int) -> dict[str, list[Row]]:
    """Return the chunks of each data set that fit `remaining_bytes`, by max-min fair allocation."""
    candidates = []
    for dataset in datasets:
        cumulative_size = 0
        for chunk in dataset["explorer"]["chunks"]:
            cumulative_size += len(chunk["packed"])
            candidates.append((cumulative_size, dataset["title"], chunk))
    selected: dict[str, list[Row]] = {dataset["title"]: [] for dataset in datasets}
    for _, title, chunk in sorted(candidates, key=lambda entry: entry[0]):
        remaining_bytes -= len(json.dumps(chunk)) + 100
        if remaining_bytes < 0:
            break
        selected[title].append(chunk)
    return selected
