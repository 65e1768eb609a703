"""A rule-based baseline for knowledge graph models: inverse relations, then tail frequency."""

import numpy as np
from scipy import sparse

from graphmill.data.keys import decode_pairs, encode_pairs
from graphmill.data.triples import AnswerIndex, Triples, add_inverse_triples, find_unique_rows

# Relation s implies r in reverse if over this fraction of its triples (h, s, t) have (t, r, h).
INVERSE_THRESHOLD = 0.5


def infer_inverse_triples(triples: np.ndarray, relation_count: int) -> np.ndarray:
    """Return the triples that follow from `triples` by an inverse or a symmetric relation."""
    triples = triples[find_unique_rows(triples)]
    triples = triples[triples[:, 0] != triples[:, 2]]  # a loop is its own inverse
    heads, tails = triples[:, 0], triples[:, 2]
    keys = np.concatenate([encode_pairs(heads, tails), encode_pairs(tails, heads)])
    pairs, pair_indices = np.unique(keys, return_inverse=True)
    forward, backward = (
        sparse.csr_array(
            (np.ones(len(triples)), (rows, triples[:, 1])), (len(pairs), relation_count)
        )
        for rows in np.split(pair_indices, 2)
    )
    overlaps = (backward.T @ forward).tocoo()
    sizes = np.bincount(triples[:, 1], minlength=relation_count)
    is_inverse = overlaps.data > INVERSE_THRESHOLD * sizes[overlaps.row]
    implies = sparse.csr_array(
        (np.ones(is_inverse.sum()), (overlaps.row[is_inverse], overlaps.col[is_inverse])),
        overlaps.shape,
    )
    implied = (backward @ implies).tocoo()
    heads, tails = decode_pairs(pairs[implied.row])
    return np.column_stack([heads, implied.col, tails]).astype(np.int32)


class RuleBaseline:
    """A `TailScorer`: tails implied by an inverse come first, then the relation's frequent ones."""

    def __init__(self, triples: Triples) -> None:
        train, relation_count = np.asarray(triples.train), len(triples.relations)
        self.implied = infer_inverse_triples(train, relation_count)
        self._implied_index = AnswerIndex(add_inverse_triples(self.implied, relation_count))
        examples = add_inverse_triples(train, relation_count)
        ones, shape = (
            np.ones(len(examples), np.float32),
            (2 * relation_count, len(triples.entities)),
        )
        self._frequencies = sparse.csr_array((ones, examples[:, 1:].T), shape).log1p()
        self._bonus = self._frequencies.max() + 1

    def __call__(self, heads: np.ndarray, relations: np.ndarray) -> np.ndarray:
        scores = self._frequencies[relations].toarray()
        scores[self._implied_index.find_coordinates(np.column_stack([heads, relations]))] += (
            self._bonus
        )
        return scores
