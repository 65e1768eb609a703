import json
import re
import shlex

from helpers import assert_success, run_graphmill


def test_counts_of_a_graph_and_of_triples(write):
    counts = json.loads(
        assert_success(run_graphmill("inspect", write("a b\nb a\nb c\nc d\n"), "--json"))
    )
    expected = {"nodes": 4, "edges": 3, "pairs": 3, "rows": 4, "self_loops": 0}
    assert {name: counts[name] for name in expected} == expected
    assert (counts["directed"], counts["weighted"]) == (False, False)
    assert "look directed" in counts["account"][2]
    arguments = write("a|r|b\nb|r|c"), "--triples", "--json", "--read", "separator=|"
    counts = json.loads(assert_success(run_graphmill("inspect", *arguments)))
    assert (counts["entities"], counts["relations"], counts["triples"]) == (3, 1, 2)


def test_inspect_summarizes_every_file(write):
    edges = write("# ratings\nwho,what,count\n1,1,5\n1,2,3\n2,1,4\n", "e.csv")
    nodes = write("who,no,age,town\n1,x,30,Ely\n2,y,,Rye\n", "n.csv")
    flags = "--bipartite", "--features", nodes, "--label-column", "no", "--value-column", "age"
    assert assert_success(run_graphmill("inspect", edges, *flags)).splitlines()[:8] == [
        "Read 4 nodes on two sides (2 'who', 2 'what') and 3 undirected edges, with weights.",
        "The sides share names, so each name says its side, as in 'who 1'.",
        "Edges join 'who' and 'what'.",
        "The weights are in 'count'.",
        "The labels are in 'no': 2 classes on 2 nodes.",
        "The values are in 'age', for 1 node.",
        "The nodes have 1 attribute: 'town'.",
        "Left out 1 comment line and 1 header line.",
    ]


def test_suggested_flags_are_valid_shell_arguments(write):
    path = write("it's who,boss,from,to\nAda,Bo,2001,2003\nBo,Cy,2002,2005\n")
    flags = re.findall(
        r"^  (--read .*?)   +edges", run_graphmill("inspect", path).stderr, re.MULTILINE
    )
    assert "('Ada', 'Bo')" in assert_success(run_graphmill("inspect", path, *shlex.split(flags[1])))
