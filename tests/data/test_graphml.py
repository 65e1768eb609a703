import igraph
import networkx as nx
import numpy as np
from helpers import make_graph

from graphmill.data.names import Names
from graphmill.io.graphml_writer import write_graphml


def test_networkx_and_igraph_read_names_columns_and_weights(tmp_path):
    names = ["<a> & \"b\" 'c'", "Renée\t東京\r\n", "007"]
    graph = make_graph([[0, 1], [0, 1], [2, 2]], directed=True, weights=[0.1, 2, 1e-30])
    graph.names = Names(names)
    columns = {
        "block": np.array([0, 1, 1]),
        "a <score>": np.array([0.5, np.nan, 1]),
        "known": np.array(["NA", "", None], object),
        "new": np.array([True, False, True]),
    }
    write_graphml(graph, columns, tmp_path / "graph.graphml")
    loaded = nx.read_graphml(tmp_path / "graph.graphml")
    assert list(loaded) == names
    assert loaded.nodes[names[1]] == {"name": names[1], "label": names[1], "block": 1, "new": False}
    assert loaded.nodes[names[0]]["a <score>"] == 0.5
    assert loaded.nodes[names[0]]["known"] == "NA"
    assert loaded.is_directed()
    assert [weight for *_, weight in loaded.edges(data="weight")] == [0.1, 2, 1e-30]
    assert igraph.Graph.Read_GraphML(str(tmp_path / "graph.graphml")).vs["block"] == [0, 1, 1]


def test_names_invalid_in_xml_remain_distinct_nodes(tmp_path):
    graph = make_graph([[0, 1]])
    graph.names = Names(["a\x01", "a\x02"])
    write_graphml(graph, {}, tmp_path / "graph.graphml")
    assert list(nx.read_graphml(tmp_path / "graph.graphml").edges) == [("n0", "n1")]


def test_weight_attribute_holds_only_the_selected_column(tmp_path):
    graph, path = make_graph([[0, 1]]), tmp_path / "graph.graphml"
    graph.attributes = {"weight": np.array([2.0]), "count": np.array([5.0])}
    for weight, expected in [
        (None, {"unused_weight": 2, "count": 5}),
        ("count", {"weight": 5, "weight_": 2}),
    ]:
        graph.weight = weight
        write_graphml(graph, {}, path)
        assert [data for *_, data in nx.read_graphml(path).edges(data=True)] == [expected]
