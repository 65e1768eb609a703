"""Two representations of a hierarchy of blocks, and operations on them.

`Levels` is graph-tool's form: the first array has each node's block, and each later one has the
parent of every block of the level below. Memberships are (levels, nodes), as in `blocks_`.
"""

import itertools
from typing import NamedTuple

import numpy as np

from graphmill.data.keys import encode_pairs

Levels = list[np.ndarray]


class ScoredHierarchy(NamedTuple):
    """A hierarchy, and the description length in nats that graph-tool gives it."""

    length: float
    levels: Levels

    @property
    def block_count(self) -> int:
        return count_blocks(self.levels)


def select_shortest(*candidates: ScoredHierarchy) -> ScoredHierarchy:
    return min(candidates, key=lambda candidate: candidate.length)


def count_blocks(levels: Levels) -> int:
    """Return the number of blocks on the lowest level."""
    return int(levels[0].max()) + 1


def compact_levels(levels: Levels) -> Levels:
    """Number each level's blocks without gaps, and drop the levels that merge nothing."""
    nonempty_blocks, blocks = np.unique(levels[0], return_inverse=True)
    compacted = [blocks]
    for level in levels[1:]:
        parents = level[nonempty_blocks]
        nonempty_blocks, renumbered = np.unique(parents, return_inverse=True)
        if len(nonempty_blocks) < len(parents):
            compacted.append(renumbered)
        else:
            nonempty_blocks = parents
    return compacted


def subdivide_blocks(levels: Levels, node_halves: np.ndarray) -> Levels:
    """Split each block by `node_halves`, which is 0 or 1. Both halves keep the block's parent."""
    blocks = 2 * levels[0] + node_halves
    if len(levels) == 1:
        return compact_levels([blocks])
    return compact_levels([blocks, np.repeat(levels[1], 2), *levels[2:]])


def to_memberships(levels: Levels) -> np.ndarray:
    """Return each node's block on each level. The blocks of one parent get adjacent numbers."""
    rows: list[np.ndarray] = []
    for level in compact_levels(levels):
        rows.append(level[rows[-1]] if rows else level)
    memberships = np.empty((len(rows), len(rows[0])), np.int64)
    parent = np.zeros(len(rows[0]), np.int64)
    for level_index in reversed(range(len(rows))):
        path = encode_pairs(parent, rows[level_index])
        parent = memberships[level_index] = np.unique(path, return_inverse=True)[1]
    return memberships


def to_levels(blocks: np.ndarray) -> Levels:
    """Convert (levels, nodes) memberships to `Levels`: the inverse of `to_memberships`."""
    levels = [blocks[0]]
    for lower, upper in itertools.pairwise(blocks):
        first_members = np.unique(lower, return_index=True)[1]
        levels.append(upper[first_members])
    return levels
