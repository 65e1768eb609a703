"""The parameters of the methods that score pairs of nodes."""

from dataclasses import dataclass

from graphmill.core.parameters import (
    Parameters,
    Seed,
    declare_n_jobs,
    declare_parameter,
    declare_random_state,
)


@dataclass(eq=False, kw_only=True)
class ScorerParameters(Parameters):
    n_jobs: int | None = declare_n_jobs()


@dataclass(eq=False, kw_only=True)
class LinkPredictorParameters(ScorerParameters):
    trees: int = declare_parameter(200, "boosted trees", ge=1, le=100_000)
    forecast: bool = declare_parameter(
        False, "predict the links that come next, not those that were overlooked; needs edge times"
    )
    random_state: Seed = declare_random_state()
