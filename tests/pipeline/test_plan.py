import pytest
import yaml
from helpers import ROOT, list_imported_modules

from graphmill import InputError
from graphmill.pipeline.config import merge_defaults
from graphmill.pipeline.papers import Papers
from graphmill.pipeline.plan import PlannedRun, Study

BASE = """
study: [{task: classification, datasets: [karate], variants: [v]}]
variants: {v: {method: lgc}}
"""


def create_study(changes):
    return Study(yaml.safe_load(BASE) | yaml.safe_load(changes))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ("seds: [1]", "seds: there is no such key. Did you mean 'seeds'"),
        ("seeds: many", "seeds: Input should be a valid list"),
        ("study: [{task: degrees, datsets: [karate]}]", r"study\[0\].datsets: .* 'datasets'"),
        ("study: [{task: degres, datasets: [karate]}]", "Did you mean 'degrees'"),
        ("study: [{task: degrees, datasets: [karat]}]", "Did you mean 'karate'"),
        ("study: [{task: ranking, datasets: [karate]}]", "ranking needs `triples`"),
        ("study: [{task: blocks, datasets: [karate], variants: [v]}]", "not a method for blocks"),
        ("datasets: {karate: {edges: absent.csv}}", "datasets.karate.edges: there is no file"),
        ("datasets: {mine: {edges: x, lables: y}}", "Did you mean 'labels'"),
        ("datasets: {a/b: {edges: x}}", "may hold only"),
        ("variants: {v: {method: lcg}}", "Did you mean 'lgc'"),
        ("variants: {v: {method: lgc, alpa: 0.5}}", "variants.v: .* Did you mean 'alpha'"),
        ("variants: {v: {method: lgc, sweep: {alpha: [0.5, 2]}}}", "alpha=2: .* less than 1"),
        ("variants: {v: {method: lgc, max_iter: true}}", "max_iter=True"),
        ("variants: {v: {method: deepwalk, random_state: 1}}", "use `seeds`"),
        ("variants: {v: {method: deepwalk, tune: {dim: [2]}}}", "Use `sweep`"),
        (
            "study: [{task: ranking, datasets: [nations], repeats: 10}]",
            r"repeats: .* ranking.* classification",
        ),
        ("study: [{task: degrees, datasets: [karate], seeds: [1, 2]}]", "`seeds` .* degrees"),
        ("study: [{task: regression, datasets: [karate], fols: 3}]", "Did you mean 'folds'"),
        (
            "study: [{task: classification, datasets: [karate], splits: s.csv, repeats: 2}]",
            "`repeats` .*`splits`",
        ),
        (
            "study: [{task: classification, datasets: [karate], splits: '{dataset}.csv'}]",
            "no file .*karate.csv",
        ),
        ("variants: {v: {method: lgc, alpha: 0.5, sweep: {alpha: [0.9]}}}", "only one of those"),
        ("variants: {v: {method: lgc, sweep: {tol: [0.001, 1e-3]}}}", "the same parameters"),
        ("variants: {v: {method: vectors}}", "variants.v.file: it is missing"),
        ("graph_tool_python: /absent/python", "no program"),
    ],
)
def test_invalid_config_error_names_key(changes, message):
    with pytest.raises(InputError, match=message):
        create_study(changes)


def test_sweeps_and_seeds_fan_out_with_typed_values():
    planned = create_study(
        "{seeds: [1, 2], variants: {v: {method: lgc, tol: 1e-3, sweep: {alpha: [0.5, 0.9]}}}}"
    )
    assert planned.runs == [
        PlannedRun("classification", "karate", f"v-alpha={alpha}", seed)
        for alpha in (0.5, 0.9)
        for seed in (1, 2)
    ]
    assert planned.variants["v-alpha=0.9"].method_spec.parameters["tol"] == 0.001


def test_a_sweep_past_the_limit_is_refused_before_it_is_expanded():
    sweep = {name: list(range(1, 101)) for name in ("dim", "window", "walk_length")}
    with pytest.raises(InputError, match="1,000,000 combinations, and the limit is 1,000"):
        create_study(yaml.safe_dump({"variants": {"v": {"method": "deepwalk", "sweep": sweep}}}))


def test_a_variant_inherits_nothing_from_the_default_one_of_its_name():
    defaults = yaml.safe_load((ROOT / "config.yaml").read_text("utf-8"))
    own = {"variants": {"deepwalk-2d": {"method": "deepwalk", "dim": 2}}}
    variants = Study(merge_defaults(own, defaults)).variants
    assert variants["deepwalk-2d"].method_spec.parameters["walk_length"] == 40
    assert variants["rescal-toy"].method_spec.parameters["rank"] == 3


def test_every_published_figure_has_a_run():
    papers = Papers(ROOT / "workflow" / "papers")
    runs = {run[:3] for run in papers.study.runs}
    assert all((f["task"], f["dataset"], f["variant"]) in runs for f in papers.published)
    assert papers.study.datasets["email-enron"].origin == "downloads"


def test_planning_imports_no_numerical_library():
    assert "numpy" not in list_imported_modules(
        "import graphmill.pipeline.papers, graphmill.cli.app"
    )


def test_a_graph_imports_no_library_that_it_only_exports_to():
    loaded = list_imported_modules("from graphmill import Graph")
    assert not {"igraph", "networkx", "pandas", "scipy"}.intersection(loaded)
