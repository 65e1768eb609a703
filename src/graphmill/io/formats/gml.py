"""GML: nested lists of keys and values."""

import re

from graphmill.io.formats import ParsedGraph
from graphmill.io.formats.records import GraphRecords, unescape_entities
from graphmill.io.options import ReadOptions
from graphmill.io.parsing.files import InputFile

MAX_NESTING_DEPTH = 100
_TOKEN = re.compile(r'#[^\n]*|"[^"]*"?|[\[\]]|[^\s\[\]"]+')

GmlItems = list[tuple[str, "str | GmlItems"]]


def read_gml(file: InputFile, options: ReadOptions) -> ParsedGraph:
    graphs = [
        value for key, value in _parse_items(file) if key == "graph" and isinstance(value, list)
    ]
    if len(graphs) != 1:
        raise file.make_error(f"a GML file needs one `graph`, and this has {len(graphs)}.")
    directed = _is_true(_get_scalars(graphs[0]).get("directed", "0"))
    records = GraphRecords(str(file.path), directed=directed)
    for key, value in graphs[0]:
        if key == "node" and isinstance(value, list):
            attributes = _get_scalars(value)
            records.add_node(attributes.pop("id", None), attributes)
        elif key == "edge" and isinstance(value, list):
            attributes = _get_scalars(value)
            attributes.pop("key", None)  # NetworkX numbers parallel edges
            endpoints = attributes.pop("source", None), attributes.pop("target", None)
            direction_flag = attributes.pop("directed", None)
            records.add_edge(
                *endpoints,
                directed if direction_flag is None else _is_true(direction_flag),
                attributes,
            )
    return records.build_graph(options)


def _is_true(value: str) -> bool:
    return value.lower() not in ("0", "false")


def _get_scalars(items: GmlItems) -> dict[str, str]:
    """Return the key-value pairs of `items` whose values are not nested lists."""
    return {key: value for key, value in items if isinstance(value, str)}


def _parse_items(file: InputFile) -> GmlItems:
    """Parse `file` into nested (key, value) lists, to a depth of `MAX_NESTING_DEPTH`."""
    text = file.decode_text()
    stack: list[GmlItems] = [[]]
    key = None
    for match in _TOKEN.finditer(text):
        token = match[0]
        if token.startswith("#"):
            continue
        if key is None and token == "]" and len(stack) > 1:
            stack.pop()
        elif key is None and (token[0].isalpha() or token[0] == "_"):
            key = token
        elif key is not None and token == "[" and len(stack) < MAX_NESTING_DEPTH:
            children: GmlItems = []
            stack[-1].append((key, children))
            stack.append(children)
            key = None
        elif key is not None and token not in ("[", "]") and token.count('"') != 1:
            stack[-1].append((key, unescape_entities(token.strip('"'))))
            key = None
        else:
            line = text.count("\n", 0, match.start()) + 1
            raise file.make_error(f"this is not GML: {token[:30]!r} is out of place.", line)
    if key is not None or len(stack) > 1:
        raise file.make_error("this is not GML, or its end is missing.")
    return stack[0]
