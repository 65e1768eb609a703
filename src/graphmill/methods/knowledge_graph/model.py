"""The base class of knowledge graph models: scoring, ranking, queries by name and saving."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

import numpy as np
lazy import pandas as pd

from graphmill.core.atomic import PathLike
from graphmill.core.errors import InputError
from graphmill.core.parameters import Parameters, drop_generator
from graphmill.core.threads import WorkerPool
from graphmill.data import storage
from graphmill.data.triples import PART_NAMES, Triples
from graphmill.evaluation.ranking import Ranker, Ranks, TailScorer
from graphmill.methods.knowledge_graph.lookup import NameResolver, to_label_columns, to_name_columns
from graphmill.methods.knowledge_graph.roles import RoleStatistics
from graphmill.methods.knowledge_graph.triple_search import NewTriples, SearchScope, TripleSearch


@dataclass(frozen=True)
class Answer:
    """An answer to a query. `known` names the split that has the triple, or is "" if new."""

    entity: str
    label: str
    score: float
    known: str = ""


class KnowledgeModel(Parameters, ABC):
    """After `fit`, `triples_` holds the data and its names, and `history_` the learning curve.

    Methods accept triples as (n, 3) names, or as the `train`, `valid` or `test` of any `Triples`.
    """

    stored_as: ClassVar[str]
    takes_checkpoint: ClassVar[bool] = False

    triples_: Triples
    history_: list[dict[str, float]]

    @abstractmethod
    def make_scorer(self) -> TailScorer:
        """Return the function that scores all entities as answers to a block of queries."""

    @abstractmethod
    def score_triples(self, facts: object) -> np.ndarray:
        """Return the score of each triple in `facts` for the query (head, relation, ?)."""

    @abstractmethod
    def compute_similarities(self, entity: int) -> np.ndarray:
        """Return every entity's similarity to the id `entity`; higher is more similar."""

    @abstractmethod
    def _get_fitted_state(self) -> dict[str, Any]:
        """Return what `fit` learned, by stored key."""

    @abstractmethod
    def _set_fitted_state(self, state: dict[str, Any]) -> None:
        """Invert `_get_fitted_state`."""

    def resolve_settings(self, triples: Triples) -> Parameters:
        """Return the validated parameters, with the defaults that depend on `triples`."""
        return self.get_validated_params()

    def rank_triples(self, facts: object = None, known: object = None) -> Ranks:
        """Rank the triples `facts`, by default the test set. `known` adds triples to the filter."""
        triples = self._get_triples()
        ids = triples.resolve_ids(triples.test if facts is None else facts)
        ranker = Ranker(triples, ids, None if known is None else triples.resolve_ids(known))
        with self._create_workers() as workers:
            return ranker.rank(self.make_scorer(), workers)

    def predict_tails(self, head: object, relation: object, n: int = 10) -> list[Answer]:
        """Return the top `n` answers to (head, relation, ?)."""
        return self._predict(head, relation, n, "tail")

    def predict_heads(self, relation: object, tail: object, n: int = 10) -> list[Answer]:
        """Return the top `n` answers to (?, relation, tail)."""
        return self._predict(tail, relation, n, "head")

    def neighbours(self, entity: object, n: int = 10) -> list[Answer]:
        """Return the `n` entities most similar to `entity`, excluding itself."""
        entity_id = NameResolver(self._get_triples()).resolve_entity(entity)
        is_other = np.arange(len(self.triples_.entities)) != entity_id
        return _select_top_answers(
            self.triples_, self.compute_similarities(entity_id), n, {}, is_other
        )

    def missing(self, n: int = 100, entity: object = None, relation: object = None) -> pd.DataFrame:
        """Return the top `n` new triples. The columns begin `head`, `relation`, `tail`, `score`.

        `entity` restricts them to triples with that head or tail, and `relation` to that relation.
        """
        new_triples = self.search_new_triples(n, entity, relation)
        return pd.DataFrame(tabulate_triples(self.triples_, new_triples, self))

    def search_new_triples(self, n: int, entity: object, relation: object) -> NewTriples:
        """Return the triples of `missing` as ids."""
        validate_answer_count(n)
        resolver = NameResolver(self._get_triples())
        entity_id = None if entity is None else resolver.resolve_entity(entity)
        relation_id = None if relation is None else resolver.resolve_relation(relation)
        return self.find_new_triples(SearchScope(n, entity_id, relation_id))

    def find_new_triples(self, scope: SearchScope) -> NewTriples:
        roles = RoleStatistics(self._get_triples())
        with self._create_workers() as workers:
            search = TripleSearch(roles, self.make_scorer(), workers, scope.excluded)
            return search.find_top_triples(scope)

    def score_new_triples(self, ids: np.ndarray) -> NewTriples:
        """Return the scores that the (n, 3) `ids` would have in the list of `missing`."""
        roles = RoleStatistics(self._get_triples())
        with self._create_workers() as workers:
            scores = TripleSearch(roles, self.make_scorer(), workers).score_triples(ids)
        return NewTriples(ids, scores, 1.0)

    def describe_triples(self, ids: np.ndarray) -> dict[str, np.ndarray]:
        """Return the columns that give the reasons for the (n, 3) `ids`, if the model has any."""
        return {}

    def tabulate_rules(self, per_relation: int | None = None) -> dict[str, np.ndarray]:
        """Return the columns of the model's rules, if it has any."""
        return {}

    def save(self, path: PathLike) -> None:
        """Save the model, its names and its known triples to `path`, for `load_model`."""
        stored_triples = self._get_triples().to_stored()
        parameters = drop_generator(self.validate_arguments(self.get_params()))
        del parameters["n_jobs"]  # the file is the same for any number of threads
        metadata = {"model": self.stored_as, "parameters": parameters}
        fitted_state = self._get_fitted_state() | {"history_": self.history_}
        storage.save(path, "model", metadata | fitted_state | stored_triples)

    def _create_workers(self) -> WorkerPool:
        return WorkerPool(self.get_params()["n_jobs"])

    def _get_triples(self) -> Triples:
        """Return `triples_`. Raise `InputError` if the model is not fitted."""
        if not hasattr(self, "triples_"):
            raise InputError(f"This {type(self).__name__} is not fitted. Call `fit` first.")
        return self.triples_

    def _predict(
        self, entity: object, relation: object, n: int, side: Literal["head", "tail"]
    ) -> list[Answer]:
        return answer_query(self._get_triples(), self.make_scorer(), entity, relation, n, side)


