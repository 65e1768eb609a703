"""Search for the top new triples, by a score that is comparable across queries.

Model scores only order the answers to one query. A softmax over the unknown answers turns them into
probabilities, and `RoleStatistics` estimates how many answers the query lacks. The product of the
two is a triple's expected count. The geometric mean x of the expected counts for the tail query and
the head query gives the score x / (1 + x).
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from graphmill.core.threads import WorkerPool
from graphmill.data.triples import (
    AnswerIndex,
    add_inverse_triples,
    encode_queries,
    find_unique_rows,
)
from graphmill.evaluation.ranking import TailScorer, compute_queries_per_task
from graphmill.methods.knowledge_graph.roles import RoleStatistics

# The number of scores that a search may compute, which takes a few seconds.
DEFAULT_SCORE_BUDGET = 1_000_000_000
ANSWERS_PER_QUERY = 10
# Candidates per requested triple that are also scored in the reverse direction.
SHORTLIST_FACTOR = 20
SCALE_SAMPLE_SIZE = 256
# Keeps probabilities above the denormal range, which is slow, and above 0, which means implausible.
MIN_LOG_ODDS = -50


class NewTriples(NamedTuple):
    """(n, 3) `ids` with their scores, and the fraction of plausible queries searched.

    A model that is calibrated also gives each triple's probability as an answer to its query.
    """

    ids: np.ndarray
    scores: np.ndarray
    searched_fraction: float
    probabilities: np.ndarray | None = None


class SearchScope(NamedTuple):
    """A request for `top_count` new triples, plus the top `per_entity` of each entity.

    They have the `entity` and the `relation`, if given, and are not among `excluded`. If all
    queries would need more than `budget` scores, only those that lack most answers are scored.
    """

    top_count: int
    entity: int | None = None
    relation: int | None = None
    per_entity: int = 0
    budget: int = DEFAULT_SCORE_BUDGET
    excluded: np.ndarray | None = None


class TripleSearch:
    """Scores and searches unknown triples. Triples in `excluded` are treated as known.

    Internally, a row (entity, role, answer) is a triple in either direction.
    """

    def __init__(
        self,
        roles: RoleStatistics,
        scorer: TailScorer,
        workers: WorkerPool,
        excluded: np.ndarray | None = None,
    ) -> None:
        self._roles, self._scorer, self._workers = roles, scorer, workers
        triples = roles.triples
        self._entity_count, self._relation_count = len(triples.entities), len(triples.relations)
        known_ids = np.asarray(triples.known)
        if excluded is not None:
            known_ids = np.concatenate([known_ids, excluded])
        self._known_answers = AnswerIndex(add_inverse_triples(known_ids, self._relation_count))
        self._scale = self._estimate_scale(np.asarray(triples.train))

    def score_triples(self, ids: np.ndarray) -> np.ndarray:
        """Return the scores of the (n, 3) `ids`. Implausible and known triples score 0."""
        return _combine_directions(
            self._compute_expected_counts(ids),
            self._compute_expected_counts(self._reverse_rows(ids)),
        )

    def find_top_triples(self, scope: SearchScope) -> NewTriples:
        """Return the triples of `scope`, by descending score."""
        count, entity, relation, per_entity, budget, _ = scope
        max_queries = max(budget // (2 * self._entity_count), count)
        queries, plausible_count = self._select_queries(
            max_queries, entity, relation, per_entity > 0
        )
        if len(queries) == 0:
            return NewTriples(np.empty((0, 3), np.int64), np.empty(0), 1.0)
        shortlist_size = SHORTLIST_FACTOR * count
        answers_per_query = max(ANSWERS_PER_QUERY, math.ceil(shortlist_size / len(queries)))
        candidates, expected_counts = self._find_top_answers(queries, answers_per_query)

        order = np.argsort(-expected_counts, kind="stable")
        keep_mask = rank_within_groups(candidates[order, 0]) < 2 * per_entity
        keep_mask[:shortlist_size] = True
        selected = order[keep_mask]
        if max_queries < plausible_count:
            selected = selected[: max(max_queries, shortlist_size)]
        candidates, reversed_rows = candidates[selected], self._reverse_rows(candidates[selected])
        scores = _combine_directions(
            expected_counts[selected], self._compute_expected_counts(reversed_rows)
        )
        ids = np.where(candidates[:, 1:2] < self._relation_count, candidates, reversed_rows)

        rows = select_top_rows(ids, scores, scope)
        return NewTriples(ids[rows], scores[rows], len(queries) / plausible_count)

    def _estimate_scale(self, train: np.ndarray) -> float:
        """Return the inverse temperature that gives a typical true answer half of the softmax."""
        sample = np.random.default_rng(0).permutation(len(train))[:SCALE_SAMPLE_SIZE]
        rows, margins = add_inverse_triples(train[sample], self._relation_count), []
        for block in np.array_split(
            rows, math.ceil(len(rows) / compute_queries_per_task(self._entity_count))
        ):
            scores = self._scorer(block[:, 0], block[:, 1])[:, : self._entity_count]
            margins.append(scores[np.arange(len(block)), block[:, 2]] - scores.mean(axis=1))
        mean_margin = float(np.concatenate(margins).mean())
        return math.log(self._entity_count) / mean_margin if mean_margin > 0 else 1.0

    def _select_queries(
        self, max_queries: int, entity: int | None, relation: int | None, cover_each_entity: bool
    ) -> tuple[np.ndarray, int]:
        """Return the (entity, role) queries to score, sorted by role, and the plausible count."""
        roles = range(2 * self._relation_count)
        if relation is not None:
            roles = range(relation, 2 * self._relation_count, self._relation_count)
        entities = np.arange(self._entity_count) if entity is None else np.array([entity])
        parts, values, plausible_count = [], [], 0
        best_role, max_missing = np.zeros(len(entities), np.int64), np.zeros(len(entities))
        for role in roles:
            if not self._roles.get_missing_counts(self._invert_role(role)).any():
                continue
            missing = self._roles.get_missing_counts(role)[entities]
            plausible_count += int(np.count_nonzero(missing))
            top_indices = find_largest(missing, max_queries)
            parts.append(np.column_stack([entities[top_indices], np.full(len(top_indices), role)]))
            values.append(missing[top_indices])
            best_role[missing > max_missing] = role
            max_missing = np.maximum(max_missing, missing)
        if not parts:
            return np.empty((0, 2), np.int64), 0
        queries = np.concatenate(parts)[find_largest(np.concatenate(values), max_queries)]
        if cover_each_entity:
            top_indices = find_largest(max_missing, max_queries)
            queries = np.concatenate([queries, np.column_stack([entities, best_role])[top_indices]])
        return queries[np.unique(encode_queries(queries), return_index=True)[1]], plausible_count

    def _find_top_answers(self, queries: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
        """Return each query's top `count` plausible answers as rows, and their expected counts."""

        def process_block(
            block: slice, expected_counts: np.ndarray
        ) -> list[tuple[np.ndarray, np.ndarray]]:
            block_queries, candidates = queries[block], []
            for role in np.unique(block_queries[:, 1]):
                rows = np.flatnonzero(block_queries[:, 1] == role)
                allowed = np.flatnonzero(self._roles.get_missing_counts(self._invert_role(role)))
                values = expected_counts[rows[0] : rows[-1] + 1].take(allowed, axis=1)
                size = min(count, len(allowed))
                top_columns = np.argpartition(values, -size, axis=1)[:, -size:]
                answer_rows = np.repeat(block_queries[rows], size, axis=0)
                answer_rows = np.column_stack([answer_rows, allowed[top_columns].ravel()])
                candidates.append(
                    (answer_rows, np.take_along_axis(values, top_columns, axis=1).ravel())
                )
            return candidates

        parts = [part for block in self._map_query_blocks(queries, process_block) for part in block]
        candidates, expected_counts = (
            np.concatenate(column) for column in zip(*parts, strict=True)
        )
        return candidates[expected_counts > 0], expected_counts[expected_counts > 0]

    def _compute_expected_counts(self, rows: np.ndarray) -> np.ndarray:
        """Return the expected count of each (entity, role, answer) in `rows`."""
        _, first, query_indices = np.unique(
            encode_queries(rows), return_index=True, return_inverse=True
        )
        order = np.argsort(query_indices, kind="stable")
        ordered, values = query_indices[order], np.zeros(len(rows))

        def process_block(block: slice, expected_counts: np.ndarray) -> None:
            row_indices = order[
                ordered.searchsorted(block.start) : ordered.searchsorted(block.stop)
            ]
            values[row_indices] = expected_counts[
                query_indices[row_indices] - block.start, rows[row_indices, 2]
            ]

        self._map_query_blocks(rows[first], process_block)
        return values

    def _map_query_blocks[T](
        self, queries: np.ndarray, task: Callable[[slice, np.ndarray], T]
    ) -> list[T]:
        """Call `task(block, expected_counts)` for each block of `queries`, in parallel.

        `expected_counts` has the shape (block size, entity_count).
        """
        block_size = compute_queries_per_task(self._entity_count)

        def run_block(start: int) -> T:
            block = slice(start, start + block_size)
            entities, roles = queries[block, 0], queries[block, 1]
            odds = self._scorer(entities, roles)[:, : self._entity_count] * self._scale
            known = self._known_answers.find_coordinates(queries[block])
            self_loops = np.arange(len(odds)), entities
            odds[known] = odds[self_loops] = np.finfo(odds.dtype).min / 2
            odds -= odds.max(axis=1, keepdims=True)
            np.exp(np.maximum(odds, MIN_LOG_ODDS, out=odds), out=odds)
            odds[known] = odds[self_loops] = 0
            missing = [self._roles.get_missing_counts(role)[e] for e, role in queries[block, :2]]
            odds *= (np.array(missing) / np.maximum(odds.sum(axis=1), 1))[:, None]
            return task(block, odds)

        return self._workers.run(run_block, range(0, len(queries), block_size))

    def _invert_role(self, role: int) -> int:
        return (role + self._relation_count) % (2 * self._relation_count)

    def _reverse_rows(self, rows: np.ndarray) -> np.ndarray:
        roles = (rows[:, 1] + self._relation_count) % (2 * self._relation_count)
        return np.column_stack([rows[:, 2], roles, rows[:, 0]])


