import csv
import os
from concurrent.futures import ThreadPoolExecutor

from graphmill import read_graph
from graphmill.io.table_writer import read_rows, write_rows
from graphmill.tasks.results import read_result_table

NAMES = [
    "=1+1",
    "+cmd",
    "-x",
    "@SUM(A1)",
    " =2",
    "a\tb",
    'say "hi"',
    "two\nlines",
    "a\rb",
    "NA",
    "007",
]


def test_tsv_round_trips_names(tmp_path):
    write_rows(tmp_path / "t.tsv", [{"node": name, "score": -1.5} for name in NAMES])
    assert [row["node"] for row in read_rows(tmp_path / "t.tsv")] == NAMES
    assert read_result_table(tmp_path / "t.tsv").node.tolist() == NAMES


def test_csv_escapes_formulas_but_not_numbers(tmp_path):
    write_rows(tmp_path / "t.csv", [{"=node": name, "score": -1.5} for name in [*NAMES, "-3"]])
    with (tmp_path / "t.csv").open(encoding="utf-8-sig", newline="") as file:
        header, *rows = csv.reader(file)
    assert header == ["'=node", "score"]
    assert [row[0] for row in rows] == [*(f"'{name}" for name in NAMES[:5]), *NAMES[5:], "-3"]
    assert {row[1] for row in rows} == {"-1.5"}


def test_only_csv_files_start_with_a_byte_order_mark(tmp_path):
    for name, expected in (("t.csv", "\ufeffsource,target\n"), ("t.tsv", "source\ttarget\n")):
        write_rows(tmp_path / name, [{"source": "Wałęsa", "target": "Zoë"}])
        assert (tmp_path / name).read_text("utf-8").startswith(expected)
        assert read_graph(tmp_path / name).names.texts.tolist() == ["Wałęsa", "Zoë"]


def test_csv_in_a_pipe_has_no_byte_order_mark(tmp_path):
    os.mkfifo(tmp_path / "pipe.csv")
    with ThreadPoolExecutor(1) as pool:
        content = pool.submit((tmp_path / "pipe.csv").read_bytes)
        write_rows(tmp_path / "pipe.csv", [{"node": "a", "score": 1}])
    assert content.result() == b"node,score\na,1\n"
