"""The config keys, outputs and metrics of the classification task."""

from typing import Self

from pydantic import Field, model_validator

from graphmill.tasks.task import (
    Count,
    MetricSpec,
    NodeSplitKeys,
    OpenFraction,
    Task,
    build_run_outputs,
)

DEFAULT_REPEATS = 10


class ClassificationKeys(NodeSplitKeys):
    fractions: list[OpenFraction] = Field(
        [0.1, 0.3, 0.5],
        description="shares of the labelled nodes to train on; none for given splits",
    )
    repeats: Count = Field(DEFAULT_REPEATS, le=1000, description="random splits for each share")

    @model_validator(mode="after")
    def _validate_repeats(self) -> Self:
        if (
            not self.fractions
            and "repeats" in self.model_fields_set
            and self.repeats != DEFAULT_REPEATS
        ):
            raise ValueError(f"`repeats: {self.repeats}` requires a non-empty `fractions`")
        return self


TASK = Task(
    name="classification",
    title="Node classification",
    needs="labels",
    method_types=("classifier", "embedder"),
    tunable_types=("classifier",),
    prerequisites={"embedder": "embedding"},
    keys=ClassificationKeys,
    split="graphmill.tasks.classification.split:write_split",
    answers="graphmill.tasks.classification.answers:add_answers",
    rules=("classify_nodes",),
    answer_type="nodes",
    outputs=build_run_outputs(
        "outcomes",
        "settings",
        "predictions",
        "confusion",
        "reliability",
        "tuning",
        "convergence",
        parameters="parameters.json",
        remark="remark.txt",
    ),
    metrics={
        "accuracy": MetricSpec("accuracy", "the majority class", "nodes", unit="%"),
        "thresholded_micro_f1": MetricSpec("micro-F1", "the commonest classes", "nodes", unit="%"),
        "micro_f1": MetricSpec(
            "micro-F1 given the label counts", "the commonest classes", "labels", unit="%"
        ),
        "auc": MetricSpec("AUC", "a random order", "positives", unit="%"),
        "average_precision": MetricSpec(
            "average precision", "a random order", "positives", unit="%"
        ),
    },
    note="A share labelled is a share of the nodes whose labels are known.",
    report="graphmill.tasks.classification.report:render_section",
)
