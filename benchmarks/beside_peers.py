"""Time graphmill against its peers, two threads each: python beside_peers.py [CASE ...]

Imports and compilation are excluded on both sides. Run it on an idle machine.
"""

import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import igraph
import numpy as np
import pandas as pd
from common import (
    THREADS,
    build_symmetric_adjacency,
    load_dataset,
    measure_time,
    sample_planted_edges,
)
from scipy import sparse
from scipy.sparse.linalg import cg

import graphmill
from graphmill.analysis.communities.search import find_communities
from graphmill.analysis.degrees.centrality import compute_centralities, get_betweenness_source_count
from graphmill.analysis.degrees.power_law import fit_power_law
from graphmill.analysis.degrees.simple_graph import SimpleGraph
from graphmill.analysis.degrees.summary import summarize_graph
from graphmill.data.names import Names
from graphmill.data.triangles import count_node_triangles
from graphmill.evaluation.ranking import compute_rank_metrics
from graphmill.methods.embedding.walker import RandomWalker
from graphmill.tasks.classification.classifiers import make_embedding_classifier
from graphmill.tasks.classification.evaluate import evaluate_classifier
from graphmill.tasks.classification.split import make_label_splits

BENCHMARK_DIRECTORY = Path(__file__).parent
PEER_PYTHON = BENCHMARK_DIRECTORY.parent / ".venv-peers" / "bin" / "python"
TEMPORARY_DIRECTORY = tempfile.TemporaryDirectory()


def get_temporary_path(name: str) -> Path:
    return Path(TEMPORARY_DIRECTORY.name, name)


def run_peer(case: str, **arguments: Any) -> dict[str, Any]:
    """Run `case` of peers.py in the peers' environment, and return its result arrays."""
    np.savez(get_temporary_path("request.npz"), **arguments)
    files = get_temporary_path("request.npz"), get_temporary_path("response.npz")
    subprocess.run(
        [PEER_PYTHON, BENCHMARK_DIRECTORY / "peers.py", case, *files],
        check=True,
        stdout=subprocess.DEVNULL,
    )
    return dict(np.load(files[1]))


def print_speedup(
    description: str,
    peer_name: str,
    our_seconds: float,
    peer_seconds: float,
    target: float,
    quality: str = "",
) -> None:
    """Print a table row that compares the speedup `peer_seconds / our_seconds` with `target`."""
    status = "met" if peer_seconds / our_seconds >= target else "MISSED"
    cells = (
        description,
        f"{our_seconds:.3g} s",
        f"{peer_name} {peer_seconds:.3g} s",
        f"{peer_seconds / our_seconds:.1f}×",
    )
    print("|", " | ".join([*cells, f"{target:g}× {status}", quality]), "|", flush=True)


def print_peak_memory(description: str, limit_mb: int, program: str) -> None:
    """Run `program` in a new process, and print its peak memory, imports included."""
    print_peak = "print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
    code = f"import graphmill as gm, numpy as np; from scipy import sparse; {program}; {print_peak}"
    peak = (
        int(subprocess.check_output([sys.executable, "-c", code], cwd=TEMPORARY_DIRECTORY.name))
        / 1000
    )
    status = "met" if peak < limit_mb else "MISSED"
    print(
        f"| {description}, peak memory | {peak:.0f} MB | | | {limit_mb} MB {status} | |", flush=True
    )


def format_validation_metrics(model: Any, data: Any) -> str:
    """Return "MRR / Hits@10", filtered, on the first 5,000 validation triples."""
    metrics = compute_rank_metrics(model.rank_triples(data.valid[:5000], data.known).filtered)
    return f"{metrics['mrr']:.3f} / {metrics['hits10']:.1f}"


