"""Validate that a layout gives a graph that its table could plausibly mean.

Inference chooses columns by their names and a few cells. These checks look at the graph that the
choice would give, on a sample of the rows.
"""

from collections.abc import Iterator
from itertools import combinations, pairwise
from typing import NamedTuple

from graphmill.io.inference import headers
from graphmill.io.inference.edge_columns import MAX_COMPARED_COLUMNS, ColumnSample, sample_columns
from graphmill.io.inference.layout import TableLayout
from graphmill.io.inference.signs import is_signed_name
from graphmill.io.options import ReadOptions
from graphmill.io.parsing.numbering import factorize_names
from graphmill.io.table import MISSING_TOKENS, TextTable
from graphmill.io.zero_weights import has_nearly_all_pairs

# Fewer rows fit any pattern by accident.
MIN_ROWS = 5
MAX_ALTERNATIVES = 4
MAX_CATEGORIES = 3
ADJACENCY_LIST = "each row is a node and its neighbours"
FLAG_VALUES = frozenset({"0", "1", "0.0", "1.0", "true", "false"})

# The description of each interpretation, and the options that select it.
Alternatives = dict[str, dict[str, object]]


class Violation(NamedTuple):
    """The reason why a layout is implausible, and the alternative interpretations to try."""

    reason: str
    alternatives: Alternatives


def validate_layout(
    table: TextTable, layout: TableLayout, options: ReadOptions
) -> Violation | None:
    """Return the first check that `layout` fails. Columns that `options` name are trusted."""
    if layout.form != "edges" or len(table.columns) < 3:
        return None
    body = layout.header_layout.extract_body(table).clear_column(layout.period)
    source, target, others = sample_by_role(body, layout.endpoints)
    columns = sorted([source, target, *others], key=lambda column: column.position)
    if not options.columns and (neighbor := _find_further_neighbor(columns, target)):
        reason = f"{body.format_column_name(neighbor.position)} names further neighbours"
        interpretations: Alternatives = {ADJACENCY_LIST: {"adjacency_list": True, "header": True}}
        if layout.endpoints == (1, 2) and len(columns) == 3:  # as in `name, friend1, friend2`
            interpretations |= _describe_endpoints(body, source, target)
        return Violation(reason, interpretations)
    if not options.columns and (reason := find_endpoint_violation(body, source, target, others)):
        return Violation(reason, _list_alternatives(body, columns, layout))
    if options.weight is None and len(source.cells) >= MIN_ROWS:
        return _validate_weights(body, layout, source, target, others)
    return None


def sample_by_role(
    table: TextTable, endpoints: tuple[int, int]
) -> tuple[ColumnSample, ColumnSample, list[ColumnSample]]:
    """Return samples of the source column, the target column and the other columns."""
    source, target = (ColumnSample.from_table(table, index) for index in endpoints)
    return source, target, [c for c in sample_columns(table) if c.position not in endpoints]


def find_endpoint_violation(
    table: TextTable, source: ColumnSample, target: ColumnSample, others: list[ColumnSample]
) -> str:
    """Return why these two columns are unlikely to be the endpoints, or an empty string."""
    names = " and ".join(table.format_column_name(column.position) for column in (source, target))
    text_columns = [
        c for c in (source, target, *others) if c.cell_type not in ("integer", "decimal")
    ]
    is_matrix = len(others) >= 2 and len(text_columns) == 1
    is_named = headers.is_header([source.name, target.name])
    if is_matrix and not is_named and _is_row_name_column(text_columns[0], table):
        return "the table looks like a matrix, whose row names belong in its first column"
    if len(source.cells) < MIN_ROWS or headers.find_source_and_target([source.name, target.name]):
        return ""
    node_count = len(source.distinct_cells | target.distinct_cells)
    if _is_flag(source) and _is_flag(target):
        return f"{names} hold only flags such as 0 and 1"
    min_distinct = min(len(source.distinct_cells), len(target.distinct_cells))
    if min_distinct == 1 and any(
        a.compute_jaccard(b) > 0.5 for a, b in combinations(others[:MAX_COMPARED_COLUMNS], 2)
    ):
        return f"one of {names} is constant, and other columns share names"
    has_node_key = any(c.has_role("node") and len(c.distinct_cells) == len(c.cells) for c in others)
    if has_node_key and min_distinct <= MAX_CATEGORIES and not _is_named_as_pair(source, target):
        return f"{names} look like attributes in a table of nodes"
    is_numeric = all(column.cell_type in ("integer", "decimal") for column in (target, *others))
    if is_numeric and len(others) >= 2 and node_count <= len(others) + 1:
        return f"{names} give {node_count} nodes in a table of {len(others) + 2} numeric columns"
    for counter, other in ((source, target), (target, source)):
        if _is_counter(counter) and 2 * len(other.distinct_cells & counter.distinct_cells) < len(
            other.distinct_cells
        ):
            return (
                f"{table.format_column_name(counter.position)} only rises, like a row id or a time"
            )
    return ""


def _validate_weights(
    table: TextTable,
    layout: TableLayout,
    source: ColumnSample,
    target: ColumnSample,
    others: list[ColumnSample],
) -> Violation | None:
    """Return a violation if the weight is a node attribute, or an all-pairs table lacks one."""
    weight = next((column for column in others if column.position == layout.weight), None)
    if weight is not None and not weight.has_role("weight") and not is_signed_name(weight.name):
        for endpoint in (source, target):
            if _is_determined_by(weight, endpoint):
                reason = (
                    f"{table.format_column_name(weight.position)} has one value for each node in "
                    f"{table.format_column_name(endpoint.position)}, so it is no edge weight"
                )
                return Violation(reason, {"the edges have no weights": {"weight": False}})
    if weight is None and any(_get_zero_fraction(column) >= 0.5 for column in others):
        weight_candidates = [column for column in others if _get_zero_fraction(column)]
        names, ids = factorize_names([table.columns[end] for end in layout.endpoints])
        if has_nearly_all_pairs(names, *ids):
            alternatives: Alternatives = {
                f"a 0 in {table.format_column_name(candidate.position)} is no edge": {
                    "weight": table.get_column_key(candidate.position)
                }
                for candidate in weight_candidates[:MAX_COMPARED_COLUMNS]
            }
            alternatives["every row is an edge"] = {"weight": False}
            return Violation(
                "the rows list nearly every pair, and a column is mostly zero", alternatives
            )
    return None


