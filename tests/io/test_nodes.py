import networkx as nx
import numpy as np
import pandas as pd
import pytest

from graphmill import InputError, read_graph
from graphmill.io.ambiguity import AmbiguousFileError

PATH_EDGES = "a b\nb c\nc d\n"
NODES = "id,age,town,zip,party\nb,20,Rye,007,x\na,NA,,012,y\nz,4.5,Ely,007,x\n"


def get_labels(graph):
    return {graph.names[node]: graph.labels.classes[label] for node, label in graph.labels.pairs}


def test_features_are_numeric_or_categorical_with_missing_values(write):
    graph = read_graph(write(PATH_EDGES), features=write(NODES, "n.csv"), label_column="party")
    assert graph.names.texts.tolist() == list("abcdz")
    assert (get_labels(graph), graph.label_column) == ({"b": "x", "z": "x", "a": "y"}, "party")
    assert graph.features.columns == ["age", "town", "zip"]
    assert np.nan_to_num(graph.features.numbers["age"], nan=-1).tolist() == [-1, 20, -1, -1, 4.5]
    assert graph.features.categories["town"].to_strings().tolist() == [
        None,
        "Rye",
        None,
        None,
        "Ely",
    ]
    assert graph.features.categories["zip"].levels.texts.tolist() == ["007", "012"]


def test_target_columns_are_excluded_from_features(write):
    nodes = write(NODES, "n.csv")
    graph = read_graph(
        write(PATH_EDGES), nodes, nodes, nodes, label_column="party", value_column="age"
    )
    assert graph.features.columns == ["town", "zip"]
    headerless = write("a,1.5,x\nb,2,y\nc,7,x\n", "untitled.csv")
    graph = read_graph(write(PATH_EDGES), features=headerless, label_column="3")
    assert graph.features.columns == ["column 2"]
    club = nx.karate_club_graph()
    labels = pd.Series({node: int(club.nodes[node]["club"] == "Officer") for node in club})
    assert read_graph(club).features.columns == ["club"]
    assert read_graph(club, labels).features is None


@pytest.mark.parametrize("save", [nx.write_graphml, nx.write_gexf, nx.write_gml])
def test_label_column_selects_node_attribute(save, tmp_path):
    nx_graph = nx.path_graph("abc")
    nx.set_node_attributes(nx_graph, {"a": "x", "c": "y"}, "party")
    nx.set_node_attributes(nx_graph, {"a": 1.5, "b": 2.0}, "age")
    save(nx_graph, tmp_path / "graph")
    graph = read_graph(tmp_path / "graph", label_column="party")
    assert get_labels(graph) == {"a": "x", "c": "y"}
    assert graph.features.numbers["age"][:2].tolist() == [1.5, 2]
    with pytest.raises(InputError, match="Did you mean 'party'"):
        read_graph(tmp_path / "graph", label_column="parti")


def test_invalid_number_is_nan_and_word_counts_are_sparse(write):
    invalid_table = write("id,age\na,1.5\nb,about 3\nc,2\nd,7\ne,9\n", "n.csv")
    graph = read_graph(write(PATH_EDGES), features=invalid_table)
    assert np.isnan(graph.features.numbers["age"]).tolist() == [False, True, False, False, False]
    assert any("'about 3'" in note for note in graph.notes)
    words = pd.DataFrame(np.eye(4, 120, 3), list("dcba")).add_prefix("w")
    features = read_graph(write(PATH_EDGES), features=words).features
    assert [features.matrix_columns[i] for i in features.matrix.indices] == ["w6", "w5", "w4", "w3"]


@pytest.mark.parametrize("content", ["Jon Snow\nSam, T\n", 'name\n"Sam, T"\nJon Snow\n'])
def test_node_list_gives_positive_class(content, write):
    graph = read_graph(write("Jon Snow\tArya\nArya\tSam, T\n"), write(content, "l.txt"))
    assert get_labels(graph) == {"Jon Snow": "positive", "Sam, T": "positive"}


def test_label_file_without_node_column_raises(write):
    with pytest.raises(InputError, match=r"l\.txt: has one column"):
        read_graph(write("0 1\n1 2\n2 3\n"), write("0\n1\n1\n0\n", "l.txt"))


def test_near_duplicate_node_name_is_ambiguous(write):
    files = write("Ada Bo\nBo Zoë\n"), write("ADA,x\nBo,y\nZoe\u0308,x\n", "l.csv")
    with pytest.raises(
        AmbiguousFileError, match="line 1: the graph has no node 'ADA', but it has 'Ada'"
    ):
        read_graph(*files)
    assert get_labels(read_graph(*files, match_names="loose")) == {
        "Ada": "x",
        "Bo": "y",
        "Zoë": "x",
    }
    assert len(read_graph(*files, match_names="exact").names) == 4


