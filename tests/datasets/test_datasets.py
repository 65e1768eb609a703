import numpy as np
import pytest

from graphmill.datasets.dataset import load_catalog
from graphmill.datasets.download import fetch_files, load_sources
from graphmill.datasets.loading import read_dataset


def load_download(name, mirror):
    entry = load_catalog("downloads")[name]
    directory = fetch_files(load_sources(name), mirror)[0].parent
    files = {key: directory / file for key, file in entry.files.items()}
    return read_dataset(files, {"directed": entry.directed}, verified=True)


@pytest.mark.parametrize(
    ("name", "counts"),
    [
        ("usair", {"nodes": 332, "edges": 2126}),
        ("netscience", {"nodes": 1589, "edges": 2742}),
        ("polblogs-core", {"nodes": 1222, "edges": 16714}),
        ("yeast", {"nodes": 2375, "edges": 11693}),
        ("celegans-simple", {"nodes": 297, "edges": 2148}),
        ("power-grid", {"nodes": 4941, "edges": 6594}),
        ("router", {"nodes": 5022, "edges": 6258}),
        ("ecoli", {"nodes": 1805, "edges": 14660}),
        ("codex-s", {"entities": 2034, "relations": 42, "triples": 36543}),
        ("soc-slashdot", {"nodes": 82168, "edges": 948464, "pairs": 504230}),
        ("graphchallenge-5k", {"nodes": 5000, "edges": 101973, "classes": 19}),
    ],
)
def test_download_has_published_counts(mirror, name, counts):
    actual = load_download(name, mirror).counts
    assert {key: actual[key] for key in counts} == counts


@pytest.mark.parametrize(
    ("name", "column_count", "split_count", "sizes"),
    [
        ("cora", 1433, 1, [140, 500, 1000]),
        ("citeseer", 3703, 1, [120, 500, 1000]),
        ("minesweeper", 7, 10, [5000, 2500, 2500]),
        ("tolokers", 10, 10, [5879, 2939, 2940]),
    ],
)
def test_download_has_features_and_predefined_splits(
    mirror, name, column_count, split_count, sizes
):
    graph = load_download(name, mirror)
    assert (len(graph.features.columns), len(graph.labels.splits)) == (column_count, split_count)
    for split in graph.labels.splits:
        assert list(map(len, split)) == sizes
        assert len(np.unique(np.concatenate(split))) == sum(sizes)


def test_citeseer_features_are_aligned_with_test_nodes(mirror):
    graph = load_download("citeseer", mirror)
    (split,), words = graph.labels.splits, graph.features.matrix
    centroids = np.eye(6)[graph.labels.get_by_id(split.train)].T @ words[split.train]
    centroids /= np.linalg.norm(centroids, axis=1, keepdims=True)
    y_pred = (words[split.test] @ centroids.T).argmax(axis=1)
    # Misaligned rows would give an accuracy of 1/6.
    assert np.mean(y_pred == graph.labels.get_by_id(split.test)) > 0.5
