"""Compare the block model with graph-tool's `minimize_nested_blockmodel_dl`, both at defaults.

    python benchmarks/block_models.py email-enron cora-words
    python benchmarks/block_models.py soc-slashdot --side graph-tool
    python benchmarks/block_models.py email-enron --side ours --effort 3
    python benchmarks/block_models.py cora-words two-mode two-mode-sparse --plain --edges 100000

A graph is a data set of the catalogue, made simple and undirected unless `--as-read` is given;
`DATASET-words`, its bipartite node-word graph; or planted, two-mode, two-mode-sparse, path, star,
grid or components, with `--edges` edges. With `--plain` it is a matrix that declares no sides. Our
time includes starting graph-tool, and its own does not.
"""

import argparse
import json
import resource
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
from common import THREADS, load_dataset, measure_time, sample_planted_edges
from scipy import sparse
from sklearn.metrics import normalized_mutual_info_score

from graphmill import Graph
from graphmill.data.names import Names
from graphmill.datasets.dataset import BUNDLED_DIRECTORY, load_catalog
from graphmill.datasets.loading import read_dataset
from graphmill.methods.block_model.environment import build_environment
from graphmill.methods.block_model.model import BlockModel

PEER_SCRIPT = """
import json, sys, time
import numpy as np
import graph_tool.all as gt

path, nodes, directed, threads, seed = json.loads(sys.argv[1])
graph = gt.Graph(directed=directed)
graph.add_vertex(nodes)
graph.add_edge_list(np.load(path))
gt.openmp_set_num_threads(threads)
gt.seed_rng(seed)
np.random.seed(seed)
start, cpu = time.perf_counter(), time.process_time()
state = gt.minimize_nested_blockmodel_dl(graph)
times = time.perf_counter() - start, time.process_time() - cpu
print(json.dumps([state.entropy(), state.levels[0].b.a.tolist(), *times]))
"""

# Description length in nats, block of each node, wall seconds, CPU seconds.
FitResult = tuple[float, np.ndarray, float, float]


def from_edges(endpoints: np.ndarray, node_count: int = 0) -> Graph:
    sources, targets = np.array(endpoints, np.int32)
    return Graph(Names.from_count(node_count or int(np.max(endpoints)) + 1), sources, targets)


def sample_two_mode_graph(row_count: int, column_count: int, edge_count: int) -> Graph:
    """Return a simple bipartite graph with power-law degrees and 20 planted groups on each side."""
    rng, group_count = np.random.default_rng(0), 20
    row_weights, column_weights = (rng.pareto(1.5, size) + 1 for size in (row_count, column_count))
    rows = rng.choice(row_count, edge_count, p=row_weights / row_weights.sum())
    columns = rng.choice(column_count, edge_count, p=column_weights / column_weights.sum())
    for group in range(group_count):
        is_within = (rows % group_count == group) & (rng.random(edge_count) < 2 / 3)
        members = np.arange(group, column_count, group_count)
        probabilities = column_weights[members] / column_weights[members].sum()
        columns[is_within] = rng.choice(members, is_within.sum(), p=probabilities)
    graph = from_edges(np.unique([rows, row_count + columns], axis=1), row_count + column_count)
    graph.sides = (np.arange(row_count + column_count) >= row_count).astype(np.int8)
    return graph


