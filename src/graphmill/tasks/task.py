"""The declaration of a task. A dry run reads declarations, so they import nothing heavy."""

from dataclasses import dataclass, field
from typing import Annotated, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from graphmill.contracts import Kind
from graphmill.core.parameters import validate_not_boolean

Count = Annotated[int, Field(ge=1), BeforeValidator(validate_not_boolean)]
OpenFraction = Annotated[float, Field(gt=0, lt=1)]


class TaskKeys(BaseModel):
    """The keys that an experiment of the task may set. They are arguments of its split or step."""

    model_config = ConfigDict(extra="forbid")


class NodeSplitKeys(TaskKeys):
    splits: str | None = Field(
        None, description="a file of your own splits, in place of drawn ones"
    )

    @model_validator(mode="after")
    def _validate_exclusive_splits(self) -> Self:
        other_keys = sorted(self.model_fields_set - {"splits"})
        if self.splits and other_keys:
            raise ValueError(f"`{other_keys[0]}` and `splits` are mutually exclusive")
        return self


@dataclass(frozen=True)
class MetricSpec:
    """A metric by which methods are compared.

    `baseline` names the trivial predictor that it is tested against, `items` is the plural noun for
    its test items, and `digits` is the number of decimals shown.
    """

    title: str
    baseline: str
    items: str
    digits: int = 1
    unit: str = ""
    higher_is_better: bool = True


@dataclass(frozen=True)
class Task:
    """A task's declaration. Code is named as "module:function", and imported only by its job.

    needs: what a data set must have.
    rules: the rules that run a variant. The last one writes `outputs`.
    outputs: the files of a run that the answers and the report read, by their names in the rule.
    report: `render_section(section, results)` adds the task's items to a data set's section.
    method_types: the method types that it runs.
    tunable_types: the method types for which it searches a `tune` grid.
    prerequisites: for a method type, the task whose run of the same variant comes first.
    split: a function `(data, path, directory, seed, **keys)` that stores and exports the splits.
    answers: `add_answers(results, answers)` adds to the data set's answers.
    answer_type: the answers that its runs feed. Each type has a rule in answers.smk.
    metrics: the metrics that its runs name in `outcomes.tsv`.
    note: a sentence appended to the caption of its score table.
    holds_out_edges: whether it tests on edges, which a method must then not have seen.
    """

    name: str
    title: str
    needs: Literal["edges", "labels", "values", "triples"]
    rules: tuple[str, ...]
    outputs: dict[str, str]
    report: str
    method_types: tuple[Kind, ...] = ()
    tunable_types: tuple[Kind, ...] = ()
    prerequisites: dict[Kind, str] = field(default_factory=dict)
    keys: type[TaskKeys] = TaskKeys
    split: str = ""
    answers: str = ""
    answer_type: Literal["nodes", "links", "periods", "triples"] | None = None
    metrics: dict[str, MetricSpec] = field(default_factory=dict)
    note: str = ""
    holds_out_edges: bool = False
    citation: str = ""


def build_run_outputs(*tables: str, **other_files: str) -> dict[str, str]:
    """Return the `outputs` of a task: its metrics, these TSV tables, and any other files."""
    return {name: f"{name}.tsv" for name in ("metrics", *tables)} | other_files
