"""Registry entries: the metadata of a method, available without importing its code."""

from dataclasses import dataclass, field

from graphmill.contracts import Kind
from graphmill.core.parameters import Arguments, Parameters


@dataclass(frozen=True)
class Preset:
    """A built-in variant of a method, which a config can name without defining it."""

    title: str
    parameters: Arguments = field(default_factory=dict)
    tune: dict[str, list[float]] = field(default_factory=dict)
    default_for: tuple[str, ...] = ()


@dataclass(frozen=True)
class MethodEntry:
    """The metadata of a built-in method.

    `code` is "module:Class". `title` and `color` identify the method in tables and figures.
    `default_for` lists the tasks that run it, with default parameters, when an experiment lists no
    variant. `file_parameter` names the parameter, if any, that is a file of precomputed results.
    """

    method_type: Kind
    parameters: type[Parameters]
    code: str
    title: str
    color: str
    citation: str = ""
    default_for: tuple[str, ...] = ()
    file_parameter: str = ""
    presets: dict[str, Preset] = field(default_factory=dict)