def measure_transe() -> None:
    data, epochs, sample_size = load_dataset("fb15k"), 4, 200
    graphmill.TransE(epochs=1).fit(data).rank_triples(data.test[:9])

    for dim in (50, 200):
        build = partial(graphmill.TransE, dim=dim, n_jobs=THREADS)
        peers = {
            name: run_peer(
                name, train=data.train, test=data.test[:sample_size], dim=dim, epochs=epochs
            )
            for name in ("torchkge", "pykeen")
        }
        name = min(peers, key=lambda name: peers[name]["seconds"])
        seconds = measure_time(partial(build(epochs=100).fit, data.train), 3)[0] / 100
        model = build(epochs=epochs).fit(data.train)
        our_metrics, model.triples_ = format_validation_metrics(model, data), data
        ranking_seconds = measure_time(model.rank_triples, 2)[0]
        model.entity_embedding_, model.relation_embedding_ = (
            peers[name]["entities"],
            peers[name]["relations"],
        )
        model.reverse_embedding_ = -model.relation_embedding_
        peer_metrics = format_validation_metrics(model, data)
        quality = f"MRR / Hits@10 after {epochs} epochs {our_metrics}, peer {peer_metrics}"
        print_speedup(
            f"TransE epoch, FB15k, {dim} dimensions",
            name,
            seconds,
            peers[name]["seconds"] / epochs,
            50,
            quality,
        )
        single_thread_seconds = (
            measure_time(partial(build(epochs=100, n_jobs=1).fit, data.train))[0] / 100
        )
        print_speedup("the same", "our one thread", seconds, single_thread_seconds, 1.3)
        name = min(peers, key=lambda name: peers[name]["ranking"])
        peer_seconds = peers[name]["ranking"] * len(data.test) / sample_size
        print_speedup(
            f"Filtered ranking, FB15k, {dim} dimensions",
            name,
            ranking_seconds,
            peer_seconds,
            150,
            f"peer scaled from {sample_size} triples",
        )
    data.save(get_temporary_path("fb15k.npz"))
    print_peak_memory(
        "TransE fit, FB15k",
        500,
        "gm.TransE(epochs=30).fit(gm.Triples.load('fb15k.npz')).save('m.npz')",
    )
    print_peak_memory("Its evaluation", 500, "gm.load_model('m.npz').rank_triples()")


def measure_rescal() -> None:
    data, iterations = load_dataset("fb15k-237"), 3
    build = partial(graphmill.RESCAL, rank=100, reg=10.0, tol=0, n_jobs=THREADS)
    model = build(max_iter=iterations).fit(data)
    peer_result = run_peer(
        "rescal", train=data.train, entities=len(data.entities), iterations=iterations
    )
    short_fit_seconds, long_fit_seconds = (
        measure_time(partial(build(max_iter=n).fit, data), 2)[0] for n in (1, 21)
    )
    our_metrics = format_validation_metrics(model, data)
    model.entity_embedding_, model.relation_embedding_ = (
        peer_result["entities"],
        peer_result["relations"],
    )
    quality = f"MRR / Hits@10 {our_metrics}, peer {format_validation_metrics(model, data)}"
    print_speedup(
        "RESCAL iteration, FB15k-237, rank 100",
        "rescal.py",
        (long_fit_seconds - short_fit_seconds) / 20,
        peer_result["seconds"],
        15,
        quality,
    )


def measure_deepwalk(walks_per_node: int = 10) -> None:
    graph = load_dataset("blogcatalog")
    matrix, splits = graph.adjacency(), make_label_splits(graph, [0.5], 10, 1)
    graphmill.DeepWalk(walks_per_node=1, walk_length=2).fit(matrix)
    rng = np.random.default_rng(0)
    origins = np.concatenate([rng.permutation(len(graph.names)) for _ in range(walks_per_node)])
    walks = RandomWalker(matrix, 40, 1.0, 1.0).sample_walks(origins, np.uint64(1))

    def format_f1(vectors: np.ndarray) -> str:
        rows = evaluate_classifier(
            make_embedding_classifier(vectors, graph.labels), graph.labels, splits, {}
        ).metrics
        return " / ".join(f"{row['value']:.1f}" for row in rows if row["metric"].endswith("_f1"))

    for negative, target in ((0, 4), (5, 3)):
        peer_result = run_peer("gensim", walks=walks, negative=negative)
        model = graphmill.DeepWalk(walks_per_node=walks_per_node, negative=negative, n_jobs=THREADS)
        seconds = measure_time(partial(model.fit, matrix))[0]
        description = (
            f"DeepWalk, BlogCatalog, {walks_per_node} walks"
            + ", negative sampling" * bool(negative)
        )
        print_speedup(
            description,
            "gensim",
            seconds,
            peer_result["seconds"],
            target,
            f"F1 {format_f1(model.embedding_)}, peer {format_f1(peer_result['vectors'])}",
        )


