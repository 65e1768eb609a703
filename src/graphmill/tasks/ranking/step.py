"""The ranking job: fit to the training triples, and evaluate the model and the baselines."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from graphmill.core.threads import WorkerPool
from graphmill.data.keys import find_keys
from graphmill.data.triple_updates import merge_triples
from graphmill.data.triples import TEST, Triples, is_in_triples
from graphmill.evaluation.outcomes import ItemScores, build_outcome_rows
from graphmill.evaluation.ranking import (
    Ranker,
    compute_expected_reciprocal_ranks,
    compute_random_rank_metrics,
    compute_rank_metrics,
)
from graphmill.evaluation.rewiring import Rewiring
from graphmill.evaluation.rule_baseline import RuleBaseline
from graphmill.io.outputs import Outputs
from graphmill.io.table_writer import Row, build_metric_rows, to_columns
from graphmill.methods.knowledge_graph.lookup import to_name_columns
from graphmill.methods.knowledge_graph.roles import RoleStatistics
from graphmill.methods.knowledge_graph.triple_search import SearchScope, TripleSearch
from graphmill.tasks.configured_method import ConfiguredMethod
from graphmill.tasks.ranking import metrics
from graphmill.tasks.ranking.calibration import TopAnswerRecorder
from graphmill.tasks.ranking.classification import evaluate_classification
from graphmill.tasks.ranking.fitted import FittedScorer, tune_parameters

# These new triples are only evaluated, so the search is limited to about a second.
EVALUATION_SCOPE = SearchScope(100, budget=100_000_000)


def evaluate_ranking(
    data: Triples,
    parts: np.ndarray,
    method: ConfiguredMethod,
    queries: Sequence[Sequence[str]] = (),
    checkpoint: Path | None = None,
) -> Outputs:
    """Tune and fit `method` on `data` as split by `parts`, and return the job's outputs."""
    triples = replace(data, part=parts).drop_held_out_duplicates()
    best_params, tuning_rows = tune_parameters(method, triples)
    fitted = FittedScorer.fit(method, triples, best_params, checkpoint)
    validation_mrr = fitted.compute_validation_mrr()
    test_count = int(np.sum(parts == TEST))
    if triples.test_graph:
        test_count = len(triples.test_graph.test)
        # The model keeps its relation ids.
        triples = merge_triples(triples, triples.test_graph, replace=True)
        fitted = fitted.switch_graph(triples)
    rule = RuleBaseline(triples)

    rows = metrics.count_split_triples(triples, test_count - len(triples.test), rule.implied)
    if validation_mrr is not None:
        rows += build_metric_rows("validation", {"mrr": validation_mrr})
    if triples.negatives:
        rows += evaluate_classification(triples, triples.negatives, fitted.score_triples)
    rank_rows, outcomes, relation_rows = _rank_test_triples(fitted, triples, rule)
    new_triples = fitted.search_new_triples(EVALUATION_SCOPE)
    is_hit = is_in_triples(new_triples.ids, np.asarray(triples.test))
    prediction_columns = {"score": new_triples.scores, "known": np.where(is_hit, "test", "")}
    precision_rows, precision_outcomes = _evaluate_new_triples(
        fitted, triples, rule, new_triples.ids
    )
    rows += rank_rows + precision_rows
    outcomes += precision_outcomes

    return fitted.get_outputs(triples, queries, best_params) | {
        "metrics": to_columns(rows),
        "outcomes": to_columns(outcomes, ["setting"]),
        "relations": to_columns(relation_rows, ["relation"]),
        "tuning": to_columns(tuning_rows, ["parameters"]),
        "missing": to_name_columns(triples, new_triples.ids) | prediction_columns,
    }


