"""DeepWalk (Perozzi, Al-Rfou and Skiena 2014): skip-gram on random walks."""

from functools import partial

import numpy as np
from scipy import sparse

from graphmill.core.errors import InputError
from graphmill.core.progress import create_progress_bar
from graphmill.core.threads import WorkerPool
from graphmill.kernels.merging import merge_copies
from graphmill.kernels.random import resolve_seed
from graphmill.kernels.simd import allocate_padded
from graphmill.methods.embedding.embedder import NodeEmbedder
from graphmill.methods.embedding.parameters import DeepWalkParameters
from graphmill.methods.embedding.schedule import ShardWalks, TrainingSchedule
from graphmill.methods.embedding.skipgram import ROW_MULTIPLE, allocate_buffers, train_on_walks
from graphmill.methods.embedding.targets import build_huffman_targets, build_noise_targets
from graphmill.methods.embedding.walker import RandomWalker, count_visits

ROWS_PER_TASK = 2048
# While a row's learning rates in a round sum to less than this, the replicas' updates are summed.
MAX_SUMMED_LEARNING_RATE = 4.0


class DeepWalk(DeepWalkParameters, NodeEmbedder):
    def _embed(self, matrix: sparse.csr_array, settings: DeepWalkParameters) -> np.ndarray:
        walker = RandomWalker(matrix, settings.walk_length, settings.p, settings.q)
        schedule = TrainingSchedule(matrix.shape[0], resolve_seed(settings.random_state), settings)
        with WorkerPool(settings.n_jobs) as workers:
            visits = _count_node_visits(walker, schedule, workers)
            vectors = _train(walker, schedule, visits, workers)
        if not np.abs(vectors).max() < 1e4:
            raise InputError(
                f"DeepWalk diverged with learning_rate={settings.learning_rate}. Lower it."
            )
        return np.where(visits[:, None] > 0, vectors, np.float32(0))


def _count_node_visits(
    walker: RandomWalker, schedule: TrainingSchedule, workers: WorkerPool
) -> np.ndarray:
    """Return the number of occurrences of each node in all walks of `schedule`."""
    visits = np.zeros((schedule.shard_count, schedule.node_count), np.int64)

    def count_shard_visits(shard_walks: ShardWalks) -> None:
        for walks, _ in shard_walks.generate_batches(walker):
            count_visits(walks, visits[shard_walks.shard])

    for training_round in schedule:
        workers.run(count_shard_visits, training_round.shards)
    return visits.sum(axis=0)


def _train(
    walker: RandomWalker, schedule: TrainingSchedule, visits: np.ndarray, workers: WorkerPool
) -> np.ndarray:
    """Train skip-gram on the walks of `schedule`, and return the (nodes, dim) input vectors."""
    settings, node_count, shard_count = schedule.settings, schedule.node_count, schedule.shard_count
    if settings.negative:
        targets = build_noise_targets(visits, settings.negative)
    else:
        targets = build_huffman_targets(visits)
    # The input vectors, then the output vectors, each followed by one padding row.
    merged = allocate_padded(2 * (node_count + 1), settings.dim, multiple=ROW_MULTIPLE)
    rng = np.random.default_rng([schedule.seed, 0])
    vectors = merged[:node_count, : settings.dim]
    vectors[:] = (2 * rng.random(vectors.shape, np.float32) - 1) / settings.dim
    replicas = merged[None] if shard_count == 1 else allocate_padded(shard_count, *merged.shape)
    replicas[:] = merged
    window = min(settings.window, settings.walk_length)
    buffers = [allocate_buffers(window, settings.negative) for _ in range(shard_count)]

    updates_per_row = np.concatenate([visits, [0], targets.use_counts, [0]]) * (window + 1) + 1
    updates_per_row = updates_per_row.astype(np.float32)

    def train_shard(learning_rate: float, shard_walks: ShardWalks) -> None:
        inputs, outputs = np.split(replicas[shard_walks.shard], 2)
        for walks, key in shard_walks.generate_batches(walker):
            train_on_walks(
                inputs,
                outputs,
                walks,
                targets,
                settings.window,
                learning_rate,
                key,
                buffers[shard_walks.shard],
            )

    def merge_rows(floors: np.ndarray, start: int) -> None:
        merge_copies(merged, replicas, floors, start, min(start + ROWS_PER_TASK, len(merged)))

    step_count = int(visits.sum())
    for training_round in create_progress_bar(schedule, "DeepWalk", unit="round"):
        learning_rate = training_round.compute_learning_rate(settings.learning_rate, step_count)
        workers.run(partial(train_shard, learning_rate), training_round.shards)
        if shard_count > 1:
            safe_updates = MAX_SUMMED_LEARNING_RATE / (learning_rate * training_round.fraction)
            floors = np.minimum(safe_updates / updates_per_row, 1)
            workers.run(partial(merge_rows, floors), range(0, len(merged), ROWS_PER_TASK))
    return vectors
