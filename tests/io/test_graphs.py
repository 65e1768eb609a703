import bz2
import csv
import gzip
import io
import lzma
import zipfile
from compression import zstd

import igraph
import networkx as nx
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from scipy import io as scipy_io
from scipy import sparse

from graphmill import InputError, read_graph
from graphmill.io.parsing import files, numbering
from graphmill.io.parsing.interning import intern_strings

EDGES = [("a", "b", 1.5), ("b", "c", 2.0), ("a", "c", 0.25), ("c", "d", 4.0)]


def get_edges(graph):
    endpoints = zip(graph.names[graph.sources], graph.names[graph.targets], strict=True)
    return sorted(
        (*(pair if graph.directed else sorted(pair)), w)
        for pair, w in zip(endpoints, graph.weights, strict=True)
    )


def sample_graph_text(seed, edge_count):
    """Return the sorted edges of a random graph, and its text in a random CSV dialect."""
    rng = np.random.default_rng(seed)

    def choose(*options):
        return options[rng.integers(len(options))]

    delimiter, weighted, has_header = choose(",", ";", "\t", "|", " "), choose(0, 1), choose(0, 1)
    format_name = choose("{}", "n{}", "00{}", "Zoë {}", "Last, First {}", 'the "{}"').format
    pairs = rng.integers(max(6, edge_count // 4), size=(edge_count, 2))
    pairs[1] = pairs[0, 1], pairs[2, 0] + 1
    edges = [
        (format_name(a), format_name(b), choose(0.5, 2.25, 30.0) if weighted else 1.0)
        for a, b in pairs
    ]
    decimal_separator = choose(".", ",") if delimiter in ";\t" else "."
    rows = [[a, b, str(w).replace(".", decimal_separator)][: 2 + weighted] for a, b, w in edges]
    if has_header:
        column_names = choose(["source", "target", "weight"], ["From", "TO", "Weight"])[
            : 2 + weighted
        ]
        order, indexed = rng.permutation(len(column_names)), choose(0, 1)
        rows = [
            [i - 1 if i else ""] * indexed + [row[j] for j in order]
            for i, row in enumerate([column_names, *rows])
        ]
        rows = [["My network"]] * choose(0, 1) + rows
    stream = io.StringIO()
    quoting = (
        csv.QUOTE_ALL
        if delimiter == " " and has_header
        else choose(csv.QUOTE_MINIMAL, csv.QUOTE_ALL)
    )
    csv.writer(stream, delimiter=delimiter, lineterminator="\n", quoting=quoting).writerows(rows)
    lines = stream.getvalue().splitlines()
    for extra in choose([], [], ["", "# a comment", "% another"]):
        lines.insert(rng.integers(len(lines)), extra)
    line_ending = choose("\n", "\r\n", "\r")
    return sorted(edges), choose("", "\ufeff") + line_ending.join(lines) + choose(
        "", line_ending, 2 * line_ending
    )


@pytest.mark.parametrize("seed", range(60))
def test_random_graph_round_trips_in_random_dialect(seed, write, monkeypatch):
    is_large = seed % 3 == 0
    if is_large:
        monkeypatch.setattr(numbering, "MIN_CELLS_FOR_KERNEL", 1)
    edges, content = sample_graph_text(seed, 400 if is_large else 30)
    assert get_edges(read_graph(write(content), directed=True)) == edges


@pytest.mark.parametrize(
    "content",
    [
        "a b 1.5\nb\tc 2\n  a   c\t.25\nc d 4e0  \n",
        "a b 1,5\nb c 2\na c 0,25\nc d 4\n",
        "sep=;\nSource ; Target ; Weight\na ; b ; 1,5\nb;c;2\n;;\na;c;0,25\nc;d;4;\n",
        '"from" "to" "weight"\n"1" "a" "b" 1.5\n"2" "b" "c" 2\n"3" "a" "c" 0.25\n"4" "c" "d" 4\n',
        "#node1\tnode2\tnote\tcombined_score\na\tb\tx\t1.5\nb\tc\ty\t2\na\tc\t\t.25\nc\td\tz\t4\n",
        "Person,Friend,Weight\na,b,1.5\nb,c,2\nPerson,Friend,Weight\na,c,.25\nc,d,4",
        "0,1,2\na,b,1.5\nb,c,2\na,c,.25\nc,d,4",
        ",0,1,weight\n5,a,b,1.5\n7,b,c,2\n8,a,c,.25\n11,c,d,4",
        "date,user1,user2,count\nMon,a,b,1.5\nMon,b,c,2\nTue,a,c,.25\nTue,c,d,4",
        "from to weight\n2 a b 1.5\n5 b c 2\n7 a c .25\n9 c d 4",
        "a b {'weight': 1.5, 'c': 1}\nb c {'weight': 2}\na c {'weight': 0.25}\nc d {'weight': 4}",
        "a -- b 1.5\nb -- c 2\n#more edges below it\na -- c .25\nc -- d 4",
        ";a;b;c;d\na;0;1,5;0,25;0\nb;1,5;0;2;0\nc;0,25;2;0;4\nd;0;0;4;0",
        "a,b,1.5  # best friends\nb,c,2\na,c,.25 # seldom\nc,d,4",
        "a b 1.5  # best friends\nb c 2\na c .25\nc d 4",
        "4\na b 1.5\nb c 2\na c .25\nc d 4",
        "a,b,1.5\nb,a,1.5\nb,c,2\nc,b,2\na,c,.25\nc,a,.25\nd,c,4\nc,d,4\n",
    ],
)
def test_edge_list_variants_give_same_edges(content, write):
    assert get_edges(read_graph(write(content))) == sorted(EDGES)


@pytest.mark.parametrize(
    ("content", "names"),
    [
        ("1,2,friend\n2,3,friend\n3,4,enemy\n4,1,friend", "1 2 3 4"),
        ("Source,Target\nAldi,Target\nLidl,Aldi", "Aldi Lidl Target"),
        ("from,to,weight\nthe,to,3\nfrom,the,1", "from the to"),
        ("node1,node2\nnode2,node3", "node1 node2 node3"),
        ("A pp B\nB pd C\nC pp A", "A B C"),
        ("4 5\n1 2\n2 3\n3 4\n4 1\n1 3", "1 2 3 4"),
        ("0 1 0 0\n1 0 1 0\n0 1 0 1\n0 0 1 0", "0 1 2 3"),
        ("#a #b\nc #a", "#a #b c"),
    ],
)
def test_easily_misclassified_rows_give_expected_nodes(content, names, write):
    assert sorted(read_graph(write(content)).names.texts) == names.split()


@pytest.mark.parametrize(
    "labels",
    [
        ",label,degree\n0,x,1\n1,y,2\n2,x,1",
        "Id,Label,club\n0,Ann,x\n1,Bob,y\n2,Cy,x",
        "# node name class\n0 Ann x\n1 Bob y\n2 Cy x",
        "0,1\n0,x\n1,y\n2,x",
        "id,x,y\n0,1,0\n1,0,1\n2,1,0",
        pd.Series(["x", "y", "x"]),
        pd.DataFrame({"club": ["y", "x", "x"], "name": list("abc")}, index=["1", "0", "2"]),
    ],
)
def test_exported_label_tables_give_same_labels(labels, write):
    graph = read_graph(
        write("0 1\n1 2"), write(labels, "l.csv") if isinstance(labels, str) else labels
    )
    assert get_label_pairs(graph) == [("0", "x"), ("1", "y"), ("2", "x")]


def test_every_format_gives_the_same_graph(tmp_path, write):
    frame = pd.DataFrame(EDGES, columns=["source", "target", "weight"])
    nx_graph, csv_bytes = (
        nx.from_pandas_edgelist(frame, edge_attr=True),
        frame.to_csv(index=False).encode(),
    )
    frame.to_excel(tmp_path / "g.xlsx", startrow=1)
    frame.to_parquet(tmp_path / "g.parquet")
    for suffix, save in (
        ("gml", nx.write_gml),
        ("graphml", nx.write_graphml),
        ("net", nx.write_pajek),
    ):
        save(nx_graph, tmp_path / f"g.{suffix}")
    for suffix, library in (("gz", gzip), ("bz2", bz2), ("xz", lzma), ("zst", zstd)):
        write(library.compress(csv_bytes), f"g.CSV.{suffix}")
    with zipfile.ZipFile(tmp_path / "g.zip", "w") as archive:
        archive.writestr("folder/g.csv", csv_bytes)
        archive.writestr("__MACOSX/folder/._g.csv", "")
    objects = [frame, pd.DataFrame(EDGES), nx_graph, igraph.Graph.TupleList(EDGES, weights=True)]
    for source in [*tmp_path.iterdir(), *objects]:
        assert get_edges(read_graph(source)) == sorted(EDGES), source


@pytest.mark.parametrize("directed", [False, True])
def test_matrix_symmetry_determines_direction(directed, tmp_path):
    dense = np.array([[0, 2, 0], [2 * (not directed), 5, 0], [0, 0, 0]])
    scipy_io.mmwrite(tmp_path / "g.mtx", sparse.coo_array(dense))
    scipy_io.savemat(tmp_path / "g.mat", {"A": sparse.csc_array(dense * 1.0)})
    sparse.save_npz(tmp_path / "g.npz", sparse.csr_array(dense))
    for source in [*tmp_path.iterdir(), dense, sparse.lil_array(dense)]:
        graph = read_graph(source)
        assert graph.directed == directed
        assert graph.adjacency().toarray().tolist() == dense.tolist()


@pytest.mark.parametrize("name", ["007", "-7", "+7", "0x7", "7.0", "99999999999"])
def test_noncanonical_integer_name_is_preserved(name, write, monkeypatch):
    monkeypatch.setattr(numbering, "MIN_CELLS_FOR_KERNEL", 1)
    rows = "".join(f"{node} {node + 1}\n" for node in range(150))
    assert set(read_graph(write(f"{rows}{name} 7")).names.texts) == {name, *map(str, range(151))}


@pytest.mark.parametrize("seed", range(20))
def test_irregular_rows_are_parsed_or_counted(seed, write):
    rng = np.random.default_rng(seed)
    delimiter = rng.choice([",", "\t", " ", ";"])
    templates = ["n{}_n{}_2"] * 20 + ["", "# note", "  % note", " n{}_ n{} _3 ", "n{}_n{}_1_"]
    lines = [
        template.format(*rng.integers(50, size=2))
        for template in [templates[0]] * 5 + list(rng.choice(templates, 600)) + [templates[0]]
    ]
    graph = read_graph(write("\n".join(lines).replace("_", delimiter)), directed=True)
    rows = [line.replace("_", " ").split() for line in lines if "_" in line]
    assert get_edges(graph) == sorted((a, b, float(weight)) for a, b, weight in rows)
    assert graph.counts["empty_rows"] == lines.count("")
    assert graph.counts["comment_rows"] == sum("note" in line for line in lines)


@pytest.mark.parametrize(
    ("content", "names"),
    [
        ("a,b # old friends\nb,c\nc,a\nc,d # new\n", {"a", "b", "c", "d"}),
        ("a b # old friends\nb c\nc a\nc d # new\n", {"a", "b", "c", "d"}),
        ("a,Room # 4\nb,Room # 5\na,Room # 5\n", {"a", "b", "Room # 4", "Room # 5"}),
        ("a,a # 2\na # 2,b\nb,a\n", {"a", "b", "a # 2"}),
    ],
)
def test_trailing_comment_is_stripped_from_name(content, names, write):
    assert set(read_graph(write(content)).names.texts) == names


def test_names_are_preserved_verbatim(write):
    names = ["nan", "NA", "null", "007", "7", "1234567890123456789012", "7.0", "#tag"]
    rows = "".join(f"{a},{b}\n" for a, b in zip(names, names[1:] + names[:1], strict=True))
    assert sorted(read_graph(write(rows), missing=[]).names.texts) == sorted(names)
    assert read_graph(write("10 2\n2 500\n")).names.texts.tolist() == ["2", "10", "500"]


def test_intern_strings_matches_dict():
    rng = np.random.default_rng(0)
    # Long shared prefixes, with one odd character anywhere.
    texts = ["x" * a + "y\0é"[b] + "x" * c for a, b, c in rng.integers([30, 3, 12], size=(5000, 3))]
    distinct, ids = intern_strings(
        [pa.array(texts)[start : start + 100] for start in range(0, 5000, 100)]
    )
    assert distinct.to_pylist() == list(dict.fromkeys(texts))
    assert distinct.take(ids).to_pylist() == texts


def test_clean_edges_merges_mirrored_rows_and_counts(write):
    path = write("a b\nb a\na b\nb c\nc c\n")
    graph = read_graph(path)
    assert graph.adjacency().toarray().tolist() == [[0, 2, 0], [2, 0, 1], [0, 1, 1]]
    expected = {
        "rows": 5,
        "mirrored_rows": 1,
        "edges": 4,
        "pairs": 2,
        "parallel_edges": 1,
        "self_loops": 1,
    }
    assert {name: graph.counts[name] for name in expected} == expected
    assert "look directed" in graph.notes[-1]
    assert read_graph(path, directed=True).counts["edges"] == 5


@pytest.mark.parametrize("duplicate_count", [0, 1])
def test_reverse_row_is_kept_if_attribute_differs(duplicate_count, write):
    rows = "a,b,1,-5\nb,a,1,7\nb,c,2,-0.3\nc,b,2,-0.30000000000000004\n"
    rows += "c,d,1,1700000000\nd,c,1,1700000001\n" + "b,a,1,-5\n" * duplicate_count
    graph = read_graph(write("from,to,kind,gain\n" + rows))
    assert sorted(graph.attributes["gain"]) == [-5, -0.3, 7, 1700000000, 1700000001]
    assert graph.counts["mirrored_rows"] == 1 + duplicate_count


def test_reverse_row_is_merged_despite_row_index_or_nan(write):
    graph = read_graph(write("from,to,line\na,b,1\nb,a,2\nb,c,3\nc,b,4\n"))
    assert graph.counts["edges"] == 2
    digraph = nx.DiGraph([("a", "b"), ("b", "a"), ("b", "c", {"gain": 3}), ("c", "b")])
    assert read_graph(digraph, directed=False).counts["edges"] == 3


def test_directed_option_stores_undirected_edge_in_both_directions(tmp_path):
    nx_graph = nx.Graph()
    nx_graph.add_weighted_edges_from([*EDGES, ("d", "d", 3.0)])
    nx.write_graphml(nx_graph, tmp_path / "g.graphml")
    nx.write_gml(nx_graph, tmp_path / "g.gml")
    nx.write_pajek(nx_graph, tmp_path / "g.net")
    matrix = nx.to_numpy_array(nx_graph)
    for source in [nx_graph, igraph.Graph.from_networkx(nx_graph), matrix, *tmp_path.iterdir()]:
        graph = read_graph(source, directed=True)
        assert (graph.directed, graph.counts["edges"]) == (True, 9), source
        assert graph.adjacency().toarray().tolist() == matrix.tolist()


def test_directed_option_keeps_orientation_if_direction_is_undeclared(write):
    content = '{"nodes": [{"id": "a"}, {"id": "b"}], "links": [{"source": "b", "target": "a"}]}'
    assert get_edges(read_graph(write(content, "g.json"), directed=True)) == [("b", "a", 1)]


@pytest.mark.parametrize(
    ("content", "directed"),
    [
        ("% asym unweighted\n1 2\n2 3\n", True),
        ("# Directed graph\n1 2\n2 3\n", True),
        ("# Directed graph\n1 2\n2 1\n", False),
        ("# Undirected graph\n1 2\n2 3\n", False),
        ("# directed: false\n1 2\n2 3\n", False),
        ("# This graph is not directed\n1 2\n2 3\n", False),
        ("sender_id,recipient_id\n1,2\n2,3\n", True),
        ("sender,recipient\n1,2\n2,1\n", False),
        ("from,to\n1,2\n2,3\n", False),
        ("Source,Target,Type\n1,2,Directed\n2,3,Directed\n", True),
        ("Source,Target,Type\n1,2,Undirected\n2,3,Undirected\n", False),
    ],
)
def test_direction_is_inferred_from_comments_and_columns(content, directed, write):
    assert read_graph(write(content)).directed == directed


def test_adjacency_list_and_konect_bipartite_are_detected(write):
    assert read_graph(write("1 2 3 4\n2 1 3\n3 1 2\n4 1\n5\n")).counts["pairs"] == 4
    assert read_graph(write("% bip unweighted\n1 1\n1 2\n")).counts["nodes"] == 3


def test_timestamp_column_is_time_and_not_weight(write):
    graph = read_graph(write("1 2 1082040961\n2 3 1082155839\n"))
    assert graph.weight is None
    assert graph.attributes["column 3"].tolist() == [1082040961, 1082155839]
    assert graph.time == "column 3"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a b 1\n\n# note\nb c -2e200\nc a 1", "line 4: the weight '-2e200'"),
        ("a b 1\nb c nan\nc a 1", "line 2: the weight 'nan'"),
        ("from,to,weight\na,b,1\nb,c,heavy", "line 3: the weight 'heavy'"),
        ("a b 1\nb c\nc a 1", "line 2: the weight is missing"),
        ("a,b\nb,c\nc\nc,a", "line 3: the target is missing"),
        ("a b\nb New York\na c\nc d", "line 2: 'York' is an extra cell"),
        ("a\tb\t1,234\nb\tc\t2", "line 1: .*'1,234'"),
        ("Giver,Taker\nAda,Bo\nBo,Cy\nCy,Ada", "line 1: .* a header or data"),
        (b"a,b\nZo\xeb,a", "line 2: .*utf-8"),
        ("<!DOCTYPE html><p>Not found", "web page"),
        ("source,target\n", "no edges"),
        ("# only a comment\n", "no rows"),
        ("", "empty"),
    ],
)
def test_error_names_file_line_and_cause(content, message, write):
    with pytest.raises(InputError, match=rf"data\.txt.*{message}"):
        read_graph(write(content))


