"""A force-directed layout with the forces of ForceAtlas2 (Jacomy et al. 2014).

Positions are complex numbers. Edges attract in proportion to their length. Nodes repel in
proportion to their degrees, and inversely to their distance.
"""

from functools import cache

import numpy as np
from scipy import fft, sparse
from scipy.sparse import csgraph
from scipy.spatial import KDTree

GRAVITY = 0.04
MOMENTUM = 0.8
PIVOT_COUNT = 16
MAX_NODES_EXACT = 250
# The minimum distance between nodes, relative to their spacing if they filled the disc evenly.
MIN_SEPARATION = 0.45


def compute_force_layout(
    adjacency: sparse.csr_array, iterations: int, mesh_size: int
) -> np.ndarray:
    """Return positions in the unit disc. `adjacency` is symmetric, with weights of about 1.

    Above `MAX_NODES_EXACT` nodes, repulsion is approximated on a `mesh_size` × `mesh_size` grid.
    """
    node_count = adjacency.shape[0]
    if node_count == 1:
        return np.zeros(1, complex)
    strength = adjacency.sum(axis=1)
    mass = strength + 1
    mass_fractions = mass / mass.sum()
    positions, velocity = _initialize_positions(adjacency), np.zeros(node_count, complex)
    for max_step in np.geomspace(0.4, 0.01, iterations):
        if node_count <= MAX_NODES_EXACT:
            repulsion = _compute_exact_repulsion(positions, mass_fractions)
        else:
            repulsion = _compute_mesh_repulsion(positions, mass_fractions, mesh_size)
        neighbor_sums = adjacency @ positions.real + 1j * (adjacency @ positions.imag)
        attraction = (neighbor_sums - strength * positions) / mass
        velocity = MOMENTUM * velocity + 0.5 * (repulsion + attraction - GRAVITY * positions)
        velocity *= max_step / np.maximum(np.abs(velocity), max_step)
        positions = positions + velocity
    return _scale_to_unit_disc(_remove_overlaps(_scale_to_unit_disc(_compress_outliers(positions))))


def _initialize_positions(adjacency: sparse.csr_array) -> np.ndarray:
    """Return initial positions by pivot MDS (Brandes and Pich 2007), with a little noise.

    It unfolds graphs of large diameter, which the forces alone would leave tangled.
    """
    node_count, rng = adjacency.shape[0], np.random.default_rng(0)
    pivots = rng.choice(node_count, min(PIVOT_COUNT, node_count), replace=False)
    distances = csgraph.dijkstra(adjacency, indices=pivots, unweighted=True).T
    is_reachable = np.isfinite(distances)
    squared_distances = np.where(is_reachable, distances, distances[is_reachable].mean()) ** 2
    squared_distances -= squared_distances.mean(axis=0)
    squared_distances -= squared_distances.mean(axis=1, keepdims=True)
    eigenvectors = np.linalg.eigh(squared_distances.T @ squared_distances)[1]
    positions = squared_distances @ eigenvectors[:, -1] + 1j * (
        squared_distances @ eigenvectors[:, -2]
    )
    noise = rng.normal(size=node_count) + 1j * rng.normal(size=node_count)
    return 2 * positions / (positions.std() or 1) + 0.1 * noise


def _compute_exact_repulsion(positions: np.ndarray, mass_fractions: np.ndarray) -> np.ndarray:
    displacements = positions[:, None] - positions
    return (
        displacements * (mass_fractions / (displacements.real**2 + displacements.imag**2 + 1e-4))
    ).sum(axis=1)


def _compute_mesh_repulsion(
    positions: np.ndarray, mass_fractions: np.ndarray, mesh_size: int
) -> np.ndarray:
    """Return each node's repulsion by the particle-mesh method, with an FFT convolution."""
    x, y = positions.real - positions.real.min(), positions.imag - positions.imag.min()
    cell_width = max(x.max(), y.max()) / (mesh_size - 1.001)
    (right, column), (up, row) = np.modf(x / cell_width), np.modf(y / cell_width)
    padded_size = 2 * mesh_size  # the empty half keeps the convolution from wrapping around
    corners = (row * padded_size + column).astype(np.intp) + np.array(
        [[0], [1], [padded_size], [padded_size + 1]]
    )
    corner_weights = np.array(
        [(1 - right) * (1 - up), right * (1 - up), (1 - right) * up, right * up]
    )
    masses = np.bincount(
        corners.ravel(), (corner_weights * mass_fractions).ravel(), padded_size * padded_size
    )
    spectrum = fft.fft2(masses.reshape(padded_size, padded_size).astype(np.float32))
    field = fft.ifft2(spectrum * _compute_field_spectrum(padded_size))
    return (field.ravel()[corners] * corner_weights).sum(axis=0) / cell_width


@cache
def _compute_field_spectrum(padded_size: int) -> np.ndarray:
    """Return the FFT of a unit mass's field on a square mesh of `padded_size` cells a side."""
    steps = fft.fftfreq(padded_size, 1 / padded_size)
    displacements = steps + 1j * steps[:, None]
    return fft.fft2(displacements / np.maximum(np.abs(displacements) ** 2, 1)).astype(np.complex64)


def _compress_outliers(positions: np.ndarray) -> np.ndarray:
    """Shrink the radii above the 90th percentile, so that outliers do not set the scale."""
    centered = positions - positions.mean()
    radii = np.maximum(np.abs(centered), 1e-12)
    threshold = np.quantile(radii, 0.9)
    excess = np.maximum(radii - threshold, 0)
    return centered / radii * (radii - excess + excess / (1 + 2.5 * excess / threshold))


def _remove_overlaps(positions: np.ndarray) -> np.ndarray:
    """Move apart the nodes that are closer than `MIN_SEPARATION` allows."""
    min_distance = MIN_SEPARATION * np.sqrt(np.pi / len(positions))
    positions = positions + 0.05 * min_distance * np.exp(2.4j * np.arange(len(positions)))
    for _ in range(int(np.clip(100_000 // len(positions), 3, 30))):
        tree = KDTree(np.column_stack([positions.real, positions.imag]))
        first, second = tree.query_pairs(min_distance, output_type="ndarray").T
        displacements = positions[first] - positions[second]
        shifts = 0.4 * displacements * (min_distance / np.maximum(np.abs(displacements), 1e-12) - 1)
        np.add.at(positions, first, shifts)
        np.add.at(positions, second, -shifts)
    return positions


def _scale_to_unit_disc(positions: np.ndarray) -> np.ndarray:
    x, y = positions.real, positions.imag
    centered = positions - complex(x.min() + x.max(), y.min() + y.max()) / 2
    return centered / np.abs(centered).max()
