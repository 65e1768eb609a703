"""The majority-class baseline."""

import numpy as np
from scipy import sparse

from graphmill.methods.propagation.base import NodeClassifier
from graphmill.methods.propagation.labeled_nodes import LabeledNodes
from graphmill.methods.propagation.parameters import GraphParameters


class Majority(NodeClassifier):
    """Predicts the class prior for every node, ignoring the edges."""

    uses_direction = True  # skips the symmetrization

    def _fit(
        self, weights: sparse.csr_array, labeled: LabeledNodes, params: GraphParameters
    ) -> None:
        self.probabilities_ = np.tile(labeled.prior, (weights.shape[0], 1))
        self.unreached_ = np.zeros(weights.shape[0], bool)
