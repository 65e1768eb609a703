"""A knowledge graph: triples of named entities and relations, split into train, valid and test."""

from dataclasses import dataclass, field, replace
from numbers import Integral

import numpy as np

from graphmill.core.atomic import PathLike
from graphmill.core.errors import InputError
from graphmill.data import storage
from graphmill.data.ids import Id, Ids
from graphmill.data.keys import encode_pairs, find_keys
from graphmill.data.names import Names, validate_ids
from graphmill.data.triple_ids import TripleIds

# UNKNOWN marks a triple that is neither true nor false: it is never trained on or scored.
TRAIN, VALID, TEST, UNKNOWN = range(4)
PART_NAMES = {TRAIN: "train", VALID: "valid", TEST: "test"}
MAX_ID = 2**31 - 1
TEST_GRAPH_PREFIX = "test_graph_"


@dataclass(eq=False)
class Triples:
    """A knowledge graph. `ids` is (n, 3): the head, relation and tail of each triple.

    `part` has TRAIN, VALID, TEST or UNKNOWN for each row. Two fields serve evaluation alone:
    `negatives` are verified false VALID and TEST triples of the same names, and `test_graph` is
    another graph, whose TEST triples a model must predict from its TRAIN triples.
    """

    entities: Names
    relations: Names
    ids: np.ndarray
    part: np.ndarray
    entity_labels: list[str] | None = field(default=None, repr=False)
    counts: dict[str, int] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    relation_labels: list[str] | None = field(default=None, repr=False)
    negatives: Triples | None = field(default=None, repr=False)
    test_graph: Triples | None = field(default=None, repr=False)

    @classmethod
    def from_data(cls, data: object) -> Triples:
        """Convert `data` to validated `Triples`.

        `Triples` lose their held-out duplicates. (n, 3) ids or names become training triples.
        """
        if isinstance(data, cls):
            ids = validate_triple_ids(data.ids, len(data.entities), len(data.relations))
            return replace(data, ids=ids).drop_held_out_duplicates()
        if isinstance(data, TripleIds) and data.vocabulary:
            entities, relations = data.vocabulary
            ids = validate_triple_ids(data, len(entities), len(relations))
            return cls(entities, relations, ids, np.full(len(ids), TRAIN, np.int8))
        table = as_triple_array(data)
        if len(table) == 0:
            raise InputError("There are no triples.")
        if any(isinstance(cell, str | Id) for cell in table[0]):
            for row, cells in enumerate(table.tolist()):
                if not all(isinstance(cell, str | Integral) for cell in cells):
                    raise InputError(f"Triple {row} is {cells}. A name is text or a whole number.")
            names = to_triple_names(table)
            entities = Names(dict.fromkeys(names[:, ::2].ravel()))
            relations = Names(dict.fromkeys(names[:, 1]))
            endpoints = entities.get_ids(names[:, ::2].ravel()).reshape(-1, 2)
            ids = np.insert(endpoints, 1, relations.get_ids(names[:, 1]), axis=1).astype(np.int32)
        else:
            ids = validate_triple_ids(data, MAX_ID, MAX_ID)
            entities = Names.from_count(ids[:, ::2].max() + 1)
            relations = Names.from_count(ids[:, 1].max() + 1)
        return cls(entities, relations, ids, np.full(len(ids), TRAIN, np.int8))

    @property
    def train(self) -> TripleIds:
        return self.tagged(self.ids[self.part == TRAIN])

    @property
    def valid(self) -> TripleIds:
        return self.tagged(self.ids[self.part == VALID])

    @property
    def test(self) -> TripleIds:
        return self.tagged(self.ids[self.part == TEST])

    @property
    def known(self) -> TripleIds:
        """The true triples of all three parts."""
        return self.tagged(self.ids[self.part != UNKNOWN])

    def tagged(self, ids: np.ndarray) -> TripleIds:
        """Return (n, 3) `ids` as `TripleIds`, which models never interpret as names."""
        return TripleIds(ids, (self.entities, self.relations))

    def resolve_ids(self, triples: object) -> np.ndarray:
        """Return the plain ids of (n, 3) `triples`: names, or `TripleIds` of any vocabulary."""
        table = as_triple_array(triples)
        if getattr(table, "vocabulary", None) == (self.entities, self.relations):
            return validate_triple_ids(table, len(self.entities), len(self.relations))
        ids = np.empty(table.shape, np.int32)
        for column, noun in enumerate(("entity", "relation", "entity")):
            names, cells = self.relations if column == 1 else self.entities, table[:, column]
            if cells.dtype == object:
                ids[:, column] = names.resolve(list(cells), noun)
                continue
            _, first_indices, inverse = np.unique(
                np.asarray(cells), return_index=True, return_inverse=True
            )
            try:
                ids[:, column] = names.resolve(cells[first_indices], noun)[inverse]
            except InputError as error:
                if cells.dtype.kind not in "iu" or isinstance(cells, Ids):
                    raise
                hint = "If these are ids of `triples`, pass `triples.tagged(ids)`."
                raise InputError(f"{error} {hint}") from None
        return ids

    def drop_held_out_duplicates(self) -> Triples:
        """Drop held-out triples that also occur in an earlier part: they test only memorization."""
        if not np.isin(self.part, (VALID, TEST)).any():
            return self
        order = np.argsort(self.part, kind="stable")
        keep_mask = self.part == TRAIN
        keep_mask[order[find_unique_rows(self.ids[order])]] = True
        return self.select_rows(keep_mask)

    def merge_into_train(self) -> Triples:
        """Return a copy in which the validation and test triples are training triples."""
        deduplicated = self.drop_held_out_duplicates()
        part = np.where(deduplicated.part == UNKNOWN, UNKNOWN, TRAIN).astype(np.int8)
        return replace(deduplicated, part=part)

    def require_train(self) -> Triples:
        """Return `self`, or raise `InputError` if there are no training triples."""
        if not (self.part == TRAIN).any():
            raise InputError("There are no training triples.")
        return self

    def drop_test(self) -> Triples:
        """Return a copy without test triples, which model selection must not even filter with."""
        return replace(self.select_rows(self.part != TEST), negatives=None, test_graph=None)

    def select_rows(self, mask: np.ndarray) -> Triples:
        return replace(self, ids=self.ids[mask], part=self.part[mask])

    def to_stored(self) -> dict[str, object]:
        stored: dict[str, object] = {
            "entities": self.entities.texts,
            "relations": self.relations.texts,
            "facts": self.ids,
            "part": self.part,
            "entity_labels": self.entity_labels,
            "counts": self.counts,
            "notes": self.notes,
            "relation_labels": self.relation_labels,
        }
        if self.negatives is not None:
            stored |= {"negative_facts": self.negatives.ids, "negative_part": self.negatives.part}
        if self.test_graph is not None:
            nested = self.test_graph.to_stored()
            stored |= {TEST_GRAPH_PREFIX + key: value for key, value in nested.items()}
        return stored

    @classmethod
    def from_stored(cls, stored: dict) -> Triples:
        entities, relations = Names(stored["entities"]), Names(stored["relations"])
        ids = validate_triple_ids(stored["facts"], len(entities), len(relations))
        metadata = stored["entity_labels"], stored["counts"], stored.get("notes", [])
        triples = cls(
            entities, relations, ids, stored["part"], *metadata, stored.get("relation_labels")
        )
        if "negative_facts" in stored:
            triples.negatives = cls(
                entities, relations, stored["negative_facts"], stored["negative_part"]
            )
        if nested := {
            key.removeprefix(TEST_GRAPH_PREFIX): value
            for key, value in stored.items()
            if key.startswith(TEST_GRAPH_PREFIX)
        }:
            triples.test_graph = cls.from_stored(nested)
        return triples

    def save(self, path: PathLike) -> None:
        storage.save(path, "knowledge graph", self.to_stored())

    @classmethod
    def load(cls, path: PathLike) -> Triples:
        return cls.from_stored(storage.load(path, "knowledge graph"))


