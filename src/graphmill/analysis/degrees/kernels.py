"""Kernels of the centralities: core numbers, and the shortest-path searches of Brandes (2001)."""

from typing import NamedTuple

import numpy as np

from graphmill.kernels.jit import inline, kernel

UNREACHED = SETTLED = 2**32 - 1
# Path lengths within this relative difference are equal, as in igraph.
LENGTH_TOLERANCE = 1e-10


@kernel
def peel_cores(
    indptr: np.ndarray,
    indices: np.ndarray,
    order: np.ndarray,
    positions: np.ndarray,
    bin_starts: np.ndarray,
    degrees: np.ndarray,
) -> None:
    """Lower `degrees` to the core numbers (Batagelj and Zaveršnik 2003).

    `order` sorts the nodes by degree, `positions` is its inverse, and `bin_starts[d]` is the first
    position of degree d. All three are overwritten.
    """
    for position in range(len(order)):
        node = order[position]
        for neighbor in indices[indptr[node] : indptr[node + 1]]:
            degree = degrees[neighbor]
            if degree > degrees[node]:
                start = bin_starts[degree]
                first = order[start]
                order[start], order[positions[neighbor]] = neighbor, first
                positions[first], positions[neighbor] = positions[neighbor], start
                bin_starts[degree] += 1
                degrees[neighbor] -= 1


class SearchBuffers(NamedTuple):
    """The buffers of a search. `links` holds the edges that are on shortest paths."""

    order: np.ndarray
    hops: np.ndarray
    heap: np.ndarray
    heap_positions: np.ndarray
    link_starts: np.ndarray
    distances: np.ndarray
    heap_keys: np.ndarray
    path_counts: np.ndarray
    dependencies: np.ndarray
    links: np.ndarray
    next_links: np.ndarray

    @classmethod
    def allocate(cls, node_count: int, entry_count: int) -> SearchBuffers:
        return cls(
            *np.empty((5, node_count + 2), np.uint32),
            *np.empty((4, node_count + 2)),
            *np.empty((2, entry_count + 1), np.uint32),
        )


@kernel
def search_unweighted(
    indptr: np.ndarray,
    indices: np.ndarray,
    sources: np.ndarray,
    buffers: SearchBuffers,
    totals: np.ndarray,
) -> None:
    """Add each node's dependency on `sources` to `totals[0]`, and 1 / distance to `totals[1]`."""
    order, hops, path_counts = buffers.order, buffers.hops, buffers.path_counts
    successors, starts, coefficients = buffers.links, buffers.link_starts, buffers.dependencies
    for source in sources:
        for node in range(len(indptr) - 1):
            hops[node], path_counts[node] = UNREACHED, 0.0
        order[0], hops[source], path_counts[source], starts[0] = source, 0, 1.0, 0
        position, reached_count, link_count = np.uint64(0), np.uint64(1), np.uint64(0)
        while position < reached_count:
            node = order[position]
            next_hops = hops[node] + 1
            # No branch depends on the data here: it would be mispredicted half of the time.
            for neighbor in indices[indptr[node] : indptr[node + 1]]:
                successors[link_count] = neighbor
                link_count += np.uint64(hops[neighbor] >= next_hops)
            for neighbor in successors[starts[position] : link_count]:
                order[reached_count] = neighbor
                reached_count += np.uint64(hops[neighbor] == UNREACHED)
                hops[neighbor] = next_hops
                path_counts[neighbor] += path_counts[node]
            position += np.uint64(1)
            starts[position] = link_count
        for index in range(np.int64(reached_count) - 1, 0, -1):
            node, total = order[index], 0.0
            for neighbor in successors[starts[index] : starts[index + 1]]:
                total += coefficients[neighbor]
            coefficients[node] = total + 1 / path_counts[node]
            totals[0, node] += total * path_counts[node]
            totals[1, node] += 1 / hops[node]


@kernel
def search_weighted(
    indptr: np.ndarray,
    indices: np.ndarray,
    lengths: np.ndarray,
    sources: np.ndarray,
    buffers: SearchBuffers,
    totals: np.ndarray,
) -> None:
    """Add each node's dependency on `sources` to `totals[0]`, by Dijkstra's algorithm."""
    order, distances, path_counts = buffers.order, buffers.distances, buffers.path_counts
    positions, dependencies = buffers.heap_positions, buffers.dependencies
    # Each node has a linked list of its predecessors. Index 0 ends a list.
    predecessors, first_links, next_links = buffers.links, buffers.link_starts, buffers.next_links
    for source in sources:
        for node in range(len(indptr) - 1):
            distances[node], positions[node], dependencies[node] = np.inf, 0, 0.0
        distances[source], path_counts[source] = 0.0, 1.0
        _sift_up(buffers, 1, source, 0.0)
        heap_size, reached_count, link_count = 1, 0, 0
        while heap_size:
            node = order[reached_count] = buffers.heap[1]
            reached_count += 1
            heap_size -= 1
            _remove_root(buffers, heap_size)
            positions[node], node_distance = SETTLED, distances[node]
            for entry in range(indptr[node], indptr[node + 1]):
                neighbor, distance = indices[entry], node_distance + lengths[entry]
                if distance * (1 - LENGTH_TOLERANCE) >= distances[neighbor]:
                    continue
                if positions[neighbor] == SETTLED:
                    continue
                if distance * (1 + LENGTH_TOLERANCE) < distances[neighbor]:
                    distances[neighbor] = distance
                    path_counts[neighbor], first_links[neighbor] = 0.0, 0
                    heap_size += positions[neighbor] == 0
                    _sift_up(buffers, positions[neighbor] or heap_size, neighbor, distance)
                link_count += 1
                predecessors[link_count], next_links[link_count] = node, first_links[neighbor]
                first_links[neighbor] = link_count
                path_counts[neighbor] += path_counts[node]
        for index in range(reached_count - 1, 0, -1):
            node = order[index]
            totals[0, node] += dependencies[node] * path_counts[node]
            coefficient, link = dependencies[node] + 1 / path_counts[node], first_links[node]
            while link:
                dependencies[predecessors[link]] += coefficient
                link = next_links[link]


@inline
def _sift_up(buffers: SearchBuffers, start: int | np.uint64, node: int, key: float) -> None:
    """Put `node` into the binary heap, whose root is at 1, at position `start` or above it."""
    position = np.uint64(start)
    while position > 1 and buffers.heap_keys[position >> np.uint64(1)] > key:
        parent = position >> np.uint64(1)
        _store_in_heap(buffers, position, buffers.heap[parent], buffers.heap_keys[parent])
        position = parent
    _store_in_heap(buffers, position, node, key)


@inline
def _remove_root(buffers: SearchBuffers, new_size: int) -> None:
    """Move the hole at the root down to a leaf, and put the heap's last node there."""
    keys = buffers.heap_keys
    position, child = np.uint64(1), np.uint64(2)
    while child <= np.uint64(new_size):
        child += np.uint64(keys[child + np.uint64(1)] < keys[child])
        _store_in_heap(buffers, position, buffers.heap[child], keys[child])
        position, child = child, child + child
    if position <= np.uint64(new_size):
        _sift_up(buffers, position, buffers.heap[new_size + 1], keys[new_size + 1])


@inline
def _store_in_heap(buffers: SearchBuffers, position: np.uint64, node: int, key: float) -> None:
    buffers.heap[position], buffers.heap_keys[position] = node, key
    buffers.heap_positions[node] = position
