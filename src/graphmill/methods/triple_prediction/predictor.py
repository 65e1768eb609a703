"""`TriplePredictor`: mined rules and ComplEx propose candidates, and boosted trees rank them."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
lazy import pandas as pd

from graphmill.core.atomic import PathLike
from graphmill.core.threads import WorkerPool
from graphmill.data.triple_updates import merge_triples
from graphmill.data.triples import TEST, VALID, Triples
from graphmill.evaluation.splits import create_split_rng, order_removable_triples
from graphmill.kernels.random import resolve_seed
from graphmill.methods.knowledge_graph.checkpoint import validate_checkpoint_path
from graphmill.methods.knowledge_graph.model import KnowledgeModel
from graphmill.methods.knowledge_graph.triple_search import NewTriples, SearchScope
from graphmill.methods.triple_prediction import explanations, search, stored
from graphmill.methods.triple_prediction.candidates import CandidateGenerator
from graphmill.methods.triple_prediction.embedding import ResumableComplEx, Vectors, align_vectors
from graphmill.methods.triple_prediction.index import TripleIndex
from graphmill.methods.triple_prediction.mining import PathRules, mine_path_rules
from graphmill.methods.triple_prediction.parameters import TriplePredictorParameters
from graphmill.methods.triple_prediction.scorer import QueryScorer, RankingModels
from graphmill.methods.triple_prediction.training import fit_ranking_models

HELD_OUT_FRACTION, MAX_HELD_OUT_COUNT = 0.1, 15_000


class TriplePredictor(TriplePredictorParameters, KnowledgeModel):
    stored_as = "TriplePredictor"
    takes_checkpoint = True

    _rules: PathRules
    _vectors: Vectors | None
    _models: RankingModels
    _scorer: QueryScorer | None = None

    def fit(self, triples: object, checkpoint: PathLike | None = None) -> Self:
        """Fit to `Triples`, or to (n, 3) ids or names: head, relation, tail.

        The embedding's state is saved periodically to the file `checkpoint`, and an interrupted
        fit resumes from it.
        """
        validate_checkpoint_path(checkpoint)
        data = Triples.from_data(triples).require_train()
        settings = self.get_validated_params()
        seed = resolve_seed(settings.random_state)
        split = data.drop_test()
        has_validation = len(split.valid) > 0
        embedding, vectors = None, None
        if not has_validation:
            split = _hold_out_triples(split, seed)
        if settings.embedding:
            embedding = ResumableComplEx(random_state=seed, n_jobs=settings.n_jobs)
            # Fine-tuning continues from the last epoch, so none is selected.
            embedding.fit(
                split if has_validation else split.select_rows(split.part != VALID), checkpoint
            )
            vectors = embedding.get_vectors()
        with WorkerPool(settings.n_jobs) as workers:
            rules = mine_path_rules(TripleIndex.from_triples(split), seed, workers)
            generator = CandidateGenerator(split, rules, vectors)
            models = fit_ranking_models(generator, embedding is not None, seed, workers)
            if len(split.train) < len(data.train):
                rules = mine_path_rules(TripleIndex.from_triples(data), seed, workers)
                if embedding:
                    embedding.fine_tune(data.drop_test(), seed + 1, workers)
                    vectors = embedding.get_vectors()
        self.triples_, self.history_ = data, embedding.history_ if embedding else []
        self._rules, self._vectors, self._models, self._scorer = rules, vectors, models, None
        return self

    def update_graph(self, new_triples: object, replace: bool = False) -> Self:
        """Add `new_triples` to the graph, or with `replace` make them the graph, without training.

        They are `Triples`, whose parts are kept, or (n, 3) names. Names may be new.
        """
        previous = self._get_triples()
        self.triples_ = merge_triples(previous, new_triples, replace)
        self._rules = self._rules.add_relations(len(self.triples_.relations))
        if self._vectors is not None:
            self._vectors = align_vectors(self._vectors, previous, self.triples_)
        self._scorer = None
        return self

    def make_scorer(self) -> QueryScorer:
        if self._scorer is None:
            generator = CandidateGenerator(self._get_triples(), self._rules, self._vectors)
            self._scorer = QueryScorer(generator, self._models)
        return self._scorer

    def score_triples(self, facts: object) -> np.ndarray:
        """Return the probability of each triple in `facts`, as an answer to (head, relation, ?)."""
        ids = self._get_triples().resolve_ids(facts)
        with self._create_workers() as workers:
            return self.make_scorer().score_rows(ids, workers)[0]

    def predict_proba(self, rows: object) -> np.ndarray:
        """Return (n, 2): the probabilities that each triple in `rows` is false, and true.

        They assume that (head, relation, ?) is asked because it probably lacks an answer.
        """
        probabilities = self.score_triples(rows)
        return np.column_stack([1 - probabilities, probabilities])

    def explain_triples(self, rows: object, n: int = 3) -> pd.DataFrame:
        """Return the best `n` rules for each triple in `rows`, with the paths that fire them."""
        ids = self._get_triples().resolve_ids(rows)
        with self._create_workers() as workers:
            return pd.DataFrame(self._create_explainer().tabulate_reasons(ids, n, workers))

    @property
    def rules_(self) -> pd.DataFrame:
        return pd.DataFrame(self.tabulate_rules())

    def tabulate_rules(self, per_relation: int | None = None) -> dict[str, np.ndarray]:
        """Return the columns of `rules_`, with the best `per_relation` rules of each relation."""
        return self._create_explainer().tabulate_rules(per_relation)

    def compute_similarities(self, entity: int) -> np.ndarray:
        """Return the cosine of each entity's triples with those of `entity`, weighted by rarity."""
        return self.make_scorer().generator.index.compute_similarities(entity)

    def find_new_triples(self, scope: SearchScope) -> NewTriples:
        triples = self._get_triples()
        excluded = triples.ids[np.isin(triples.part, (VALID, TEST))]
        if scope.excluded is not None:
            excluded = np.concatenate([excluded, scope.excluded])
        with self._create_workers() as workers:
            return search.search_new_triples(self.make_scorer(), scope, excluded, workers)

    def score_new_triples(self, ids: np.ndarray) -> NewTriples:
        with self._create_workers() as workers:
            scores, probabilities = search.score_new_triples(self.make_scorer(), ids, workers)
        return NewTriples(ids, scores, 1.0, probabilities)

    def describe_triples(self, ids: np.ndarray) -> dict[str, np.ndarray]:
        with self._create_workers() as workers:
            return self._create_explainer().summarize_reasons(ids, workers)

    def _create_explainer(self) -> explanations.Explainer:
        generator = self.make_scorer().generator
        return explanations.Explainer(self.triples_, generator.index, self._rules, self._vectors)

    def _get_fitted_state(self) -> dict[str, Any]:
        return stored.pack_state(self._rules, self._vectors, self._models)

    def _set_fitted_state(self, state: dict[str, Any]) -> None:
        role_count = 2 * len(self.triples_.relations)
        self._rules, self._vectors, self._models = stored.unpack_state(state, role_count)

    def __getstate__(self) -> dict[str, Any]:
        # The scorer is a cache, and has buffers for each thread.
        return vars(self) | {"_scorer": None} if "_scorer" in vars(self) else vars(self).copy()


def _hold_out_triples(triples: Triples, seed: int) -> Triples:
    """Return `triples`, with some training triples turned into validation triples."""
    count = min(round(HELD_OUT_FRACTION * len(triples.train)), MAX_HELD_OUT_COUNT)
    part = triples.part.copy()
    part[order_removable_triples(triples, create_split_rng(seed + 1))[:count]] = VALID
    return replace(triples, part=part).drop_held_out_duplicates()
