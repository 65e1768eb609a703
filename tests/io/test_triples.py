import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat

from graphmill import InputError, read_triples

TRIPLES = [("007", "knows", "7"), ("7", "knows", "Na"), ("Na", "likes", "007"), ("q", "likes", "x")]


def get_named_triples(triples):
    return [
        (triples.entities[h], triples.relations[r], triples.entities[t]) for h, r, t in triples.ids
    ]


def format_triples(delimiter, order=(0, 1, 2)):
    return "".join(delimiter.join(triple[i] for i in order) + "\r\n" for triple in TRIPLES)


@pytest.mark.parametrize(
    "content",
    [
        format_triples("\t"),
        2 * format_triples(" "),
        "Subject,Predicate,Object\n" + format_triples(","),
        "My facts\n\nhead;tail;relation\n" + format_triples(";", (0, 2, 1)),
    ],
)
def test_text_variants_give_same_triples(content, write):
    assert get_named_triples(read_triples(write(content))) == TRIPLES


def test_read_triples_combines_frame_test_file_and_entity_labels(write):
    entity_labels = write("007\tJames_Bond\n", "names.txt")
    triples = read_triples(
        pd.DataFrame(TRIPLES), test=write("7\tlikes\tnew\n"), entity_labels=entity_labels
    )
    assert get_named_triples(triples) == [*TRIPLES, ("7", "likes", "new")]
    assert (len(triples.train), len(triples.valid), len(triples.test)) == (4, 0, 1)
    assert triples.entity_labels[:2] == ["James Bond", ""]


def test_head_tail_relation_order_is_ambiguous(write):
    path = write(format_triples("\t", (0, 2, 1)))
    with pytest.raises(InputError, match=r"(?s)order head, relation, tail.*\[1, 3, 2\]"):
        read_triples(path)
    assert get_named_triples(read_triples(path, columns=[1, 3, 2])) == TRIPLES


def test_openke_ids_resolve_to_names(write):
    path = write("2\n0 1 0\n1 2 1\n", "train2id.txt")
    assert get_named_triples(read_triples(path)) == [("0", "0", "1"), ("1", "1", "2")]
    write("3\nNew York\t0\nb\t1\nc\t2\n", "entity2id.txt")
    write("2\nr\t0\ns\t1\n", "relation2id.txt")
    assert get_named_triples(read_triples(path)) == [("New York", "r", "b"), ("b", "s", "c")]
    with pytest.raises(InputError, match="3 triples but has 1"):
        read_triples(write("3\n0 1 0\n"))


def test_n_triples_terms_are_parsed(write):
    content = '<x:a> <x:p> <x:b> .\n_:n <x:name> "A, b"@en .\n'
    assert get_named_triples(read_triples(write(content))) == [
        ("x:a", "x:p", "x:b"),
        ("_:n", "x:name", '"A, b"@en'),
    ]
    with pytest.raises(InputError, match="line 3"):
        read_triples(write(content + "<x:a> oops .\n", "g.nt"))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a r b\nb r\nb r a", "line 2: the tail is missing"),
        ("a r b\nb r New York", "line 2: 'York' is an extra cell"),
        ("a b\nb c", "three cells"),
    ],
)
def test_malformed_row_raises(content, message, write):
    with pytest.raises(InputError, match=message):
        read_triples(write(content))


def test_tensor_raises_on_test_file_or_negative_entry(write, tmp_path):
    path, tensor = tmp_path / "facts.mat", np.ones((3, 3, 2))
    savemat(path, {"facts": tensor})
    with pytest.raises(InputError, match="`valid` and `test` do not apply"):
        read_triples(path, test=write("0 0 1"))
    tensor[0] = -1
    savemat(path, {"facts": tensor})
    with pytest.raises(InputError, match="has the entry -1"):
        read_triples(path)


@pytest.mark.parametrize(
    ("name", "content", "role"),
    [
        ("facts.csv", "head,relation,tail\nAda,born,Rye\nBo,born,NA\nCy,born,NA\n", "tail"),
        ("facts.tsv", "Ada\tknows\tBo\nBo\tknows\tCy\nCy\tNA\tAda\n", "relation"),
        ("facts.sif", "Ada knows Bo Cy Di\nEd\nNA knows Bo Cy\n", "head"),
    ],
)
def test_missing_token_in_triple_is_ambiguous(name, content, role, write):
    path = write(content, name)
    with pytest.raises(InputError, match=rf"(?s)line 3: the {role} is missing.*missing=\[\]"):
        read_triples(path)
    assert any("NA" in triple for triple in get_named_triples(read_triples(path, missing=[])))
