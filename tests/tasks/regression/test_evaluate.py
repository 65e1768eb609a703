from helpers import configure_builtin, load_bundled

from graphmill.tasks.regression.evaluate import evaluate_regressor
from graphmill.tasks.regression.split import make_value_splits


def test_evaluate_regressor_gives_exact_mse_on_path_with_two_values():
    # Each held-out node is predicted as the other's value, so both errors are 2.
    path = load_bundled("harmonic-path")
    result = evaluate_regressor(
        configure_builtin("harmonic", tune={"lamb": [0, 1]}), path, make_value_splits(path, 10, 1)
    )
    assert result.metrics[0] == {"setting": "2-fold", "metric": "mse", "value": 4}