def as_triple_array(triples: object) -> np.ndarray:
    """Return `triples` as an (n, 3) array. A list gets dtype object, so its numbers are names."""
    table = (
        np.array(triples, object) if isinstance(triples, list | tuple) else np.asanyarray(triples)
    )
    if isinstance(triples, list | tuple) and any(isinstance(row, TripleIds) for row in triples):
        table = np.array([list(row) for row in triples], object)
    if table.ndim != 2 or table.shape[1] != 3:
        raise InputError(f"Triples need the shape (n, 3): head, relation, tail. Got {table.shape}.")
    return table


def to_triple_names(triples: object) -> np.ndarray:
    """Return (n, 3) strings: the names of tagged ids, and `str` of any other cell."""
    table = as_triple_array(triples)
    names = np.empty(table.shape, object)
    for column in range(3):
        cells = table[:, column]
        if isinstance(cells, Ids) and cells.names is not None:
            names[:, column] = cells.names[np.asarray(cells)]
        else:
            names[:, column] = [
                cell.names[cell] if isinstance(cell, Id) else str(cell) for cell in cells
            ]
    return names


def validate_triple_ids(values: object, entity_count: int, relation_count: int) -> np.ndarray:
    """Return `values` as contiguous (n, 3) int32 ids, or raise if one is out of range."""
    triples = np.asarray(as_triple_array(np.asarray(values)))
    validate_ids(triples[:, ::2], entity_count, "entity")
    validate_ids(triples[:, 1], relation_count, "relation")
    return np.ascontiguousarray(triples, np.int32)


