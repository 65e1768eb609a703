"""Infer the endpoint, weight and time columns of an edge table."""

import re
from dataclasses import dataclass, replace
from itertools import combinations, pairwise

import numpy as np

from graphmill.core.errors import InputError
from graphmill.core.messages import Option
from graphmill.data.graph import are_valid_weights
from graphmill.io.ambiguity import AmbiguousFileError
from graphmill.io.inference import headers
from graphmill.io.inference.header_layout import is_row_index
from graphmill.io.inference.signs import is_signed_name, parse_sign_tokens, select_signed_weight
from graphmill.io.options import ReadOptions
from graphmill.io.parsing.arrays import match_regex
from graphmill.io.parsing.dates import is_date
from graphmill.io.table import MISSING_TOKENS, NUMBER_PATTERN, TextTable

MAX_COMPARED_COLUMNS = 12
# Unix times from 1979 to 2096, in seconds or in milliseconds.
UNIX_TIME_RANGES = (3e8, 4e9), (3e11, 4e12)
YEAR_RANGE = 1800, 2100

# Accountants' `(5)` and `5-`, and a dash in place of the minus sign.
_UNPARSED_NEGATIVE = r"^(\([\d.,]+\)|[\d.,]+-|[‐-―][\d.,]+)$"
_CELL_TYPE_PATTERNS = {
    "integer": r"[+-]?[0-9]+(\.0+)?",
    "decimal": NUMBER_PATTERN,
    "date": r"(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{2,4}|\d\d?:\d\d)([T :].*)?",
    "symbol": r"[-<>=]+",
}


@dataclass
class ColumnSample:
    """The sampled cells of a column. `cell_type` is `empty`, `text` or in `_CELL_TYPE_PATTERNS`."""

    position: int
    name: str
    cells: list[str]
    distinct_cells: set[str]
    cell_type: str

    @classmethod
    def from_table(cls, table: TextTable, position: int) -> ColumnSample:
        cells = table.sample_strings(position)
        present_cells = set(cells) - MISSING_TOKENS
        matching_types = (
            cell_type
            for cell_type, pattern in _CELL_TYPE_PATTERNS.items()
            if all(re.fullmatch(pattern, c) for c in present_cells)
        )
        cell_type = next(matching_types, "text") if present_cells else "empty"
        column_name = table.header[position] if table.header else ""
        return cls(position, column_name, cells, set(cells) - {""}, cell_type)

    def has_role(self, role: str) -> bool:
        """Return whether the column name matches `headers.ROLE_PATTERNS[role]`."""
        return bool(headers.find_by_role([self.name], role))

    def compute_jaccard(self, other: ColumnSample) -> float:
        """Return the Jaccard index of the two samples' distinct cells."""
        union_size = len(self.distinct_cells | other.distinct_cells)
        return len(self.distinct_cells & other.distinct_cells) / max(1, union_size)

    @property
    def can_hold_names(self) -> bool:
        if self.cell_type == "integer" and (self.has_role("quantity") or self.has_role("weight")):
            return False
        if is_signed_name(self.name) and any(cell.startswith("-") for cell in self.distinct_cells):
            return False
        return self.cell_type in ("integer", "text") and not self.has_role("time")


def sample_columns(table: TextTable) -> list[ColumnSample]:
    """Return a sample of each of the first `headers.MAX_COLUMNS` columns."""
    return [
        ColumnSample.from_table(table, i)
        for i in range(min(len(table.columns), headers.MAX_COLUMNS))
    ]


def resolve_columns(table: TextTable, keys: list[str], roles: tuple[str, ...]) -> list[int]:
    """Return the positions of `keys`, the `columns` option: one distinct column per role."""
    positions = [table.find_column(name) for name in keys]
    if len(set(positions)) != len(roles) or len(positions) != len(roles):
        raise InputError(
            t"{table.path}: {Option('columns')} is {keys!r}, but needs one distinct column "
            t"for each of {', '.join(roles)}."
        )
    return positions


