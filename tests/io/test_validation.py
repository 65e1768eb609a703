"""An implausible layout is replaced by an alternative, or raises an ambiguity error."""

import json
import uuid
from datetime import datetime

import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
from helpers import assert_success, run_graphmill
from pyarrow import parquet

from graphmill import InputError, read_graph, read_triples
from graphmill.io.ambiguity import AmbiguousFileError
from graphmill.io.table_writer import read_rows


def test_adjacency_list_is_not_offered_if_extra_cells_are_not_nodes(write):
    rows = [f"P{i % 7},P{(i + 1) % 7},airline{i}" for i in range(30)]
    rows[4] += ",extra"
    with pytest.raises(AmbiguousFileError) as error:
        read_graph(write("\n".join(rows)))
    assert list(error.value.interpretations.values()) == [{"columns": [1, 2]}]


def test_zero_weight_stays_an_edge_unless_nearly_all_pairs_are_listed(write):
    ring = "source,target,weight\n" + "".join(f"{i},{(i + 1) % 8},{i % 2}\n" for i in range(8))
    assert read_graph(write(ring)).counts["edges"] == 8
    pairs = [f"{i},{j},{int(j == i + 1)}" for i in range(8) for j in range(i + 1, 8)]
    counts = read_graph(write("\n".join(["source,target,weight", *pairs]))).counts
    assert (counts["rows"], counts["edges"], counts["zero_weight_rows"]) == (28, 7, 21)


@pytest.mark.parametrize(("reverse_weight", "expected"), [(4, 8), (3, 7)])
def test_reverse_weights_add_up_unless_the_whole_table_is_mirrored(reverse_weight, expected, write):
    rows = f"source,target,weight\na,b,4\nb,a,{reverse_weight}\nb,c,1\n"
    assert read_graph(write(rows)).adjacency()[0, 1] == expected
    assert read_graph(write(rows + "c,b,1\n")).adjacency()[0, 1] == (4 if expected == 8 else 7)


def test_disjoint_columns_are_sides_only_with_enough_rows(write):
    rows = [f"w{i},e{(i + step) % 6}" for i in range(6) for step in (0, 1)]
    path = write("\n".join(["woman,event", *rows]))
    graph = read_graph(path, header=True)
    assert graph.side_names == ("woman", "event")
    assert graph.sides.tolist() == [name.startswith("e") for name in graph.names.texts]
    assert not read_graph(path, header=True, bipartite=False).bipartite
    assert not read_graph(write("\n".join(["source,target", *rows[:4]]))).bipartite
    assert not read_graph(write("".join(f"hub leaf{i}\n" for i in range(30)))).bipartite


def test_typed_cells_keep_their_values(tmp_path):
    workbook = openpyxl.Workbook()
    workbook.active.append(["source", "target", "weight", "date"])
    for day, weight in enumerate([1.125, "2,5", 1000.5], 1):
        workbook.active.append([f"n{day}", "hub", weight, datetime(1970, 1, day, 0, 0, 1, 500_000)])
    workbook.save(tmp_path / "edges.xlsx")
    graph = read_graph(tmp_path / "edges.xlsx")
    assert graph.weights.tolist() == [1.125, 2.5, 1000.5]
    assert graph.times == pytest.approx([1.5, 86_401.5, 172_801.5], abs=1e-3)

    times = pd.to_datetime([1, 1_500_000_000], unit="ns", utc=True).tz_convert("Asia/Tokyo")
    frame = pd.DataFrame({"source": ["a", "b"], "target": ["b", "c"], "time": times})
    assert read_graph(frame).times.tolist() == [1e-9, 1.5]


@pytest.mark.slow
def test_parquet_directory_with_uuid_columns_is_read_and_watched(tmp_path):
    ids = [uuid.UUID(int=number) for number in range(1, 6)]

    def write_part(number):
        source, target = (pa.array([ids[number + step].bytes], pa.uuid()) for step in (0, 1))
        path = tmp_path / f"edges/part-{number}.parquet"
        parquet.write_table(pa.table({"source": source, "target": target}), path)

    (tmp_path / "edges").mkdir()
    (tmp_path / "edges/_SUCCESS").touch()
    write_part(0)
    write_part(1)
    assert read_graph(tmp_path / "edges").names.texts.tolist() == list(map(str, ids[:3]))
    config = "study: [{task: degrees, datasets: [g]}]\ndatasets: {g: {edges: edges}}\n"
    (tmp_path / "config.yaml").write_text(config)
    target = "results/degrees/g/nodes.tsv"
    for node_count in (3, 4):
        assert_success(run_graphmill("run", target, "--cores", 1, cwd=tmp_path))
        assert len(read_rows(tmp_path / target)) == node_count
        write_part(2)


