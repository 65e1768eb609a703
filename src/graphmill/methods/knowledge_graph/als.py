"""Alternating least squares for RESCAL, in time linear in the number of triples.

The model A R Aᵀ is invariant under rotations of A, so each iteration first rotates A until G = AᵀA
is diagonal, with diagonal g. The ridge solution for a relation is then R = AᵀXA / (g gᵀ + λ),
elementwise.
"""

from dataclasses import dataclass

import numpy as np
from scipy import linalg, sparse

from graphmill.core.threads import WorkerPool
from graphmill.data.triples import find_unique_rows
from graphmill.kernels.jit import kernel

ROWS_PER_TASK = 2048
# Eigenvalues below this fraction of the largest are treated as rounding error.
EIGENVALUE_RTOL = 1e-12


@kernel
def add_rows(
    target: np.ndarray, target_rows: np.ndarray, source: np.ndarray, source_rows: np.ndarray
) -> None:
    """Compute `target[target_rows] += source[source_rows]`, accumulating repeated indices."""
    for i in range(len(target_rows)):
        target_row, source_row = target[target_rows[i]], source[source_rows[i]]
        for column in range(len(target_row)):
            target_row[column] += source_row[column]


@dataclass
class RelationSlice:
    """One relation's adjacency matrix, with the side that has fewer unique entities as rows."""

    is_transposed: bool
    row_entities: np.ndarray  # the unique entities of that side
    row_indices: np.ndarray  # each triple's index in `row_entities`
    column_entities: np.ndarray  # each triple's other endpoint

    @classmethod
    def from_endpoints(cls, heads: np.ndarray, tails: np.ndarray) -> RelationSlice:
        forward = cls(False, *np.unique(heads, return_inverse=True), tails)
        backward = cls(True, *np.unique(tails, return_inverse=True), heads)
        return min(forward, backward, key=lambda side: len(side.row_entities))


def build_slices(triple_ids: np.ndarray, relation_count: int) -> list[RelationSlice]:
    """Return a `RelationSlice` for each relation of the (n, 3) `triple_ids`, without duplicates."""
    ordered = triple_ids[find_unique_rows(triple_ids)].astype(np.int64)
    parts = np.split(ordered, np.searchsorted(ordered[:, 1], np.arange(1, relation_count)))
    return [RelationSlice.from_endpoints(part[:, 0].copy(), part[:, 2].copy()) for part in parts]


def split_rows(row_count: int) -> list[slice]:
    return [slice(start, start + ROWS_PER_TASK) for start in range(0, row_count, ROWS_PER_TASK)]


def multiply_blocked(
    left: np.ndarray | sparse.csr_array, right: np.ndarray, workers: WorkerPool
) -> np.ndarray:
    """Return `left @ right`, computed in parallel over fixed blocks of rows."""
    product = np.empty((left.shape[0], right.shape[1]), right.dtype)

    def multiply_block(rows: slice) -> None:
        product[rows] = left[rows] @ right

    workers.run(multiply_block, split_rows(len(product)))
    return product


def compute_gram(left: np.ndarray, right: np.ndarray, workers: WorkerPool) -> np.ndarray:
    """Return `left.T @ right`, summed over fixed blocks of rows."""
    blocks = workers.stream(lambda rows: left[rows].T @ right[rows], split_rows(len(left)))
    return sum(blocks, np.zeros((left.shape[1], right.shape[1])))


def rotate_to_principal_axes(
    entities: np.ndarray, workers: WorkerPool
) -> tuple[np.ndarray, np.ndarray]:
    """Return `entities` rotated to orthogonal columns, and the columns' squared norms."""
    eigenvalues, axes = linalg.eigh(compute_gram(entities, entities, workers), driver="evd")
    keep_mask = eigenvalues > EIGENVALUE_RTOL * eigenvalues[-1]
    return multiply_blocked(entities, (axes * keep_mask)[:, ::-1].copy(), workers), (
        eigenvalues * keep_mask
    )[::-1]


class ALSIteration:
    """One iteration: the optimal relation matrices for `entities`, and the entity update."""

    def __init__(self, entities: np.ndarray, reg: float, workers: WorkerPool) -> None:
        self._reg, self._workers = reg, workers
        self.entities, self._eigenvalues = rotate_to_principal_axes(entities, workers)
        denominator = np.outer(self._eigenvalues, self._eigenvalues) + reg
        self._ridge_factors = np.divide(
            1, denominator, out=np.zeros_like(denominator), where=denominator > 0
        )

    def _compute_core(
        self, relation_slice: RelationSlice
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the row entities' vectors, the sums of their neighbors' vectors, and AᵀXA."""
        row_vectors = self.entities[relation_slice.row_entities]
        neighbor_sums = np.zeros_like(row_vectors)
        add_rows(
            neighbor_sums, relation_slice.row_indices, self.entities, relation_slice.column_entities
        )
        return row_vectors, neighbor_sums, row_vectors.T @ neighbor_sums

    def solve_relations(self, slices: list[RelationSlice]) -> np.ndarray:
        """Return the ridge solutions R, of shape (relation_count, rank, rank)."""
        matrices = np.empty((len(slices), *self._ridge_factors.shape))

        def solve(index: int) -> None:
            matrix = self._compute_core(slices[index])[2] * self._ridge_factors
            matrices[index] = matrix.T if slices[index].is_transposed else matrix

        self._workers.run(solve, range(len(slices)))
        return matrices

    def update_entities(self, slices: list[RelationSlice]) -> tuple[float, np.ndarray]:
        """Return the objective at the current entity vectors, and the updated vectors."""
        column_norms = np.sqrt(self._eigenvalues)

        def compute_terms(
            relation_slice: RelationSlice,
        ) -> tuple[np.ndarray, np.ndarray, np.ndarray, float]:
            row_vectors, neighbor_sums, core = self._compute_core(relation_slice)
            matrix = core * self._ridge_factors
            scaled = np.concatenate([matrix, matrix.T]) * np.tile(column_norms, 2)[:, None]
            # At the ridge solution, ‖X − A R Aᵀ‖² + λ‖R‖² equals ‖X‖² − ⟨AᵀXA, R⟩.
            error = len(relation_slice.column_entities) - float(np.vdot(core, matrix))
            return neighbor_sums @ matrix.T, row_vectors @ matrix, scaled.T @ scaled, error

        numerator = np.zeros_like(self.entities)
        denominator = self._reg * np.eye(len(column_norms))
        objective = self._reg * float(self._eigenvalues.sum())
        for relation_slice, slice_terms in zip(
            slices, self._workers.stream(compute_terms, slices), strict=True
        ):
            row_terms, column_terms, gram, error = slice_terms
            add_rows(
                numerator,
                relation_slice.row_entities,
                row_terms,
                np.arange(len(relation_slice.row_entities)),
            )
            add_rows(
                numerator, relation_slice.column_entities, column_terms, relation_slice.row_indices
            )
            denominator += gram
            objective += error
        return objective, multiply_blocked(
            numerator, _compute_pseudo_inverse(denominator), self._workers
        )


def _compute_pseudo_inverse(symmetric: np.ndarray) -> np.ndarray:
    values, vectors = linalg.eigh(symmetric, driver="evd")
    keep_mask = values > EIGENVALUE_RTOL * values[-1]
    return (vectors[:, keep_mask] / values[keep_mask]) @ vectors[:, keep_mask].T
