"""The training rounds of a DeepWalk fit.

Each shard trains a replica of the model on its own walks, and the replicas are merged after each
round. Short rounds limit their divergence, and long ones amortize the cost of merging.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from graphmill.methods.embedding.parameters import DeepWalkParameters
from graphmill.methods.embedding.walker import RandomWalker

# From `MIN_STEPS_TO_SHARD` walk steps, this many replicas train in parallel, for speed. Memory is
# then about twelve times that of the vectors.
SHARD_COUNT = 4
MIN_STEPS_TO_SHARD = 2_000_000
# Pass k has rounds of k steps per node, up to this: the vectors change fastest at first.
MAX_STEPS_PER_NODE = 8
# Negative sampling updates its output rows far more often, so its replicas diverge sooner.
NEGATIVE_SAMPLING_ROUND_DIVISOR = 4
MIN_ROUNDS = 64
WALKS_PER_BATCH = 512
# word2vec lowers its rate every 10,000 steps, a mean lag of this many. Small fits need the lag.
LEARNING_RATE_LAG = 5000


@dataclass
class ShardWalks:
    """One shard's walks in one round."""

    shard: int
    start_nodes: np.ndarray
    seed: int

    def generate_batches(self, walker: RandomWalker) -> Iterator[tuple[np.ndarray, np.uint64]]:
        """Yield (walks, random key for training) for each batch of `start_nodes`."""
        rng = np.random.default_rng(self.seed)
        for start in range(0, len(self.start_nodes), WALKS_PER_BATCH):
            walk_key, training_key = rng.integers(2**64, size=2, dtype=np.uint64)
            start_nodes = self.start_nodes[start : start + WALKS_PER_BATCH]
            yield walker.sample_walks(start_nodes, walk_key), training_key


@dataclass
class TrainingRound:
    """A round that has `fraction` of all walks, and starts after `completed_fraction` of them."""

    shards: list[ShardWalks]
    completed_fraction: float
    fraction: float

    def compute_learning_rate(self, initial_rate: float, step_count: int) -> float:
        """Return the linearly decayed rate at this round's midpoint in `step_count` steps."""
        progress = (
            self.completed_fraction + self.fraction / 2 - LEARNING_RATE_LAG / max(step_count, 1)
        )
        return initial_rate * (1 - max(progress, 0))


class TrainingSchedule:
    """A repeatable iterable of rounds. Each pass starts one walk per node, in a new order."""

    def __init__(self, node_count: int, seed: int, settings: DeepWalkParameters) -> None:
        """Compute the shard count and the rounds per pass for `node_count` nodes."""
        self.node_count, self.seed, self.settings = node_count, seed, settings
        pass_count, walk_length = settings.walks_per_node, settings.walk_length
        self.shard_count = (
            SHARD_COUNT if node_count * pass_count * walk_length >= MIN_STEPS_TO_SHARD else 1
        )
        rounds_per_pass = np.full(pass_count, MIN_ROUNDS / pass_count)
        if self.shard_count > 1:
            steps_per_node = np.minimum(np.arange(1.0, pass_count + 1), MAX_STEPS_PER_NODE)
            if settings.negative:
                steps_per_node /= NEGATIVE_SAMPLING_ROUND_DIVISOR
            rounds_per_pass = np.maximum(rounds_per_pass, walk_length / steps_per_node)
        self._rounds_per_pass = np.ceil(rounds_per_pass).clip(1, node_count).astype(int)

    def __len__(self) -> int:
        return int(self._rounds_per_pass.sum())

    def __iter__(self) -> Iterator[TrainingRound]:
        rng = np.random.default_rng([self.seed, 1])
        completed_fraction = 0.0
        for round_count in self._rounds_per_pass:
            for start_nodes in np.array_split(rng.permutation(self.node_count), round_count):
                fraction = len(start_nodes) / self.node_count / self.settings.walks_per_node
                shards = [
                    ShardWalks(shard, shard_nodes, int(rng.integers(2**63)))
                    for shard, shard_nodes in enumerate(
                        np.array_split(start_nodes, self.shard_count)
                    )
                ]
                yield TrainingRound(shards, completed_fraction, fraction)
                completed_fraction += fraction
