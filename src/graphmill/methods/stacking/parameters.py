"""The parameters of the stacked estimators. All other settings are selected from the labels."""

from dataclasses import dataclass

from graphmill.core.parameters import Seed, declare_n_jobs, declare_parameter, declare_random_state
from graphmill.methods.propagation.parameters import GraphParameters


@dataclass(eq=False, repr=False, kw_only=True)
class StackParameters(GraphParameters):
    features: object = declare_parameter(
        None,
        "the nodes' attributes: a dense or sparse matrix with a row for each node, or a data frame "
        "whose index has their names; by default those that the graph has",
    )
    random_state: Seed = declare_random_state()
    n_jobs: int | None = declare_n_jobs()
