"""The config keys, outputs and metrics of the regression task."""

from pydantic import Field

from graphmill.tasks.task import Count, MetricSpec, NodeSplitKeys, Task, build_run_outputs


class RegressionKeys(NodeSplitKeys):
    folds: Count = Field(10, ge=2, le=100, description="folds of the cross-validation")


TASK = Task(
    name="regression",
    title="Node values",
    needs="values",
    method_types=("regressor",),
    tunable_types=("regressor",),
    keys=RegressionKeys,
    split="graphmill.tasks.regression.split:write_split",
    answers="graphmill.tasks.regression.answers:add_answers",
    rules=("regress_values",),
    answer_type="nodes",
    outputs=build_run_outputs(
        "outcomes", "predictions", "tuning", parameters="parameters.json", remark="remark.txt"
    ),
    metrics={
        "mse": MetricSpec(
            "mean squared error", "the mean", "nodes", digits=3, higher_is_better=False
        )
    },
    report="graphmill.tasks.regression.report:render_section",
)
