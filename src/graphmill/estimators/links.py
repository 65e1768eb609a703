"""Link prediction as a scikit-learn estimator."""

from typing import Self

from sklearn.utils.validation import check_is_fitted

from graphmill.core.atomic import PathLike
from graphmill.core.errors import InputError
from graphmill.data import storage
from graphmill.estimators.base import Estimator
from graphmill.methods.link_prediction import predictor
from graphmill.methods.link_prediction.edge_set import EdgeSet
from graphmill.methods.link_prediction.scorer import STORED_TYPE


class LinkPredictor(Estimator, predictor.LinkPredictor):
    """Predict the missing links of a graph.

    It holds out some edges, and trains boosted trees to separate them from non-edges by common
    neighbours, walks, degrees, and any weights, directions, times and node attributes. A score
    estimates the probability that the pair is an edge, assuming that a tenth of all edges are
    missing. Existing edges score 1. Loops, and pairs within one side of a bipartite graph, score 0.

    Parameters
    ----------
    {parameters}

    Attributes
    ----------
    network_ : EdgeSet
        The distinct edges of the training graph.
    trees_ : BoostedTrees
        The boosted trees.

    References
    ----------
    Ghasemian, Hosseinmardi, Galstyan, Airoldi and Clauset (2020). Stacking models for nearly
    optimal link prediction in complex networks.

    Examples
    --------
    Four cliques, of which one lacks an edge:

    >>> import numpy as np
    >>> from graphmill import LinkPredictor
    >>> cliques = np.kron(np.eye(4), np.ones((5, 5)))
    >>> cliques[0, 1] = cliques[1, 0] = 0
    >>> model = LinkPredictor().fit(cliques)
    >>> model.missing(1)[["source", "target", "reason"]].values.tolist()
    [[0, 1, '3 shared neighbours: 2, 3 and 4']]
    >>> model.score_pairs([(0, 1), (0, 19)]).round().tolist()
    [1.0, 0.0]
    """

    @classmethod
    def load(cls, path: PathLike) -> Self:
        """Return the fitted model that `save` wrote to `path`."""
        stored = storage.load(path, STORED_TYPE)
        if stored["scorer"] != cls.stored_as:
            raise InputError(f"{path}: holds a model of {stored['scorer']}, not a LinkPredictor.")
        return cls().restore(stored)

    def _get_fitted_edge_set(self) -> EdgeSet:
        check_is_fitted(self, "trees_")
        return super()._get_fitted_edge_set()
