"""The ranking task's report section: metrics, baselines, learning curves and example queries."""

import pandas as pd

from graphmill.io.table_writer import Row
from graphmill.methods.knowledge_graph.lookup import NameResolver
from graphmill.report.formats import format_mean_std
from graphmill.report.section import Section
from graphmill.report.style import create_subplots, set_integer_ticks
from graphmill.tasks.ranking.metrics import NO_INVERSE_SETTING, list_subset_settings
from graphmill.tasks.results import DatasetResults, RunResult
from graphmill.tasks.tuning_report import render_tuning_curve

# Each metric's column header and number of decimals.
METRIC_FORMATS = {
    "mean_rank": ("mean rank", 1),
    "mrr": ("MRR", 3),
    "hits1": ("Hits@1", 1),
    "hits3": ("Hits@3", 1),
    "hits10": ("Hits@10", 1),
}
BASELINE_LABELS = {"rule": "rule: inverses, then frequency", "chance": "chance"}
CURVE_LABELS = {"loss": "training loss", "objective": "objective", "mrr": "validation MRR"}
SPLIT_COUNT_LABELS = {
    "train_triples": "training facts",
    "valid_triples": "validation facts",
    "test_triples": "test facts",
    "test_with_unseen_entity": "with an entity unseen in training",
    "test_with_inverse": "that reverse a training fact",
}
MAX_MARKERS = 30
MRR_DEFINITION = "MRR, the mean reciprocal rank, is 1 if the true answer always comes first."


def render_section(section: Section, results: DatasetResults) -> None:
    runs, best_run = results.get_first_runs("ranking"), results.get_best_run("ranking")
    scores = results.aggregate_scores("ranking")
    split = scores.xs("split", level="setting").iloc[0]
    section.add_heading("Ranking held-out facts")
    section.add_numbers({label: split[name] for name, label in SPLIT_COUNT_LABELS.items()})
    if split.repeats_not_scored:
        section.add_text(
            f"{split.repeats_not_scored:,.0f} test triples are also training or validation "
            "triples, and are not scored."
        )
    if split.test_triples:
        conclusion = results.describe_comparison("ranking") + _describe_inverses(
            scores, split, best_run
        )
        section.add_answer("missing", f"{conclusion} {MRR_DEFINITION}")
        _render_metrics(section, scores, runs)
        _render_probabilities(section, scores, runs)
        _render_relations(section, results, best_run)
    elif not split.repeats_not_scored:
        section.add_text(
            "There is no test set: there are too few facts to hide some and leave every entity "
            "and relation with a training fact."
        )
    else:
        section.add_answer("missing", "There is no score: every test triple repeats a known one.")
    _render_learning_curves(section, runs)
    for run in runs.values():
        render_tuning_curve(section, run, "MRR")
        render_queries(section, results, run, folded=run is not best_run)


def _describe_inverses(scores: pd.DataFrame, split: pd.Series, best_run: RunResult) -> str:
    """Return a sentence on the test triples that invert a training triple, if any."""
    if not split.test_with_inverse:
        return ""
    sentence = f" {split.test_with_inverse:,.0f} of the test facts reverse a training fact"
    key = best_run.variant, NO_INVERSE_SETTING
    if key not in scores.index:
        return f"{sentence}."
    return f"{sentence}; on the others the best MRR is {scores.mrr[key]:.3f}."


def _format_metrics(scores: pd.Series) -> Row:
    """Return the table cells, mean ± std, of the rank metrics in `scores`."""
    return {
        label: format_mean_std(scores[name], scores[f"{name}_sd"], digits)
        for name, (label, digits) in METRIC_FORMATS.items()
    }


