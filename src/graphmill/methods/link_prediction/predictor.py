"""`LinkPredictor`: boosted trees over pair features, trained on the graph's held-out edges."""

from typing import Self

import numpy as np
from scipy.special import expit

from graphmill.core.parameters import drop_generator
from graphmill.core.threads import WorkerPool
from graphmill.data.features import Features
from graphmill.data.graph import Graph
from graphmill.data.storage import pack_fields, unpack_fields
from graphmill.kernels.boosting import BoostedTrees
from graphmill.kernels.log_odds_calibration import LogOddsCalibration, fit_calibration
from graphmill.kernels.logistic_loss import TrainingExamples, fit_trees
from graphmill.kernels.random import resolve_seed
from graphmill.methods.link_prediction.attributes import EncodedAttributes
from graphmill.methods.link_prediction.calibration import (
    MAX_POSITIVES_CROSS_FITTED,
    cross_fit_log_odds,
)
from graphmill.methods.link_prediction.examples import (
    FOLD_COUNT,
    TARGET_POSITIVES,
    PairSampler,
    generate_random_folds,
    generate_temporal_folds,
    sample_examples,
)
from graphmill.methods.link_prediction.features import OVERLAP_FEATURE_COUNT, PairFeatures
from graphmill.methods.link_prediction.parameters import LinkPredictorParameters
from graphmill.methods.link_prediction.products import compute_row_products
from graphmill.methods.link_prediction.scorer import LinkScorer, StoredModel

SAMPLES_PER_EDGE = 5

_STORED_TREE_KEYS = {
    "trees_intercept": "intercept",
    "trees_slopes": "coefficients",
    "trees_features": "features",
    "trees_thresholds": "thresholds",
    "trees_leaves": "leaf_values",
}


class LinkPredictor(LinkPredictorParameters, LinkScorer):
    stored_as = "boosted trees"

    def _fit_graph(self, graph: Graph, workers: WorkerPool, *, calibrate: bool = True) -> None:
        settings, edge_set = self.get_validated_params(), self.network_
        rng = np.random.default_rng(resolve_seed(settings.random_state))
        self._set_attributes(graph.features)
        examples, keys, known_node_fractions = [], [], []
        folds = (
            generate_temporal_folds(edge_set, graph)
            if settings.forecast
            else generate_random_folds(edge_set, rng)
        )
        for fold in folds:
            features = PairFeatures(fold.train, self._attributes, workers)
            fold_examples, fold_keys = sample_examples(fold, features, rng, workers)
            examples.append(fold_examples)
            keys.append(fold_keys)
            endpoints = edge_set.decode_keys(fold.full.keys[fold.is_held_out])
            known_node_fractions.append(fold.train.degrees[endpoints].all(axis=1).mean())
        all_examples = TrainingExamples(
            *(np.hstack(parts) for parts in zip(*examples, strict=True))
        )
        del features, examples
        self.trees_ = fit_trees(all_examples, OVERLAP_FEATURE_COUNT, settings.trees, rng)
        self.calibration_ = LogOddsCalibration.create_identity()
        if calibrate:
            missing_count = len(edge_set.keys) / (FOLD_COUNT - 1)
            if settings.forecast:  # the other future edges have an unseen endpoint
                missing_count *= max(float(np.mean(known_node_fractions)), 1 / len(edge_set.keys))
            self._calibrate(all_examples, np.concatenate(keys), missing_count, rng, workers)

    def _calibrate(
        self,
        examples: TrainingExamples,
        pair_keys: np.ndarray,
        missing_count: float,
        rng: np.random.Generator,
        workers: WorkerPool,
    ) -> None:
        """Fit `calibration_`, so that the non-edges' probabilities sum to `missing_count`."""
        if examples.is_positive.sum() <= MAX_POSITIVES_CROSS_FITTED:
            log_odds = cross_fit_log_odds(
                examples, pair_keys, self.get_validated_params().trees, rng
            )
        else:
            log_odds = self.trees_.predict_scores(examples.features)
        self.calibration_ = fit_calibration(examples, log_odds)
        edge_set, features = self.network_, self._get_pair_features(workers)
        sample_size = min(SAMPLES_PER_EDGE * len(edge_set.keys), TARGET_POSITIVES)
        sampler = PairSampler(
            edge_set, edge_set.degrees, features.get_candidates(workers), sample_size, 1
        )
        if len(pairs := sampler.sample_non_edges(rng)):
            self.calibration_.match_total(
                features.apply(self.trees_.predict_scores, pairs, workers),
                1 / sampler.compute_rates(pairs),
                missing_count,
            )

    def _set_attributes(self, raw_features: Features | None) -> None:
        self._raw_features = raw_features
        self._attributes = (
            None
            if raw_features is None
            else EncodedAttributes(raw_features, self.network_.node_count)
        )
        self._features: PairFeatures | None = None

    def _get_pair_features(self, workers: WorkerPool) -> PairFeatures:
        """Return the pair features, built lazily so that a loaded model lists its links quickly."""
        if self._features is None:
            self._features = PairFeatures(self.network_, self._attributes, workers)
        return self._features

    def _compute_scores(self, pairs: np.ndarray, workers: WorkerPool) -> np.ndarray:
        log_odds = self._get_pair_features(workers).apply(
            self.trees_.predict_scores, pairs, workers
        )
        scores = expit(self.calibration_.transform(log_odds))
        scores[self.network_.is_negative_edge(pairs)] = 0
        scores[self.network_.is_edge(pairs)] = 1
        scores[~self.network_.is_valid_pair(pairs)] = 0
        return scores

    def _find_candidates(self, workers: WorkerPool) -> np.ndarray:
        return self.network_.decode_keys(
            self._get_pair_features(workers).get_candidates(workers).keys
        )

    def _compute_attribute_cosines(self, pairs: np.ndarray) -> np.ndarray:
        if self._attributes is None or self._attributes.terms is None:
            return super()._compute_attribute_cosines(pairs)
        return compute_row_products(self._attributes.terms, self._attributes.terms, pairs)

    def _to_stored(self) -> StoredModel:
        stored = pack_fields(self.trees_, _STORED_TREE_KEYS)
        stored["calibration_intercept"] = self.calibration_.intercept
        stored["calibration_knots"] = self.calibration_.knots
        stored["calibration_slopes"] = self.calibration_.slopes
        stored["parameters"] = drop_generator(vars(self.get_validated_params())) | {"n_jobs": -1}
        return stored if self._raw_features is None else stored | self._raw_features.to_stored()

    def restore(self, stored: StoredModel) -> Self:
        super().restore(stored)
        self.set_params(**stored["parameters"])
        self.trees_ = BoostedTrees(**unpack_fields(stored, _STORED_TREE_KEYS))
        self.calibration_ = LogOddsCalibration.create_identity()  # format version 2 has none
        if "calibration_knots" in stored:
            self.calibration_ = LogOddsCalibration(
                stored["calibration_intercept"],
                stored["calibration_knots"],
                stored["calibration_slopes"],
            )
        self._set_attributes(Features.from_stored(stored) if "feature_numbers" in stored else None)
        return self


def fit_predictor(predictor: LinkPredictor, graph: object, *, calibrate: bool) -> LinkPredictor:
    """Fit `predictor` to `graph`. `calibrate=False` is faster and gives the same ranking."""
    with WorkerPool(predictor.get_validated_params().n_jobs) as workers:
        predictor._fit_graph(predictor._set_graph(graph), workers, calibrate=calibrate)
    return predictor
