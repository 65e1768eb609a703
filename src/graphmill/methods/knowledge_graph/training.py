"""The epoch loop of gradient-trained models: validation, early stopping and checkpoints."""

from abc import abstractmethod
from typing import Protocol, Self

import numpy as np

from graphmill.core.atomic import PathLike
from graphmill.core.errors import InputError
from graphmill.core.progress import create_progress_bar
from graphmill.core.threads import WorkerPool
from graphmill.data.triples import Triples
from graphmill.evaluation.ranking import build_validation_ranker, compute_rank_metrics
from graphmill.kernels.random import resolve_seed
from graphmill.methods.knowledge_graph.checkpoint import Checkpoint, validate_checkpoint_path
from graphmill.methods.knowledge_graph.parameters import TrainingSettings
from graphmill.methods.knowledge_graph.vector_model import VectorModel

# Float32 scores lose their precision long before they overflow.
MAX_COORDINATE = 1e4


class Trainer(Protocol):
    """`state` holds every array that an epoch modifies, which is all that a checkpoint needs."""

    state: dict[str, np.ndarray]

    def run_epoch(self, epoch: int, workers: WorkerPool) -> float:
        """Train on every example once, and return the mean loss. Epochs count from 1."""

    def get_embeddings(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the entity vectors, and the relation vectors followed by their inverses."""


class TrainedModel[Settings: TrainingSettings](VectorModel):
    """A subclass has the parameters `epochs`, `validate_every` and `patience`, and a `Trainer`."""

    fitted_arrays = (*VectorModel.fitted_arrays, "reverse_embedding_")
    takes_checkpoint = True

    reverse_embedding_: np.ndarray

    @abstractmethod
    def resolve_settings(self, triples: Triples) -> Settings:
        """Return the validated parameters, with the defaults that depend on `triples`."""

    @abstractmethod
    def _create_trainer(self, settings: Settings, seed: int, triples: Triples) -> Trainer:
        """Return a trainer whose vectors are initialized from `seed`."""

    def _get_validation_error(self, metrics: dict[str, float]) -> float:
        """Return the value in `metrics` that epoch selection minimizes."""
        return -metrics["mrr"]

    def fit(self, triples: object, checkpoint: PathLike | None = None) -> Self:
        """Fit to `Triples`, or to (n, 3) ids or names: head, relation, tail.

        The state is saved periodically to the file `checkpoint`, and an interrupted fit resumes
        from it.
        """
        validate_checkpoint_path(checkpoint)
        data = Triples.from_data(triples).require_train()
        settings = self.resolve_settings(data)
        checkpoint_file = Checkpoint(checkpoint, settings, data)
        resumed = checkpoint_file.load()
        seed = resumed["seed"] if resumed else resolve_seed(settings.random_state)
        trainer = self._create_trainer(settings, seed, data)
        ranker = build_validation_ranker(data)
        self.history_ = []
        best_arrays = {}
        if resumed:
            self.history_ = resumed["history"]
            best_arrays = {name: resumed[name] for name in self.fitted_arrays if name in resumed}
            for name, table in trainer.state.items():
                table[:] = resumed[name]

        epochs = range(len(self.history_) + 1, settings.epochs + 1)
        with WorkerPool(settings.n_jobs) as workers:
            for epoch in create_progress_bar(epochs, type(self).__name__, unit="epoch"):
                record = {"epoch": epoch, "loss": trainer.run_epoch(epoch, workers)}
                self.history_.append(record)
                is_last = epoch == settings.epochs
                if is_last or epoch % settings.validate_every == 0 or np.isnan(record["loss"]):
                    self._set_embeddings(data, *trainer.get_embeddings())
                    if ranker:
                        record |= compute_rank_metrics(
                            ranker.rank(self.make_scorer(), workers).filtered
                        )
                    validations_since_best = self._count_validations_since_best()
                    if validations_since_best == 0:
                        best_arrays = {name: getattr(self, name) for name in self.fitted_arrays}
                    if validations_since_best >= settings.patience:
                        break
                checkpoint_file.save_if_due(
                    {"seed": seed, "history": self.history_} | trainer.state | best_arrays
                )
        vars(self).update(best_arrays)
        checkpoint_file.remove()
        return self

    def _stack_relation_embeddings(self) -> np.ndarray:
        """Return the relation vectors, followed by the inverse relations' vectors."""
        return np.concatenate([self.relation_embedding_, self.reverse_embedding_])

    def _set_embeddings(
        self, triples: Triples, entities: np.ndarray, relations: np.ndarray
    ) -> None:
        """Copy the vectors to the fitted attributes. Raise `InputError` if training diverged."""
        for table in (entities, relations):
            if not max(table.max(), -table.min()) < MAX_COORDINATE:
                raise InputError(f"{type(self).__name__} diverged. Lower `learning_rate`.")
        self.triples_, self.entity_embedding_ = triples, entities.copy()
        self.relation_embedding_, self.reverse_embedding_ = np.split(relations.copy(), 2)

    def _count_validations_since_best(self) -> int:
        errors = [self._get_validation_error(record) for record in self.history_ if "mrr" in record]
        if not errors:
            return 0
        return len(errors) - 1 - int(np.argmin(errors))
