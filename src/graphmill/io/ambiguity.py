"""The error for a file with several interpretations, and the options that select each."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import override

from graphmill.core.errors import InputError
from graphmill.core.messages import Fragment, Interface, Option

# Maps the description of each interpretation to the options that select it.
Interpretations = Mapping[str, Mapping[str, object]]


@dataclass(frozen=True)
class _InterpretationTable(Fragment):
    interpretations: Interpretations

    @override
    def render(self, interface: Interface) -> str:
        formatted_options = {
            description: " ".join(
                interface.format_option(Option(*item)) for item in options.items()
            )
            for description, options in self.interpretations.items()
        }
        width = max(map(len, formatted_options.values()))
        lines = [
            f"  {text:<{width}}   {description}" for description, text in formatted_options.items()
        ]
        return "\n".join([f"Say which, with one of these {interface.option_noun}:", *lines])


class AmbiguousFileError(InputError):
    """The file has several plausible `interpretations`, each with the options that select it."""

    def __init__(self, reason: str, interpretations: Interpretations) -> None:
        super().__init__(t"{reason}\n{_InterpretationTable(interpretations)}")
        self.reason, self.interpretations = reason, interpretations

    @override
    def __reduce__(self) -> tuple[type[AmbiguousFileError], tuple[str, Interpretations]]:
        return type(self), (self.reason, self.interpretations)


@contextmanager
def suppress_option_hints() -> Iterator[None]:
    """Re-raise `AmbiguousFileError` as `InputError`, for files that take no read options."""
    try:
        yield
    except AmbiguousFileError as error:
        raise InputError(t"{error.reason}\nEdit the file to remove the ambiguity.") from None
