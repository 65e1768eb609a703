"""The probability that an answer is true and missing, from the models of held-out answers.

Training counts the triples that are really missing as false. The assumption here is that they are
as many as were held out, and as random. What is held out with probability u, which is then at most
one half, is otherwise missing with probability u / (1 − u). That applies to each answer where a
query's answers are independent, and to the query's gap where they exclude each other.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import expit, log_expit

# Sharpness of the soft bound on u, which keeps the order of the estimates above one half.
BOUND_EXPONENT = 24
# Known answers that are not in the graph make a gap less likely by at most this factor.
MAX_GAP_REDUCTION = 10
# An estimate of u near one half is too coarse to support more.
MAX_MARGINAL_PROBABILITY = 0.97


class Probabilities(NamedTuple):
    """Each candidate's probability of being missing: if someone asked its query, and if not."""

    conditional: np.ndarray
    marginal: np.ndarray


def compute_probabilities(
    log_odds: np.ndarray,
    gap_log_odds: np.ndarray,
    single_answer_fractions: np.ndarray,
    is_known: np.ndarray,
    query_log_odds: float,
) -> Probabilities:
    """Convert the (queries, candidates) `log_odds` of being held out, given a gap in the query.

    `gap_log_odds` and the roles' `single_answer_fractions` are (queries, 1). Candidates that are
    known, as validation triples are, leave the gap to the others. Asking a query adds
    `query_log_odds` to those of its gap.
    """
    answer_probabilities, gaps = expit(log_odds), expit(gap_log_odds)
    held_out = _bound_by_half(answer_probabilities * gaps)
    log_complements = np.sum(np.log1p(-held_out), axis=1, where=is_known, keepdims=True)
    remaining_gaps = -np.expm1(log_expit(-gap_log_odds) - log_complements)
    reductions = gaps / np.clip(remaining_gaps, gaps / MAX_GAP_REDUCTION, gaps)
    # Answers count as independent if at least half of the role's queries have several.
    independence = np.minimum(2 * (1 - single_answer_fractions), 1)

    held_out_gaps = _bound_by_half(gaps)
    exclusive = answer_probabilities * held_out_gaps / (1 - held_out_gaps) / reductions
    marginal = independence * held_out / (1 - held_out) + (1 - independence) * exclusive

    # The reduction multiplies a small probability, and leaves a probability of 1 as it is.
    exclusive = (
        answer_probabilities
        * reductions
        / (1 + (reductions**4 - 1) * answer_probabilities**4) ** (1 / 4)
    )
    # P(missing | not held out, and some answer is missing).
    independent = exclusive * (1 - held_out) / (1 - 2 * held_out + held_out * exclusive)
    conditional = independence * independent + (1 - independence) * exclusive
    conditional *= expit(gap_log_odds - np.log(reductions) + query_log_odds)
    return Probabilities(conditional, MAX_MARGINAL_PROBABILITY * marginal)


def _bound_by_half(probabilities: np.ndarray) -> np.ndarray:
    return probabilities / (1 + (2 * probabilities) ** BOUND_EXPONENT) ** (1 / BOUND_EXPONENT)
