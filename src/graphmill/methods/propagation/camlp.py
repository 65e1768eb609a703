"""Confidence-aware modulated label propagation (Yamaguchi, Faloutsos and Kitagawa 2016)."""

import numpy as np
from scipy import sparse

from graphmill.core.errors import InputError
from graphmill.methods.propagation.base import Propagation
from graphmill.methods.propagation.compatibility import estimate_compatibility
from graphmill.methods.propagation.labeled_nodes import LabeledNodes
from graphmill.methods.propagation.parameters import CAMLPParameters
from graphmill.methods.propagation.system import LinearSystem, compute_degrees


class CAMLP(Propagation, CAMLPParameters):
    """F = (I + βD)⁻¹ (Y + β W F H), where the unlabeled rows of Y are 1/K.

    H[i, j] is the compatibility of class i with class j at a neighbor, in the order of `classes_`.
    It defaults to the identity; the matrix used is stored as `H_`.
    """

    def build_system(
        self, weights: sparse.csr_array, labeled: LabeledNodes, params: CAMLPParameters
    ) -> LinearSystem:
        class_count, beta, degrees = len(labeled.classes), params.beta, compute_degrees(weights)
        if isinstance(params.H, str) and params.H == "estimate":
            self.H_ = estimate_compatibility(weights, labeled)
        elif params.H is None:
            self.H_ = np.eye(class_count)
        else:
            self.H_ = _validate_compatibility(params.H, class_count)
        # The equation is divided by β, so that `weights` need no scaled copy.
        deviations = (labeled.distributions - 1 / class_count) / beta
        system = LinearSystem(
            weights, 1 / beta + degrees, labeled.nodes, deviations, offset=1 / class_count
        )
        if params.H is not None:
            system.coupling, drift = self.H_, self.H_.mean(axis=0) - 1 / class_count
            if np.abs(drift).max() > 1e-12:
                system.extra_source = np.outer(degrees, drift)
        return system


def _validate_compatibility(raw_value: object, class_count: int) -> np.ndarray:
    """Return `raw_value` as a row-stochastic square matrix, or raise `InputError`."""
    try:
        matrix = np.array(raw_value, float)
    except TypeError, ValueError:
        raise InputError(f"H must be a numeric matrix or 'estimate', got {raw_value!r}.") from None
    if matrix.shape != (class_count, class_count):
        raise InputError(f"H has shape {matrix.shape}, but y has {class_count} classes.")
    # The tolerance accepts 1/3 written as 0.33.
    if not ((matrix >= 0).all() and np.allclose(matrix.sum(axis=1), 1, atol=0.02)):
        raise InputError("Each row of H must sum to 1, with no negative entry.")
    return matrix / matrix.sum(axis=1, keepdims=True)
