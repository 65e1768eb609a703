"""Block models as scikit-learn estimators."""

from graphmill.estimators.base import Estimator
from graphmill.methods.block_model import model


class BlockModel(Estimator, model.BlockModel):
    """Fit a stochastic block model: a hierarchy of blocks of nodes with similar connectivity.

    A block may be a community, a set of hubs, or a periphery. The number of blocks minimizes
    the description length, so a graph without structure gets one block. The graph may be
    directed, bipartite, or have parallel edges. Pass ``weights="auto"`` to model its weights;
    those of a signed graph are always modelled.

    graph-tool computes every description length. The first fit installs it into the user's cache.

    Parameters
    ----------
    {parameters}

    Attributes
    ----------
    blocks_ : ndarray of shape (levels, nodes)
        Each node's block on each level, from the finest up. A nested model ends in one block.
    description_length_ : float
        In nats. Lower is better, among models of the same data.
    p_value_ : float
        An upper bound on the probability that a graph without blocks compresses this well.
    stability_ : float or None
        For significant blocks, their mean adjusted Rand index with refits to 80% of the edges.
    weight_model_ : str or None
        The distribution of the weights, if they were modelled.
    confidence_ : ndarray of shape (nodes,) or None
        With `samples`, the fraction of posterior samples in which each node keeps its block.
    graph_tool_version_ : str
        Description lengths differ between releases of graph-tool.

    References
    ----------
    Peixoto (2014). Hierarchical block structures and high-resolution model selection in large
    networks. Physical Review X 4.

    Peixoto (2018). Nonparametric weighted stochastic block models. Physical Review E 97.

    Examples
    --------
    >>> import numpy as np
    >>> from graphmill import BlockModel
    >>> two_cliques = np.kron(np.eye(2), 1 - np.eye(8))
    >>> blocks = BlockModel(restarts=1, effort=0.1).fit(two_cliques).blocks_[0]
    >>> np.bincount(blocks)
    array([8, 8])
    """