def _rank_test_triples(
    fitted: FittedScorer, triples: Triples, rule: RuleBaseline
) -> tuple[list[Row], list[Row], list[Row]]:
    """Return the test triples' metrics, their outcomes, and their metrics by relation."""
    test = np.asarray(triples.test)
    if len(test) == 0:
        return [], [], []
    ranker = Ranker(triples, test)
    recorder = TopAnswerRecorder(fitted.make_scorer(), triples) if fitted.is_calibrated else None
    ranks, categories = fitted.rank(ranker, recorder), metrics.classify_relations(triples)
    with WorkerPool(fitted.method.threads) as workers:
        rule_ranks = ranker.rank(rule, workers).filtered
    candidate_counts = ranker.count_candidates()

    rows = metrics.compute_ranking_metrics(triples, ranks, categories)
    if recorder:
        rows += build_metric_rows("top answer", recorder.compute_metrics())
    has_inverse = is_in_triples(test, rule.implied)
    if has_inverse.any() and not has_inverse.all():
        subset_metrics = compute_rank_metrics(ranks.filtered[:, ~has_inverse])
        rows += build_metric_rows(metrics.NO_INVERSE_SETTING, subset_metrics)
    rows += build_metric_rows("rule", compute_rank_metrics(rule_ranks))
    rows += build_metric_rows("chance", compute_random_rank_metrics(candidate_counts))

    baseline = max(1 / rule_ranks, compute_expected_reciprocal_ranks(candidate_counts), key=np.mean)
    items, scores = np.flatnonzero(triples.part == TEST), np.mean(1 / ranks.filtered, axis=0)
    outcomes = build_outcome_rows(
        "filtered", "mrr", ItemScores(items, scores, baseline.mean(axis=0))
    )
    return rows, outcomes, metrics.compute_relation_metrics(triples, ranks, categories)


def _evaluate_new_triples(
    fitted: FittedScorer, triples: Triples, rule: RuleBaseline, predicted_ids: np.ndarray
) -> tuple[list[Row], list[Row]]:
    """Return the metric rows and the outcome rows of `predicted_ids` against the test triples."""
    roles, test = RoleStatistics(fitted.triples), np.asarray(triples.test)
    if len(test) == 0:
        return [], []
    with WorkerPool(fitted.method.threads) as workers:
        rule_triples = TripleSearch(roles, rule, workers).find_top_triples(EVALUATION_SCOPE)
    counts = {
        "listed": len(predicted_ids),
        "hits": int(is_in_triples(predicted_ids, test).sum()),
        "hits_of_rule": int(is_in_triples(rule_triples.ids, test).sum()),
    }
    if is_in_triples(predicted_ids, rule.implied).any():
        # Holding out triples creates easy inverse hits, which the full data may not offer.
        without_inverses = fitted.search_new_triples(
            EVALUATION_SCOPE._replace(excluded=rule.implied)
        )
        counts["hits_without_inverses"] = int(is_in_triples(without_inverses.ids, test).sum())
    items = _compute_precision_items(triples, predicted_ids)
    outcomes = build_outcome_rows("new facts", "precision", items, headline=False)
    return build_metric_rows("new facts", counts), outcomes


def _compute_precision_items(triples: Triples, candidates: np.ndarray) -> ItemScores:
    """Return the precision of `candidates` in percent, by test triple.

    The baseline swaps tails within each relation, which keeps each entity's frequency in each role.
    """
    shape = len(triples.entities), len(triples.relations), len(triples.entities)

    def get_keys(rows: np.ndarray) -> np.ndarray:
        return np.ravel_multi_index(tuple(np.asarray(rows, np.int64).T), shape)

    test, known = np.asarray(triples.test), np.sort(get_keys(triples.drop_test().known))
    rewiring = Rewiring(get_keys, lambda rows: find_keys(known, get_keys(rows)) < 0)
    expected_hits = rewiring.compute_expected_hits(test, get_keys(candidates))
    scale = 100 * len(test) / max(len(candidates), 1)
    ids = np.flatnonzero(triples.part == TEST)
    return ItemScores(ids, scale * is_in_triples(test, candidates), scale * expected_hits)
