import gzip
import io

import networkx as nx
import numpy as np
import openpyxl
import pandas as pd
import pytest
from scipy import sparse

from graphmill import InputError, read_graph, read_triples
from graphmill.io.ambiguity import AmbiguousFileError

INCIDENCE = [[1, 1, 0], [0, 1, 1]]


@pytest.mark.parametrize(
    "content",
    [
        "user,film\n1,1\n1,2\n2,2\n2,3\n",
        "% bip unweighted\n1 1\n1 2\n2 2\n2 3\n",
        ",x,y,z\na,1,1,0\nb,,1,1\n",
        "%%MatrixMarket matrix coordinate pattern general\n2 3 4\n1 1\n1 2\n2 2\n2 3\n",
        "*Vertices 5 2\n*Edges\n1 3\n1 4\n2 4\n2 5\n",
        "*Vertices 5 2\n*Matrix\n1 1 0\n0 1 1\n",
        sparse.csr_array(INCIDENCE),
        nx.bipartite.from_biadjacency_matrix(sparse.csr_array(INCIDENCE)),
    ],
)
def test_bipartite_formats_preserve_sides(content, write):
    graph = read_graph(write(content) if isinstance(content, str) else content)
    assert graph.sides.tolist() == [0, 0, 1, 1, 1]
    assert graph.adjacency().toarray()[:2, 2:].tolist() == INCIDENCE


def test_ratings_without_header_are_ambiguous(write):
    rows = np.random.default_rng(0).integers(1, [31, 51, 6], (1000, 3))
    path = write("\n".join(f"{user}::{film}::{stars}" for user, film, stars in rows))
    with pytest.raises(AmbiguousFileError, match="up to 30 and the other to 50"):
        read_graph(path)
    assert np.bincount(read_graph(path, bipartite=True).sides).tolist() == [30, 50]


@pytest.mark.parametrize(
    ("content", "names"),
    [
        ("user_id,friend_id\n1,2\n2,3", "1 2 3"),
        ("date,home,away,goals\n2020-01-01,a,b,1\n2020-01-02,b,c,0", "a b c"),
        ("trip,start_time,end_time,start_id,end_id\n9,10:00,11:00,1,2\n7,10:00,12:00,2,3", "1 2 3"),
        ("| from | to |\n|---|---|\n| a | b |\n| b | c |", "a b c"),
        ("#Drug\tGene\nd1\tg1\nd2\tg1", "d1 d2 g1"),
        ("1 2\t0.5\n2 3\t1.5", "1 2 3"),
        ("a: b c\nb: c\n", "a b c"),
        ('a, "b,c"\n"b,c", d\n', "a b,c d"),
        ('x\t"Al"_Y\nx\tz\n', '"Al"_Y x z'),
    ],
)
def test_common_layouts_are_unambiguous(content, names, write):
    graph = read_graph(write(content))
    assert sorted(graph.names.texts) == names.split()


@pytest.mark.parametrize(
    ("dates", "seconds"),
    [
        (("1/2/70 12:00 AM", "1/13/70 2:05 PM"), 14 * 3600 + 300),
        (("02/01/1970", "13/01/1970"), 0),
        (("2.1.1970 0:00:00", "13.1.1970 23:00:09"), 23 * 3600 + 9),
        (("1970/1/2", "1970/1/13"), 0),
    ],
)
def test_spreadsheet_date_formats_are_parsed(dates, seconds, write):
    graph = read_graph(write("from,to,date\na,b,{}\nb,c,{}\n".format(*dates)))
    assert graph.times.tolist() == [86400, 12 * 86400 + seconds]


@pytest.mark.parametrize(
    "dates",
    [
        ("1/2/2020", "3/4/2020"),
        ("13/1/2020", "1/13/2020"),
        ("20-03-15", "20-04-01"),
        ("2020-01-02", ""),
    ],
)
def test_ambiguous_dates_are_skipped_with_note(dates, write):
    graph = read_graph(write("from,to,date\na,b,{}\nb,c,{}\n".format(*dates)))
    assert graph.time is None
    assert "The dates in 'date' are not times" in " ".join(graph.notes)


