"""The layout of a whole network: force-directed, and for a large one a disc for each group."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from graphmill.analysis.layout.forces import compute_force_layout
from graphmill.core.atomic import PathLike
from graphmill.data import storage
from graphmill.data.graph import Graph
from graphmill.data.names import Names
lazy from graphmill.analysis.communities.leiden import Leiden

MAX_UNGROUPED_NODES = 4000
MAX_GROUPS = 36
EDGES_PER_DISC = 3
# Overlapping discs repel in every iteration. Gravity acts only in the first ones.
GRAVITY_ITERATIONS, PACKING_ITERATIONS, PACKING_GRAVITY = 150, 300, 0.02

_STORED_KEYS = {
    "places": "positions",
    "edges": "edge_counts",
    "grouped_by": "grouped_by",
    "disc": "disc_indices",
    "discs": "discs",
    "disc_values": "disc_values",
    "disc_links": "disc_edges",
}


@dataclass
class NetworkLayout:
    """`positions` is (nodes, 2), and `edge_counts` has the number of edges at each node.

    A large network has its nodes in discs. `disc_indices` has each node's disc, and `discs` is
    (discs, 3): x, y and radius. A disc holds the nodes that have one of `disc_values` in the column
    `grouped_by`; the value None stands for all smaller groups. `disc_edges` is (n, 3): two discs
    and their edge count, for the `EDGES_PER_DISC` largest counts of each disc.
    """

    positions: np.ndarray
    edge_counts: np.ndarray
    grouped_by: str = ""
    disc_indices: np.ndarray = field(default_factory=lambda: np.zeros(0, int))
    discs: np.ndarray = field(default_factory=lambda: np.zeros((0, 3)))
    disc_values: list[str | None] = field(default_factory=list)
    disc_edges: np.ndarray = field(default_factory=lambda: np.zeros((0, 3), int))

    def save(self, path: PathLike) -> None:
        storage.save(path, "layout", storage.pack_fields(self, _STORED_KEYS))

    @classmethod
    def load(cls, path: PathLike) -> Self:
        return cls(**storage.unpack_fields(storage.load(path, "layout"), _STORED_KEYS))


def compute_layout(
    node_count: int,
    sources: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray,
    groups: tuple[str, np.ndarray] | None = None,
) -> NetworkLayout:
    """Return the layout of an edge list, in discs above `MAX_UNGROUPED_NODES` nodes.

    `groups` is a column name and each node's value in it. By default the discs are Leiden clusters.
    Negative edges do not attract, and count only in `edge_counts`.
    """
    edge_counts = np.bincount(np.append(sources, targets[sources != targets]), minlength=node_count)
    sources, targets, weights = (column[weights >= 0] for column in (sources, targets, weights))
    adjacency = _build_spring_matrix(node_count, sources, targets, weights)
    if node_count <= MAX_UNGROUPED_NODES:
        return NetworkLayout(_to_coordinates(_lay_out_components(adjacency)), edge_counts)
    column_name, values = groups or ("cluster", _find_clusters(adjacency))
    disc_indices, disc_values = _assign_discs(values)
    disc_edge_counts = np.zeros((len(disc_values),) * 2, int)
    np.add.at(disc_edge_counts, (disc_indices[sources], disc_indices[targets]), 1)
    disc_edge_counts += disc_edge_counts.T
    np.fill_diagonal(disc_edge_counts, 0)
    sizes = np.bincount(disc_indices)
    radii = np.sqrt(sizes / node_count + 0.002)
    centers = _pack_discs(disc_edge_counts, radii)
    positions = np.zeros(node_count, complex)
    for disc_index, (center, radius) in enumerate(zip(centers, radii, strict=True)):
        members = np.flatnonzero(disc_indices == disc_index)
        local_positions = compute_force_layout(adjacency[members][:, members], 50, 40)
        positions[members] = center + 0.94 * radius * local_positions
    discs = np.column_stack([_to_coordinates(centers), radii])
    return NetworkLayout(
        _to_coordinates(positions),
        edge_counts,
        column_name,
        disc_indices,
        discs,
        disc_values,
        _select_disc_edges(disc_edge_counts),
    )


def _build_spring_matrix(
    node_count: int, sources: np.ndarray, targets: np.ndarray, weights: np.ndarray
) -> sparse.csr_array:
    """Return symmetric spring constants, without self-loops and invariant to the weights' unit."""
    is_not_loop = sources != targets
    relative = weights[is_not_loop] / (weights.max(initial=0) or 1) + 1e-9
    adjacency = sparse.csr_array(
        (relative, (sources[is_not_loop], targets[is_not_loop])), shape=(node_count, node_count)
    )
    springs = (adjacency + adjacency.T).tocsr()
    if springs.nnz:
        stiffness = np.sqrt(springs.data / np.median(springs.data))
        # Rounded, since the layout would magnify the last digits.
        springs.data = np.clip(stiffness, 0.3, 4).round(3)
    return springs


