"""Small files that are easily misread as a different graph."""

import re
from contextlib import suppress
from pathlib import Path

import pytest
import yaml

from graphmill import InputError, read_graph, read_triples
from graphmill.io.ambiguity import AmbiguousFileError

CASE_DIRECTORY = Path(__file__).with_name("cases")
CASES = yaml.safe_load(CASE_DIRECTORY.with_suffix(".yaml").read_bytes())


def read_properties(case, options):
    """Read `case`, and return the properties that its `expected` mapping names."""
    path, expected = CASE_DIRECTORY / case["file"], case.get("expected", {})
    if case.get("triples"):
        counts = read_triples(path, **options).counts
        return {key: counts[key] for key in expected}
    graph = read_graph(
        path, CASE_DIRECTORY / case["labels"] if "labels" in case else None, **options
    )
    pairs = graph.labels.pairs if graph.labels else []
    labels = {graph.names[node]: graph.labels.classes[label] for node, label in pairs}
    properties = graph.counts | {
        "directed": graph.directed,
        "bipartite": graph.bipartite,
        "time_count": 0 if graph.times is None else len(set(graph.times)),
        "weighted": graph.weight is not None,
        "weight_sum": round(graph.weights.sum(), 6),
        "has": [name for name in expected.get("has", []) if name in graph.names],
        "lacks": [name for name in expected.get("lacks", []) if name not in graph.names],
        "label_of": {name: labels.get(name) for name in expected.get("label_of", {})},
    }
    return {key: properties[key] for key in expected}


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.get("labels", case["file"]))
def test_case_matches_expected_properties_or_error(case):
    options = case.get("options", {})
    try:
        results = [read_properties(case, options)]
    except InputError as error:
        message = re.sub(r"^\S+", "", str(error).replace(str(CASE_DIRECTORY), ""))
        assert re.search(case.get("error") or case["or_error"], message)
        if "expected" not in case or not isinstance(error, AmbiguousFileError):
            return
        results = []
        for overrides in error.interpretations.values():
            with suppress(InputError):
                results.append(read_properties(case, options | overrides))
    assert case["expected"] in results
