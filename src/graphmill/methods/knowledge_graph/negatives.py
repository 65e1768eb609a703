"""Negative sampling that gives an unbiased estimate of a softmax denominator."""

from collections.abc import Iterator

import numpy as np


def compute_inclusion_probabilities(weights: np.ndarray, size: int) -> np.ndarray:
    """Return probabilities proportional to the positive `weights`, capped at 1, with sum `size`."""
    if size >= len(weights):
        return np.ones(len(weights))
    descending = np.sort(weights)[::-1]
    suffix_sums = np.cumsum(descending[::-1])[::-1]
    # factors[k] applies if the k largest weights are capped at probability 1.
    factors = (size - np.arange(size)) / suffix_sums[:size]
    capped_count = np.argmax(factors * descending[:size] <= 1)
    return np.minimum(weights * factors[capped_count], 1)


class NegativeSampler:
    """Samples entities without replacement, from an equal mixture of uniform and answer frequency.

    Subtracting `log_probabilities` from the sampled scores corrects for the sampling (log-Q
    correction).
    """

    def __init__(self, answers: np.ndarray, entity_count: int, size: int) -> None:
        self.size = min(size, entity_count)
        weights = np.bincount(answers, minlength=entity_count) / len(answers) + 1 / entity_count
        self._probabilities = compute_inclusion_probabilities(weights, self.size)
        self.log_probabilities = np.log(self._probabilities).astype(np.float32)

    def draw_samples(self, batch_count: int, rng: np.random.Generator) -> Iterator[np.ndarray]:
        """Yield a sample for each batch, by systematic sampling from one shuffled order."""
        order = rng.permutation(len(self._probabilities)).astype(np.int32)
        bounds = np.cumsum(self._probabilities[order])[:-1]
        # At offsets near 0 or 1, rounding could draw an entity of probability 1 twice.
        for offset in rng.uniform(1e-6, 1 - 1e-6, batch_count):
            yield order[bounds.searchsorted(offset + np.arange(self.size))]
