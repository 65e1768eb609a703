"""Partially absorbing random walks (Wu et al. 2012)."""

from scipy import sparse

from graphmill.methods.propagation.base import Propagation
from graphmill.methods.propagation.labeled_nodes import LabeledNodes
from graphmill.methods.propagation.parameters import PARWParameters
from graphmill.methods.propagation.system import LinearSystem, compute_degrees


class PARW(Propagation, PARWParameters):
    """F = (λI + L)⁻¹ λY: the probability that a walk is absorbed at the nodes of each class."""

    def build_system(
        self, weights: sparse.csr_array, labeled: LabeledNodes, params: PARWParameters
    ) -> LinearSystem:
        source = params.lamb * labeled.distributions
        return LinearSystem(weights, compute_degrees(weights) + params.lamb, labeled.nodes, source)
