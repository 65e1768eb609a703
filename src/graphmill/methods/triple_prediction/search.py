"""Search for the likeliest new triples, among the best answers of the likeliest gaps.

A triple's score is its probability if nobody asked for it: that its query lacks an answer, and
that this is the answer. Both of its queries give an estimate, and the score is their geometric
mean, weighted toward the query with fewer known answers.
"""

import math

import numpy as np

from graphmill.core.threads import WorkerPool
from graphmill.data.triples import encode_queries, find_unique_rows, is_in_triples
from graphmill.methods.knowledge_graph.triple_search import (
    DEFAULT_SCORE_BUDGET,
    NewTriples,
    SearchScope,
    rank_within_groups,
    select_top_rows,
)
from graphmill.methods.triple_prediction.index import invert_roles
from graphmill.methods.triple_prediction.scorer import QueryScorer

# The search scores one query for this many triples of the graph, within these bounds. A smaller
# budget scales that down.
TRIPLES_PER_QUERY, MIN_QUERY_COUNT, MAX_QUERY_COUNT = 10, 3000, 15_000
ANSWERS_PER_QUERY = 10
# Candidates per requested triple that are also scored in the reverse direction.
SHORTLIST_FACTOR = 3


def score_new_triples(
    scorer: QueryScorer, ids: np.ndarray, workers: WorkerPool
) -> tuple[np.ndarray, np.ndarray]:
    """Return the score of each of the (n, 3) `ids`, and its probability as a query's answer."""
    rows = np.concatenate([ids, _reverse_rows(ids, scorer.generator.index.relation_count)])
    conditional, marginal = (values.reshape(2, -1) for values in scorer.score_rows(rows, workers))
    answer_counts = np.diff(scorer.generator.known_answers.find_spans(rows)).reshape(2, -1)
    weights = (answer_counts[::-1] + 1) / (answer_counts.sum(axis=0) + 2)
    return np.minimum(np.prod(marginal**weights, axis=0), conditional[0]), conditional[0]


def search_new_triples(
    scorer: QueryScorer, scope: SearchScope, excluded: np.ndarray, workers: WorkerPool
) -> NewTriples:
    """Return the top triples of `scope` that are neither in the graph nor among `excluded`."""
    index = scorer.generator.index
    relation_count = index.relation_count
    query_count = min(len(index.targets) // 2 // TRIPLES_PER_QUERY, MAX_QUERY_COUNT)
    query_count = max(query_count, MIN_QUERY_COUNT) * scope.budget // DEFAULT_SCORE_BUDGET
    query_count = max(query_count, SHORTLIST_FACTOR * scope.top_count, MIN_QUERY_COUNT // 3)
    roles = range(2 * relation_count)
    if scope.relation is not None:
        roles = roles[scope.relation :: relation_count]
    if scope.entity is None:
        queries, best_queries = scorer.priorities.select_queries(roles, query_count, workers)
        if scope.per_entity:
            queries = np.concatenate([queries, best_queries[:query_count]])
        queries = queries[np.unique(encode_queries(queries), return_index=True)[1]]
        searched_fraction = len(queries) / (len(roles) * index.entity_count)
    else:
        queries, searched_fraction = (
            np.column_stack([np.full(len(roles), scope.entity), roles]),
            1.0,
        )

    shortlist_size = SHORTLIST_FACTOR * scope.top_count
    answer_count = max(ANSWERS_PER_QUERY, math.ceil(shortlist_size / len(queries)))

    def find_answers(block: slice) -> tuple[np.ndarray, np.ndarray]:
        scored = scorer.score_queries(queries[block])
        columns = np.argsort(-scored.marginal, kind="stable")[:, :answer_count]
        answers = np.take_along_axis(scored.entities, columns, axis=1).ravel()
        rows = np.column_stack([np.repeat(queries[block], columns.shape[1], axis=0), answers])
        return rows, np.take_along_axis(scored.marginal, columns, axis=1).ravel()

    parts = workers.run(find_answers, scorer.generator.split_blocks(len(queries)))
    rows, estimates = (np.concatenate(columns) for columns in zip(*parts, strict=True))
    rows = rows[np.argsort(-estimates, kind="stable")[: np.count_nonzero(estimates)]]
    ids = np.where(rows[:, 1:2] < relation_count, rows, _reverse_rows(rows, relation_count))
    selected = np.sort(find_unique_rows(ids))
    selected = selected[~is_in_triples(ids[selected], excluded)]
    keep_mask = rank_within_groups(rows[selected, 0]) < scope.per_entity
    keep_mask[:shortlist_size] = True
    ids = ids[selected[keep_mask][: shortlist_size + query_count]]
    scores, probabilities = score_new_triples(scorer, ids, workers)
    top_rows = select_top_rows(ids, scores, scope)
    return NewTriples(ids[top_rows], scores[top_rows], searched_fraction, probabilities[top_rows])


def _reverse_rows(rows: np.ndarray, relation_count: int) -> np.ndarray:
    return np.column_stack([rows[:, 2], invert_roles(rows[:, 1], relation_count), rows[:, 0]])