def measure_propagation() -> None:
    node_count, tolerance = 500_000, 1e-5
    endpoints, classes = sample_planted_edges(node_count, 5_000_000, 10)
    matrix, seeds = build_symmetric_adjacency(endpoints, node_count), np.arange(0, node_count, 100)
    one_hot, degree = np.zeros((node_count, 10)), matrix.sum(axis=1)
    one_hot[seeds, classes[seeds]] = 1
    unlabeled = np.flatnonzero((degree > 0) & ~one_hot.any(axis=1))

    def build_hmn_system() -> tuple[Any, np.ndarray, Any]:
        rows = matrix[unlabeled]
        return sparse.diags_array(degree[unlabeled]) - rows[:, unlabeled], rows @ one_hot, unlabeled

    def build_lgc_system() -> tuple[Any, np.ndarray, Any]:
        scale = sparse.diags_array(np.maximum(degree, 1) ** -0.5)
        return (
            sparse.eye_array(node_count) - 0.99 * (scale @ matrix @ scale),
            0.01 * one_hot,
            slice(None),
        )

    def solve_with_scipy(build_system: Callable[[], Any]) -> tuple[Any, ...]:
        system, right_hand_sides, rows = build_system()
        jacobi = sparse.diags_array(1 / system.diagonal())
        solutions = [cg(system, rhs, rtol=tolerance, M=jacobi)[0] for rhs in right_hand_sides.T]
        return system, right_hand_sides, rows, np.column_stack(solutions)

    seconds, fitted = {}, {}
    for name in ("HMN", "LGC", "PARW", "OMNIProp", "CAMLP", "MAD"):
        model = getattr(graphmill, name)(matrix, tol=tolerance, n_jobs=THREADS)
        seconds[name], fitted[name] = measure_time(partial(model.fit, seeds, classes[seeds]), 2)
    for name, build_system in (("HMN", build_hmn_system), ("LGC", build_lgc_system)):
        peer_seconds, (system, right_hand_sides, rows, solution) = measure_time(
            partial(solve_with_scipy, build_system), 2
        )
        errors = [
            np.max(
                np.linalg.norm(system @ x - right_hand_sides, axis=0)
                / np.linalg.norm(right_hand_sides, axis=0)
            )
            for x in (fitted[name].scores_[rows], solution)
        ]
        accuracy = 100 * fitted[name].score(np.arange(node_count), classes)
        quality = f"residual {errors[0]:.0e}, peer {errors[1]:.0e}; accuracy {accuracy:.1f}"
        print_speedup(
            f"{name}, 500k nodes, 5M edges, 10 classes",
            "SciPy CG",
            seconds[name],
            peer_seconds,
            2,
            quality,
        )
    for name in list(seconds)[2:]:
        print_speedup(f"{name}, the same", "our HMN", seconds[name], seconds["HMN"], 0.33)
    sparse.save_npz(get_temporary_path("graph.npz"), matrix, compressed=False)
    for name in ("HMN", "LGC"):
        print_peak_memory(
            name,
            1000,
            f"gm.{name}(sparse.load_npz('graph.npz')).fit(np.arange(5000), np.arange(5000) % 10)",
        )


def measure_degrees() -> None:
    sample = np.random.default_rng(0).zipf(2.2, 1_000_000)
    peer_result, (seconds, fit) = (
        run_peer("powerlaw", degrees=sample),
        measure_time(partial(fit_power_law, sample), 3),
    )
    print_speedup(
        "Power-law fit, a million degrees",
        "powerlaw",
        seconds,
        peer_result["seconds"],
        20,
        f"α {fit.alpha:.3f}, peer {peer_result['alpha']:.3f}",
    )
    enron = load_dataset("email-enron")
    print_speedup(
        "Summary of email-Enron",
        "the limit,",
        measure_time(partial(summarize_graph, enron), 3)[0],
        1,
        1,
    )
    peer_graph = igraph.Graph(np.column_stack([enron.sources, enron.targets]))
    count_triangles = partial(
        count_node_triangles, enron.sources, enron.targets, np.array(peer_graph.degree())
    )
    print_speedup(
        "Its triangles at each node",
        "igraph",
        measure_time(count_triangles, 5)[0],
        measure_time(peer_graph.transitivity_local_undirected, 5)[0],
        1,
    )


