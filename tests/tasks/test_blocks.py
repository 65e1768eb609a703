import json
import re

import numpy as np
import pytest
from helpers import (
    assert_success,
    configure_builtin,
    load_bundled,
    load_results,
    make_graph,
    write_run,
)
from numpy.testing import assert_allclose

from graphmill import InputError
from graphmill.cli.sizing import structure
from graphmill.data.graph import Labels
from graphmill.data.names import Names
from graphmill.methods.block_model.fit import BlockFit
from graphmill.report.section import Section
from graphmill.tasks.answers import Answers
from graphmill.tasks.blocks import answers, report
from graphmill.tasks.blocks.hierarchy import draw_hierarchy
from graphmill.tasks.blocks.step import fit_restart, select_blocks
from graphmill.tasks.blocks.tables import build_pair_table, compute_block_metrics
from graphmill.tasks.configured_method import ConfiguredMethod
from graphmill.tasks.degrees import report as degrees_report
from graphmill.tasks.degrees.step import describe_degrees


def render_runs(render_section, root, graph, runs):
    (root / "prepared/g").mkdir(parents=True)
    graph.save(root / "prepared/g/data.npz")
    defaults = {"dataset": "g", "method": "", "title": "", "color": ""}
    results = load_results(root, "g", [defaults | run for run in runs])
    section = Section("g", root / "figures", root / "tables", [])
    render_section(section, results)
    return section, results


@pytest.mark.parametrize("directed", [False, True])
def test_pair_table_matches_brute_force_count(directed):
    rng = np.random.default_rng(0)
    edges, weights = rng.integers(20, size=(90, 2)), rng.random(90)
    membership = np.arange(20) % 3
    counts, sums = np.zeros((2, 3, 3))
    for (a, b), weight in zip(membership[edges], weights, strict=True):
        for cell in [(a, b)] if directed else [(a, b), (b, a)]:
            counts[cell] += 1
            sums[cell] += weight
    out_degrees, in_degrees = (np.bincount(membership[endpoints]) for endpoints in edges.T)
    degrees = out_degrees + in_degrees
    expected = (
        np.outer(out_degrees, in_degrees) / 90 if directed else np.outer(degrees, degrees) / 180
    )
    table = build_pair_table(make_graph(edges, 20, directed, weights), membership)
    assert_allclose(table["edges"], counts.ravel())
    assert_allclose(table["mean_weight"], (sums / counts).ravel())
    assert_allclose(table["residual"], ((counts - expected) / np.sqrt(expected)).ravel())


@pytest.mark.parametrize("directed", [False, True])
def test_pair_table_has_zero_residuals_for_complete_bipartite_graph(directed):
    graph = make_graph([[a, b] for a in range(4) for b in range(4, 10)], directed=directed)
    graph.sides = (np.arange(10) >= 4).astype(np.int8)
    table = build_pair_table(graph, np.array([0, 0, 0, 1, 2, 2, 3, 3, 3, 3]))
    assert_allclose(table["expected"], table["edges"])
    assert_allclose(table["residual"], 0)


def test_metrics_omit_label_agreement_for_single_class():
    graph = make_graph([[0, 1], [2, 3]])
    graph.labels = Labels(Names(["ill"]), np.array([[0, 0], [1, 0]]))
    fit = BlockFit(np.array([[0, 0, 1, 1]]))
    assert compute_block_metrics(graph, fit, [fit]) == {"blocks": 2, "levels": 1, "restarts": 1}


def test_label_ami_is_near_zero_for_random_blocks():
    rng, graph = np.random.default_rng(0), make_graph([[0, 1]], 115)
    graph.labels = Labels(Names.from_count(12), np.column_stack([range(115), np.arange(115) % 12]))
    fit = BlockFit(rng.integers(12, size=(1, 115)))
    metrics = compute_block_metrics(graph, fit, [fit])
    assert metrics["label_nmi"] > 0.2
    assert metrics["label_ami"] == pytest.approx(0, abs=0.05)


def test_report_and_answers_use_fit_of_best_seed(tmp_path):
    graph, runs = load_bundled("karate"), []
    for seed, count, length in [(1, 2, 300.0), (2, 5, 200.0), (3, 3, 250.0)]:
        blocks = np.array([np.arange(34) % count, np.zeros(34, int)])
        fit = BlockFit(blocks, length, np.array([length]), "edges", graph_tool_version="2.98")
        fit.length_without_blocks, fit.sample_block_counts, fit.sample_ari = 204, [4, 6], [0.5, 0.7]
        fit.subsample_ari = [0.8, 0.9]
        write_run(
            tmp_path / f"s{seed}",
            "blocks",
            select_blocks(graph, [fit], configure_builtin("sbm"), None),
        )
        runs.append({"task": "blocks", "variant": "m", "seed": seed, "directory": f"s{seed}"})
    section, results = render_runs(report.render_section, tmp_path, graph, runs)
    assert section.findings == [
        "The block model finds 5 blocks of nodes that link alike (p = 0.018). Without a random 20% "
        "of the edges, they come back at an adjusted Rand index of 0.85 (1 is unchanged). "
        "Posterior samples have 4 to 6 blocks."
    ]
    assert "has 5 blocks, at 200.0 nats" in json.dumps(section.items)
    assert "0\t5\t6\t7\t7\n" in (tmp_path / "tables/m-levels.tsv").read_text()
    assert (tmp_path / "tables/m-groups.tsv").read_text().count("\n") == 6
    node_answers = Answers(tmp_path)
    answers.add_answers(results, node_answers)
    assert {column_name: column.max() for column_name, column in node_answers.nodes.items()} == {
        "block": 4
    }
    parameters = json.loads((tmp_path / "s2/parameters.json").read_bytes())
    assert parameters["versions"] == {"graph-tool": "2.98"}