def test_options_override_inference(write):
    path = write("Teacher,Pupil,Hours\nZoë,Bo,-1.2\nBo,Cy,3\n".encode("cp1252"))
    graph = read_graph(path, encoding="cp1252", header=True, columns=["pupil", 1], directed=True)
    assert get_edges(graph) == [("Bo", "Zoë", 1), ("Cy", "Bo", 1)]
    with pytest.raises(InputError, match="Did you mean 'directed'"):
        read_graph(path, direted=True)


def test_oversized_or_corrupt_file_raises(write, monkeypatch, tmp_path):
    with pytest.raises(InputError, match="limit of 4 MiB"):
        read_graph(write("a b\n" + "x" * 13_000_000))
    for name in (
        "g.gz",
        "g.zst",
        "g.zip",
        "g.xlsx",
        "g.parquet",
        "g.mat",
        "g.npz",
        "g.gml",
        "g.graphml",
    ):
        with pytest.raises(InputError, match=name):
            read_graph(write("not what it says", name))
    with pytest.raises(InputError, match="No such file"):
        read_graph(tmp_path / "absent")
    monkeypatch.setattr(files, "MAX_UNPACKED_BYTES", 1000)
    with pytest.raises(InputError, match="limit"):
        read_graph(write(gzip.compress(b"a b\n" * 1000), "g.gz"))


