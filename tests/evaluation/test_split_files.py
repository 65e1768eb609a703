import numpy as np
import pytest
from helpers import load_bundled

from graphmill import InputError
from graphmill.data.names import Names
from graphmill.evaluation.split_files import export_node_splits, import_node_splits
from graphmill.tasks.classification.split import make_label_splits

NAMES = Names(["3", "2", "1", "NA", "unlabelled"])


def read_splits(path):
    splits = import_node_splits(path, NAMES, np.arange(4), "label")
    return [(split.setting, split.train.tolist(), split.test.tolist()) for split in splits]


def test_splits_round_trip(tmp_path):
    graph = load_bundled("football")
    exported = make_label_splits(graph, [0.1, 0.5], 2, seed=1)
    export_node_splits(tmp_path / "splits.tsv", graph.names, exported)
    imported = import_node_splits(tmp_path / "splits.tsv", graph.names, graph.labels.nodes, "label")
    for expected, actual in zip(exported, imported, strict=True):
        assert expected.setting == actual.setting
        assert (set(expected.train), set(expected.test)) == (set(actual.train), set(actual.test))


@pytest.mark.parametrize("header", ["", "node,split\n"])
def test_import_reads_two_column_file_as_one_split(write, header):
    path = write(header + "1,train\n2,Test\n3,train\nNA,valid\n", "s.csv")
    assert read_splits(path) == [("your splits", [2, 0], [1])]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("1,train\n2,tset\n", "line 3: 'tset' should be train, test"),
        ("1,train\n2,test\n1,test\n", "line 4: '1' has two rows"),
        ("1,train\nunlabelled,test\n", "line 3: 'unlabelled' has no label"),
        ("1,train\n2,train\n", "needs both"),
    ],
)
def test_import_raises_on_invalid_split(write, rows, message):
    with pytest.raises(InputError, match=message):
        read_splits(write("node,split\n" + rows, "s.csv"))
