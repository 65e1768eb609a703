"""TransE's sharded trainers, one for each loss."""

from abc import ABC, abstractmethod

import numpy as np

from graphmill.core.threads import WorkerPool
from graphmill.data.triples import AnswerIndex, Triples, add_inverse_triples
from graphmill.kernels.merging import merge_copies
from graphmill.kernels.simd import allocate_padded
from graphmill.methods.knowledge_graph import softmax
from graphmill.methods.knowledge_graph.margin import (
    EITHER,
    HEAD,
    TAIL,
    MarginSettings,
    run_margin_sgd,
)
from graphmill.methods.knowledge_graph.parameters import TransESettings
from graphmill.methods.knowledge_graph.schedule import (
    Bucket,
    PartitionSchedule,
    choose_shard_count,
    shuffle_examples,
)

# The fraction of the epochs for the softmax loss's linear learning rate warm-up.
WARMUP_FRACTION = 0.2


class ShardedTrainer(ABC):
    """Trains the buckets of a round in parallel, each on its shard's copy of the relations."""

    def __init__(
        self,
        settings: TransESettings,
        seed: int,
        examples: np.ndarray,
        entity_count: int,
        relation_count: int,
    ) -> None:
        self.settings = settings
        self._seed = seed
        self._example_count = len(examples)
        self.shard_count = choose_shard_count(len(examples), entity_count, relation_count)
        indexed_examples = np.column_stack([examples, np.arange(len(examples), dtype=np.int32)])
        self._schedule = PartitionSchedule(indexed_examples, entity_count, self.shard_count)
        self.entities = allocate_padded(entity_count, settings.dim)
        self.relations = allocate_padded(relation_count, settings.dim)
        self.relation_copies = allocate_padded(self.shard_count, relation_count, settings.dim)
        self.state = {
            "entities": self.entities,
            "relations": self.relations,
            "copies": self.relation_copies,
        }
        rng = np.random.default_rng([seed, 0])
        for table in (self.entities, self.relations):
            values = rng.random((len(table), settings.dim), np.float32) - 0.5
            table[:, : settings.dim] = values / np.linalg.norm(values, axis=1, keepdims=True)
        self.relation_copies[:] = self.relations

    def run_epoch(self, epoch: int, workers: WorkerPool) -> float:
        def train(bucket: Bucket) -> float:
            shuffle_examples(bucket.examples, bucket.key)
            return self.train_bucket(bucket, epoch)

        loss = 0.0
        min_factors = np.zeros(len(self.relations), np.float32)
        rng = np.random.default_rng([self._seed, epoch])
        for buckets in self._schedule.plan_epoch(rng, workers):
            loss += sum(workers.run(train, buckets))
            merge_copies(self.relations, self.relation_copies, min_factors, 0, len(self.relations))
        return loss / self._example_count

    def get_embeddings(self) -> tuple[np.ndarray, np.ndarray]:
        return self.entities[:, : self.settings.dim], self.relations[:, : self.settings.dim]

    @abstractmethod
    def train_bucket(self, bucket: Bucket, epoch: int) -> float:
        """Update the bucket's entities and its shard's relations. Return the summed loss."""


class MarginTrainer(ShardedTrainer):
    def __init__(self, settings: TransESettings, seed: int, triples: Triples) -> None:
        train_ids = np.asarray(triples.train)
        super().__init__(settings, seed, train_ids, len(triples.entities), len(triples.relations))
        step_sizes = allocate_padded(1, settings.dim)
        step_sizes[0, : settings.dim] = settings.learning_rate
        self._margin_settings = MarginSettings(
            step_sizes, settings.dim, settings.norm, settings.margin, settings.relation_rate
        )
        self._sides = (HEAD, TAIL) if settings.corrupt == "both" else (EITHER,)

    def train_bucket(self, bucket: Bucket, epoch: int) -> float:
        loss = 0.0
        for side in self._sides:
            loss += run_margin_sgd(
                self.entities,
                self.relation_copies[bucket.shard],
                bucket.examples,
                bucket.entities,
                bucket.key ^ np.uint64(side),
                side,
                self._margin_settings,
            )
        return loss

    def get_embeddings(self) -> tuple[np.ndarray, np.ndarray]:
        entities, relations = super().get_embeddings()
        return entities, np.concatenate([relations, -relations])


class SoftmaxTrainer(ShardedTrainer):
    def __init__(self, settings: TransESettings, seed: int, triples: Triples) -> None:
        entity_count, relation_count = len(triples.entities), len(triples.relations)
        examples = add_inverse_triples(np.asarray(triples.train), relation_count)
        super().__init__(settings, seed, examples, entity_count, 2 * relation_count)
        index = AnswerIndex(examples)
        self._known_answers = softmax.KnownAnswers(index.find_spans(examples), index.answers)
        min_bucket_entities = (
            entity_count if self.shard_count == 1 else entity_count // self.shard_count - 2
        )
        self._negative_count = min(settings.negatives, min_bucket_entities)
        self._batches = [
            softmax.allocate_batch(
                settings.batch_size, self._negative_count, settings.dim, entity_count
            )
            for _ in range(self.shard_count)
        ]
        self.state["entity_history"] = np.zeros(entity_count, np.float32)
        self.state["relation_history"] = np.zeros(
            (self.shard_count, 2 * relation_count), np.float32
        )

    def train_bucket(self, bucket: Bucket, epoch: int) -> float:
        settings, batch = self.settings, self._batches[bucket.shard]
        entities = softmax.AdagradTable(self.entities, self.state["entity_history"])
        relations = softmax.AdagradTable(
            self.relation_copies[bucket.shard], self.state["relation_history"][bucket.shard]
        )
        rng = np.random.default_rng(bucket.key)
        # Warm-up, since Adagrad's first steps have the full size of the rate; then linear decay.
        progress = (epoch - 0.5) / settings.epochs
        learning_rate = settings.learning_rate * min(
            progress / WARMUP_FRACTION, (1 - progress) / (1 - WARMUP_FRACTION)
        )
        loss = 0.0
        for start in range(0, len(bucket.examples), settings.batch_size):
            examples = bucket.examples[start : start + settings.batch_size]
            negative_ids = rng.choice(
                bucket.entities, self._negative_count, replace=False, shuffle=False
            )
            loss += softmax.differentiate_batch(
                entities.vectors,
                relations.vectors,
                examples,
                negative_ids,
                batch,
                self._known_answers,
                settings.margin,
            )
            softmax.apply_adagrad_steps(
                entities,
                relations,
                examples,
                negative_ids,
                batch,
                learning_rate,
                settings.relation_rate,
                settings.reg,
            )
        return loss
