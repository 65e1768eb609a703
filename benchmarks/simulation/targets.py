"""Random labels, values, scores and triples: unrelated to the graph, or planted."""

from dataclasses import replace

import numpy as np
import pandas as pd

from graphmill import Graph, Triples, read_triples
from graphmill.data.graph import Labels
from graphmill.data.names import Names
from simulation.graphs import get_planted_groups, sample_planted

NODE_COUNT = 100
ENTITY_COUNT, RELATION_COUNT, TRIPLE_COUNT = 50, 3, 900


def add_labels(graph: Graph, indicators: np.ndarray) -> Graph:
    """Label the first nodes by the (nodes, classes) matrix `indicators`."""
    return replace(
        graph, labels=Labels(Names.from_count(indicators.shape[1]), np.argwhere(indicators))
    )


def sample_random_labels(rng: np.random.Generator, class_sizes: list[int]) -> Graph:
    """Return a graph with communities, and labels that have nothing to do with them."""
    classes = rng.permutation(np.repeat(np.arange(len(class_sizes)), class_sizes))
    return add_labels(sample_planted(rng, NODE_COUNT), np.eye(len(class_sizes))[classes])


def sample_random_label_sets(rng: np.random.Generator) -> Graph:
    indicators = rng.random((70, 4)) < [0.5, 0.3, 0.2, 0.1]
    return add_labels(sample_planted(rng, NODE_COUNT), indicators)


def sample_planted_labels(rng: np.random.Generator, label_count: int) -> Graph:
    classes = get_planted_groups(label_count) % 2
    return add_labels(sample_planted(rng, NODE_COUNT), np.eye(2)[classes])


def sample_values(rng: np.random.Generator, effect: float) -> Graph:
    """Give 60 nodes a normal value, whose mean rises by `effect` from each group to the next."""
    values = effect * get_planted_groups(NODE_COUNT) + rng.normal(size=NODE_COUNT)
    values[60:] = np.nan
    return replace(sample_planted(rng, NODE_COUNT), values=values)


def sample_scores(
    rng: np.random.Generator, positive_count: int, separations: list[float]
) -> tuple[np.ndarray, np.ndarray]:
    """Return the classes of 200 nodes, and a method's scores for each of `separations`."""
    y_true = rng.permutation(200) < positive_count
    return y_true, np.outer(separations, y_true) + rng.normal(size=(len(separations), 200))


def sample_triples(rng: np.random.Generator, skew: float = 0, planted: bool = False) -> Triples:
    """Draw heads and tails independently, with log-normal frequencies of deviation `skew`.

    If `planted`, each relation instead maps one of five entity groups to another.
    """
    relations = rng.integers(RELATION_COUNT, size=TRIPLE_COUNT)
    log_frequencies = skew * rng.normal(size=(2, RELATION_COUNT, ENTITY_COUNT))[:, relations]
    heads, tails = np.argmax(log_frequencies + rng.gumbel(size=log_frequencies.shape), axis=2)
    if planted:
        tails += (heads + relations + 1) % 5 - tails % 5
    rows = {(f"e{h}", f"r{r}", f"e{t}") for h, r, t in zip(heads, relations, tails, strict=True)}
    return read_triples(pd.DataFrame(sorted(rows), columns=["head", "relation", "tail"]))
