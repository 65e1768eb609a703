import numpy as np
import pytest
from helpers import list_imported_modules
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.ensemble import ExtraTreesRegressor

from graphmill.methods.stacking.forest import predict_extra_trees


def make_dataset(row_count, column_count, target_type):
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(row_count, column_count)).astype("f4")
    rows[:, 1], rows[:, 2] = rows[:, 1] > 0, 0
    signal = rows[:, 0] * (1 - 2 * rows[:, 1]) + rows[:, -1] + rng.normal(size=row_count) / 2
    if target_type == "value":
        return rows, signal[:, None]
    return rows, np.eye(3)[np.digitize(signal, [-1, 0.5])]


@pytest.mark.parametrize(
    ("column_count", "target_type", "min_samples_leaf"), [(5, "value", 3), (19, "classes", 8)]
)
def test_extra_trees_match_scikit_learn_in_expectation(column_count, target_type, min_samples_leaf):
    rows, targets = make_dataset(200, column_count, target_type)
    model = ExtraTreesRegressor(
        600, min_samples_leaf=min_samples_leaf, max_features=0.4, random_state=0
    )
    model.fit(rows[:150], targets[:150].squeeze())
    tree_predictions = np.array([tree.predict(rows[150:]) for tree in model.estimators_]).reshape(
        600, 50, -1
    )
    y_pred = predict_extra_trees(
        rows[:150], targets[:150], rows[150:], 0, min_samples_leaf, tree_count=6000
    )
    standard_errors = (y_pred - tree_predictions.mean(axis=0)) / (
        tree_predictions.std(axis=0) / np.sqrt(600)
    )
    assert np.sqrt(np.mean(standard_errors**2)) < 1.4


def test_extra_trees_interpolate_with_unit_leaves_and_average_without_splits():
    rows, targets = make_dataset(100, 4, "value")
    assert_allclose(
        predict_extra_trees(rows, targets, rows, 0, min_samples_leaf=1), targets, atol=1e-6
    )
    assert_allclose(
        predict_extra_trees(rows, targets, rows, 0, min_samples_leaf=51), targets.mean(), atol=1e-6
    )
    assert_allclose(predict_extra_trees(0 * rows, targets, rows, 0), targets.mean(), atol=1e-6)


def test_prediction_is_independent_of_other_query_rows():
    rows, targets = make_dataset(300, 7, "classes")
    batch_predictions = predict_extra_trees(rows[:200], targets[:200], rows[200:], 1)
    assert_array_equal(
        predict_extra_trees(rows[:200], targets[:200], rows[-2:], 1), batch_predictions[-2:]
    )
    assert predict_extra_trees(rows, targets, rows[:0], 1).shape == (0, 3)


def test_predictor_does_not_import_scikit_learn():
    assert "sklearn" not in list_imported_modules("import graphmill.methods.stacking.predictor")
