"""The return type of a workflow step, which maps output names to contents, and its writer."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from graphmill.core.atomic import PathLike, write_text
from graphmill.io.table_writer import write_columns, write_json

type Writer = Callable[[Path], object]
# A mapping has the columns of a table, or the content of a JSON file.
type Outputs = dict[str, Mapping[str, Any] | str | Writer]


def write_outputs(paths: Mapping[str, PathLike], outputs: Outputs) -> None:
    """Write `outputs[name]` to `paths[name]`, for each name in `outputs`."""
    for name, content in outputs.items():
        path = paths[name]
        if callable(content):
            content(Path(path))
        elif isinstance(content, str):
            write_text(path, content)
        elif Path(path).suffix == ".json":
            write_json(path, content)
        else:
            write_columns(path, content)
