"""The stacked predictors as scikit-learn estimators. The graph is a parameter; X lists nodes."""

from graphmill.estimators.base import ClassifierMixin, RegressorMixin
from graphmill.estimators.propagation import GraphEstimator
from graphmill.methods.stacking import predictor, regressor


class NodePredictor(ClassifierMixin, GraphEstimator, predictor.NodePredictor):
    """Classify nodes by stacking graph and attribute models, with calibrated probabilities.

    It combines label propagation, the attributes (plain and smoothed over the graph), an embedding
    and trees on each node's neighbourhood, by their log loss on held-out labels. A labelled node
    keeps its label. With multi-label data, each class has an independent probability.

    Parameters
    ----------
    {parameters}

    Attributes
    ----------
    {fitted}
    weights_ : dict
        The fraction of the ensemble's weight that each source of evidence has.
    estimate_ : dict
        From `held_out` labels: `accuracy`, that of the `majority` class, `auc` for two classes,
        and `calibration_error` if there are enough labels to estimate it.
    copies_ : list of str
        The attributes that were excluded because they leak the labels.
    explanation_ : str
        A text summary of these attributes.

    References
    ----------
    Wolpert (1992). Stacked generalization. Neural Networks.

    Examples
    --------
    >>> import numpy as np
    >>> from graphmill import NodePredictor
    >>> two_cliques = np.kron(np.eye(2), np.ones((6, 6)))
    >>> ages = [21, 25, 23, 30, np.nan, 22, 61, 58, 70, 66, 59, 64]
    >>> model = NodePredictor(two_cliques, features=ages).fit([0, 1, 6, 7], list("aabb"))
    >>> model.predict([5, 11]).tolist()
    ['a', 'b']
    """


class NodeRegressor(RegressorMixin, GraphEstimator, regressor.NodeRegressor):
    """Predict node values by stacking graph and attribute models, with prediction intervals.

    It combines the same sources as `NodePredictor`, by their squared error on held-out values.

    Parameters
    ----------
    {parameters}

    Attributes
    ----------
    values_ : ndarray of shape (nodes,)
        The value of every node of the graph. Training values are kept.
    unreached_ : ndarray of shape (nodes,)
        Mask of the nodes that no known value reaches.
    weights_ : dict
        The fraction of the ensemble's weight that each source of evidence has.
    log_scale_ : bool
        Whether it models the logarithm of the values, which it tries if they are skewed.
    copies_ : list of str
        The attributes that were excluded because they leak the values.
    explanation_ : str
        A text summary of the weights, and of the error on held-out values.

    References
    ----------
    Wolpert (1992). Stacked generalization. Neural Networks.

    Examples
    --------
    >>> import numpy as np
    >>> from graphmill import NodeRegressor
    >>> path = np.eye(41, k=1) + np.eye(41, k=-1)
    >>> model = NodeRegressor(path).fit(range(0, 41, 2), range(0, 41, 2))
    >>> low, high = model.predict_interval([21], coverage=0.9)[0]
    >>> round(model.predict([21])[0]), bool(low < 21 < high)
    (21, True)
    """
