"""TransE (Bordes et al. 2013): a relation moves the head's vector close to the tail's."""

import numpy as np

from graphmill.data.triples import Triples
from graphmill.evaluation.ranking import TailScorer
from graphmill.methods.knowledge_graph.distances import EntityPanels
from graphmill.methods.knowledge_graph.parameters import TransEParameters, TransESettings
from graphmill.methods.knowledge_graph.training import TrainedModel, Trainer
from graphmill.methods.knowledge_graph.transe_training import MarginTrainer, SoftmaxTrainer


class TransE(TransEParameters, TrainedModel[TransESettings]):
    """Scores (h, r, t) as −‖h + r − t‖."""

    stored_as = "TransE"

    def make_scorer(self) -> TailScorer:
        entities, translations = self.entity_embedding_, self._stack_relation_embeddings()
        panels = EntityPanels(entities, self.resolve_settings(self.triples_).norm)
        return lambda heads, relations: panels.compute_scores(
            entities[heads] + translations[relations]
        )

    def compute_similarities(self, entity: int) -> np.ndarray:
        differences = self.entity_embedding_ - self.entity_embedding_[entity]
        return -np.linalg.norm(differences, ord=self.get_validated_params().norm, axis=1)

    def _score_ids(self, heads: np.ndarray, relations: np.ndarray, tails: np.ndarray) -> np.ndarray:
        translated = self.entity_embedding_[heads] + self.relation_embedding_[relations]
        differences = translated - self.entity_embedding_[tails]
        return -np.linalg.norm(differences, ord=self.get_validated_params().norm, axis=1)

    def resolve_settings(self, triples: Triples) -> TransESettings:
        return TransESettings.from_validated(self.validate_arguments(self.get_params()))

    def _create_trainer(self, settings: TransESettings, seed: int, triples: Triples) -> Trainer:
        if settings.loss == "margin":
            return MarginTrainer(settings, seed, triples)
        return SoftmaxTrainer(settings, seed, triples)

    def _get_validation_error(self, metrics: dict[str, float]) -> float:
        # The paper chooses its epoch by the mean rank.
        return metrics["mean_rank"] if self.loss == "margin" else -metrics["mrr"]
