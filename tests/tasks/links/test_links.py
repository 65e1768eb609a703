import numpy as np
import pytest
from helpers import configure_builtin, load_bundled, make_graph, write_run
from numpy.testing import assert_array_equal
from simulation.claims import compare_variants
from sklearn.metrics import roc_auc_score

from graphmill import InputError
from graphmill.cli.sizing.links import plan_experiments
from graphmill.evaluation.binary_metrics import compute_percentile_ranks
from graphmill.io.table_writer import read_rows
from graphmill.methods.link_prediction.edge_set import EdgeSet
from graphmill.methods.link_prediction.queries import load_link_model
from graphmill.tasks.configured_method import ConfiguredMethod
from graphmill.tasks.links.evaluate import evaluate_method
from graphmill.tasks.links.split import create_link_splits, load_link_splits, write_split
from graphmill.tasks.links.step import predict_links


def create_splits(graph, repeats=1, latest=False):
    return create_link_splits(EdgeSet.from_graph(graph), 0.1, repeats, latest, seed=1)


def compute_metrics(method, graph, repeats=1):
    rows = evaluate_method(method, graph, create_splits(graph, repeats)).metrics
    return {row["metric"]: row["value"] for row in rows}


def create_skewed_random_graph(node_count=500, edge_count=4000):
    node_weights = np.random.default_rng(0).pareto(3, node_count) + 0.2
    return make_graph(
        np.random.default_rng(1).choice(
            node_count, (edge_count, 2), p=node_weights / node_weights.sum()
        ),
        node_count,
    )


def test_mean_outscored_fraction_equals_auc():
    scores = np.random.default_rng(0).integers(5, size=90)
    expected = roc_auc_score(np.arange(90) < 30, scores)
    assert compute_percentile_ranks(scores[:30], scores[30:]).mean() == pytest.approx(expected)


@pytest.mark.parametrize("directed", [False, True])
def test_split_holds_out_tenth_and_samples_non_edges(directed):
    graph = create_skewed_random_graph()
    graph.directed = directed
    edge_set, A = EdgeSet.from_graph(graph), graph.adjacency().toarray()
    (split,) = create_splits(graph)
    test, uniform, matched = (edge_set.decode_keys(keys) for keys in split[2:5])
    assert len(test) == len(set(split.uniform)) == round(len(edge_set.keys) / 10)
    assert A[*test.T].all() and not A[*uniform.T].any() and not A[*matched.T].any()
    assert (uniform[:, 0] != uniform[:, 1]).all() and (matched[:, 0] != matched[:, 1]).all()
    degrees = [np.log(edge_set.degrees[pairs] + 1).mean() for pairs in (test, matched, uniform)]
    assert degrees[0] == pytest.approx(degrees[1], abs=0.08) and degrees[0] > degrees[2] + 0.3


@pytest.mark.slow
def test_matched_auc_is_chance_on_random_graph():
    scores = compute_metrics(
        configure_builtin("links", trees=60), create_skewed_random_graph(), repeats=3
    )
    assert scores["auc"] > 75
    assert scores["matched_auc"] == pytest.approx(50, abs=3)


def test_star_has_full_precision_and_no_gain_over_degree_baseline():
    star = make_graph([[0, leaf] for leaf in range(1, 31)])
    outcomes = evaluate_method(
        configure_builtin("links"), star, create_splits(star, repeats=5)
    ).outcomes
    (comparison,) = compare_variants({"links": outcomes}, "hits")
    assert (comparison.mean, comparison.baseline, comparison.baseline_p_value) == (100, 100, 1)


def test_reverse_edges_of_symmetric_graph_are_held_out():
    edges = np.column_stack([UNLABELED_FOOTBALL.sources, UNLABELED_FOOTBALL.targets])
    symmetric = make_graph(np.concatenate([edges, edges[:, ::-1]]), directed=True)
    assert compute_metrics(configure_custom_method(MemorizingScorer), symmetric)["auc"] == 50


def test_predictor_beats_adamic_adar_on_real_graph():
    graph = load_bundled("celegansneural")
    predictor_metrics, baseline_metrics = (
        compute_metrics(configure_builtin(name), graph) for name in ("links", "adamic-adar")
    )
    assert (
        predictor_metrics["auc"] > baseline_metrics["auc"] + 5
        and predictor_metrics["hits"] > baseline_metrics["hits"]
    )


class MemorizingScorer:
    """Scores a pair by its training edges, in either direction."""

    def fit(self, graph):
        assert graph.labels is None
        self.embedding_ = self.adjacency = graph.adjacency().toarray()

    def score_pairs(self, pairs):
        return self.adjacency[*pairs.T] + self.adjacency[*pairs.T[::-1]]


class OracleScorer(MemorizingScorer):
    def fit(self, graph):
        super().fit(UNLABELED_FOOTBALL)


UNLABELED_FOOTBALL = load_bundled("football")
UNLABELED_FOOTBALL.labels = None


