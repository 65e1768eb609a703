"""Every option of an ambiguity error gives a result, and one of them gives the expected one."""

from functools import partial

import numpy as np
import pytest

from graphmill import InputError, read_graph, read_triples
from graphmill.io.ambiguity import AmbiguousFileError

NAMES = ["Ada", "Bo", "Cyril", "Dana", "Emil", "Fay", "Gus", "Hana"]
EVENTS = ["picnic", "dance", "quiz", "choir", "hike"]
ROW_COUNT = 30
COLUMN_NAMES = ["id", "a", "code", "from_x", "to_x", "room", "x1", "x2", "year", "note", "size"]


def read_all_interpretations(read, options, depth=0):
    """Return the result at the end of each chain of offered options. None may end in an error."""
    try:
        return [read(**options)]
    except AmbiguousFileError as error:
        assert depth < 5, error
        candidates = error.interpretations.values()
        return [
            r
            for overrides in candidates
            for r in read_all_interpretations(read, options | overrides, depth + 1)
        ]


def format_csv(rows):
    return "".join(",".join(map(str, row)) + "\n" for row in rows)


def get_edges(graph):
    endpoints = zip(graph.names[graph.sources], graph.names[graph.targets], strict=True)
    return sorted((*sorted(pair), w) for pair, w in zip(endpoints, graph.weights, strict=True))


def sample_matrix(rng):
    """Return the rows of an adjacency or incidence matrix, and its edges."""
    is_adjacency = rng.random() < 0.6
    column_names = NAMES if is_adjacency else EVENTS
    shape = len(NAMES), len(column_names)
    entries = (rng.random(shape) < 0.45) * rng.integers(1, rng.choice([2, 9]), shape)
    if is_adjacency:
        entries = np.triu(entries, 1)
    edges = [(*sorted([NAMES[i], column_names[j]]), entries[i, j]) for i, j in np.argwhere(entries)]
    if is_adjacency:
        entries += entries.T
    rows = [[rng.choice(["", "name", "who"]), *column_names]]
    rows += [[name, *values] for name, values in zip(NAMES, entries, strict=True)]
    for column_name in ["remarks", "office"][: rng.integers(3)]:
        index = rng.choice([1, 3, len(rows[0])])
        cells = ["north", *rng.choice(["north", "south", "north", ""], len(NAMES) - 1)]
        for row, cell in zip(rows, [column_name, *cells], strict=True):
            row.insert(index, cell)
    return rows, sorted(edges)


@pytest.mark.parametrize("seed", range(120))
def test_matrix_interpretations_include_expected_graph(seed, write):
    rows, expected = sample_matrix(np.random.default_rng(seed))
    graphs = read_all_interpretations(
        partial(read_graph, write(format_csv(rows), "matrix.csv")), {}
    )
    assert expected in map(get_edges, graphs)
    assert all(len(graph.names) > 2 for graph in graphs)


@pytest.mark.parametrize("seed", range(100))
def test_label_interpretations_include_expected_classes(seed, write):
    rng = np.random.default_rng(seed)
    names = NAMES if rng.random() < 0.5 else [str(i) for i in rng.permutation(len(NAMES)) + 1]
    edges = write(format_csv([("source", "target"), *zip(names, np.roll(names, 1), strict=True)]))
    classes = [["red", "blue"], ["0", "1", "2"], ["-1", "0", "1"]][rng.integers(3)]
    labels = rng.permutation(np.resize(classes, len(names))).tolist()
    columns = [[rng.choice(["node", "member"]), *names], [rng.choice(["class", "team"]), *labels]]
    distractors = [
        ["age", *rng.integers(20, 60, len(names))],
        ["city", *rng.choice(["Oslo", "Rome"], len(names))],
        ["row", *range(1, len(names) + 1)],
    ]
    has_header = rng.random() < 0.7
    for index in rng.permutation(3 if has_header else 2)[: rng.integers(3)]:
        columns.insert(rng.integers(len(columns) + 1), distractors[index])
    path = write(format_csv(list(zip(*columns, strict=True))[not has_header :]), "labels.csv")
    results = [
        {graph.names[node]: graph.labels.classes[label] for node, label in graph.labels.pairs}
        for graph in read_all_interpretations(partial(read_graph, edges, path), {})
    ]
    assert dict(zip(names, labels, strict=True)) in results


@pytest.mark.parametrize("seed", range(100))
def test_triple_interpretations_include_expected_triples(seed, write):
    rng, row_count = np.random.default_rng(seed), 30
    heads, tails = rng.choice(NAMES, (2, row_count)).tolist()
    relations = rng.choice(["knows", "likes", "avoids"], row_count).tolist()
    headers = [("head", "relation", "tail"), ("who", "verb", "whom"), ("source", "how", "target")]
    columns = zip(headers[rng.integers(3)], (heads, relations, tails), strict=True)
    columns = [[name, *cells] for name, cells in columns]
    columns.insert(rng.integers(3), columns.pop(1))
    distractors = [
        ["id", *range(row_count)],
        ["confidence", *rng.random(row_count).round(2)],
        ["year", *rng.integers(1990, 2020, row_count)],
    ]
    for index in rng.permutation(3)[: rng.integers(3)]:
        columns.insert(rng.integers(len(columns) + 1), distractors[index])
    path = write(format_csv(list(zip(*columns, strict=True))[rng.integers(2) :]), "triples.csv")
    results = [
        {
            (t.entities[head], t.relations[relation], t.entities[tail])
            for head, relation, tail in t.ids
        }
        for t in read_all_interpretations(partial(read_triples, path), {})
    ]
    assert set(zip(heads, relations, tails, strict=True)) in results


def sample_table(rng):
    """Return CSV text with two columns of endpoints among random others."""
    names = np.array([f"n{i}" for i in range(9)] if rng.random() < 0.5 else np.arange(10, 19))
    distractors = [
        np.arange(ROW_COUNT) + 1,
        100 + 20 * np.arange(ROW_COUNT),
        rng.integers(2, size=ROW_COUNT),
        rng.integers(2, size=ROW_COUNT),
        np.full(ROW_COUNT, 31),
        rng.choice(["red", "blue"], ROW_COUNT),
        rng.random(ROW_COUNT).round(2),
        rng.integers(1990, 2020, ROW_COUNT),
    ]
    columns = [distractors[i] for i in rng.permutation(8)[: rng.integers(1, 5)]]
    start = rng.integers(len(columns) + 1)
    columns[start:start] = rng.choice(names, (2, ROW_COUNT))
    rows = [list(map(str, row)) for row in zip(*columns, strict=True)]
    if rng.random() < 0.6:
        rows.insert(0, rng.permutation(COLUMN_NAMES)[: len(columns)].tolist())
    return "".join(",".join(row) + "\n" for row in rows)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(200))
def test_every_interpretation_gives_plausible_graph(seed, write):
    path = write(sample_table(np.random.default_rng(seed)), "edges.csv")
    try:
        read_graph(path)
    except AmbiguousFileError:
        pass
    except InputError as error:
        assert "`columns`" in str(error)
        return
    for graph in read_all_interpretations(partial(read_graph, path), {}):
        assert len(graph.names) > 2


def test_unnamed_row_counter_is_never_an_endpoint(write):
    rows = [f"{i + 1},{i % 7 + 1},{(3 * i) % 7 + 1}" for i in range(20)]
    graphs = read_all_interpretations(
        partial(read_graph, write("\n".join(rows))), {"header": False}
    )
    assert 7 in [graph.counts["nodes"] for graph in graphs]