def test_reverse_row_with_different_date_is_kept(write):
    graph = read_graph(write("from,to,date\na,b,1970-01-02\nb,a,1970-01-03 00:00:05\n"))
    assert (graph.time, graph.times.tolist()) == ("date", [86400, 2 * 86400 + 5])


def test_long_adjacency_row_keeps_all_neighbors(write):
    hub = " ".join(map(str, range(6001)))
    graph = read_graph(write(f"1 2\n2 3\n3\n{hub}\n", "g.adjlist"))
    assert (graph.counts["nodes"], graph.counts["edges"]) == (6001, 6002)


def test_error_line_number_counts_multiline_cells(write):
    with pytest.raises(InputError, match="line 6: the weight 'x'"):
        read_graph(write('from,to,weight,text\na,b,1,"one\ntwo"\n\nb,c,2\nc,d,x,\n'))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (",a,b\na,0,1\nb,#REF!,0", "line 3: the weight '#REF!'"),
        (",a,b,c\na,0,1,1\nb,1,0,0\nc,1,0,0\nTotal,2,5,1", "differ in their names, as 'Total'"),
        ("a,New York\nb,New\xa0York\na,b", "look the same"),
        ("(1, 2)\n(2, 3)\n(1, 3)", "opens a bracket"),
        ("Id,Label\n1,Ada\n2,Bo", "a table of nodes"),
        ("".join(f"{i % 3} {i % 4} {20 * i}\n" for i in range(12)), "weights or times"),
        ("version https://git-lfs.github.com/spec/v1\noid sha256:4d\nsize 12\n", "Git LFS"),
        ("3 2\n2\n1 3\n2\n", "METIS"),
    ],
)
def test_misleading_content_raises(content, message, write):
    with pytest.raises(InputError, match=message):
        read_graph(write(content))


def test_option_inapplicable_to_format_raises(write):
    with pytest.raises(InputError, match="`header` does not apply"):
        read_graph(write("graph [ node [ id 1 ] ]"), header=True)
    with pytest.raises(InputError, match="`sheet` does not apply"):
        read_graph(write("a b"), sheet="Edges")
    with pytest.raises(InputError, match="`directed` does not apply"):
        read_triples(write("a r b"), directed=True)


def test_file_that_expands_beyond_limit_raises(write):
    entities = "".join(f'<!ENTITY a{i + 1} "{f"&a{i};" * 10}">' for i in range(10))
    xml = f'<!DOCTYPE x [<!ENTITY a0 "xxxxxxxx">{entities}]><graphml><graph>&a10;</graph></graphml>'
    with pytest.raises(InputError, match="limit"):
        read_graph(write(gzip.compress(xml.encode()), "g.graphml.gz"))
    workbook, content = openpyxl.Workbook(), io.BytesIO()
    workbook.active["A1"] = workbook.active["XFD1048576"] = "a"
    workbook.save(content)
    with pytest.raises(InputError, match="limit"):
        read_graph(write(content.getvalue(), "g.xlsx"))


@pytest.mark.parametrize(
    "content",
    [
        "child,parent\n1,\n2,1\n3,1\n4,2\n5,\n",
        "parent,child\n,1\n1,2\n1,3\n2,4\n,5\n",
        "id,parent_id\n1,NULL\n2,1\n3,1\n4,2\n5,NULL\n",
        "node,parent,weight\n1,NA,NA\n2,1,1\n3,1,1\n4,2,1\n5,NA,NA\n",
        "2,1\n1,\n3,1\n4,2\n5,\n",
    ],
)
def test_root_row_adds_node_without_edge(content, write):
    graph = read_graph(write(content))
    assert graph.names.texts.tolist() == list("12345")
    assert np.argwhere(np.triu(graph.adjacency().toarray())).tolist() == [[0, 1], [0, 2], [1, 3]]
    assert graph.counts["root_rows"] == 2


