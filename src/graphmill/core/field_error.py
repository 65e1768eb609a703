"""The one error that is reported out of a pydantic `ValidationError`."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

from pydantic import ValidationError

from graphmill.core.errors import format_close_matches


@dataclass(frozen=True)
class FieldError:
    """`path` holds the keys and indices down to the field, and `type` is pydantic's error type."""

    path: tuple[int | str, ...]
    type: str
    value: Any
    message: str

    @classmethod
    def from_validation_error(cls, error: ValidationError) -> Self:
        """Return the first unknown key in `error`, or else its first entry."""
        # A misspelled key is also reported as missing; the unknown key is the cause.
        entry = min(error.errors(), key=lambda entry: entry["type"] != "extra_forbidden")
        path = tuple(part for part in entry["loc"] if part != "[key]")
        return cls(path, entry["type"], entry["input"], entry["msg"].removeprefix("Value error, "))

    @property
    def is_unknown_key(self) -> bool:
        return self.type == "extra_forbidden"

    def format_message(self, noun: str, known_names: Iterable[str]) -> str:
        """Return the message for a keyword argument. `noun` is "option" or "parameter"."""
        name = str(self.path[0])
        if self.is_unknown_key:
            return f"Unknown {noun} {name!r}.{format_close_matches(name, known_names)}"
        return f"{name}={self.value!r}: {self.message}."
