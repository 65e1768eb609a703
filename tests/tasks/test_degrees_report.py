"""The findings, tables and answers of the degrees task."""

import numpy as np
import pandas as pd
import pytest
from helpers import load_bundled, load_results, make_graph, write_run
from simulation.groups import sample_correlations

from graphmill import read_graph
from graphmill.io.table_writer import read_rows
from graphmill.report.section import Section
from graphmill.tasks.answers import collect_answers
from graphmill.tasks.degrees.report import render_section
from graphmill.tasks.degrees.step import describe_degrees


@pytest.fixture
def render(tmp_path, monkeypatch):
    """Return a function that runs the task, and returns its section and the answers' nodes."""
    monkeypatch.setattr("graphmill.report.section.save_figure", lambda *arguments: {})

    def run_task(graph, **keys):
        write_run(tmp_path / "run", "degrees", describe_degrees(graph, **keys))
        (tmp_path / "prepared/g").mkdir(parents=True)
        graph.save(tmp_path / "prepared/g/data.npz")
        run = dict.fromkeys(["method", "variant", "title", "color"], "")
        run |= {"task": "degrees", "dataset": "g", "seed": None, "directory": "run"}
        results = load_results(tmp_path, "g", [run])
        section = Section("g", tmp_path / "figures", tmp_path / "tables", [])
        render_section(section, results)
        return section, collect_answers(results).nodes

    return run_task


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("column_name", ["rating", "weight"])
def test_findings_name_only_distrusted_node_and_columns_are_defined(render, directed, column_name):
    ring = ["Ana", "Ben", "Cia", "Dov", "Eli", "Fay"]
    rows = [(name, ring[index - 1], 5) for index, name in enumerate(ring)]
    rows += [(name, "Mallo", -10) for name in ring]
    edges = pd.DataFrame(rows, columns=["source", "target", column_name])
    section, nodes = render(read_graph(edges, directed=directed))
    (finding,) = (text for text in section.findings if "Mallo" in text)
    assert finding.startswith("The most distrusted node, ")
    assert finding.endswith(" from 6 raters).")
    assert nodes["negative_strength"].tolist() == [10] * 6 + [60]
    assert set(nodes) - set(section.column_specs) == {"community_caveat"}
    assert "positive edges" in section.column_specs["pagerank"].description


def test_correlation_matrix_has_signed_communities_and_no_distrusted_nodes(render):
    section, _ = render(sample_correlations(np.random.default_rng(0), (10, 10, 10), 1, 100).graph)
    assert section.findings[0].startswith("Leiden finds 3 communities (signed modularity")
    assert section.findings[1].startswith("100% of the linked nodes are stable")
    assert "distrusted" not in " ".join(section.findings)


def test_report_has_resolution_and_mixing_tables(render, tmp_path):
    section, nodes = render(load_bundled("karate"), resolution=0.4)
    assert "2 communities" in section.findings[0] and "at resolution 0.4" in section.findings[0]
    assert nodes["community"].max() == 1
    resolutions = pd.read_csv(tmp_path / "tables/resolutions.tsv", sep="\t")
    assert resolutions.set_index("resolution").communities[[0.4, 1]].tolist() == [2, 4]
    assert sum(int(row["observed"]) for row in read_rows(tmp_path / "run/mixing.tsv")) == 2 * 78
    assert len(read_rows(tmp_path / "tables/mixing.tsv")) == 2


@pytest.mark.parametrize(
    ("edges", "weights"),
    [([[0, 1]], [-1]), ([[0, 0]], [-1]), ([[0, 1], [1, 0]], [-1, 1]), ([[0, 1], [1, 2]], [0, -2])],
)
@pytest.mark.parametrize("directed", [False, True])
def test_degenerate_signed_graph_has_no_significant_communities(render, edges, weights, directed):
    section, nodes = render(make_graph(edges, 3, directed, weights))
    assert section.findings[0].startswith("There are no significant communities")
    assert nodes["pagerank"].sum() == pytest.approx(1)
