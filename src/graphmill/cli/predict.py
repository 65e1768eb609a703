"""`graphmill predict`."""

import csv
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated

import typer

from graphmill.core.errors import InputError
lazy from graphmill.data.storage import read_stored_type
lazy from graphmill.methods.knowledge_graph import prediction_tables
lazy from graphmill.methods.knowledge_graph.complex import ComplEx
lazy from graphmill.methods.knowledge_graph.rescal import RESCAL
lazy from graphmill.methods.knowledge_graph.stored import load_model
lazy from graphmill.methods.knowledge_graph.transe import TransE
lazy from graphmill.methods.link_prediction.queries import STORED_TYPES, run_query
lazy from graphmill.methods.triple_prediction.predictor import TriplePredictor


def predict(
    model: Annotated[Path, typer.Argument(help="A saved model, or node vectors.")],
    entity: Annotated[str | None, typer.Argument(help="A name, a label or an IRI's end.")] = None,
    relation: Annotated[str | None, typer.Argument(help="Without it: nearest neighbours.")] = None,
    heads: Annotated[bool, typer.Option("--heads", help="Ask (?, RELATION, ENTITY).")] = False,
    new: Annotated[bool, typer.Option("--new", help="List likely new facts or links.")] = False,
    of_relation: Annotated[
        str | None, typer.Option("--relation", help="With --new: only facts of this relation.")
    ] = None,
    candidates: Annotated[
        Path | None, typer.Option(help="Score the triples or pairs of this file.")
    ] = None,
    update: Annotated[
        Path | None, typer.Option(help="First add this file's triples, without training.")
    ] = None,
    vectors: Annotated[bool, typer.Option("--vectors", help="Print the vectors.")] = False,
    count: Annotated[
        int | None, typer.Option("-n", min=1, help="How many answers; 10 by default.")
    ] = None,
) -> None:
    """Answer (ENTITY, RELATION, ?), list what is missing, or score candidates."""
    is_set_by_option = {
        "ENTITY": entity is not None,
        "RELATION": relation is not None,
        "--heads": heads,
        "--new": new,
        "--relation": of_relation is not None,
        "--candidates": candidates is not None,
        "--vectors": vectors,
        "-n": count is not None,
    }
    options = [name for name, is_set in is_set_by_option.items() if is_set]
    _validate_option_combination(options)

    count, stored_type = count or 10, read_stored_type(model)
    if (
        stored_type != "model" and stored_type in STORED_TYPES
    ):  # in this order, a model imports no link predictor
        if {"RELATION", "--relation"}.intersection(options):
            raise InputError(f"{model}: a {stored_type} has no relations.")
        if update:
            raise InputError(f"--update: {model} is a {stored_type}, which takes no new rows.")
        _print_table(run_query(model, stored_type, entity, new, candidates, count))
        return

    loaded = load_model(model, (TriplePredictor, ComplEx, TransE, RESCAL))
    if update:
        if not isinstance(loaded, TriplePredictor):
            raise InputError(
                f"--update: {model} is a {loaded.stored_as} model, which must be trained again "
                "for new triples. The method `triples` need not."
            )
        new_triples, note = prediction_tables.read_update(update, loaded.triples_)
        print(f"graphmill: {note}", file=sys.stderr)
        loaded.update_graph(new_triples)
    if note := prediction_tables.format_held_out_note(loaded):
        print(f"graphmill: {note}", file=sys.stderr)
    if candidates:
        columns, note = prediction_tables.score_candidates(loaded, candidates)
        _print_table(columns)
        if note:
            print(f"graphmill: {note}", file=sys.stderr)
    elif vectors:
        _print_table(prediction_tables.tabulate_vectors(loaded))
    elif new:
        _print_table(
            prediction_tables.tabulate_new_triples(loaded, count, entity, relation or of_relation)
        )
    else:
        _print_table(prediction_tables.tabulate_answers(loaded, entity, relation, heads, count))


def _validate_option_combination(options: list[str]) -> None:
    for exclusive_option in ("--candidates", "--vectors"):
        if exclusive_option in options and len(options) > 1:
            other = next(name for name in options if name != exclusive_option)
            raise InputError(f"{other} and {exclusive_option} are mutually exclusive.")
    if "--relation" in options and "--new" not in options:
        raise InputError("--relation needs --new.")
    if "--relation" in options and "RELATION" in options:
        raise InputError("RELATION and --relation are mutually exclusive.")
    if "--heads" in options and "--new" in options:
        raise InputError("--heads and --new are mutually exclusive.")
    if "--heads" in options and "RELATION" not in options:
        raise InputError("--heads needs a relation.")
    if not {"ENTITY", "--new", "--candidates", "--vectors"}.intersection(options):
        raise InputError("Name an entity, or give --new, --candidates or --vectors.")


def _print_table(columns: Mapping[str, Iterable[object]]) -> None:
    """Print TSV. A name with a tab, a line break or a quote in it is quoted, as in all results."""
    writer = csv.writer(sys.stdout, delimiter="\t", lineterminator="\n")
    writer.writerow(columns)
    for row in zip(*columns.values(), strict=True):
        writer.writerow(f"{cell:.6g}" if isinstance(cell, float) else cell for cell in row)
