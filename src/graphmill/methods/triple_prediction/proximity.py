"""Proximity regardless of relations: personalized PageRank by local pushes."""

from typing import NamedTuple

import numpy as np

from graphmill.kernels.jit import kernel
from graphmill.methods.triple_prediction.index import TripleIndex, get_edge_span

STEP_COUNT, DECAY = 6, 0.6
# An entity passes on its mass only if each edge gets this much, which bounds the work of a step.
MIN_EDGE_MASS = 1e-4


class ProximityBuffers(NamedTuple):
    """After a walk, `visits[i]` is mass that reached `entities[i]`. An entity may repeat."""

    entities: np.ndarray
    visits: np.ndarray
    masses: np.ndarray

    @classmethod
    def allocate(cls, entity_count: int) -> ProximityBuffers:
        size = 1 + int(STEP_COUNT / MIN_EDGE_MASS)
        return cls(
            np.empty(size, np.uint32),
            np.empty(size, np.float32),
            np.zeros(entity_count, np.float32),
        )


@kernel
def spread_mass(index: TripleIndex, head: int, buffers: ProximityBuffers) -> int:
    """Walk from `head`, and return the number of entries. The first is `head` itself."""
    entities, visits, masses = buffers
    entities[0], visits[0] = head, 1
    start, stop = 0, 1
    for _ in range(STEP_COUNT):
        size = stop
        for position in range(start, stop):
            first_edge, last_edge = get_edge_span(index, entities[position])
            mass = np.float32(DECAY * visits[position] / max(last_edge - first_edge, 1))
            if mass >= MIN_EDGE_MASS:
                for target in index.targets[first_edge:last_edge]:
                    entities[size] = target
                    size += masses[target] == 0
                    masses[target] += mass
        for position in range(stop, size):
            visits[position], masses[entities[position]] = masses[entities[position]], 0
        start, stop = stop, size
    return stop
