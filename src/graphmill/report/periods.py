"""Each node's community and PageRank by period, for the viewer."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from graphmill.data.graph import Graph
from graphmill.report.columns import read_string_table
from graphmill.report.style import get_palette_color

MAX_COLORED_PER_PERIOD = 12
# A lower number has the color of the whole network's community of that number.
FIRST_REMAPPED_NUMBER = 20


@dataclass
class ReportPeriods:
    """The compared periods. `edge_periods` has each edge's index in `names`, or -1.

    `rows` has the columns `node`, `period`, `community` and `pagerank`, with indices in the first
    two.
    """

    names: list[str]
    edge_periods: np.ndarray
    rows: pd.DataFrame

    @classmethod
    def read(cls, path: Path, graph: Graph) -> Self:
        """Read `periods.tsv`."""
        table = read_string_table(path)
        periods, names = pd.factorize(table.period)
        rows = table[["community", "pagerank"]].astype({"community": int, "pagerank": float})
        rows = rows.assign(node=graph.names.get_ids(table["name"]), period=periods)
        return cls(names.tolist(), names.get_indexer(graph.period_names)[graph.periods], rows)


def get_period_colors(periods: np.ndarray, communities: np.ndarray) -> dict[int, str]:
    """Return the color of each community that is among the largest in some period."""
    sizes = pd.Series(communities).groupby([periods, communities]).size()
    largest = (
        sizes.sort_values(ascending=False, kind="stable")
        .groupby(level=0)
        .head(MAX_COLORED_PER_PERIOD)
    )
    numbers = largest.index.unique(1).tolist()
    # Consecutive palette indices differ most, and large numbers have gaps.
    remapped = [number for number in numbers if number >= FIRST_REMAPPED_NUMBER]
    indices = {number: FIRST_REMAPPED_NUMBER + rank for rank, number in enumerate(remapped)}
    return {
        number: get_palette_color(indices.get(number, number), "community") for number in numbers
    }
