"""Triple ids tagged with the `Names` that they index, so that any model can resolve them."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np

from graphmill.data.ids import Id, Ids
from graphmill.data.names import Names

_COLUMN_INDICES = np.arange(3, dtype=np.int8)


class TripleIds(Ids):
    """Rows of head, relation and tail ids.

    A selection of rows is `TripleIds`, and a column is `Ids`. Any other result has no `vocabulary`,
    and is treated as plain numbers. NumPy's protocols dictate the `Any` annotations.
    """

    vocabulary: tuple[Names, Names] | None  # the entities and the relations

    def __new__(cls, ids: np.ndarray, vocabulary: tuple[Names, Names] | None) -> Self:
        instance = np.asarray(ids).view(cls)
        instance.vocabulary = vocabulary
        return instance

    def __array_finalize__(self, source: object) -> None:
        self.names = self.vocabulary = None

    def __array_function__(self, function: Callable, types: Any, inputs: Any, kwargs: Any) -> Any:
        result = super().__array_function__(function, types, inputs, kwargs)
        if function in (np.concatenate, np.vstack) and inputs:
            has_same_vocabulary = all(
                getattr(part, "vocabulary", None) == self.vocabulary for part in inputs[0]
            )
            if has_same_vocabulary and result.shape[1:] == (3,):
                return TripleIds(result, self.vocabulary)
        return result

    def __getitem__(self, key: Any) -> Any:
        item = np.asarray(self)[key]
        if self.vocabulary is None:
            return item
        columns = np.broadcast_to(_COLUMN_INDICES, self.shape)[key]
        if columns.shape[-1:] == (3,) and (columns == _COLUMN_INDICES).all():
            return TripleIds(item, self.vocabulary)
        entities, relations = self.vocabulary
        for names, column_mask in ((entities, columns != 1), (relations, columns == 1)):
            if column_mask.all():
                return Id(int(item), names) if item.ndim == 0 else Ids(item, names)
        return item

    def __iter__(self) -> Any:
        if self.ndim == 1 and self.vocabulary is not None:
            return iter(self.tolist())
        return (TripleIds(row, self.vocabulary) if row.ndim else row for row in np.asarray(self))

    def __reduce__(self) -> Any:
        return TripleIds, (np.asarray(self), self.vocabulary)

    def __deepcopy__(self, memo: object) -> Any:
        return self.copy()

    def copy(self, order: Any = "C") -> Any:
        return TripleIds(np.array(self, order=order), self.vocabulary)

    def tolist(self) -> Any:
        numbers = np.asarray(self).tolist()
        if self.vocabulary is None or self.ndim > 2:
            return numbers
        entities, relations = self.vocabulary
        rows = [
            [Id(head, entities), Id(relation, relations), Id(tail, entities)]
            for head, relation, tail in (numbers if self.ndim == 2 else [numbers])
        ]
        return rows if self.ndim == 2 else rows[0]
