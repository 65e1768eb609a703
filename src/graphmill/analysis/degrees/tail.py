"""Tests of a power-law tail: goodness of fit, and log-normal and exponential alternatives."""

from dataclasses import dataclass

import numpy as np
from scipy import optimize
from scipy.special import erfc, log_ndtr

from graphmill.analysis.degrees.power_law import PowerLaw, compute_bootstrap_p_value, fit_power_law

BOOTSTRAP_SAMPLES = 200
MIN_TAIL_SIZE = 50
# The fit has two parameters, and any decreasing curve passes through a few points.
MIN_DISTINCT_VALUES = 5
# Clauset's threshold, for the goodness of fit and for the comparisons.
SIGNIFICANCE = 0.1


@dataclass
class TailAnalysis:
    """The tests of one tail. `curves` has each model's CCDF, as a fraction of all nodes."""

    metrics: dict[str, float]
    conclusion: str
    curves: dict[str, np.ndarray]


def analyze_tail(degrees: np.ndarray, seed: int = 0) -> TailAnalysis:
    """Fit a power law to `degrees`, and test it if the tail has enough nodes and values."""
    metrics: dict[str, float] = {"zeros": int(np.count_nonzero(degrees == 0))}
    fit = fit_power_law(degrees)
    if fit is None or fit.tail_size < MIN_TAIL_SIZE:
        metrics["tail_size"] = fit.tail_size if fit else 0
        return TailAnalysis(
            metrics, f"A tail of {metrics['tail_size']} nodes is too small to judge.", {}
        )
    values, counts = np.unique(degrees[degrees >= fit.x_min], return_counts=True)
    if len(values) < MIN_DISTINCT_VALUES:
        conclusion = f"The tail has too few distinct values ({len(values)}) to test a power law."
        return TailAnalysis(metrics | {"tail_size": fit.tail_size}, conclusion, {})
    metrics |= {
        "tail_size": fit.tail_size,
        "x_min": fit.x_min,
        "alpha": fit.alpha,
        "ks": fit.ks_distance,
        "p_value": compute_bootstrap_p_value(degrees, fit, BOOTSTRAP_SAMPLES, seed),
    }
    curves = {"power law": fit.compute_ccdf(values)}
    for name, fit_alternative in ALTERNATIVE_MODELS.items():
        log_probability, curves[name] = fit_alternative(values, counts, fit.x_min)
        ratio, p_value = run_vuong_test(fit.compute_log_pmf(values) - log_probability, counts)
        metrics |= {f"ratio_vs_{name}": ratio, f"p_vs_{name}": p_value}
    scaled = {name: curve * fit.tail_size / len(degrees) for name, curve in curves.items()}
    return TailAnalysis(
        metrics, _format_conclusion(fit, metrics, values[-1]), {"value": values} | scaled
    )


def run_vuong_test(log_ratios: np.ndarray, counts: np.ndarray) -> tuple[float, float]:
    """Return the normalized log-likelihood ratio, positive for the power law, and its p-value."""
    mean = np.average(log_ratios, weights=counts)
    std = np.sqrt(np.average((log_ratios - mean) ** 2, weights=counts))
    ratio = float(np.sqrt(counts.sum()) * mean / max(std, 1e-12))
    return ratio, float(erfc(abs(ratio) / np.sqrt(2)))


def _fit_exponential(
    values: np.ndarray, counts: np.ndarray, x_min: int
) -> tuple[np.ndarray, np.ndarray]:
    """Fit a geometric distribution from `x_min`. Return its log-PMF and CCDF at `values`."""
    excess = np.average(values - x_min, weights=counts)
    log_ccdf = (values - x_min) * np.log(excess / (1 + excess))
    return log_ccdf - np.log1p(excess), np.exp(log_ccdf)


def _fit_log_normal(
    values: np.ndarray, counts: np.ndarray, x_min: int
) -> tuple[np.ndarray, np.ndarray]:
    """Fit a rounded log-normal, truncated at `x_min`. Return its log-PMF and CCDF at `values`."""

    def evaluate_model(parameters: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        mu, sigma = parameters[0], np.exp(parameters[1])
        log_normalizer = log_ndtr((mu - np.log(x_min - 0.5)) / sigma)
        log_survival_lower = log_ndtr((mu - np.log(values - 0.5)) / sigma)
        log_survival_upper = log_ndtr((mu - np.log(values + 0.5)) / sigma)
        log_ccdf = log_survival_lower - log_normalizer
        fraction_at_value = np.maximum(-np.expm1(log_survival_upper - log_survival_lower), 1e-300)
        return log_ccdf + np.log(fraction_at_value), np.exp(log_ccdf)

    initial_parameters = [np.average(np.log(values), weights=counts), 0.0]
    result = optimize.minimize(
        lambda parameters: -counts @ evaluate_model(parameters)[0],
        initial_parameters,
        method="Nelder-Mead",
        bounds=[(-500, 50), (-5, 4)],
    )
    return evaluate_model(result.x)


ALTERNATIVE_MODELS = {"log-normal": _fit_log_normal, "exponential": _fit_exponential}


def _format_conclusion(fit: PowerLaw, metrics: dict[str, float], max_degree: int) -> str:
    fit_text = f"power law (α = {fit.alpha:.2f} from degree {fit.x_min}, {fit.tail_size:,} nodes)"
    significant_models = [
        name for name in ALTERNATIVE_MODELS if metrics[f"p_vs_{name}"] < SIGNIFICANCE
    ]
    better_models = " and the ".join(
        name for name in significant_models if metrics[f"ratio_vs_{name}"] < 0
    )
    is_rejected = metrics["p_value"] < SIGNIFICANCE
    if is_rejected and better_models:
        return f"The data reject a {fit_text}, which fits worse than the {better_models}."
    if is_rejected:
        return f"The data reject a {fit_text}."
    if better_models:
        return f"A {fit_text} is not rejected, but it fits worse than the {better_models}."
    if "exponential" not in significant_models or max_degree < 10 * fit.x_min:
        return (
            f"The tail is too short to support a {fit_text} over a distribution with a thin tail."
        )
    if "log-normal" not in significant_models:
        return f"The data are consistent with a {fit_text}; a log-normal fits as well."
    return f"The data support a {fit_text} over both the log-normal and the exponential."
