"""Splitting triples into training, validation and test sets."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from graphmill.core.errors import InputError
from graphmill.data.triples import PART_NAMES, TEST, TRAIN, VALID, Triples
from graphmill.evaluation.splits import create_split_rng, order_removable_triples, save_assignment
from graphmill.io.table_writer import write_columns
from graphmill.methods.knowledge_graph.lookup import to_name_columns
from graphmill.tasks.ranking.declaration import DEFAULT_HELD_OUT


def split_triples(triples: Triples, held_out: float, seed: int) -> np.ndarray:
    """Return `TRAIN`, `VALID` or `TEST` for each triple. Predefined splits are kept.

    Otherwise the fraction `held_out` goes to the test set and the same to the validation set, or
    less if an entity or a relation would be left without a training triple.
    """
    part = triples.part.copy()
    if (part == TEST).any() or triples.test_graph:
        return part
    target_parts = [TEST] if (part == VALID).any() else [TEST, VALID]
    count = len(target_parts) * round(held_out * np.count_nonzero(part == TRAIN))
    held_out_indices = order_removable_triples(triples, create_split_rng(seed))[:count]
    part[held_out_indices] = np.resize(target_parts, len(held_out_indices))
    return part


def write_split(
    data_path: Path, split_path: Path, export_directory: Path, seed: int, held_out: float
) -> None:
    """Save the split to `split_path`, and export each part as a TSV file."""
    triples = Triples.load(data_path)
    if held_out != DEFAULT_HELD_OUT and (len(triples.test) or triples.test_graph):
        raise InputError(
            f"held_out={held_out} has no effect: the data set already has test triples."
        )
    parts = split_triples(triples, held_out, seed)
    save_assignment(split_path, parts)
    split = replace(triples, part=parts).drop_held_out_duplicates()
    for part, name in PART_NAMES.items():
        write_columns(
            export_directory / f"{name}.tsv", to_name_columns(split, split.ids[split.part == part])
        )