def configure_custom_method(method_class):
    method = ConfiguredMethod("mine", "pair scorer", "", {}, {}, seed=1, threads=1)
    object.__setattr__(method, "build", method_class)
    return method


def test_parallel_edges_of_held_out_edge_are_removed():
    edges = np.column_stack([UNLABELED_FOOTBALL.sources, UNLABELED_FOOTBALL.targets])
    scores = compute_metrics(
        configure_custom_method(MemorizingScorer),
        make_graph(np.concatenate([edges, edges[:, ::-1]])),
    )
    assert scores["auc"] == scores["matched_auc"] == 50


def test_oracle_gets_perfect_scores():
    scores = compute_metrics(configure_custom_method(OracleScorer), load_bundled("football"))
    assert scores["auc"] == scores["matched_auc"] == scores["hits"] == 100
    assert scores["hits_at_100"] == scores["test_links"] == 61


def test_temporal_split_skips_edges_with_new_nodes():
    edges = [[node, node + 1] for node in range(27)] + [[0, 5], [3, 9], [4, 99], [0, 1]]
    graph = make_graph(edges)
    graph.attributes, graph.time = {"t": np.arange(31.0)}, "t"
    (split,) = create_splits(graph, latest=True)
    assert split.held_out.tolist() == [5, 309, 499] and split.test.tolist() == [5, 309]
    assert EdgeSet.from_graph(graph).decode_keys(split.uniform).max() <= 27
    graph.attributes["t"][:] = 1
    with pytest.raises(InputError, match="same time"):
        create_splits(graph, latest=True)


def test_temporal_training_graph_has_no_edge_from_test_period():
    past = [[node, node + 1] for node in range(27)] + [[0, 1]]
    graph = make_graph([*past, [0, 5], [0, 1], [3, 9], [9, 9], [4, 20], [3, 4]])
    graph.attributes, graph.time = {"t": np.arange(34.0)}, "t"
    fitted_edges = []

    class Spy(MemorizingScorer):
        def fit(self, graph):
            fitted_edges.append(np.column_stack([graph.sources, graph.targets]).tolist())
            super().fit(graph)

    evaluate_method(configure_custom_method(Spy), graph, create_splits(graph, latest=True))
    assert fitted_edges == [past]


def test_split_raises_and_analyze_skips_on_complete_graph():
    complete = make_graph(np.argwhere(np.ones((12, 12))))
    with pytest.raises(InputError, match="Every pair"):
        create_splits(complete)
    assert "skip" in plan_experiments(complete).experiments[1]
    assert "skip" not in plan_experiments(load_bundled("karate")).experiments[1]


@pytest.mark.parametrize("name", ["links", "resource-allocation", "degree-product", "spectral"])
def test_predict_links_refits_on_all_edges_and_covers_every_node(name, tmp_path):
    graph = load_bundled("karate")
    graph.save(tmp_path / "data.npz")
    write_split(tmp_path / "data.npz", tmp_path / "split.npz", tmp_path, 1, 0.1, 1, False)
    exported = [row for row in read_rows(tmp_path / "split1.tsv") if row["part"] == "test"]
    nx_graph = graph.to_networkx()
    assert len(exported) == 8 and all(nx_graph.has_edge(r["source"], r["target"]) for r in exported)

    splits = load_link_splits(tmp_path / "split.npz")
    write_run(tmp_path, "links", predict_links(graph, splits, configure_builtin(name)))
    rows, model = read_rows(tmp_path / "links.tsv"), load_link_model(tmp_path / "model.npz")
    pairs = [(row["source"], row["target"]) for row in rows]
    assert not any(nx_graph.has_edge(*pair) for pair in pairs)
    assert set(np.ravel(pairs)) == set(graph.names.texts) and len(model.network_.keys) == 78
    assert_array_equal([f"{s:.10g}" for s in model.score_pairs(pairs)], [r["score"] for r in rows])


def test_analyze_forecasts_only_if_temporal_split_is_testable():
    def plan_experiment(graph, times):
        graph.attributes, graph.time = {"t": times.astype(float)}, "t"
        return plan_experiments(graph).experiments[1]

    graph, order = create_skewed_random_graph(), np.arange(4000)
    assert plan_experiment(graph, order) == {
        "task": "links",
        "variants": ["links-forecast", "adamic-adar"],
        "latest": True,
    }
    # One timestamp, two timestamps, and nearly all edges in the last of three.
    for times in (order * 0, order > 3600, np.minimum(order // 200, 2)):
        assert plan_experiment(graph, times)["variants"] == ["links", "adamic-adar"]
    citing = order // 4 + 1
    citations = make_graph(np.column_stack([citing, np.random.default_rng(0).integers(citing)]))
    assert "latest" not in plan_experiment(citations, citing)
    # The training nodes end up as a clique, so the split would have no negatives.
    round_robin = np.random.default_rng(0).permutation(np.column_stack(np.triu_indices(30, 1)))
    assert "latest" not in plan_experiment(make_graph([*round_robin, [0, 30]]), np.arange(436))
