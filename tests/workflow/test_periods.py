"""The periods task on several data sets, and on one with periods."""

import numpy as np
import pandas as pd
import pytest
import yaml
from helpers import assert_success, run_graphmill
from simulation.periods import GROUPS, MERGED_GROUPS, sample_sequence

from graphmill import InputError
from graphmill.cli.sizing import plan_study
from graphmill.pipeline.plan import Study

DATASETS = {
    "spring": {"edges": "spring.csv"},
    "autumn": {"edges": "autumn.csv"},
    "both": {"edges": "both.csv", "period": "season"},
}


def create_config(*dataset_lists):
    study = [{"task": "periods", "datasets": names} for names in dataset_lists]
    return {"study": study, "datasets": DATASETS}


@pytest.fixture
def graph():
    return sample_sequence(np.random.default_rng(0), GROUPS, MERGED_GROUPS)


@pytest.mark.slow
def test_several_datasets_give_the_changes_of_one_with_periods(graph, tmp_path):
    seasons = np.array(["spring", "autumn"])[graph.periods]
    edges = pd.DataFrame({"source": graph.sources, "target": graph.targets, "season": seasons})
    edges.to_csv(tmp_path / "both.csv", index=False)
    for season, rows in edges.groupby("season"):
        rows.drop(columns="season").to_csv(tmp_path / f"{season}.csv", index=False)
    config = create_config(["spring", "autumn"], ["both"]) | {"figure_formats": []}
    (tmp_path / "config.yaml").write_text(yaml.safe_dump(config))
    output = assert_success(run_graphmill("run", "--cores", 1, cwd=tmp_path))
    assert output.count("significant changes of communities are 1 merge") == 2
    for name in ("spring-to-autumn", "both"):
        directory = tmp_path / "results/answers" / name
        nodes, changes, claims = (
            pd.read_csv(directory / f"{table}.tsv", sep="\t")
            for table in ("periods", "changes", "claims")
        )
        assert list(nodes) == ["name", "period", "community", "pagerank"]
        counts = nodes.groupby("period", sort=False).community.nunique()
        assert list(counts.items()) == [("spring", 4), ("autumn", 3)]
        assert changes[["period", "change"]].to_numpy().tolist() == [["autumn", "merge"]]
        assert claims[["claim", "significant"]].to_numpy().tolist() == [["changes", 1]]
    assert "autumn: autumn.csv" in (tmp_path / "results/summary/inputs.tsv").read_text()


def test_resolved_config_names_the_periods_and_a_failed_one_excludes_the_run():
    config = create_config(["spring", "autumn"], ["both"])
    study = Study(config, allow_missing_files=True)
    assert list(study.datasets) == ["spring-to-autumn", "both"]
    assert Study(study.resolve_config(), allow_missing_files=True).runs == study.runs
    config["failed"] = [{"dataset": "autumn"}]
    assert list(Study(config, allow_missing_files=True).datasets) == ["both"]


@pytest.mark.parametrize(
    ("dataset_lists", "message"),
    [
        ([["spring"]], "spring has no `period`"),
        ([["both", "spring", "autumn"]], "spring has no `period`"),
        ([["spring", "spring"]], "spring is listed twice"),
        ([["spring", "autumn"] * 101], "202 periods, and the limit is 200"),
        ([["spring", "autumn"], ["spring", "karate", "autumn"]], "another data set has that name"),
    ],
)
def test_invalid_experiment_is_refused(dataset_lists, message):
    with pytest.raises(InputError, match=message):
        Study(create_config(*dataset_lists), allow_missing_files=True)


def test_analyze_plans_the_task_or_refuses_at_once(graph):
    expected = {"task": "periods", "datasets": ["log"], "resolution": 2}
    assert expected in plan_study("log", graph, resolution=2)["study"]
    with pytest.raises(InputError, match="needs two periods"):
        plan_study("log", graph.select_edges(graph.periods == 0))
