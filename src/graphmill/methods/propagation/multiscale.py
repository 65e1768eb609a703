"""Harmonic functions for weights whose range exceeds floating-point precision.

Gaussian kernels produce such weights. A cluster's light edges to the labeled nodes are then lost to
rounding in its degrees, and its equations are numerically singular. But an edge much heavier than
the boundary edges acts as an infinite weight, and a much lighter one as zero. So the nodes are
solved in rounds, outward from the labeled nodes. Each round clips the weights to a range around the
heaviest edge that leaves the solved set.
"""

from dataclasses import replace

import numpy as np
from scipy import sparse

from graphmill.methods.propagation.parameters import SolverParameters
from graphmill.methods.propagation.solver import MIN_SCORE, Solution, solve_system
from graphmill.methods.propagation.system import LinearSystem, compute_degrees, replace_weights

MAX_WEIGHT_RATIO = 1e12
# Relative to the heaviest boundary edge: the clipping range, and the smallest weight on a path
# whose nodes are fixed after a round.
MAX_WEIGHT, MIN_WEIGHT, MIN_SOLVED_PATH_WEIGHT = 1e5, 1e-8, 1e-3


def needs_multiscale_solver(system: LinearSystem) -> bool:
    """Return whether `system` is harmonic, with weights too small or too spread out for CG."""
    weights = system.weights.data
    return (
        system.clamped
        and weights.min(initial=1) < max(weights.max(initial=0) / MAX_WEIGHT_RATIO, MIN_SCORE)
        and np.array_equal(system.diagonal, compute_degrees(system.weights))
    )


def solve_multiscale(system: LinearSystem, params: SolverParameters) -> Solution:
    """Solve a clamped system whose diagonal is its degrees, to about three decimals."""
    values = np.zeros((len(system.diagonal), system.labeled_values.shape[1]))
    values[system.labeled_rows] = system.labeled_values
    solved_mask = np.isin(np.arange(len(values)), system.labeled_rows)
    edges = system.weights.tocoo()
    residuals: list[float] = []
    converged = True
    while scale := edges.data[solved_mask[edges.row] & ~solved_mask[edges.col]].max(initial=0):
        fixed_rows = np.flatnonzero(solved_mask)
        clipped = _clip_weights(system.weights, scale, MIN_WEIGHT)
        clipped_system = LinearSystem(
            clipped, compute_degrees(clipped), fixed_rows, values[fixed_rows], clamped=True
        )
        solution = solve_system(clipped_system, params)
        residuals, converged = residuals or solution.residuals, converged and solution.converged
        solved_mask = replace(
            clipped_system, weights=_clip_weights(clipped, 1, MIN_SOLVED_PATH_WEIGHT)
        ).find_reachable_rows()
        values[solved_mask] = solution.scores[solved_mask]
    neighbor_scores = system.compute_neighbor_scores(values)
    return Solution(
        values + system.offset, neighbor_scores, solved_mask, residuals or [0.0], converged
    )


def _clip_weights(matrix: sparse.csr_array, scale: float, min_weight: float) -> sparse.csr_array:
    """Return `matrix` / `scale`, capped at `MAX_WEIGHT`, without entries below `min_weight`."""
    weights = np.minimum(matrix.data, MAX_WEIGHT * scale) / scale
    clipped = replace_weights(matrix, weights * (weights >= min_weight)).copy()
    clipped.eliminate_zeros()
    return clipped
