"""Rank metrics of the test triples: overall, by side, by relation and by relation category."""

import numpy as np

from graphmill.data.keys import decode_pairs
from graphmill.data.triples import Triples, encode_queries, find_unique_rows, is_in_triples
from graphmill.evaluation.ranking import Ranks, compute_rank_metrics
from graphmill.io.table_writer import Row, build_metric_rows

SIDES = {"tail": 0, "head": 1}
NO_INVERSE_SETTING = "filtered, no inverse"
# A side of a relation is "n" if its queries average at least this many answers, and "1" otherwise.
MANY_ANSWERS_THRESHOLD = 1.5


def classify_relations(triples: Triples) -> np.ndarray:
    """Return 1-1, 1-n, n-1 or n-n for each relation: heads per tail, then tails per head."""
    known, relation_count = np.asarray(triples.known), len(triples.relations)
    unique_ids = known[find_unique_rows(known)]
    triple_counts, sides = np.bincount(unique_ids[:, 1], minlength=relation_count), []
    for oriented_ids in (unique_ids[:, ::-1], unique_ids):
        query_relations, _ = decode_pairs(np.unique(encode_queries(oriented_ids)))
        query_counts = np.bincount(query_relations, minlength=relation_count)
        sides.append(np.where(triple_counts < MANY_ANSWERS_THRESHOLD * query_counts, "1", "n"))
    return np.array([f"{heads}-{tails}" for heads, tails in zip(*sides, strict=True)])


def compute_ranking_metrics(triples: Triples, ranks: Ranks, categories: np.ndarray) -> list[Row]:
    """Return the raw and filtered metrics of the test `ranks`: overall, by side and by category."""
    test, rows = np.asarray(triples.test), []
    for name, values in (("raw", ranks.raw), ("filtered", ranks.filtered)):
        rows += build_metric_rows(name, compute_rank_metrics(values))
        for side, row in SIDES.items():
            rows += build_metric_rows(
                _format_setting(name, side), compute_rank_metrics(values[row])
            )
    categories = categories[test[:, 1]]
    for side, row in SIDES.items():
        for category in np.unique(categories):
            values = ranks.filtered[row, categories == category]
            rows += build_metric_rows(
                _format_setting("filtered", side, category), compute_rank_metrics(values)
            )
    return rows


def list_subset_settings() -> list[str]:
    """Return every setting whose metrics cover only a subset of the test queries."""
    categories = ("1-1", "1-n", "n-1", "n-n")
    return [
        *(_format_setting(name, side) for name in ("raw", "filtered") for side in SIDES),
        *(_format_setting("filtered", side, category) for side in SIDES for category in categories),
        NO_INVERSE_SETTING,
    ]


def _format_setting(*parts: str) -> str:
    return ", ".join(parts)


def count_split_triples(
    triples: Triples, duplicate_count: int, implied_by_inverses: np.ndarray
) -> list[Row]:
    """Return the sizes of the split as metric rows.

    `duplicate_count` test triples were dropped as duplicates of training or validation triples.
    """
    train, test = np.asarray(triples.train), np.asarray(triples.test)
    counts = {
        "train_triples": len(train),
        "valid_triples": len(triples.valid),
        "test_triples": len(test),
        "test_with_unseen_entity": int(np.sum(~np.isin(test[:, ::2], train[:, ::2]).all(axis=1))),
        "test_with_inverse": int(is_in_triples(test, implied_by_inverses).sum()),
        "repeats_not_scored": duplicate_count,
    }
    return build_metric_rows("split", counts)


def compute_relation_metrics(triples: Triples, ranks: Ranks, categories: np.ndarray) -> list[Row]:
    """Return the filtered metrics of each relation that has test triples."""
    relations = np.asarray(triples.test)[:, 1]
    order = np.argsort(relations, kind="stable")
    test_relations, starts = np.unique(relations[order], return_index=True)
    return [
        {"relation": triples.relations[i], "category": categories[i], "triples": len(rows)}
        | compute_rank_metrics(ranks.filtered[:, rows])
        for i, rows in zip(test_relations, np.split(order, starts[1:]), strict=True)
    ]
