import numpy as np
import pytest

from graphmill import Graph, InputError
from graphmill.data.embedding import Embedding
from graphmill.data.names import Names
from graphmill.methods.embedding.vector_file import VectorFile

GRAPH = Graph(Names(["2", "Jon Snow", "1", "NA"]), np.array([0, 1]), np.array([1, 2]))
EXPECTED = [[3, 4], [5, 6], [1, 2], [0, 0]]


@pytest.mark.parametrize(
    "text",
    [
        "3 2\n1 1 2\n2 3 4\nJon_Snow 5 6\n",
        "3 2\r\n1 1 2 \r\n2 3 4 \r\nJon Snow 5 6 \r\n\r\n",
        "node,0,1\n1,1,2\n2,3,4\nJon Snow,5,6\n",
        "1\t1.0\t2.0\n2\t3.0\t4.0\nJon Snow\t5.0\t6.0\n",
    ],
)
def test_fit_assigns_vectors_by_node_name(write, text):
    assert VectorFile(file=str(write(text))).fit(GRAPH).embedding_.tolist() == EXPECTED


def test_fit_reads_output_of_save_word2vec(tmp_path):
    Embedding(GRAPH.names, np.array(EXPECTED, float)).save_word2vec(tmp_path / "v.txt")
    assert VectorFile(file=str(tmp_path / "v.txt")).fit(GRAPH).embedding_.tolist() == EXPECTED


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("2 2\n1 1 2\n0 3 4\n", "line 3: unknown node '0'"),
        ("2 2\n1 1 2\n2 nan 4\n", "line 3: expected a name and 2 numbers"),
        ("3 2\n1 1 2\n2 3 4\n", "line 1: .*3 vectors, but 2"),
        ("2 2\n1 1 2\n1 3 4\n", "two vectors for '1'"),
        ("node,x,y\n1,1,2\n2,3,four\n", "line 3: 'four' is not a number"),
    ],
)
def test_fit_raises_on_invalid_file(write, text, message):
    with pytest.raises(InputError, match=message):
        VectorFile(file=str(write(text))).fit(GRAPH)
