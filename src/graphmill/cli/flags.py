"""The command line's syntax for the options in a message."""

import dataclasses
import shlex
lazy import json

from graphmill.cli.file_options import FileOptions
from graphmill.core.messages import Interface, Option


def _format_flag(option: Option) -> str:
    name, value = option.name, option.value
    has_flag = any(field.name == name for field in dataclasses.fields(FileOptions))
    # Every command that reads a graph has --directed and --read, but not all the other flags.
    if (has_flag and value is None) or option == Option("directed", True):
        return f"--{name.replace('_', '-')}"
    if name == "period":
        return f"--period {shlex.quote(str(value))}"
    if value is None:
        value = "..."
    elif not isinstance(value, str):
        value = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    return "--read " + shlex.quote(f"{name}={value}")


CLI = Interface("flags", _format_flag)
