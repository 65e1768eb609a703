"""Knowledge graph models as scikit-learn estimators. X is (n, 3) true triples, with no y."""

import numpy as np
from sklearn.utils.validation import check_is_fitted

from graphmill.core.atomic import PathLike
from graphmill.data.triples import Triples, as_triple_array, to_triple_names
from graphmill.estimators.base import EmbeddingMixin, Estimator
from graphmill.methods.knowledge_graph import complex as complex_module
from graphmill.methods.knowledge_graph import rescal, stored, transe
from graphmill.methods.knowledge_graph.model import KnowledgeModel
from graphmill.methods.knowledge_graph.vector_model import VectorModel
from graphmill.methods.triple_prediction import predictor


class KnowledgeEstimator(Estimator, KnowledgeModel):
    def score(self, X: object, y: None = None) -> float:
        """Return the filtered mean reciprocal rank of the triples X, as `GridSearchCV` needs.

        A triple with an entity or a relation that the model has not seen has reciprocal rank 0.
        """
        triples, test_triples = self._get_triples(), as_triple_array(X)
        rankable_rows = [
            row
            for row, (head, relation, tail) in enumerate(to_triple_names(test_triples))
            if head in triples.entities
            and relation in triples.relations
            and tail in triples.entities
        ]
        # If no triple is rankable, `rank_triples` raises an error that names the unknown item.
        ranks = self.rank_triples(
            test_triples[rankable_rows] if rankable_rows else test_triples
        ).filtered
        return float(np.mean(1 / ranks)) * len(rankable_rows) / len(test_triples)

    def _get_triples(self) -> Triples:
        check_is_fitted(self, "triples_")
        return super()._get_triples()


class VectorEstimator(EmbeddingMixin, KnowledgeEstimator, VectorModel):
    def compute_similarities(self, entity: int) -> np.ndarray:
        """Return the similarity of every entity to the id `entity`; higher is more similar."""
        check_is_fitted(self)
        return super().compute_similarities(entity)

    def transform(self, entities: object) -> np.ndarray:
        """Return the vectors of a list of entities."""
        # `set_output` wraps only the methods that the mixin's subclasses define.
        return super().transform(entities)

    def _select_samples(self, X: object) -> object:
        entities = self.triples_.entities
        return entities.tagged(np.arange(len(entities)))

    @property
    def _n_features_out(self) -> int:
        return self.entity_embedding_.shape[1]


class TriplePredictor(KnowledgeEstimator, predictor.TriplePredictor):
    """Complete a knowledge graph, with a probability and reasons for each triple.

    Path rules, rules with constants and ComplEx propose candidates, which boosted trees rank. The
    trees learn from the validation triples, or from a held-out tenth if there are none. Rules name
    no entity, so `update_graph` adds triples and entities without training.

    Parameters
    ----------
    {parameters}

    Attributes
    ----------
    rules_ : DataFrame
        The columns `relation`, `rule`, `support`, `cases` and `confidence`: the body of the rule
        holds in `cases` cases, and its head in `support` of those.
    triples_ : Triples
        The data, with its names.
    history_ : list of dict
        The embedding's loss in each epoch, and the validation metrics of some.

    References
    ----------
    Meilicke, Chekol, Ruffinelli and Stuckenschmidt (2019). Anytime bottom-up rule learning for
    knowledge graph completion.

    Galárraga, Teflioudi, Hose and Suchanek (2013). AMIE: association rule mining under incomplete
    evidence in ontological knowledge bases.

    Examples
    --------
    >>> from graphmill import TriplePredictor
    >>> triples = [[f"wife {i}", "married", f"husband {i}"] for i in range(20)]
    >>> triples += [[f"husband {i}", "married", f"wife {i}"] for i in range(20)]
    >>> model = TriplePredictor(embedding=None).fit(triples)
    >>> model.update_graph([["Ana", "married", "Bo"]]).predict_tails("Bo", "married")[0].entity
    'Ana'
    >>> model.explain_triples([["Bo", "married", "Ana"]]).reason[0]
    'Ana married Bo; true in 100% of 40 cases'
    """


