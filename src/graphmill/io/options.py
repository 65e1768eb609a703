"""The options that determine how a file is read, shared by the config and the readers."""

import re
from collections.abc import Iterable, Mapping
from numbers import Integral
from typing import Annotated, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, field_validator

from graphmill.core.errors import InputError
from graphmill.core.field_error import FieldError
from graphmill.core.messages import Option
from graphmill.core.parameters import validate_not_boolean

MAX_PERIODS = 200


class ReadOptions(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    directed: bool | None = Field(None, description="by default, only if the file says so")
    bipartite: bool | None = Field(None, description="whether the two ends are different sides")
    header: bool | None = Field(None, description="whether the first row names the columns")
    separator: str | None = Field(
        None, pattern=r'^[^"\r\n]{1,3}$', description="between cells; a space is any white space"
    )
    quotes: bool | None = Field(None, description="false if a quotation mark is plain text")
    comments: Literal["plain"] | bool | None = Field(
        None, description="whether `#` and `%` start comments; `plain`: only as `# ` before a line"
    )
    decimal: Literal[".", ","] | None = Field(None, description="the decimal mark")
    encoding: str = Field("utf-8", description="of every text file that does not declare its own")
    sheet: str | None = Field(None, description="the sheet of a workbook")
    columns: list[str] | None = Field(
        None, description="source and target, or head, relation and tail: names, or numbers from 1"
    )
    weight: Literal[False] | str | None = Field(
        None, description="the column of weights; false for none"
    )
    time: Literal[False] | str | None = Field(
        None, description="the column of the edges' times; false for none"
    )
    min_weight: Annotated[float, BeforeValidator(validate_not_boolean)] | None = Field(
        None, ge=0, description="the least absolute weight of an edge that is kept"
    )
    period: int | str | None = Field(
        None,
        description="the column of periods, a number of equal slices of the times, or `year`, "
        "`quarter`, `month`, `week` or `day`",
    )
    adjacency_list: bool | None = Field(None, description="each row is a node and its neighbours")
    matrix: bool | None = Field(None, description="the table is an adjacency or incidence matrix")
    label_column: str | None = Field(
        None, description="the column of classes in `labels`, or a node attribute"
    )
    value_column: str | None = Field(
        None, description="the column of numbers in `values`, or a node attribute"
    )
    node_column: str | None = Field(None, description="the column of names in a table of nodes")
    labels_header: bool | None = Field(None, description="`header`, for the tables of nodes")
    labels_sheet: str | None = Field(None, description="`sheet`, for the tables of nodes")
    missing: list[str] | None = Field(
        None, description="the cells that mean none, in place of `NA` and its like"
    )
    match_names: Literal["exact", "loose"] | None = Field(
        None, description="whether names that nearly match, as `7.0` and `7`, are one"
    )

    @field_validator("period", mode="before")
    @classmethod
    def _validate_period(cls, period: object) -> object:
        """Return a column name or calendar unit as it is, and digits as a number of slices."""
        if isinstance(period, str) and re.fullmatch(r"-?[0-9]{1,9}", period):
            period = int(period)
        if period is None or (isinstance(period, str) and period):
            return period
        if isinstance(period, bool) or not isinstance(period, Integral):
            raise ValueError("Input should be a column name, a calendar unit or an integer")
        if not 1 <= int(period) <= MAX_PERIODS:
            raise ValueError(f"The number of slices should be from 1 to {MAX_PERIODS}")
        return int(period)

    @classmethod
    def from_mapping(cls, options: Mapping[str, object]) -> Self:
        """Return validated `options`. Raise `InputError` for an unknown key or an invalid value."""
        try:
            return cls.model_validate(options)
        except ValidationError as error:
            field_error = FieldError.from_validation_error(error)
            raise InputError(field_error.format_message("option", cls.model_fields)) from None

    def apply_overrides(self, overrides: Mapping[str, object]) -> Self:
        """Return a validated copy with `overrides` in place of these values."""
        return self.from_mapping(self.model_dump() | dict(overrides))

    def validate_unset(self, names: Iterable[str], reason: str) -> None:
        """Raise `InputError` with `reason` if one of the options in `names` is set."""
        for name in names:
            if getattr(self, name) is not None:
                raise InputError(t"{Option(name)} does not apply: {reason}.")
