"""Training of models that score (h, r, t) as query(h, r) · t, where the query is bilinear.

Threads compute gradients on fixed chunks of a batch, and then update fixed partitions of the rows.
"""

import math
from typing import Protocol

import numpy as np

from graphmill.core.threads import WorkerPool
from graphmill.data.triples import Triples, add_inverse_triples
from graphmill.kernels.simd import allocate_padded
from graphmill.methods.knowledge_graph import sampled_softmax
from graphmill.methods.knowledge_graph.adagrad import (
    GradientWriter,
    SparseGradient,
    apply_adagrad_step,
)
from graphmill.methods.knowledge_graph.parameters import ComplExSettings
from graphmill.methods.knowledge_graph.sampled_softmax import FIRST_HARD_NEGATIVE, SampledSoftmax

QUERIES_PER_CHUNK = 512
# A query's highest-scoring negatives so far enter its softmax exactly.
HARD_NEGATIVE_COUNT = 8
# The sample size of the softmax over relations, which `relation_weight` enables.
NEGATIVE_RELATION_COUNT = 256
# Fractions of training for the learning rate's linear warm-up from 0, and linear decay to 0.
WARMUP_FRACTION, DECAY_FRACTION = 0.05, 0.7


class BilinearForm(Protocol):
    """A model's score function and its gradients, on float32 arrays with one row per triple."""

    def compute_queries(self, heads: np.ndarray, relations: np.ndarray) -> np.ndarray:
        """Return the vectors whose dot product with a tail is its score."""

    def compute_head_gradient(self, relations: np.ndarray, tails: np.ndarray) -> np.ndarray:
        """Return the gradient of the score with respect to the head."""

    def compute_relation_gradient(self, heads: np.ndarray, tails: np.ndarray) -> np.ndarray:
        """Return the gradient of the score with respect to the relation."""


