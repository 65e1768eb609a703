"""The options that say what a file holds and how to read it, which several commands share."""

import functools
import inspect
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import typer

from graphmill.core.errors import InputError
lazy from graphmill.cli.arguments import parse_read_options
lazy from graphmill.data.graph import Graph
lazy from graphmill.data.triples import Triples
lazy from graphmill.io.graphs import read_graph
lazy from graphmill.io.options import ReadOptions
lazy from graphmill.io.triples import read_triples

InputFile = Annotated[Path, typer.Argument(help="A graph, or a file of triples.")]
LabelFile = Annotated[Path | None, typer.Option(help="A file of nodes and their classes.")]
LabelColumn = Annotated[str | None, typer.Option(help="The column or attribute of the classes.")]
ValueFile = Annotated[Path | None, typer.Option(help="A file of nodes and a number for each.")]
ValueColumn = Annotated[str | None, typer.Option(help="The column or attribute of those numbers.")]
FeatureFile = Annotated[Path | None, typer.Option(help="A file of nodes and their attributes.")]
EntityLabelFile = Annotated[
    Path | None, typer.Option(help="With --triples: a file of entities and the text to show.")
]
RelationLabelFile = Annotated[Path | None, typer.Option(help="The same for relations.")]
Directed = Annotated[bool, typer.Option("--directed", help="Edges have a direction.")]
Bipartite = Annotated[
    bool, typer.Option("--bipartite", help="Edges join two kinds of node, such as users and films.")
]
Period = Annotated[
    str | None,
    typer.Option(
        metavar="COLUMN|N|UNIT",
        help="The column of periods, a number of equal slices of the times, or year, quarter, "
        "month, week or day.",
    ),
]
MinWeight = Annotated[
    float | None, typer.Option(min=0, help="Drop the edges of a smaller absolute weight.")
]
AreTriples = Annotated[bool, typer.Option("--triples", help="Rows are head, relation, tail.")]
ReadAssignments = Annotated[
    list[str] | None,
    typer.Option(
        "--read", metavar="OPTION=VALUE", help="How to read the file, such as header=true."
    ),
]


@dataclass(frozen=True)
class FileOptions:
    """Each field is an option of every command that is decorated with `add_file_options`."""

    labels: LabelFile = None
    label_column: LabelColumn = None
    values: ValueFile = None
    value_column: ValueColumn = None
    features: FeatureFile = None
    directed: Directed = False
    bipartite: Bipartite = False
    period: Period = None
    min_weight: MinWeight = None
    triples: AreTriples = False
    entity_labels: EntityLabelFile = None
    relation_labels: RelationLabelFile = None
    read: ReadAssignments = None

    def __post_init__(self) -> None:
        if self.triples and (keys := list(self._get_node_files())):
            raise InputError(f"--{keys[0]} and --triples are mutually exclusive.")
        if not self.triples and (keys := list(self._get_label_files())):
            raise InputError(f"--{keys[0].replace('_', '-')} needs --triples.")

    def _get_label_files(self) -> dict[str, Path]:
        paths = {"entity_labels": self.entity_labels, "relation_labels": self.relation_labels}
        return {key: path for key, path in paths.items() if path}

    def _get_node_files(self) -> dict[str, Path]:
        paths = {"labels": self.labels, "values": self.values, "features": self.features}
        return {key: path for key, path in paths.items() if path}

    def get_files(self, file: Path) -> dict[str, Path]:
        """Return the files by their keys in a data set's config entry, the main file first."""
        if self.triples:
            return {"triples": file} | self._get_label_files()
        return {"edges": file} | self._get_node_files()

    def get_read_options(self) -> dict[str, object]:
        """Return the reader's options, which are the other keys of that config entry."""
        return parse_read_options(
            self.read,
            self.triples,
            directed=self.directed,
            bipartite=self.bipartite,
            label_column=self.label_column,
            value_column=self.value_column,
            period=int(self.period) if self.period and self.period.isdecimal() else self.period,
            min_weight=self.min_weight,
        )

    def load(self, file: Path) -> Graph | Triples:
        options = ReadOptions.from_mapping(self.get_read_options()).model_dump(
            exclude_defaults=True
        )
        if self.triples:
            return read_triples(
                file, None, None, self.entity_labels, self.relation_labels, **options
            )
        return read_graph(file, self.labels, self.values, self.features, **options)


def add_file_options(command: Callable[..., None]) -> Callable[..., None]:
    """Replace the `options` parameter of `command` with the fields of `FileOptions`."""
    shared = inspect.signature(FileOptions).parameters
    parameters: list[inspect.Parameter] = []
    for parameter in inspect.signature(command).parameters.values():
        parameters += shared.values() if parameter.name == "options" else [parameter]

    @functools.wraps(command)
    def run_command(**arguments: object) -> None:
        values: dict[str, Any] = {name: arguments.pop(name) for name in shared}
        command(options=FileOptions(**values), **arguments)

    run_command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run_command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run_command