def tabulate_triples(
    triples: Triples, new_triples: NewTriples, model: KnowledgeModel | None
) -> dict[str, np.ndarray]:
    """Return the columns of names and `score`, then any labels, probabilities and reasons."""
    ids = new_triples.ids
    columns = to_name_columns(triples, ids) | {"score": new_triples.scores}
    columns |= to_label_columns(triples, ids)
    if new_triples.probabilities is not None:
        columns["probability"] = new_triples.probabilities
    return columns | (model.describe_triples(ids) if model else {})


def answer_query(
    triples: Triples,
    scorer: TailScorer,
    entity: object,
    relation: object,
    n: int,
    side: Literal["head", "tail"] = "tail",
) -> list[Answer]:
    """Return the top `n` entities for `side` of a triple whose other endpoint is `entity`."""
    resolver = NameResolver(triples)
    entity_id, relation_id = resolver.resolve_entity(entity), resolver.resolve_relation(relation)
    oriented_ids = triples.ids if side == "tail" else triples.ids[:, ::-1]
    known_splits: dict[int, str] = {}
    for row in np.flatnonzero(
        (oriented_ids[:, 0] == entity_id) & (oriented_ids[:, 1] == relation_id)
    ):
        known_splits.setdefault(oriented_ids[row, 2], PART_NAMES.get(triples.part[row], ""))
    query_relation = relation_id if side == "tail" else relation_id + len(triples.relations)
    scores = scorer(np.array([entity_id]), np.array([query_relation]))[0, : len(triples.entities)]
    return _select_top_answers(triples, scores, n, known_splits)


def validate_answer_count(n: int) -> None:
    if n < 1:
        raise InputError(f"n={n}: must be at least 1.")


def _select_top_answers(
    triples: Triples,
    scores: np.ndarray,
    n: int,
    known_splits: dict[int, str],
    allowed_mask: np.ndarray | None = None,
) -> list[Answer]:
    """Return the `n` highest-scoring entities within `allowed_mask`, in descending order."""
    validate_answer_count(n)
    order = np.argsort(-scores, kind="stable")
    if allowed_mask is not None:
        order = order[allowed_mask[order]]
    labels = NameResolver(triples).labels
    return [
        Answer(triples.entities[i], labels[i], float(scores[i]), known_splits.get(i, ""))
        for i in order[:n]
    ]