def _lay_out_components(adjacency: sparse.csr_array) -> np.ndarray:
    """Return complex positions, with the small components in the lower right corner."""
    component = csgraph.connected_components(adjacency, directed=False)[1]
    sizes = np.bincount(component)
    is_small = sizes[component] < 0.1 * sizes.max()
    large_nodes, small_nodes = np.flatnonzero(~is_small), np.flatnonzero(is_small)
    positions = np.zeros(len(component), complex)
    positions[large_nodes] = _orient_landscape(
        compute_force_layout(adjacency[large_nodes][:, large_nodes], 300, 128)
    )
    if len(small_nodes):
        radius = 0.6 * np.sqrt(len(small_nodes) / len(large_nodes))
        corner = complex(positions.real.max() + 1.1 * radius, positions.imag.min() + radius)
        positions[small_nodes] = corner + radius * compute_force_layout(
            adjacency[small_nodes][:, small_nodes], 100, 64
        )
    return positions


def _find_clusters(adjacency: sparse.csr_array) -> np.ndarray:
    edges = sparse.triu(adjacency)
    graph = Graph(Names.from_count(adjacency.shape[0]), edges.row, edges.col)
    return Leiden(graph, None).find_partition(seed=0, passes=1).membership.astype(str)


def _assign_discs(values: np.ndarray) -> tuple[np.ndarray, list[str | None]]:
    """Return each node's disc index and each disc's value, by decreasing group size.

    The groups after the first `MAX_GROUPS` are pooled in one disc, whose value is None.
    """
    distinct, codes, sizes = np.unique(values.astype(str), return_inverse=True, return_counts=True)
    by_size = np.argsort(-sizes, kind="stable")
    disc_values: list[str | None] = distinct[by_size[:MAX_GROUPS]].tolist()
    if len(distinct) > MAX_GROUPS:
        disc_values.append(None)
    return np.minimum(np.argsort(by_size)[codes], MAX_GROUPS), disc_values


def _pack_discs(disc_edge_counts: np.ndarray, radii: np.ndarray) -> np.ndarray:
    """Return centers of non-overlapping discs, with densely connected discs near each other."""
    affinity = disc_edge_counts / np.outer(radii, radii)
    springs = sparse.csr_array(4 * affinity / (affinity.max() or 1))
    centers = 2 * compute_force_layout(springs, 100, 32)
    min_distances = radii[:, None] + radii + 0.09
    for iteration in range(PACKING_ITERATIONS):
        if iteration < GRAVITY_ITERATIONS:
            centers -= PACKING_GRAVITY * (0.35 * centers.real + 1j * centers.imag)
        displacements = centers[:, None] - centers
        distances = np.maximum(np.abs(displacements), 1e-9)
        centers += 0.4 * (displacements / distances * np.maximum(min_distances - distances, 0)).sum(
            axis=1
        )
    return centers


def _select_disc_edges(disc_edge_counts: np.ndarray) -> np.ndarray:
    """Return (n, 3): two discs and their edge count, for each disc's `EDGES_PER_DISC` largest."""
    is_selected = np.zeros(disc_edge_counts.shape, bool)
    strongest = np.argsort(-disc_edge_counts, axis=1, kind="stable")[:, :EDGES_PER_DISC]
    np.put_along_axis(is_selected, strongest, True, axis=1)
    first, second = np.nonzero(np.triu(is_selected | is_selected.T) & (disc_edge_counts > 0))
    return np.column_stack([first, second, disc_edge_counts[first, second]])


def _orient_landscape(positions: np.ndarray) -> np.ndarray:
    """Rotate the principal axis to the horizontal, and stretch towards a 3:2 aspect ratio."""
    rotated = positions * np.exp(-0.5j * np.angle(((positions - positions.mean()) ** 2).sum()))
    stretch = np.clip(1.5 * np.ptp(rotated.imag) / (np.ptp(rotated.real) or 1), 1, 1.4)
    return stretch * rotated.real + 1j * rotated.imag


def _to_coordinates(positions: np.ndarray) -> np.ndarray:
    """Convert complex `positions` to a (nodes, 2) array."""
    return np.column_stack([positions.real, positions.imag])