def test_missing_integer_id_raises(write):
    path = write("from,to\n1,2\n2,NA\n3,NA\n1,3\n")
    with pytest.raises(InputError, match="line 3: the target is missing"):
        read_graph(path)
    assert read_graph(path, missing=[]).names.texts.tolist() == ["1", "2", "3", "NA"]


@pytest.mark.parametrize(
    ("content", "options", "name"),
    [
        ('"from","to"\n"Ann","Bo"\n"Bo",NA\n"Ann",NA\n', {}, "NA"),
        ("from,to\nAnn,Bo\nNULL,Bo\nAnn,NULL\n", {}, "NULL"),
        ("from,to\nZA,BW\nZA,NA\nBW,NA\n", {}, "NA"),
        ("Ann Bo\nBo Cy\nBo nan\nAnn nan\n", {}, "nan"),
        ("user,film\n1,1\n1,NA\n2,NA\n", {"bipartite": True}, "film NA"),
        ("Ann Bo Cy\nBo Ann Cy\nCy Ann NA\n", {"adjacency_list": True}, "NA"),
    ],
)
def test_missing_token_as_endpoint_is_ambiguous(content, options, name, write):
    path = write(content)
    with pytest.raises(InputError, match=r"(?s)line 3: the \w+ is missing.*missing=\[\]"):
        read_graph(path, **options)
    assert name in read_graph(path, missing=[], **options).names.texts


def test_sif_missing_token_raises_for_node_but_not_for_type(write):
    assert len(read_graph(write("a NA b c\nb pp c\n", "typeless.sif")).sources) == 3
    with pytest.raises(InputError, match="line 2: the node is missing"):
        read_graph(write("a pp b c\nb pp c NA\n", "g.sif"))


@pytest.mark.parametrize("header", ["source,target,weight\n", ""])
def test_weight_false_merges_rows_with_different_weights(header, write):
    graph = read_graph(write(header + "a,b,3\nb,a,5\nb,c,2\nc,b,2\n"), weight=False)
    assert graph.adjacency().data.tolist() == [1, 1, 1, 1]


def test_column_numbers_skip_frame_index():
    frame = pd.DataFrame({"p": [5, 6], "q": [6, 7], "r": [2, 3]})
    graph = read_graph(frame, columns=[1, 2], weight=3)
    assert (graph.names.texts.tolist(), graph.weights.tolist()) == (["5", "6", "7"], [2, 3])


def test_index_or_empty_column_does_not_change_edges(write):
    frame = pd.DataFrame({"source": list("abbc"), "target": list("bacd")})
    with_notes = frame.assign(note="").to_csv(index=False)
    for source in (frame, write(frame.to_csv(), "a.csv"), write(with_notes, "b.csv")):
        assert read_graph(source).adjacency().toarray()[1].tolist() == [1, 0, 1, 0]


def test_option_inapplicable_to_list_or_frame_raises(write):
    frame = pd.DataFrame({"p": ["a"], "q": ["b"]})
    for source, option, value in [
        (write("a b c\nb c\n", "g.adjlist"), "weight", 3),
        (write("a pp b\nb pp c\n", "g.sif"), "time", 3),
        (frame, "header", False),
        (frame, "separator", ";"),
    ]:
        with pytest.raises(InputError, match=f"`{option}` does not apply"):
            read_graph(source, **{option: value})


