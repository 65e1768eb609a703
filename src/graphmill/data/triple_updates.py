"""New triples and names for an existing knowledge graph."""

import numpy as np

from graphmill.data.names import Names
from graphmill.data.triples import Triples, find_unique_rows, to_triple_names


def merge_triples(triples: Triples, new_triples: object, replace: bool) -> Triples:
    """Return `triples` with `new_triples`, or the latter alone if `replace`.

    Relations keep their ids, since rules refer to them. Without `replace`, so do entities.
    """
    if not isinstance(new_triples, Triples):
        new_triples = to_triple_names(new_triples)  # a number is a name, and never an id
    added = Triples.from_data(new_triples)
    previous_entities = triples.entities[:0] if replace else triples.entities.texts
    entities = Names(dict.fromkeys([*previous_entities, *added.entities.texts]))
    relations = Names(dict.fromkeys([*triples.relations.texts, *added.relations.texts]))
    ids = np.empty_like(added.ids)
    ids[:, ::2] = entities.get_ids(added.entities.texts)[added.ids[:, ::2]]
    ids[:, 1] = relations.get_ids(added.relations.texts)[added.ids[:, 1]]
    part = added.part
    if not replace:
        ids, part = np.concatenate([triples.ids, ids]), np.append(triples.part, part)
    # Of a triple's rows, the one in the earliest part stays.
    order = np.argsort(part, kind="stable")
    rows = np.sort(order[find_unique_rows(ids[order])])
    merged = Triples(entities, relations, ids[rows], part[rows]).require_train()
    merged.entity_labels = _merge_labels(
        entities, (triples.entities, triples.entity_labels), (added.entities, added.entity_labels)
    )
    merged.relation_labels = _merge_labels(
        relations,
        (triples.relations, triples.relation_labels),
        (added.relations, added.relation_labels),
    )
    return merged


def _merge_labels(names: Names, *sources: tuple[Names, list[str] | None]) -> list[str] | None:
    labels = {
        name: label
        for source_names, source_labels in sources
        for name, label in zip(source_names.texts, source_labels or (), strict=False)
        if label
    }
    return [labels.get(name, "") for name in names.texts] if labels else None
