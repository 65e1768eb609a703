"""Shrinkage of predicted class probabilities toward the prior, estimated on held-out labels.

With few labels a classifier's confidence is mostly noise. The model here is that a label follows
the classifier with some probability, its reliability, and otherwise the class prior. The posterior
mean of the reliability then gives the posterior predictive distribution.
"""

import numpy as np
from scipy.special import expit, gammaln, logit, softmax

# The prior on the reliability is a point mass at 0, and otherwise Beta(3, 1) on a grid. The mass
# keeps ten coin-flip labels calibrated.
NULL_PROBABILITY = 0.85
RELIABILITIES = np.linspace(0, 1, 51)
RELIABILITY_PRIOR = (1 - NULL_PROBABILITY) * RELIABILITIES**2 / np.sum(RELIABILITIES**2)
RELIABILITY_PRIOR[0] = NULL_PROBABILITY


def estimate_reliability(likelihoods: np.ndarray, prior_likelihoods: np.ndarray) -> float:
    """Return the posterior mean of the reliability, from 0 to 1.

    `likelihoods` is (candidates, labels): the probability that each candidate classifier gave to
    each held-out label. Averaging over the candidates accounts for having picked the best.
    """
    log_posteriors = np.array(
        [
            np.log(np.maximum(w * likelihoods + (1 - w) * prior_likelihoods, 1e-12)).sum(axis=1)
            for w in RELIABILITIES
        ]
    )
    log_posteriors += np.log(RELIABILITY_PRIOR)[:, None]
    return float(RELIABILITIES @ softmax(log_posteriors).sum(axis=1))


def estimate_class_prior(class_counts: np.ndarray, equal_probability: float) -> np.ndarray:
    """Return the posterior mean of the class frequencies. A class with no label gets 0.

    The classes are equally frequent with `equal_probability`, and otherwise follow a flat Dirichlet
    distribution. A chance imbalance is nearly removed, but the largest class stays the likeliest.
    """
    is_present = class_counts > 0
    counts = class_counts[is_present]
    total, class_count = counts.sum(), len(counts)
    log_bayes_factor = (
        gammaln(class_count)
        + gammaln(counts + 1).sum()
        - gammaln(total + class_count)
        + total * np.log(class_count)
    )
    weight = expit(log_bayes_factor - logit(equal_probability))
    prior = np.zeros(len(class_counts))
    prior[is_present] = weight * (counts + 1) / (total + class_count) + (1 - weight) / class_count
    return prior
