"""Greedy placement of non-overlapping labels in a figure."""

import numpy as np
from matplotlib.axes import Axes

FONT_SIZE = 7.0
BACKGROUND_STYLE = {"facecolor": "white", "alpha": 0.7, "linewidth": 0, "pad": 0.4}
NO_BOXES = np.zeros((0, 4))


class LabelPlacer:
    """Adds labels to `axes` where they overlap no earlier label.

    `scale` is in points per data unit. A box is (left, bottom, right, top) in points.
    """

    def __init__(self, axes: Axes, scale: float, has_background: bool = True) -> None:
        self._background = BACKGROUND_STYLE if has_background else None
        self._axes, self._scale, self._occupied_boxes = axes, scale, NO_BOXES

    def add_beside(
        self, text: str, position: np.ndarray, radius: float, obstacles: np.ndarray
    ) -> bool:
        """Add `text` on the first free side of a marker. Return whether a side was free.

        `position` is in data units, and `radius` and the boxes `obstacles` are in points.
        """
        dx, dy = _estimate_half_extent(text) + radius + 0.5
        offsets = (0, dy), (0, -dy), (dx, 0), (-dx, 0)
        return any(
            self.add_at(text, self._scale * position + offset, obstacles) for offset in offsets
        )

    def add_at(self, text: str, center: np.ndarray, obstacles: np.ndarray = NO_BOXES) -> bool:
        """Add `text` at `center`, in points, if it fits without overlap. Return whether it did."""
        low, high = center - _estimate_half_extent(text), center + _estimate_half_extent(text)
        boxes = np.vstack([self._occupied_boxes, obstacles])
        left, right = self._scale * np.array(self._axes.get_xlim())
        overlaps = ((low < boxes[:, 2:]) & (boxes[:, :2] < high)).all(axis=1).any()
        if overlaps or low[0] < left or high[0] > right:
            return False
        self._occupied_boxes = np.vstack([self._occupied_boxes, [*low, *high]])
        x, y = center / self._scale
        self._axes.text(
            x, y, text, size=FONT_SIZE, ha="center", va="center", bbox=self._background, zorder=4
        )
        return True


def _estimate_half_extent(text: str) -> np.ndarray:
    """Return the approximate half width and half height of `text`, in points."""
    lines = text.split("\n")
    return FONT_SIZE * np.array([0.3 * max(map(len, lines)) + 0.15, 0.6 * len(lines)])
