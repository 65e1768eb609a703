"""The tables that `graphmill predict` prints for a knowledge graph model."""

from collections.abc import Iterable
from functools import cache
from pathlib import Path

import numpy as np

from graphmill.core.errors import InputError
from graphmill.core.text import format_count
from graphmill.data.triples import PART_NAMES, Triples, is_in_triples
from graphmill.methods.knowledge_graph.lookup import NameResolver
from graphmill.methods.knowledge_graph.model import KnowledgeModel, tabulate_triples
from graphmill.methods.knowledge_graph.vector_model import VectorModel
lazy from graphmill.io.node_tables import TextTable, read_table
lazy from graphmill.io.triples import read_triples

OutputColumns = dict[str, Iterable[object]]
TRIPLE_COLUMN_NAMES = ("head", "relation", "tail")


def format_held_out_note(model: KnowledgeModel) -> str:
    """Return a note on how many triples `model` was not trained on, or "" if there are none."""
    triples = model.triples_
    held_out_count = len(triples.known) - len(triples.train)
    if not held_out_count:
        return ""
    return (
        f"this model was fitted without {held_out_count:,} of its {len(triples.known):,} facts, "
        "to be tested on them. The completion task fits one to all."
    )


def read_update(path: Path, triples: Triples) -> tuple[np.ndarray, str]:
    """Return the (n, 3) names of the triples at `path`, and a note on what is new in them.

    A label or the end of an IRI stands for its name in `triples`, as in a query.
    """
    update, resolver = read_triples(path), NameResolver(triples)
    texts, new_counts = [], []
    for names, known_names, find_id in (
        (update.entities, triples.entities, resolver.find_entity),
        (update.relations, triples.relations, resolver.find_relation),
    ):
        try:
            ids = np.array([find_id(name) for name in names.texts])
        except InputError as error:
            raise InputError(f"{path}: {error}") from None
        texts.append(np.where(ids >= 0, known_names[ids], names.texts))
        new_counts.append(int(np.sum(ids < 0)))
    heads, relations, tails = update.ids.T
    note = (
        f"{path}: read {format_count(len(heads), 'triple')}. "
        f"New entities: {new_counts[0]:,}. New relations: {new_counts[1]:,}."
    )
    return np.column_stack([texts[0][heads], texts[1][relations], texts[0][tails]]), note


def tabulate_answers(
    model: KnowledgeModel, entity: object, relation: str | None, predict_heads: bool, count: int
) -> OutputColumns:
    """Return the top `count` tails or heads for `entity`, or its neighbors without `relation`."""
    if relation is None:
        answers = model.neighbours(entity, count)
    elif predict_heads:
        answers = model.predict_heads(relation, entity, count)
    else:
        answers = model.predict_tails(entity, relation, count)
    column_names = ("entity", "label", "score", "known")
    columns: OutputColumns = {"rank": range(1, len(answers) + 1)}
    columns |= {
        column_name: [getattr(answer, column_name) for answer in answers]
        for column_name in column_names
    }
    if relation is None:
        return columns
    resolver = NameResolver(model.triples_)
    ids = np.empty((len(answers), 3), np.int32)
    ids[:] = resolver.resolve_entity(entity), resolver.resolve_relation(relation), 0
    ids[:, 2] = model.triples_.entities.get_ids(answer.entity for answer in answers)
    return columns | model.describe_triples(ids[:, ::-1] if predict_heads else ids)


def tabulate_new_triples(
    model: KnowledgeModel, count: int, entity: str | None, relation: str | None
) -> OutputColumns:
    new_triples = model.search_new_triples(count, entity, relation)
    return dict(tabulate_triples(model.triples_, new_triples, model))


def tabulate_vectors(model: KnowledgeModel) -> OutputColumns:
    if not isinstance(model, VectorModel):
        raise InputError(f"--vectors: a {model.stored_as} has none. Use the method `complex`.")
    columns: OutputColumns = {"name": model.triples_.entities.texts}
    return columns | {
        f"x{i}": map(str, column) for i, column in enumerate(model.entity_embedding_.T, 1)
    }


def score_candidates(model: KnowledgeModel, path: Path) -> tuple[OutputColumns, str]:
    """Return the triples in the file `path` with their scores, and a note on unknown names.

    `score` is that of the list of new triples, or 1 for a known triple; `model_score` is the raw
    score. A row with an unknown name keeps its position, and has empty scores.
    """
    triples, table = model.triples_, read_table(path)
    names, all_ids = _resolve_candidates(table, NameResolver(triples))
    is_resolved = (all_ids >= 0).all(axis=1)
    ids = all_ids[is_resolved]
    known_splits = np.full(len(ids), "", object)
    for part, name in PART_NAMES.items():
        known_splits[is_in_triples(ids, triples.ids[triples.part == part])] = name
    scored = model.score_new_triples(ids)
    columns = tabulate_triples(triples, scored, model)
    is_calibrated = scored.probabilities is not None
    model_scores = (
        scored.probabilities if is_calibrated else model.score_triples(triples.tagged(ids))
    )
    for key in {"score", "probability"} & columns.keys():
        columns[key] = np.where(known_splits == "", columns[key], 1.0)
    leading_columns = {key: columns[key] for key in (*TRIPLE_COLUMN_NAMES, "score")}
    output: OutputColumns = {}
    for key, values in (
        leading_columns | {"model_score": model_scores, "known": known_splits} | columns
    ).items():
        output[key] = cells = names.get(key, np.full(len(all_ids), "", object))
        cells[is_resolved] = values
    if is_resolved.all():
        return output, ""
    row, column = np.argwhere(all_ids < 0)[0]
    note = (
        f"{np.sum(~is_resolved):,} of {len(all_ids):,} candidates have an unknown name, and no "
        f"score. The first is {names[TRIPLE_COLUMN_NAMES[column]][row]!r}"
    )
    return output, str(table.make_error(row, f"{note}."))


def _resolve_candidates(
    table: TextTable, resolver: NameResolver
) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """Return the columns of the triples in `table`, and their (n, 3) ids: −1 for an unknown name.

    An ambiguous label is an error, which names its row.
    """
    if table.header is None and len(table) and _is_header(table.get_row(0), resolver):
        table.promote_header()
    column_names = [column_name.casefold() for column_name in table.header or ()]
    column_indices = [0, 1, 2]
    if set(TRIPLE_COLUMN_NAMES) <= set(column_names):
        column_indices = [column_names.index(column_name) for column_name in TRIPLE_COLUMN_NAMES]
    elif len(table.columns) != 3:
        raise InputError(
            f"{table.path}: candidates need three columns, or a header that has head, relation "
            "and tail."
        )
    names, triple_ids = {}, np.empty((len(table), 3), np.int32)
    for position, key in enumerate(TRIPLE_COLUMN_NAMES):
        names[key] = np.array(table.get_strings(column_indices[position]), object)
        find_id = cache(resolver.find_relation if key == "relation" else resolver.find_entity)
        for row, cell in enumerate(names[key]):
            try:
                triple_ids[row, position] = find_id(cell)
            except InputError as error:
                raise table.make_error(row, str(error)) from None
    return names, triple_ids


def _is_header(cells: Iterable[str], resolver: NameResolver) -> bool:
    """Return whether `cells` include `TRIPLE_COLUMN_NAMES`, or match no entity or relation."""
    return set(TRIPLE_COLUMN_NAMES) <= {cell.casefold() for cell in cells} or not any(
        map(resolver.can_resolve, cells)
    )
