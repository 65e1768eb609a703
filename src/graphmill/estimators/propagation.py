"""Label propagation as scikit-learn estimators. The graph is a parameter, and X lists nodes."""

from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from graphmill.estimators.base import ClassifierMixin, Estimator, RegressorMixin
from graphmill.methods.propagation import auto, camlp, hmn, lgc, mad, omni, parw, regression
from graphmill.methods.propagation.base import GraphMethod

CLASSIFIER_ATTRIBUTES = """classes_ : ndarray of shape (classes,)
    The classes, in the order of the columns of `predict_proba`.
probabilities_ : ndarray of shape (nodes, classes)
    The class probabilities of every node of the graph.
unreached_ : ndarray of shape (nodes,)
    Mask of the nodes that no label reaches."""


class GraphEstimator(Estimator, GraphMethod):
    """The line `{fitted}` in a subclass's docstring becomes `CLASSIFIER_ATTRIBUTES`."""

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if cls.__doc__:
            cls.__doc__ = cls.__doc__.replace("{fitted}", CLASSIFIER_ATTRIBUTES)

    def _resolve_node_ids(self, X: object) -> np.ndarray:
        check_is_fitted(self)
        return super()._resolve_node_ids(X)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.one_d_array = tags.input_tags.string = True
        return tags


class HMN(ClassifierMixin, GraphEstimator, hmn.HMN):
    """Classify nodes by harmonic functions, where neighbours tend to share a class.

    Each unlabelled node takes the weighted mean of its neighbours, and the labels stay fixed.

    Parameters
    ----------
    {parameters}

    Attributes
    ----------
    {fitted}
    scores_ : ndarray of shape (nodes, classes)
        The fixed point F, before any normalisation.

    References
    ----------
    Zhu, Ghahramani and Lafferty (2003). Semi-supervised learning using Gaussian fields and
    harmonic functions. ICML.

    Examples
    --------
    >>> import numpy as np
    >>> from graphmill import HMN
    >>> path = np.eye(6, k=1) + np.eye(6, k=-1)
    >>> HMN(path).fit([0, 5], ["left", "right"]).predict([1, 4]).tolist()
    ['left', 'right']
    """


class LGC(ClassifierMixin, GraphEstimator, lgc.LGC):
    """Classify nodes by local and global consistency, where neighbours tend to share a class.

    The scores are F = (1 − α)(I − α D^-½ W D^-½)⁻¹ Y.

    Parameters
    ----------
    {parameters}

    Attributes
    ----------
    {fitted}
    scores_ : ndarray of shape (nodes, classes)
        The fixed point F, before any normalisation.

    References
    ----------
    Zhou, Bousquet, Lal, Weston and Schölkopf (2004). Learning with local and global
    consistency. NIPS.

    Examples
    --------
    >>> import numpy as np
    >>> from graphmill import LGC
    >>> path = np.eye(6, k=1) + np.eye(6, k=-1)
    >>> LGC(path).fit([0, 5], ["left", "right"]).predict([1, 4]).tolist()
    ['left', 'right']
    """


class PARW(ClassifierMixin, GraphEstimator, parw.PARW):
    """Classify nodes by partially absorbing random walks, which stay near where they start.

    F = (λI + L)⁻¹ λY is the probability that a walk from a node is absorbed at each class.

    Parameters
    ----------
    {parameters}

    Attributes
    ----------
    {fitted}
    scores_ : ndarray of shape (nodes, classes)
        The fixed point F, before any normalisation.

    References
    ----------
    Wu, Li, So, Wright and Chang (2012). Learning with partially absorbing random walks. NIPS.

    Examples
    --------
    >>> import numpy as np
    >>> from graphmill import PARW
    >>> path = np.eye(6, k=1) + np.eye(6, k=-1)
    >>> PARW(path).fit([0, 5], ["left", "right"]).predict([1, 4]).tolist()
    ['left', 'right']
    """


class OMNIProp(ClassifierMixin, GraphEstimator, omni.OMNIProp):
    """Classify nodes by OMNI-Prop, under homophily or heterophily. It uses edge direction.

    Nodes that point to the same nodes are assumed similar. With the class prior b,
    t_j = (Σ_i W_ij s_i + λb) / (in_j + λ) and s_i = (Σ_j W_ij t_j + λb) / (out_i + λ).

    Parameters
    ----------
    {parameters}

    Attributes
    ----------
    {fitted}
    scores_ : ndarray of shape (nodes, classes)
        The fixed point s, before any normalisation.

    References
    ----------
    Yamaguchi, Faloutsos and Kitagawa (2015). OMNI-Prop: seamless node classification on
    arbitrary label correlation. AAAI.

    Examples
    --------
    >>> import numpy as np
    >>> from graphmill import OMNIProp
    >>> path = np.eye(6, k=1) + np.eye(6, k=-1)
    >>> OMNIProp(path).fit([0, 1], ["even", "odd"]).predict([4, 5]).tolist()
    ['even', 'odd']
    """