class BilinearTrainer:
    """Adagrad on a sampled softmax. `table` stacks entities, relations and reciprocal relations."""

    def __init__(
        self, form: BilinearForm, settings: ComplExSettings, seed: int, triples: Triples
    ) -> None:
        self._form = form
        self._settings = settings
        self._seed = seed
        self._entity_count, relation_count = len(triples.entities), 2 * len(triples.relations)
        self._examples = add_inverse_triples(np.asarray(triples.train), len(triples.relations))
        heads, relation_ids, tails = self._examples.T

        self.table = allocate_padded(self._entity_count + relation_count, settings.dim)
        rng = np.random.default_rng([seed, 0])
        rng.standard_normal(dtype=np.float32, out=self.table)
        self.table *= settings.initial_spread
        self.table[:, settings.dim :] = 0
        self._squared_gradients = allocate_padded(*self.table.shape)
        self._exact_rows = np.full(
            (len(tails), FIRST_HARD_NEGATIVE + HARD_NEGATIVE_COUNT), -1, np.int32
        )
        self._exact_rows[:, 0] = tails
        # The head itself is the hardest negative of a symmetric relation.
        self._exact_rows[:, 1] = np.where(heads == tails, -1, heads)
        self.state = {
            "table": self.table,
            "squared_gradients": self._squared_gradients,
            "certain_rows": self._exact_rows,
        }

        self.softmaxes = [
            SampledSoftmax(self.table, 0, self._entity_count, tails, settings.negatives)
        ]
        if settings.relation_weight:
            self.softmaxes.append(
                SampledSoftmax(
                    self.table,
                    self._entity_count,
                    relation_count,
                    relation_ids,
                    NEGATIVE_RELATION_COUNT,
                )
            )
        self._batch_size = min(settings.batch_size, len(self._examples))
        self._chunk_count = math.ceil(self._batch_size / QUERIES_PER_CHUNK)
        queries_per_chunk = math.ceil(self._batch_size / self._chunk_count)
        # Head, relation and tail get a vector each, and so does the query of each softmax.
        self._vectors_per_chunk = queries_per_chunk * (3 + len(self.softmaxes))
        rows_per_query = self._exact_rows.shape[1] + sampled_softmax.RESAMPLED_PER_QUERY
        self._terms_per_chunk = queries_per_chunk * (3 + len(self.softmaxes) * rows_per_query)
        self._gradient = SparseGradient.allocate(
            self._chunk_count * self._vectors_per_chunk,
            self._chunk_count * self._terms_per_chunk,
            settings.dim,
        )

    def get_embeddings(self) -> tuple[np.ndarray, np.ndarray]:
        vectors = self.table[:, : self._settings.dim]
        return vectors[: self._entity_count], vectors[self._entity_count :]

    def run_epoch(self, epoch: int, workers: WorkerPool) -> float:
        rng = np.random.default_rng([self._seed, epoch])
        batch_count = math.ceil(len(self._examples) / self._batch_size)
        batches = np.array_split(rng.permutation(len(self._examples)), batch_count)
        samples = [softmax.sampler.draw_samples(batch_count, rng) for softmax in self.softmaxes]
        loss = 0.0
        for i, batch in enumerate(batches):
            for softmax, sample_iterator in zip(self.softmaxes, samples, strict=True):
                softmax.set_negatives(next(sample_iterator))
            progress = (epoch - 1 + (i + 0.5) / batch_count) / self._settings.epochs
            learning_rate = self._settings.learning_rate * min(
                progress / WARMUP_FRACTION, 1, (1 - progress) / DECAY_FRACTION
            )
            loss += self.train_batch(batch, learning_rate, rng, workers)
        return loss / len(self._examples)

    def train_batch(
        self, batch: np.ndarray, learning_rate: float, rng: np.random.Generator, workers: WorkerPool
    ) -> float:
        """Take one step on the examples with the indices `batch`, and return their summed loss."""
        gradient = self._gradient
        gradient.rows[:] = -1
        chunks = np.array_split(batch, self._chunk_count)
        uniforms = [rng.random((len(self.softmaxes), len(chunk))) for chunk in chunks]

        def differentiate(chunk: int) -> float:
            first_vector, first_term = (
                chunk * self._vectors_per_chunk,
                chunk * self._terms_per_chunk,
            )
            writer = GradientWriter(gradient, first_vector, first_term)
            return self._differentiate_chunk(chunks[chunk], uniforms[chunk], writer)

        def update_rows(order: np.ndarray) -> None:
            row_buffer = allocate_padded(1, self._settings.dim)
            apply_adagrad_step(
                self.table, self._squared_gradients, gradient, order, learning_rate, row_buffer
            )

        loss = sum(workers.run(differentiate, range(self._chunk_count)))
        workers.run(update_rows, gradient.partition_by_row(self._chunk_count))
        return loss

    def _differentiate_chunk(
        self, chunk: np.ndarray, uniforms: np.ndarray, gradient: GradientWriter
    ) -> float:
        """Write the gradient of the loss of the examples `chunk`, and return that loss."""
        form, reg = self._form, self._settings.reg
        head_rows, relation_ids, tail_rows = self._examples[chunk].T
        relation_rows = self._entity_count + relation_ids
        heads, relations = self.table[head_rows], self.table[relation_rows]

        queries, exact_rows = form.compute_queries(heads, relations), self._exact_rows[chunk]
        loss, softmax_gradients = self.softmaxes[0].differentiate(queries, exact_rows, uniforms[0])
        self._exact_rows[chunk] = exact_rows
        gradient.add(queries, softmax_gradients.rows, softmax_gradients.score_gradients, reg)
        gradient.add(
            form.compute_relation_gradient(heads, softmax_gradients.query_gradients),
            relation_rows,
            penalty=reg,
        )
        head_gradients = form.compute_head_gradient(relations, softmax_gradients.query_gradients)

        if weight := self._settings.relation_weight:
            # The score is linear in the relation too, so its gradient is the query for a relation.
            tails = self.table[tail_rows]
            queries, exact_rows = (
                form.compute_relation_gradient(heads, tails),
                relation_rows.reshape(-1, 1),
            )
            relation_loss, softmax_gradients = self.softmaxes[1].differentiate(
                queries, exact_rows, uniforms[1]
            )
            loss += weight * relation_loss
            gradient.add(
                queries, softmax_gradients.rows, weight * softmax_gradients.score_gradients
            )
            query_gradients = weight * softmax_gradients.query_gradients
            head_gradients += form.compute_head_gradient(query_gradients, tails)
            gradient.add(form.compute_queries(heads, query_gradients), tail_rows)
        gradient.add(head_gradients, head_rows, penalty=reg)
        return loss
