"""The discrete power-law tail of Clauset, Shalizi and Newman (2009)."""

from dataclasses import dataclass

import numpy as np
from scipy.special import zeta

from graphmill.analysis.degrees.power_law_kernels import fit_tails

# Synthetic tails are drawn exactly up to this far above x_min, and as continuous beyond.
EXACT_RANGE = 4096


@dataclass
class PowerLaw:
    """P(x) = x^−alpha / ζ(alpha, x_min) for the `tail_size` observations with x ≥ x_min."""

    alpha: float
    x_min: int
    tail_size: int
    ks_distance: float

    def compute_ccdf(self, values: np.ndarray) -> np.ndarray:
        return zeta(self.alpha, values) / zeta(self.alpha, self.x_min)

    def compute_log_pmf(self, values: np.ndarray) -> np.ndarray:
        return -self.alpha * np.log(values) - np.log(zeta(self.alpha, self.x_min))


def fit_power_law(degrees: np.ndarray) -> PowerLaw | None:
    """Fit the positive degrees. There is no fit if they have fewer than two distinct values."""
    return _fit_histogram(*np.unique(degrees[degrees > 0], return_counts=True))


def _fit_histogram(distinct: np.ndarray, counts: np.ndarray) -> PowerLaw | None:
    """Fit the `distinct` values with their `counts`, choosing x_min by minimum KS distance."""
    if len(distinct) < 2:
        return None
    values = distinct.astype(float)
    tail_sizes = np.cumsum(counts[::-1])[::-1]
    mean_logs = np.cumsum((counts * np.log(values))[::-1])[::-1] / tail_sizes
    index, alpha, distance = fit_tails(values, np.append(tail_sizes, 0), mean_logs)
    return PowerLaw(alpha, int(values[index]), int(tail_sizes[index]), distance)


def compute_bootstrap_p_value(
    degrees: np.ndarray, fit: PowerLaw, sample_count: int, seed: int
) -> float:
    """Return the fraction of refitted synthetic data sets with a KS distance ≥ that of `fit`."""
    rng = np.random.default_rng(seed)
    body, body_counts = np.unique(
        degrees[(degrees > 0) & (degrees < fit.x_min)], return_counts=True
    )
    exact_values = fit.x_min + np.arange(EXACT_RANGE)
    continuous_start = exact_values[-1] + 1
    tail = np.append(np.exp(fit.compute_log_pmf(exact_values)), fit.compute_ccdf(continuous_start))
    frequencies = np.concatenate([body_counts, fit.tail_size * tail])
    worse_count = 0
    for _ in range(sample_count):
        counts = rng.multinomial(body_counts.sum() + fit.tail_size, frequencies / frequencies.sum())
        log_ratios = np.minimum(rng.exponential(1 / (fit.alpha - 1), counts[-1]), 15)
        continuous_values, continuous_counts = np.unique(
            np.round((continuous_start - 0.5) * np.exp(log_ratios)), return_counts=True
        )
        values = np.concatenate([body, exact_values, continuous_values])
        counts = np.append(counts[:-1], continuous_counts)
        synthetic = _fit_histogram(values[counts > 0], counts[counts > 0])
        if synthetic is not None and synthetic.ks_distance >= fit.ks_distance:
            worse_count += 1
    return worse_count / sample_count
