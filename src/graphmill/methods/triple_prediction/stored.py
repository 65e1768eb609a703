"""The stored keys of a fitted `TriplePredictor`."""

from typing import Any

from graphmill.data.storage import pack_fields, unpack_fields
from graphmill.kernels.boosting import BoostedTrees
from graphmill.kernels.log_odds_calibration import LogOddsCalibration
from graphmill.methods.triple_prediction.embedding import Vectors
from graphmill.methods.triple_prediction.mining import PathRules
from graphmill.methods.triple_prediction.ranker import CandidateRanker
from graphmill.methods.triple_prediction.scorer import RankingModels

_RULE_KEYS = {
    "rule_roles": "roles",
    "rule_bodies": "bodies",
    "rule_supports": "supports",
    "rule_cases": "case_counts",
    "rule_pca_confidences": "pca_confidences",
    "rule_head_precisions": "head_precisions",
}
_VECTOR_KEYS = {"entity_vectors": "entities", "role_vectors": "roles"}
_GAP_CALIBRATION_KEYS = {
    "gap_map_intercept": "intercept",
    "gap_map_knots": "knots",
    "gap_map_slopes": "slopes",
}
_TREE_KEYS = {
    "intercept": "intercept",
    "coefficients": "coefficients",
    "split_features": "features",
    "thresholds": "thresholds",
    "leaf_values": "leaf_values",
}


def _get_tree_keys(prefix: str) -> dict[str, str]:
    return {f"{prefix}_{key}": field for key, field in _TREE_KEYS.items()}


def pack_state(rules: PathRules, vectors: Vectors | None, models: RankingModels) -> dict[str, Any]:
    state = pack_fields(rules, _RULE_KEYS) | pack_fields(models.gap_model, _get_tree_keys("gap"))
    state |= pack_fields(models.gap_calibration, _GAP_CALIBRATION_KEYS)
    state["query_log_odds"] = models.query_log_odds
    if vectors is not None:
        state |= pack_fields(vectors, _VECTOR_KEYS)
    for prefix, ranker in (("rule", models.rule_ranker), ("embedding", models.embedding_ranker)):
        if ranker is not None:
            state |= pack_fields(ranker.trees, _get_tree_keys(f"{prefix}_ranker"))
            state |= pack_fields(ranker.calibration, _get_tree_keys(f"{prefix}_calibration"))
    return state


def unpack_state(
    state: dict[str, Any], role_count: int
) -> tuple[PathRules, Vectors | None, RankingModels]:
    """Invert `pack_state`."""

    def unpack_trees(prefix: str) -> BoostedTrees:
        return BoostedTrees(**unpack_fields(state, _get_tree_keys(prefix)))

    def unpack_ranker(prefix: str) -> CandidateRanker:
        trees, calibration = (
            unpack_trees(f"{prefix}_{part}") for part in ("ranker", "calibration")
        )
        return CandidateRanker(prefix == "embedding", trees, calibration)

    vectors = Vectors(**unpack_fields(state, _VECTOR_KEYS)) if "entity_vectors" in state else None
    models = RankingModels(
        unpack_ranker("rule"),
        None if vectors is None else unpack_ranker("embedding"),
        unpack_trees("gap"),
        LogOddsCalibration(**unpack_fields(state, _GAP_CALIBRATION_KEYS)),
        state["query_log_odds"],
    )
    return PathRules(role_count, **unpack_fields(state, _RULE_KEYS)), vectors, models
