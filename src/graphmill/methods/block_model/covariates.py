"""Edge attributes as graph-tool's edge covariates, invariant to the unit of the values."""

from dataclasses import dataclass, field
from fractions import Fraction
from math import lcm

import numpy as np
from scipy.special import ndtr

from graphmill.analysis.communities.leiden import normalize_weights
from graphmill.core.errors import InputError, format_close_matches
from graphmill.data.graph import Graph
from graphmill.evaluation.node_effects import (
    compute_log_weights,
    compute_node_effects_p_value,
    compute_normal_scores,
    compute_residual_scores,
)
from graphmill.methods.block_model.parameters import Weights
from graphmill.methods.block_model.ranks import compute_rank_length_correction

RESIDUAL_MODEL = "residual rank"
# Node effects that are not significant at this level are far too weak to cause a spurious block.
NODE_EFFECTS_LEVEL = 0.001
REAL_MODELS = {
    "log-normal": "real-normal",
    "normal": "real-normal",
    "exponential": "real-exponential",
}
COUNT_MODELS = {
    "geometric": "discrete-geometric",
    "poisson": "discrete-poisson",
    "binomial": "discrete-binomial",
}

# Values are heavily tied if more than this fraction of the edges, and at least 3, have one value.
MAX_TIED_FRACTION = 0.1
# No count model explains heavy ties if the mean count exceeds the minimum by more than this.
MAX_MEAN_COUNT = 10
# Above this sum, differences of log-factorials lose too much floating-point precision.
MAX_COUNT_SUM = 2**40
MAX_DENOMINATOR = 10_000
QUANTIZATION_STEP = 2.0**-12


class UnsuitableModelError(InputError):
    """The model does not support the graph's data, and is skipped in the comparison."""


@dataclass
class Covariates:
    """A column for each modeled attribute, with graph-tool's name of its distribution.

    Adding `extra_length` (nats) to the description length of `columns` gives that of the original
    values. `weight_descriptions` names each column in `data_description`. The flags are those of
    `BlockFit`.
    """

    columns: list[np.ndarray] = field(default_factory=list)
    distributions: list[str] = field(default_factory=list)
    weight_models: list[str] = field(default_factory=list)
    extra_length: float = 0.0
    weight_descriptions: list[str] = field(default_factory=list)
    merges_parallel_edges: bool = False
    merges_mutual_edges: bool = False
    has_multiplicity_weights: bool = False

    @property
    def data_description(self) -> str:
        """The modeled data. Lengths are comparable only between equal descriptions."""
        unit = "linked pairs" if self.merges_parallel_edges else "edges"
        if self.merges_mutual_edges:
            unit += " (mutual arcs as one)"
        return ", ".join([unit, *self.weight_descriptions])

    @property
    def weight_model(self) -> str:
        return ", ".join(self.weight_models)

    @property
    def first_column(self) -> np.ndarray | None:
        """The column that guides the fast search, if there is any."""
        return self.columns[0] if self.columns else None

    def add_column(self, name: str, values: np.ndarray, model: str) -> None:
        """Validate and transform the attribute `name`, and append it with the weight `model`."""
        _validate_support(name, values, model)
        if model in COUNT_MODELS:
            counts = values.astype(np.int64)
            self.columns.append(counts / max(np.gcd.reduce(counts), 1))
            self.distributions.append(COUNT_MODELS[model])
            self.weight_descriptions.append(f"{name} as counts")
        else:
            column = self._standardize(values, model)
            _validate_ties(name, column, model)
            self.columns.append(column)
            self.distributions.append(REAL_MODELS[model])
            self.weight_descriptions.append(f"{name} as real numbers")
        self.weight_models.append(model)

    def _standardize(self, values: np.ndarray, model: str) -> np.ndarray:
        """Return dimensionless `values`, and add the change of variable to `extra_length`."""
        if model == "log-normal":
            values = np.log(values)
            self.extra_length += float(values.sum())
        # Quantization drops the last bits, which depend on the unit and would change the search.
        # It also makes sums of squares exact, so that equal values never get a tiny variance.
        if model == "exponential":
            scale = values.mean()
            standardized = normalize_weights(values) * np.float32(values.max() / scale)
        else:
            scale = np.abs(values - values.mean()).mean()
            standardized = (
                np.round((values - values.mean()) / scale / QUANTIZATION_STEP) * QUANTIZATION_STEP
            )
        self.extra_length += len(values) * float(np.log(scale))
        return standardized


def build_candidate_covariates(graph: Graph, weights: Weights) -> list[Covariates]:
    """Return the weight models that `weights` allows. All describe the same data."""
    if len(graph.sources) == 0:
        raise UnsuitableModelError("The graph has no edges.")
    if weights == "auto":
        return _build_auto_candidates(graph)
    if isinstance(weights, str):
        if graph.weight is None:
            raise UnsuitableModelError("The graph has no weights.")
        weights = {graph.weight: weights}
    covariates = Covariates()
    for name, model in sorted((weights or {}).items()):
        if name not in graph.attributes:
            hint = format_close_matches(name, graph.attributes)
            raise InputError(f"The edges have no attribute {name!r}.{hint}")
        covariates.add_column(name, graph.attributes[name], model)
    return [covariates]


