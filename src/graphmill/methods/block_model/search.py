"""A fast heuristic search for a hierarchy, with graph-tool's description length as objective.

There are two initializations. Recursive bisection from one block finds any mixing pattern: cores,
hubs, the sides of a bipartite graph. Leiden communities are better where groups are many and
sparsely connected. The best initialization is improved by splitting and merging blocks.
"""

from collections.abc import Callable

import numpy as np

from graphmill.analysis.communities.leiden import Leiden
from graphmill.data.graph import Graph
from graphmill.methods.block_model.engine import GraphToolEngine
from graphmill.methods.block_model.levels import (
    Levels,
    ScoredHierarchy,
    count_blocks,
    select_shortest,
)
from graphmill.methods.block_model.proposals import (
    Proposer,
    build_balanced_levels,
    build_block_adjacency,
    merge_blocks,
)

# A sweep scores every block for every node, and for an edge at an eighth of that cost. The blocks
# are limited so that it makes this many steps for each edge, within these bounds.
STEPS_PER_EDGE = 90
MIN_STEPS, MAX_STEPS = 6_000_000, 120_000_000
# Block-by-block matrices are dense, and graph-tool can take very long to group more blocks.
MAX_BLOCKS = 1024
# A pattern may appear only with many blocks, so the first splits need not reduce the length.
MIN_SPLITS = 4
# Past this many blocks, a large graph is split further only while that saves enough nats.
EARLY_STOPPING_BLOCK_COUNT, MIN_GAIN_PER_EDGE = 100, 0.04
RESOLUTIONS = 1, 4, 16, 64, 256
# Communities need no dense matrices, so only the size of the block graph limits them.
BLOCK_GRAPH_FRACTION, MIN_BLOCK_GRAPH_LIMIT = 1 / 40, 8000
# Smaller communities are pooled: a separate block would cost more nats than it saves.
MIN_COMMUNITY_SIZE = 8
HUB_COUNTS, MAX_FAILED_HUB_STEPS = (4, 8, 16, 32, 64), 2
REGROUPED_HUB_COUNT, HUB_ATTEMPTS, HUB_SWEEPS = 16, 2, 40
# Trying to split a larger block, such as the leaves of a star, can take longer than the search.
MAX_MERGE_SPLIT_BLOCK_SIZE = 5000
CYCLE_EDGE_BUDGET, MAX_CYCLES = 100_000, 10
MAX_FAILED_CYCLES, MIN_CYCLE_GAIN = 3, 1.0

ProgressCallback = Callable[[str, ScoredHierarchy], None]


