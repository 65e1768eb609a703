"""The implementation of `graphmill propagate`."""

import csv
import io
import sys
from collections.abc import Iterable
from pathlib import Path
from pkgutil import resolve_name
from typing import IO

import numpy as np

from graphmill.cli.flags import CLI
from graphmill.core.errors import InputError, format_close_matches
from graphmill.core.parameters import Arguments
from graphmill.data.graph import Graph
from graphmill.data.names import Names
from graphmill.evaluation.classes import (
    build_indicator_matrix,
    clamp_known_labels,
    decode_predictions,
    format_numeric_classes_note,
    validate_class_count,
)
from graphmill.io.ambiguity import suppress_option_hints
from graphmill.io.graphs import read_graph
from graphmill.io.inference.header_layout import find_headed_numeric_columns
from graphmill.io.node_tables import read_table
from graphmill.io.parse_summary import format_parse_summary
from graphmill.io.table_writer import escape_formula, open_table
from graphmill.methods.propagation.base import NodeClassifier
from graphmill.methods.registry import METHODS


def propagate_files(
    name: str,
    graph_path: Path,
    labels_path: Path,
    features_path: Path | None,
    out: Path | None,
    parameters: Arguments,
    modulation: Path | None,
    options: Arguments,
) -> None:
    """Fit the classifier `name` to the files, and write a CSV to `out` or stdout."""
    methods = {key: method for key, method in METHODS.items() if method.method_type == "classifier"}
    method = methods.get(name.lower())
    if method is None:
        hint = format_close_matches(name, methods) or f" Choose from {', '.join(methods)}."
        raise InputError(f"There is no method {name!r}.{hint}")
    if out is not None:
        out = out.expanduser()
        _validate_output_path(out, [graph_path, labels_path, features_path, modulation])
    if modulation:
        if "H" in parameters:
            raise InputError("Give H once: by --modulationfile, or by --set.")
        parameters["H"] = None
    settings = method.parameters.validate_arguments(parameters)
    if features_path and "features" not in settings:
        raise InputError(f"{name} does not use attributes. Leave out --features, or choose stack.")

    graph = read_graph(graph_path, labels_path, features=features_path, **options)
    labels = graph.labels
    assert labels is not None
    _print_notes(format_parse_summary(graph, CLI))
    if graph.signed:
        graph = graph.keep_positive_edges()
        _print_notes(["Labels propagate only along the positive edges."])
    validate_class_count(len(labels.classes), len(graph.names))
    if modulation:
        with suppress_option_hints():
            parameters["H"] = _read_modulation(modulation, labels.classes)
    model = resolve_name(method.code)(graph, **parameters)
    model.fit(labels.nodes, build_indicator_matrix(labels, labels.nodes))
    # The stack's own `remark` omits its cross-validation score, which is the only score here.
    explanation = getattr(model, "explanation_", "")
    _print_notes(
        [
            explanation,
            NodeClassifier.remark(model),
            format_numeric_classes_note(labels.classes.texts),
        ]
    )
    if unreached := model.unreached_.sum():
        fallback = "the class prior" if len(labels.classes) > 1 else "a score of 0"
        _print_notes([f"No label reaches {unreached:,} of the nodes; they get {fallback}."])

    probabilities = clamp_known_labels(labels, model.probabilities_)
    if out is None:
        _write_predictions(sys.stdout, graph, probabilities)
    else:
        with open_table(out) as file:
            _write_predictions(file, graph, probabilities)


def _validate_output_path(out: Path, inputs: list[Path | None]) -> None:
    for path in inputs:
        if path and path.expanduser().exists() and out.exists() and out.samefile(path.expanduser()):
            raise InputError(f"{out} is an input. Choose another file to write.")


def _print_notes(notes: list[str]) -> None:
    for note in notes:
        if note:
            print(note, file=sys.stderr)


def _read_modulation(path: Path, classes: Names) -> np.ndarray:
    """Read H: numbers in the order of the classes, or under a header that names them."""
    table = read_table(path)
    if len(table) == len(classes) + 1 or find_headed_numeric_columns(table):
        table.promote_header()
    if len(table) != len(classes) or len(table.columns) - len(classes) not in (0, 1):
        raise InputError(
            f"{path}: H needs a row and a column for each of {', '.join(classes.texts)}."
        )
    first = len(table.columns) - len(classes)
    matrix = np.column_stack([table.parse_numbers(i) for i in range(first, len(table.columns))])
    if np.isnan(matrix).any():
        raise table.make_error(
            int(np.isnan(matrix).any(axis=1).argmax()), "a cell is not a number."
        )
    # Where only the rows or only the columns are named, both have that order.
    rows = columns = np.arange(len(classes))
    if table.header:
        rows = columns = classes.get_ids(table.header[first:], "class")
    if first:
        rows = classes.get_ids(table.get_strings(0), "class")
    if first and not table.header:
        columns = rows
    if len(set(rows)) < len(classes) or len(set(columns)) < len(classes):
        raise InputError(f"{path}: H names a class twice.")
    return matrix[np.ix_(np.argsort(rows), np.argsort(columns))]


def _write_predictions(file: IO[str], graph: Graph, probabilities: np.ndarray) -> None:
    """Write a row for each node. With one class they are ranked, and nothing is predicted."""
    labels = graph.labels
    assert labels is not None
    known = np.zeros(len(graph.names), int)
    known[labels.nodes] = 1
    if len(labels.classes) == 1:
        header, texts = ["node", "score"], [graph.names.texts]
        order = np.argsort(-probabilities[:, 0], kind="stable")
    else:
        header = ["node", "predicted", *labels.classes.texts]
        texts = [graph.names.texts, np.array(decode_predictions(labels, probabilities), object)]
        order = np.arange(len(known))
    file.write(_format_csv_cells([*header, "known"]) + "\n")
    numbers = ",%.8f" * probabilities.shape[1] + ",%d\n"
    for node in order.tolist():
        cells = _format_csv_cells(column[node] for column in texts)
        file.write(cells + numbers % (*probabilities[node].tolist(), known[node]))


def _format_csv_cells(texts: Iterable[str]) -> str:
    """Quote the names. The numbers skip the csv module, which is three times slower on them."""
    line = io.StringIO()
    csv.writer(line).writerow(map(escape_formula, texts))
    return line.getvalue().removesuffix("\r\n")
