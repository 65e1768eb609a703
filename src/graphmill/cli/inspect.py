"""`graphmill inspect`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from graphmill.cli.file_options import FileOptions, InputFile, add_file_options
from graphmill.cli.flags import CLI
from graphmill.core.messages import render_message
lazy from graphmill.data.triples import Triples
lazy from graphmill.io.parse_summary import format_parse_summary

LEADING_COUNTS = ("nodes", "edges", "pairs", "entities", "relations", "triples", "rows")
PREVIEW_ROW_COUNT = 3


@add_file_options
def inspect(
    file: InputFile,
    options: FileOptions,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """Show how a file is read, and what cleaning does to it."""
    print(inspect_file(file, options, as_json))


def inspect_file(path: Path, options: FileOptions, as_json: bool) -> str:
    """Read `path`, and return its parse summary and counts as text or JSON."""
    data = options.load(path)
    counts_by_name: dict[str, object] = {
        name: data.counts[name] for name in LEADING_COUNTS if name in data.counts
    }
    counts_by_name |= data.counts
    preview: list[tuple[str, ...]]
    if isinstance(data, Triples):
        triples = data.ids[:PREVIEW_ROW_COUNT]
        preview = [(data.entities[h], data.relations[r], data.entities[t]) for h, r, t in triples]
    else:
        counts_by_name |= {"directed": data.directed, "weighted": data.weight is not None}
        counts_by_name["bipartite"] = data.bipartite
        endpoints = zip(
            data.sources[:PREVIEW_ROW_COUNT], data.targets[:PREVIEW_ROW_COUNT], strict=True
        )
        preview = [(data.names[source], data.names[target]) for source, target in endpoints]
    if as_json:
        notes = [render_message(note, CLI) for note in data.notes]
        sentences = {"notes": notes, "account": format_parse_summary(data, CLI)}
        return json.dumps(counts_by_name | sentences, indent=2, ensure_ascii=False)
    lines = format_parse_summary(data, CLI)
    if preview:
        lines.append(f"It starts with {', '.join(map(str, preview))}.")
    counts = [
        f"{name.replace('_', ' '):<18}{_format_count(value):>12}"
        for name, value in counts_by_name.items()
    ]
    return "\n".join([*lines, "", *counts])


def _format_count(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return f"{value:,}"
