"""The intermediate form of all graph formats: nodes and edges with named attributes."""

import html
import math
import re
import sys
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Real
from pathlib import Path
from string.templatelib import Template

import numpy as np

from graphmill.core.errors import InputError, format_close_matches
from graphmill.core.messages import Option
from graphmill.core.text import format_list
from graphmill.data.graph import Graph, are_valid_weights
from graphmill.data.names import Names
from graphmill.io.ambiguity import AmbiguousFileError
from graphmill.io.cleaning import add_reverse_edges
from graphmill.io.formats import ParsedGraph
from graphmill.io.formats.limits import validate_records
from graphmill.io.inference import headers
from graphmill.io.inference.signs import is_signed_name, parse_sign_tokens, select_signed_weight
from graphmill.io.options import ReadOptions
from graphmill.io.parsing.arrays import to_string_column
from graphmill.io.periods import add_column_periods, add_time_periods, find_period_column
from graphmill.io.table import TextTable

# A header may declare any number of nodes at no cost, but each then needs a name.
MAX_UNUSED_NODES = 2_000_000
# In Pajek and Matrix Market, one short line declares them.
MAX_UNUSED_HEADER_NODES = 200_000

_ENTITY = re.compile(r"&(#[0-9]{1,7}|#x[0-9a-fA-F]{1,6}|\w{1,10});")

Attributes = Mapping[str, object]
CellColumns = dict[str, list[object]]


