"""The parameters of the propagation methods."""

from dataclasses import dataclass
from typing import Literal

from graphmill.core.parameters import (
    Parameters,
    Seed,
    declare_n_jobs,
    declare_parameter,
    declare_random_state,
)

CLASS_MASS_DESCRIPTION = "rescale the scores so that each class has its share of the labelled nodes"
WEIGHT_UNIT_NOTE = ", where the median edge weighs 1"


@dataclass(eq=False, repr=False, kw_only=True)
class GraphParameters(Parameters):
    graph: object = declare_parameter(
        None,
        "what `read_graph` returns, a NetworkX or igraph graph, or an adjacency matrix",
        positional=True,
    )


@dataclass(eq=False, repr=False, kw_only=True)
class SolverParameters(GraphParameters):
    solver: Literal["cg", "iteration"] = declare_parameter(
        "cg", "conjugate gradients, or plain iteration"
    )
    tol: float = declare_parameter(1e-8, "residual to stop at, relative to the first", gt=0, lt=1)
    max_iter: int = declare_parameter(100_000, "most steps; reaching it gives a warning", ge=1)
    n_jobs: int | None = declare_n_jobs()


@dataclass(eq=False, repr=False, kw_only=True)
class HMNParameters(SolverParameters):
    class_mass: bool = declare_parameter(True, CLASS_MASS_DESCRIPTION)


@dataclass(eq=False, repr=False, kw_only=True)
class LGCParameters(SolverParameters):
    alpha: float = declare_parameter(0.99, "how far labels spread", gt=0, lt=1)
    class_mass: bool = declare_parameter(True, CLASS_MASS_DESCRIPTION)


@dataclass(eq=False, repr=False, kw_only=True)
class PARWParameters(SolverParameters):
    lamb: float = declare_parameter(
        1.0, f"how strongly each node absorbs the walk{WEIGHT_UNIT_NOTE}", gt=0
    )
    class_mass: bool = declare_parameter(True, CLASS_MASS_DESCRIPTION)


@dataclass(eq=False, repr=False, kw_only=True)
class OMNIPropParameters(SolverParameters):
    lamb: float = declare_parameter(1.0, f"weight of the class prior{WEIGHT_UNIT_NOTE}", gt=0)
    class_mass: bool = declare_parameter(True, CLASS_MASS_DESCRIPTION)


@dataclass(eq=False, repr=False, kw_only=True)
class CAMLPParameters(SolverParameters):
    beta: float = declare_parameter(0.1, "weight of the neighbours", gt=0)
    H: object = declare_parameter(
        None, "class-by-class matrix with rows that sum to 1, or `estimate`"
    )
    class_mass: bool = declare_parameter(False, CLASS_MASS_DESCRIPTION)


@dataclass(eq=False, repr=False, kw_only=True)
class MADParameters(SolverParameters):
    mu1: float = declare_parameter(1.0, "weight of the known labels", gt=0)
    mu2: float = declare_parameter(0.01, "weight of the neighbours", gt=0)
    mu3: float = declare_parameter(0.01, "weight of the dummy label", gt=0)
    class_mass: bool = declare_parameter(True, CLASS_MASS_DESCRIPTION)


@dataclass(eq=False, repr=False, kw_only=True)
class HarmonicParameters(SolverParameters):
    lamb: float = declare_parameter(
        0.0, f"ridge penalty that shrinks toward the mean{WEIGHT_UNIT_NOTE}", ge=0
    )


@dataclass(eq=False, repr=False, kw_only=True)
class AutoParameters(GraphParameters):
    folds: int = declare_parameter(5, "folds of the cross-validation on the labelled nodes", ge=2)
    random_state: Seed = declare_random_state()
    n_jobs: int | None = declare_n_jobs()