def get_label_pairs(graph):
    return sorted(
        (graph.names[node], graph.labels.classes[label]) for node, label in graph.labels.pairs
    )


@pytest.mark.parametrize(
    "content",
    [
        "a x\nb y\nz x\nc NA\n",
        "node,label\nz,x\na,x\nb,y\nc,\n",
        "Class;Person\nx;a\ny;b\nx;z\n",
        ",Id,Label,team\n0,a,a,x\n1,b,b,y\n2,z,z,x\n",
    ],
)
def test_label_file_skips_missing_labels_and_adds_nodes(content, write):
    graph = read_graph(write("a b\nb c"), write(content, "labels.txt"))
    assert get_label_pairs(graph) == [("a", "x"), ("b", "y"), ("z", "x")]
    assert (graph.counts["nodes"], graph.counts["isolated_nodes"], graph.counts["nodes_added"]) == (
        4,
        1,
        1,
    )


@pytest.mark.parametrize("content", ["a x y\nb y\n", "a,x\na,y\nb,y", "node,label\na,x|y\nb,y"])
def test_multilabel_formats_give_same_labels(content, write):
    graph = read_graph(write("a b"), write(content, "labels.txt"))
    assert get_label_pairs(graph) == [("a", "x"), ("a", "y"), ("b", "y")]
    assert graph.labels.get_by_id(np.array([1, 0])).tolist() == [[False, True], [True, True]]


