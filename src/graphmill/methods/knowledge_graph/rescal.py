"""RESCAL (Nickel et al. 2011): each relation's adjacency matrix is factorised as A R Aᵀ."""

from typing import Self

import numpy as np

from graphmill.core.errors import InputError
from graphmill.core.progress import create_progress_bar
from graphmill.core.threads import WorkerPool
from graphmill.data.triples import Triples
from graphmill.evaluation.ranking import TailScorer
from graphmill.kernels.random import resolve_seed
from graphmill.methods.knowledge_graph.als import ALSIteration, build_slices
from graphmill.methods.knowledge_graph.parameters import RESCALParameters, RESCALSettings
from graphmill.methods.knowledge_graph.spectral import compute_leading_eigenvectors
from graphmill.methods.knowledge_graph.vector_model import VectorModel

# A penalty that suits a dense graph shrinks the model of a sparse graph to zero. Density is the
# number of triples per entity.
REG_PER_DENSITY, MAX_DEFAULT_REG = 0.125, 10.0
# `normalize_pairs` allocates an (entity_count, entity_count) matrix.
MAX_ENTITIES_TO_NORMALIZE = 5000


class RESCAL(RESCALParameters, VectorModel):
    """Minimises Σ ‖X − A R Aᵀ‖² + λ(‖A‖² + Σ ‖R‖²) and scores (h, r, t) as a_h R_r a_t."""

    stored_as = "RESCAL"

    def fit(self, triples: object) -> Self:
        """Fit to `Triples`, or to (n, 3) ids or names: head, relation, tail."""
        data = Triples.from_data(triples).require_train()
        settings = self.resolve_settings(data)
        entity_count, seed = len(data.entities), resolve_seed(settings.random_state)
        if settings.normalize_pairs and entity_count > MAX_ENTITIES_TO_NORMALIZE:
            raise InputError(
                f"normalize_pairs needs at most {MAX_ENTITIES_TO_NORMALIZE} entities, "
                f"but the data has {entity_count}."
            )
        train_ids = np.asarray(data.train)
        slices = build_slices(train_ids, len(data.relations))
        self.history_ = []
        with WorkerPool(settings.n_jobs) as workers:
            rank, previous_objective = min(settings.rank, entity_count), np.inf
            entities = compute_leading_eigenvectors(train_ids, entity_count, rank, seed, workers)
            for iteration in create_progress_bar(range(1, settings.max_iter + 1), "RESCAL"):
                objective, entities = ALSIteration(entities, settings.reg, workers).update_entities(
                    slices
                )
                self.history_.append({"iteration": iteration, "objective": objective})
                if abs(previous_objective - objective) < settings.tol * objective:
                    break
                previous_objective = objective
            final_iteration = ALSIteration(entities, settings.reg, workers)
            self.entity_embedding_, self.relation_embedding_ = (
                final_iteration.entities,
                final_iteration.solve_relations(slices),
            )
        self.triples_ = data
        return self

    def make_scorer(self) -> TailScorer:
        entities = self.entity_embedding_
        pair_norms = self._compute_pair_norms() if self.normalize_pairs else None

        def score(heads: np.ndarray, relations: np.ndarray) -> np.ndarray:
            scores = self._compute_queries(heads, relations) @ entities.T
            is_reversed = relations >= len(self.relation_embedding_)
            if pair_norms is not None:
                scores /= np.where(is_reversed[:, None], pair_norms.T[heads], pair_norms[heads])
            return scores

        return score

    def score_triples(self, facts: object) -> np.ndarray:
        """Return the score of each triple in `facts`; higher is more plausible."""
        scores = super().score_triples(facts)
        if self.normalize_pairs:
            heads, _, tails = self.triples_.resolve_ids(facts).T
            scores /= self._compute_pair_norms()[heads, tails]
        return scores

    def _score_ids(self, heads: np.ndarray, relations: np.ndarray, tails: np.ndarray) -> np.ndarray:
        return np.vecdot(self._compute_queries(heads, relations), self.entity_embedding_[tails])

    def resolve_settings(self, triples: Triples) -> RESCALSettings:
        density = len(triples.train) / len(triples.entities)
        defaults = {"reg": min(density * REG_PER_DENSITY, MAX_DEFAULT_REG)}
        return RESCALSettings.from_validated(self._fill_defaults(defaults))

    def _compute_queries(self, heads: np.ndarray, relations: np.ndarray) -> np.ndarray:
        """Return a_h R_r for each query, or a_h R_rᵀ where the relation id denotes an inverse."""
        queries, matrices = self.entity_embedding_[heads], self.relation_embedding_
        for relation in np.unique(relations):
            matrix, rows = matrices[relation % len(matrices)], relations == relation
            queries[rows] = queries[rows] @ (matrix.T if relation >= len(matrices) else matrix)
        return queries

    def _compute_pair_norms(self) -> np.ndarray:
        """Return the L2 norm over all relations of each (head, tail) pair's scores."""
        entities = self.entity_embedding_
        squares = sum((entities @ matrix @ entities.T) ** 2 for matrix in self.relation_embedding_)
        return np.maximum(np.sqrt(squares), 1e-150)
