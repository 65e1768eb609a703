"""Ids tagged with the `Names` that they index, so that an id is never mistaken for a name."""

from collections.abc import Callable, Iterator
from typing import Any, Self

import numpy as np

lazy from graphmill.data.names import Names

# These only select or reorder the values of their first argument.
_SELECTION_FUNCTIONS = {
    np.append,
    np.concatenate,
    np.copy,
    np.delete,
    np.hstack,
    np.intersect1d,
    np.setdiff1d,
    np.setxor1d,
    np.sort,
    np.union1d,
    np.unique,
}
_BINARY_SELECTION_FUNCTIONS = {np.append, np.intersect1d, np.setdiff1d, np.setxor1d, np.union1d}


class Id(int):
    """One index into `names`."""

    names: Names

    def __new__(cls, index: int, names: Names) -> Self:
        instance = super().__new__(cls, index)
        instance.names = names
        return instance

    def __getnewargs__(self) -> tuple[int, Names]:  # type: ignore[override]
        return int(self), self.names


class Ids(np.ndarray):
    """An integer array of indices into `names`.

    Selections keep the tag; any other computation returns a plain array.
    """

    names: Names | None

    def __new__(cls, indices: np.ndarray, names: Names) -> Self:
        instance = np.asarray(indices).view(cls)
        instance.names = names
        return instance

    def __array_finalize__(self, source: object) -> None:
        same_type = isinstance(source, Ids) and source.dtype == self.dtype
        self.names = getattr(source, "names", None) if same_type else None

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **kwargs: Any) -> Any:
        if "out" in kwargs:
            for output in kwargs["out"]:
                if isinstance(output, Ids):
                    output.names = None
            kwargs["out"] = _strip_tags(kwargs["out"])
        return getattr(ufunc, method)(*_strip_tags(inputs), **kwargs)

    def __array_function__(self, function: Callable, _: Any, inputs: Any, kwargs: Any) -> Any:
        result = function(
            *_strip_tags(inputs), **{key: _strip_tags(v) for key, v in kwargs.items()}
        )
        if function not in _SELECTION_FUNCTIONS or not isinstance(result, np.ndarray) or not inputs:
            return result
        sources = inputs[:2] if function in _BINARY_SELECTION_FUNCTIONS else inputs[:1]
        if isinstance(inputs[0], list | tuple):
            sources = inputs[0]
        source_names = [getattr(source, "names", None) for source in sources]
        if self.names is not None and all(owner is self.names for owner in source_names):
            return Ids(result, self.names)
        return result

    def __getitem__(self, key: Any) -> Any:
        item = super().__getitem__(key)
        if isinstance(item, np.integer) and self.names is not None:
            return Id(int(item), self.names)
        return item

    def __iter__(self) -> Iterator[Any]:
        return (self[index] for index in range(len(self)))

    def __reduce__(self) -> tuple[type, tuple[np.ndarray, Names | None]]:
        return Ids, (np.asarray(self), self.names)

    def argsort(self, *inputs: Any, **kwargs: Any) -> Any:
        return np.asarray(self).argsort(*inputs, **kwargs)

    def tolist(self) -> Any:
        if self.ndim == 0 or self.names is None:
            return super().tolist()
        return [item.tolist() if isinstance(item, Ids) else item for item in self]


def _strip_tags(value: Any) -> Any:
    """Return `value` with each `Ids` as a plain array, recursing into lists and tuples."""
    if isinstance(value, Ids):
        return np.asarray(value)
    if type(value) in (list, tuple):
        return type(value)(_strip_tags(item) for item in value)
    return value
