"""Rules and the paths that fire them, as text in the labels of entities and relations."""

from typing import NamedTuple

import numpy as np

from graphmill.core.threads import WorkerPool
from graphmill.data.triples import Triples
from graphmill.methods.knowledge_graph.lookup import NameResolver, to_name_columns
from graphmill.methods.knowledge_graph.model import validate_answer_count
from graphmill.methods.knowledge_graph.triple_search import rank_within_groups
from graphmill.methods.triple_prediction.constants import find_constant_rules
from graphmill.methods.triple_prediction.embedding import Vectors
from graphmill.methods.triple_prediction.index import TripleIndex, invert_roles
from graphmill.methods.triple_prediction.mining import (
    MAX_RULES_PER_ROLE,
    PSEUDO_COUNT,
    PathRules,
    reverse_bodies,
)
from graphmill.methods.triple_prediction.walks import WalkBuffers, walk_rules

# A weaker rule may move a rank, but is no reason that a reader could accept.
MIN_REASON_CONFIDENCE = 0.02
EMBEDDING_REASON = "no rule applies; only the embedding supports it"
FREQUENCY_REASON = "no rule applies; only frequencies support it"
TRIPLES_PER_TASK = 256
# The rules with constants that are listed: the best for each of a role's most frequent answers.
CONSTANTS_PER_ROLE, MIN_CONSTANT_SUPPORT = 10, 3
VARIABLES = "ABCD"
# A literal can be a whole abstract.
MAX_ENTITY_LENGTH = 100


class Reason(NamedTuple):
    rule: str
    support: int
    case_count: int
    path: str

    def format(self) -> str:
        # Rounding down keeps a rule with exceptions from looking certain.
        percentage = 100 * self.support // self.case_count
        return f"{self.path}; true in {percentage}% of {self.case_count:,} cases"


