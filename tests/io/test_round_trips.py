"""Random graphs with hard-to-parse names round-trip through every format, or raise an error."""

import csv
import io
import json
from collections import Counter

import networkx as nx
import numpy as np
import pandas as pd
import pyoxigraph
import pytest
from scipy import io as scipy_io

from graphmill import InputError, read_graph, read_triples
from graphmill.io.ambiguity import AmbiguousFileError

EDGE_CASE_NAMES = [
    *[
        "007",
        "7",
        "NA",
        "null",
        "1e3",
        "-1",
        "3.14",
        "source",
        "to",
        "weight",
        "Zoë",
        "東京",
        "#tag",
    ],
    *["%20", "Smith, J.", "a;b", "x|y", 'the "Boss"', 'size 12"', "O'Neil", "R&D <1>", "Room # 4"],
    *["*Arcs", "[x]", "{y}", "a\\b", "=1+1", "2024-01-01", "http://a.b/c?d=e", "New York", "a:b"],
]


def sample_graph(seed, names=EDGE_CASE_NAMES):
    rng = np.random.default_rng(seed)
    node_count, graph_type = rng.integers(4, 16), nx.DiGraph if rng.integers(2) else nx.Graph
    pool = [*names, *(f"n{i}" for i in range(rng.choice([0, 30])))]
    graph = nx.gnm_random_graph(
        node_count, 2 * node_count, seed=int(seed), directed=graph_type is nx.DiGraph
    )
    graph.remove_nodes_from(list(nx.isolates(graph)))
    graph = nx.relabel_nodes(graph, dict(enumerate(rng.permutation(pool).tolist())))
    for *_, attributes in graph.edges(data=True) if rng.integers(2) else []:
        attributes["weight"] = float(rng.choice([0.5, 2.25, 30, 1250.5]))
    return graph, rng


def sum_weights_by_pair(edges, directed):
    total = Counter()
    for source, target, weight in edges:
        total[(source, target) if directed else frozenset([source, target])] += weight
    return total


def is_same_graph(actual, graph):
    names = actual.names
    edges = zip(names[actual.sources], names[actual.targets], actual.weights, strict=True)
    expected = sum_weights_by_pair(graph.edges(data="weight", default=1), graph.is_directed())
    return (
        set(names.texts) == set(graph) and sum_weights_by_pair(edges, actual.directed) == expected
    )


def can_round_trip(path, graph, options, max_depth=3):
    """Return whether `path` reads as `graph`, directly or after up to `max_depth` ambiguity errors.

    Each error is retried with the options of every interpretation that it lists.
    """
    try:
        return is_same_graph(read_graph(path, **options), graph)
    except AmbiguousFileError as error:
        interpretations = error.interpretations.values() if max_depth else []
    for extra_options in interpretations:
        try:
            if can_round_trip(path, graph, options | extra_options, max_depth - 1):
                return True
        except InputError:
            continue
    return False


def encode_delimited(graph, rng):
    """Encode `graph` as delimited text with a random dialect, header, comments and encoding."""
    delimiter = rng.choice([",", ";", "\t", "|", " "])
    rows = [[a, b, *map(str, data.values())] for a, b, data in graph.edges(data=True)]
    if delimiter == ";":
        rows = [[a, b, *(cell.replace(".", ",") for cell in rest)] for a, b, *rest in rows]
    if rng.integers(2):
        rows.insert(0, rng.choice([["source", "target", "weight"], ["From", "To", "Count"]]))
        rows[0] = rows[0][: len(rows[1])]
    stream = io.StringIO()
    quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    csv.writer(stream, delimiter=delimiter, quoting=int(quoting)).writerows(rows)
    lines = stream.getvalue().splitlines()
    for extra in ["", "# a comment"] if rng.integers(2) else []:
        lines.insert(rng.integers(len(lines)), extra)
    text = rng.choice(["\n", "\r\n", "\r"]).join(lines)
    return text.encode(rng.choice(["utf-8", "utf-8-sig", "utf-16"]))


@pytest.mark.slow
def test_delimited_text_round_trips(write):
    error_count = 0
    for seed in range(200):
        graph, rng = sample_graph(seed)
        path = write(encode_delimited(graph, rng))
        try:
            assert can_round_trip(path, graph, {"directed": graph.is_directed()}), seed
        except InputError:
            error_count += 1
    assert error_count <= 4


def to_edge_frame(graph):
    return nx.to_pandas_edgelist(graph)


