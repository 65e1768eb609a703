"""Measure the size, load time and frame times of the HTML report of a large graph.

python benchmarks/report_page.py [EDGES]     a random graph with answers; a million by default
python benchmarks/report_page.py REPORT      a report that exists
"""

import shutil
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from playwright.sync_api import sync_playwright

from graphmill.analysis.layout.network import compute_layout
from graphmill.data.graph import Graph
from graphmill.data.names import Names
from graphmill.io.table_writer import write_columns
from graphmill.pipeline.assembly.dataset import build_dataset_page
from graphmill.report.html import write_report
from graphmill.report.network import ReportNetwork
from graphmill.report.section import Section

# The milliseconds between frames while an arrow key is held down.
PAN_SCRIPT = """async () => {
    const canvas = document.querySelector(".current canvas");
    const times = [];
    for (let frame = 0; frame < 60; frame++) {
        const key = frame % 2 ? "ArrowLeft" : "ArrowRight";
        canvas.dispatchEvent(new KeyboardEvent("keydown", { key }));
        times.push(await new Promise(requestAnimationFrame));
    }
    return times.slice(1).map((time, frame) => time - times[frame]);
}"""


def write_random_report(directory: Path, edge_count: int) -> Path:
    """Write the report of a random graph to `directory`, and return its path."""
    node_count, rng = edge_count // 6, np.random.default_rng(0)
    sources, base_targets = (node_count * rng.random((2, edge_count)) ** 2.5).astype(int)
    targets = (
        np.where(rng.random(edge_count) < 0.8, base_targets // 50 * 50 + sources % 50, base_targets)
        % node_count
    )
    graph = Graph(Names(f"user{node}" for node in range(node_count)), sources, targets)
    names, community = graph.names.texts, (np.arange(node_count) % 50).astype(str)
    nodes = {"name": names, "community": community, "block": rng.integers(300, size=node_count)}
    nodes |= {key: rng.random(node_count) for key in ("pagerank", "betweenness", "clustering")}
    write_columns(directory / "nodes.tsv", nodes)
    endpoints = names[rng.integers(node_count, size=(2, node_count))]
    scores = np.sort(rng.random(node_count))[::-1]
    write_columns(
        directory / "links.tsv", {"source": endpoints[0], "target": endpoints[1], "score": scores}
    )

    start = time.process_time()
    layout = compute_layout(node_count, sources, targets, graph.weights, ("community", community))
    print(f"layout: {time.process_time() - start:.1f} CPU s")
    start = time.process_time()
    page = build_dataset_page(
        Section("random", directory, directory, []),
        ReportNetwork(
            graph,
            layout,
            {name: directory / f"{name}.tsv" for name in ("nodes", "links")},
            "answers",
        ),
    )
    provenance = Section("Provenance", directory, directory, [])
    provenance.add_text("A random graph.")
    write_report(directory / "report.html", [page], {"provenance": provenance.to_page_data()})
    print(f"page: {time.process_time() - start:.1f} CPU s")
    return directory / "report.html"


def measure_report(report: Path) -> None:
    print(f"size: {report.stat().st_size / 1e6:.1f} MB")
    with sync_playwright() as playwright:
        executable = shutil.which("chromium") or shutil.which("google-chrome")
        page = playwright.chromium.launch(executable_path=executable).new_page()
        page.set_content("<canvas></canvas> The browser's own start is not timed.")
        page.screenshot()
        start = time.perf_counter()
        page.goto(report.resolve().as_uri())
        page.wait_for_function(
            "document.querySelector('.page.current') && "
            "!document.querySelector('.current .status')?.textContent.startsWith('Loading')"
        )
        print(f"open: {time.perf_counter() - start:.2f} s")
        if page.locator(".current canvas").count():
            page.locator(".current .card a").first.click()
            page.get_by_text("Members as CSV").wait_for()
            frame_times = page.evaluate(PAN_SCRIPT)
            print(f"frames in an open group: median {np.median(frame_times):.0f} ms")


if __name__ == "__main__":
    argument = sys.argv[1] if len(sys.argv) > 1 else "1000000"
    with tempfile.TemporaryDirectory() as directory:
        measure_report(
            write_random_report(Path(directory), int(argument))
            if argument.isdigit()
            else Path(argument)
        )