class ComplEx(VectorEstimator, complex_module.ComplEx):
    """Complete a knowledge graph with complex vectors. It is the most accurate embedding here.

    The score of (h, r, t) is Re⟨h, r, t̄⟩, which can hold symmetric and one-way relations alike.
    Each relation has a reciprocal for head queries. Training minimises a softmax loss over sampled
    entities, plus λ Σ |z|³ over the three vectors of each triple. With validation triples, `fit`
    keeps the epoch with the best filtered mean reciprocal rank.

    Parameters
    ----------
    {parameters}

    Attributes
    ----------
    entity_embedding_ : ndarray of shape (entities, dim)
        The entities' vectors, in the order of ``triples_.entities``. Real and imaginary parts
        alternate, so ``.view(numpy.complex64)`` gives the complex numbers.
    relation_embedding_ : ndarray of shape (relations, dim)
        The relation vectors for tail queries.
    reverse_embedding_ : ndarray of shape (relations, dim)
        The reciprocal relation vectors for head queries.
    triples_ : Triples
        The data, with its names.
    history_ : list of dict
        The loss of each epoch, and the validation metrics of some.

    References
    ----------
    Trouillon, Welbl, Riedel, Gaussier and Bouchard (2016). Complex embeddings for simple link
    prediction.

    Lacroix, Usunier and Obozinski (2018). Canonical tensor decomposition for knowledge base
    completion.

    Chen, Minervini, Riedel and Stenetorp (2021). Relation prediction as an auxiliary training
    objective for improving multi-relational graph representations.

    Examples
    --------
    >>> from graphmill import ComplEx
    >>> triples = [[f"wife {i}", "married", f"husband {i}"] for i in range(20)]
    >>> triples += [[f"husband {i}", "married", f"wife {i}"] for i in range(19)]
    >>> model = ComplEx().fit(triples)
    >>> model.predict_tails("husband 19", "married")[0].entity
    'wife 19'
    """


class TransE(VectorEstimator, transe.TransE):
    """Complete a knowledge graph by modelling each relation as a translation of entity vectors.

    The score of (h, r, t) is −‖h + r − t‖. The default loss is the paper's; ``loss="softmax"`` is
    far more accurate. Parameters left at None follow the loss. With validation triples, `fit`
    keeps the epoch with the best filtered mean rank (margin) or mean reciprocal rank (softmax).

    Parameters
    ----------
    {parameters}

    Attributes
    ----------
    entity_embedding_ : ndarray of shape (entities, dim)
        The entities' vectors, in the order of ``triples_.entities``.
    relation_embedding_ : ndarray of shape (relations, dim)
        The translations from head to tail.
    reverse_embedding_ : ndarray of shape (relations, dim)
        The translations from tail to head.
    triples_ : Triples
        The data, with its names.
    history_ : list of dict
        The loss of each epoch, and the validation metrics of some.

    References
    ----------
    Bordes, Usunier, Garcia-Durán, Weston and Yakhnenko (2013). Translating embeddings for
    modeling multi-relational data.

    Examples
    --------
    >>> from graphmill import TransE
    >>> triples = [["Oslo", "in", "Norway"], ["Bergen", "in", "Norway"], ["Lund", "in", "Sweden"]]
    >>> model = TransE(loss="softmax", dim=8).fit(triples)
    >>> model.predict_tails("Lund", "in")[0].entity
    'Sweden'
    """


class RESCAL(VectorEstimator, rescal.RESCAL):
    """Complete a knowledge graph by factorising each relation's adjacency matrix X as A R Aᵀ.

    Alternating least squares minimises Σ ‖X − A R Aᵀ‖² + λ(‖A‖² + Σ ‖R‖²). The score of
    (h, r, t) is its entry of A R Aᵀ. It suits small, dense data, in which most absent triples
    are false.

    Parameters
    ----------
    {parameters}

    Attributes
    ----------
    entity_embedding_ : ndarray of shape (entities, rank)
        A, in the order of ``triples_.entities``.
    relation_embedding_ : ndarray of shape (relations, rank, rank)
        Each relation's R.
    triples_ : Triples
        The data, with its names.
    history_ : list of dict
        The objective after each iteration.

    References
    ----------
    Nickel, Tresp and Kriegel (2011). A three-way model for collective learning on
    multi-relational data.

    Examples
    --------
    >>> from graphmill import RESCAL
    >>> triples = [["Oslo", "in", "Norway"], ["Bergen", "in", "Norway"], ["Lund", "in", "Sweden"]]
    >>> model = RESCAL(rank=4, reg=0.001).fit(triples)
    >>> model.score_triples([["Lund", "in", "Sweden"], ["Lund", "in", "Norway"]]).round().tolist()
    [1.0, 0.0]
    """


def load_model(path: PathLike) -> KnowledgeModel:
    """Return the fitted model that `save` wrote to `path`."""
    return stored.load_model(path, (TriplePredictor, ComplEx, TransE, RESCAL))
