import igraph
from pages import create_section

from graphmill.io.table_writer import read_rows
from graphmill.methods.registry import METHODS
from graphmill.pipeline.assembly.provenance import render_provenance
from graphmill.pipeline.assembly.timings import read_timing


def test_provenance_lists_versions_parameters_timings_and_citations(tmp_path):
    run = {"task": "ranking", "dataset": "toy", "variant": "mine", "seed": 1}
    fit = run | {"parameters": {"rank": 3, "reg": 0.25}, "versions": {"graph-tool": "2.98"}}
    benchmark = tmp_path / "benchmark.tsv"
    benchmark.write_text(f"s\tmax_rss\tparams\tthreads\n1.5\t1024.00\t{'x' * 200_000}\t3\n")
    study = {
        "study": [{"task": "ranking"}],
        "datasets": {"toy": {}},
        "variants": {"mine": {"method": "rescal", "rank": 3, "reg": None}},
    }
    section = create_section(tmp_path)
    parse_records = {"toy": {"sha256": {"toy.tsv": "ab12"}}}
    render_provenance(section, study, [fit], parse_records, [read_timing("fit", benchmark)])

    versions = dict(next(item["pairs"] for item in section.items if item["kind"] == "numbers"))
    assert (versions["graph-tool"], versions["igraph"]) == ("2.98", igraph.__version__)
    tables = tmp_path / "tables/mine"
    assert [row["used"] for row in read_rows(tables / "settled.tsv")] == ["reg = 0.25"]
    assert read_rows(tables / "steps.tsv") == [
        {"step": "fit", "seconds": "1.5", "threads": "3", "peak memory (MB)": "1074"}
    ]
    expected_citation = {"for": "RESCAL", "cite": METHODS["rescal"].citation}
    assert read_rows(tables / "sources.tsv")[0] == expected_citation
