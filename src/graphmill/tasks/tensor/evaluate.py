"""Cross-validated area under the precision-recall curve (AUC-PR) over all tensor entries."""

from dataclasses import dataclass, replace

import numpy as np

from graphmill.core.errors import InputError
from graphmill.core.importing import is_custom_method
from graphmill.core.parameters import Arguments
from graphmill.core.threads import WorkerPool
from graphmill.data.triples import TRAIN, Triples
from graphmill.evaluation.outcomes import ItemScores, build_outcome_rows
from graphmill.evaluation.rule_baseline import RuleBaseline
from graphmill.evaluation.tuning import search_grid
from graphmill.io.table_writer import Row, build_metric_rows
from graphmill.tasks.configured_method import ConfiguredMethod
from graphmill.tasks.ranking.fitted import FittedScorer


def compute_precisions(y_true: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Return the height of the precision-recall curve's trapezoid at each positive of `y_true`.

    Their mean is the AUC-PR. Ties are broken at random, since linear interpolation across them
    would give a constant model an area of 0.5.
    """
    shuffled = np.random.default_rng(0).permutation(len(scores))
    order = shuffled[np.argsort(-scores[shuffled], kind="stable")]
    curve = np.append(1, np.cumsum(y_true[order]) / np.arange(1, len(order) + 1))
    heights = np.empty(len(order))
    heights[order] = (curve[:-1] + curve[1:]) / 2
    return heights[y_true]


@dataclass
class FoldResult:
    """`true_indices` are the fold's positives, as flat indices; the precisions match them."""

    true_indices: np.ndarray
    precisions: np.ndarray
    rule_precisions: np.ndarray
    positive_fraction: float
    tuning_rows: list[Row]


class TensorCrossValidation:
    """K-fold cross-validation in which held-out entries count as false during training.

    Parameters for fold i are tuned on fold i + 1, with both folds held out.
    """

    def __init__(self, method: ConfiguredMethod, triples: Triples, entry_folds: np.ndarray) -> None:
        self._method, self._triples, self._entry_folds = method, triples, entry_folds
        self._known_triples = np.asarray(triples.known)
        self._fold_count = int(entry_folds.max()) + 1
        self._y_true = np.zeros(entry_folds.shape, bool)
        self._y_true[tuple(self._known_triples.T)] = True
        if len(np.unique(entry_folds[self._y_true & (entry_folds >= 0)])) < self._fold_count:
            raise InputError(
                f"folds={self._fold_count}: some fold has no true triple. Lower `folds`."
            )
        if method.tune and self._fold_count < 3:
            raise InputError(
                f"folds={self._fold_count}: must be at least 3, since `tune` holds out two folds."
            )

    def run(self) -> list[FoldResult]:
        # A custom method may use shared state, so parallel folds could race.
        with WorkerPool(
            1 if is_custom_method(self._method.method) else self._method.threads
        ) as workers:
            return workers.run(self._evaluate_fold, range(self._fold_count))

    def _evaluate_fold(self, fold: int) -> FoldResult:
        validation_fold = (fold + 1) % self._fold_count
        best_params, tuning_rows = search_grid(
            self._method.tune,
            lambda params: self._fit_and_score(
                validation_fold, [fold, validation_fold], params
            ).mean(),
        )
        test_mask = self._entry_folds == fold
        heads, relations = np.indices(test_mask.shape[:2]).reshape(2, -1)
        rule_scores = RuleBaseline(self._exclude_folds([fold]))(heads, relations).reshape(
            test_mask.shape
        )
        return FoldResult(
            true_indices=np.flatnonzero(test_mask & self._y_true),
            precisions=self._fit_and_score(fold, [fold], best_params),
            rule_precisions=compute_precisions(self._y_true[test_mask], rule_scores[test_mask]),
            positive_fraction=float(self._y_true[test_mask].mean()),
            tuning_rows=tuning_rows,
        )

    def _fit_and_score(
        self, test_fold: int, held_out_folds: list[int], params: Arguments
    ) -> np.ndarray:
        """Fit with `params`, without `held_out_folds`; return the precisions on `test_fold`."""
        fitted = FittedScorer.fit(
            replace(self._method, threads=1), self._exclude_folds(held_out_folds), params
        )
        test_mask = self._entry_folds == test_fold
        return compute_precisions(
            self._y_true[test_mask], fitted.score_triples(np.argwhere(test_mask))
        )

    def _exclude_folds(self, held_out_folds: list[int]) -> Triples:
        """Return the known triples outside `held_out_folds`, all marked as training triples."""
        train_ids = self._known_triples[
            ~np.isin(self._entry_folds[tuple(self._known_triples.T)], held_out_folds)
        ]
        return replace(self._triples, ids=train_ids, part=np.full(len(train_ids), TRAIN, np.int8))


def summarize_folds(folds: list[FoldResult]) -> tuple[list[Row], list[Row]]:
    """Return the metric rows, and outcome rows against the better baseline: rule or chance."""
    setting, areas = f"{len(folds)}-fold", [fold.precisions.mean() for fold in folds]
    rule_area = float(np.mean([fold.rule_precisions.mean() for fold in folds]))
    chance_area = float(np.mean([fold.positive_fraction for fold in folds]))
    summary = {
        "auc_pr": float(np.mean(areas)),
        "auc_pr_sd": float(np.std(areas)),
        "splits": len(folds),
        "auc_pr_of_rule": rule_area,
        "auc_pr_of_chance": chance_area,
    }
    outcomes = []
    for split, fold in enumerate(folds):
        baseline = fold.rule_precisions
        if chance_area > rule_area:
            baseline = np.full(len(fold.true_indices), fold.positive_fraction)
        items = ItemScores(fold.true_indices, fold.precisions, baseline)
        outcomes += build_outcome_rows(setting, "auc_pr", items, split)
    return build_metric_rows(setting, summary), outcomes