def infer_endpoint_columns(table: TextTable) -> tuple[int, int]:
    """Return the source and target positions, inferred from the header or else from the cells.

    Raises `AmbiguousFileError` if several pairs are plausible, or the header is that of a node
    table.
    """
    header = table.header or []
    is_node_table = headers.find_by_role(header[:1], "node") and headers.find_by_role(
        header[1:2], "class"
    )
    if is_node_table and not (
        headers.find_by_role(header, "target") or headers.find_paired_columns(header)
    ):
        interpretations: dict[str, dict[str, object]] = {
            "the first two columns hold edges": {
                "columns": [table.get_column_key(0), table.get_column_key(1)]
            }
        }
        raise table.make_ambiguity_error(
            "this looks like a table of nodes, not of edges.", interpretations
        )
    if len(table.columns) == 2:
        pairs = headers.find_paired_columns(header)
        return headers.find_source_and_target(header) or (pairs[0] if pairs else (0, 1))
    columns = sample_columns(table)
    candidates = columns[1:] if _has_index_column(table, columns) else columns
    name_columns = [column for column in candidates if column.can_hold_names]
    if len(name_columns) < 2:
        # Ids may look like decimals or dates.
        name_columns = [
            column for column in candidates if column.cell_type not in ("empty", "symbol")
        ]
        name_columns = [column for column in name_columns if not column.has_role("weight")][:2]
        name_columns = name_columns if len(name_columns) == 2 else candidates[:2]
        if any(column.has_role("time") for column in name_columns):
            raise table.make_error(
                0, t"only one column holds names. Set {Option('columns')} to the two endpoints."
            )
    first, second, alternatives = _select_endpoints_by_header(
        table, columns, name_columns
    ) or _select_endpoints_by_cells(name_columns[:MAX_COMPARED_COLUMNS])
    if not alternatives:
        return first.position, second.position
    interpretations = {}
    for source, target in [(first, second), *alternatives[:3]]:
        endpoints = source.position, target.position
        description = "edges join {} and {}".format(*map(table.format_column_name, endpoints))
        interpretations[description] = {"columns": list(map(table.get_column_key, endpoints))}
    if table.header is None and len(first.distinct_cells) == len(first.cells):
        interpretations["each row is a node and its neighbours"] = {"adjacency_list": True}
    raise table.make_ambiguity_error(
        "several pairs of columns could hold the ends of the edges.", interpretations
    )


def _has_index_column(table: TextTable, columns: list[ColumnSample]) -> bool:
    """Return whether the first of three or more columns is a row index."""
    first, second, third = columns[:3]
    if table.header:
        is_distinct = len(first.distinct_cells) == len(first.cells)
        is_id = is_distinct and second.compute_jaccard(third) > first.compute_jaccard(second)
        return not first.name or (first.has_role("index") and (is_row_index(first.cells) or is_id))
    return (
        len(table) > 2
        and is_row_index(first.cells)
        and second.cell_type == third.cell_type == "text"
    )


ColumnPair = tuple[ColumnSample, ColumnSample]
EndpointChoice = tuple[ColumnSample, ColumnSample, list[ColumnPair]]  # source, target, alternatives


def _select_endpoints_by_header(
    table: TextTable, columns: list[ColumnSample], name_columns: list[ColumnSample]
) -> EndpointChoice | None:
    """Return the endpoints that the column names indicate, or None."""
    header = [column.name for column in columns]
    if endpoints := headers.find_source_and_target(header):
        source, target = columns[endpoints[0]], columns[endpoints[1]]
        # In `regulator, target, source` the source is a database.
        preceding = [column for column in name_columns if column.position < min(endpoints)]
        if endpoints[0] > endpoints[1] and preceding and not source.compute_jaccard(target):
            return source, target, [(preceding[0], target)]
        return source, target, []
    pairs = [(columns[i], columns[j]) for i, j in headers.find_paired_columns(header)]
    pairs = [(a, b) for a, b in pairs if _can_be_endpoint(a) and _can_be_endpoint(b)]
    if not pairs:
        return None
    (first, second), *others = pairs
    # Ids and names of the same nodes give the same graph.
    node_count = len(first.distinct_cells | second.distinct_cells)
    alternatives = [
        (a, b) for a, b in others if len(a.distinct_cells | b.distinct_cells) > node_count
    ]
    preceding = [
        column for column in name_columns if column.position < min(first.position, second.position)
    ]
    if len(preceding) >= 2:
        alternatives.append((preceding[0], preceding[1]))
        alternatives += [
            (a, b)
            for a, b in combinations(preceding[1:MAX_COMPARED_COLUMNS], 2)
            if a.compute_jaccard(b) > 0.5
        ]
    return first, second, alternatives


