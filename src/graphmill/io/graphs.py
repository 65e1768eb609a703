"""`read_graph`: read a `Graph` from a file or an object in any supported format."""

import re

import numpy as np
import pyarrow as pa

from graphmill.core.errors import InputError
from graphmill.core.messages import Option
from graphmill.data.graph import VALID_WEIGHT_DESCRIPTION, Graph, are_valid_weights
from graphmill.io.cleaning import clean_edges
from graphmill.io.edges import UNWEIGHTED_HINT, build_graph
from graphmill.io.formats import ParsedGraph, open_source
from graphmill.io.inference.durations import validate_times
from graphmill.io.inference.headers import find_weight_columns
from graphmill.io.inference.schema import select_layout
from graphmill.io.labels import drop_missing_labels
from graphmill.io.nodes import add_node_data
from graphmill.io.options import ReadOptions
from graphmill.io.table import TextTable
from graphmill.io.weight_filters import drop_unit_diagonal, drop_weak_edges


def read_graph(
    source: object,
    labels: object = None,
    values: object = None,
    features: object = None,
    **options: object,
) -> Graph:
    """Read a graph, and optionally its node labels, values and features.

    Parameters
    ----------
    source : path, DataFrame, matrix, or NetworkX or igraph graph
        The graph. Names stay as typed. It is undirected unless its format or `directed=True`
        says otherwise.
    labels, values, features : path or DataFrame, optional
        Tables with a row for each node: its class, a number to predict, and its attributes.
        `labels` and `values` may also be a mapping or a Series, keyed by node.
    **options
        Those of `ReadOptions`, such as `bipartite=True`, `label_column="party"`, `min_weight=0.3`
        or `period="month"`. Most files need none.

    Raises
    ------
    InputError
        If a file cannot be read, or could be read in several ways. The message then gives the
        option for each.

    Examples
    --------
    >>> import pandas as pd
    >>> graph = read_graph(pd.DataFrame({"source": ["a", "b"], "target": ["b", "c"]}))
    >>> graph.names.texts.tolist(), graph.adjacency().shape
    (['a', 'b', 'c'], (3, 3))
    """
    read_options = ReadOptions.from_mapping(options)
    origin, (graph, attributes) = _parse_source(source, read_options)
    # Neither a large file's bytes nor its cells should outlive the parsing.
    pa.default_memory_pool().release_unused()
    if len(graph.names) == 0:
        raise InputError(f"{origin}: the graph has no nodes.")
    if read_options.directed is not None:
        graph.directed = read_options.directed
    drop_unit_diagonal(graph)
    if read_options.weight is False:
        graph.weight = None
    if not graph.weight and read_options.weight:
        read_options.validate_unset(["weight"], f"{origin} has no edge attribute columns")
    if not graph.time and read_options.time:
        read_options.validate_unset(["time"], f"{origin} has no edge attribute columns")
    _validate_weights(graph, origin)
    if read_options.time is None:
        validate_times(graph, origin)
    if read_options.period is not None and graph.periods is None:
        raise InputError(
            t"{Option('period', read_options.period)} does not apply: the edges of {origin} have "
            t"no such column, and no times. If a column holds times, name it with {Option('time')}."
        )
    if read_options.min_weight is not None:
        drop_weak_edges(graph, read_options.min_weight, origin)
    if graph.labels and labels is None:
        graph.labels = drop_missing_labels(graph.labels, read_options.missing, origin)
    add_node_data(graph, attributes, labels, values, features, read_options)
    clean_edges(
        graph,
        ignored_attributes=_find_weight_candidates(graph) if read_options.weight is False else (),
    )
    return graph


def _find_weight_candidates(graph: Graph) -> list[str]:
    """Return the edge attributes that are unnamed, or have a weight-like name."""
    names = list(graph.attributes)
    unnamed = [name for name in names if re.fullmatch(r"column \d+", name)]
    return unnamed + [names[position] for position in find_weight_columns(names)]


def _parse_source(source: object, options: ReadOptions) -> tuple[str, ParsedGraph]:
    """Return the name of `source` for error messages, and its parsed graph."""
    input_source = open_source(source, options)
    if input_source.format.holds_triples:
        raise InputError(
            t"{input_source.origin}: holds a knowledge graph. Read it as {Option('triples')} "
            t"(in Python, with read_triples)."
        )
    parsed, origin = input_source.read(options), input_source.origin
    del input_source
    if isinstance(parsed, TextTable):
        layout, options, notes = select_layout(parsed, options)
        graph = build_graph(parsed, layout, options)
        graph.notes += notes
        return origin, ParsedGraph(graph)
    return origin, parsed


def _validate_weights(graph: Graph, origin: str) -> None:
    if graph.weight and not (is_valid := are_valid_weights(graph.weights)).all():
        edge = np.argmin(is_valid)
        source, target = graph.names[[graph.sources[edge], graph.targets[edge]]]
        raise InputError(
            t"{origin}: the edge from {source!r} to {target!r} has the weight "
            t"{graph.weights[edge]:g}, which is not {VALID_WEIGHT_DESCRIPTION}. {UNWEIGHTED_HINT}"
        )
