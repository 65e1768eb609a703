"""The schema of a config, and its validation."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from graphmill.core.errors import InputError, format_close_matches
from graphmill.core.field_error import FieldError
from graphmill.core.parameters import Arguments, validate_not_boolean
from graphmill.datasets.dataset import Dataset

# Names become directories and wildcard values.
NAME_PATTERN = r"\w[\w.=+,-]*"
Name = Annotated[str, Field(pattern=f"^{NAME_PATTERN}$")]
NonNegativeInt = Annotated[int, Field(ge=0), BeforeValidator(validate_not_boolean)]
GridValues = Annotated[list[Any], Field(min_length=1)]


def _replace_none_with_empty(value: Any) -> Any:
    return {} if value is None else value


class StrictModel(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)


class Variant(BaseModel):
    """Every other key is a parameter of the method."""

    model_config = ConfigDict(extra="allow")

    method: str = Field(description='the method\'s name, or your own as `"module:Class"`')
    title: str = Field("", description="its name in tables and figures")
    sweep: dict[str, GridValues] = Field({}, description="a variant for each combination of values")
    tune: dict[str, GridValues] = Field({}, description="a grid to search on the training data")


class Experiment(BaseModel):
    """Every other key is one of the task's."""

    model_config = ConfigDict(extra="allow", coerce_numbers_to_str=True)

    task: str = Field(description="what to do")
    datasets: list[Name] = Field(description="names from the catalogue or from `datasets`")
    variants: list[Name] | None = Field(None, description="by default, those of the task")
    seeds: list[NonNegativeInt] | None = Field(
        None, min_length=1, description="by default, the study's"
    )
    skip: str | None = Field(None, description="leave the experiment out, and give this reason")


class Exclusion(StrictModel):
    """Leaves out every run that matches all of the keys given."""

    task: str | None = Field(None, description="a task")
    dataset: str | None = Field(None, description="a data set")
    variant: str | None = Field(None, description="a variant, with its values if it is swept")
    method: str | None = Field(None, description="a method")
    reason: str = Field("", description="why, for the report")


class Config(StrictModel):
    study: list[Experiment] = Field(min_length=1, description="the experiments to run")
    seeds: list[NonNegativeInt] = Field(
        [1], min_length=1, description="each is a job, with its own splits"
    )
    datasets: Annotated[dict[Name, Dataset], BeforeValidator(_replace_none_with_empty)] = Field(
        {}, description="your data sets, by name"
    )
    variants: Annotated[dict[Name, Variant], BeforeValidator(_replace_none_with_empty)] = Field(
        {}, description="methods with parameters, by name"
    )
    failed: list[Exclusion] = Field(
        [], description="runs to leave out of the report; `graphmill` sets it after a failure"
    )
    remove_stale: bool = Field(
        False, description="delete the unchanged results of runs that the study no longer has"
    )
    custom: dict[str, Any] = Field({}, description="settings of your own rules")
    figure_formats: list[Literal["png", "svg", "pdf", "eps"]] = Field(
        ["png"], description="written as well as SVG"
    )
    mirror: str | None = Field(None, description="take downloads only from this folder or URL")
    graph_tool_python: str | None = Field(None, description="a Python that has graph-tool")


def parse_config[Schema: BaseModel](
    schema: type[Schema], values: object, key_path: str = ""
) -> Schema:
    """Validate `values` against `schema`. An error names the first invalid key.

    `key_path` is the location of `values` in the config, such as "study[0]".
    """
    try:
        return schema.model_validate(values)
    except ValidationError as error:
        field_error = FieldError.from_validation_error(error)
    path = list(field_error.path)
    if field_error.is_unknown_key:
        keys = Dataset.model_fields if path[1:] else schema.model_fields
        cause = f"there is no such key.{format_close_matches(str(path[-1]), keys)}"
    elif field_error.type == "string_pattern_mismatch":
        cause = f"the name {field_error.value!r} may hold only letters, digits and _ . = + , -"
    elif field_error.type == "missing":
        cause = "it is missing."
        for key in field_error.value:
            if format_close_matches(str(key), [str(path[-1])]):
                path[-1], cause = key, f"there is no such key. Did you mean {path[-1]!r}?"
                break
    elif field_error.type == "value_error":
        cause = f"{field_error.message}."
    else:
        cause = f"{field_error.message}, but is {field_error.value!r}."
    key_path += "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in path)
    raise InputError(f"{key_path.lstrip('.')}: {cause}")


def merge_defaults(values: Arguments, defaults: Arguments) -> Arguments:
    """Return `values` over `defaults`. `datasets` and `variants` are merged by name."""
    merged = defaults | values
    for key in ("datasets", "variants"):
        if isinstance(values.get(key) or {}, dict):
            merged[key] = (defaults.get(key) or {}) | (values.get(key) or {})
    return merged
