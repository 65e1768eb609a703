"""Solvers for a `LinearSystem`: conjugate gradients and Jacobi iteration."""

import math
import sys
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
lazy from scipy.sparse.linalg import SuperLU

from graphmill.core.threads import WorkerPool
from graphmill.kernels.simd import allocate_padded
from graphmill.methods.propagation.kernels import (
    apply_system,
    compute_row_max_norms,
    update_residual,
    update_solution_and_direction,
)
from graphmill.methods.propagation.parameters import SolverParameters
from graphmill.methods.propagation.system import LinearSystem
lazy from graphmill.methods.propagation.direct import factorize_if_banded

ROWS_PER_TASK = 1 << 14
# Classes are solved in batches, so that the buffers do not grow with the class count.
COLUMNS_PER_BATCH = 16
# Conjugate gradients converge slowly on path-like graphs, so those are then factorized instead.
ITERATIONS_BEFORE_DIRECT_SOLVE = 300
# Below this, the squares in a residual's norm underflow.
MIN_SCORE = 1e-140
# A relative residual below this is rounding error.
MIN_RELATIVE_RESIDUAL = 1e-18


@dataclass
class Solution:
    """The scores of all rows, and the relative residual after each iteration.

    `neighbor_scores` are those that each labeled node would get from its neighbors alone. `reached`
    is the mask of the rows with a path to a labeled row.
    """

    scores: np.ndarray
    neighbor_scores: np.ndarray
    reached: np.ndarray
    residuals: list[float]
    converged: bool


def solve_system(system: LinearSystem, params: SolverParameters) -> Solution:
    """Solve `system` to the relative residual `params.tol`, and warn if it does not converge.

    Scores decay with the distance from the labeled nodes, and can fall below the solver's error.
    Such rows are solved again at their own scale, with the other rows fixed.
    """
    values = np.zeros((len(system.diagonal), system.labeled_values.shape[1]))
    source = np.zeros_like(values) if system.extra_source is None else system.extra_source.copy()
    if system.clamped:
        values[system.labeled_rows] = system.labeled_values
    else:
        source[system.labeled_rows] += system.labeled_values
    reached = system.find_reachable_rows()
    is_free = reached.copy()
    is_free[system.labeled_rows] = not system.clamped
    free_rows, traces = np.flatnonzero(is_free), []
    with WorkerPool(params.n_jobs) as workers:
        while len(free_rows):
            traces.append(
                _SubsystemSolver(system, free_rows, params, workers).solve(values, source)
            )
            row_norms = np.empty(len(free_rows))
            compute_row_max_norms(values, free_rows, row_norms)
            if row_norms.max() < MIN_SCORE:
                break
            free_rows = free_rows[row_norms < min(params.tol**0.5, 1e-3) * row_norms.max()]
            values[free_rows] = 0
    converged = all(trace[-1] <= params.tol for trace in traces)
    if not converged:
        # scikit-learn is slow to import, and a caller that filters its warning has imported it.
        category = getattr(sys.modules.get("sklearn.exceptions"), "ConvergenceWarning", UserWarning)
        message = f"Propagation did not converge in max_iter={params.max_iter} steps."
        warnings.warn(message, category, stacklevel=4)
    neighbor_scores = system.compute_neighbor_scores(values)
    values += system.offset
    return Solution(values, neighbor_scores, reached, traces[0] if traces else [0.0], converged)


