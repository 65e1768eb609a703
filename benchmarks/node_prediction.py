"""Time NodePredictor, two threads a side: python node_prediction.py gcn [GRAPH ...] | large [NODES]

`gcn` compares it with PyTorch Geometric's GCN on each graph's first predefined split, and needs the
peers' environment. `large` fits a planted graph with ten edges a node and 32 attributes. Imports
and compiling are left out.
"""

import json
import os
import resource
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from common import (
    THREADS,
    build_symmetric_adjacency,
    load_dataset,
    measure_time,
    sample_planted_edges,
)

from graphmill import NodePredictor
from graphmill.evaluation.binary_metrics import compute_roc_auc

BENCHMARK_DIRECTORY = Path(__file__).parent
PEER_PYTHON = os.environ.get(
    "PEER_PYTHON", BENCHMARK_DIRECTORY.parent / ".venv-peers" / "bin" / "python"
)
GRAPHS = ["cora", "citeseer", "minesweeper", "tolokers", "chameleon-filtered"]


def compute_score(y_true: np.ndarray, probabilities: np.ndarray) -> float:
    """Return the papers' metric in percent: ROC AUC for two classes, and otherwise accuracy."""
    if probabilities.shape[1] == 2:
        return 100 * compute_roc_auc(y_true == 1, probabilities[:, 1])
    return 100 * float(np.mean(probabilities.argmax(axis=1) == y_true))


def compile_kernels() -> None:
    endpoints, classes = sample_planted_edges(3000, 20_000, 3)
    NodePredictor(build_symmetric_adjacency(endpoints, 3000)).fit(np.arange(300), classes[:300])


def compare_with_gcn(*names: str) -> None:
    print("| graph | stack | score | GCN, to its best epoch | score |\n|" + " --- |" * 5)
    rows = []
    for name in names or GRAPHS:
        graph = load_dataset(name)
        matrix, split = graph.adjacency(), graph.labels.splits[0]
        classes = np.zeros(len(graph.names), int)
        classes[graph.labels.pairs[:, 0]] = graph.labels.pairs[:, 1]
        model = NodePredictor(matrix, features=graph.features, n_jobs=THREADS)
        seconds, _ = measure_time(partial(model.fit, split.train, classes[split.train]))
        our_score = compute_score(classes[split.test], model.predict_proba(split.test))

        with tempfile.TemporaryDirectory() as directory:
            request = Path(directory, "request.npz")
            features = graph.features.to_pandas().to_numpy(np.float32)
            edges = np.array(matrix.nonzero())
            np.savez(request, features=features, edges=edges, classes=classes, **split._asdict())
            command = [PEER_PYTHON, BENCHMARK_DIRECTORY / "gcn_peer.py", request, str(THREADS)]
            peer_result = json.loads(subprocess.check_output(command))
        peer_score = compute_score(classes[split.test], np.array(peer_result["probabilities"]))
        rows.append((seconds, our_score, peer_result["seconds"], peer_score))
        print(
            f"| {name} | {seconds:.2f} s | {our_score:.1f} "
            f"| {peer_result['seconds']:.2f} s | {peer_score:.1f} |"
        )
    seconds, our_score, peer_seconds, peer_score = np.mean(rows, axis=0)
    status = "met" if peer_seconds >= 5 * seconds and our_score >= peer_score else "MISSED"
    print(f"| mean | {seconds:.2f} s | {our_score:.1f} | {peer_seconds:.2f} s | {peer_score:.1f} |")
    print(f"\n{peer_seconds / seconds:.1f} times as fast. Five times, at no lower score: {status}.")


def measure_large_graph(size: str = "1000000") -> None:
    node_count, rng = int(size), np.random.default_rng(1)
    endpoints, classes = sample_planted_edges(node_count, 10 * node_count, 10)
    features = rng.standard_normal((node_count, 32), np.float32)
    features += 0.3 * rng.standard_normal((10, 32), np.float32)[classes]
    train, test = np.split(rng.permutation(node_count), [node_count // 10])
    model = NodePredictor(
        build_symmetric_adjacency(endpoints, node_count), features=features, n_jobs=THREADS
    )
    seconds, _ = measure_time(partial(model.fit, train, classes[train]))
    gigabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    accuracy = compute_score(classes[test], model.predict_proba(test))
    print(
        f"{node_count:,} nodes, a tenth labelled: {seconds:.0f} s with the embedding, peak "
        f"{gigabytes:.1f} GB, accuracy {accuracy:.1f}. "
        "The limits for a million are 180 s and 6 GB."
    )


if __name__ == "__main__":
    compile_kernels()
    {"gcn": compare_with_gcn, "large": measure_large_graph}[sys.argv[1]](*sys.argv[2:])
