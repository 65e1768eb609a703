"""Classic graph learning: label propagation, DeepWalk, TransE, RESCAL and block models."""

# Lazy: scikit-learn and Numba take seconds to import, and a dry run needs neither.
lazy from graphmill.analysis.degrees.description import describe
lazy from graphmill.analysis.periods.comparison import compare_periods
lazy from graphmill.core.errors import InputError
lazy from graphmill.core.paths import WORKFLOW_ROOT
lazy from graphmill.data.graph import Graph
lazy from graphmill.data.triples import Triples
lazy from graphmill.estimators.blocks import BlockModel
lazy from graphmill.estimators.embedding import DeepWalk, SpectralEmbedding
lazy from graphmill.estimators.knowledge import RESCAL, ComplEx, TransE, TriplePredictor, load_model
lazy from graphmill.estimators.links import LinkPredictor
lazy from graphmill.estimators.nodes import NodePredictor, NodeRegressor
lazy from graphmill.estimators.propagation import (
    CAMLP,
    HMN,
    LGC,
    MAD,
    PARW,
    AutoPropagation,
    HarmonicRegressor,
    OMNIProp,
)
lazy from graphmill.io.graphs import read_graph
lazy from graphmill.io.triples import read_triples

__all__ = [
    "CAMLP",
    "HMN",
    "LGC",
    "MAD",
    "PARW",
    "RESCAL",
    "WORKFLOW_ROOT",
    "AutoPropagation",
    "BlockModel",
    "ComplEx",
    "DeepWalk",
    "Graph",
    "HarmonicRegressor",
    "InputError",
    "LinkPredictor",
    "NodePredictor",
    "NodeRegressor",
    "OMNIProp",
    "SpectralEmbedding",
    "TransE",
    "TriplePredictor",
    "Triples",
    "compare_periods",
    "describe",
    "load_model",
    "read_graph",
    "read_triples",
]
