"""Raw and filtered ranks of true heads and tails among all entities, for any model."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from graphmill.core.errors import InputError
from graphmill.core.threads import WorkerPool
from graphmill.data.triples import (
    AnswerIndex,
    Triples,
    add_inverse_triples,
    encode_queries,
    validate_triple_ids,
)
from graphmill.kernels.jit import kernel

# A task scores this many queries at once, or fewer if that would exceed the budget of scores.
QUERIES_PER_TASK = 128
SCORES_PER_TASK = 1 << 24
HITS_CUTOFFS = (1, 3, 10)
# Validation ranks a fixed sample, so that it takes a small fraction of the training time.
MAX_VALIDATION_TRIPLES = 5000


def compute_queries_per_task(entity_count: int) -> int:
    return int(np.clip(SCORES_PER_TASK // entity_count, 4, QUERIES_PER_TASK))


class TailScorer(Protocol):
    def __call__(self, heads: np.ndarray, relations: np.ndarray) -> np.ndarray:
        """Score every entity as the tail of each query; higher is likelier.

        Relation r + (number of relations) is r reversed. Rows may be padded at their end.
        """


@dataclass
class Ranks:
    """Ranks from 1, as (2, n): row 0 ranks each triple's tail and row 1 its head."""

    raw: np.ndarray
    filtered: np.ndarray


class Ranker:
    """Ranks `test_triples` against all entities, raw and with other known triples filtered out.

    Tied scores share their mean rank, so a constant model scores at chance.
    """

    def __init__(
        self, triples: Triples, test_triples: np.ndarray, extra_known: np.ndarray | None = None
    ) -> None:
        self._entity_count, relation_count = len(triples.entities), len(triples.relations)
        test_triples = validate_triple_ids(test_triples, self._entity_count, relation_count)
        if len(test_triples) == 0:
            raise InputError("There are no triples to rank.")
        known = [np.asarray(triples.known), test_triples]
        if extra_known is not None:
            known.append(validate_triple_ids(extra_known, self._entity_count, relation_count))
        queries = add_inverse_triples(test_triples, relation_count)
        keys = encode_queries(queries)
        self._order = np.argsort(keys, kind="stable")
        self._true_tails = queries[self._order, 2]
        # Triples with the same query share one row of scores.
        _, first_indices = np.unique(keys[self._order], return_index=True)
        self._queries = queries[self._order[first_indices]]
        self._tail_offsets = np.append(first_indices, len(queries))
        filter_triples = add_inverse_triples(np.concatenate(known), relation_count)
        index = AnswerIndex(
            filter_triples[np.isin(filter_triples[:, 0], queries[:, 0], kind="table")]
        )
        self._answers, self._spans = index.answers, index.find_spans(self._queries)

    def count_candidates(self) -> np.ndarray:
        """Return (2, n): the number of entities in each tail's and head's filtered ranking."""
        known_counts = np.repeat(self._spans[:, 1] - self._spans[:, 0], np.diff(self._tail_offsets))
        counts = np.empty(len(known_counts), np.int64)
        counts[self._order] = self._entity_count - known_counts + 1
        return counts.reshape(2, -1)

    def rank(self, scorer: TailScorer, workers: WorkerPool) -> Ranks:
        """Return the raw and filtered ranks under `scorer`. Raise if a score is not finite."""
        block_size = compute_queries_per_task(self._entity_count)
        sorted_ranks = np.empty((2, len(self._true_tails)))

        def rank_block(start: int) -> None:
            block = slice(start, start + block_size)
            scores = np.ascontiguousarray(scorer(self._queries[block, 0], self._queries[block, 1]))
            if scores.shape[0] != len(self._spans[block]) or scores.shape[1] < self._entity_count:
                raise InputError(
                    f"The model's scores have shape {scores.shape}; expected a row for each query "
                    f"and at least {self._entity_count} columns, one for each entity."
                )
            is_finite = compute_ranks(
                scores,
                self._entity_count,
                self._tail_offsets[start:],
                self._true_tails,
                self._spans[block],
                self._answers,
                sorted_ranks,
            )
            if not is_finite:
                raise InputError("The model gives scores that are not finite; it cannot be ranked.")

        workers.run(rank_block, range(0, len(self._queries), block_size))
        ranks = np.empty_like(sorted_ranks)
        ranks[:, self._order] = sorted_ranks
        return Ranks(ranks[0].reshape(2, -1), ranks[1].reshape(2, -1))