def _render_metrics(section: Section, scores: pd.DataFrame, runs: dict[str, RunResult]) -> None:
    overall_rows, subset_rows, new_triple_rows = [], [], []
    for (variant, setting), row in scores.iterrows():
        identifiers = {"model": runs[variant].title, "setting": setting}
        if setting in ("raw", "filtered"):
            overall_rows.append(identifiers | _format_metrics(row))
        elif setting in list_subset_settings():
            subset_rows.append(identifiers | _format_metrics(row))
        elif setting == "new facts":
            counts = {
                "listed": row.listed,
                "test facts": row.hits,
                "in the rule's list": row.hits_of_rule,
                "in a list without inverses": row.get("hits_without_inverses"),
            }
            new_triple_rows.append({"model": runs[variant].title} | counts)
    for setting, label in BASELINE_LABELS.items():
        row = scores.xs(setting, level="setting").iloc[0]
        overall_rows.append({"model": label, "setting": "filtered"} | _format_metrics(row))
    section.add_table(
        "ranking",
        sorted(overall_rows, key=lambda row: row["setting"]),
        "Where the true head or tail ranks among all entities. Filtered ranks ignore the other "
        "true answers, and raw ones do not. A low mean rank is good. MRR is the mean of 1 / rank, "
        "and Hits@k the percentage of ranks up to k. Any ± is the standard deviation over seeds.",
    )
    section.add_table(
        "ranking-new-facts",
        new_triple_rows,
        "How many of each model's likeliest new facts are held-out test facts. The others may be "
        "true too: they are only not in the data.",
    )
    section.add_table(
        "ranking-by-side",
        subset_rows,
        "Ranks by the side asked for, by the category of the relation, and without the test "
        "facts that reverse a training fact.",
        collapsed=True,
    )


def _render_probabilities(
    section: Section, scores: pd.DataFrame, runs: dict[str, RunResult]
) -> None:
    """Add the calibration of the models that have probabilities, and any classification."""
    for (variant, setting), row in scores.iterrows():
        if setting == "top answer":
            section.add_text(
                f"The top new answer of {runs[variant].title} to a test query has a mean "
                f"probability of {row.probability:.0%}, and is a test fact in {row.correct:.0%} "
                f"of queries. The expected calibration error is {row.calibration_error:.3f}."
            )
        elif setting == "verified negatives":
            section.add_text(
                f"{runs[variant].title} tells test facts from verified false ones with an "
                f"accuracy of {row.accuracy:.1f}%."
            )


def _render_relations(section: Section, results: DatasetResults, run: RunResult) -> None:
    headers = {name: label for name, (label, _) in METRIC_FORMATS.items()}
    table = run.read_table("relations").rename(columns=headers)
    labels = NameResolver(results.triples).relation_texts_by_name
    table["relation"] = [labels.get(name, name) for name in table.relation]
    section.add_table(
        "ranking-by-relation",
        table.sort_values("triples", ascending=False, kind="stable").to_dict("records"),
        f"Filtered ranks of {run.title}, by relation.",
        collapsed=True,
    )


def _render_learning_curves(section: Section, runs: dict[str, RunResult]) -> None:
    for run in runs.values():
        history = run.read_table("history")
        names = [name for name in CURVE_LABELS if name in history]
        if not names:
            continue
        figure, all_axes = create_subplots(len(names), (2.4, 1.8))
        step_column = history.columns[0]
        for axes, name in zip(all_axes, names, strict=True):
            points = history.dropna(subset=name)
            marker = "o" if len(points) <= MAX_MARKERS else ""
            axes.plot(points[step_column], points[name], color=run.color, marker=marker)
            axes.set(xlabel=step_column, ylabel=CURVE_LABELS[name])
            set_integer_ticks(axes)
        caption = f"How {run.title} learned."
        if "mrr" in names:
            caption += " Validation does not filter out the test facts, which lowers its MRR."
        section.add_figure(f"learning-{run.variant}", figure, caption)


def render_queries(section: Section, results: DatasetResults, run: RunResult, folded: bool) -> None:
    """Add a table of the answers of `run` for each of the data set's `queries`."""
    answers = run.read_table("answers")
    if answers.empty:
        return
    resolver = NameResolver(results.triples)
    labels = dict(zip(results.triples.entities.texts, resolver.labels, strict=True))
    queries = answers.groupby(["head", "relation"], sort=False)
    for number, ((head, relation), query_answers) in enumerate(queries, 1):
        relation_text = resolver.relation_texts_by_name.get(relation, relation)
        rows = [
            {
                "rank": rank,
                "answer": f"{row.label} ({row.entity})" if row.label else row.entity,
                "score": row.score,
                "known from": row.known,
            }
            for rank, row in enumerate(query_answers.itertuples(), 1)
        ]
        section.add_table(
            f"{run.task}-{run.variant}-query-{number}",
            rows,
            f"What {run.title} answers to ({labels.get(head) or head}, {relation_text}, ?).",
            folded,
        )
