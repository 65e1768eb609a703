"""Assignment of tensor entries to cross-validation folds."""

from pathlib import Path

import numpy as np

from graphmill.core.errors import InputError
from graphmill.data.triples import UNKNOWN, Triples
from graphmill.evaluation.splits import create_split_rng, save_assignment
from graphmill.io.table_writer import write_columns
from graphmill.methods.knowledge_graph.lookup import to_name_columns

MAX_TENSOR_ENTRIES = 50_000_000


def assign_entry_folds(triples: Triples, fold_count: int, seed: int) -> np.ndarray:
    """Return the fold of each entry (head, relation, tail) of the tensor; −1 if it is unknown."""
    shape = len(triples.entities), len(triples.relations), len(triples.entities)
    if (size := int(np.prod(shape))) > MAX_TENSOR_ENTRIES:
        raise InputError(
            f"The tensor task scores all {size:,} possible triples, and its limit is "
            f"{MAX_TENSOR_ENTRIES:,}. Use the ranking task for data of this size."
        )
    entry_folds = (
        (create_split_rng(seed).permutation(size) % fold_count).astype(np.int8).reshape(shape)
    )
    entry_folds[tuple(triples.ids[triples.part == UNKNOWN].T)] = -1
    return entry_folds


def write_split(
    data_path: Path, split_path: Path, export_directory: Path, seed: int, folds: int
) -> None:
    """Save all entries' folds to `split_path`, and export the known triples' as folds.tsv."""
    triples = Triples.load(data_path)
    entry_folds = assign_entry_folds(triples, folds, seed)
    save_assignment(split_path, entry_folds)
    known_ids = np.asarray(triples.known)
    columns = to_name_columns(triples, known_ids) | {"fold": entry_folds[tuple(known_ids.T)]}
    write_columns(export_directory / "folds.tsv", columns)
