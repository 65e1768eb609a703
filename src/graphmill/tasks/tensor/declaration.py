"""The declaration of the tensor task, for the config, the workflow and the report."""

from pydantic import Field

from graphmill.tasks.task import Count, MetricSpec, Task, TaskKeys, build_run_outputs


class TensorKeys(TaskKeys):
    folds: Count = Field(10, ge=2, le=100, description="folds of the cross-validation")


TASK = Task(
    name="tensor",
    title="Tensor completion",
    needs="triples",
    method_types=("triple scorer",),
    tunable_types=("triple scorer",),
    keys=TensorKeys,
    split="graphmill.tasks.tensor.split:write_split",
    rules=("score_tensor",),
    outputs=build_run_outputs("outcomes", "tuning", parameters="parameters.json"),
    metrics={"auc_pr": MetricSpec("AUC-PR", "the inverse-and-frequency rule", "triples", digits=3)},
    report="graphmill.tasks.tensor.report:render_section",
)