WRITERS = {
    "g.graphml": nx.write_graphml,
    "g.gexf": nx.write_gexf,
    "g.gml": nx.write_gml,
    "g.json": lambda graph, path: path.write_text(json.dumps(nx.node_link_data(graph))),
    "g.cyjs": lambda graph, path: path.write_text(json.dumps(nx.cytoscape_data(graph))),
    "g.parquet": lambda graph, path: to_edge_frame(graph).to_parquet(path),
    "g.csv": lambda graph, path: to_edge_frame(graph).to_csv(path),
    "matrix.csv": lambda graph, path: nx.to_pandas_adjacency(graph).to_csv(path),
    "g.xlsx": lambda graph, path: to_edge_frame(graph).to_excel(path, index=False),
    "g.net": lambda graph, path: to_pajek_igraph(graph).write_pajek(str(path)),
    "g.edgelist": lambda graph, path: nx.write_edgelist(graph, path, delimiter="\t"),
}


def to_pajek_igraph(graph):
    converted = read_graph(graph).to_igraph()
    converted.vs["id"] = converted.vs["name"]
    return converted


@pytest.mark.parametrize("name", WRITERS)
def test_files_of_other_libraries_round_trip(name, tmp_path):
    # A workbook would take this name for a formula.
    names = [text for text in EDGE_CASE_NAMES if text != "=1+1" or name != "g.xlsx"]
    is_table = name.endswith(("parquet", "csv", "xlsx", "edgelist"))
    for seed in range(12):
        graph, _ = sample_graph(seed, names)
        WRITERS[name](graph, tmp_path / name)
        options = {"directed": graph.is_directed()} if is_table else {}
        assert can_round_trip(tmp_path / name, graph, options), seed


@pytest.mark.parametrize("suffix", ["adjlist", "sif"])
def test_adjacency_lists_round_trip(suffix, write):
    for seed in range(20):
        graph = nx.DiGraph(list(sample_graph(seed)[0].edges))
        edge_type = ["pp"] if suffix == "sif" else []
        rows = [
            [node, *edge_type, *neighbors] if neighbors else [node]
            for node, neighbors in graph.adj.items()
        ]
        path = write("\n".join(map("\t".join, rows)), f"g.{suffix}")
        assert can_round_trip(path, graph, {"directed": True}), seed


def test_matrix_market_round_trips(tmp_path):
    for seed in range(12):
        graph = nx.convert_node_labels_to_integers(sample_graph(seed)[0], 1)
        scipy_io.mmwrite(tmp_path / "g.mtx", nx.to_scipy_sparse_array(graph))
        assert can_round_trip(tmp_path / "g.mtx", nx.relabel_nodes(graph, str), {}), seed


@pytest.mark.parametrize("suffix", ["nt", "nq", "ttl", "trig", "n3", "rdf", "jsonld"])
def test_rdf_round_trips(suffix, tmp_path):
    node, path = pyoxigraph.NamedNode, tmp_path / f"g.{suffix}"
    triples = [
        pyoxigraph.Triple(node(f"http://e.org/{i % 5}"), node("http://e.org/p"), term)
        for i, term in enumerate(
            [node("http://e.org/Zoë"), *map(pyoxigraph.Literal, EDGE_CASE_NAMES)]
        )
    ]
    pyoxigraph.serialize(triples, path, pyoxigraph.RdfFormat.from_extension(suffix))
    actual = read_triples(path)
    expected = {(triple.subject.value, str(triple.object).strip("<>")) for triple in triples}
    assert {tuple(actual.entities[triple[::2]]) for triple in actual.ids} == expected


def test_triples_and_node_tables_round_trip(tmp_path):
    for seed in range(30):
        graph, rng = sample_graph(seed)
        delimiter, header = rng.choice([",", "\t", ";"]), bool(rng.integers(2))
        triples = [(a, rng.choice(["is a", "part_of"]).item(), b) for a, b in graph.edges]
        table = pd.DataFrame(triples, columns=["head", "relation", "tail"])
        table.to_csv(tmp_path / "t.csv", sep=delimiter, index=False)
        actual = read_triples(tmp_path / "t.csv", missing=[])
        actual_triples = [
            (actual.entities[h], actual.relations[r], actual.entities[t]) for h, r, t in actual.ids
        ]
        assert actual_triples == triples, seed

        classes = {node: rng.choice(["left wing", "b,c"]).item() for node in graph}
        table = pd.DataFrame(classes.items(), columns=["node", "label"])
        table.to_csv(tmp_path / "l.csv", sep=delimiter, index=False, header=header)
        actual = read_graph(graph, labels=tmp_path / "l.csv")
        labels = {actual.names[n]: actual.labels.classes[c] for n, c in actual.labels.pairs}
        assert labels == classes, seed