class Explainer:
    def __init__(
        self, triples: Triples, index: TripleIndex, rules: PathRules, vectors: Vectors | None
    ) -> None:
        self._triples, self._index, self._rules, self._vectors = triples, index, rules, vectors
        resolver = NameResolver(triples)
        self._relations = resolver.relation_texts
        self._entities = [
            text if len(text) <= MAX_ENTITY_LENGTH else f"{text[: MAX_ENTITY_LENGTH - 1]}…"
            for text in resolver.entity_texts
        ]

    def tabulate_reasons(
        self, ids: np.ndarray, count: int, workers: WorkerPool
    ) -> dict[str, object]:
        """Return a row for each of the best `count` reasons of a triple, or one without any."""
        validate_answer_count(count)
        triple_indices, rows = [], []
        for triple, reasons in enumerate(self._find_reasons(ids, count, workers)):
            triple_indices += [triple] * max(len(reasons), 1)
            rows += [
                (r.rule, r.support / r.case_count, r.support, r.case_count, r.path, r.format())
                for r in reasons
            ] or [("", np.nan, 0, 0, "", self._describe_absence(ids[triple]))]
        names = "rule", "confidence", "support", "cases", "path", "reason"
        columns = {name: [row[position] for row in rows] for position, name in enumerate(names)}
        return {**to_name_columns(self._triples, ids[triple_indices]), **columns}

    def summarize_reasons(self, ids: np.ndarray, workers: WorkerPool) -> dict[str, np.ndarray]:
        """Return one row for each triple: its best reason, that reason's rule, and two more."""
        rows = [
            (reasons[0].format(), reasons[0].rule, " | ".join(map(Reason.format, reasons[1:])))
            if reasons
            else (self._describe_absence(triple), "", "")
            for triple, reasons in zip(ids, self._find_reasons(ids, 3, workers), strict=True)
        ]
        columns = np.array(rows, object).reshape(-1, 3).T
        return dict(zip(("reason", "rule", "other_reasons"), columns, strict=True))

    def tabulate_rules(self, per_relation: int | None) -> dict[str, np.ndarray]:
        """Return the path rules and the listed rules with constants, by relation and confidence."""
        index, rules, relation_count = self._index, self._rules, self._index.relation_count
        # A rule of an inverse role is the same rule read backward; the forward one's counts stay.
        is_inverse = rules.roles[:, None] >= relation_count
        bodies = np.where(is_inverse, reverse_bodies(rules.bodies, relation_count), rules.bodies)
        keys = np.column_stack([rules.roles % relation_count, bodies])
        path_rules = np.unique(keys, axis=0, return_index=True)[1]

        order = np.argsort(-index.group_sizes, kind="stable")
        groups = order[rank_within_groups(index.group_roles[order]) < CONSTANTS_PER_ROLE]
        constant_rules = find_constant_rules(index, groups, np.full(len(groups), -1))
        constant_rules = np.column_stack([groups, constant_rules])[
            constant_rules[:, 1] >= MIN_CONSTANT_SUPPORT
        ]

        relations = np.append(
            keys[path_rules, 0], index.group_roles[constant_rules[:, 0]] % relation_count
        )
        supports = np.append(rules.supports[path_rules], constant_rules[:, 2])
        case_counts = np.append(rules.case_counts[path_rules], constant_rules[:, 3])
        rows = np.lexsort((-supports / (case_counts + PSEUDO_COUNT), relations))
        if per_relation is not None:
            rows = rows[rank_within_groups(relations[rows]) < per_relation]
        texts = [
            self._format_path_rule(relations[row], bodies[path_rules[row]])
            if row < len(path_rules)
            else self._format_constant_rule(*constant_rules[row - len(path_rules), :2])
            for row in rows
        ]
        return {
            "relation": self._triples.relations[relations[rows]],
            "rule": np.array(texts, object),
            "support": supports[rows],
            "cases": case_counts[rows],
            "confidence": supports[rows] / case_counts[rows],
        }

    def _find_reasons(self, ids: np.ndarray, count: int, workers: WorkerPool) -> list[list[Reason]]:
        """Return the best `count` reasons of each triple, by their shrunk confidence."""
        index, rules = self._index, self._rules
        heads, relations, tails = ids.astype(np.int64).T
        inverse_roles = invert_roles(relations, index.relation_count)
        # For each end of a triple, the group of the entities that share its other end.
        ends = [
            (index.find_groups(tails, inverse_roles), heads),
            (index.find_groups(heads, relations), tails),
        ]
        constant_rules = workers.run(lambda end: find_constant_rules(index, *end), ends)
        trie, confidences = rules.trie, rules.confidences

        def explain_triple(triple: int, buffers: WalkBuffers) -> list[Reason]:
            head, tail, reasons = heads[triple], tails[triple], []
            for source, role, target in (
                (head, relations[triple], tail),
                (tail, inverse_roles[triple], head),
            ):
                fired_count = walk_rules(index, trie, source, role, target, buffers)
                matches = np.flatnonzero(buffers.paths[:fired_count, 0] >= 0)
                order = np.argsort(-confidences[buffers.fired_rules[matches]], kind="stable")
                reasons += [
                    self._describe_path(buffers.fired_rules[match], buffers.paths[match])
                    for match in matches[order[:count]]
                ]
            for (groups, members), counts in zip(ends, constant_rules, strict=True):
                atom, support, case_count = counts[triple].tolist()
                if support:
                    rule = self._format_constant_rule(groups[triple], atom)
                    path = self._format_group(atom, self._entities[members[triple]], "{0} {1} {2}")
                    reasons.append(Reason(rule, support, case_count, path))
            by_rule = {reason.rule: reason for reason in reversed(reasons)}
            ranked = sorted(
                by_rule.values(),
                key=lambda r: (-r.support / (r.case_count + PSEUDO_COUNT), len(r.rule), r.rule),
            )
            return [r for r in ranked if r.support >= MIN_REASON_CONFIDENCE * r.case_count][:count]

        def explain_block(start: int) -> list[list[Reason]]:
            buffers = WalkBuffers.allocate(index.entity_count, MAX_RULES_PER_ROLE)
            return [
                explain_triple(i, buffers)
                for i in range(len(ids))[start : start + TRIPLES_PER_TASK]
            ]

        blocks = workers.run(explain_block, range(0, len(ids), TRIPLES_PER_TASK))
        return [reasons for block in blocks for reasons in block]

    def _describe_absence(self, triple: np.ndarray) -> str:
        vectors = self._vectors
        if (
            vectors
            and vectors.entities[triple[::2]].any(axis=1).all()
            and vectors.roles[triple[1]].any()
        ):
            return EMBEDDING_REASON
        return FREQUENCY_REASON

    def _describe_path(self, rule: int, entities: np.ndarray) -> Reason:
        rules, relation_count = self._rules, self._index.relation_count
        body = [role for role in rules.bodies[rule].tolist() if role >= 0]
        labels = [self._entities[entity] for entity in entities[: len(body) + 1]]
        if rules.roles[rule] >= relation_count:
            body, labels = [invert_roles(role, relation_count) for role in body[::-1]], labels[::-1]
        return Reason(
            self._format_path_rule(rules.roles[rule] % relation_count, np.array(body)),
            int(rules.supports[rule]),
            int(rules.case_counts[rule]),
            self._format_chain(body, labels, "{0} {1} {2}"),
        )

    def _format_atom(self, role: int, source: str, target: str, template: str) -> str:
        """Fill `template` with the head, relation and tail of an edge of `role`."""
        is_inverse, relation = divmod(role, self._index.relation_count)
        head, tail = (target, source) if is_inverse else (source, target)
        return template.format(head, self._relations[relation], tail)

    def _format_chain(self, roles: list[int], terms: list[str], template: str) -> str:
        steps = zip(roles, terms, terms[1:], strict=False)
        return ", ".join(self._format_atom(*step, template) for step in steps)

    def _format_path_rule(self, relation: int, body: np.ndarray) -> str:
        roles = body[body >= 0].tolist()
        chain = self._format_chain(roles, ["X", *VARIABLES[: len(roles) - 1], "Y"], "{1}({0}, {2})")
        return f"{self._relations[relation]}(X, Y) ← {chain}"

    def _format_group(self, group: int, member: str, template: str) -> str:
        constant = self._entities[self._index.group_entities[group]]
        return self._format_atom(int(self._index.group_roles[group]), constant, member, template)

    def _format_constant_rule(self, group: int, atom: int) -> str:
        return " ← ".join(self._format_group(part, "X", "{1}({0}, {2})") for part in (group, atom))