def build_synthetic_graph(name: str, edge_count: int) -> Graph | None:
    """Return the synthetic graph `name` with about `edge_count` edges, or None if there is none."""
    if name == "planted":
        return from_edges(sample_planted_edges(edge_count // 5, edge_count, 44)[0], edge_count // 5)
    if name == "two-mode":
        return sample_two_mode_graph(edge_count // 20, edge_count // 20, edge_count)
    if name == "two-mode-sparse":  # with isolated nodes and many small components
        return sample_two_mode_graph(edge_count // 3, edge_count // 8, edge_count)
    if name == "path":
        return from_edges(np.array([np.arange(edge_count), np.arange(edge_count) + 1]))
    if name == "star":
        return from_edges(np.array([np.zeros(edge_count), np.arange(edge_count) + 1]))
    if name == "grid":
        side = int((edge_count / 2) ** 0.5)
        cells = np.arange(side**2).reshape(side, side)
        down = [cells[:-1].ravel(), cells[1:].ravel()]
        across = [cells[:, :-1].ravel(), cells[:, 1:].ravel()]
        return from_edges(np.hstack([down, across]))
    if name == "components":
        cliques = np.arange(15 * (edge_count // 100)).reshape(-1, 15)
        return from_edges(
            np.array([cliques[:, endpoints].ravel() for endpoints in np.triu_indices(15, 1)])
        )
    return None


def load_real_graph(name: str, as_read: bool) -> Graph:
    """Load the data set `name`, as a simple undirected graph unless `as_read`."""
    if name.endswith("-words"):
        words = load_dataset(name.removesuffix("-words")).features.matrix.tocoo()
        document_count = words.shape[0]
        graph = from_edges(np.array([words.row, document_count + words.col]), sum(words.shape))
        graph.sides = (np.arange(sum(words.shape)) >= document_count).astype(np.int8)
        return graph
    if name in load_catalog("bundled"):
        entry = load_catalog("bundled")[name]
        files = {key: str(BUNDLED_DIRECTORY / file) for key, file in entry.files.items()}
        graph = read_dataset(files, {"directed": entry.directed}, verified=False)
    else:
        graph = load_dataset(name)
    if as_read:
        return graph
    pairs = sparse.triu(graph.adjacency() + graph.adjacency().T, 1, format="coo")
    return from_edges(np.array([pairs.row, pairs.col]), len(graph.names))


def get_cpu_seconds() -> float:
    """Return the CPU time of this process and its terminated children."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def fit_graphmill(graph: Graph, options: argparse.Namespace) -> FitResult:
    model = BlockModel(effort=options.effort, random_state=options.seed, n_jobs=THREADS)
    data, cpu = graph.adjacency() if options.plain else graph, get_cpu_seconds()
    seconds, _ = measure_time(lambda: model.fit(data))
    return model.description_length_, model.blocks_[0], seconds, get_cpu_seconds() - cpu


def fit_graph_tool(graph: Graph, options: argparse.Namespace) -> FitResult:
    with tempfile.TemporaryDirectory() as directory:
        path = str(Path(directory, "edges.npy"))
        np.save(path, np.column_stack([graph.sources, graph.targets]))
        request = json.dumps([path, len(graph.names), graph.directed, THREADS, options.seed])
        command = [str(build_environment()), "-I", "-W", "ignore", "-c", PEER_SCRIPT, request]
        length, blocks, seconds, cpu = json.loads(subprocess.check_output(command))
    return length, np.array(blocks), seconds, cpu


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("graphs", nargs="+")
    parser.add_argument("--side", choices=["ours", "graph-tool", "both"], default="both")
    parser.add_argument("--as-read", action="store_true", help="keep directions, loops and labels")
    parser.add_argument("--plain", action="store_true", help="fit the adjacency matrix")
    parser.add_argument("--edges", type=int, default=1_000_000)
    parser.add_argument("--effort", type=float, default=1)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    implementations = {"ours": fit_graphmill, "graph-tool": fit_graph_tool}
    if options.side != "both":
        implementations = {options.side: implementations[options.side]}
    if "ours" in implementations:
        BlockModel(effort=0.1, restarts=1).fit(from_edges(np.array([[0, 1], [1, 2]])))  # compiles
    print("graph", "edges", "side", "nats", "blocks", "seconds", "CPU", "NMI", sep="\t")
    for name in options.graphs:
        graph = build_synthetic_graph(name, options.edges) or load_real_graph(name, options.as_read)
        for implementation, fit in implementations.items():
            description_length, blocks, seconds, cpu = fit(graph, options)
            nmi = ""
            if graph.labels and not graph.labels.multilabel:
                nodes = np.asarray(graph.labels.nodes)
                nmi = f"{normalized_mutual_info_score(graph.labels.of(nodes), blocks[nodes]):.4f}"
            block_count = len(np.unique(blocks))
            measurements = (
                f"{description_length:.1f}\t{block_count}\t{seconds:.1f}\t{cpu:.1f}\t{nmi}"
            )
            print(name, len(graph.sources), implementation, measurements, sep="\t", flush=True)
    own_peak_kb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    child_peak_kb = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
    print(
        f"Peak memory: {own_peak_kb / 1000:.0f} MB here, "
        f"and {child_peak_kb / 1000:.0f} MB in graph-tool."
    )


if __name__ == "__main__":
    main()