def test_flat_cytoscape_list_is_a_graph(write):
    elements = [{"data": {"id": key, "name": key.upper()}} for key in "ab"]
    elements.append({"data": {"id": "e", "source": "a", "target": "b", "weight": 2}})
    for document in (elements, {"elements": elements}):
        graph = read_graph(write(json.dumps(document), "g.json"))
        assert (graph.names.texts.tolist(), graph.weights.tolist()) == (["A", "B"], [2])


def test_json_ld_with_remote_context_raises(write):
    document = {"@context": "https://context.invalid/", "@id": "a", "name": "Ada"}
    with pytest.raises(InputError, match=r"context\.invalid/, and graphmill fetches nothing"):
        read_triples(write(json.dumps(document), "facts.jsonld"))


def test_two_nomination_columns_beside_names_are_ambiguous(write):
    path = write("name,friend1,friend2\nAda,Bo,Cy\nBo,Cy,Di\nCy,Ada,Ed\nDi,Ed,Ada\nEd,Bo,Di\n")
    with pytest.raises(InputError, match=r"(?s)adjacency_list.*columns"):
        read_graph(path)
    assert len(read_graph(path, adjacency_list=True, header=True, directed=True).sources) == 10


def test_nominations_beside_a_row_counter_are_an_adjacency_list(write):
    rows = [f"{i + 1},{(i + 1) % 8 + 1},{(i + 3) % 8 + 1},{'' if i % 2 else 8}" for i in range(8)]
    graph = read_graph(write("\n".join(["id,Pick1,Pick2,Pick3", *rows])), directed=True)
    assert (graph.counts["nodes"], graph.counts["edges"]) == (8, 20)


def test_matrix_with_an_id_and_a_name_for_each_row_needs_no_option(write):
    rows = [",,1,2,5", "1,kelp,0,0,1", "2,limpet,1,0,0", "5,crab,0,1,0"]
    graph = read_graph(write("\n".join(rows)))
    assert graph.names[graph.targets].tolist() == ["crab", "kelp", "limpet"]


def test_every_weight_candidate_of_all_pairs_table_is_offered(write):
    rows = [f"{i},{j},{int(j == i + 1)},{int(i != j)}" for i in range(5) for j in range(5)]
    with pytest.raises(AmbiguousFileError) as error:
        read_graph(write("\n".join(["ego,alter,advice,knows", *rows])))
    weights = [overrides["weight"] for overrides in error.value.interpretations.values()]
    assert weights == ["advice", "knows", False]


def test_adjacency_list_of_one_long_row_is_read(write):
    path = write(" ".join(map(str, range(20_000))), "star.adjlist")
    assert read_graph(path).counts["edges"] == 19_999


@pytest.mark.parametrize(
    ("order", "entry", "message"),
    [
        (slice(None), "about 4", "line 2: the weight 'about 4'"),
        (slice(None, None, -1), "4", "first"),
    ],
)
def test_invalid_incidence_matrix_raises(order, entry, message, write):
    rows = [["", *"ABCD"], ["x", entry, *"312"], ["y", *"6372"], ["z", *"5180"], ["w", *"2100"]]
    rows.append(["v", *"1234"])
    with pytest.raises(InputError, match=message):
        read_graph(write("\n".join(",".join(row[order]) for row in rows)))


def test_adjacency_matrix_with_row_names_last_raises(write):
    with pytest.raises(InputError, match="belong in its first column"):
        read_graph(write("a,b,c,\n0,1,2,a\n1,0,0,b\n2,0,0,c\n"))


@pytest.mark.parametrize("suffix", ["csv", "json"])
def test_small_unsorted_times_are_ambiguous(suffix, write):
    def write_edges(times):
        edges = [{"source": i, "target": i + 1, "time": time} for i, time in enumerate(times)]
        document = json.dumps({"nodes": list(range(len(times) + 1)), "links": edges})
        text = document if suffix == "json" else pd.DataFrame(edges).to_csv(index=False)
        return write(text, f"edges.{suffix}")

    path = write_edges([3, 1, 10, 2])
    with pytest.raises(AmbiguousFileError, match="timestamps or durations") as error:
        read_graph(path)
    graphs = [read_graph(path, **overrides) for overrides in error.value.interpretations.values()]
    assert [(g.time, g.weight) for g in graphs] == [("time", None), (None, None), (None, "time")]
    assert read_graph(path, weight="time").time is None
    for times in ([1, 2, 2, 10], [2004, 1999, 2010], [1_600_000_000, 1_500_000_000]):
        assert read_graph(write_edges(times)).times.tolist() == times


@pytest.mark.parametrize("spelling", ["n0.", "N0"])
def test_zero_weights_are_dropped_despite_misspelled_name(spelling, write):
    pairs = [f"n{i},n{j},{int(j == i + 1)}" for i in range(6) for j in range(i + 1, 6)]
    pairs[0] = f"{spelling},n1,1"
    counts = read_graph(write("\n".join(["source,target,weight", *pairs]))).counts
    assert (counts["nodes"], counts["edges"], counts["zero_weight_rows"]) == (7, 5, 10)
