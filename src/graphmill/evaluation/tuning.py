"""Grid search on scores that the caller computes from training data alone."""

from collections.abc import Callable
from itertools import product

from graphmill.core.parameters import Arguments
from graphmill.io.table_writer import Row

ParameterGrid = dict[str, list[object]]


def expand_grid(grid: ParameterGrid) -> list[Arguments]:
    """Return the Cartesian product of the values in `grid`, as keyword arguments."""
    return [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]


def search_grid(
    grid: ParameterGrid, compute_score: Callable[[Arguments], float]
) -> tuple[Row, list[Row]]:
    """Return the first point of `grid` that maximizes `compute_score`, and a row for each point."""
    if not grid:
        return {}, []
    points = expand_grid(grid)
    scores = [compute_score(point) for point in points]
    best_index = scores.index(max(scores))
    return points[best_index], [
        {"parameters": format_arguments(point), "score": scores[i], "chosen": int(i == best_index)}
        for i, point in enumerate(points)
    ]


def format_arguments(arguments: Arguments) -> str:
    return ", ".join(f"{name}={value}" for name, value in arguments.items())
