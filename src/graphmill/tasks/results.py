"""The result files of one data set."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pandas as pd

from graphmill.core.atomic import PathLike
from graphmill.data.graph import Graph
from graphmill.data.triples import Triples
from graphmill.evaluation.method_comparison import Comparison, compare_in_setting
from graphmill.evaluation.pooling import compute_pooled_std
from graphmill.io.table_writer import Row, concatenate_metrics
from graphmill.tasks.comparison_text import format_comparison
from graphmill.tasks.registry import TASKS
from graphmill.tasks.task import Task

# These columns hold names, and are read as strings even if they look numeric or like NA.
TEXT_COLUMNS = frozenset(
    [
        "name",
        "node",
        "head",
        "relation",
        "tail",
        "entity",
        "label",
        "true",
        "predicted",
        "known",
        "setting",
    ]
)


def read_result_table(path: Path, text_columns: Iterable[str] = ()) -> pd.DataFrame:
    """Read a TSV file. An empty cell is NaN, except in `TEXT_COLUMNS` and `text_columns`."""
    column_names = pd.read_csv(path, sep="\t", nrows=0).columns
    string_columns = TEXT_COLUMNS.union(text_columns).intersection(column_names)
    return pd.read_csv(
        path,
        sep="\t",
        dtype=dict.fromkeys(string_columns, str),
        keep_default_na=False,
        na_values={name: [""] for name in column_names if name not in string_columns},
        skip_blank_lines=False,
    )


@dataclass
class RunResult:
    """The files of one run. `title` and `color` identify its variant in tables and figures.

    `directory` is where this job reads the files, and `display_path` is the path shown to the user.
    """

    task: str
    method: str
    variant: str
    seed: int | None
    title: str
    color: str
    directory: Path
    display_path: str

    def read_table(self, name: str, text_columns: Iterable[str] = ()) -> pd.DataFrame:
        """Read the run's `{name}.tsv`, with `text_columns` and `TEXT_COLUMNS` as strings."""
        return read_result_table(self.directory / f"{name}.tsv", text_columns)


class DatasetResults:
    """The runs and metrics of one data set.

    `metrics_paths` has the `metrics.tsv` of each of `runs`, in the directory of its other files.
    `data_path` is the prepared data. `root` is the results directory as it is shown to the user.
    """

    def __init__(
        self,
        root: str,
        dataset: str,
        data_path: PathLike,
        runs: list[Row],
        metrics_paths: Sequence[PathLike],
    ) -> None:
        self.dataset, self._data_path = dataset, data_path
        self.answers_directory = f"{root}/answers/{dataset}"
        keys = ("task", "method", "variant", "seed", "title", "color")
        self.runs = [
            RunResult(
                **{key: run[key] for key in keys},
                directory=Path(path).parent,
                display_path=f"{root}/{run['directory']}",
            )
            for run, path in zip(runs, metrics_paths, strict=True)
        ]
        columns = ["task", "variant", "seed", "setting", "metric", "value"]
        rows = concatenate_metrics(runs, metrics_paths)
        self.metrics = pd.DataFrame(rows, columns=columns).astype({"value": float})

    @cached_property
    def graph(self) -> Graph:
        return Graph.load(self._data_path)

    @cached_property
    def triples(self) -> Triples:
        return Triples.load(self._data_path)

    @property
    def tasks(self) -> list[Task]:
        """The tasks that ran, in the registry's order."""
        return [task for task in TASKS.values() if self.get_first_runs(task.name)]

    def get_first_runs(self, task: str) -> dict[str, RunResult]:
        """Return the first-seed run of each variant, which figures use, by variant name."""
        first: dict[str, RunResult] = {}
        for run in self.runs:
            if run.task == task:
                first.setdefault(run.variant, run)
        return first

    def aggregate_scores(self, task: str) -> pd.DataFrame:
        """Return a row for each (variant, setting) and a column for each metric's mean over seeds.

        `<metric>_sd` is the sample standard deviation over all splits of all seeds. A run that
        gives a deviation over its own splits says how many they are, in the metric `splits`.
        """
        rows = self.metrics[self.metrics.task == task]
        by_seed = rows.groupby(["variant", "setting", "metric"], sort=False).value
        order = pd.MultiIndex.from_frame(rows[["variant", "setting"]].drop_duplicates())
        means, between_variance = by_seed.mean().unstack(), by_seed.var(ddof=0).unstack()
        seed_counts = by_seed.size().unstack()
        squares = rows.assign(value=rows.value**2).groupby(["variant", "setting", "metric"]).value
        within_variance = squares.mean().unstack()
        for metric in [name for name in means if not name.endswith("_sd")]:
            variance, count = 0.0, seed_counts[metric]
            if f"{metric}_sd" in within_variance and "splits" in means:
                variance, count = within_variance[f"{metric}_sd"], count * means["splits"]
            means[f"{metric}_sd"] = compute_pooled_std(
                between_variance[metric], variance, count.where(count > 1)
            )
        return means.reindex(order)

    @cached_property
    def comparisons(self) -> list[Comparison]:
        """A `Comparison` for each variant, setting and metric of every task with metrics."""
        comparisons = []
        for task in self.tasks:
            if not task.metrics:
                continue
            outcomes = pd.concat(
                self._read_outcomes(run) for run in self.runs if run.task == task.name
            )
            if outcomes.empty:
                continue
            settings = dict(list(outcomes.groupby(["setting", "measure"], sort=False)))
            headline_keys = [key for key, rows in settings.items() if rows.headline.any()]
            for (setting, metric), rows in settings.items():
                is_headline = (setting, metric) == (headline_keys or list(settings))[-1]
                higher_is_better = task.metrics[metric].higher_is_better
                comparisons += compare_in_setting(rows, higher_is_better, is_headline)
        return comparisons

    def get_headline_comparisons(self, task: str) -> list[Comparison]:
        """Return the comparisons in the main setting and metric. Empty without test items."""
        return [row for row in self.comparisons if row.task == task and row.headline]

    def get_best_run(self, task: str) -> RunResult:
        """Return the first-seed run of the best variant, or of the first if none has a score."""
        runs = self.get_first_runs(task)
        best_variants = [
            comparison.variant
            for comparison in self.get_headline_comparisons(task)
            if comparison.has_best_mean
        ]
        return runs[best_variants[0] if best_variants else next(iter(runs))]

    def describe_comparison(self, task: str) -> str:
        """Return the sentences on the best score of `task`, its baseline and its significance."""
        comparisons = self.get_headline_comparisons(task)
        return format_comparison(comparisons, TASKS[task].metrics[comparisons[0].measure])

    def _read_outcomes(self, run: RunResult) -> pd.DataFrame:
        return run.read_table("outcomes").assign(
            task=run.task, dataset=self.dataset, variant=run.variant, title=run.title, seed=run.seed
        )
