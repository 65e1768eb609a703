"""A common interface to fitted triple scorers, built-in or custom."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from graphmill.contracts import TripleScorer
from graphmill.core.errors import InputError
from graphmill.core.importing import is_custom_method
from graphmill.core.parameters import Arguments
from graphmill.core.threads import WorkerPool
from graphmill.data import storage
from graphmill.data.triples import Triples
from graphmill.evaluation.ranking import Ranker, Ranks, TailScorer, build_validation_ranker
from graphmill.evaluation.tuning import search_grid
from graphmill.io.outputs import Outputs, Writer
from graphmill.io.table_writer import Row, to_columns
from graphmill.methods.knowledge_graph.model import KnowledgeModel, answer_query, tabulate_triples
from graphmill.methods.knowledge_graph.roles import RoleStatistics
from graphmill.methods.knowledge_graph.triple_search import NewTriples, SearchScope, TripleSearch
from graphmill.tasks.configured_method import ConfiguredMethod

TRIPLES_PER_CALL = 1 << 18
# Lower bound on the cost of scoring triple by triple, relative to a matrix product.
PER_TRIPLE_SLOWDOWN = 30


@dataclass
class FittedScorer:
    """A fitted `model` and its input `triples`, which never include test triples."""

    method: ConfiguredMethod
    model: TripleScorer
    triples: Triples

    @classmethod
    def fit(
        cls,
        method: ConfiguredMethod,
        triples: Triples,
        overrides: Arguments,
        checkpoint: Path | None = None,
    ) -> FittedScorer:
        """Build `method` with `overrides`, and fit it to `triples` without the test triples.

        A custom model gets a copy, since it may modify its input.
        """
        model, train_data = method.build(**overrides), triples.drop_test().require_train()
        model_input = deepcopy(train_data) if is_custom_method(method.method) else train_data
        if getattr(model, "takes_checkpoint", False):
            model.fit(model_input, checkpoint=checkpoint)
        else:
            model.fit(model_input)
        return cls(method, model, train_data)

    @property
    def _builtin_model(self) -> KnowledgeModel | None:
        if isinstance(self.model, KnowledgeModel) and not is_custom_method(self.method.method):
            return self.model
        return None

    @property
    def is_calibrated(self) -> bool:
        """Whether the scores are probabilities."""
        return hasattr(self._builtin_model, "predict_proba")

    def score_triples(self, ids: np.ndarray) -> np.ndarray:
        """Return the validated scores of the (n, 3) `ids`, computed in blocks."""
        scores = np.empty(len(ids))
        for start in range(0, len(ids), TRIPLES_PER_CALL):
            block = slice(start, start + TRIPLES_PER_CALL)
            block_ids = self.triples.tagged(ids[block].copy())
            raw_scores = self.model.score_triples(block_ids)
            scores[block] = self.method.validate_array(raw_scores, "score_triples", len(block_ids))
        return scores

    def make_scorer(self) -> TailScorer:
        return self._builtin_model.make_scorer() if self._builtin_model else self._score_all_answers

    def create_workers(self) -> WorkerPool:
        """Return a thread pool. A custom model gets one thread: it may not be thread-safe."""
        return WorkerPool(self.method.threads if self._builtin_model else 1)

    def rank(self, ranker: Ranker, scorer: TailScorer | None = None) -> Ranks:
        with self.create_workers() as workers:
            return ranker.rank(scorer or self.make_scorer(), workers)

    def compute_validation_mrr(self) -> float | None:
        """Return the filtered MRR on the validation triples, or None if there are none."""
        ranker = build_validation_ranker(self.triples)
        return float(np.mean(1 / self.rank(ranker).filtered)) if ranker else None

    def switch_graph(self, graph: Triples) -> FittedScorer:
        """Return the scorer for the training triples of `graph`, to which it was not fitted."""
        if not hasattr(self.model, "update_graph"):
            raise InputError(
                f"The data set has a `test_graph`, but {self.method.method} has no `update_graph`, "
                "so it cannot score new entities. Use the method `triples`."
            )
        triples = graph.drop_test()
        self.model.update_graph(triples, replace=True)
        return FittedScorer(self.method, self.model, triples)

    def search_new_triples(self, scope: SearchScope) -> NewTriples:
        """Return the top new triples. A custom model gets a smaller budget of scores."""
        if model := self._builtin_model:
            return model.find_new_triples(scope)
        with self.create_workers() as workers:
            search = TripleSearch(
                RoleStatistics(self.triples), self.make_scorer(), workers, scope.excluded
            )
            return search.find_top_triples(
                scope._replace(budget=scope.budget // PER_TRIPLE_SLOWDOWN)
            )

    def tabulate_triples(self, new_triples: NewTriples) -> dict[str, np.ndarray]:
        return tabulate_triples(self.triples, new_triples, self._builtin_model)

    def tabulate_rules(self, per_relation: int) -> dict[str, np.ndarray]:
        """Return the best `per_relation` rules of each relation, if the model has rules."""
        model = self._builtin_model
        return (model and model.tabulate_rules(per_relation)) or {"relation": np.empty(0, object)}

    def get_outputs(
        self, triples: Triples, queries: Sequence[Sequence[str]], best_params: Arguments
    ) -> Outputs:
        """Return the outputs `model` (saved with `triples`), `parameters`, `history`, `answers`."""
        # Only pickle could store a custom model, so its file holds just the class name.
        save_model: Writer = partial(
            storage.save, kind="model", contents={"model": self.method.method}
        )
        if model := self._builtin_model:
            resolved = vars(model.resolve_settings(self.triples))
            best_params = {name: resolved[name] for name in self.method.parameters} | best_params
            model.triples_, save_model = triples, model.save
        history = self.model.history_ if isinstance(self.model, KnowledgeModel) else []
        with self.create_workers():
            answers = [
                {"head": head, "relation": relation} | vars(answer)
                for head, relation in queries
                for answer in answer_query(triples, self.make_scorer(), head, relation, 10)
            ]
        return {
            "model": save_model,
            "parameters": self.method.describe_parameters(best_params),
            "history": to_columns(history, [] if history else ["epoch"]),
            "answers": to_columns(answers, ["head"]),
        }

    def _score_all_answers(self, heads: np.ndarray, relations: np.ndarray) -> np.ndarray:
        """Return (query_count, entity_count) scores through the model's `score_triples`."""
        entity_count, relation_count = len(self.triples.entities), len(self.triples.relations)
        ids = np.empty((len(heads), entity_count, 3), np.int32)
        ids[..., 0] = heads[:, None]
        ids[..., 1] = relations[:, None] % relation_count
        ids[..., 2] = np.arange(entity_count)
        ids[relations >= relation_count] = ids[relations >= relation_count, :, ::-1]
        return self.score_triples(ids.reshape(-1, 3)).reshape(len(heads), entity_count)


def tune_parameters(method: ConfiguredMethod, triples: Triples) -> tuple[Arguments, list[Row]]:
    """Return the parameters in `method.tune` with the best validation MRR, and the tuning rows."""
    if method.tune and len(triples.valid) == 0:
        raise InputError("`tune` needs validation triples, but the split has none.")
    return search_grid(
        method.tune,
        lambda params: FittedScorer.fit(method, triples, params).compute_validation_mrr() or 0.0,
    )