def test_workbook_with_several_edge_sheets_requires_sheet_option(tmp_path):
    path = tmp_path / "book.xlsx"
    with pd.ExcelWriter(path) as writer:
        for sheet, other in (("2023", "b"), ("2024", "c")):
            pd.DataFrame({"from": ["a"], "to": [other]}).to_excel(writer, sheet_name=sheet)
        nodes = pd.DataFrame({"id": ["a", "c"], "label": ["x", "x"]})
        nodes.to_excel(writer, sheet_name="Nodes", index=False)
    with pytest.raises(AmbiguousFileError, match="sheet='2024'"):
        read_graph(path)
    assert get_labels(read_graph(path, path, sheet="2024")) == {"a": "x", "c": "x"}


def test_missing_label_token_is_counted_or_kept_by_option(write):
    files = write(PATH_EDGES), write("node,region\na,NA\nb,Asia\nc,NA\n", "l.csv")
    assert "Took 'NA' for no label, in 2 rows." in " ".join(read_graph(*files).notes)
    assert get_labels(read_graph(*files, missing=[])) == {"a": "NA", "b": "Asia", "c": "NA"}


def test_numeric_column_named_fold_is_not_a_split(write):
    nodes = write("node,fold,row,split,age\na,1.5,3,train,7\nb,-2.5,3,test,8\n", "n.csv")
    assert read_graph(write(PATH_EDGES), features=nodes).features.columns == ["fold", "row", "age"]
    with pytest.raises(AmbiguousFileError, match="value_column='fold'"):
        read_graph(write(PATH_EDGES), values=write("gene,fold,p\na,1.5,0.1\nb,-2.5,0.2\n", "v.csv"))


def test_label_minus_one_is_ambiguous_unless_labels_are_signs(write, tmp_path):
    edges, archive = write("0 1\n1 2\n2 3\n"), tmp_path / "graph.npz"
    np.savez(archive, edges=[[0, 1], [1, 2], [2, 3]], node_labels=[0, -1, 1, -1])
    for files in ([archive], [edges, write("node,y\n0,0\n1,-1\n2,1\n3,-1\n", "l.csv")]):
        with pytest.raises(AmbiguousFileError, match="the label -1"):
            read_graph(*files)
        assert get_labels(read_graph(*files, missing=["-1"])) == {"0": "0", "2": "1"}
        assert len(read_graph(*files, missing=[]).labels.classes) == 3
    assert get_labels(read_graph(edges, write("node,y\n0,1\n3,-1\n", "l.csv")))["3"] == "-1"


def test_only_numeric_columns_are_value_candidates(write):
    people = write("id,class,born\na,x,1638\nb,y,NA\nc,x,1648\n", "people.csv")
    assert read_graph(write(PATH_EDGES), values=people).value_column == "born"
    people = write("id,town,born,died\na,Rye,1638,1716\nb,Ely,1648,1690\n", "people.csv")
    with pytest.raises(InputError) as error_info:
        read_graph(write(PATH_EDGES), values=people)
    assert list(error_info.value.interpretations) == ["'born'", "'died'"]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["caf\xe9", "cafe\u0301", "caf\xe9\u200b", "bar"], ["bar", "caf\xe9"]),
        (["a b", "a\xa0b", "a  b", "c"], ["a b", "c"]),
        (["1", "1.0", "x", "2.0"], ["1", "2.0", "x"]),
    ],
)
def test_visually_identical_classes_and_categories_are_merged(cells, expected, write):
    edges = write("source,target\np,q\nr,s\n", "edges.csv")
    rows = "".join(f"{node},{cell}\n" for node, cell in zip("pqrs", cells, strict=True))
    nodes = write(f"node,team\n{rows}", "nodes.csv")
    assert sorted(read_graph(edges, labels=nodes).labels.classes.texts) == expected
    if "1" not in cells:  # as an attribute, that column is numeric
        _, levels = read_graph(edges, features=nodes).features.categories["team"]
        assert levels.texts.tolist() == expected


def test_categories_that_differ_in_case_get_a_note(write):
    edges = write("source,target\np,q\n", "edges.csv")
    graph = read_graph(edges, features=write("node,city\np,Oslo\nq,OSLO\n", "nodes.csv"))
    assert "'OSLO' and 'Oslo' are two categories of 'city', though spelled alike." in graph.notes


def test_total_row_of_values_is_dropped(write):
    values = write("node,income\na,1.5\nb,2\nc,4\nTotal,7.5\n", "values.csv")
    graph = read_graph(write("source,target\na,b\nb,c\n"), values=values)
    assert graph.values.tolist() == [1.5, 2, 4]
    assert "Left out the last row of values.csv, which sums the others." in graph.notes
