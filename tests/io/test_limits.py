"""A small file that declares a large table is rejected before the table is allocated."""

import io
import json
import zipfile

import pyarrow as pa
import pytest
from pyarrow import parquet
from workbook_files import (
    build_ods,
    build_ods_from_xml,
    build_xls,
    build_xlsb,
    build_zip,
    format_ods_cell,
    format_ods_row,
)

from graphmill import InputError, read_graph
from graphmill.io.parsing import files


def format_records(file_format, key_count):
    edges = [{"source": i, "target": i + 1, f"k{i % key_count}": 1} for i in range(3000)]
    if file_format == "networkx":
        return "".join(f"{i} {i + 1} {{'k{i % key_count}': 1}}\n" for i in range(3000))
    if file_format == "lists":
        return json.dumps([[1, 2]] * 2999 + [[1, 2] + [None] * key_count])
    is_table = file_format == "records"
    return json.dumps(edges if is_table else {"nodes": list(range(3001)), "links": edges})


@pytest.mark.parametrize("file_format", ["networkx", "lists", "records", "node_link"])
def test_sparse_attributes_are_limited_by_their_values(file_format, write):
    assert read_graph(write(format_records(file_format, 1))).counts["edges"] == 3000
    with pytest.raises(InputError, match=r"3,000 records with 3,00\d attributes .* the limit"):
        read_graph(write(format_records(file_format, 3000)))


@pytest.mark.parametrize(
    ("suffix", "build"), [("ods", build_ods), ("xls", build_xls), ("xlsb", build_xlsb)]
)
def test_workbook_raises_on_distant_cell(suffix, build, write):
    rows = {0: {0: 1, 1: 2}, 1: {0: 2, 1: 3}}
    assert read_graph(write(build(rows), f"g.{suffix}")).names.texts.tolist() == ["1", "2", "3"]
    with pytest.raises(InputError, match=r"5,000 rows .*256 columns.* limit"):
        read_graph(write(build(rows | {4999: {255: 1}}), f"g.{suffix}"))
    with pytest.raises(InputError, match=r"limit of 2\d\d MiB"):
        read_graph(write(build(rows | {65535: {255: 1}}), f"g.{suffix}"))


@pytest.mark.parametrize(
    ("text", "row_count", "sheet_count"),
    [("a", 500_000, 20), ("a" * 30_000, 20_000, 1)],
    ids=["sheets", "text"],
)
def test_repeated_cells_are_limited_by_their_memory(text, row_count, sheet_count, write):
    sheets = [format_ods_row(format_ods_cell(text, 2), row_count)] * sheet_count
    with pytest.raises(InputError, match=r"limit of 2\d\d MiB"):
        read_graph(write(build_ods_from_xml(*sheets), "g.ods"))


@pytest.mark.parametrize("name", [".", "part.parquet"])
def test_parquet_is_limited_by_its_decoded_text(name, tmp_path, monkeypatch):
    table = pa.table({"source": ["a" * 1000] * 5000, "target": ["b"] * 5000})
    parquet.write_table(table, tmp_path / "part.parquet")
    assert read_graph(tmp_path / name).counts["edges"] == 5000
    monkeypatch.setattr(files, "MAX_UNPACKED_BYTES", 1_000_000)
    with pytest.raises(InputError, match=r"limit of \d+ GiB"):
        read_graph(tmp_path / name)


@pytest.mark.parametrize(
    "template",
    [
        "*Vertices {0}\n*Edges\n1 2\n",
        "%%MatrixMarket matrix coordinate pattern general\n{0} {0} 1\n1 2\n",
    ],
)
def test_declared_nodes_are_limited_by_the_edges(template, write):
    assert read_graph(write(template.format(200_002))).counts["nodes"] == 200_002
    with pytest.raises(InputError, match=r"200,003 nodes.* limit of 200,000"):
        read_graph(write(template.format(200_003)))


def test_leading_empty_lines_are_counted_and_keep_line_numbers(write):
    preamble = "\n" * 100_000 + "# note\n\nsource,target\na,b\n"
    assert read_graph(write(preamble)).counts["empty_rows"] == 100_001
    with pytest.raises(InputError, match=r"line 100006: .*source.* missing"):
        read_graph(write(preamble + "b,c\n,b\n,c\n"))


def test_workbook_raises_on_corrupt_file_without_panic(write, capfd):
    with zipfile.ZipFile(io.BytesIO(build_xlsb({0: {0: 1, 1: 2}}))) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    members["xl/sharedStrings.bin"] = b"\x9f\x01\x00"  # BrtBeginSst without its counts
    with pytest.raises(InputError, match="not a workbook that can be read"):
        read_graph(write(build_zip(members), "g.xlsb"))
    assert capfd.readouterr().err == ""
