"""A direct solver for graphs of large diameter, such as paths, road networks and grids.

An iterative solver needs an iteration per hop across the graph. But such graphs have a small
bandwidth, which limits the fill-in of a sparse factorization.
"""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import reverse_cuthill_mckee
from scipy.sparse.linalg import SuperLU, splu

# The maximum bandwidth in reverse Cuthill-McKee order, in units of √nodes. A square grid has 1.
MAX_RELATIVE_BANDWIDTH = 4


def factorize_if_banded(
    weights: sparse.csr_array, diagonal: np.ndarray, free_rows: np.ndarray
) -> SuperLU | None:
    """Return the LU factors of diag(`diagonal`) − `weights`, restricted to `free_rows`.

    Return None if the bandwidth exceeds `MAX_RELATIVE_BANDWIDTH` or the matrix is singular.
    """
    submatrix = weights[free_rows][:, free_rows]
    positions = np.argsort(reverse_cuthill_mckee(submatrix, symmetric_mode=True))
    rows, columns = submatrix.nonzero()
    if (
        np.abs(positions[rows] - positions[columns]).max(initial=0)
        > MAX_RELATIVE_BANDWIDTH * len(free_rows) ** 0.5
    ):
        return None
    matrix = (sparse.diags_array(diagonal[free_rows]) - submatrix).tocsc()
    try:
        return splu(matrix, "MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True})
    except RuntimeError:  # numerically singular
        return None