def _build_auto_candidates(graph: Graph) -> list[Covariates]:
    """Return the candidate models for `weights="auto"`.

    Weights with node effects get the residual model alone. Heavily tied weights get the count
    models if they are small multiples of one unit, and otherwise the rank model alone.
    """
    values = graph.weights
    if graph.weight is None or np.ptp(values) <= 1e-12 * np.abs(values).max():
        return [Covariates()]
    if residuals := build_residual_covariates(graph):
        return [residuals]
    models = REAL_MODELS
    if _compute_tied_fraction(normalize_weights(values)) > MAX_TIED_FRACTION:
        counts = _convert_to_counts(values)
        if counts is None or counts.mean() - counts.min() > MAX_MEAN_COUNT:
            return [build_rank_covariates(graph.weight, values)]
        values, models = counts - counts.min(), COUNT_MODELS  # supports start at 0
    candidates = []
    for model in models:
        covariates = Covariates()
        try:
            covariates.add_column(graph.weight, values, model)
        except UnsuitableModelError:
            continue
        candidates.append(covariates)
    # The rank model is first: the others are fitted only if they describe its partition well.
    ranks = build_rank_covariates(graph.weight, values)
    ranks.weight_descriptions = candidates[0].weight_descriptions
    ranks.extra_length = compute_rank_length_correction(
        values, ranks.columns[0], models is COUNT_MODELS
    )
    return [ranks, *candidates]


def build_rank_covariates(name: str, values: np.ndarray) -> Covariates:
    """Return the rank model: the normal scores of `values`, with ties broken at random."""
    scores = compute_normal_scores(normalize_weights(values), np.random.default_rng(0))
    scores = np.round(scores / QUANTIZATION_STEP) * QUANTIZATION_STEP
    return Covariates([scores], ["real-normal"], ["rank"], weight_descriptions=[f"{name} as ranks"])


def build_residual_covariates(graph: Graph) -> Covariates | None:
    """Return the weights relative to node strengths, or None without significant node effects.

    In a signed graph, the magnitudes are made relative, and keep their signs.
    """
    endpoints = np.array([graph.sources, graph.targets], np.int64)
    if graph.directed:
        endpoints[1] += len(graph.names)  # a node has one effect as source, and one as target
    rng = np.random.default_rng(0)
    log_weights = compute_log_weights(np.abs(normalize_weights(graph.weights)), rng)
    if (
        np.ptp(log_weights) == 0  # as with signs alone
        or compute_node_effects_p_value(endpoints, log_weights) >= NODE_EFFECTS_LEVEL
    ):
        return None
    scores = compute_residual_scores(endpoints, log_weights, rng)
    if graph.signed:
        scores = compute_normal_scores(np.sign(graph.weights) * ndtr(scores), rng)
    scores = np.round(scores / QUANTIZATION_STEP) * QUANTIZATION_STEP
    descriptions = [f"{graph.weight} relative to node strengths"]
    return Covariates([scores], ["real-normal"], [RESIDUAL_MODEL], weight_descriptions=descriptions)


def _compute_tied_fraction(values: np.ndarray) -> float:
    """Return the frequency of the mode of `values`, or 0 if it occurs fewer than 3 times."""
    max_tie_count = np.unique(values, return_counts=True)[1].max()
    return max_tie_count / len(values) if max_tie_count >= 3 else 0.0


def _convert_to_counts(values: np.ndarray) -> np.ndarray | None:
    """Return `values` as integer multiples of their largest common unit, or None without one."""
    ratios = values / np.abs(values[values != 0]).min()
    denominator = 1
    while denominator <= MAX_DENOMINATOR:
        counts = ratios * denominator
        if np.abs(counts).max() * len(counts) > MAX_COUNT_SUM:
            return None
        is_fractional = ~np.isclose(counts, np.round(counts), rtol=1e-9, atol=0)
        if not is_fractional.any():
            return np.round(counts)
        ratio = Fraction(ratios[is_fractional][0]).limit_denominator(MAX_DENOMINATOR)
        if denominator % ratio.denominator == 0:
            return None
        denominator = lcm(denominator, ratio.denominator)
    return None


def _validate_support(name: str, values: np.ndarray, model: str) -> None:
    """Raise `UnsuitableModelError` if `values` are outside the support of `model`.

    A continuous model also rejects constant values.
    """
    invalid_masks = {"missing": ~np.isfinite(values)}
    if model != "normal":
        invalid_masks["negative"] = values < 0
    if model == "log-normal":
        invalid_masks["zero"] = values == 0
    if model in COUNT_MODELS:
        invalid_masks["fractional"] = values != np.round(values)
        invalid_masks["huge"] = values > MAX_COUNT_SUM
    for reason, is_invalid in invalid_masks.items():
        if is_invalid.any():
            raise UnsuitableModelError(
                f"The {model} model cannot hold the {is_invalid.sum():,} {reason} values of {name}."
            )
    if model in REAL_MODELS and np.ptp(values) <= 1e-12 * np.abs(values).max():
        raise UnsuitableModelError(
            f"The {model} model needs values that vary, and all of {name} are equal."
        )


def _validate_ties(name: str, values: np.ndarray, model: str) -> None:
    """Raise `UnsuitableModelError` if `values` are too heavily tied for the continuous `model`.

    Equal values have an unbounded likelihood as the variance or the mean goes to zero.
    """
    tied_fraction = _compute_tied_fraction(values)
    if model == "exponential":
        tied_fraction = min(tied_fraction, float(np.mean(values == 0)))
    if tied_fraction > MAX_TIED_FRACTION:
        raise UnsuitableModelError(
            f"The {model} model does not suit {name}, whose values are heavily tied: "
            f"{tied_fraction:.0%} of the edges have the same. `weights: auto` finds a model that "
            "does."
        )
