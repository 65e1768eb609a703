"""The parameters of `TriplePredictor`."""

from dataclasses import dataclass
from typing import Literal

from graphmill.core.parameters import (
    Parameters,
    Seed,
    declare_n_jobs,
    declare_parameter,
    declare_random_state,
)


@dataclass(eq=False, kw_only=True)
class TriplePredictorParameters(Parameters):
    embedding: Literal["complex"] | None = declare_parameter(
        "complex", "the model whose scores join those of the rules; None uses rules alone"
    )
    random_state: Seed = declare_random_state()
    n_jobs: int | None = declare_n_jobs()
