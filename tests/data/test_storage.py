"""The files in stored/ were written by a release, and every later one must open them."""

import errno

import numpy as np
import pytest
from helpers import ROOT

from graphmill import Graph, InputError, LinkPredictor, Triples, load_model
from graphmill.core.atomic import remove_temporary_files
from graphmill.data import storage
from graphmill.data.embedding import Embedding
from graphmill.io.table_writer import build_metric_rows
from graphmill.methods.block_model.fitting import BlockFit

FIXTURES = ROOT / "tests" / "stored"


def test_version_1_graph_loads():
    graph = Graph.load(FIXTURES / "v1-graph.npz")
    assert graph.names.texts.tolist() == ["007", "Zoë", "NA", "alone"]
    assert graph.adjacency().toarray()[:3, :3].tolist() == [[0, 3.5, 0], [0, 0, 4], [0, 0, 0]]
    assert graph.attributes["year"].tolist() == [2001, 2002, 2003]
    assert graph.labels.classes[graph.labels.get_by_id(np.array([0, 3]))].tolist() == ["x", "y"]
    assert graph.values[1] == 0.5
    assert graph.counts["parallel_edges"] == 1


def test_version_1_triples_and_models_load():
    triples = Triples.load(FIXTURES / "v1-triples.npz")
    assert triples.relations.texts.tolist() == ["vicePresidentOf", "party"]
    assert len(triples.train) == 5
    for name in ("transe", "rescal"):
        model = load_model(FIXTURES / f"v1-{name}.npz")
        assert model.predict_tails("Al", "party")[0].entity == "Party X"
    assert Embedding.load(FIXTURES / "v1-embedding.npz").vectors.shape == (4, 2)
    assert BlockFit.load(FIXTURES / "v1-blocks.npz").blocks.tolist() == [[0, 0, 1, 1], [0, 0, 0, 0]]


@pytest.mark.parametrize(
    ("version", "scores", "sample_ari"),
    [(2, [0.87007329, 0.00763004], []), (3, [0.91820628, 0.03410119], [1, 0.5])],
)
def test_stored_link_models_and_block_fits_keep_their_values(version, scores, sample_ari):
    model = LinkPredictor.load(FIXTURES / f"v{version}-links.npz")
    assert model.score_pairs([(0, 1), (0, 11)]) == pytest.approx(scores, rel=1e-4)
    fit = BlockFit.load(FIXTURES / f"v{version}-blocks.npz")
    assert (fit.length, fit.length_without_blocks, fit.sample_ari) == (10, 14, sample_ari)


def test_load_raises_on_wrong_type_corruption_and_newer_version(tmp_path, write, monkeypatch):
    with pytest.raises(InputError, match="holds a graph, not a model"):
        load_model(FIXTURES / "v1-graph.npz")
    for content in (b"", b"text", (FIXTURES / "v1-graph.npz").read_bytes()[:-30]):
        with pytest.raises(InputError, match="damaged"):
            Graph.load(write(content))
    with monkeypatch.context() as patch:
        patch.setattr(storage, "FORMAT_VERSION", 99)
        storage.save(tmp_path / "new", "graph", {})
    with pytest.raises(InputError, match="newer graphmill"):
        Graph.load(tmp_path / "new")


def test_read_stored_type_returns_type_or_raises(write):
    assert storage.read_stored_type(FIXTURES / "v1-graph.npz") == "graph"
    with pytest.raises(InputError, match="not a graphmill model file"):
        storage.read_stored_type(write("text"))


def test_save_keeps_previous_file_on_full_disk(write, monkeypatch):
    def fill_disk(file, **_):
        file.write(b"half")
        raise OSError(errno.ENOSPC, "No space left on device")

    path = write("earlier")
    monkeypatch.setattr(np, "savez", fill_disk)
    with pytest.raises(OSError, match="No space"):
        storage.save(path, "graph", {})
    assert [(file, file.read_text()) for file in path.parent.iterdir()] == [(path, "earlier")]


def test_remove_temporary_files_keeps_other_files(write, tmp_path):
    expected = {write("", name) for name in ("a[1].tsv", ".a[1].tsv", f".{'0' * 32}.a1.tsv")}
    write("", f".{'0f' * 16}.a[1].tsv")
    remove_temporary_files(tmp_path / "a[1].tsv")
    assert set(tmp_path.iterdir()) == expected


def test_build_metric_rows_raises_on_nan():
    with pytest.raises(InputError, match=r"mse.*nan"):
        build_metric_rows("test", {"mse": np.nan})
