"""The declaration of the ranking task, for the config, the workflow and the report."""

from pydantic import Field

from graphmill.tasks.task import MetricSpec, Task, TaskKeys, build_run_outputs

DEFAULT_HELD_OUT = 0.1


class RankingKeys(TaskKeys):
    held_out: float = Field(
        DEFAULT_HELD_OUT,
        gt=0,
        lt=0.5,
        description="share of the triples for testing, and again for validation",
    )


TASK = Task(
    name="ranking",
    title="Ranking facts",
    needs="triples",
    method_types=("triple scorer",),
    tunable_types=("triple scorer",),
    keys=RankingKeys,
    split="graphmill.tasks.ranking.split:write_split",
    rules=("fit_model",),
    answer_type="triples",
    outputs=build_run_outputs(
        "outcomes",
        "history",
        "tuning",
        "relations",
        "answers",
        "missing",
        parameters="parameters.json",
        model="model.npz",
    ),
    metrics={
        "mrr": MetricSpec("filtered MRR", "the inverse-and-frequency rule", "triples", digits=3),
        "precision": MetricSpec(
            "precision at k", "a frequency-matched baseline", "triples", unit="%"
        ),
    },
    report="graphmill.tasks.ranking.report:render_section",
)
