"""Instantiating a configured method, and validating its output against its contract."""

import inspect
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np

from graphmill.contracts import Kind
from graphmill.core.errors import InputError
from graphmill.core.importing import import_class
from graphmill.core.parameters import Arguments
from graphmill.evaluation.tuning import ParameterGrid
lazy from graphmill.data.graph import Graph
lazy from graphmill.tasks.unlabeled import UnlabeledGraph


@dataclass(frozen=True)
class ConfiguredMethod:
    """A variant with the seed and thread count of one job.

    `method` is its name in the config, `code` is "module:Class", and `tune` is the parameter grid
    to search.
    """

    method: str
    method_type: Kind
    code: str
    parameters: Arguments
    tune: ParameterGrid
    seed: int
    threads: int

    def build(self, *arguments: object, **overrides: object) -> Any:
        """Return a new instance, passing `random_state` and `n_jobs` if its class accepts them."""
        method_class = import_class(self.code)
        signature_parameters = inspect.signature(method_class).parameters
        job_arguments = {"random_state": self.seed, "n_jobs": self.threads}
        keywords: Arguments = {
            name: v for name, v in job_arguments.items() if name in signature_parameters
        }
        return method_class(*arguments, **(self.parameters | keywords | overrides))

    def prepare_graph(self, graph: Graph, leaking_features: Collection[str] = ()) -> UnlabeledGraph:
        """Return the graph that the method receives: without targets and `leaking_features`.

        It has only the positive edges, unless the class sets `takes_signed_graph`.
        """
        if graph.signed and not getattr(import_class(self.code), "takes_signed_graph", False):
            graph = graph.keep_positive_edges()
        return UnlabeledGraph.from_graph(graph, leaking_features)

    def describe_parameters(self, best_params: Arguments | None = None) -> Arguments:
        """Return the content of `parameters.json`, with the tuned `best_params` applied."""
        return {
            "method": self.method,
            "seed": self.seed,
            "tune": self.tune,
            "parameters": self.parameters | (best_params or {}),
        }

    def make_contract_error(self, violation: str) -> InputError:
        return InputError(
            f"{self.method} breaks the contract of its kind ({self.method_type}): {violation}."
        )

    def get_fitted_attribute(self, model: object, name: str) -> object:
        """Return the attribute `name` of a fitted `model`. Raise `InputError` if it is unset."""
        if getattr(model, name, None) is None:
            raise self.make_contract_error(f"`fit` must set `{name}`")
        return getattr(model, name)

    def validate_array(self, value: object, source: str, *shape: int | None) -> np.ndarray:
        """Return `value` as an array. Raise `InputError` unless it is finite and has `shape`.

        None in `shape` matches any length. `source` names the method or attribute that gave
        `value`.
        """
        array = np.asarray(value)
        if array.dtype.kind not in "biuf":
            raise self.make_contract_error(
                f"`{source}` must be an array of numbers, not {type(value).__name__}"
            )
        lengths = zip(shape, array.shape, strict=False)
        if array.ndim != len(shape) or any(length not in (None, n) for length, n in lengths):
            expected = " × ".join("any" if length is None else str(length) for length in shape)
            raise self.make_contract_error(
                f"`{source}` must have the shape {expected}, not {array.shape}"
            )
        if not np.isfinite(array).all():
            raise self.make_contract_error(f"`{source}` holds NaN or infinity")
        return array
