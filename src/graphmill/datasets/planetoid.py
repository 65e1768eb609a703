"""Cora, Citeseer and Pubmed as Yang, Cohen and Salakhutdinov (2016) published them."""

import pickle
import warnings
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from graphmill.data.features import Features
from graphmill.data.graph import Graph, Labels, LabelSplit
from graphmill.data.names import Names
from graphmill.io.cleaning import clean_edges

VALIDATION_NODE_COUNT = 500


def read_planetoid(files: dict[str, Path]) -> Graph:
    """Build a graph from the `ind.*` `files`. They are pickles: pass only verified downloads."""

    def load_part(name: str) -> Any:
        with warnings.catch_warnings():
            # They name SciPy's and NumPy's modules as those were called in 2016.
            warnings.simplefilter("ignore", DeprecationWarning)
            return pickle.loads(files[name].read_bytes(), encoding="latin1")

    adjacency_lists = load_part("graph")
    other_labels, test_labels = load_part("ally"), load_part("ty")
    edges = [
        sorted((node, neighbor))
        for node, neighbors in adjacency_lists.items()
        for neighbor in neighbors
    ]
    sources, targets = np.unique(np.array(edges, np.int32), axis=0).T.copy()
    test = np.loadtxt(files["test.index"], dtype=np.int64)
    nodes = np.concatenate([np.arange(len(other_labels)), test])
    rows, classes = np.concatenate([other_labels, test_labels]).nonzero()
    train = np.arange(len(load_part("y")))
    split = LabelSplit(train, len(train) + np.arange(VALIDATION_NODE_COUNT), np.sort(test))
    pairs = np.column_stack([nodes[rows], classes])
    labels = Labels(Names.from_count(other_labels.shape[1]), pairs, splits=[split])
    graph = Graph(Names.from_count(max(adjacency_lists) + 1), sources, targets, labels=labels)
    if "allx" in files:
        words = sparse.vstack([load_part("allx"), load_part("tx")]).tocoo()
        shape = len(graph.names), words.shape[1]
        by_node = sparse.csr_array((words.data, (nodes[words.row], words.col)), shape=shape)
        graph.features = Features.from_matrix(by_node)
    clean_edges(graph)
    return graph
