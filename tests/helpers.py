import os
import subprocess
import sys
from pathlib import Path

import numpy as np
from scipy import sparse

from graphmill import Graph
from graphmill.data.names import Names
from graphmill.datasets.dataset import CATALOG_DIRECTORY, load_catalog
from graphmill.datasets.loading import read_dataset
from graphmill.io.outputs import write_outputs
from graphmill.methods.registry import METHODS
from graphmill.tasks.answers import collect_answers
from graphmill.tasks.configured_method import ConfiguredMethod
from graphmill.tasks.registry import TASKS
from graphmill.tasks.results import DatasetResults

ROOT = Path(__file__).parents[1]


def load_bundled(name):
    entry = load_catalog("bundled")[name]
    files = {key: CATALOG_DIRECTORY / "bundled" / file for key, file in entry.files.items()}
    return read_dataset(files, {"directed": entry.directed} if entry.edges else {}, verified=False)


def configure_builtin(name, tune=None, seed=1, **parameters):
    """Return the registered method `name`, configured as in a job."""
    method = METHODS[name]
    return ConfiguredMethod(
        name, method.method_type, method.code, parameters, tune or {}, seed, threads=1
    )


def write_run(directory, task, outputs):
    """Write what a step of `task` returned, under the file names of its rule."""
    write_outputs({name: directory / file for name, file in TASKS[task].outputs.items()}, outputs)


def load_results(root, dataset, runs):
    metrics_paths = [root / run["directory"] / "metrics.tsv" for run in runs]
    return DatasetResults(
        "results", dataset, root / "prepared" / dataset / "data.npz", runs, metrics_paths
    )


def write_answers(results, directory):
    outputs = collect_answers(results).outputs
    names = {"graphml": "graph.graphml", "model": "model.npz"}
    write_outputs({name: directory / names.get(name, f"{name}.tsv") for name in outputs}, outputs)


def make_random_adjacency(node_count, seed, directed=False):
    """Return the dense adjacency matrix of a connected graph with random weights."""
    rng = np.random.default_rng(seed)
    weights = rng.uniform(0.2, 3, (node_count, node_count)) * (
        rng.random((node_count, node_count)) < 0.15
    )
    weights += np.roll(np.eye(node_count), 1, axis=1)
    np.fill_diagonal(weights, 0)
    return weights if directed else weights + weights.T


def make_planted_partition(node_count, edge_count, sizes, fidelity, seed=0, shift=0):
    """Return a symmetric adjacency matrix and the node classes, in proportion to `sizes`.

    A fraction `fidelity` of the edges join class k to class k + `shift`; the rest are random.
    """
    rng = np.random.default_rng(seed)
    classes = np.sort(rng.choice(len(sizes), node_count, p=np.array(sizes) / sum(sizes)))
    counts = np.bincount(classes)
    sources = rng.integers(node_count, size=edge_count)
    target_classes = (classes[sources] + shift) % len(sizes)
    planted_targets = (np.cumsum(counts) - counts)[target_classes] + rng.integers(
        counts[target_classes]
    )
    targets = np.where(
        rng.random(edge_count) < fidelity,
        planted_targets,
        rng.integers(node_count, size=edge_count),
    )
    adjacency = sparse.csr_array(
        (np.ones(edge_count), (sources, targets)), shape=(node_count, node_count)
    )
    return adjacency + adjacency.T, classes


def make_graph(edges, node_count=None, directed=False, weights=None):
    sources, targets = np.array(edges, np.int32).reshape(-1, 2).T.copy()
    graph = Graph(Names.from_count(node_count or np.max(edges) + 1), sources, targets, directed)
    if weights is not None:
        graph.weight, graph.attributes = "w", {"w": np.array(weights, float)}
    return graph


def compute_numerical_gradient(function, point, step=1e-6):
    gradient = np.zeros(point.shape)
    for index in np.ndindex(point.shape):
        change = np.zeros(point.shape)
        change[index] = step
        gradient[index] = (function(point + change) - function(point - change)) / (2 * step)
    return gradient


def run_graphmill(*arguments, cwd=None, **environment):
    command = [sys.executable, "-m", "graphmill", *map(str, arguments)]
    return subprocess.run(
        command, cwd=cwd, env=os.environ | environment, capture_output=True, encoding="utf-8"
    )


def assert_success(process):
    """Assert that `process` exited with status 0, and return its standard output."""
    assert process.returncode == 0, process.stdout[-2000:] + process.stderr[-3000:]
    return process.stdout


def list_imported_modules(statement):
    """Return the names of the modules that `statement` loads in a new interpreter."""
    program = f"import sys; {statement}; print(*sys.modules)"
    return set(subprocess.check_output([sys.executable, "-c", program], text=True).split())


def compute_modularity_matrix(graph, resolution=1):
    """Return the dense matrix whose sum inside communities is the signed modularity."""
    weights = np.zeros((len(graph.names),) * 2)
    np.add.at(weights, (graph.sources, graph.targets), graph.weights)
    weights += weights.T
    matrix = weights.copy()
    for part, factor in ((weights.clip(min=0), -resolution), (-weights.clip(max=0), 1)):
        if part.any():
            matrix += factor * np.outer(part.sum(axis=0), part.sum(axis=0)) / part.sum()
    return matrix / np.abs(weights).sum()
