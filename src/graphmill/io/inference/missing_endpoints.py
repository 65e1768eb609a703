"""Handle rows with a missing endpoint: the roots of a tree, or else an error in the file."""

from typing import NamedTuple

import numpy as np

from graphmill.core.messages import Option
from graphmill.data.graph import Graph
from graphmill.io.parsing.arrays import is_in
from graphmill.io.spelling import normalize_visually
from graphmill.io.table import MISSING_TOKENS, TextTable

MISSING_TOKEN_HINT = t"If it is a name, set {Option('missing', [])}."


class RootRows(NamedTuple):
    """`mask` selects the rows whose cell in `parent_column` is missing."""

    parent_column: int
    mask: np.ndarray


def find_root_rows(
    table: TextTable, endpoints: tuple[int, int], missing: list[str] | None
) -> RootRows | None:
    """Return the root rows if `table` lists each node once with its parent, else None."""
    # Without a header, nothing says that the table came from a program that writes NA.
    tokens = _get_missing_tokens(missing) if table.header else frozenset([""])
    for child, parent in (endpoints, endpoints[::-1]):
        sample = table.sample_strings(child)
        if len(set(sample)) < len(sample):
            continue
        is_root = is_in(table.columns[parent], list(tokens))
        if not is_root.any() or is_root.all():
            continue
        children = set(map(normalize_visually, table.get_strings(child)))
        parents = set(map(normalize_visually, table.get_strings(parent)))
        are_children_unique = len(children) == len(table) and "" not in children
        if are_children_unique and parents - children == parents & tokens:
            return RootRows(parent, is_root)
    return None


def validate_endpoints(
    graph: Graph, table: TextTable, roles: dict[int, str], missing: list[str] | None
) -> None:
    """Call `validate_name_cells`, unless no node name of `graph` can be a missing-value token."""
    # Names are cheaper to scan than cells, but in a bipartite graph they may have a side prefix.
    if graph.sides is not None or not _get_missing_tokens(missing).isdisjoint(graph.names.texts):
        validate_name_cells(table, roles, missing)


def validate_name_cells(table: TextTable, roles: dict[int, str], missing: list[str] | None) -> None:
    """Raise `AmbiguousFileError` at the first missing-value token in a column of names.

    As a node, NA would join every row that lacks an endpoint, but it is also Namibia's code.
    `roles` maps each column's position to its noun in the message.
    """
    tokens = _get_missing_tokens(missing) - {""}
    first_matches = []
    for column in roles:
        is_missing = is_in(table.columns[column], list(tokens))
        if is_missing.any():
            first_matches.append((int(is_missing.argmax()), column))
    if first_matches:
        row, column = min(first_matches)
        cell = table.get_row(row)[column]
        reason = f"the {roles[column]} is missing, unless {cell!r} is a name. Delete such rows."
        raise table.make_ambiguity_error(reason, {f"{cell!r} is a name": {"missing": []}}, row)


def _get_missing_tokens(missing: list[str] | None) -> frozenset[str]:
    """Return the default tokens, restricted to those in the `missing` option if that is set.

    Other values of the option, such as 0 for no label, may be node names.
    """
    return MISSING_TOKENS if missing is None else MISSING_TOKENS.intersection(["", *missing])
