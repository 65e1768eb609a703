"""The links task's declaration for the config, the workflow and the report."""

from typing import Self

from pydantic import Field, model_validator

from graphmill.tasks.task import Count, MetricSpec, Task, TaskKeys, build_run_outputs


class Keys(TaskKeys):
    held_out: float = Field(0.1, gt=0, le=0.5, description="share of the links that is hidden")
    repeats: Count = Field(5, le=100, description="random splits")
    latest: bool = Field(False, description="hide the latest links, once; needs edge times")

    @model_validator(mode="after")
    def _validate_repeats(self) -> Self:
        if self.latest and "repeats" in self.model_fields_set:
            raise ValueError("`repeats` and `latest` are mutually exclusive")
        return self


TASK = Task(
    name="links",
    title="Missing links",
    needs="edges",
    method_types=("pair scorer", "embedder", "partitioner"),
    tunable_types=("pair scorer", "embedder", "partitioner"),
    keys=Keys,
    split="graphmill.tasks.links.split:write_split",
    rules=("predict_links",),
    answer_type="links",
    outputs=build_run_outputs(
        "outcomes", "precision", "links", "tuning", parameters="parameters.json", model="model.npz"
    ),
    metrics={
        "auc": MetricSpec("AUC", "a random order", "links"),
        "matched_auc": MetricSpec("AUC at equal degrees", "a random order", "links"),
        "hits": MetricSpec("precision at k", "a degree-matched baseline", "links", unit="%"),
    },
    report="graphmill.tasks.links.report:render_section",
    answers="graphmill.tasks.links.answers:add_answers",
    holds_out_edges=True,
    citation=(
        "Zhang and Chen (2018). Link prediction based on graph neural networks. NeurIPS. "
        "Aiyappa et al. (2025). Implicit degree bias in the link prediction task. ICML."
    ),
)
