"""Validation of variants' parameters, and expansion of their sweeps."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from graphmill.contracts import Kind
from graphmill.core.errors import InputError, format_close_matches
from graphmill.core.importing import is_custom_method
from graphmill.core.parameters import SUPPLIED_PARAMETERS, Arguments
from graphmill.evaluation.tuning import ParameterGrid, expand_grid, format_arguments
from graphmill.methods.registry import METHODS
from graphmill.pipeline.config import Variant
from graphmill.pipeline.custom_methods import CustomMethod
from graphmill.tasks.task import Task

MAX_COMBINATIONS = 1000
CUSTOM_METHOD_COLOR = "#999933"


@dataclass(frozen=True)
class MethodSpec:
    """A method and its validated `parameters`, some of which the grid `tune` overrides.

    `method_type` names its contract, and `code` is "module:Class".
    The fields are `ConfiguredMethod`'s keywords.
    """

    method: str
    method_type: Kind
    code: str
    parameters: Arguments
    tune: ParameterGrid


@dataclass(frozen=True)
class ExpandedVariant:
    method_spec: MethodSpec
    title: str
    color: str


def expand_variant(
    name: str, variant: Variant, task: Task | None = None
) -> dict[str, ExpandedVariant]:
    """Return one variant for each point of `variant.sweep`, by its full name.

    A user's method needs `task` to determine its contract. Without one, the result is empty.
    """
    try:
        _validate_keys(variant)
        if not is_custom_method(variant.method):
            return _expand_registered(name, variant)
        if task is None:
            return {}
        custom_method = CustomMethod.from_reference(variant.method)
        method_type = custom_method.find_method_type(task.method_types)
        validate = partial(custom_method.validate_parameters, method_type=method_type)
        return _expand_sweep(
            name, variant, method_type, variant.method, CUSTOM_METHOD_COLOR, validate
        )
    except InputError as error:
        raise InputError(f"variants.{name}: {error}") from None


def _expand_registered(name: str, variant: Variant) -> dict[str, ExpandedVariant]:
    if variant.method not in METHODS:
        hint = format_close_matches(variant.method, METHODS) or ' Name your own as "module:Class".'
        raise InputError(f"there is no method {variant.method!r}.{hint}")
    method = METHODS[variant.method]
    if name == variant.method and not variant.title:
        variant = variant.model_copy(update={"title": method.title})
    validate = method.parameters.validate_arguments
    return _expand_sweep(name, variant, method.method_type, method.code, method.color, validate)


def _expand_sweep(
    name: str,
    variant: Variant,
    method_type: Kind,
    code: str,
    color: str,
    validate: Callable[[Arguments], Arguments],
) -> dict[str, ExpandedVariant]:
    expanded: dict[str, ExpandedVariant] = {}
    for point in expand_grid(variant.sweep):
        fixed = (variant.model_extra or {}) | point
        # Each point is checked whole, since one parameter can rule out another.
        grid_points = [validate(fixed | other) for other in expand_grid(variant.tune)]
        tune = {
            key: _deduplicate([validated[key] for validated in grid_points]) for key in variant.tune
        }
        validated = grid_points[0] if is_custom_method(variant.method) else validate(fixed)
        parameters = {
            key: value for key, value in validated.items() if key not in SUPPLIED_PARAMETERS
        }
        method_spec = MethodSpec(variant.method, method_type, code, parameters, tune)
        full_name = name + "".join(
            f"-{key}={_format_name_part(value)}" for key, value in point.items()
        )
        if full_name in expanded:
            raise InputError(f"two values of the sweep give the name {full_name}.")
        for other, existing in expanded.items():
            if existing.method_spec == method_spec:
                raise InputError(f"the sweep gives {other} and {full_name} the same parameters.")
        title = (variant.title or name) + (f" ({format_arguments(point)})" if point else "")
        expanded[full_name] = ExpandedVariant(method_spec, title, color)
    return expanded


def _validate_keys(variant: Variant) -> None:
    """Raise `InputError` for a reserved or repeated parameter, or an oversized grid."""
    keys = [*(variant.model_extra or {}), *variant.sweep, *variant.tune]
    for key in keys:
        if key in SUPPLIED_PARAMETERS:
            raise InputError(f"The workflow sets `{key}`; use `seeds` and --cores.")
        if keys.count(key) > 1:
            raise InputError(f"`{key}` must be fixed, swept or tuned, and only one of those.")
    count = math.prod(len(values) for values in (variant.sweep | variant.tune).values())
    if count > MAX_COMBINATIONS:
        raise InputError(
            f"`sweep` and `tune` make {count:,} combinations, "
            f"and the limit is {MAX_COMBINATIONS:,}."
        )


def _deduplicate(values: list[object]) -> list[object]:
    return [value for index, value in enumerate(values) if value not in values[:index]]


def _format_name_part(value: object) -> str:
    text = str(value).lower() if value is None or isinstance(value, bool) else str(value)
    return re.sub(r"[^\w.+-]+", ",", text).strip(",")