def _can_be_endpoint(column: ColumnSample) -> bool:
    stem = "".join(word for word in headers.split_words(column.name) if len(word) > 1)
    is_quantity = column.cell_type == "integer" and headers.find_by_role([stem], "quantity")
    return column.can_hold_names and not is_quantity


def _select_endpoints_by_cells(name_columns: list[ColumnSample]) -> EndpointChoice:
    """Return the first two `name_columns`, with pairs that overlap far more as alternatives."""
    non_aliases = [
        name_columns[0],
        *(
            column
            for previous, column in pairwise(name_columns)
            if not _is_alias_column(column, previous)
        ),
    ]
    first, second, *later = non_aliases if len(non_aliases) >= 2 else name_columns
    high_cardinality = [
        column for column in later if 2 * len(column.distinct_cells) >= len(second.distinct_cells)
    ]
    overlap = first.compute_jaccard(second)
    if first.cell_type == "integer" and len(first.cells) >= 8 and is_row_index(first.cells):
        overlap = 0.0  # a row index overlaps with any integer ids
    alternatives = [
        (a, b)
        for a, b in combinations([first, second, *high_cardinality], 2)
        if b is not second
        and a.compute_jaccard(b) > max(4 * overlap, 0 if b.cell_type == "text" else 0.2)
    ]
    if (
        high_cardinality
        and high_cardinality[0].cell_type == "text"
        and not overlap
        and not second.compute_jaccard(high_cardinality[0])
    ):
        third = high_cardinality[0]
        is_relation = (
            len(second.distinct_cells) < len(third.distinct_cells) and second.cell_type == "text"
        )
        if is_relation and first.compute_jaccard(third) and not first.name:
            return first, third, []  # as in `a binds b`
        are_node_types = headers.infer_node_type(first.name) and headers.infer_node_type(
            second.name
        )
        if (
            len(third.distinct_cells) >= len(second.distinct_cells)
            and not are_node_types
            and not alternatives
        ):
            alternatives = [(first, third), (second, third)]
    return first, second, alternatives


def _is_alias_column(column: ColumnSample, previous: ColumnSample) -> bool:
    """Return whether `column` is determined by `previous`, as `gene_name` is by `gene_id`."""
    pair_count = len(set(zip(previous.cells, column.cells, strict=True)))
    is_related = headers.split_words(column.name)[:1] == headers.split_words(previous.name)[:1]
    return bool(column.name) and is_related and pair_count == len(previous.distinct_cells)


def infer_weight_and_time_columns(
    table: TextTable, endpoints: tuple[int, int], options: ReadOptions
) -> tuple[int | None, int | None]:
    """Return the weight and time positions, each None if absent. `options` override inference."""
    weight = table.find_column(options.weight) if options.weight else None
    time = table.find_column(options.time) if options.time else None
    assigned = (*endpoints, weight, time)
    if weight in endpoints or time in endpoints:
        raise InputError(
            t"{table.path}: {Option('weight' if weight in endpoints else 'time')} must not name "
            t"an endpoint column."
        )
    unassigned = [
        i for i in range(min(len(table.columns), headers.MAX_COLUMNS)) if i not in assigned
    ]
    # A header may name only the endpoints.
    if table.header and any(map(table.has_column_name, unassigned)):
        weight_candidates = [
            i for i in headers.find_weight_columns(table.header) if i in unassigned
        ]
        weight_candidates = [
            i
            for i in weight_candidates
            if np.isfinite(table.parse_numbers(i)).any() or _is_named_weight(table, i)
        ]
        if not weight_candidates:
            weight_candidates = [
                i for i in headers.find_names_ending_in(table.header, "weight") if i in unassigned
            ]
            weight_candidates = (
                weight_candidates
                if len(weight_candidates) == 1 and _has_valid_weights(table, weight_candidates[0])
                else []
            )
        time_candidates = headers.find_by_role(table.header, "time")
        time_candidates += [
            i
            for i in headers.find_names_ending_in(table.header, "time")
            if is_date(table.get_row(0)[i])
        ]
        # Prefer the finest resolution, such as a date to a year.
        time_candidates = sorted(
            (i for i in time_candidates if i in unassigned),
            key=lambda i: -len(set(table.sample_strings(i))),
        )
    else:
        time_candidates = [i for i in unassigned[:3] if _is_time_column(table, i)]
        weight_candidates = [i for i in unassigned if i > max(endpoints)][:1]
        weight_candidates = [
            i
            for i in weight_candidates
            if i not in time_candidates and _is_mostly_numeric(table, i)
        ]
        if weight_candidates and options.weight is None and options.time is None:
            _validate_weight_candidate(table, weight_candidates[0])
    if options.time is None:
        time = next((i for i in time_candidates if np.isfinite(table.parse_times(i)).all()), None)
    if options.weight is None:
        others = [i for i in unassigned if i != time]
        weight = _select_weight(table, others, next(iter(weight_candidates), None))
    return weight, time


