"""L1 and L2 distances from a block of points to every entity."""

import numpy as np

from graphmill.kernels.jit import inline, kernel
from graphmill.kernels.simd import (
    Lanes,
    absolute,
    allocate_padded,
    load16,
    multiply_add,
    round_up,
    sqrt,
    store,
    zeros16,
)

PANEL_WIDTH = 16
POINTS_PER_BLOCK = 4


class EntityPanels:
    """Entity vectors, transposed in panels of 16 so that a panel stays in the L1 cache."""

    def __init__(self, entities: np.ndarray, norm: int) -> None:
        entity_count, dim = entities.shape
        self._norm = norm
        self._panels = allocate_padded(
            round_up(entity_count, PANEL_WIDTH) // PANEL_WIDTH, dim, PANEL_WIDTH
        )
        for lane in range(PANEL_WIDTH):
            lane_entities = entities[lane::PANEL_WIDTH]
            self._panels[: len(lane_entities), :, lane] = lane_entities

    def compute_scores(self, points: np.ndarray) -> np.ndarray:
        """Return negative distances of shape (point_count, entity count padded to 16)."""
        padded = np.zeros((round_up(len(points), POINTS_PER_BLOCK), points.shape[1]), np.float32)
        padded[: len(points)] = points
        scores = np.empty((len(padded), len(self._panels) * PANEL_WIDTH), np.float32)
        fill_negative_distances(padded, self._panels, self._norm, scores)
        return scores[: len(points)]


@inline
def _accumulate(difference: Lanes, partial_sum: Lanes, norm: int) -> Lanes:
    return (
        partial_sum + absolute(difference)
        if norm == 1
        else multiply_add(difference, difference, partial_sum)
    )


@inline
def _fill_panel_scores(
    points: np.ndarray, panel: np.ndarray, norm: int, scores: np.ndarray, column: int
) -> None:
    """Write the negative distances from `points` to `panel` into 16 columns of `scores`."""
    for i in range(0, len(points), POINTS_PER_BLOCK):
        first, second, third, fourth = points[i], points[i + 1], points[i + 2], points[i + 3]
        a = b = c = d = zeros16()
        for k in range(len(panel)):
            values = load16(panel, k, 0)
            a = _accumulate(values - first[k], a, norm)
            b = _accumulate(values - second[k], b, norm)
            c = _accumulate(values - third[k], c, norm)
            d = _accumulate(values - fourth[k], d, norm)
        for offset, sums in enumerate((a, b, c, d)):
            store(scores, i + offset, column, 0 - (sums if norm == 1 else sqrt(sums)))


@kernel
def fill_negative_distances(
    points: np.ndarray, panels: np.ndarray, norm: int, scores: np.ndarray
) -> None:
    for index in range(len(panels)):
        # A constant norm lets the compiler drop the other one from the inner loop.
        if norm == 1:
            _fill_panel_scores(points, panels[index], 1, scores, index * PANEL_WIDTH)
        else:
            _fill_panel_scores(points, panels[index], 2, scores, index * PANEL_WIDTH)
