"""Every stored type of format version 2 loads completely, and is saved under the same keys."""

import numpy as np
import pytest
from helpers import ROOT

from graphmill import Graph, LinkPredictor, Triples, load_model
from graphmill.analysis.layout.network import NetworkLayout
from graphmill.data import storage
from graphmill.data.embedding import Embedding
from graphmill.evaluation.splits import load_assignment, load_node_splits
from graphmill.methods.block_model.fit import BlockFit
from graphmill.methods.link_prediction.queries import load_link_model
from graphmill.tasks.embedding.node_map import NodeMap
from graphmill.tasks.links.split import load_link_splits

FIXTURES = ROOT / "tests" / "stored"
LOADERS = {
    "v2-graph": Graph.load,
    "v2-triples": Triples.load,
    "v2-embedding": Embedding.load,
    "v2-blocks": BlockFit.load,
    "v3-blocks": BlockFit.load,
    "v2-layout": NetworkLayout.load,
    "v2-node-map": NodeMap.load,
    "v2-complex": load_model,
    "v2-transe": load_model,
    "v2-rescal": load_model,
    "v3-triples-model": load_model,
    "v2-links": LinkPredictor.load,
    "v3-links": LinkPredictor.load,
    "v2-links-adamic-adar": load_link_model,
    "v2-links-vectors": load_link_model,
    "v2-links-blocks": load_link_model,
}


def load_stored(path):
    return storage.load(path, storage.read_stored_type(path))


@pytest.mark.parametrize("name", LOADERS)
def test_load_and_save_keep_every_key_and_value(name, tmp_path):
    LOADERS[name](FIXTURES / f"{name}.npz").save(tmp_path / "copy.npz")
    expected, actual = load_stored(FIXTURES / f"{name}.npz"), load_stored(tmp_path / "copy.npz")
    np.testing.assert_equal({key: actual[key] for key in expected}, expected)


def test_stored_triple_predictor_keeps_its_probabilities():
    model = load_model(FIXTURES / "v3-triples-model.npz").update_graph([["w1", "married", "h2"]])
    rows = [["h2", "married", "w1"], ["h2", "married", "w3"]]
    np.testing.assert_allclose(model.score_triples(rows), [0.4655, 0.0008124], rtol=1e-3)


def test_stored_splits_load():
    node_splits = load_node_splits(FIXTURES / "v2-node-splits.npz")
    assert [sorted([*split.train, *split.test]) for split in node_splits] == [list(range(12))] * 2
    (link_split,) = load_link_splits(FIXTURES / "v2-link-splits.npz")
    assert len(link_split.test) == len(link_split.uniform) == 6  # 20% of 30 edges
    assert np.bincount(load_assignment(FIXTURES / "v2-triple-split.npz")).tolist() == [24, 3, 3]
