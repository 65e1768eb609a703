"""The base of every method's parameters.

Each family declares its parameters as dataclasses in a `parameters` module that imports nothing
heavy. Estimators inherit their constructors from those; the config check and the docs read them.
"""

from dataclasses import dataclass, field, fields
from functools import cache
from numbers import Integral
from typing import Annotated, Any, Protocol, Self, get_args, get_type_hints, runtime_checkable

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, create_model

from graphmill.core.errors import InputError, format_close_matches
from graphmill.core.field_error import FieldError

# Parameters by name. They come from users, in a config or a call, and may be of any type.
Arguments = dict[str, Any]

# The workflow supplies these from the data set, the seed and the job; a variant cannot set them.
SUPPLIED_PARAMETERS = frozenset({"graph", "features", "random_state", "n_jobs"})


@runtime_checkable
class RandomGenerator(Protocol):
    """NumPy's `RandomState` or `Generator`. A protocol, since a dry run must not import NumPy."""

    def bytes(self, length: int, /) -> bytes: ...


Seed = int | RandomGenerator | None


def drop_generator(values: Arguments) -> Arguments:
    """Return `values` with `random_state=None` in place of a generator, which cannot be stored."""
    has_generator = isinstance(values.get("random_state"), RandomGenerator)
    return values | {"random_state": None} if has_generator else values


def declare_parameter[Value](
    default: Value,
    description: str,
    *,
    only_if: Arguments | None = None,
    positional: bool = False,
    **bounds: float,
) -> Value:
    """Return the dataclass field of a parameter. `bounds` are pydantic's `gt`, `ge`, `lt`, `le`.

    `only_if` gives the values that other parameters must have for this one to take effect.
    """
    metadata = {"meaning": description, "bounds": bounds, "only_if": only_if or {}}
    return field(default=default, kw_only=not positional, metadata=metadata)


def declare_random_state() -> Seed:
    return declare_parameter(0, "seed of all random draws; None takes a fresh one", ge=0)


def declare_n_jobs() -> int | None:
    return declare_parameter(-1, "threads, where -1 is all cores; it never changes a result")


def validate_not_boolean(value: object) -> object:
    """Raise for a bool, which YAML's `yes` and `true` give. Convert any other integer to `int`."""
    if isinstance(value, bool):
        raise ValueError("Input should be a number")
    return int(value) if isinstance(value, Integral) else value


@dataclass(eq=False, kw_only=True)
class Parameters:
    """Stores arguments unmodified, as scikit-learn's `clone` requires; validation is explicit."""

    def get_params(self, deep: bool = True) -> Arguments:
        """Return the parameters by name."""
        return {spec.name: getattr(self, spec.name) for spec in fields(self)}

    def set_params(self, **values: object) -> Self:
        """Change parameters by name."""
        known_names = self.get_params()
        for name, value in values.items():
            if name not in known_names:
                raise InputError(
                    f"Unknown parameter {name!r}.{format_close_matches(name, known_names)}"
                )
            setattr(self, name, value)
        return self

    @classmethod
    def validate_arguments(cls, values: Arguments) -> Arguments:
        """Return `values` in their declared types, with defaults for omitted parameters."""
        parameter_class: type = cls
        schema = _build_schema(parameter_class)
        try:
            # YAML allows keys that are not strings.
            validated = dict(schema(**{str(name): v for name, v in drop_generator(values).items()}))
        except ValidationError as error:
            field_error = FieldError.from_validation_error(error)
            known_names = set(schema.model_fields) - SUPPLIED_PARAMETERS
            raise InputError(field_error.format_message("parameter", known_names)) from None
        if isinstance(values.get("random_state"), RandomGenerator):
            validated["random_state"] = values["random_state"]
        _validate_conditions(cls, validated)
        return validated

    @classmethod
    def from_validated(cls, values: Arguments) -> Self:
        """Return an instance whose only attributes are `values`, from `validate_arguments`."""
        # A user's subclass may have a constructor with another signature, or with side effects.
        instance = object.__new__(cls)
        vars(instance).update(values)
        return instance

    def get_validated_params(self) -> Self:
        """Return an unfitted instance with the validated parameters, for `fit` to read."""
        return self.from_validated(self.validate_arguments(self.get_params()))


def _validate_conditions(parameter_class: type[Parameters], values: Arguments) -> None:
    """Raise if a parameter differs from its default while its `only_if` condition is false."""
    for spec in fields(parameter_class):
        value = values[spec.name]
        for other_name, required_value in spec.metadata["only_if"].items():
            if values[other_name] != required_value and value != spec.default:
                raise InputError(
                    f"{spec.name}={value!r} does nothing with {other_name}={values[other_name]!r}. "
                    f"Leave it out, or set {other_name}={required_value!r}."
                )


@cache
def _build_schema(parameter_class: type[Parameters]) -> type[BaseModel]:
    """Return a pydantic model with the types, defaults and bounds of `parameter_class`."""
    hints = get_type_hints(parameter_class)
    field_definitions: dict[str, Any] = {}
    for spec in fields(parameter_class):
        hint = int | None if hints[spec.name] == Seed else hints[spec.name]
        member_types = {hint, *get_args(hint)}
        if member_types & {int, float} and bool not in member_types:
            hint = Annotated[hint, BeforeValidator(validate_not_boolean)]
        field_definitions[spec.name] = (
            hint,
            Field(spec.default, **spec.metadata["bounds"]),
        )
    config = ConfigDict(extra="forbid", allow_inf_nan=False)
    return create_model(parameter_class.__name__, __config__=config, **field_definitions)
