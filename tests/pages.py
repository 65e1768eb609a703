"""Helpers that build reports without the workflow, and inspect them in a browser."""

import re
import shutil
import subprocess

import numpy as np
import pytest

from graphmill import Graph
from graphmill.analysis.layout.network import compute_layout
from graphmill.io.outputs import write_outputs
from graphmill.pipeline.assembly.dataset import build_dataset_page
from graphmill.report.html import write_report
from graphmill.report.network import ReportNetwork
from graphmill.report.section import Section


def create_section(directory, title="mine", formats=()):
    return Section(
        title, directory / "figures" / title, directory / "tables" / title, list(formats), directory
    )


def build_page(directory, section, data, groups=None, **answers):
    """Return a data set's page data. `answers` has the columns of each answer table."""
    paths = {name: directory / "answers" / section.title / f"{name}.tsv" for name in answers}
    write_outputs(paths, answers)
    if isinstance(data, Graph):
        layout = compute_layout(len(data.names), data.sources, data.targets, data.weights, groups)
    else:
        heads, _, tails = np.asarray(data.known).T
        layout = compute_layout(len(data.entities), heads, tails, np.ones(len(heads)))
    return build_dataset_page(
        section, ReportNetwork(data, layout, paths, f"answers/{section.title}")
    )


def write_test_report(directory, datasets, **options):
    provenance = create_section(directory, "Provenance")
    provenance.add_listing("The config.", "seeds: [1, 2]")
    write_report(
        directory / "report.html", datasets, {"provenance": provenance.to_page_data()}, **options
    )
    return directory / "report.html"


def require_program(program):
    if shutil.which(program) is None:
        pytest.skip(f"needs {program} on the PATH")


def search_nodes(page, query):
    """Return the names that the search finds for `query`, and the text of its notes."""
    page.get_by_role("searchbox").fill("")
    page.locator("#matches").wait_for(state="hidden")
    page.get_by_role("searchbox").fill(query)
    page.locator("#matches").wait_for()
    names = page.locator("#matches a > :first-child").all_text_contents()
    return names, " ".join(page.locator("#matches p").all_text_contents())


def open_node_card(page, name):
    """Select the node `name` with the keyboard, and return its card and its properties."""
    page.get_by_role("searchbox").fill(name)
    page.keyboard.press("Enter")
    card = page.locator(".current .card")
    card.locator("h3 span").get_by_text(name, exact=True).wait_for()
    properties = zip(
        card.locator("dt").all_text_contents(), card.locator("dd").all_text_contents(), strict=True
    )
    return card, dict(properties)


def read_card_list(card, heading):
    """Expand the card's list under `heading`, and return its names."""
    container = card.locator(f"h4:has-text('{heading}') ~ div").first
    while container.get_by_role("button").count():
        container.get_by_role("button").click()
    return container.locator("li a").all_text_contents()


def download_text(page, button):
    with page.expect_download() as download:
        button.click()
    return download.value.path().read_text("utf-8-sig")


def find_unprinted_words(page, directory):
    """Print `page` to A4, and return the words of table cells that the PDF lacks."""
    require_program("pdftotext")
    page.pdf(path=directory / "report.pdf", format="A4")
    command = ["pdftotext", "-raw", directory / "report.pdf", "-"]
    printed = subprocess.run(command, capture_output=True, encoding="utf-8", check=True).stdout
    printed = re.sub(r"[\s-]", "", printed)
    cells = page.locator(".table[data-latex] :is(td, th), pre").all_text_contents()
    assert cells
    words = {word for cell in cells for word in cell.split()}
    return sorted(word for word in words if word.replace("-", "") not in printed)


def get_figure_load_states(page):
    return page.locator("figure > img").evaluate_all("all => all.map(i => i.naturalWidth > 0)")
