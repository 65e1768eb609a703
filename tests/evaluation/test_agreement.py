import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score

from graphmill.evaluation.agreement import compute_agreement


@pytest.mark.parametrize("seed", range(40))
def test_agreement_matches_scikit_learn_including_trivial_partitions(seed):
    rng = np.random.default_rng(seed)
    size = rng.integers(1, 12)
    first, second = (rng.integers(rng.choice([1, 3, 1000]), size=size) for _ in range(2))
    expected = normalized_mutual_info_score(first, second), adjusted_rand_score(first, second)
    assert compute_agreement(first.astype(str), second) == pytest.approx(expected)