def measure_structure() -> None:
    node_count = 100_000
    endpoints = sample_planted_edges(node_count, 1_100_000, 10)[0]
    pairs = sparse.triu(build_symmetric_adjacency(endpoints, node_count), 1, format="coo")
    endpoints = (
        np.random.default_rng(0).permutation(np.transpose(pairs.coords))[:1_000_000].T.copy()
    )
    graph = graphmill.Graph(Names.from_count(node_count), *endpoints.astype(np.int32))

    def compute_structure(n_jobs: int) -> tuple[float, bytes]:
        columns = compute_centralities(graph, SimpleGraph(graph), 0, n_jobs)
        communities = find_communities(graph, 0, n_jobs=n_jobs)
        arrays = [*columns.values(), communities.membership]
        return communities.modularity, b"".join(array.tobytes() for array in arrays)

    single_threaded_result = compute_structure(1)
    seconds, result = measure_time(partial(compute_structure, THREADS), 2)
    source_count = get_betweenness_source_count(node_count, endpoints.shape[1])
    peer_result = run_peer(
        "networkit", endpoints=endpoints, node_count=node_count, source_count=source_count
    )
    print_speedup(
        f"Centralities, with betweenness from {source_count} sources, and communities; 1M edges",
        "NetworKit",
        seconds,
        peer_result["seconds"].sum(),
        2,
        f"modularity {result[0]:.6f}, peer {peer_result['modularity']:.6f}; "
        f"{'the same' if result == single_threaded_result else 'OTHER'} bytes on one thread; "
        f"the peer's steps take {peer_result['seconds'].round(2).tolist()} s",
    )


def measure_reading() -> None:
    endpoints, path = (
        sample_planted_edges(1_000_000, 10_000_000, 10)[0],
        get_temporary_path("edges.tsv"),
    )

    def read_with_pandas() -> sparse.csr_array:
        frame = pd.read_csv(path, sep="\t", header=None, engine="pyarrow")
        ids, names = pd.factorize(pd.concat([frame[0], frame[1]]))
        return sparse.csr_array((np.ones(len(frame)), ids.reshape(2, -1)), shape=(len(names),) * 2)

    for id_type, prefix, target in (("integer", "", 1), ("text", "user_", 2)):
        names = np.array([f"{prefix}{node}" for node in range(1_000_000)], object)
        path.write_text("\n".join(names[endpoints[0]] + "\t" + names[endpoints[1]]))
        seconds = measure_time(lambda: graphmill.read_graph(path, directed=True).adjacency(), 3)[0]
        print_speedup(
            f"10M edges to CSR with names, {id_type} ids",
            "pandas with pyarrow",
            seconds,
            measure_time(read_with_pandas, 3)[0],
            target,
        )
        print_peak_memory("The same", 1500, "gm.read_graph('edges.tsv').adjacency()")
    path.write_text("a b\nb c\n")
    for arguments, limit in ((["--help"], 0.3), (["inspect", path], 1)):
        run = partial(subprocess.check_output, [sys.executable, "-m", "graphmill", *arguments])
        print_speedup(f"graphmill {arguments[0]}", "the limit,", measure_time(run, 3)[0], limit, 1)


CASES = {
    "transe": measure_transe,
    "rescal": measure_rescal,
    "deepwalk": measure_deepwalk,
    "propagation": measure_propagation,
    "degrees": measure_degrees,
    "structure": measure_structure,
    "reading": measure_reading,
}

if __name__ == "__main__":
    print("| work | graphmill | peer | ratio | target | quality |\n" + "| --- " * 6 + "|")
    for case in sys.argv[1:] or CASES:
        (CASES | {"deepwalk-80": partial(measure_deepwalk, 80)})[case]()
