"""A training schedule in which no two threads update the same entity.

Each epoch shuffles the entities into partitions. A bucket holds the triples between two partitions,
and draws its negative samples from them. The buckets of a round share no partition, so they can run
in parallel.
"""

from dataclasses import dataclass

import numpy as np

from graphmill.core.threads import WorkerPool
from graphmill.kernels.jit import kernel
from graphmill.kernels.random import generate_bits, to_bounded_int


def choose_shard_count(triple_count: int, entity_count: int, relation_count: int) -> int:
    """Return the number of buckets per round. It depends on the data, never on the thread count."""
    for shard_count in (8, 4, 2):
        bucket_count = shard_count * (2 * shard_count - 1)
        # A bucket needs enough work to amortize its copy of the relations, and enough negatives.
        if (
            triple_count >= bucket_count * max(4096, 8 * relation_count)
            and entity_count >= 1024 * shard_count
        ):
            return shard_count
    return 1


@dataclass
class Bucket:
    shard: int
    examples: np.ndarray
    entities: np.ndarray
    key: np.uint64


def _schedule_round_robin(partition_count: int) -> list[tuple[int, int]]:
    """Return every pair of partitions, in rounds that have each partition once."""
    last, pairs = partition_count - 1, []
    for round_ in range(last):
        pairs.append((round_, last))
        for step in range(1, partition_count // 2):
            pairs.append(((round_ + step) % last, (round_ - step) % last))
    return pairs


class PartitionSchedule:
    """Plans epochs over `examples`, whose first three columns are head, relation and tail."""

    def __init__(self, examples: np.ndarray, entity_count: int, shard_count: int) -> None:
        self._examples, self._entity_count, self.shard_count = examples, entity_count, shard_count
        self._sorted_examples = np.empty_like(examples)
        self._example_buckets = np.empty(len(examples), np.uint8)
        partition_count, round_count = 2 * shard_count, 2 * shard_count - 1
        self._pairs = _schedule_round_robin(partition_count)
        # Indexed [a, b, round_]: a triple inside one partition can go to any of its buckets.
        self._pair_buckets = np.empty((partition_count, partition_count, round_count), np.uint8)
        for bucket, (a, b) in enumerate(self._pairs):
            self._pair_buckets[[a, b], [b, a]] = bucket
            self._pair_buckets[[a, b], [a, b], bucket // shard_count] = bucket

    def plan_epoch(self, rng: np.random.Generator, workers: WorkerPool) -> list[list[Bucket]]:
        """Return the rounds of one epoch. They stay valid until the next call."""
        partitions = np.array_split(rng.permutation(self._entity_count), 2 * self.shard_count)
        entity_partitions = np.empty(self._entity_count, np.uint8)
        for partition, entities in enumerate(partitions):
            entity_partitions[entities] = partition
        keys = rng.integers(2**64, size=len(self._pairs), dtype=np.uint64)
        parts = self._sort_into_buckets(entity_partitions, workers)
        buckets = [
            Bucket(
                i % self.shard_count,
                parts[i],
                np.concatenate([partitions[a], partitions[b]]),
                keys[i],
            )
            for i, (a, b) in enumerate(self._pairs)
        ]
        return [buckets[i : i + self.shard_count] for i in range(0, len(buckets), self.shard_count)]

    def _sort_into_buckets(
        self, entity_partitions: np.ndarray, workers: WorkerPool
    ) -> list[np.ndarray]:
        """Return each bucket's examples, by a counting sort that is parallel over shards."""
        bounds = np.arange(self.shard_count + 1) * len(self._examples) // self.shard_count
        examples, example_buckets = self._examples, self._example_buckets

        def count_shard(shard: int) -> np.ndarray:
            start, stop = bounds[shard : shard + 2]
            sizes = np.zeros(len(self._pairs), np.int64)
            assign_buckets(
                examples, example_buckets, start, stop, entity_partitions, self._pair_buckets, sizes
            )
            return sizes

        def move_shard(shard: int) -> None:
            start, stop = bounds[shard : shard + 2]
            move_examples(
                examples,
                example_buckets,
                start,
                stop,
                starts[:, shard].copy(),
                self._sorted_examples,
            )

        sizes = np.column_stack(workers.run(count_shard, range(self.shard_count)))
        starts = sizes.cumsum().reshape(sizes.shape) - sizes
        workers.run(move_shard, range(self.shard_count))
        return np.split(self._sorted_examples, starts[1:, 0])


@kernel
def assign_buckets(
    examples: np.ndarray,
    example_buckets: np.ndarray,
    start: int,
    stop: int,
    entity_partitions: np.ndarray,
    pair_buckets: np.ndarray,
    sizes: np.ndarray,
) -> None:
    """Write the buckets of examples start..stop to `example_buckets`, and count them in `sizes`."""
    round_ = start % pair_buckets.shape[2]
    for i in range(np.uint64(start), np.uint64(stop)):
        a, b = (
            entity_partitions[np.uint32(examples[i, 0])],
            entity_partitions[np.uint32(examples[i, 2])],
        )
        bucket = pair_buckets[a, b, np.uint32(round_)]
        round_ = round_ + 1 if round_ + 1 < pair_buckets.shape[2] else 0
        example_buckets[i] = bucket
        sizes[bucket] += 1


@kernel
def move_examples(
    examples: np.ndarray,
    example_buckets: np.ndarray,
    start: int,
    stop: int,
    next_indices: np.ndarray,
    sorted_examples: np.ndarray,
) -> None:
    """Copy examples start..stop to `sorted_examples`, at each bucket's entry of `next_indices`."""
    for i in range(np.uint64(start), np.uint64(stop)):
        index = np.uint64(next_indices[example_buckets[i]])
        next_indices[example_buckets[i]] += 1
        sorted_examples[index, 0], sorted_examples[index, 1] = examples[i, 0], examples[i, 1]
        sorted_examples[index, 2], sorted_examples[index, 3] = examples[i, 2], examples[i, 3]


@kernel
def shuffle_examples(examples: np.ndarray, key: np.uint64) -> None:
    """Shuffle the rows of the (n, 4) `examples` in place (Fisher-Yates)."""
    for i in range(1, len(examples)):
        j = np.uint64(to_bounded_int(generate_bits(~key, i), i + 1))
        for column in range(4):
            examples[i, column], examples[j, column] = examples[j, column], examples[i, column]
