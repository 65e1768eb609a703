"""Resolution of entity and relation names, labels and IRI local names to ids."""

import re
from functools import cached_property

import numpy as np

from graphmill.core.errors import InputError, format_close_matches
from graphmill.data.names import Names
from graphmill.data.triples import Triples

IRI = re.compile(r"[a-z][a-z0-9+.-]*://\S*[/#]([^\s/#]+)/?")
LITERAL = re.compile(r'"(.*)"(@[\w-]+|\^\^\S+)?', re.DOTALL)
# Local names of the common RDF label properties, in ascending priority.
NAMING_RELATIONS = ("title", "name", "label", "prefLabel")
MAX_NAMES_IN_ERROR = 10


def shorten_iri(name: str) -> str:
    """Return the local name (last segment) of an IRI, and any other `name` unchanged."""
    match = IRI.fullmatch(name)
    return match[1] if match else name


def get_literal_mask(entities: Names) -> np.ndarray:
    """Return a boolean mask of the RDF literals in `entities`, whose names keep their quotes."""
    return np.array([LITERAL.fullmatch(name) is not None for name in entities.texts], bool)


def to_name_columns(triples: Triples, ids: np.ndarray) -> dict[str, np.ndarray]:
    """Return the columns `head`, `relation` and `tail` with the names of the (n, 3) `ids`."""
    heads, relations, tails = np.asarray(ids).T
    return {
        "head": triples.entities[heads],
        "relation": triples.relations[relations],
        "tail": triples.entities[tails],
    }


def to_label_columns(triples: Triples, ids: np.ndarray) -> dict[str, np.ndarray]:
    """Return the labels of the (n, 3) `ids`, in the columns for which `triples` has labels."""
    resolver, columns = NameResolver(triples), {}
    if any(resolver.labels):
        labels = np.array(resolver.labels, object)
        columns = {"head_label": labels[ids[:, 0]], "tail_label": labels[ids[:, 2]]}
    if triples.relation_labels:
        columns["relation_label"] = np.array(resolver.relation_texts, object)[ids[:, 1]]
    return columns


class NameResolver:
    """Resolves exact names, and case-insensitive unique aliases: labels and IRI local names."""

    def __init__(self, triples: Triples) -> None:
        self._triples = triples

    @cached_property
    def labels(self) -> list[str]:
        """The display label of each entity, or "" if it has none.

        The user's labels take priority, then an RDF label literal, then the IRI's local name.
        """
        triples, names = self._triples, self._triples.entities
        if triples.entity_labels:
            return triples.entity_labels
        labels = _get_local_names(names)
        relations = np.array(_get_local_names(triples.relations), object)
        for label_relation in NAMING_RELATIONS:
            ids = triples.ids[(relations == label_relation)[triples.ids[:, 1]]]
            for head, _, tail in ids[::-1]:
                if literal := LITERAL.fullmatch(names[tail]):
                    labels[head] = literal[1]
        return labels

    @cached_property
    def entity_texts(self) -> list[str]:
        """The text to show for each entity: its label, or else its name."""
        names = self._triples.entities.texts
        return [label or name for label, name in zip(self.labels, names, strict=True)]

    @cached_property
    def relation_texts(self) -> list[str]:
        """The text to show for each relation: its label, or else its name or IRI's local name."""
        names = self._triples.relations.texts
        labels = self._triples.relation_labels or [""] * len(names)
        return [label or shorten_iri(name) for label, name in zip(labels, names, strict=True)]

    @cached_property
    def relation_texts_by_name(self) -> dict[str, str]:
        return dict(zip(self._triples.relations.texts, self.relation_texts, strict=True))

    def resolve_entity(self, name_or_alias: object) -> int:
        names = self._triples.entities
        if isinstance(name_or_alias, str) and name_or_alias not in names:
            return _resolve_alias(name_or_alias, names, self._entity_aliases, "entity", "entities")
        return int(names.resolve([name_or_alias], "entity")[0])

    def resolve_relation(self, name_or_alias: object) -> int:
        names = self._triples.relations
        if isinstance(name_or_alias, str) and name_or_alias not in names:
            return _resolve_alias(
                name_or_alias, names, self._relation_aliases, "relation", "relations"
            )
        return int(names.resolve([name_or_alias], "relation")[0])

    def find_entity(self, text: str) -> int:
        """Return the id for `text`, or −1 if it is unknown. An ambiguous alias raises."""
        is_known = text in self._triples.entities or _normalize_alias(text) in self._entity_aliases
        return self.resolve_entity(text) if is_known else -1

    def find_relation(self, text: str) -> int:
        is_known = (
            text in self._triples.relations or _normalize_alias(text) in self._relation_aliases
        )
        return self.resolve_relation(text) if is_known else -1

    def can_resolve(self, name_or_alias: str) -> bool:
        """Return whether `name_or_alias` matches at least one entity or relation."""
        if name_or_alias in self._triples.entities or name_or_alias in self._triples.relations:
            return True
        return (
            _normalize_alias(name_or_alias) in self._entity_aliases
            or _normalize_alias(name_or_alias) in self._relation_aliases
        )

    @cached_property
    def _entity_aliases(self) -> dict[str, list[int]]:
        return _index_aliases(_get_local_names(self._triples.entities)) | _index_aliases(
            self.labels
        )

    @cached_property
    def _relation_aliases(self) -> dict[str, list[int]]:
        triples = self._triples
        local_names = _index_aliases(_get_local_names(triples.relations))
        return local_names | _index_aliases(triples.relation_labels or [])


def _get_local_names(names: Names) -> list[str]:
    """Return the local name of each IRI in `names`, and "" for every other name."""
    matches = map(IRI.fullmatch, names.texts)
    return [match[1] if match else "" for match in matches]


def _index_aliases(texts: list[str]) -> dict[str, list[int]]:
    """Map each normalized non-empty string in `texts` to the indices at which it occurs."""
    ids: dict[str, list[int]] = {}
    for position, text in enumerate(texts):
        if text:
            ids.setdefault(_normalize_alias(text), []).append(position)
    return ids


def _resolve_alias(
    name_or_alias: str, names: Names, aliases: dict[str, list[int]], singular: str, plural: str
) -> int:
    """Return the id of `name_or_alias`. Raise `InputError` if it is unknown or ambiguous."""
    matches = aliases.get(_normalize_alias(name_or_alias), [])
    if len(matches) > 1:
        candidates = ", ".join(names[matches[:MAX_NAMES_IN_ERROR]])
        raise InputError(f"{name_or_alias!r} matches several {plural}. Use one of: {candidates}.")
    if not matches:
        hint = format_close_matches(name_or_alias, [*aliases, *names.texts])
        raise InputError(f"Unknown {singular} {name_or_alias!r}.{hint}")
    return matches[0]


def _normalize_alias(text: str) -> str:
    return text.casefold().replace("_", " ")