def select_top_rows(ids: np.ndarray, scores: np.ndarray, scope: SearchScope) -> np.ndarray:
    """Return the rows of the distinct `ids` that `scope` asks for, by descending score."""
    rows = find_unique_rows(ids)
    rows = rows[np.argsort(-scores[rows], kind="stable")]
    rows = rows[scores[rows] > 0]
    endpoint_ranks = rank_within_groups(ids[rows][:, ::2].ravel()).reshape(-1, 2)
    keep_mask = endpoint_ranks.min(axis=1) < scope.per_entity
    keep_mask[: scope.top_count] = True
    return rows[keep_mask]


def _combine_directions(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Return x / (1 + x) for the geometric mean x of `first` and `second`."""
    mean = np.sqrt(first.astype(float) * second)
    return mean / (1 + mean)


def find_largest(values: np.ndarray, count: int) -> np.ndarray:
    """Return the indices of the `count` largest positive `values`, or of all if there are fewer."""
    indices = np.flatnonzero(values)
    if len(indices) > count:
        threshold = np.partition(values[indices], -count)[-count]
        above, tied = indices[values[indices] > threshold], indices[values[indices] == threshold]
        indices = np.concatenate([above, tied[: count - len(above)]])
    return indices


def rank_within_groups(groups: np.ndarray) -> np.ndarray:
    """Return, for each element of `groups`, the number of equal elements before it."""
    order = np.argsort(groups, kind="stable")
    ranks = np.empty(len(groups), np.int64)
    ranks[order] = np.arange(len(groups)) - groups[order].searchsorted(groups[order])
    return ranks
