"""The part of `TriplePredictor` that ComplEx provides: vectors, candidates and features."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from graphmill.core.threads import WorkerPool
from graphmill.data.triples import Triples
from graphmill.methods.knowledge_graph.bilinear import BilinearTrainer
from graphmill.methods.knowledge_graph.complex import ComplEx
from graphmill.methods.knowledge_graph.parameters import ComplExSettings
from graphmill.methods.triple_prediction.index import invert_roles

EMBEDDING_CANDIDATE_COUNT = 48
# Held-out triples join the vectors in further training, of this fraction of the epochs.
FINE_TUNING_FRACTION = 0.2
# The features, with the coefficients that the linear model has before any training.
EMBEDDING_PRIORS = {
    "log_softmax": 0.5,
    "reverse_score": 0.0,
    "score": 0.0,
    "log_softmax_with_known": 0.0,
    "score_gap": 0.0,
    "top_log_softmax": 0.0,
    "log_rank": 0.0,
    "cosine": 0.0,
    "candidate_norm": 0.0,
}


class Vectors(NamedTuple):
    """ComplEx's vectors of the entities and of the roles. One that was not trained is zero."""

    entities: np.ndarray
    roles: np.ndarray


def align_vectors(vectors: Vectors, previous: Triples, triples: Triples) -> Vectors:
    """Return the `vectors` of `previous` in the order of `triples`, with zeros for new names."""
    is_known = np.array([name in previous.entities for name in triples.entities.texts])
    entities = np.zeros((len(is_known), vectors.entities.shape[1]), np.float32)
    entities[is_known] = vectors.entities[previous.entities.get_ids(triples.entities[is_known])]
    padding = (0, len(triples.relations) - len(previous.relations)), (0, 0)
    return Vectors(
        entities, np.vstack([np.pad(half, padding) for half in np.split(vectors.roles, 2)])
    )


class ResumableComplEx(ComplEx):
    """Default ComplEx, which keeps its optimizer's state so that it can train on more triples."""

    def _create_trainer(
        self, settings: ComplExSettings, seed: int, triples: Triples
    ) -> BilinearTrainer:
        self._trainer = BilinearTrainer(self.form, settings, seed, triples)
        return self._trainer

    def fine_tune(self, triples: Triples, seed: int, workers: WorkerPool) -> None:
        """Continue training on `triples`, which have the names of those fitted."""
        settings, state = self.resolve_settings(self.triples_), self._trainer.state
        settings = replace(settings, epochs=max(round(FINE_TUNING_FRACTION * settings.epochs), 1))
        trainer = self._create_trainer(settings, seed, triples)
        for name in ("table", "squared_gradients"):
            trainer.state[name][:] = state[name]
        for epoch in range(1, settings.epochs + 1):
            trainer.run_epoch(epoch, workers)
        self._set_embeddings(triples, *trainer.get_embeddings())

    def get_vectors(self) -> Vectors:
        train = np.asarray(self.triples_.train)
        entities, roles = self.entity_embedding_, self._stack_relation_embeddings()
        has_entity = np.bincount(train[:, ::2].ravel(), minlength=len(entities)) > 0
        has_relation = np.bincount(train[:, 1], minlength=len(roles) // 2) > 0
        return Vectors(entities * has_entity[:, None], roles * np.tile(has_relation, 2)[:, None])


class EmbeddingFeatures:
    def __init__(self, vectors: Vectors) -> None:
        self._entities, self._roles = vectors
        self._norms = np.sqrt(np.vecdot(self._entities, self._entities))
        self.has_entity, self._has_role = self._norms > 0, self._roles.any(axis=1)

    def can_score(self, heads: np.ndarray, roles: np.ndarray) -> np.ndarray:
        return self.has_entity[heads] & self._has_role[roles]

    def compute_scores(self, heads: np.ndarray, roles: np.ndarray) -> np.ndarray:
        """Return the (queries, entities) scores."""
        queries = ComplEx.form.compute_queries(self._entities[heads], self._roles[roles])
        return queries @ self._entities.T

    def fill_features(
        self,
        heads: np.ndarray,
        roles: np.ndarray,
        candidates: np.ndarray,
        scores: np.ndarray,
        log_sums: tuple[np.ndarray, np.ndarray],
        output: np.ndarray,
    ) -> None:
        """Write the features of `candidates`, whose `scores` have the same shape, to `output`.

        `log_sums` are each query's log-sum-exp of the scores: of its new answers, and of all.
        """
        head_vectors = self._entities[heads]
        inverse_roles = self._roles[invert_roles(roles, len(self._roles) // 2)]
        reverse_queries = ComplEx.form.compute_head_gradient(inverse_roles, head_vectors)
        reverse_scores, products = np.empty((2, *candidates.shape), np.float32)
        pairs = np.stack([reverse_queries, head_vectors], axis=1)
        for query, entities in enumerate(candidates):
            reverse_scores[query], products[query] = pairs[query] @ self._entities[entities].T
        present_scores = np.where(candidates >= 0, scores, scores.min())
        top_scores = present_scores.max(axis=1, keepdims=True)
        norms = self._norms[candidates]
        features = {
            "log_softmax": scores - log_sums[0],
            "reverse_score": reverse_scores,
            "score": scores,
            "log_softmax_with_known": scores - log_sums[1],
            "score_gap": scores - top_scores,
            "top_log_softmax": top_scores - log_sums[0],
            "log_rank": np.log1p(np.argsort(-present_scores, kind="stable").argsort()),
            "cosine": products / (norms * self._norms[heads, None] + 1e-9),
            "candidate_norm": norms,
        }
        for row, name in zip(output, EMBEDDING_PRIORS, strict=True):
            row[:] = features[name]
