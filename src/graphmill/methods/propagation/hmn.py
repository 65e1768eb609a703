"""Harmonic functions (Zhu, Ghahramani and Lafferty 2003)."""

from scipy import sparse

from graphmill.methods.propagation.base import Propagation
from graphmill.methods.propagation.labeled_nodes import LabeledNodes
from graphmill.methods.propagation.parameters import HMNParameters
from graphmill.methods.propagation.system import LinearSystem, compute_degrees


class HMN(Propagation, HMNParameters):
    """Each unlabeled node gets the weighted mean of its neighbors; labeled nodes are clamped."""

    def build_system(
        self, weights: sparse.csr_array, labeled: LabeledNodes, params: HMNParameters
    ) -> LinearSystem:
        return LinearSystem(
            weights, compute_degrees(weights), labeled.nodes, labeled.distributions, clamped=True
        )
