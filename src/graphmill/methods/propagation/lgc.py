"""Local and global consistency (Zhou et al. 2004)."""

import numpy as np
from scipy import sparse

from graphmill.data.matrices import scale_matrix
from graphmill.methods.propagation.base import Propagation
from graphmill.methods.propagation.labeled_nodes import LabeledNodes
from graphmill.methods.propagation.parameters import LGCParameters
from graphmill.methods.propagation.system import LinearSystem, compute_degrees


class LGC(Propagation, LGCParameters):
    """F = (1 − α)(I − α D^-½ W D^-½)⁻¹ Y."""

    def build_system(
        self, weights: sparse.csr_array, labeled: LabeledNodes, params: LGCParameters
    ) -> LinearSystem:
        degrees = compute_degrees(weights)
        sqrt_degrees = np.sqrt(np.where(degrees, degrees, 1))
        factors = np.sqrt(params.alpha) / sqrt_degrees
        normalized = scale_matrix(weights, factors, factors, np.float64)
        source = (1 - params.alpha) * labeled.distributions
        return LinearSystem(normalized, np.ones_like(degrees), labeled.nodes, source)