def add_inverse_triples(triples: np.ndarray, relation_count: int) -> np.ndarray:
    """Append (t, r + `relation_count`, h) for each (h, r, t), so that all queries are for tails."""
    return np.concatenate(
        [triples, triples[:, ::-1] + np.array([0, relation_count, 0], triples.dtype)]
    )


def encode_queries(triples: np.ndarray) -> np.ndarray:
    """Return an int64 key for each triple that sorts by (relation, head)."""
    return encode_pairs(triples[:, 1], triples[:, 0])


def _encode_triples(triples: np.ndarray) -> np.ndarray:
    """Return an int64 key for each triple that sorts by (relation, head, tail)."""
    # One key sorts several times faster than three columns. Ranking the queries avoids overflow.
    return encode_pairs(np.unique(encode_queries(triples), return_inverse=True)[1], triples[:, 2])


def find_unique_rows(triples: np.ndarray) -> np.ndarray:
    """Return the index of each distinct triple's first row, sorted by relation, head and tail."""
    keys = _encode_triples(triples)
    order = np.argsort(keys)
    return np.minimum.reduceat(order, np.flatnonzero(np.diff(keys[order], prepend=-1)))


def is_in_triples(triples: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Return a mask of the rows of `triples` that occur in `others`."""
    keys = _encode_triples(np.concatenate([triples, others]))
    return np.isin(keys[: len(triples)], keys[len(triples) :])


class AnswerIndex:
    """An index of the distinct known tails of each (head, relation), as slices of `answers`."""

    def __init__(self, triples: np.ndarray) -> None:
        unique_triples = triples[find_unique_rows(triples)]
        self._keys, self.answers = encode_queries(unique_triples), unique_triples[:, 2].copy()

    def find_spans(self, queries: np.ndarray) -> np.ndarray:
        """Return (n, 2): the start and stop in `answers` for each of `queries`."""
        # Searching in sorted order avoids a cache miss at every step.
        keys, inverse = np.unique(encode_queries(queries), return_inverse=True)
        return np.column_stack([self._keys.searchsorted(keys + offset) for offset in (0, 1)])[
            inverse
        ]

    def contains(self, queries: np.ndarray, candidates: np.ndarray) -> np.ndarray:
        """Return a mask of the known tails among `candidates`, which has a row for each query."""
        known_keys = encode_pairs(*self.find_coordinates(queries))
        keys = encode_pairs(np.arange(len(queries)).repeat(candidates.shape[1]), candidates.ravel())
        return (find_keys(known_keys, keys) >= 0).reshape(candidates.shape)

    def find_coordinates(self, queries: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the row and column indices of the known tails in a (queries, entities) matrix."""
        starts, stops = self.find_spans(queries).T
        counts = stops - starts
        indices = np.arange(counts.sum()) + np.repeat(stops - np.cumsum(counts), counts)
        return np.repeat(np.arange(len(queries)), counts), self.answers[indices]
