import io

import pandas as pd
import pytest
from typer.testing import CliRunner

from graphmill import InputError
from graphmill.cli.app import app

EDGES = "from,to\n007,b\nb,None\nNone,d\nb,007\n"
LABELS = "007,red\nd,blue\nalone,\n"


@pytest.fixture
def propagate(write):
    def run(method, edges, labels, *options):
        files = "-g", write(edges, "edges.csv"), "-l", write(labels, "labels.csv")
        arguments = map(str, ["propagate", method, *files, *options])
        return CliRunner().invoke(app, list(arguments), catch_exceptions=False)

    return run


def parse_table(text):
    table = pd.read_csv(io.StringIO(text), dtype={"node": str}, keep_default_na=False)
    return table.set_index("node")


def test_probabilities_by_name_with_the_readers_notes(propagate):
    done = propagate("hmn", EDGES, LABELS, "--set", "class_mass=false")
    table = parse_table(done.stdout)
    assert list(table) == ["predicted", "blue", "red", "known"]
    assert table.red.to_dict() == pytest.approx(
        {"007": 1, "b": 2 / 3, "None": 1 / 3, "d": 0, "alone": 0.5}
    )
    assert "no edge" in done.stderr
    assert "No label reaches 1 of the nodes" in done.stderr


def test_a_modulation_file_is_read_by_its_names(propagate, write, tmp_path):
    opposites, out = write(",red,blue\nblue,1,0\nred,0,1\n", "h.csv"), tmp_path / "out.csv"
    propagate("camlp", EDGES, LABELS, "--modulationfile", opposites, "-o", out)
    assert parse_table(out.read_text()).predicted["b"] == "blue"
    with pytest.raises(InputError, match="Give H once"):
        propagate("camlp", EDGES, LABELS, "--modulationfile", opposites, "--set", "H=estimate")


def test_known_label_overrides_neighbors(propagate):
    edges = "from,to\n" + "".join(f"hub,n{i}\n" for i in range(9))
    labels = "node,label\nhub,blue\n" + "".join(f"n{i},red\n" for i in range(8))
    table = parse_table(propagate("lgc", edges, labels).stdout)
    assert table.loc["hub"].tolist() == ["blue", 1, 0, 1]
    assert table.known.sum() == 9
    assert table.known["n8"] == 0


def test_names_do_not_run_as_formulas(propagate):
    printed = propagate("hmn", "from,to\n=1+1,b\nb,@c\n", "node,label\n=1+1,+x\n@c,y\n").stdout
    assert printed.splitlines()[0] == "node,predicted,'+x,y,known"
    assert parse_table(printed).predicted.to_dict().items() >= {"'=1+1": "'+x", "'@c": "y"}.items()


def test_one_class_ranks_the_other_nodes(propagate):
    edges = "from,to\n" + "".join(f"n{i},n{i + 1}\n" for i in range(30))
    table = parse_table(propagate("lgc", edges, "node,label\nn0,ill\nn1,ill\nn2,ill\n").stdout)
    assert list(table) == ["score", "known"]
    assert list(table.index[:5]) == ["n0", "n1", "n2", "n3", "n4"]


def test_only_a_method_that_uses_attributes_takes_them(propagate, write):
    edges = "from,to\n" + "".join(f"hub,n{i}\n" for i in range(30))
    labels = "node,label\n" + "".join(f"n{i},{'ab'[i % 2]}\n" for i in range(28))
    ages = write("node,age\n" + "".join(f"n{i},{i + 90 * (i % 2)}\n" for i in range(30)), "a.csv")
    table = parse_table(propagate("stack", edges, labels, "--features", ages).stdout)
    assert table.predicted[["n28", "n29"]].tolist() == ["a", "b"]
    with pytest.raises(InputError, match="lgc does not use attributes"):
        propagate("lgc", edges, labels, "--features", ages)


def test_propagate_raises_on_invalid_input(propagate, tmp_path):
    with pytest.raises(InputError, match="is an input"):
        propagate("hmn", EDGES, LABELS, "-o", tmp_path / "labels.csv")
    with pytest.raises(InputError, match="Unknown parameter 'alpha'"):
        propagate("hmn", EDGES, LABELS, "--alpha", 0.5)
    labels = "node,label\n" + "".join(f"n{i},c{i}\n" for i in range(5001))
    with pytest.raises(InputError, match="5,001 classes"):
        propagate("hmn", "from,to\nn0,n1\n", labels)


def test_a_modulation_file_may_name_only_its_rows(propagate, write):
    for rows in ("red,0,1\nblue,1,0\n", "blue,0,1\nred,1,0\n"):
        done = propagate("camlp", EDGES, LABELS, "--modulationfile", write(rows, "h.csv"))
        assert parse_table(done.stdout).predicted["b"] == "blue"
