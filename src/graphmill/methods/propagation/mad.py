"""Modified adsorption (Talukdar and Crammer 2009)."""

import numpy as np
from scipy import sparse

from graphmill.methods.propagation.base import Propagation
from graphmill.methods.propagation.labeled_nodes import LabeledNodes
from graphmill.methods.propagation.parameters import MADParameters
from graphmill.methods.propagation.system import (
    LinearSystem,
    compute_degrees,
    gather_endpoint_values,
    replace_weights,
)


class MAD(Propagation, MADParameters):
    """A random walk that continues less often at hubs, and may be abandoned for a dummy label.

    The dummy label's column does not affect the other columns, so it is not computed.
    """

    def build_system(
        self, weights: sparse.csr_array, labeled: LabeledNodes, params: MADParameters
    ) -> LinearSystem:
        nodes, entropy = labeled.nodes, _compute_entropy(weights)
        p_continue = np.log(2) / np.log(2 + entropy)
        p_inject = np.zeros_like(entropy)
        p_inject[nodes] = (1 - p_continue[nodes]) * np.sqrt(entropy[nodes])
        leaves = nodes[entropy[nodes] == 0]
        p_continue[leaves], p_inject[leaves] = 0.01, 0.99
        total = np.maximum(p_continue + p_inject, 1)
        p_continue = params.mu2 * p_continue / total
        p_inject = params.mu1 * p_inject / total

        at_source, at_target = gather_endpoint_values(weights, p_continue)
        modified_weights = replace_weights(weights, (at_source + at_target) * weights.data)
        diagonal = p_inject + compute_degrees(modified_weights) + params.mu3
        return LinearSystem(
            modified_weights, diagonal, nodes, p_inject[nodes, None] * labeled.distributions
        )


def _compute_entropy(weights: sparse.csr_array) -> np.ndarray:
    """Return the entropy, in bits, of each node's normalised edge weights."""
    degrees = compute_degrees(weights)
    degrees[degrees == 0] = 1
    weighted_logs = compute_degrees(replace_weights(weights, weights.data * np.log2(weights.data)))
    entropy = np.log2(degrees) - weighted_logs / degrees
    entropy[np.diff(weights.indptr) <= 1] = 0
    return np.maximum(entropy, 0)