class _SubsystemSolver:
    """Solves for `free_rows`, starting from zero, with all other rows fixed."""

    def __init__(
        self,
        system: LinearSystem,
        free_rows: np.ndarray,
        params: SolverParameters,
        workers: WorkerPool,
    ) -> None:
        self._system = system
        self._free_rows = free_rows
        self._params = params
        self._workers = workers
        self._blocks = np.array_split(free_rows, math.ceil(len(free_rows) / ROWS_PER_TASK))

    @cached_property
    def _factors(self) -> SuperLU | None:
        return factorize_if_banded(self._system.weights, self._system.diagonal, self._free_rows)

    def solve(self, values: np.ndarray, source: np.ndarray) -> list[float]:
        """Write the free rows of `values`, and return the residual after each step."""
        coupling = self._system.coupling
        if coupling is None:
            return self._solve_columns(values, source, np.ones(values.shape[1]))
        # In the eigenbasis of the coupling the classes are independent again.
        if (coupling == coupling.T).all():
            eigenvalues, basis = np.linalg.eigh(coupling)
        else:
            eigenvalues, basis = np.linalg.eig(coupling)
        if np.iscomplexobj(eigenvalues) or np.linalg.cond(basis) > 1e3:
            return self._iterate(values, source)
        rotated = values @ basis
        trace = self._solve_columns(rotated, source @ basis, eigenvalues)
        values[self._free_rows] = rotated[self._free_rows] @ np.linalg.inv(basis)
        return trace

    def _solve_columns(
        self, values: np.ndarray, source: np.ndarray, eigenvalues: np.ndarray
    ) -> list[float]:
        """Solve the independent columns in batches, and return the longest residual trace."""
        traces = []
        for start in range(0, len(eigenvalues), COLUMNS_PER_BATCH):
            columns = slice(start, start + COLUMNS_PER_BATCH)
            solution, residual = _pad_columns(values[:, columns]), _pad_columns(source[:, columns])
            traces.append(
                self._run_conjugate_gradients(
                    solution, residual, _pad_columns(eigenvalues[None, columns])
                )
            )
            values[:, columns] = solution[:, : len(eigenvalues[columns])]
        return max(traces, key=len)

    def _run_conjugate_gradients(
        self, solution: np.ndarray, residual: np.ndarray, eigenvalues: np.ndarray
    ) -> list[float]:
        """Run Jacobi-preconditioned conjugate gradients on all columns, and return the residuals.

        With `solver="iteration"` the steps are unit steps and the betas zero: Jacobi iteration.
        """
        is_jacobi = self._params.solver == "iteration"
        zeros, ones = np.zeros_like(eigenvalues), np.ones_like(eigenvalues)
        product = allocate_padded(*solution.shape, multiple=4, dtype=float)
        direction = allocate_padded(*solution.shape, multiple=16 if solution.shape[1] > 8 else 4)
        if solution.any():
            self._apply_system(eigenvalues, solution, product)
        initial_norms = squared_norms = self._update_residual(ones, product, residual)
        # The scales keep the direction within the range of float32.
        step_sizes, betas, scales = zeros, zeros, _divide_or_zero(ones, np.sqrt(initial_norms))
        trace: list[float] = []
        while True:
            self._update_solution(step_sizes, scales, betas, residual, direction, solution)
            trace.append(float(np.sqrt(_divide_or_zero(squared_norms, initial_norms).max())))
            if trace[-1] <= self._params.tol or len(trace) > self._params.max_iter:
                return trace
            is_slow = len(trace) == ITERATIONS_BEFORE_DIRECT_SOLVE and self._system.coupling is None
            if is_slow and not is_jacobi and self._factors is not None:
                solution[self._free_rows] += self._factors.solve(residual[self._free_rows])
                return [*trace, 0.0]
            curvature = self._apply_system(eigenvalues, direction, product)
            step_sizes = (
                np.sqrt(initial_norms)
                if is_jacobi
                else _divide_or_zero(squared_norms * scales, curvature)
            )
            # Freeze the columns that are exact, or their search direction underflows.
            step_sizes[squared_norms <= MIN_RELATIVE_RESIDUAL**2 * initial_norms] = 0
            new_norms = self._update_residual(step_sizes, product, residual)
            betas = (
                zeros if is_jacobi else _divide_or_zero(new_norms, squared_norms) * (step_sizes > 0)
            )
            squared_norms = new_norms

    def _iterate(self, values: np.ndarray, source: np.ndarray) -> list[float]:
        """Run Jacobi iteration, for a coupling with no well-conditioned real eigenbasis."""
        system, free_rows = self._system, self._free_rows
        weights = system.weights[free_rows]
        diagonal = system.diagonal[free_rows, None]
        free_source = source[free_rows]
        norms: list[float] = []
        while True:
            updated = (system.sum_neighbors(weights, values) + free_source) / diagonal
            norms.append(float(np.sqrt(np.sum((updated - values[free_rows]) ** 2 * diagonal))))
            values[free_rows] = updated
            if norms[-1] <= self._params.tol * norms[0] or len(norms) > self._params.max_iter:
                return [norm / (norms[0] or 1) for norm in norms]

    def _apply_system(
        self, eigenvalues: np.ndarray, operand: np.ndarray, product: np.ndarray
    ) -> np.ndarray:
        weights, diagonal = self._system.weights, self._system.diagonal
        run_kernel = partial(apply_system, weights.indptr, weights.indices, weights.data, diagonal)
        width = product.shape[1]
        return self._sum_over_blocks(
            lambda rows, sums: run_kernel(eigenvalues, rows, operand, product, sums), width
        )

    def _update_residual(
        self, step_sizes: np.ndarray, product: np.ndarray, residual: np.ndarray
    ) -> np.ndarray:
        run_kernel = partial(update_residual, self._system.diagonal, step_sizes)
        width = residual.shape[1]
        return self._sum_over_blocks(
            lambda rows, sums: run_kernel(rows, product, residual, sums), width
        )

    def _update_solution(
        self,
        step_sizes: np.ndarray,
        scales: np.ndarray,
        betas: np.ndarray,
        residual: np.ndarray,
        direction: np.ndarray,
        solution: np.ndarray,
    ) -> None:
        run_kernel = partial(
            update_solution_and_direction, self._system.diagonal, step_sizes, scales, betas
        )
        self._workers.run(
            lambda rows: run_kernel(rows, residual, direction, solution), self._blocks
        )

    def _sum_over_blocks(
        self, run_kernel: Callable[[np.ndarray, np.ndarray], None], width: int
    ) -> np.ndarray:
        """Call `run_kernel(rows, sums)` on every block of rows, and return the column totals."""
        # The padding prevents false sharing between the blocks' sums.
        sums = np.zeros((len(self._blocks), 1, width + 16))
        self._workers.run(lambda i: run_kernel(self._blocks[i], sums[i]), range(len(self._blocks)))
        return sums.sum(axis=0)[:, :width]


def _pad_columns(matrix: np.ndarray) -> np.ndarray:
    padded = allocate_padded(*matrix.shape, multiple=4, dtype=float)
    padded[:, : matrix.shape[1]] = matrix
    return padded


def _divide_or_zero(numerator: np.ndarray, denominator: np.ndarray) -> np.ndarray:
    return np.divide(numerator, denominator, out=np.zeros(numerator.shape), where=denominator > 0)
