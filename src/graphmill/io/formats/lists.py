"""Readers of two non-tabular text formats: Cytoscape's SIF and NetworkX's edge lists."""

import re
from collections import Counter

import numpy as np

from graphmill.core.messages import Option
from graphmill.io.edges import build_from_adjacency_lists
from graphmill.io.formats import ParsedGraph
from graphmill.io.formats.limits import validate_records
from graphmill.io.inference import headers
from graphmill.io.inference.missing_endpoints import validate_endpoints
from graphmill.io.options import ReadOptions
from graphmill.io.parsing import cells
from graphmill.io.parsing.files import InputFile
from graphmill.io.table import TextTable, is_number

MAX_TITLE_LINES, MIN_ROWS_PER_TYPE = 2, 3

_DICT_ITEM = re.compile(r"'([^']*)': (?:np\.\w+\()?('[^']*'|[^,)]*)")


def read_sif(file: InputFile, options: ReadOptions) -> ParsedGraph | TextTable:
    """Read SIF, whose rows are `node` or `node edge_type neighbor ...`.

    Return the unconverted table if the file is an ordinary table despite its suffix.
    """
    table = _read_sif_table(file, options)
    if _is_plain_table(table, options):
        return table
    graph = build_from_adjacency_lists(
        [row[:1] + row[2:] for row in table.iter_nonempty_cells()], table, options
    )
    endpoint_roles = dict.fromkeys([0, *range(2, len(table.columns))], "node")
    validate_endpoints(graph, table, endpoint_roles, options.missing)
    graph.counts |= table.skipped_counts
    graph.notes.append("Each row is a node, a type of link, and its neighbours.")
    return ParsedGraph(graph)


def read_sif_triples(file: InputFile, options: ReadOptions) -> TextTable:
    """Read SIF as a (head, relation, tail) table with one row for each neighbor."""
    table = _read_sif_table(file, options)
    if _is_plain_table(table, options):
        return table
    rows = list(table.iter_nonempty_cells())
    triple_rows = [[*row[:2], tail] for row in rows for tail in row[2:]]
    triples = TextTable.from_rows(file.path, triple_rows, ["head", "relation", "tail"])
    triples.line_numbers = np.repeat(table.line_numbers, [len(row[2:]) for row in rows])
    triples.skipped_counts = table.skipped_counts + Counter(
        lone_rows=sum(len(row) == 1 for row in rows)
    )
    return triples


def _read_sif_table(file: InputFile, options: ReadOptions) -> TextTable:
    delimiter = options.separator or ("\t" if b"\t" in file.content else " ")
    return cells.read_delimited(file, options.model_copy(update={"separator": delimiter}))


def _validate_no_title(table: TextTable, rows: list[list[str]]) -> None:
    """Raise `InputError` if the first of `rows` is prose, which would become nodes and edges.

    That is a lone cell of more words than any node has, or a row with an unknown node whose edge
    type occurs once, where every type below `MAX_TITLE_LINES` recurs.
    """
    first, later_rows = rows[0], rows[1:]
    nodes = {cell for row in later_rows for cell in row[:1] + row[2:]}
    if len(first) == 1:
        is_title = first[0].count(" ") > max((node.count(" ") for node in nodes), default=0)
    else:
        type_counts = Counter(row[1] for row in rows if len(row) > 1)
        body_counts = [type_counts[row[1]] for row in rows[MAX_TITLE_LINES:] if len(row) > 1]
        is_title = (
            type_counts[first[1]] == 1
            and min(body_counts, default=0) >= MIN_ROWS_PER_TYPE
            and not nodes.issuperset(first[:1] + first[2:])
        )
    if is_title:
        raise table.make_error(
            0,
            t"{' '.join(first)[:80]!r} looks like a title, and SIF has none. Delete the line, or "
            t"start it with '# '. If it is data, set {Option('header', False)}.",
        )


def _is_plain_table(table: TextTable, options: ReadOptions) -> bool:
    """Return whether a `.sif` file is an ordinary table: with a header, two columns, or scores."""
    rows = list(table.iter_nonempty_cells())
    if options.columns or options.header or _is_header(rows[0]):
        return True
    if len(table.columns) == 2 or all(
        len(r) > 3 and is_number(r[3]) and not is_number(r[2]) for r in rows
    ):
        return True
    if options.header is None:
        _validate_no_title(table, rows)
    for position, row in enumerate(rows):
        if len(row) == 2:
            raise table.make_error(position, "the edge type is not followed by a target node.")
    return False


def _is_header(row: list[str]) -> bool:
    """Return whether `row` is a header. SIF has none, so a wide row must name a relation column."""
    return headers.is_header(row) and (
        len(row) < 3 or bool(headers.find_by_role(row[1:], "relation"))
    )


def read_networkx(file: InputFile, options: ReadOptions) -> TextTable:
    """Read `source target {attributes}` lines into a table with a column for each attribute."""
    rows, line_numbers, comment_count = [], [], 0
    for line, text in enumerate(file.decode_text().split("\n"), 1):
        start = text.find("{'") if "{'" in text else text.rfind("{}")
        endpoints = text[: start - 1].split(text[start - 1]) if start > 0 else []
        if text.rstrip().endswith("}") and len(endpoints) == 2 and not text.startswith("# "):
            items = _DICT_ITEM.findall(text.rstrip()[start:-1])
            values = {key: value.strip("'") for key, value in items}
            rows.append(values | {"source": endpoints[0].strip(), "target": endpoints[1].strip()})
            line_numbers.append(line)
        elif text.startswith("#"):
            comment_count += 1
        elif text.strip():
            raise file.make_error(
                "expected two names and a dictionary, as NetworkX writes them.", line
            )
    header = list(dict.fromkeys(["source", "target", *(key for row in rows for key in row)]))
    validate_records(file.path, rows, len(header))
    defaults = dict.fromkeys(header, "") | {"weight": "1"}
    padded_rows = [
        [row.get(column_name, defaults[column_name]) for column_name in header] for row in rows
    ]
    table = TextTable.from_rows(file.path, padded_rows, header)
    table.line_numbers, table.decimal = np.array(line_numbers), "."
    table.skipped_counts += Counter(comment_rows=comment_count)
    return table
