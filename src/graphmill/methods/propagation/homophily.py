"""A test of edge homophily against random mixing."""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
from scipy import sparse

from graphmill.methods.propagation.labeled_nodes import LabeledNodes
from graphmill.methods.propagation.system import compute_degrees

# `pattern` is set only if the deviation from the expected homophily exceeds both thresholds.
MIN_STANDARD_ERRORS = 2.5
MIN_ASSORTATIVITY = 0.05


@dataclass
class EdgeHomophily:
    """The homophily of the `edge_count` edges between labeled nodes.

    `observed` is the fraction of their weight within a class, and `expected` that fraction under
    random mixing. `pattern` is None unless the two differ significantly.
    """

    edge_count: int
    observed: float = 0.0
    expected: float = 0.0
    pattern: Literal["alike", "unlike"] | None = None
    is_weighted: bool = False

    @classmethod
    def from_labels(cls, weights: sparse.csr_array, labeled: LabeledNodes) -> Self:
        upper = sparse.triu(weights[labeled.nodes][:, labeled.nodes], k=1, format="csr")
        if upper.nnz == 0:
            return cls(0)
        upper.data = upper.data / upper.data.max()
        total_weight, distributions = upper.sum(), labeled.distributions
        observed = float(np.sum(distributions * (upper @ distributions)) / total_weight)
        endpoint_fractions = compute_degrees(upper + upper.T) @ distributions / (2 * total_weight)
        expected = min(float(endpoint_fractions @ endpoint_fractions), 1.0)
        standard_error = (
            np.sqrt(expected * (1 - expected) * (upper.data @ upper.data)) / total_weight
        )
        margin = max(MIN_STANDARD_ERRORS * standard_error, MIN_ASSORTATIVITY * (1 - expected), 1e-9)
        homophily = cls(upper.nnz, observed, expected, is_weighted=upper.data.min() < 1)
        if abs(observed - expected) > margin:
            homophily.pattern = "alike" if observed > expected else "unlike"
        return homophily

    def __str__(self) -> str:
        if not self.edge_count:
            return "No edge joins two labelled nodes, so homophily is undefined."
        name, unit = "Homophily", "fraction of"
        if self.is_weighted:
            name, unit = "Weighted homophily", "fraction of the weight of"
        return (
            f"{name} is {self.observed:.2f}, against {self.expected:.2f} by chance. That is "
            f"the {unit} the {self.edge_count:,} linked pairs of labelled nodes that is within a "
            "class."
        )
