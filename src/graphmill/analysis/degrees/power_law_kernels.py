"""The kernels of the power-law fit, which the bootstrap repeats hundreds of times."""

import math

import numpy as np

from graphmill.kernels.jit import kernel

MIN_ALPHA, MAX_ALPHA = 1.01, 25.0
# The Bernoulli number B(2k) over (2k)!, for k from 1.
EULER_MACLAURIN_COEFFICIENTS = (
    1 / 12,
    -1 / 720,
    1 / 30240,
    -1 / 1209600,
    1 / 47900160,
    -691 / 1307674368000,
    1 / 74724249600,
    -3617 / 10670622842880000,
)
# From alpha plus this on, the series above has a relative error below 1e-12.
SERIES_OFFSET = 6


@kernel
def fit_tails(
    values: np.ndarray, tail_sizes: np.ndarray, mean_logs: np.ndarray
) -> tuple[int, float, float]:
    """Return the index of the x_min of least KS distance, its exponent, and that distance.

    `values` are distinct and sorted. `tail_sizes[i]` counts the observations from `values[i]` on,
    and ends with an extra 0. `mean_logs[i]` is their mean logarithm.
    """
    best_index, best_alpha, min_distance = 0, np.nan, np.inf
    for start in range(len(values) - 1):
        alpha = _estimate_alpha(values[start], mean_logs[start])
        normalizer, distance = compute_zeta(alpha, values[start]), 0.0
        # The CCDFs are compared at each value and just after it, where their gap can be largest.
        for index in range(start, len(values)):
            model_tail = compute_zeta(alpha, values[index])
            model_after = model_tail - values[index] ** -alpha
            distance = max(
                distance,
                abs(tail_sizes[index] / tail_sizes[start] - model_tail / normalizer),
                abs(tail_sizes[index + 1] / tail_sizes[start] - model_after / normalizer),
            )
            if distance >= min_distance:
                break
        if distance < min_distance:
            best_index, best_alpha, min_distance = start, alpha, distance
    return best_index, best_alpha, min_distance


@kernel
def _estimate_alpha(x_min: float, mean_log: float) -> float:
    """Return the maximum-likelihood exponent.

    Solves E[ln x] = `mean_log` by Newton's method on the near-linear 1 / E[ln(x / x_min)].
    """
    observed, step = mean_log - math.log(x_min), 1e-4
    alpha = min(max(1 + 1 / (mean_log - math.log(x_min - 0.5)), MIN_ALPHA), MAX_ALPHA)
    for _ in range(30):
        below = math.log(compute_zeta(alpha - step, x_min))
        middle = math.log(compute_zeta(alpha, x_min))
        above = math.log(compute_zeta(alpha + step, x_min))
        expected = (below - above) / (2 * step) - math.log(x_min)
        variance = max((below - 2 * middle + above) / step**2, 1e-6)
        change = expected * (expected / observed - 1) / variance
        previous, alpha = alpha, min(max(alpha + change, MIN_ALPHA), MAX_ALPHA)
        if abs(alpha - previous) < 1e-6:
            break
    return alpha


@kernel
def compute_zeta(alpha: float, x: float) -> float:
    """Return the Hurwitz zeta function, by the Euler-Maclaurin formula."""
    total = 0.0
    while x < alpha + SERIES_OFFSET:
        total += x**-alpha
        x += 1
    series, factor, order = x / (alpha - 1) + 0.5, alpha / x, alpha
    inverse_square = 1 / (x * x)
    for coefficient in EULER_MACLAURIN_COEFFICIENTS:
        series += coefficient * factor
        factor *= (order + 1) * (order + 2) * inverse_square
        order += 2
    return total + series * x**-alpha
