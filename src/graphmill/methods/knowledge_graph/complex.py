"""ComplEx (Trouillon et al. 2016), with N3 and reciprocal relations (Lacroix et al. 2018)."""

import numpy as np

from graphmill.data.triples import Triples
from graphmill.evaluation.ranking import TailScorer
from graphmill.methods.knowledge_graph.bilinear import BilinearTrainer
from graphmill.methods.knowledge_graph.parameters import (
    ComplExParameters,
    ComplExSettings,
    compute_complex_defaults,
)
from graphmill.methods.knowledge_graph.training import TrainedModel, Trainer


class ComplexProduct:
    """Re⟨h, r, t̄⟩, where each pair of coordinates is a real and an imaginary part."""

    def compute_queries(self, heads: np.ndarray, relations: np.ndarray) -> np.ndarray:
        return (heads.view(np.complex64) * relations.view(np.complex64)).view(np.float32)

    def compute_head_gradient(self, relations: np.ndarray, tails: np.ndarray) -> np.ndarray:
        product = relations.view(np.complex64).conj()
        product *= tails.view(np.complex64)
        return product.view(np.float32)

    def compute_relation_gradient(self, heads: np.ndarray, tails: np.ndarray) -> np.ndarray:
        return self.compute_head_gradient(heads, tails)


class ComplEx(ComplExParameters, TrainedModel[ComplExSettings]):
    stored_as = "ComplEx"
    form = ComplexProduct()

    def make_scorer(self) -> TailScorer:
        entities, relation_vectors = self.entity_embedding_, self._stack_relation_embeddings()
        return lambda heads, relations: (
            self.form.compute_queries(entities[heads], relation_vectors[relations]) @ entities.T
        )

    def _score_ids(self, heads: np.ndarray, relations: np.ndarray, tails: np.ndarray) -> np.ndarray:
        entities = self.entity_embedding_
        queries = self.form.compute_queries(entities[heads], self.relation_embedding_[relations])
        return np.vecdot(queries, entities[tails])

    def resolve_settings(self, triples: Triples) -> ComplExSettings:
        defaults = compute_complex_defaults(len(triples.train), len(triples.entities))
        return ComplExSettings.from_validated(self._fill_defaults(defaults))

    def _create_trainer(self, settings: ComplExSettings, seed: int, triples: Triples) -> Trainer:
        return BilinearTrainer(self.form, settings, seed, triples)
