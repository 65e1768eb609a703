"""The parameters of the node embeddings."""

from dataclasses import dataclass

from graphmill.core.errors import InputError
from graphmill.core.parameters import (
    Arguments,
    Parameters,
    Seed,
    declare_n_jobs,
    declare_parameter,
    declare_random_state,
)


@dataclass(eq=False, kw_only=True)
class EmbedderParameters(Parameters):
    graph: object = declare_parameter(
        None, "the graph, for a `Pipeline`, where `fit` gets only nodes"
    )
    dim: int = declare_parameter(128, "length of each vector", ge=1)
    random_state: Seed = declare_random_state()
    n_jobs: int | None = declare_n_jobs()


@dataclass(eq=False, kw_only=True)
class DeepWalkParameters(EmbedderParameters):
    walks_per_node: int = declare_parameter(80, "walks that start at each node", ge=1)
    walk_length: int = declare_parameter(40, "nodes in a walk; a dead end cuts it short", ge=2)
    window: int = declare_parameter(
        10, "furthest step at which two nodes are each other's context", ge=1
    )
    learning_rate: float = declare_parameter(0.025, "first step size; it falls linearly", gt=0)
    negative: int = declare_parameter(0, "negative samples; 0 means hierarchical softmax", ge=0)
    p: float = declare_parameter(1.0, "node2vec: the higher, the less a walk steps back", gt=0)
    q: float = declare_parameter(1.0, "node2vec: the higher, the more a walk stays local", gt=0)

    @classmethod
    def validate_arguments(cls, values: Arguments) -> Arguments:
        validated = super().validate_arguments(values)
        for name in ("p", "q"):
            if validated["walk_length"] == 2 and validated[name] != 1:
                raise InputError(
                    f"{name}={validated[name]} has no effect with walk_length=2: it biases a walk "
                    "from its second step on."
                )
        if validated["walk_length"] == 2 and validated["window"] not in (1, cls.window):
            raise InputError(
                f"window={validated['window']} has no effect with walk_length=2. Omit it."
            )
        return validated


@dataclass(eq=False, kw_only=True)
class SpectralParameters(EmbedderParameters):
    window: int = declare_parameter(10, "longest walk that ties two nodes", ge=1, le=1000)


@dataclass(eq=False, kw_only=True)
class VectorFileParameters(Parameters):
    file: str = declare_parameter(
        "", "word2vec text, or a table of names and numbers; `{dataset}` is filled in"
    )
