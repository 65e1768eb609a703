import numpy as np
import pytest
from helpers import make_graph
from scipy import sparse
from scipy.stats import hypergeom

from graphmill.analysis.communities.enrichment import _compute_hypergeometric_tail
from graphmill.analysis.communities.groups import build_group_table
from graphmill.data.features import CategoricalColumn, Features
from graphmill.data.names import Names


def get_enrichments(graph, membership):
    table = build_group_table(graph, membership)
    return table["marked_by"][np.argsort(table["group"])].tolist()


def test_group_table_has_sizes_members_and_adjacent_groups():
    graph = make_graph([[0, 1], [1, 2], [2, 3], [3, 4], [4, 4]], 6, weights=[1, 3, 2, 1, 1.5])
    table = build_group_table(graph, np.array([1, 1, 1, 0, 0, 2]))
    assert table["group"].tolist() == [1, 0, 2]
    assert table["size"].tolist() == [3, 2, 1]
    assert table["inside"] == pytest.approx([8 / 10, 5 / 7, np.nan], nan_ok=True)
    assert [table[f"member{i}"][0] for i in (1, 2, 3, 4)] == ["2", "1", "0", ""]
    assert table["links_to"].tolist() == ["0 (20%)", "1 (29%)", ""]


def test_group_table_counts_positive_and_negative_edges_apart():
    graph = make_graph([[0, 1], [1, 2], [2, 3], [0, 3], [2, 3]], weights=[3, 1, 2, -6, -1])
    table = build_group_table(graph, np.array([0, 0, 1, 1]))
    assert table["inside"] == pytest.approx([6 / 7, 4 / 5])
    assert table["negative_inside"] == pytest.approx([0, 2 / 8])
    assert table["negative_links_to"].tolist() == ["1 (100%)", "0 (75%)"]
    assert table["member1"].tolist() == ["1", "2"]


def test_members_of_equal_strength_are_ordered_by_edge_count():
    graph = make_graph([[0, 2], [1, 3], [1, 4], [1, 5]], weights=[0.7, 0.1, 0.2, 0.4])
    table = build_group_table(graph, np.array([0, 0, 1, 1, 1, 1]))
    assert (table["member1"][1], table["member2"][1]) == ("1", "0")


def test_enrichment_finds_informative_attributes_and_ignores_noise():
    rng = np.random.default_rng(0)
    membership, graph = np.arange(120) % 3, make_graph([], 120)
    noise = {f"noise{i}": rng.normal(size=120) for i in range(50)}
    noise["noise0"][1] = 1e9
    graph.features = Features(
        numbers=noise | {"age": np.where(membership == 0, 60.0, 30.0)},
        categories={
            "town": CategoricalColumn((membership == 1).astype(np.int32), Names(["Ely", "Rye"])),
            "id": CategoricalColumn(np.arange(120), Names.from_count(120)),
        },
        matrix=sparse.csr_array(rng.random((120, 200)) < 0.2),
        matrix_columns=[f"word{i}" for i in range(200)],
    )
    age_enrichments, town_enrichments, _ = get_enrichments(graph, membership)
    assert "high age (median 60, against 30 of all)" in age_enrichments
    assert town_enrichments.startswith("town Rye (100%, against 33% of all)")
    assert not any(word in age_enrichments + town_enrichments for word in ("noise", "word", "id "))


@pytest.mark.parametrize(
    ("inside", "outside", "expected"),
    [
        ([5] * 40, [1] * 79 + [1e6], "high x (median 5, against 1 of all)"),
        ([0] * 39 + [1e6], [1] * 80, "low x (median 0, against 1 of all)"),
        # The zeros' mean percentile is 101/240, and the ones' 221/240.
        ([0] * 21 + [1] * 19, [0] * 80, "high x (mean percentile 66, against 50 of all)"),
    ],
)
def test_numeric_enrichment_evidence_matches_its_direction(inside, outside, expected):
    graph = make_graph([], 120)
    graph.features = Features(numbers={"x": np.array(inside + outside, float)})
    assert get_enrichments(graph, np.repeat([0, 1], [40, 80]))[0] == expected


def test_hypergeometric_tail_matches_scipy():
    assert _compute_hypergeometric_tail(7, 10, 20, 60) == pytest.approx(hypergeom.sf(6, 60, 20, 10))
