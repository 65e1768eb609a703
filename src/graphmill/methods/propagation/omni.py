"""OMNI-Prop (Yamaguchi, Faloutsos and Kitagawa 2015)."""

import numpy as np
from scipy import sparse

from graphmill.methods.propagation.base import Propagation
from graphmill.methods.propagation.labeled_nodes import LabeledNodes
from graphmill.methods.propagation.parameters import OMNIPropParameters
from graphmill.methods.propagation.system import LinearSystem, compute_degrees


class OMNIProp(Propagation, OMNIPropParameters):
    """Assumes that nodes with common successors share a class, with or without homophily.

    Each node has scores s for itself and t for its predecessors. With the class prior b: t_j = (Σ_i
    W_ij s_i + λb) / (in_j + λ) and s_i = (Σ_j W_ij t_j + λb) / (out_i + λ).
    """

    uses_direction = True

    def build_system(
        self, weights: sparse.csr_array, labeled: LabeledNodes, params: OMNIPropParameters
    ) -> LinearSystem:
        # s stacked on t is a harmonic function on a bipartite graph with twice the nodes.
        double_cover = _build_bipartite_double_cover(weights)
        diagonal, prior = compute_degrees(double_cover) + params.lamb, labeled.prior
        deviations = labeled.distributions - prior
        return LinearSystem(
            double_cover, diagonal, labeled.nodes, deviations, clamped=True, offset=prior
        )


def _build_bipartite_double_cover(weights: sparse.csr_array) -> sparse.csr_array:
    """Return [[0, W], [Wᵀ, 0]]. On a small graph `block_array` takes longer than the solve."""
    node_count, incoming = weights.shape[0], weights.T.tocsr()
    values = np.append(weights.data, incoming.data)
    indices = np.append(weights.indices + node_count, incoming.indices)
    indptr = np.append(weights.indptr, incoming.indptr[1:] + weights.indptr[-1])
    return sparse.csr_array((values, indices, indptr), shape=(2 * node_count, 2 * node_count))