@dataclass
class GraphRecords:
    """The nodes and edges that a reader collects, for `build_graph`.

    `name_attributes` are the node attributes that may replace the ids as names, by priority. An
    edge is (source id, target id, is directed, attributes).
    """

    origin: str
    name_attributes: tuple[str, ...] = ("name", "label")
    directed: bool = False  # of a graph without edges
    declares_direction: bool = True
    nodes: dict[str, Attributes] = field(default_factory=dict)
    edges: list[tuple[str, str, bool, Attributes]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def make_error(self, cause: str | Template) -> InputError:
        return InputError(t"{self.origin}: {cause}")

    def add_node(self, key: str | None, attributes: Attributes) -> None:
        if key is None:
            raise self.make_error(f"node number {len(self.nodes) + 1} has no id.")
        if key in self.nodes:
            raise self.make_error(f"two nodes have the id {key!r}.")
        self.nodes[key] = attributes

    def add_edge(
        self, source: str | None, target: str | None, directed: bool, attributes: Attributes
    ) -> None:
        if source is None or target is None:
            raise self.make_error(
                f"edge number {len(self.edges) + 1} lacks its source or its target."
            )
        self.edges.append((source, target, directed, attributes))

    def build_graph(self, options: ReadOptions) -> ParsedGraph:
        """Return the graph, and a table of the node attributes not used as names or sides."""
        ids = {key: position for position, key in enumerate(self.nodes)}
        try:
            sources = np.array([ids[edge[0]] for edge in self.edges], np.int32)
            targets = np.array([ids[edge[1]] for edge in self.edges], np.int32)
        except KeyError as error:
            raise self.make_error(f"an edge ends at {error.args[0]!r}, which is no node.") from None
        cells = self._to_columns(list(self.nodes.values()))
        columns = {column_name: list(map(as_text, column)) for column_name, column in cells.items()}
        directed = np.array([edge[2] for edge in self.edges], bool)
        graph = Graph(self._extract_names(columns, options), sources, targets, notes=self.notes)
        graph.directed = bool(directed.any()) if self.edges else self.directed
        self._add_edge_attributes(graph, options)
        self._add_sides(graph, columns, options)
        if options.directed and self.declares_direction:
            graph.directed = True
        if graph.directed and options.directed is not False:
            add_reverse_edges(graph, ~directed)
        elif self.declares_direction and not graph.directed:
            # Sort the endpoints, so that no record is later merged as the reverse of another.
            graph.sources, graph.targets = np.sort([sources, targets], axis=0)
        columns = {column_name: column for column_name, column in columns.items() if any(column)}
        return ParsedGraph(graph, self._build_table(columns) if columns else None)

    def _to_columns(self, rows: Sequence[Attributes]) -> CellColumns:
        """Transpose attribute mappings into columns, with None for missing values."""
        keys = dict.fromkeys(key for row in rows for key in row)
        validate_records(self.origin, rows, len(keys))
        return {str(key): [row.get(key) for row in rows] for key in keys}

    def _build_table(self, columns: dict[str, list[str]]) -> TextTable:
        cells = list(map(to_string_column, columns.values()))
        line_numbers = np.arange(len(cells[0])) + 1
        return TextTable(
            Path(self.origin), cells, line_numbers, list(columns), decimal=".", line_unit="item"
        )

    def _build_column_table(self, column_name: str, cells: list[object]) -> TextTable:
        return self._build_table({column_name: list(map(as_text, cells))})

    def _extract_names(self, columns: dict[str, list[str]], options: ReadOptions) -> Names:
        """Return the node names, and remove the column that supplies them from `columns`.

        A name attribute with unique values is preferred, then non-numeric ids, then a name
        attribute with mostly unique values, whose duplicates get the id as a suffix.
        """
        keys, target_columns = list(self.nodes), (options.label_column, options.value_column)
        candidates = [
            column_name
            for column_name in self.name_attributes
            if column_name in columns and column_name not in target_columns
        ]
        for column_name in candidates:
            if len(set(columns[column_name]) - {""}) == len(keys):
                return Names(columns.pop(column_name))
        if not all(re.fullmatch(r"n?\d+", key) for key in keys):
            return Names(keys)
        for column_name in candidates:
            name_counts = Counter(columns[column_name])
            names = [
                (name if name_counts[name] == 1 else f"{name} ({key})") if name else key
                for key, name in zip(keys, columns[column_name], strict=True)
            ]
            if 2 * len(name_counts) > len(keys) + 1 and len(set(names)) == len(keys):
                if renamed := [
                    n for n, old in zip(names, columns[column_name], strict=True) if n != old
                ]:
                    self.notes.append(
                        f"Names that repeat or are missing show the id: {renamed[0]!r}."
                    )
                del columns[column_name]
                return Names(names)
        return Names(keys)

    def _add_edge_attributes(self, graph: Graph, options: ReadOptions) -> None:
        """Store the numeric edge attributes in `graph`, and set its weight, time and periods."""
        columns = self._to_columns([edge[3] for edge in self.edges])
        columns.pop("id", None)
        period_column = find_period_column(list(columns), options, self.origin)
        period_table = None
        if period_column is not None:
            period_name = list(columns)[period_column]
            period_table = self._build_column_table(period_name, columns[period_name])
            if period_name not in (options.weight, options.time):
                del columns[period_name]
        for column_name, cells in columns.items():
            numbers = _to_floats(cells)
            if numbers is None and (is_signed_name(column_name) or column_name == options.weight):
                numbers = parse_sign_tokens(to_string_column(list(map(as_text, cells))))
            if numbers is not None:
                graph.attributes[column_name] = numbers
        keys = list(columns)
        for requested in (options.weight, options.time):
            if requested and requested not in keys:
                hint = format_close_matches(requested, keys)
                raise self.make_error(f"no edge has the attribute {requested!r}.{hint}")
        if options.weight is not False:
            self._set_weight(graph, columns, options)
        time_table = self._set_time(graph, columns, options)
        if period_table is not None:
            add_column_periods(graph, period_table, 0, options)
        elif time_table is not None and options.period is not None:
            add_time_periods(graph, time_table, 0, options.period)
        unused = [
            repr(column_name)
            for column_name in graph.attributes
            if column_name not in (graph.weight, graph.time)
        ]
        if unused:
            graph.notes.append(f"Kept {format_list(unused)} with the edges, but not as the weight.")

    def _set_weight(self, graph: Graph, columns: CellColumns, options: ReadOptions) -> None:
        keys = list(columns)
        weight_candidates = [keys[i] for i in headers.find_weight_columns(keys)]
        weight_candidates = [
            key
            for key in weight_candidates
            if key in graph.attributes or "weight" in headers.normalize_name(key)
        ]
        if (
            not weight_candidates
            and len(suffix_matches := headers.find_names_ending_in(keys, "weight")) == 1
        ):
            values = graph.attributes.get(keys[suffix_matches[0]])
            weight_candidates = (
                [keys[suffix_matches[0]]]
                if values is not None and are_valid_weights(values).all()
                else []
            )
        weight = options.weight or select_signed_weight(
            {name: values for name, values in graph.attributes.items() if name != options.time},
            next(iter(weight_candidates), None),
            lambda reason, choices: AmbiguousFileError(f"{self.origin}: {reason}", choices),
        )
        if weight:
            if weight not in graph.attributes:
                cell = next((c for c in columns[weight] if _to_floats([c, 1]) is None), "")
                raise self.make_error(
                    t"the weight {cell!r} is no number. Set {Option('weight', False)}."
                )
            # In these formats, a missing weight means 1.
            graph.attributes[weight][[cell in (None, "") for cell in columns[weight]]] = 1
            graph.weight = weight
            graph.notes.append(f"The weights are in {weight!r}.")

    def _set_time(
        self, graph: Graph, columns: CellColumns, options: ReadOptions
    ) -> TextTable | None:
        """Set `graph.time`, and return the table of that one column, or None if there is none."""
        keys = list(columns)
        time_candidates = (
            [keys[i] for i in headers.find_by_role(keys, "time")] if options.time is None else []
        )
        time_candidates = [
            column_name for column_name in time_candidates if column_name != graph.weight
        ]
        for column_name in [options.time] if options.time else time_candidates:
            table = self._build_column_table(column_name, columns[column_name])
            times = table.parse_times(0)
            if np.isfinite(times).all():
                graph.time, graph.attributes[column_name] = column_name, times
                graph.notes.append(f"The times are in {column_name!r}.")
                return table
        if options.time:
            raise self.make_error(f"{options.time!r} is not a number or a date on every edge.")
        return None

    def _add_sides(self, graph: Graph, columns: dict[str, list[str]], options: ReadOptions) -> None:
        """Set `graph.sides` from the attribute `bipartite` (NetworkX) or `type` (igraph).

        Failing that, `options.bipartite` puts the sources on one side and the targets on the other.
        """
        if options.bipartite is False:
            return
        for column_name in ("bipartite", "type"):
            cells = [cell.casefold() for cell in columns.get(column_name, [])]
            is_flag = set(cells) in ({"0", "1"}, {"false", "true"})
            if column_name not in (options.label_column, options.value_column) and is_flag:
                sides = np.isin(cells, ["1", "true"]).astype(np.int8)
                if (sides[graph.sources] != sides[graph.targets]).all():
                    graph.sides = sides
                    del columns[column_name]
                    return
        if options.bipartite:
            graph.sides = np.zeros(len(graph.names), np.int8)
            graph.sides[graph.targets] = 1
            if graph.sides[graph.sources].any():
                raise self.make_error(
                    "the sides are not known: some nodes are both a source and a target. Give "
                    "each node the attribute 'bipartite', 0 or 1, so that every edge joins the two."
                )


def as_text(value: object) -> str:
    """Return `value` as cell text: "" for None, NaN and containers, and `7` for 7.0."""
    if isinstance(value, float):
        if math.isnan(value):
            return ""
        return str(int(value)) if value.is_integer() and abs(value) < 2**63 else repr(float(value))
    if value is None or isinstance(value, list | tuple | dict | set | np.ndarray):
        return ""
    return str(value).strip()


def unescape_entities(text: str) -> str:
    """Decode HTML character references: GML and Pajek write `ë` as `&#235;`."""
    return _ENTITY.sub(_decode_entity, text)


def _decode_entity(entity: re.Match[str]) -> str:
    name = entity[1]
    if not name.startswith("#"):
        return html.unescape(entity[0])
    code = int(name[2:], 16) if name[1] == "x" else int(name[1:])
    is_character = code <= sys.maxunicode and not 0xD800 <= code <= 0xDFFF
    return chr(code) if is_character else entity[0]


def _to_floats(cells: Sequence[object]) -> np.ndarray | None:
    """Return `cells` as floats with NaN for missing, or None if any is non-numeric or all None."""
    if all(cell is None for cell in cells):
        return None
    if not all(cell is None or isinstance(cell, Real | str) for cell in cells):
        return None
    try:
        return np.array([None if cell == "" else cell for cell in cells], object).astype(float)
    except ValueError, OverflowError:
        return None


def validate_declared_nodes(
    origin: str, node_count: int, edge_count: int, max_unused: int = MAX_UNUSED_NODES
) -> None:
    """Raise `InputError` if `node_count` exceeds `2 * edge_count + max_unused`."""
    if node_count > max_unused + 2 * edge_count:
        raise InputError(
            f"{origin}: declares {node_count:,} nodes, more than the limit of "
            f"{max_unused:,} beyond those that its edges can reach."
        )
