"""The base class of the knowledge graph models that have a vector for each entity."""

from abc import abstractmethod
from typing import Any, ClassVar

import numpy as np

from graphmill.core.parameters import Arguments
from graphmill.data.embedding import Embedding
from graphmill.methods.knowledge_graph.model import KnowledgeModel

TRIPLES_PER_BLOCK = 16_384


class VectorModel(KnowledgeModel):
    fitted_arrays: ClassVar[tuple[str, ...]] = ("entity_embedding_", "relation_embedding_")

    entity_embedding_: np.ndarray
    relation_embedding_: np.ndarray

    @abstractmethod
    def _score_ids(self, heads: np.ndarray, relations: np.ndarray, tails: np.ndarray) -> np.ndarray:
        """Return the score of each triple of ids."""

    def _fill_defaults(self, defaults: Arguments) -> Arguments:
        """Return the validated parameters, with `defaults` in place of those that are None."""
        values = self.validate_arguments(self.get_params())
        return values | {name: value for name, value in defaults.items() if values[name] is None}

    def compute_similarities(self, entity: int) -> np.ndarray:
        """Return every entity's similarity to the id `entity`; higher is more similar."""
        vectors = self.entity_embedding_
        norms = np.maximum(np.linalg.norm(vectors, axis=1), np.finfo(vectors.dtype).tiny ** 0.5)
        return vectors @ vectors[entity] / norms / norms[entity]

    def score_triples(self, facts: object) -> np.ndarray:
        """Return the score of each triple in `facts` for the query (head, relation, ?)."""
        ids = self._get_triples().resolve_ids(facts)
        scores = np.empty(len(ids))
        for start in range(0, len(ids), TRIPLES_PER_BLOCK):
            block = slice(start, start + TRIPLES_PER_BLOCK)
            scores[block] = self._score_ids(*ids[block].T)
        return scores

    def transform(self, entities: object) -> np.ndarray:
        """Return the embeddings of `entities`, one row each."""
        ids = self._get_triples().entities.resolve(entities, "entity")
        return self.entity_embedding_[ids]

    def named(self) -> Embedding:
        """Return the entity vectors and their names as an `Embedding`, which can be exported."""
        return Embedding(self._get_triples().entities, self.entity_embedding_)

    def _get_fitted_state(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.fitted_arrays}

    def _set_fitted_state(self, state: dict[str, Any]) -> None:
        vars(self).update({name: state[name] for name in self.fitted_arrays})
