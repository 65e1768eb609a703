"""Pajek's networks (`.net`), and projects (`.paj`) of one network."""

import re
from dataclasses import dataclass, field

from graphmill.io.formats import ParsedGraph
from graphmill.io.formats.records import (
    MAX_UNUSED_HEADER_NODES,
    GraphRecords,
    unescape_entities,
    validate_declared_nodes,
)
from graphmill.io.options import ReadOptions
from graphmill.io.parsing.files import InputFile
from graphmill.io.table import is_number

_TOKEN = re.compile(r'"((?:[^"\\]|\\.)*+)"|"([^"]*)"|(\S+)')
_TITLE_KEYWORDS = ("*network", "*description")
_ATTRIBUTE_KEYWORDS = ("*partition", "*vector")
_IGNORED_KEYWORDS = ("*permutation", "*cluster", "*hierarchy")


@dataclass
class _PajekSection:
    line: int
    keyword: str
    arguments: list[str]
    rows: list[tuple[int, list[str]]] = field(default_factory=list)


def read_pajek(file: InputFile, options: ReadOptions) -> ParsedGraph:
    sections = _parse_sections(file)
    records = GraphRecords(str(file.path), name_attributes=("label",))
    nodes: dict[str, dict[str, object]] = {}
    columns: dict[str, _PajekSection] = {}
    max_edge_count = sum(max(len(tokens) // 2, 1) for s in sections for _, tokens in s.rows)
    first_side_size, previous = 0, _PajekSection(0, "", [])
    for section in sections:
        if section.keyword == "*vertices" and previous.keyword in _ATTRIBUTE_KEYWORDS:
            columns[" ".join(previous.arguments) or previous.keyword[1:]] = section
        elif section.keyword == "*vertices" and previous.keyword not in _IGNORED_KEYWORDS:
            if nodes:
                raise file.make_error("a second network starts. Save each by itself.", section.line)
            nodes, first_side_size = _parse_nodes(file, section, max_edge_count)
        elif section.keyword in ("*arcs", "*edges", "*arcslist", "*edgeslist"):
            _add_edges(file, section, nodes, records)
        elif section.keyword == "*matrix":
            _add_matrix(file, section, list(nodes), first_side_size, records)
        elif section.keyword not in (
            *_TITLE_KEYWORDS,
            *_ATTRIBUTE_KEYWORDS,
            *_IGNORED_KEYWORDS,
            "*vertices",
        ):
            raise file.make_error(f"Pajek has no section {section.keyword}.", section.line)
        previous = section
    for attribute_name, section in columns.items():
        if len(section.rows) != len(nodes):
            records.notes.append(f"Did not use {attribute_name!r}, which has no row for each node.")
            continue
        for attributes, (_, tokens) in zip(nodes.values(), section.rows, strict=True):
            attributes[attribute_name] = tokens[0]
    if first_side_size:
        for position, attributes in enumerate(nodes.values()):
            attributes["bipartite"] = int(position >= first_side_size)
    records.nodes = dict(nodes)
    relations = {token for s in sections for token in s.arguments[:1] if token.startswith(":")}
    if len(relations) > 1:
        records.notes.append(f"The {len(relations)} relations were merged into one graph.")
    return records.build_graph(options)


def _parse_sections(file: InputFile) -> list[_PajekSection]:
    """Split `file` at its `*Keyword` lines into sections of (line number, tokens) rows."""
    sections: list[_PajekSection] = []
    for line, text in enumerate(file.decode_text().split("\n"), 1):
        if text.count('"') > 100:
            raise file.make_error("has more than the limit of 100 quotation marks.", line)
        tokens = [a.replace('\\"', '"') or b or c for a, b, c in _TOKEN.findall(text)]
        if not tokens or text.lstrip().startswith(("%", "#", "/*")):
            continue
        if text.lstrip().startswith("*"):
            sections.append(_PajekSection(line, tokens[0].lower(), tokens[1:]))
        elif sections:
            sections[-1].rows.append((line, tokens))
        else:
            raise file.make_error("a Pajek file starts with *Vertices.", line)
    return sections


def _parse_nodes(
    file: InputFile, section: _PajekSection, max_edge_count: int
) -> tuple[dict[str, dict[str, object]], int]:
    """Return the node attributes by id, and the first side's size if bipartite, else 0."""
    sizes = [int(token) for token in section.arguments[:2] if re.fullmatch("[0-9]{1,18}", token)]
    if not sizes:
        raise file.make_error("*Vertices needs the number of nodes.", section.line)
    validate_declared_nodes(str(file.path), sizes[0], max_edge_count, MAX_UNUSED_HEADER_NODES)
    first_index = 0 if any(tokens[0] == "0" for _, tokens in section.rows) else 1
    keys = [tokens[0] for _, tokens in section.rows]
    if len(set(keys)) != sizes[0]:
        keys = list(map(str, range(first_index, first_index + sizes[0])))
    elif all(re.fullmatch("[0-9]{1,18}", key) for key in keys):
        keys.sort(key=int)
    nodes: dict[str, dict[str, object]] = {key: {} for key in keys}
    for line, (key, *rest) in section.rows:
        if key not in nodes or nodes[key]:
            raise file.make_error(
                f"{key!r} is repeated, or is not among the {sizes[0]:,} vertices.", line
            )
        nodes[key]["label"] = unescape_entities(rest[0]) if rest else ""
    return nodes, sizes[1] if len(sizes) == 2 and sizes[1] < sizes[0] else 0


def _add_edges(
    file: InputFile,
    section: _PajekSection,
    nodes: dict[str, dict[str, object]],
    records: GraphRecords,
) -> None:
    """Add the edges of an `*Arcs`, `*Edges`, `*Arcslist` or `*Edgeslist` section to `records`."""
    directed = section.keyword.startswith("*arcs")
    for line, tokens in section.rows:
        if tokens[0].endswith(":"):  # the number of a relation
            tokens = tokens[1:]
        is_list = section.keyword.endswith("list")
        endpoints = tokens if is_list else tokens[:2]
        if len(endpoints) < (1 if is_list else 2):
            raise file.make_error("an edge needs two vertices.", line)
        for key in endpoints:
            if key not in nodes:
                raise file.make_error(f"there is no vertex {key!r}.", line)
        has_weight = not is_list and len(tokens) > 2 and not re.match(r"[a-zA-Z\[]", tokens[2])
        for target in endpoints[1:]:
            records.add_edge(
                endpoints[0], target, directed, {"weight": tokens[2]} if has_weight else {}
            )


def _add_matrix(
    file: InputFile,
    section: _PajekSection,
    keys: list[str],
    first_side_size: int,
    records: GraphRecords,
) -> None:
    """Add the nonzero entries of a `*Matrix` section to `records` as edges."""
    rows = columns = keys
    if first_side_size:
        rows, columns = keys[:first_side_size], keys[first_side_size:]
    cells = [token for _, tokens in section.rows for token in tokens]
    if len(cells) != len(rows) * len(columns) or not all(map(is_number, cells)):
        raise file.make_error(f"*Matrix needs {len(rows)} × {len(columns)} numbers.", section.line)
    numbers = (float(cell.replace(",", ".")) for cell in cells)
    entries = {divmod(i, len(columns)): number for i, number in enumerate(numbers) if number}
    is_symmetric = all(entries.get((j, i)) == number for (i, j), number in entries.items())
    is_weighted = any(number != 1 for number in entries.values())
    for (i, j), number in entries.items():
        if first_side_size or not is_symmetric or i <= j:
            directed = not first_side_size and not is_symmetric
            records.add_edge(
                rows[i], columns[j], directed, {"weight": number} if is_weighted else {}
            )
