"""Seeded splits and their storage, so that all methods are evaluated on the same ones."""

from dataclasses import dataclass

import numpy as np

from graphmill.core.atomic import PathLike
from graphmill.data import storage
from graphmill.data.triples import TRAIN, Triples

PREDEFINED_SPLIT_SETTING = "given split"
INNER_FOLD_COUNT = 5


@dataclass
class NodeSplit:
    """`fraction` is the requested fraction of labelled nodes in `train`, if it was sampled."""

    setting: str
    train: np.ndarray
    test: np.ndarray
    fraction: float | None = None


def create_split_rng(seed: int) -> np.random.Generator:
    # Not default_rng(seed): synthetic data sets were often drawn from that very stream.
    return np.random.default_rng([seed, *b"split"])


def order_removable_triples(triples: Triples, rng: np.random.Generator) -> np.ndarray:
    """Return shuffled rows of training triples, without which each name keeps a training triple."""
    order = rng.permutation(np.flatnonzero(triples.part == TRAIN))
    ids, is_required = triples.ids[order], np.zeros(len(order), bool)
    is_required[np.unique(ids[:, ::2], return_index=True)[1] // 2] = True
    is_required[np.unique(ids[:, 1], return_index=True)[1]] = True
    return order[~is_required][::-1]


def make_inner_folds(train: np.ndarray) -> list[np.ndarray]:
    """Shuffle `train` and split it into up to `INNER_FOLD_COUNT` folds for the grid search."""
    shuffled = np.random.default_rng(0).permutation(train)
    return np.array_split(shuffled, min(INNER_FOLD_COUNT, len(train)))


def save_node_splits(path: PathLike, splits: list[NodeSplit]) -> None:
    stored: dict[str, object] = {"settings": [split.setting for split in splits]}
    stored["fractions"] = [split.fraction for split in splits]
    for i, split in enumerate(splits):
        stored |= {f"train{i}": split.train.astype("i4"), f"test{i}": split.test.astype("i4")}
    storage.save(path, "split", stored)


def load_node_splits(path: PathLike) -> list[NodeSplit]:
    stored = storage.load(path, "split")
    settings = stored["settings"]
    fractions = stored.get("fractions", [None] * len(settings))
    return [
        NodeSplit(setting, stored[f"train{i}"], stored[f"test{i}"], fractions[i])
        for i, setting in enumerate(settings)
    ]


def save_assignment(path: PathLike, assignment: np.ndarray) -> None:
    """Store the part or fold of each item."""
    storage.save(path, "split", {"assignment": assignment})


def load_assignment(path: PathLike) -> np.ndarray:
    return storage.load(path, "split")["assignment"]