@pytest.mark.parametrize("corner", ["", "name"])
@pytest.mark.parametrize("index", [0, 1, 4])
def test_text_column_in_adjacency_matrix_is_reported_as_unused(corner, index, write):
    rows = [[corner, *"abc"], ["a", *"012"], ["b", *"100"], ["c", *"200"]]
    for row, cell in zip(rows, ["office", "north", "south", "north"], strict=True):
        row.insert(index, cell)
    graph = read_graph(write("\n".join(map(",".join, rows))))
    assert graph.adjacency().toarray().tolist() == [[0, 1, 2], [1, 0, 0], [2, 0, 0]]
    assert graph.names.texts.tolist() == ["a", "b", "c"]
    assert "Did not use 'office'" in " ".join(graph.notes)


def test_invalid_entry_in_matrix_with_named_corner_raises(write):
    with pytest.raises(InputError, match="line 3: the weight '#REF!'"):
        read_graph(write("name,a,b,c\na,0,1,2\nb,#REF!,0,0\nc,2,0,0\n"))


@pytest.mark.parametrize("header", ["source target", "Trade report"])
def test_third_column_is_the_weight_below_a_header_of_two_cells(header, write):
    graph = read_graph(write(f"{header}\n1 2 0.5\n1 3 2.5\n2 3 4\n"))
    assert graph.weights.tolist() == [0.5, 2.5, 4]


@pytest.mark.parametrize("column_names", ["a,b,c", "x,y,z"])
def test_matrix_totals_are_dropped(column_names, write):
    rows = f",{column_names},Total\na,0,1,2,3\nb,1,0,0,1\nc,2,0,0,2\nTotal,3,1,2,6\n"
    graph = read_graph(write(rows), bipartite=column_names == "x,y,z")
    assert set(graph.names.texts) == {*"abc", *column_names.split(",")}
    assert graph.counts["total_rows"] == 1
    assert "Did not use 'Total'" in " ".join(graph.notes)


def test_node_named_total_is_kept_if_not_a_sum(write):
    rows = ",BP,Eni,Shell,Total\nBP,0,1,2,1\nEni,1,0,0,5\nShell,2,0,0,1\nTotal,1,5,1,0\n"
    assert read_graph(write(rows)).names.texts.tolist() == ["BP", "Eni", "Shell", "Total"]


def test_unused_total_column_in_edge_list_is_unambiguous(write):
    graph = read_graph(write('source,target,weight,total\na,b,1,"1,200"\nb,c,2,"3,400"\n'))
    assert graph.weights.tolist() == [1, 2]


@pytest.mark.parametrize(
    ("title", "delimiter"),
    [("Interactions of a in yeast", " "), ("Yeast network", " "), ("Yeast network", "\t")],
)
def test_sif_title_raises_unless_it_is_a_comment(title, delimiter, write):
    rows = "a pp b c\nb pp c\nc pp d\nd pp e\nf\n".replace(" ", delimiter)
    with pytest.raises(InputError, match=r"line 1: .* looks like a title"):
        read_graph(write(f"{title}\n{rows}", "g.sif"))
    assert len(read_graph(write(f"# {title}\n{rows}", "g.sif")).names) == 6


def test_sif_first_row_with_a_rare_type_can_be_data(write):
    rows = "a pp b\nb pp c\nc pp d\n"
    assert len(read_graph(write(f"a pd d\n{rows}", "g.sif")).sources) == 4
    assert len(read_graph(write(f"x pd y\n{rows}", "g.sif"), header=False).sources) == 4


@pytest.mark.parametrize("row_format", ["{} {},checked", "{} {} 0.5,note {}", "n{} n{};ok"])
def test_whitespace_rows_with_a_delimited_remark_raise(row_format, write):
    rows = [row_format.format(i, (3 * i + 1) % 8, i) for i in range(8)]
    with pytest.raises(InputError, match="separated by a space"):
        read_graph(write("\n".join(rows)))


def test_names_of_two_words_are_not_split(write):
    rows = "source,target\nLee Kim,Ada Lee\nKim Lee,Lee Kim\nAda Lee,Kim Lee\nLee Ada,Kim Lee"
    assert len(read_graph(write(rows)).names) == 4
