"""Reading a data set's files into a `Graph` or `Triples`."""

from pathlib import Path
from typing import Any

import numpy as np

from graphmill.core.checksums import compute_checksum
from graphmill.core.errors import InputError
from graphmill.core.messages import CONFIG, render_message
from graphmill.data.graph import Graph
from graphmill.data.triples import TEST, VALID, Triples
from graphmill.io.graphs import read_graph
from graphmill.io.parse_summary import format_parse_summary
from graphmill.io.triples import read_triples
lazy from graphmill.datasets.planetoid import read_planetoid


def read_dataset(files: dict[str, str], options: dict[str, Any], verified: bool) -> Graph | Triples:
    """Read the data set whose file keys `files` maps to paths, with the reader's `options`.

    `verified` means that the files are downloads with matching checksums; only then are pickles
    read.
    """
    if "triples" in files:
        return _read_knowledge_graph(files, options)
    edges = Path(files["edges"])
    if verified and edges.name == "ind.graph":
        return read_planetoid({p.name.removeprefix("ind."): p for p in edges.parent.glob("ind.*")})
    extra_files = {key: path for key, path in files.items() if key != "edges"}
    return read_graph(edges, **extra_files, **options)


def _read_knowledge_graph(files: dict[str, str], options: dict[str, Any]) -> Triples:
    get_file = files.get
    labels = get_file("entity_labels"), get_file("relation_labels")
    test = None if "test_graph" in files else get_file("test")
    triples = read_triples(files["triples"], get_file("valid"), test, *labels, **options)
    if "test_graph" in files:
        graph = read_triples(files["test_graph"], get_file("extra_test"), files["test"], **options)
        graph.part[graph.part == VALID] = TEST
        triples.test_graph = graph
    if "test_negatives" in files:
        paths = files["valid_negatives"], files["test_negatives"]
        parts = [_read_negatives(path, triples, options) for path in paths]
        part = np.repeat(np.array([VALID, TEST], np.int8), [len(ids) for ids in parts])
        triples.negatives = Triples(triples.entities, triples.relations, np.vstack(parts), part)
    return triples


def _read_negatives(path: str, triples: Triples, options: dict[str, Any]) -> np.ndarray:
    """Return the ids of the false triples at `path`, all of whose names `triples` must have."""
    negatives = read_triples(path, **options)
    try:
        return triples.resolve_ids(negatives.train)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def build_parse_record(data: Graph | Triples, files: dict[str, str]) -> dict[str, Any]:
    """Return the parse summary, the counts and notes of cleaning, and the checksums of `files`."""
    record: dict[str, Any] = {"counts": data.counts, "notes": [], "sha256": {}}
    record["account"] = format_parse_summary(data, CONFIG)
    if isinstance(data, Graph):
        notes = [render_message(note, CONFIG) for note in data.notes]
        record |= {"directed": data.directed, "weighted": bool(data.weight), "notes": notes}
    for key, path in files.items():
        record["sha256"][f"{Path(path).name} ({key})"] = compute_checksum(path)
    return record
