"""The graph that a method receives, without the prediction targets."""

from collections.abc import Collection
from dataclasses import fields
from functools import cached_property

from scipy import sparse

from graphmill.data.graph import Graph


class UnlabeledGraph(Graph):
    """A graph shared by many fits. `adjacency` is built once, and each call returns a copy."""

    @classmethod
    def from_graph(cls, graph: Graph, leaking_features: Collection[str] = ()) -> UnlabeledGraph:
        """Return `graph` without its labels, its values and `leaking_features`."""
        field_values = {field.name: getattr(graph, field.name) for field in fields(graph)}
        field_values["labels"] = field_values["values"] = None
        if graph.features is not None:
            field_values["features"] = graph.features.drop_columns(leaking_features)
        return cls(**field_values)

    @cached_property
    def _cached_adjacency(self) -> sparse.csr_array:
        return super().adjacency()

    def adjacency(self) -> sparse.csr_array:
        return self._cached_adjacency.copy()
