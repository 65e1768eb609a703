import numpy as np
import pytest
from sklearn.exceptions import NotFittedError

import graphmill

TRIPLES = [["a", "r", "b"]]
CALLS = {
    "predict": [[0]],
    "predict_proba": [[0]],
    "predict_interval": [[0]],
    "transform": [[0]],
    "named": [],
    "missing": [],
    "rank_candidates": [],
    "save": ["model.npz"],
    "score_pairs": [[(0, 1)]],
    "score_triples": [TRIPLES],
    "rank_triples": [],
    "predict_tails": ["a", "r"],
    "predict_heads": ["r", "b"],
    "neighbours": ["a"],
    "compute_similarities": [0],
    "score": [TRIPLES, np.zeros(1)],
}
CASES = [
    (name, method)
    for name in graphmill.__all__
    for method in CALLS
    if hasattr(getattr(graphmill, name), "fit") and hasattr(getattr(graphmill, name), method)
]


@pytest.mark.parametrize(("name", "method"), CASES)
def test_unfitted_estimator_raises_not_fitted_error(name, method, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(NotFittedError, match=name):
        getattr(getattr(graphmill, name)(), method)(*CALLS[method])