def test_report_describes_merging_from_stored_flags(tmp_path):
    graph = load_bundled("karate")
    fit = BlockFit(np.array([np.arange(34) % 2]), 200.0, np.array([200.0]), "any text")
    fit.length_without_blocks = 300.0
    fit.merges_parallel_edges = fit.merges_mutual_edges = fit.has_multiplicity_weights = True
    write_run(
        tmp_path / "s1", "blocks", select_blocks(graph, [fit], configure_builtin("sbm"), None)
    )
    runs = [{"task": "blocks", "variant": "m", "seed": 1, "directory": "s1"}]
    text = json.dumps(render_runs(report.render_section, tmp_path, graph, runs)[0].items)
    assert "their number as its weight" in text and "one arc for each linked pair" in text


def test_draw_hierarchy_gives_each_block_a_number_and_distinct_color():
    edges = np.random.default_rng(0).integers(400, size=(900, 2))
    blocks = np.array([np.arange(400) % 22, np.zeros(400, int)])
    (axes,) = draw_hierarchy(make_graph(edges, 400), blocks).axes
    assert [text.get_text() for text in axes.texts] == [str(block) for block in range(22)]
    assert len(np.unique(axes.collections[-1].get_facecolors(), axis=0)) == 22


def test_degrees_report_bounds_p_value_and_reports_ties(tmp_path):
    ring = np.arange(3000)
    # Degrees from 2 to 16, each with many nodes: far from a power law.
    edges = [
        np.column_stack([ring, np.roll(ring, step)])[ring % 300 < 300 / step]
        for step in range(1, 9)
    ]
    graph = make_graph(np.concatenate(edges))
    write_run(tmp_path / "run", "degrees", describe_degrees(graph))
    run = {"task": "degrees", "variant": "", "seed": None, "directory": "run"}
    section, _ = render_runs(degrees_report.render_section, tmp_path, graph, [run])
    table = (tmp_path / "tables/tails.tex").read_text()
    assert "0.005" in table
    assert r"\raggedright" not in table  # the conclusion is in the text, so no cell wraps
    assert re.match(r"By PageRank \(unweighted\), [\d,]+ nodes tie", section.answers["central"][0])


class FixedPartitioner:
    def __init__(self, blocks):
        self.blocks = blocks

    def fit(self, graph):
        self.blocks_ = np.array(self.blocks)


@pytest.mark.parametrize(
    ("blocks", "pattern"),
    [
        ([0, 1, 1], "shape"),
        ([[0.5, 1, 1]], "blocks_.*integers"),
        ([[0, 1, 1], [0, 0, 1]], "blocks_.*coarsening"),
    ],
)
def test_fit_restart_raises_on_invalid_blocks(blocks, pattern, monkeypatch):
    monkeypatch.setattr(ConfiguredMethod, "build", lambda _: FixedPartitioner(blocks))
    with pytest.raises(InputError, match=pattern):
        fit_restart(make_graph([[0, 1], [1, 2]]), configure_builtin("sbm"), 0, False, None)


@pytest.mark.slow
def test_custom_partitioner_runs_without_graph_tool(run, tmp_path):
    (tmp_path / "mine.py").write_text(
        "import numpy as np\n"
        "class Thirds:\n"
        "    def fit(self, graph):\n"
        "        self.blocks_ = np.array([np.arange(len(graph.names)) % 3 * 10])\n"
    )
    (tmp_path / "config.yaml").write_text(
        "study: [{task: blocks, datasets: [karate], variants: [thirds]}]\n"
        "variants: {thirds: {method: 'mine:Thirds'}}\n"
    )
    assert_success(run(tmp_path, "results/sections/karate.json", "--cores", 1))
    assert not (tmp_path / "results/graph-tool.json").exists()
    findings = json.loads((tmp_path / "results/sections/karate.json").read_bytes())["findings"]
    assert findings == ["thirds divides the nodes into 3 blocks."]


@pytest.mark.slow
def test_karate_restart_requests_small_runtime_and_memory(run, graph_tool, tmp_path):
    (tmp_path / "config.yaml").write_text("study: [{task: blocks, datasets: [karate]}]\n")
    inputs = ["results/prepared/karate/data.npz", "results/graph-tool.json"]
    assert_success(run(tmp_path, *inputs, "--cores", 1))
    process = run(tmp_path, "results/blocks/karate/sbm/seed1/restart0.npz", "--dry-run")
    output = assert_success(process) + process.stderr
    assert int(re.search(r"runtime=(\d+)", output)[1]) <= 10
    assert int(re.search(r"mem_mb=(\d+)", output)[1]) <= 1500


def test_analyze_plans_weighted_block_model_for_million_edges():
    edges = np.zeros((1_000_000, 2), np.int32)
    plan = structure.plan_experiments(make_graph(edges, 2, weights=np.arange(len(edges))))
    assert not any("skip" in experiment for experiment in plan.experiments)
    assert plan.variants["sbm"]["weights"] == "auto"
