"""Messages that hold options as data, so that each interface renders them in its own syntax."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from string.templatelib import Template, convert
from typing import Self, override
lazy import json


class Fragment:
    """A part of a message whose text depends on the interface."""

    def render(self, interface: Interface) -> str:
        raise NotImplementedError


@dataclass(frozen=True)
class Option(Fragment):
    """An option's name and a suggested value. If `value` is None, only the name is shown."""

    name: str
    value: object = None

    @override
    def render(self, interface: Interface) -> str:
        return f"`{interface.format_option(self)}`"


@dataclass(frozen=True)
class Interface:
    """`option_noun` is the interface's plural term for options, such as "flags"."""

    option_noun: str
    format_option: Callable[[Option], str]


class Message(str):
    """Text built from a template string, such as `t"Set {Option('header', True)}."`.

    As a string it has the Python syntax. Interpolating it into another template keeps its
    options, whereas an f-string, concatenation or storage gives plain text.
    """

    parts: tuple[str | Fragment, ...]

    def __new__(cls, source: str | Template) -> Self:
        parts = tuple(_flatten_parts(source))
        message = super().__new__(cls, _join_parts(parts, PYTHON))
        message.parts = parts
        return message


def render_message(message: str, interface: Interface) -> str:
    """Return `message` as plain text, with any options in the syntax of `interface`."""
    return _join_parts(message.parts, interface) if isinstance(message, Message) else message


def _join_parts(parts: tuple[str | Fragment, ...], interface: Interface) -> str:
    return "".join(part if isinstance(part, str) else part.render(interface) for part in parts)


def _flatten_parts(source: str | Template | Fragment) -> Iterator[str | Fragment]:
    if isinstance(source, Message):
        yield from source.parts
    elif isinstance(source, Template):
        for item in source:
            if isinstance(item, str):
                yield item
                continue
            value = convert(item.value, item.conversion)
            is_nested = isinstance(value, Message | Template | Fragment)
            yield from _flatten_parts(value if is_nested else format(value, item.format_spec))
    else:
        yield source


def _format_argument(option: Option) -> str:
    return option.name if option.value is None else f"{option.name}={option.value!r}"


def _format_key(option: Option) -> str:
    if option.value is None:
        return option.name
    return f"{option.name}: {json.dumps(option.value, ensure_ascii=False)}"


PYTHON = Interface("arguments", _format_argument)
CONFIG = Interface("keys of the data set", _format_key)
