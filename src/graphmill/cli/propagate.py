"""`graphmill propagate`."""

from pathlib import Path
from typing import Annotated

import typer

from graphmill.cli.file_options import Directed, FeatureFile, LabelColumn, ReadAssignments
from graphmill.core.errors import InputError
lazy from graphmill.cli.arguments import parse_assignments, parse_read_options
lazy from graphmill.cli.propagation import propagate_files


def propagate(
    method: Annotated[str, typer.Argument(help="hmn, lgc, parw, omni, camlp, mad, auto or stack.")],
    graph: Annotated[Path, typer.Option("--graph", "-g", help="The graph.")],
    labels: Annotated[Path, typer.Option("--labels", "-l", help="Nodes and their classes.")],
    out: Annotated[
        Path | None, typer.Option("--out", "-o", help="By default, standard output.")
    ] = None,
    alpha: Annotated[float | None, typer.Option(help="For lgc.")] = None,
    lamb: Annotated[float | None, typer.Option(help="For parw and omni.")] = None,
    beta: Annotated[float | None, typer.Option(help="For camlp.")] = None,
    modulationfile: Annotated[Path | None, typer.Option(help="For camlp: the matrix H.")] = None,
    others: Annotated[
        list[str] | None, typer.Option("--set", metavar="NAME=VALUE", help="Any parameter.")
    ] = None,
    features: FeatureFile = None,
    label_column: LabelColumn = None,
    directed: Directed = False,
    read: ReadAssignments = None,
) -> None:
    """Write a CSV with each node's predicted class and class probabilities.

    Known labels are kept, and marked in the last column. With one class, the nodes are ranked.
    """
    parameters = parse_assignments(others)
    for name, value in {"alpha": alpha, "lamb": lamb, "beta": beta}.items():
        if value is not None and name in parameters:
            raise InputError(f"Give {name} once: by --{name}, or by --set.")
        if value is not None:
            parameters[name] = value
    options = parse_read_options(read, directed=directed, label_column=label_column)
    propagate_files(method, graph, labels, features, out, parameters, modulationfile, options)
