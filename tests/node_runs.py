"""Run a node task from its splits to its report section, without the workflow."""

import json

from helpers import configure_builtin, load_results, write_answers, write_run

from graphmill.methods.registry import METHODS
from graphmill.report.section import Section
from graphmill.tasks.classification.report import render_section as render_classification
from graphmill.tasks.classification.step import classify_nodes
from graphmill.tasks.regression.report import render_section as render_regression
from graphmill.tasks.regression.step import regress_values
from graphmill.tasks.results import read_result_table


def run_node_task(root, graph, splits, methods):
    """Run `methods`, and return the results, the answers' node table and the section as JSON."""
    has_labels, runs = graph.labels is not None, []
    task = "classification" if has_labels else "regression"
    for name in methods:
        if has_labels:
            write_run(root / name, task, classify_nodes(graph, splits, configure_builtin(name)))
        else:
            write_run(root / name, task, regress_values(graph, splits, configure_builtin(name)))
        run = {"task": task, "dataset": "data", "method": name, "variant": name, "seed": 1}
        runs.append(run | {"title": METHODS[name].title, "color": "#000000", "directory": name})
    graph.save(root / "prepared/data/data.npz")
    results, section = load_results(root, "data", runs), Section("data", root / "f", root / "t", [])
    write_answers(results, root / "answers")
    (render_classification if has_labels else render_regression)(section, results)
    return (
        results,
        read_result_table(root / "answers/nodes.tsv"),
        json.dumps(section.to_page_data()),
    )
