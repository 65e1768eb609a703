"""The completion task's report section: the predicted triples and their held-out precision."""

from graphmill.methods.knowledge_graph.lookup import NameResolver
from graphmill.report.section import Section
from graphmill.tasks.comparison_text import format_precision
from graphmill.tasks.completion.answers import (
    get_precision_comparison,
    get_validation_mrrs,
    has_valid_rules,
    select_best_run,
)
from graphmill.tasks.ranking.declaration import TASK as RANKING
from graphmill.tasks.ranking.report import render_queries
from graphmill.tasks.results import DatasetResults, RunResult
from graphmill.tasks.tuning_report import render_tuning_curve

MAX_TABLE_TRIPLES, RULES_PER_RELATION = 10, 3
TRIPLE_COLUMNS = ["head", "relation", "tail"]
PROBABILITY_DESCRIPTION = (
    "A score is the probability that the fact is true, if as many facts are missing as the model "
    "held out, at random. The gaps of a nearly complete relation are often real exceptions."
)


def render_section(section: Section, results: DatasetResults) -> None:
    runs, best_run = results.get_first_runs("completion"), select_best_run(results)
    section.add_heading("Likely new facts")
    _render_finding(section, results, best_run)
    is_calibrated = "probability" in best_run.read_table("missing")
    if is_calibrated:
        section.score_description = PROBABILITY_DESCRIPTION
    section.add_text(_describe_source(results, best_run, is_calibrated))
    _render_rules(section, results, best_run)
    for run in runs.values():
        render_tuning_curve(section, run, "MRR")
        render_queries(section, results, run, folded=run is not best_run)
        comparison = get_precision_comparison(results, run)
        if run is not best_run and (comparison is None or comparison.beats_baseline):
            section.add_table(
                f"completion-{run.variant}-missing",
                run.read_table("missing")[[*TRIPLE_COLUMNS, "score"]][:MAX_TABLE_TRIPLES].to_dict(
                    "records"
                ),
                f"The top new facts by {run.title}{'' if comparison else ', not tested'}.",
                collapsed=True,
                node_columns=("head", "tail"),
            )


def _render_finding(section: Section, results: DatasetResults, run: RunResult) -> None:
    """Report the top new triple of `run`, or a caveat unless its precision is significant."""
    new_triples, comparison = run.read_table("missing"), get_precision_comparison(results, run)
    if new_triples.empty:
        section.add_answer(
            "missing", "No new fact fits what the data shows of its relations.", True
        )
        return
    resolver = NameResolver(results.triples)
    head, relation, tail = results.triples.resolve_ids(new_triples[TRIPLE_COLUMNS][:1].to_numpy())[
        0
    ]
    entities, relations = resolver.entity_texts, resolver.relation_texts
    top_triple = f"({entities[head]}, {relations[relation]}, {entities[tail]})"
    if comparison is None:
        text = f"Not tested on held-out triples: the highest-scoring new fact is {top_triple}."
        section.add_caveat("missing", text)
        return
    counts = _get_new_triple_metrics(results, "ranking", run)
    text = format_precision(comparison, RANKING.metrics["precision"], int(counts["listed"]))
    if not comparison.beats_baseline:
        reason = (
            f"the list of {run.title} is not significantly better than entity frequencies alone"
        )
        section.add_caveat("missing", f"No new fact is named: {reason}. {text}")
        return
    if "hits_without_inverses" in counts:
        precision = counts["hits_without_inverses"] / counts["listed"]
        text += f" Without triples that only reverse a known one, it is {precision:.0%}."
    source = f", by {run.title}"
    if "reason" in new_triples:
        source = f", with probability {new_triples.score[0]:.0%}: {new_triples.reason[0]}"
    section.add_answer("missing", f"The likeliest new fact is {top_triple}{source}. {text}", True)


def _render_rules(section: Section, results: DatasetResults, run: RunResult) -> None:
    rules = run.read_table("rules")
    if rules.empty or not has_valid_rules(results, run):
        return
    rules = rules.groupby("relation", sort=False).head(RULES_PER_RELATION)
    # The relations with the best-supported rules come first.
    totals = rules.groupby("relation").support.transform("max")
    rules = rules.loc[totals.sort_values(ascending=False, kind="stable").index]
    section.add_table(
        "completion-rules",
        rules.drop(columns="relation").to_dict("records"),
        "The best rules of each relation. The body of a rule, right of the arrow, holds in so many "
        "cases; the support counts those in which the data has its conclusion too.",
    )


def _describe_source(results: DatasetResults, run: RunResult, is_calibrated: bool) -> str:
    """Return the paragraph on which model produced the new triples, and how to read its scores."""
    scores = get_validation_mrrs(results)
    sentences = [f"The list comes from {run.title}, fitted to all facts."]
    if len(scores) > 1:
        sentences.append(f"Of {len(scores)} models it had the highest validation MRR.")
    sentences.append("Facts that are really missing may be harder to find than held-out ones.")
    if not is_calibrated:
        sentences.append(
            "Scores run from 0 to 1 and compare across relations, but are no probabilities. A fact "
            "is left out if an end is a literal or of the wrong type, or has its only answer."
        )
    searched_fraction = _get_new_triple_metrics(results, "completion", run)["searched"]
    if searched_fraction < 1:
        sentences.append(
            f"The search asked the {100 * searched_fraction:.2g}% of queries that most probably "
            "lack an answer. To search one entity in full, use “graphmill predict” with “--new”."
        )
    return " ".join(sentences)


def _get_new_triple_metrics(results: DatasetResults, task: str, run: RunResult) -> dict[str, float]:
    """Return the "new facts" metrics of `task` for the variant and seed of `run`."""
    rows = results.metrics
    rows = rows[(rows.task == task) & (rows.variant == run.variant) & (rows.seed == run.seed)]
    return rows[rows.setting == "new facts"].set_index("metric").value.to_dict()