def _list_alternatives(
    table: TextTable, columns: list[ColumnSample], layout: TableLayout
) -> Alternatives:
    """Return the alternatives to rejected endpoints: other columns, a matrix, an adjacency list."""
    alternatives: Alternatives = {}
    for source, target in _rank_endpoint_pairs(columns):
        if (source.position, target.position) != layout.endpoints:
            alternatives |= _describe_endpoints(table, source, target)
    if table.header is None:  # named columns each mean something else
        alternatives[ADJACENCY_LIST] = {"adjacency_list": True}
    entries = [cell for column in columns[1:] for cell in column.cells]
    is_sparse = 4 * sum(cell in ("", "0", "0.0") for cell in entries) >= len(entries)
    if is_sparse and all(
        column.cell_type in ("integer", "decimal", "empty") for column in columns[1:]
    ):
        alternatives["it is a matrix"] = {"matrix": True}
    return alternatives


def _describe_endpoints(
    table: TextTable, source: ColumnSample, target: ColumnSample
) -> Alternatives:
    names = table.format_column_name(source.position), table.format_column_name(target.position)
    keys = [table.get_column_key(source.position), table.get_column_key(target.position)]
    return {"edges join {} and {}".format(*names): {"columns": keys}}


def _rank_endpoint_pairs(
    columns: list[ColumnSample],
) -> Iterator[tuple[ColumnSample, ColumnSample]]:
    """Yield column pairs that overlap, have paired names or are adjacent ids, by Jaccard index."""
    candidates = [column for column in columns if column.can_hold_names][:MAX_COMPARED_COLUMNS]
    paired = set(headers.find_paired_columns([column.name for column in columns]))
    series = headers.find_numbered_series([column.name for column in columns])
    pairs = [
        (first, second)
        for first, second in combinations(candidates, 2)
        if second.position not in series
        and (
            first.compute_jaccard(second) > 0.5
            or (first.position, second.position) in paired
            or (second.position == first.position + 1 and _are_similar_id_columns(first, second))
        )
    ]
    yield from sorted(pairs, key=lambda pair: -pair[0].compute_jaccard(pair[1]))[:MAX_ALTERNATIVES]


def _are_similar_id_columns(first: ColumnSample, second: ColumnSample) -> bool:
    is_varied = min(len(first.distinct_cells), len(second.distinct_cells)) > 3
    return is_varied and first.cell_type == second.cell_type


def _find_further_neighbor(
    columns: list[ColumnSample], target: ColumnSample
) -> ColumnSample | None:
    """Return another column of the target's series, if that names the first column's nodes."""
    series = headers.find_numbered_series([column.name for column in columns])
    if series != list(range(1, len(columns))) or target.position not in series:
        return None
    nodes, names = columns[0].distinct_cells, columns[2].distinct_cells - MISSING_TOKENS
    # Small class numbers are ids too, by accident, but only a few of them.
    is_shared = len(names & nodes) > max(len(names) / 2, len(nodes) / 5)
    # In `id, node1, node2`, row numbers overlap with numbered nodes by accident.
    is_pair = len(series) == 2 and target.position == 2 and columns[0].cell_type == "integer"
    return columns[-1] if is_shared and not is_pair else None


def _is_named_as_pair(source: ColumnSample, target: ColumnSample) -> bool:
    names = [source.name, target.name]
    return bool(source.compute_jaccard(target) or headers.is_header(names))


def _is_row_name_column(column: ColumnSample, table: TextTable) -> bool:
    is_unnamed = bool(table.header) and not column.name and column.position > 0
    return (
        is_unnamed
        and column.cell_type == "text"
        and len(column.distinct_cells) == len(column.cells)
    )


def _is_flag(column: ColumnSample) -> bool:
    return {cell.casefold() for cell in column.distinct_cells} <= FLAG_VALUES


def _is_counter(column: ColumnSample) -> bool:
    """Return whether the cells are non-decreasing integers, at least 90% of them distinct."""
    if not all(map(str.isdecimal, column.cells)) or len(column.cells) < 2 * MIN_ROWS:
        return False
    is_sorted = all(int(a[:30]) <= int(b[:30]) for a, b in pairwise(column.cells))
    return is_sorted and len(column.distinct_cells) >= 0.9 * len(column.cells)


def _is_determined_by(column: ColumnSample, endpoint: ColumnSample) -> bool:
    """Return whether `column` maps one to one to the nodes of `endpoint`, which recur."""
    pair_count = len(set(zip(endpoint.cells, column.cells, strict=True)))
    is_one_to_one = pair_count == len(endpoint.distinct_cells) == len(column.distinct_cells) > 2
    return is_one_to_one and len(endpoint.cells) - pair_count >= MIN_ROWS


def _get_zero_fraction(column: ColumnSample) -> float:
    """Return the fraction of zeros in a column that could be the weight, and otherwise 0."""
    if (
        column.cell_type not in ("integer", "decimal")
        or column.has_role("time")
        or len(column.distinct_cells) < 2
    ):
        return 0
    return sum(cell in ("0", "0.0") for cell in column.cells) / len(column.cells)
