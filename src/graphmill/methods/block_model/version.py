"""The versions of graph-tool that block models are tested with."""

from pathlib import Path

from graphmill.core.errors import InputError

# Other versions can run without an error and give other results, as 2.45 does.
TESTED_VERSIONS = ("2.98",)


def validate_version(version: str, python: Path) -> None:
    """Raise `InputError` unless `version`, which the interpreter `python` has, is tested."""
    if version not in TESTED_VERSIONS:
        raise InputError(
            f"{python} has graph-tool {version}, and graphmill is tested with only "
            f"{', '.join(TESTED_VERSIONS)}. Set `graph_tool_python` to a Python with a tested "
            "version, or unset it to have one installed."
        )
