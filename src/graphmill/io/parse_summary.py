"""The summary of how input files were parsed, which the commands and the report show."""

from graphmill.core.messages import PYTHON, Interface, render_message
from graphmill.core.text import format_count, format_list
from graphmill.data.graph import Graph
from graphmill.data.triples import Triples

# The keys of `counts` for rows that yield no edge or triple, with the noun for each.
_SKIPPED_ROW_NOUNS = {
    "title_rows": "title line",
    "comment_rows": "comment line",
    "trailing_comments": "end-of-line comment",
    "empty_rows": "empty line",
    "header_rows": "header line",
    "mirrored_rows": "reversed duplicate",
    "zero_weight_rows": "zero-weight row",
    "diagonal_rows": "diagonal element",
    "weak_rows": "weak edge",
    "total_rows": "total row",
    "root_rows": "root row",
    "lone_rows": "lone name",
    "repeated_rows": "repeated row",
}
_RETAINED_NOUNS = {
    "negative_edges": "negative edge",
    "self_loops": "loop",
    "parallel_edges": "parallel edge",
    "isolated_nodes": "isolated node",
}


def format_parse_summary(data: Graph | Triples, interface: Interface = PYTHON) -> list[str]:
    """Return sentences on the size of `data`, the columns used, and the rows skipped."""
    if isinstance(data, Graph):
        sentences = [_format_graph_size(data), *data.notes]
    else:
        triples, relation_count = format_count(len(data.known), "triple"), len(data.relations)
        entities = format_count(len(data.entities), "entity", "entities")
        sentences = [
            f"Read {triples} over {entities} and {format_count(relation_count, 'relation')}.",
            *data.notes,
        ]
    for verb, nouns in (("Left out", _SKIPPED_ROW_NOUNS), ("Kept", _RETAINED_NOUNS)):
        phrases = [
            format_count(data.counts[key], nouns[key]) for key in nouns if data.counts.get(key)
        ]
        if phrases:
            sentences.append(f"{verb} {format_list(phrases)}.")
    return [render_message(sentence, interface) for sentence in sentences]


def _format_graph_size(graph: Graph) -> str:
    nodes = format_count(len(graph.names), "node")
    if graph.sides is not None:
        (first, second), second_side_size = graph.side_names, int(graph.sides.sum())
        first_side_size = len(graph.names) - second_side_size
        nodes += f" on two sides ({first_side_size:,} {first!r}, {second_side_size:,} {second!r})"
    edge_noun = "directed edge" if graph.directed else "undirected edge"
    preposition = "with" if graph.weight else "without"
    return f"Read {nodes} and {format_count(len(graph.sources), edge_noun)}, {preposition} weights."