class CAMLP(ClassifierMixin, GraphEstimator, camlp.CAMLP):
    """Classify nodes by CAMLP, with a given or estimated class compatibility matrix H.

    F = (I + βD)⁻¹ (Y + β W F H), where the unlabelled rows of Y are 1/K. H[i, j] is how strongly
    class i suggests class j to its neighbours, in the order of `classes_`.

    Parameters
    ----------
    {parameters}

    Attributes
    ----------
    {fitted}
    scores_ : ndarray of shape (nodes, classes)
        The fixed point F, before any normalisation.
    H_ : ndarray of shape (classes, classes)
        The H that was used: the identity, unless another was given or estimated.

    References
    ----------
    Yamaguchi, Faloutsos and Kitagawa (2016). CAMLP: confidence-aware modulated label
    propagation. SDM.

    Examples
    --------
    >>> import numpy as np
    >>> from graphmill import CAMLP
    >>> path = np.eye(6, k=1) + np.eye(6, k=-1)
    >>> CAMLP(path, H=[[0, 1], [1, 0]]).fit([0, 5], ["even", "odd"]).predict([1, 4]).tolist()
    ['odd', 'even']
    """


class MAD(ClassifierMixin, GraphEstimator, mad.MAD):
    """Classify nodes by modified adsorption, which down-weights paths through hubs.

    Parameters
    ----------
    {parameters}

    Attributes
    ----------
    {fitted}
    scores_ : ndarray of shape (nodes, classes)
        The fixed point F, before any normalisation.

    References
    ----------
    Talukdar and Crammer (2009). New regularized algorithms for transductive learning. ECML
    PKDD.

    Examples
    --------
    >>> import numpy as np
    >>> from graphmill import MAD
    >>> path = np.eye(6, k=1) + np.eye(6, k=-1)
    >>> MAD(path).fit([0, 5], ["left", "right"]).predict([1, 4]).tolist()
    ['left', 'right']
    """


class AutoPropagation(ClassifierMixin, GraphEstimator, auto.AutoPropagation):
    """Classify nodes by the propagation method that does best in cross-validation on the labels.

    A method must beat the default method for the type of graph by a clear margin. Where the best
    does not beat a dominant class, the unlabelled nodes get that class.

    Parameters
    ----------
    {parameters}

    Attributes
    ----------
    {fitted}
    best_estimator_ : estimator
        The chosen method, fitted to all labels.
    cv_accuracy_ : dict
        Each candidate's accuracy on held-out labels.
    neighbours_ : {"alike", "unlike"}
        Whether homophily or heterophily was assumed, which sets the default method.
    explanation_ : str
        A text summary of the selection, with the chance and majority-class baselines.

    References
    ----------
    Kumar, Langton and Gatterbauer (2020). Factorized graph representations for semi-supervised
    learning from sparse data. SIGMOD.

    Examples
    --------
    >>> import numpy as np
    >>> from graphmill import AutoPropagation
    >>> two_cliques = np.kron(np.eye(2), np.ones((6, 6)))
    >>> model = AutoPropagation(two_cliques).fit([0, 1, 2, 6, 7, 8], list("aaabbb"))
    >>> model.neighbours_, model.predict([5, 11]).tolist()
    ('alike', ['a', 'b'])
    """

    def _resolve_estimator_class(self, method: type) -> type:
        estimators = (HMN, LGC, PARW, OMNIProp, CAMLP, MAD)
        return next(estimator for estimator in estimators if issubclass(estimator, method))


class HarmonicRegressor(RegressorMixin, GraphEstimator, regression.HarmonicRegressor):
    """Predict a number for each node as the weighted mean of its neighbours.

    f_i = (Σ_j W_ij f_j + λm) / (d_i + λ), where m is the mean of the known values, which stay
    fixed.

    Parameters
    ----------
    {parameters}

    Attributes
    ----------
    values_ : ndarray of shape (nodes,)
        The value of every node of the graph.
    unreached_ : ndarray of shape (nodes,)
        Mask of the nodes that no known value reaches. They get m.

    References
    ----------
    Zhu, Ghahramani and Lafferty (2003). Semi-supervised learning using Gaussian fields and
    harmonic functions. ICML.

    Examples
    --------
    >>> import numpy as np
    >>> from graphmill import HarmonicRegressor
    >>> path = np.eye(6, k=1) + np.eye(6, k=-1)
    >>> HarmonicRegressor(path).fit([0, 5], [0, 10]).predict([1, 4]).round(3).tolist()
    [2.0, 8.0]
    """
