import numpy as np
from helpers import configure_builtin, load_bundled, make_graph, write_run

from graphmill.cli.sizing.links import plan_experiments
from graphmill.data.embedding import Embedding
from graphmill.data.features import Features
from graphmill.tasks.configured_method import ConfiguredMethod
from graphmill.tasks.embedding.node_map import NodeMap
from graphmill.tasks.embedding.report import format_map_caption, format_nearest_note
from graphmill.tasks.embedding.step import build_node_map, embed_nodes


def test_embed_nodes_stores_nearest_neighbors(tmp_path):
    graph = load_bundled("football")
    write_run(tmp_path, "embedding", embed_nodes(graph, configure_builtin("spectral", dim=16)))
    stored, embedding = NodeMap.load(tmp_path / "map.npz"), Embedding.load(tmp_path / "vectors.npz")
    for name, row in zip(graph.names.texts, stored.nearest, strict=True):
        assert graph.names[row].tolist() == [other for other, _ in embedding.nearest(name, 5)]
    assert "sample" not in format_map_caption("A", stored)
    assert "approximate" not in format_nearest_note("A", stored)


def test_large_node_map_has_all_neighbors_and_reports_sampling():
    angles = np.arange(30_000) * 2 * np.pi / 30_000
    vectors = np.column_stack([np.cos(angles), np.sin(angles), np.zeros(30_000)])
    vectors[0] = 0
    node_map = build_node_map(make_graph([[0, 1]], node_count=30_000), vectors, 1)
    assert (node_map.nearest[1:] > 0).all()
    assert np.cos(angles[node_map.nearest[1:]] - angles[1:, None]).min() > 0.9999
    assert "a random sample: 20,000 of the 29,999 nodes" in format_map_caption("A", node_map)
    assert "without a vector (1)" in format_map_caption("A", node_map)
    assert "approximate" in format_nearest_note("A", node_map)


def test_analyze_selects_embedder_by_node_count():
    for node_count, variant in ((5_000, "deepwalk"), (5_001, "spectral"), (600_000, "spectral")):
        experiment = plan_experiments(make_graph([[0, 1]], node_count=node_count)).experiments[0]
        assert experiment == {"task": "embedding", "variants": [variant]}


def test_custom_embedder_receives_no_leaking_feature(tmp_path):
    graph = load_bundled("football")
    classes = graph.labels.of(graph.labels.nodes)
    graph.features = Features({"copy": 10.0 * classes, "noise": np.arange(115) % 7.0})

    class Attributes:
        def fit(self, graph):
            self.embedding_ = np.column_stack(list(graph.features.numbers.values()))

    method = ConfiguredMethod("mine:Attributes", "embedder", "", {}, {}, seed=1, threads=1)
    object.__setattr__(method, "build", Attributes)
    write_run(tmp_path, "embedding", embed_nodes(graph, method))
    vectors = Embedding.load(tmp_path / "vectors.npz").vectors
    assert vectors.T.tolist() == [graph.features.numbers["noise"].tolist()]
