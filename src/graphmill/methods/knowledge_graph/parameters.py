"""The parameters of the knowledge graph models."""

from dataclasses import dataclass
from typing import Literal

from graphmill.core.errors import InputError
from graphmill.core.parameters import (
    Arguments,
    Parameters,
    Seed,
    declare_n_jobs,
    declare_parameter,
    declare_random_state,
)

# ComplEx's default number of epochs keeps a fit to about a minute on two cores.
TRIPLE_EPOCH_BUDGET = 5_000_000

SOFTMAX = {"loss": "softmax"}

# For each loss, the defaults of the parameters that are None.
TRANSE_DEFAULTS: dict[str, Arguments] = {
    "margin": {
        "dim": 50,
        "norm": 1,
        "learning_rate": 0.01,
        "relation_rate": 1.0,
        "margin": 1.0,
        "epochs": 1000,
        "validate_every": 25,
    },
    "softmax": {
        "dim": 256,
        "norm": 2,
        "learning_rate": 0.5,
        "relation_rate": 0.3,
        "margin": 3.0,
        "epochs": 30,
        "validate_every": 5,
    },
}


class TrainingSettings(Parameters):
    """The validated parameters that the training loop reads."""

    epochs: int
    validate_every: int
    patience: int
    random_state: Seed
    n_jobs: int | None


@dataclass(eq=False, kw_only=True)
class TransEParameters(Parameters):
    loss: Literal["margin", "softmax"] = declare_parameter(
        "margin", "the paper's loss, or the modern recipe"
    )
    dim: int | None = declare_parameter(None, "length of each vector", ge=1)
    norm: Literal[1, 2] | None = declare_parameter(None, "L1 or L2 distance; softmax needs L2")
    learning_rate: float | None = declare_parameter(
        None, "step of SGD (margin) or Adagrad (softmax)", gt=0
    )
    epochs: int | None = declare_parameter(None, "most passes over the training triples", ge=1)
    validate_every: int | None = declare_parameter(None, "epochs between validations", ge=1)
    patience: int = declare_parameter(8, "validations without a gain before training stops", ge=1)
    margin: float | None = declare_parameter(
        None, "the gap asked between true and false triples", ge=0
    )
    corrupt: Literal["either", "both"] = declare_parameter(
        "either", "the ends of a triple to replace", only_if={"loss": "margin"}
    )
    relation_rate: float | None = declare_parameter(
        None, "relations' step, relative to the entities'", gt=0
    )
    negatives: int = declare_parameter(
        256, "entities that a batch is scored against", only_if=SOFTMAX, ge=1
    )
    batch_size: int = declare_parameter(
        512, "queries that share their negatives", only_if=SOFTMAX, ge=1
    )
    reg: float = declare_parameter(
        0.0, "L2 penalty on the vectors of each triple", only_if=SOFTMAX, ge=0
    )
    random_state: Seed = declare_random_state()
    n_jobs: int | None = declare_n_jobs()

    @classmethod
    def validate_arguments(cls, values: Arguments) -> Arguments:
        validated = super().validate_arguments(values)
        defaults = TRANSE_DEFAULTS[validated["loss"]]
        if validated["loss"] == "softmax" and validated["norm"] == 1:
            raise InputError("norm=1: the softmax loss needs the L2 distance.")
        return validated | {
            name: value for name, value in defaults.items() if validated[name] is None
        }


class TransESettings(TrainingSettings, TransEParameters):
    """`TransEParameters` after the defaults of `loss` have replaced None."""

    dim: int
    norm: Literal[1, 2]
    learning_rate: float
    margin: float
    relation_rate: float
    epochs: int
    validate_every: int


@dataclass(eq=False, kw_only=True)
class ComplExParameters(Parameters):
    dim: int | None = declare_parameter(
        None, "real numbers in each vector, two for each complex one; by default up to 512", ge=2
    )
    reg: float | None = declare_parameter(
        None, "N3 penalty λ; by default it grows with the entities", ge=0
    )
    relation_weight: float = declare_parameter(
        0.0, "weight of a second loss, which predicts the relation from head and tail", ge=0
    )
    learning_rate: float = declare_parameter(0.3, "largest step of Adagrad", gt=0)
    initial_spread: float = declare_parameter(
        0.1, "standard deviation of the starting vectors", gt=0
    )
    epochs: int | None = declare_parameter(
        None, "most passes over the training triples; by default fewer for more data", ge=1
    )
    negatives: int = declare_parameter(512, "entities that a batch is scored against", ge=1)
    batch_size: int | None = declare_parameter(
        None, "queries that share their negatives; a thread takes up to 512", ge=1
    )
    validate_every: int = declare_parameter(5, "epochs between validations", ge=1)
    patience: int = declare_parameter(8, "validations without a gain before training stops", ge=1)
    random_state: Seed = declare_random_state()
    n_jobs: int | None = declare_n_jobs()

    @classmethod
    def validate_arguments(cls, values: Arguments) -> Arguments:
        validated = super().validate_arguments(values)
        if validated["dim"] is not None and validated["dim"] % 2:
            raise InputError(f"dim={validated['dim']}: must be even (real and imaginary parts).")
        return validated


class ComplExSettings(TrainingSettings, ComplExParameters):
    """`ComplExParameters` after `compute_complex_defaults` has replaced None."""

    dim: int
    reg: float
    epochs: int
    batch_size: int


def compute_complex_defaults(triple_count: int, entity_count: int) -> Arguments:
    """Return ComplEx's data-dependent defaults for `triple_count` training triples."""
    epochs = min(max(TRIPLE_EPOCH_BUDGET // triple_count, 5), 30)
    # The more entities, the less is known of each pair, and the stronger the penalty must be.
    reg = min(max(entity_count / 250_000, 0.007), 0.1)
    return {
        "dim": 256 if entity_count < 1000 or entity_count > 200_000 else 512,
        "reg": float(f"{reg:.2g}"),
        "epochs": epochs,
        "batch_size": 512 if triple_count < 20_000 else 1024,
    }


@dataclass(eq=False, kw_only=True)
class RESCALParameters(Parameters):
    rank: int = declare_parameter(
        100, "length of each entity vector; capped at the number of entities", ge=1
    )
    reg: float | None = declare_parameter(
        None, "ridge penalty λ; by default it follows the density", ge=0
    )
    max_iter: int = declare_parameter(50, "most rounds of alternating least squares", ge=1)
    tol: float = declare_parameter(
        1e-4, "stop when the objective changes by less than this share", ge=0
    )
    normalize_pairs: bool = declare_parameter(
        False, "scale each entity pair's scores to unit length"
    )
    random_state: Seed = declare_random_state()
    n_jobs: int | None = declare_n_jobs()


class RESCALSettings(RESCALParameters):
    """`RESCALParameters` after the default of `reg` has replaced None."""

    reg: float
