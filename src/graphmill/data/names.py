"""Names of nodes, entities and relations, and validated conversion of names or ids to ids."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np

from graphmill.core.errors import InputError, format_close_matches
from graphmill.data.ids import Id, Ids

# Every id up to the largest gets a name, so one stray large id could exhaust the memory.
MAX_NUMBERED_NAMES = 100_000_000


class Names:
    """Distinct strings; the id of a name is its index in `texts`."""

    def __init__(self, texts: Iterable[str]) -> None:
        self.texts = np.fromiter(texts, dtype=object)

    @classmethod
    def from_count(cls, count: int) -> Names:
        """Return the names "0", "1", ... for `count` ids."""
        if count > MAX_NUMBERED_NAMES:
            raise InputError(
                f"The largest id is {count - 1:,}, and the limit is {MAX_NUMBERED_NAMES:,}. "
                "Number the ids from 0 without gaps, or give them as names in a table."
            )
        return cls(map(str, range(count)))

    def __len__(self) -> int:
        return len(self.texts)

    def __getitem__(self, ids: Any) -> Any:
        return self.texts[ids]

    def __contains__(self, text: str) -> bool:
        return text in self._ids

    def __deepcopy__(self, memo: object) -> Names:
        return self  # immutable, and `Ids` compare their names by identity

    def __repr__(self) -> str:
        return f"Names({self.texts!r})"

    @cached_property
    def _ids(self) -> dict[str, int]:
        return {text: index for index, text in enumerate(self.texts)}

    def tagged(self, ids: np.ndarray) -> Ids:
        """Return `ids` as `Ids` of these names, which estimators never interpret as names."""
        return Ids(ids, self)

    def get_ids(self, names: Iterable[object], noun: str = "node") -> np.ndarray:
        """Return the ids of `names`. A number is looked up as `str(number)`, never as an index."""
        try:
            return np.array([self._ids[str(name)] for name in names], np.int64)
        except KeyError as error:
            name = error.args[0]
            raise InputError(
                f"Unknown {noun} {name!r}.{format_close_matches(name, self._ids)}"
            ) from None

    def resolve(self, names_or_ids: object, noun: str = "node") -> np.ndarray:
        """Return the plain ids of `names_or_ids`: a list or single column of names, or `Ids`.

        `Ids` of other names are translated by name. An untagged integer array is ambiguous, and
        raises if reading it as names and as ids would differ. `noun` is used in error messages.
        """
        if isinstance(names_or_ids, Ids) and names_or_ids.names is not None:
            ids = validate_1d(np.asarray(names_or_ids), noun)
            if names_or_ids.names is self:
                return validate_ids(ids, len(self), noun)
            return self.get_ids(names_or_ids.names[ids], noun)
        if isinstance(names_or_ids, list | tuple):
            items = validate_1d(np.array(names_or_ids, object), noun)
            if not any(isinstance(item, np.integer) for item in items):
                return self.get_ids([i.names[i] if isinstance(i, Id) else i for i in items], noun)
        values = validate_1d(np.asarray(names_or_ids), noun)
        ids_by_name = self.get_ids(values, noun)
        could_be_ids = values.dtype.kind in "iu" and ((values >= 0) & (values < len(self))).all()
        if could_be_ids and (ids_by_name != values).any():
            number = values[ids_by_name != values][0]
            raise InputError(
                f"{number} could be the {noun} of that name, or the id of {self[number]!r}. Pass "
                "names as text, with `.astype(str)`; `graph.names[ids]` turns ids into names."
            )
        return ids_by_name


def validate_1d(values: np.ndarray, noun: str) -> np.ndarray:
    """Return `values` as a 1-D array. Shape (n, 1), which scikit-learn passes, is accepted."""
    if values.ndim == 2 and values.shape[1] == 1:
        return values[:, 0]
    if values.ndim != 1:
        raise InputError(f"Expected a list of {noun}s, got an array of shape {values.shape}.")
    return values


def validate_ids(values: object, count: int, noun: str) -> np.ndarray:
    """Return `values` as integers in [0, count), which a kernel may use as indices."""
    ids = np.asarray(values)
    if ids.dtype.kind not in "iuf" or (ids.dtype.kind == "f" and (ids != np.round(ids)).any()):
        raise InputError(f"Each {noun} must be a whole number, since the data has no names.")
    is_out_of_range = (ids < 0) | (ids >= count)
    if is_out_of_range.any():
        raise InputError(
            f"There is no {noun} {ids[is_out_of_range][0]}: ids run from 0 to {count - 1}."
        )
    return ids.astype(np.int64, copy=False)
