"""Rules and their paths, against brute force on the names."""

import re
from collections import defaultdict
from itertools import product

import numpy as np
import pytest

from graphmill import TriplePredictor, Triples
from graphmill.core.threads import WorkerPool
from graphmill.methods.triple_prediction.index import TripleIndex, find_group
from graphmill.methods.triple_prediction.mining import choose_path_length, mine_path_rules

ATOM = re.compile(r"(\w+)\((\w+), (\w+)\)")


def make_random_triples(seed, entity_count=14, relation_count=2, triple_count=34):
    ids = np.random.default_rng(seed).integers(
        [entity_count, relation_count, entity_count], size=(triple_count, 3)
    )
    return sorted({(f"e{head}", f"r{relation}", f"e{tail}") for head, relation, tail in ids})


def count_rule_by_brute_force(rule, triples):
    """Return the support and cases of the text `rule`, whose variables bind distinct entities."""
    (relation, *arguments), *body = ATOM.findall(rule)
    bindings = [{}]
    for name, *terms in body:
        bindings = [
            binding
            | {
                term: entity
                for term, entity in zip(terms, (head, tail), strict=True)
                if term.isupper()
            }
            for binding, (head, other_name, tail) in product(bindings, triples)
            if other_name == name
            and all(
                binding.get(term, entity if term.isupper() else term) == entity
                for term, entity in zip(terms, (head, tail), strict=True)
            )
        ]
    cases = {
        tuple(binding.get(term, term) for term in arguments)
        for binding in bindings
        if len(set(binding.values())) == len(binding)
    }
    return sum((head, relation, tail) in triples for head, tail in cases), len(cases)


@pytest.mark.parametrize("seed", range(3))
def test_supports_and_cases_match_brute_force(seed):
    triples = make_random_triples(seed)
    rules = TriplePredictor(embedding=None).fit(triples).rules_
    assert {rule.count("(") - 1 for rule in rules.rule} >= {2, 3, 4, 5}
    for rule in rules.sample(60, random_state=0).itertuples():
        assert (rule.support, rule.cases) == count_rule_by_brute_force(rule.rule, triples)
        assert rule.confidence == rule.support / rule.cases


def test_rules_with_constants_match_brute_force():
    triples = make_random_triples(0, entity_count=9, triple_count=70)
    rules = TriplePredictor(embedding=None).fit(triples).rules_
    rules = rules[rules.rule.str.contains(r"e\d")]
    assert len(rules) > 10
    for rule in rules.itertuples():
        assert (rule.support, rule.cases) == count_rule_by_brute_force(rule.rule, triples)


@pytest.mark.parametrize("seed", range(3))
def test_miner_finds_every_short_rule_with_support_two(seed):
    data = Triples.from_data(make_random_triples(seed, relation_count=3, triple_count=26))
    edges = {(h, r, t) for h, r, t in data.ids.tolist()} | {
        (t, r + 3, h) for h, r, t in data.ids.tolist()
    }
    supports = defaultdict(set)
    for head, role, tail in edges:
        paths = [([head], ())]
        for _ in range(3):
            paths = [
                ([*nodes, target], (*body, step))
                for nodes, body in paths
                for source, step, target in edges
                if source == nodes[-1] and target not in nodes
            ]
            for nodes, body in paths:
                if nodes[-1] == tail and body != (role,):
                    supports[role, body].add((head, tail))
    with WorkerPool(1) as workers:
        rules = mine_path_rules(TripleIndex.from_triples(data), 0, workers)
    mined = {
        (role, tuple(body[body >= 0])): support
        for role, body, support, length in zip(
            rules.roles, rules.bodies, rules.supports, rules.lengths, strict=True
        )
        if length <= 3
    }
    assert mined == {rule: len(pairs) for rule, pairs in supports.items() if len(pairs) >= 2} != {}


@pytest.mark.parametrize("seed", range(3))
def test_each_printed_path_is_in_the_graph_and_instantiates_its_rule(seed):
    triples = make_random_triples(seed, triple_count=50)
    model = TriplePredictor(embedding=None).fit(triples)
    reasons = model.explain_triples(model.missing(60)[["head", "relation", "tail"]].to_numpy())
    reasons = reasons[reasons.rule != ""]
    assert len(reasons) > 60
    for reason in reasons.itertuples():
        steps = [tuple(step.split()) for step in reason.path.split(", ")]
        assert set(steps) <= set(triples)
        binding = {}
        instances = [(reason.head, reason.relation, reason.tail), *steps]
        for (name, *terms), (head, relation, tail) in zip(
            ATOM.findall(reason.rule), instances, strict=True
        ):
            assert name == relation
            for term, entity in zip(terms, (head, tail), strict=True):
                assert binding.setdefault(term, entity if term.isupper() else term) == entity
        assert (reason.support, reason.cases) == count_rule_by_brute_force(reason.rule, triples)


def test_find_group_matches_the_sorted_keys_beyond_the_filter_width():
    rng = np.random.default_rng(0)
    index = TripleIndex.from_triples(Triples.from_data(rng.integers([8, 700, 8], size=(600, 3))))
    entities, roles = rng.integers([8, 2 * index.relation_count], size=(3000, 2)).T
    groups = [find_group(index, entity, role) for entity, role in zip(entities, roles, strict=True)]
    assert groups == index.find_groups(entities, roles).tolist()


def test_path_length_falls_with_density():
    rng = np.random.default_rng(0)
    lengths = [
        choose_path_length(
            TripleIndex.from_triples(
                Triples.from_data(rng.integers([500, 4, 500], size=(count, 3)))
            )
        )
        for count in (1000, 10_000, 40_000)
    ]
    assert lengths == [5, 3, 2]


@pytest.mark.slow
def test_hub_larger_than_any_fan_out_limit_is_handled():
    triples = np.column_stack([np.arange(1, 140_001), np.zeros((140_000, 2), int)])
    triples = np.vstack(
        [triples, [[i, 1, i + 1] for i in range(1, 40)], [[i + 1, 1, i] for i in range(1, 39)]]
    )
    model = TriplePredictor(embedding=None).fit(triples)
    assert [answer.entity for answer in model.predict_tails("40", "1", 1)] == ["39"]
    assert model.predict_heads("0", "0", 1)[0].known == "train"