def build_validation_ranker(triples: Triples) -> Ranker | None:
    """Return a `Ranker` of sampled validation triples, or None if there are none.

    The filter omits the test triples, so that they cannot affect model selection.
    """
    valid = np.asarray(triples.valid)
    if len(valid) == 0:
        return None
    sample = np.random.default_rng(0).permutation(valid)[:MAX_VALIDATION_TRIPLES]
    return Ranker(triples.drop_test(), sample)


@kernel
def compute_ranks(
    scores: np.ndarray,
    entity_count: int,
    tail_offsets: np.ndarray,
    true_tails: np.ndarray,
    spans: np.ndarray,
    answers: np.ndarray,
    ranks: np.ndarray,
) -> bool:
    """Write raw (row 0) and filtered (row 1) `ranks`. Return False if a score is not finite.

    The tails of query q are `true_tails[tail_offsets[q]:tail_offsets[q + 1]]`, and `spans[q]` is
    its slice of the known `answers`.
    """
    for query in range(len(spans)):
        row = scores[query]
        nonfinite_count = np.int32(0)
        for entity in range(entity_count):
            nonfinite_count = np.int32(
                nonfinite_count + np.int32(not abs(row[entity]) < np.float32(np.inf))
            )
        if nonfinite_count:
            return False
        for index in range(tail_offsets[query], tail_offsets[query + 1]):
            true_tail = true_tails[index]
            true_score = row[true_tail]
            # Counted in halves: a better score is two, a tie is one.
            halves = np.uint32(0)
            for entity in range(entity_count):
                halves = np.uint32(
                    halves + (row[entity] > true_score) + (row[entity] >= true_score)
                )
            known_halves = 0
            for answer in answers[spans[query, 0] : spans[query, 1]]:
                score = row[np.uint32(answer)]
                known_halves += (answer != true_tail) * (
                    (score > true_score) + (score >= true_score)
                )
            ranks[0, index] = (halves + 1) / 2
            ranks[1, index] = (halves + 1 - known_halves) / 2
    return True


def compute_expected_reciprocal_ranks(candidate_counts: np.ndarray) -> np.ndarray:
    """Return the expected reciprocal rank under a random order, for each of `candidate_counts`."""
    harmonic_numbers = np.cumsum(1 / np.arange(1, candidate_counts.max() + 1))
    return harmonic_numbers[candidate_counts - 1] / candidate_counts


def compute_random_rank_metrics(candidate_counts: np.ndarray) -> dict[str, float]:
    """Return the expectation of `compute_rank_metrics` under a random order of the candidates."""
    hits = {
        f"hits{k}": float(100 * np.mean(np.minimum(k / candidate_counts, 1))) for k in HITS_CUTOFFS
    }
    return {
        "mean_rank": float(np.mean(candidate_counts + 1) / 2),
        "mrr": float(compute_expected_reciprocal_ranks(candidate_counts).mean()),
        **hits,
    }


def compute_rank_metrics(ranks: np.ndarray) -> dict[str, float]:
    """Return mean rank, mean reciprocal rank and Hits@1, 3 and 10 in percent."""
    hits = {f"hits{k}": float(100 * np.mean(ranks <= k)) for k in HITS_CUTOFFS}
    return {"mean_rank": float(ranks.mean()), "mrr": float(np.mean(1 / ranks)), **hits}
