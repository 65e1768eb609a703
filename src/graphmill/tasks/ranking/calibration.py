"""Calibration of a model's probabilities, on the top answer of each test query."""

import numpy as np

from graphmill.data.triples import AnswerIndex, Triples, add_inverse_triples, encode_queries
from graphmill.evaluation.calibration import compute_calibration_error
from graphmill.evaluation.ranking import TailScorer


class TopAnswerRecorder:
    """A `TailScorer` that wraps `scorer`, and records the top new answer of each query."""

    def __init__(self, scorer: TailScorer, triples: Triples) -> None:
        self._scorer = scorer
        self._known_answers, self._test_answers = (
            AnswerIndex(add_inverse_triples(np.asarray(ids), len(triples.relations)))
            for ids in (triples.drop_test().known, triples.test)
        )
        self._outcomes: dict[int, np.ndarray] = {}

    def __call__(self, heads: np.ndarray, relations: np.ndarray) -> np.ndarray:
        probabilities, queries = self._scorer(heads, relations), np.column_stack([heads, relations])
        new_probabilities = probabilities.copy()
        new_probabilities[self._known_answers.find_coordinates(queries)] = 0
        top_answers = new_probabilities.argmax(axis=1)
        is_correct = self._test_answers.contains(queries, top_answers[:, None])[:, 0]
        confidences = new_probabilities[np.arange(len(queries)), top_answers]
        # Threads finish in any order, so each block is kept under its first query.
        self._outcomes[int(encode_queries(queries)[0])] = np.array([confidences, is_correct])
        return probabilities

    def compute_metrics(self) -> dict[str, float]:
        confidences, is_correct = np.hstack([self._outcomes[key] for key in sorted(self._outcomes)])
        return {
            "probability": float(confidences.mean()),
            "correct": float(is_correct.mean()),
            "calibration_error": compute_calibration_error(
                is_correct[:, None], confidences[:, None]
            ),
        }
