import re
import subprocess

import pytest
from helpers import assert_success
from pages import create_section, require_program
from studies import ODD_NAME

from graphmill.io.table_writer import read_rows
from graphmill.pipeline.assembly.summary import render_summary
from graphmill.report.formats import format_mean_std, format_p_value_cell, format_value
from graphmill.report.table import ReportTable


@pytest.mark.parametrize(
    ("value", "text"),
    [(1234, "1,234"), (12.34, "12.3"), (0.5, "0.500"), (float("nan"), ""), ("007", "007")],
)
def test_format_value_uses_three_digits(value, text):
    assert format_value(value) == text


def test_format_p_value_cell_shows_bound_for_zero():
    assert format_p_value_cell(0, 200) == "< 0.005"
    assert format_p_value_cell(0.25, 200) == "0.250"


def test_table_column_of_digit_strings_is_not_numeric():
    rows = [{"name": "007", "score": format_mean_std(1, 2), "n": None}, {"name": "7", "n": 3}]
    assert ReportTable(rows, "").numeric == [False, True, True]


def test_add_table_escapes_text_in_every_format(tmp_path):
    rows = [{"name": "=1+1", "value": -1 / 3}, {"name": "NA", "value": 2}, {"name": "a|b\tc"}]
    create_section(tmp_path).add_table("t", rows, "Names.")
    directory = tmp_path / "tables/mine"
    assert [row["name"] for row in read_rows(directory / "t.tsv")] == ["=1+1", "NA", "a|b\tc"]
    assert "'=1+1,-0.3333333333\nNA,2\n" in (directory / "t.csv").read_text("utf-8")
    assert "| a\\|b c |  |" in (directory / "t.md").read_text("utf-8")


def test_latex_tables_compile_and_fit_the_line(tmp_path):
    require_program("pdflatex")
    section = create_section(tmp_path)
    conclusion = "The data reject a power law (α = 1.97), which fits worse than the log-normal."
    numbers = dict.fromkeys(["mean", "largest", "zeros", "tail from", "tail nodes", "α"], 16514.5)
    tables = {
        "tails": [
            {"kind": "in-degree"}
            | numbers
            | {"p": format_p_value_cell(0, 200), "verdict": conclusion}
        ],
        "wide": [
            {"": "OMNI-Prop"}
            | {f"set_{i}": format_mean_std(88.8, 11.1, bold=True) for i in range(12)}
        ],
        "sums": [{"file": "WWW MMM " * 9, "SHA-256": "bd0189ef" * 8}],
        "odd": [
            {"a_b": name} for name in (ODD_NAME, "[\\~^#{}]", "* ± λ", "a\x00\nb", "Rene\u0301e")
        ],
    }
    for name, rows in tables.items():
        section.add_table(name, rows, "A caption\nof two lines.")
    body = "".join(f"\\noindent\\input{{tables/mine/{name}}}\n\n" for name in tables)
    preamble = r"\documentclass{article}\usepackage{booktabs}"
    (tmp_path / "all.tex").write_text(rf"{preamble}\begin{{document}}{body}\end{{document}}")
    command = ["pdflatex", "-halt-on-error", "all.tex"]
    log = assert_success(subprocess.run(command, cwd=tmp_path, capture_output=True, text=True))
    assert re.findall(r"Overfull.*", log) == []
    assert (tmp_path / "tables/mine/wide.tex").read_text("utf-8").count(r"88.8 $\pm$ 11.1") == 12


def make_comparison_row(dataset, title, mean, status, **overrides):
    row = {"task": "classification", "dataset": dataset, "setting": "given split"}
    row |= {"measure": "accuracy", "headline": True, "variant": title.lower(), "title": title}
    row |= {"mean": mean, "sd": 1.5, "test_items": 1000, "baseline": 30, "beats_baseline": True}
    return {key: str(value) for key, value in (row | {"place": status} | overrides).items()}


def test_summary_names_test_items_per_metric(tmp_path):
    comparisons = [
        make_comparison_row("a", "One", 80, "best"),
        make_comparison_row("b", "One", 40, "best", measure="micro_f1", test_items=1400),
    ]
    render_summary(create_section(tmp_path), comparisons)
    rows = read_rows(tmp_path / "tables/mine/classification.tsv")
    assert [list(row.values()) for row in rows[-2:]] == [
        ["Test nodes", "1000", ""],
        ["Test labels", "", "1400"],
    ]


def test_summary_tabulates_methods_by_dataset(tmp_path):
    section = create_section(tmp_path)
    comparisons = [
        make_comparison_row("a", "One", 89.3, "tied"),
        make_comparison_row("a", "Two", 89.2, "tied"),
        make_comparison_row("a", "Three", 70, "behind"),
        make_comparison_row("a", "Three", 99, "best", headline=False),
        make_comparison_row("b_c", "One", 31, "best", beats_baseline=False, sd=""),
    ]
    render_summary(section, comparisons)
    caption, *lines = (tmp_path / "tables/mine/classification.tex").read_text("utf-8").splitlines()
    assert "sample standard deviation over all splits of all seeds" in caption
    assert [line.removesuffix(r" \\") for line in lines if "&" in line] == [
        r" & a & b\_c",
        r"One & \textbf{89.3 $\pm$ 1.5} & 31.0",
        r"Two & \textbf{89.2 $\pm$ 1.5} & ",
        r"Three & 70.0 $\pm$ 1.5 & ",
        "Baseline: the majority class & 30.0 & 30.0",
        "Test nodes & 1,000 & 1,000",
    ]
