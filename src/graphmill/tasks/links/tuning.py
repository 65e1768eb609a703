"""Grid search for the links task, on validation edges held out of a training graph."""

import math
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from graphmill.core.errors import InputError
from graphmill.core.parameters import Arguments
from graphmill.data.graph import Graph
from graphmill.evaluation.splits import INNER_FOLD_COUNT
from graphmill.evaluation.tuning import search_grid
from graphmill.io.table_writer import Row
from graphmill.methods.link_prediction.edge_set import EdgeSet
from graphmill.tasks.configured_method import ConfiguredMethod
from graphmill.tasks.links.fitting import build_training_graph, fit_scorer
from graphmill.tasks.links.split import LinkSplit, create_link_splits

VALIDATION_FRACTION = 0.1
# Precision on fewer edges is noisy, so a small graph is split several times.
MIN_VALIDATION_EDGES = 500


class TuningResult(NamedTuple):
    """`method` has the best grid point among its parameters. `rows` has each point's score."""

    method: ConfiguredMethod
    rows: list[Row]


def tune_method(
    method: ConfiguredMethod, graph: Graph, latest: bool, python: Path | None
) -> TuningResult:
    """Choose the point of `method.tune` with the best precision at k on edges of `graph`.

    `graph` must not contain test edges. With `latest`, its latest edges are the validation edges.
    """
    if not method.tune:
        return TuningResult(method, [])
    edge_set = EdgeSet.from_graph(graph)
    splits = _create_validation_splits(edge_set, latest, method.seed)

    def compute_precision(point: Arguments) -> float:
        candidate, hits = _set_parameters(method, point), []
        for split in splits:
            training_graph = build_training_graph(graph, edge_set, split)
            scorer = fit_scorer(candidate, training_graph, python, calibrate=False)
            top_keys = edge_set.encode_pairs(scorer.rank_candidates().pairs[: len(split.test)])
            hits.append(np.isin(split.test, top_keys))
        return 100 * float(np.concatenate(hits).mean())

    best_parameters, rows = search_grid(method.tune, compute_precision)
    return TuningResult(_set_parameters(method, best_parameters), rows)


def _create_validation_splits(edge_set: EdgeSet, latest: bool, seed: int) -> list[LinkSplit]:
    edges_per_split = max(VALIDATION_FRACTION * len(edge_set.keys), 1)
    split_count = min(math.ceil(MIN_VALIDATION_EDGES / edges_per_split), INNER_FOLD_COUNT)
    try:
        return create_link_splits(edge_set, VALIDATION_FRACTION, split_count, latest, seed)
    except InputError as error:
        raise InputError(
            f"`tune` cannot hold out validation edges from the training graph. {error}"
        ) from None


def _set_parameters(method: ConfiguredMethod, point: Arguments) -> ConfiguredMethod:
    return replace(method, parameters=method.parameters | point)
