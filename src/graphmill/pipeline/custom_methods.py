"""Validation of a user's method, which a config names as "module:Class"."""

import inspect
import re
from dataclasses import dataclass

from graphmill.contracts import CONTRACTS, Kind
from graphmill.core.errors import InputError, format_close_matches
from graphmill.core.importing import import_class
from graphmill.core.parameters import SUPPLIED_PARAMETERS, Arguments

GRAPH_CONSTRUCTOR_TYPES: tuple[Kind, ...] = ("classifier", "regressor")


@dataclass(frozen=True)
class CustomMethod:
    code: str
    method_class: type

    @classmethod
    def from_reference(cls, code: str) -> CustomMethod:
        try:
            method_class = import_class(code)
        except Exception as error:  # the user's module may raise anything
            raise InputError(
                f"cannot import {code} from the working directory or an installed package. "
                f"{type(error).__name__}: {error}"
            ) from None
        if not inspect.isclass(method_class):
            raise InputError(f"{code} must be a class.")
        return cls(code, method_class)

    def find_method_type(self, method_types: tuple[Kind, ...]) -> Kind:
        """Return the first of `method_types` whose contract the class meets."""
        violations = {
            method_type: self._describe_contract_violation(method_type)
            for method_type in method_types
        }
        for method_type in method_types:
            if not violations[method_type]:
                return method_type
        reasons = [
            f"To be of the kind {method_type!r} it {cause}."
            for method_type, cause in violations.items()
        ]
        raise InputError(f"{self.code} meets no contract of this task. {' '.join(reasons)}")

    def validate_parameters(self, values: Arguments, method_type: Kind) -> Arguments:
        """Return `values`, typed. Raise `InputError` for an unknown or missing one."""
        declared = list(inspect.signature(self.method_class).parameters.values())
        if method_type in GRAPH_CONSTRUCTOR_TYPES:
            declared = declared[1:]
        accepts_any_keyword = any(parameter.kind == parameter.VAR_KEYWORD for parameter in declared)
        named = {p.name: p for p in declared if p.kind not in (p.VAR_KEYWORD, p.VAR_POSITIONAL)}
        for name in values:
            if name not in named and not accepts_any_keyword:
                raise InputError(f"Unknown parameter {name!r}.{format_close_matches(name, named)}")
        for name, parameter in named.items():
            if parameter.default is parameter.empty and name not in {*values, *SUPPLIED_PARAMETERS}:
                raise InputError(f"{self.code} needs the parameter {name!r}.")
        return {name: _coerce_value(value, named.get(name)) for name, value in values.items()}

    def _describe_contract_violation(self, method_type: Kind) -> str:
        """Return what the class lacks for `method_type`, or an empty string."""
        for name, required in vars(CONTRACTS[method_type]).items():
            if name.startswith("_") or not callable(required):
                continue
            if not callable(getattr(self.method_class, name, None)):
                return f"needs the method `{name}`"
            arguments = list(inspect.signature(required).parameters)
            if not _accepts(getattr(self.method_class, name), len(arguments)):
                return f"needs `{name}({', '.join(arguments)})`"
        first_parameter = list(inspect.signature(self.method_class).parameters)[:1]
        if method_type in GRAPH_CONSTRUCTOR_TYPES and first_parameter != ["graph"]:
            return "needs `graph` as the first argument of `__init__`"
        return ""


def _accepts(function: object, argument_count: int) -> bool:
    """Return whether `function` can be called with `argument_count` positional arguments."""
    assert callable(function)
    try:
        inspect.signature(function).bind(*range(argument_count))
    except TypeError:
        return False
    return True


def _coerce_value(value: object, parameter: inspect.Parameter | None) -> object:
    """Convert a string such as "1e-3", which YAML leaves as text, to a float."""
    expects_string = parameter and (
        isinstance(parameter.default, str) or parameter.annotation is str
    )
    if (
        isinstance(value, str)
        and not expects_string
        and re.fullmatch(r"[-+]?[\d.]+[eE][-+]?\d+", value)
    ):
        return float(value)
    return value