def test_label_column_and_value_column_select_columns(write):
    edges, nodes = (
        write("a b\nb c"),
        write("id,continent,age\na,NA,3\nb,EU,\nc,AS,4.5", "nodes.csv"),
    )
    with pytest.raises(InputError, match=r"(?s)label_column='continent'.*label_column='age'"):
        read_graph(edges, nodes)
    graph = read_graph(edges, nodes, nodes, label_column="Continent", value_column="age")
    assert get_label_pairs(graph)[0] == ("a", "NA")
    assert np.array_equal(graph.values, [3, np.nan, 4.5], equal_nan=True)
    with pytest.raises(InputError, match="line 3: the value 'EU'"):
        read_graph(edges, values=nodes, value_column="continent")
    with pytest.raises(InputError, match="no row names a node"):
        read_graph(edges, write("1 x\n2 y", "other.txt"))


def test_unused_column_note_names_reason_and_option(write):
    rows = ["source,target,book,note", "a,b,1,x", "b,c,,y", "c,d,2,z", "d,a,3,z"]
    notes = " ".join(read_graph(write("\n".join(rows), "edges.csv")).notes)
    assert "Did not use 'book': it has no number in 1 of 4 rows (line 3 is empty)." in notes
    assert "name 'book' with `weight` or `time`" in notes
    assert "Did not use 'note': only numeric columns" in notes