def parse_weights(table: TextTable, column: int) -> np.ndarray:
    """Return `column` as numbers, or as ±1 if it holds signs. NaN marks any other cell."""
    signs = parse_sign_tokens(table.columns[column])
    return table.parse_numbers(column) if signs is None else signs


def _select_weight(table: TextTable, columns: list[int], weight: int | None) -> int | None:
    """Return the position `weight`, or that of a column of signed ratings among `columns`."""
    if columns in ([], [weight]):
        return weight
    values, position_of = {}, {}
    for column in columns:
        key = str(table.get_column_key(column))
        position_of[key] = column
        if is_signed_name(key) and match_regex(table.columns[column], _UNPARSED_NEGATIVE).any():
            values[key] = np.array([-1.0])  # reading it as the weight reports the cell
        elif match_regex(table.columns[column], "^([-−]|(?i:neg))").any():
            try:
                numbers = parse_weights(table, column)
            except AmbiguousFileError:  # the decimal separator does not affect the signs
                numbers = parse_weights(replace(table, decimal="."), column)
            if np.isnan(numbers[~table.is_empty(column)]).mean() < 0.5:
                values[key] = numbers
    weight_key = None if weight is None else str(table.get_column_key(weight))
    selected = select_signed_weight(values, weight_key, table.make_ambiguity_error)
    return None if selected is None else position_of[selected]


def _has_valid_weights(table: TextTable, column: int) -> bool:
    return bool(are_valid_weights(table.parse_numbers(column)).all())


def _is_named_weight(table: TextTable, column: int) -> bool:
    return (
        "weight" in headers.normalize_name(table.get_column_name(column))
        and not table.is_empty(column).all()
    )


def _is_mostly_numeric(table: TextTable, column: int) -> bool:
    cells = [cell for cell in table.sample_strings(column) if cell]
    return 2 * sum(bool(re.match(r"[-+−.,$€£]*\d", cell)) for cell in cells) >= max(len(cells), 1)


def _is_time_column(table: TextTable, column: int) -> bool:
    """Return whether the sample holds dates, YYYYMMDD integers or Unix times."""
    sample = ColumnSample.from_table(table, column)
    if sample.cell_type not in ("integer", "decimal"):
        return sample.cell_type == "date"
    if all(re.fullmatch(r"(19|20)\d\d(0\d|1[012])[0-3]\d", cell) for cell in sample.cells):
        return True
    if not all(re.match(r"\d{9}|\d\.\d+[eE]", cell) for cell in sample.cells):
        return False
    values = table.parse_numbers(column)
    return any(low <= values.min() and values.max() <= high for low, high in UNIX_TIME_RANGES)


def _validate_weight_candidate(table: TextTable, column: int) -> None:
    """Raise `AmbiguousFileError` for years or sorted integers, which may equally be times."""
    cells = table.sample_strings(column)
    if not all(re.fullmatch("[0-9]{1,15}", cell) for cell in cells):
        return
    values = np.array(cells, np.int64)
    are_years = YEAR_RANGE[0] <= values.min() and values.max() <= YEAR_RANGE[1]
    is_sorted = len(set(cells)) >= 10 and (np.diff(values) >= 0).all()
    if are_years or is_sorted:
        interpretations = {"weights": {"weight": column + 1}, "times": {"time": column + 1}}
        raise table.make_ambiguity_error(
            f"column {column + 1} could hold weights or times.", interpretations
        )