class HierarchySearch:
    """Accepts the changes from `proposer` that reduce the length computed by `engine`."""

    def __init__(
        self,
        graph: Graph,
        engine: GraphToolEngine,
        proposer: Proposer,
        leiden: Leiden,
        effort: float,
        report_progress: ProgressCallback,
    ) -> None:
        self.graph, self.engine, self.proposer, self.leiden = graph, engine, proposer, leiden
        self.effort, self.report_progress = effort, report_progress
        self.node_count, self.edge_count = len(graph.names), len(graph.sources)
        steps = effort * np.clip(STEPS_PER_EDGE * self.edge_count, MIN_STEPS, MAX_STEPS)
        budget_block_count = max(
            int(steps / (self.node_count + self.edge_count / 8)), 2**MIN_SPLITS
        )
        self.max_blocks = min(budget_block_count, MAX_BLOCKS, self.node_count)
        self.max_block_graph_size = effort * max(
            BLOCK_GRAPH_FRACTION * self.edge_count, MIN_BLOCK_GRAPH_LIMIT
        )

    def run(self, other_starts: list[ScoredHierarchy]) -> ScoredHierarchy:
        """Return the best hierarchy found from both initializations and `other_starts`."""
        one_block = self.engine.score([np.zeros(self.node_count, np.int64)])
        from_splitting = self._grow(one_block, MIN_SPLITS)
        best = select_shortest(from_splitting, *other_starts, self._initialize_from_communities())
        if not self._can_sweep(best.levels):
            return best
        if best is not from_splitting:
            best = self._grow(best)
        best = self._anneal(self._merge_similar_blocks(best))
        if self.engine.sides.any():
            best = self._separate_hubs(best)
        return self._run_split_merge_cycles(best)

    def regroup_hubs(self, best: ScoredHierarchy) -> ScoredHierarchy:
        """Separate the top hubs, and let graph-tool's greedy merge-split moves place them.

        The sweeps' approximate likelihood is too coarse for blocks of a few nodes.
        """
        if np.bincount(best.levels[0]).max() > MAX_MERGE_SPLIT_BLOCK_SIZE:
            return best
        for _ in range(round(HUB_ATTEMPTS * min(self.effort, 1))):
            levels = self.proposer.separate_hubs(best.levels, REGROUPED_HUB_COUNT)
            self.engine.score_with_new_hierarchy(levels)
            levels = self.engine.run_merge_split(np.inf, HUB_SWEEPS).levels
            best = select_shortest(best, self.engine.score(levels))
            self.report_progress("regrouping hubs", best)
        return best

    def _separate_hubs(self, best: ScoredHierarchy) -> ScoredHierarchy:
        """Move more and more hubs into blocks of their own, while the length falls.

        A hub that links to much of the other side fits no larger block, and a random bisection
        never isolates it.
        """
        failure_count = 0
        for hub_count in HUB_COUNTS:
            levels = self.proposer.separate_hubs(best.levels, hub_count)
            if not self._can_sweep(levels):
                break
            candidate = self._merge_similar_blocks(
                self.engine.score_with_new_hierarchy(self.proposer.run_sweeps(levels, [2, 4, 8]))
            )
            self.report_progress("separating hubs", candidate)
            failure_count = 0 if candidate.length < best.length else failure_count + 1
            best = select_shortest(best, candidate)
            if failure_count == MAX_FAILED_HUB_STEPS:
                break
        return best

    def _run_split_merge_cycles(self, best: ScoredHierarchy) -> ScoredHierarchy:
        """Repeat split, anneal and merge, until `effort * MAX_FAILED_CYCLES` fail in a row."""
        cycle_count = int(self.effort * min(CYCLE_EDGE_BUDGET / self.edge_count, MAX_CYCLES))
        failure_count = 0
        for _ in range(cycle_count):
            after_split = self._anneal(self._split_random_blocks(best))
            candidate = self._anneal(self._merge_similar_blocks(after_split))
            failure_count = (
                0 if candidate.length < best.length - MIN_CYCLE_GAIN else failure_count + 1
            )
            best = select_shortest(best, candidate)
            if failure_count >= self.effort * MAX_FAILED_CYCLES:
                break
        return best

    def _initialize_from_communities(self) -> ScoredHierarchy:
        """Return the best Leiden partition, raising the resolution while the length falls."""
        candidates: list[ScoredHierarchy] = []
        for resolution in RESOLUTIONS:
            seed = int(self.proposer.rng.integers(2**31))
            communities = self.leiden.find_partition(seed, resolution, passes=2).membership
            large_count = int(np.sum(np.bincount(communities) >= MIN_COMMUNITY_SIZE))
            blocks = np.minimum(communities, large_count)
            block_adjacency = build_block_adjacency(self.graph, blocks)
            if block_adjacency.shape[0] + block_adjacency.nnz / 2 > self.max_block_graph_size:
                if candidates:
                    break
                candidate = self.engine.score_with_new_hierarchy([blocks % self.max_blocks])
            elif block_adjacency.shape[0] > MAX_BLOCKS:
                candidate = self.engine.score([blocks, *build_balanced_levels(block_adjacency)])
            else:
                candidate = self.engine.score_with_new_hierarchy([blocks])
            self.report_progress(f"communities at resolution {resolution}", candidate)
            is_shorter = not candidates or candidate.length < candidates[-1].length
            candidates.append(candidate)
            if not is_shorter:
                break
        return self._refine_at_low_temperature(select_shortest(*candidates))

    def _grow(self, start: ScoredHierarchy, min_splits: int = 1) -> ScoredHierarchy:
        """Bisect the blocks while the length falls, and return the best hierarchy.

        An increase in length stops the search only after `min_splits` bisections.
        """
        best = current = start
        split_count = 0
        while current.block_count < self.max_blocks:
            previous, current = current, self._split_all_blocks(current)
            best = select_shortest(best, current)
            split_count += 1
            if current is not best and split_count >= min_splits:
                return select_shortest(best, self._merge_similar_blocks(current))
            if current.block_count <= previous.block_count or not self._should_keep_splitting(
                previous, current
            ):
                break
        return best

    def _should_keep_splitting(self, previous: ScoredHierarchy, current: ScoredHierarchy) -> bool:
        """Return whether the gain from `previous` to `current` justifies another bisection.

        Each doubling gains less than the last, and on a large graph takes much longer.
        """
        if (
            current.block_count <= EARLY_STOPPING_BLOCK_COUNT
            or self.edge_count <= CYCLE_EDGE_BUDGET
        ):
            return True
        gain = previous.length - current.length
        return gain * self.effort**2 > MIN_GAIN_PER_EDGE * self.edge_count

    def _split_all_blocks(self, current: ScoredHierarchy) -> ScoredHierarchy:
        """Bisect the blocks at random, up to `max_blocks`, and refine them by Gibbs sweeps."""
        levels = self.proposer.split_blocks(current.levels, self.max_blocks - current.block_count)
        betas = [*np.ones(self._scale_sweep_count(14)), *np.geomspace(1.2, 8, 6)]
        candidate = self.engine.score_with_new_hierarchy(
            self.proposer.run_sweeps(levels, betas)[:1]
        )
        self.report_progress("splitting", candidate)
        return candidate

    def _split_random_blocks(self, current: ScoredHierarchy) -> ScoredHierarchy:
        """Bisect a random quarter of the blocks, which preserves the hierarchy of the rest."""
        count = min(current.block_count // 4 + 1, max(self.max_blocks - current.block_count, 0))
        return self.engine.score(self.proposer.split_blocks(current.levels, count, at_random=True))

    def _merge_similar_blocks(self, start: ScoredHierarchy) -> ScoredHierarchy:
        """Merge the most similar pairs of blocks, halving the batch size after each failure."""
        best, count = start, max(start.block_count // 4, 1)
        pairs = self.proposer.rank_merges(best.levels)
        while len(pairs) and count >= max(best.block_count // 32, 1):
            count = min(count, len(pairs))
            levels = merge_blocks(best.levels, pairs[:count])
            candidate = self.engine.score(self.proposer.run_sweeps(levels, [2, 4, 8]))
            if candidate.length < best.length:
                best, pairs = candidate, self.proposer.rank_merges(candidate.levels)
            else:
                count //= 2
        if best is not start:
            best = select_shortest(best, self.engine.score_with_new_hierarchy(best.levels))
            self.report_progress("merging", best)
        return best

    def _refine_at_low_temperature(self, start: ScoredHierarchy) -> ScoredHierarchy:
        """Return the better of `start` and its state after six sweeps from β = 2.5 to 10."""
        if not self._can_sweep(start.levels):
            return start
        levels = self.proposer.run_sweeps(start.levels, np.geomspace(2.5, 10, 6))
        return select_shortest(start, self.engine.score_with_new_hierarchy(levels))

    def _anneal(self, start: ScoredHierarchy) -> ScoredHierarchy:
        """Return the better of `start` and its state after Gibbs sweeps from β = 1 to 8."""
        levels = self.proposer.run_sweeps(
            start.levels, np.geomspace(1, 8, self._scale_sweep_count(30))
        )
        best = select_shortest(start, self.engine.score_with_new_hierarchy(levels))
        self.report_progress("annealing", best)
        return best

    def _can_sweep(self, levels: Levels) -> bool:
        return count_blocks(levels) <= min(2 * self.max_blocks, MAX_BLOCKS)

    def _scale_sweep_count(self, default_count: int) -> int:
        return max(round(default_count * self.effort**0.5), 2)
