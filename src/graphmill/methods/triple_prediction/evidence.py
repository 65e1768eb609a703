"""Kernels that gather a query's candidates, and the evidence of the rules for each."""

from typing import NamedTuple

import numpy as np

from graphmill.kernels.jit import inline, kernel
from graphmill.kernels.selection import select_largest
from graphmill.methods.triple_prediction import columns
from graphmill.methods.triple_prediction.constants import (
    Counter,
    clear_counts,
    compute_stride,
    count_member_answers,
    count_member_atoms,
)
from graphmill.methods.triple_prediction.index import (
    TripleIndex,
    as_int,
    find_edges,
    get_edge_span,
    get_group_span,
    invert_role,
)
from graphmill.methods.triple_prediction.mining import MAX_RULES_PER_ROLE, PSEUDO_COUNT
from graphmill.methods.triple_prediction.proximity import ProximityBuffers, spread_mass
from graphmill.methods.triple_prediction.walks import (
    NO_TAIL,
    RuleTrie,
    WalkBuffers,
    get_firing_slice,
    walk_rules,
)

# Rules with constants are counted on systematic samples of at most these sizes.
MAX_HEAD_ATOMS, MAX_ATOM_MEMBERS, MAX_KNOWN_ANSWERS, MAX_CANDIDATE_GROUP = 96, 64, 96, 48


class RuleWeights(NamedTuple):
    pca_confidences: np.ndarray
    confidences: np.ndarray
    head_precisions: np.ndarray
    lengths: np.ndarray


class QueryBlock(NamedTuple):
    """A row for each query. `affinities[q, s]` is P(an entity is an answer of the role | has s).

    `frequent_answers` are the role's, with their `frequencies`, and `proposals` are candidates from
    elsewhere. Both are padded with −1.
    """

    heads: np.ndarray
    roles: np.ndarray
    affinities: np.ndarray
    frequent_answers: np.ndarray
    frequencies: np.ndarray
    proposals: np.ndarray


class EvidenceBuffers(NamedTuple):
    """Entity e's row of `accumulators` is `slots[e]`, and slot 0 means that it has none."""

    walk: WalkBuffers
    proximity: ProximityBuffers
    slots: np.ndarray
    slot_entities: np.ndarray
    accumulators: np.ndarray
    priorities: np.ndarray
    is_excluded: np.ndarray
    link_counts: np.ndarray
    neighbor_weights: np.ndarray
    answer_counter: Counter
    atom_counter: Counter

    @classmethod
    def allocate(cls, index: TripleIndex) -> EvidenceBuffers:
        entity_count = index.entity_count
        return cls(
            WalkBuffers.allocate(entity_count, MAX_RULES_PER_ROLE),
            ProximityBuffers.allocate(entity_count),
            np.zeros(entity_count, np.uint32),
            np.zeros(entity_count + 1, np.uint32),
            np.zeros((entity_count + 1, columns.ACCUMULATED_COUNT), np.float32),
            np.empty(entity_count + 1, np.float32),
            np.zeros(entity_count, bool),
            np.zeros(entity_count, np.int32),
            np.zeros(entity_count, np.float32),
            Counter.allocate(entity_count),
            Counter.allocate(len(index.group_roles)),
        )


@inline
def _claim_slot(buffers: EvidenceBuffers, entity: np.uint32) -> np.uint32:
    """Return the row of `entity`, assigning one if needed. `slot_entities[0]` counts the rows."""
    slot = buffers.slots[entity]
    if slot == 0:
        buffers.slot_entities[0] += 1
        slot = buffers.slots[entity] = buffers.slot_entities[0]
        buffers.slot_entities[slot] = entity
    return slot


@inline
def _keep_top_two(row: np.ndarray, column: int, value: np.float32) -> None:
    row[column + 1] = max(row[column + 1], min(row[column], value))
    row[column] = max(row[column], value)


@kernel
def _apply_path_rules(
    index: TripleIndex,
    trie: RuleTrie,
    weights: RuleWeights,
    head: int,
    role: int,
    buffers: EvidenceBuffers,
) -> None:
    for fired_index in range(walk_rules(index, trie, head, role, NO_TAIL, buffers.walk)):
        rule, firings = (
            buffers.walk.fired_rules[fired_index],
            buffers.walk.firings[get_firing_slice(buffers.walk, fired_index)],
        )
        pca, confidence = weights.pca_confidences[rule], weights.confidences[rule]
        precision = weights.head_precisions[rule]
        length_column = min(columns.PCA_LENGTH1 + weights.lengths[rule] - 1, columns.PCA_LONGER)
        new_count = 0
        for firing in firings:
            new_count += not buffers.is_excluded[firing.entity]
        # The rule's precision for this head, shrunk toward its precision for all heads.
        specificity = np.float32((len(firings) - new_count + precision) / (len(firings) + 1))
        for firing in firings:
            row = buffers.accumulators[_claim_slot(buffers, firing.entity)]
            row[columns.PCA_THIRD] = max(row[columns.PCA_THIRD], min(row[columns.PCA_SECOND], pca))
            _keep_top_two(row, columns.PCA_FIRST, pca)
            row[columns.PCA_SUM] += pca
            row[columns.RULE_COUNT] += 1
            row[columns.CONFIDENCE] = max(row[columns.CONFIDENCE], confidence)
            row[columns.HEAD_PRECISION] = max(row[columns.HEAD_PRECISION], precision)
            row[columns.WALK_SUM] += precision * firing.probability
            row[columns.WALK_MAX] = max(
                row[columns.WALK_MAX], precision / np.float32(max(new_count, 1))
            )
            row[columns.SPECIFICITY] = max(row[columns.SPECIFICITY], specificity)
            row[length_column] = max(row[length_column], pca)


@kernel
def _apply_tail_rules(index: TripleIndex, head: int, role: int, buffers: EvidenceBuffers) -> None:
    """Apply the rules role(X, c) ← atom(X) to `head`, for each of its atoms and every c."""
    start, stop = get_edge_span(index, head)
    counter = buffers.answer_counter
    for edge in range(start, stop, compute_stride(stop - start, MAX_HEAD_ATOMS)):
        size, sample_size, answered_count = count_member_answers(
            index, as_int(index.reverse_groups[edge]), head, role, MAX_ATOM_MEMBERS, counter
        )
        for answer in counter.keys[:size]:
            support, row = (
                np.float32(counter.counts[answer]),
                buffers.accumulators[_claim_slot(buffers, answer)],
            )
            pca = support / np.float32(answered_count + PSEUDO_COUNT)
            _keep_top_two(row, columns.TAIL_RULE_FIRST, pca)
            row[columns.TAIL_RULE_SUM] += pca
            confidence = support / np.float32(sample_size + PSEUDO_COUNT)
            row[columns.TAIL_RULE_CONFIDENCE] = max(row[columns.TAIL_RULE_CONFIDENCE], confidence)
            row[columns.TAIL_RULE_SQUARE_SUM] += pca * pca
        clear_counts(counter, size)


@inline
def _select_rule_candidates(buffers: EvidenceBuffers, candidates: np.ndarray) -> int:
    """Fill `candidates` with the entities that have the strongest rules, and return their count."""
    entities = buffers.slot_entities[1 : buffers.slot_entities[0] + 1]
    for position in range(len(entities)):
        row = buffers.accumulators[position + 1]
        priority = (
            row[columns.PCA_FIRST]
            + row[columns.PCA_SECOND]
            + row[columns.TAIL_RULE_FIRST]
            + row[columns.FREQUENCY]
        )
        priority += (
            4 * row[columns.WALK_SUM] + row[columns.TAIL_RULE_SECOND] + row[columns.PROXIMITY]
        )
        is_excluded = buffers.is_excluded[entities[position]]
        buffers.priorities[position] = -np.inf if is_excluded else priority
    count = select_largest(buffers.priorities[: len(entities)], candidates)
    for position in range(count):
        candidates[position] = entities[candidates[position]]
    return count


@kernel
def _describe_candidate(
    index: TripleIndex,
    head: int,
    role: int,
    candidate: int,
    known_sample_size: int,
    stride: int,
    affinities: np.ndarray,
    buffers: EvidenceBuffers,
    row: np.ndarray,
) -> None:
    """Fill the zeroed `row` with the evidence for `candidate`."""
    accumulator = buffers.accumulators[buffers.slots[candidate]]
    for column in range(columns.ACCUMULATED_COUNT):
        row[column] = accumulator[column]
    first, last = index.entity_offsets[candidate], index.entity_offsets[candidate + 1]
    inverse_role, atom_count = invert_role(index, role), as_int(0)
    row[columns.AFFINITY_MIN] = last > first
    for group in range(as_int(first), as_int(last)):
        start, group_size = get_group_span(index, group)
        row[columns.CANDIDATE_DEGREE] += group_size
        if index.group_roles[group] == inverse_role:
            row[columns.CANDIDATE_ANSWER_COUNT] = group_size
        else:
            affinity = affinities[index.group_roles[group]]
            row[columns.AFFINITY_MEAN] += affinity
            row[columns.AFFINITY_MIN] = min(row[columns.AFFINITY_MIN], affinity)
            row[columns.AFFINITY_MAX] = max(row[columns.AFFINITY_MAX], affinity)
            row[columns.CANDIDATE_ROLE_COUNT] += 1
        if group_size > MAX_CANDIDATE_GROUP:
            continue
        atom_count += group_size
        for edge in range(np.uint64(start), np.uint64(start + group_size)):
            weight = buffers.neighbor_weights[index.targets[edge]]
            row[columns.RESOURCE_ALLOCATION] += weight
            row[columns.COMMON_NEIGHBOR_COUNT] += weight > 0
            # The rule role(head, Y) ← atom(Y), for an atom of the candidate.
            atom = index.reverse_groups[edge]
            support = buffers.atom_counter.counts[atom]
            if support > 0:
                member_count = get_group_span(index, as_int(atom))[1]
                confidence = np.float32(support / (member_count / stride + PSEUDO_COUNT))
                _keep_top_two(row, columns.HEAD_RULE_FIRST, confidence)
                row[columns.HEAD_RULE_SUM] += confidence
                row[columns.HEAD_RULE_COVERAGE] += support / known_sample_size
    row[columns.HEAD_RULE_MEAN] = row[columns.HEAD_RULE_SUM] / max(atom_count, 1)
    row[columns.HEAD_RULE_COVERAGE] /= max(atom_count, 1)
    row[columns.AFFINITY_MEAN] /= max(row[columns.CANDIDATE_ROLE_COUNT], 1)
    row[columns.LINK_COUNT], row[columns.IS_HEAD] = (
        buffers.link_counts[candidate],
        candidate == head,
    )


@kernel
def gather_evidence(
    index: TripleIndex,
    trie: RuleTrie,
    weights: RuleWeights,
    queries: QueryBlock,
    buffers: EvidenceBuffers,
    candidates: np.ndarray,
    evidence: np.ndarray,
) -> None:
    """Fill each query's `candidates`, preset to −1, and their zeroed rows of `evidence`.

    The rules' candidates come first. The last columns hold the `proposals` that are not among them.
    Known answers are never candidates.
    """
    rule_width = candidates.shape[1] - queries.proposals.shape[1]
    for query in range(len(queries.heads)):
        head, role = as_int(queries.heads[query]), as_int(queries.roles[query])
        answers, selected = index.targets[find_edges(index, head, role)], candidates[query]
        for answer in answers:
            buffers.is_excluded[answer] = True
        _apply_path_rules(index, trie, weights, head, role, buffers)
        _apply_tail_rules(index, head, role, buffers)
        for position in range(1, spread_mass(index, head, buffers.proximity)):
            row = buffers.accumulators[_claim_slot(buffers, buffers.proximity.entities[position])]
            row[columns.PROXIMITY] += buffers.proximity.visits[position]
        for position, answer in enumerate(queries.frequent_answers[query]):
            if answer >= 0:
                row = buffers.accumulators[_claim_slot(buffers, np.uint32(answer))]
                row[columns.FREQUENCY] = queries.frequencies[query, position]

        for candidate in selected[: _select_rule_candidates(buffers, selected[:rule_width])]:
            buffers.is_excluded[candidate] = True
        for position, candidate in enumerate(queries.proposals[query]):
            if candidate >= 0 and not buffers.is_excluded[candidate]:
                selected[rule_width + position] = candidate

        start, stop = get_edge_span(index, head)
        for neighbor in index.targets[start:stop]:
            first_edge, last_edge = get_edge_span(index, as_int(neighbor))
            buffers.link_counts[neighbor] += 1
            buffers.neighbor_weights[neighbor] = 1 / (last_edge - first_edge)
        stride = compute_stride(len(answers), MAX_KNOWN_ANSWERS)
        atom_count = count_member_atoms(
            index, answers, stride, MAX_CANDIDATE_GROUP, buffers.atom_counter
        )
        for position, candidate in enumerate(selected):
            if candidate >= 0:
                _describe_candidate(
                    index,
                    head,
                    role,
                    candidate,
                    -(-len(answers) // stride),
                    stride,
                    queries.affinities[query],
                    buffers,
                    evidence[query, position],
                )
                buffers.is_excluded[candidate] = False

        clear_counts(buffers.atom_counter, atom_count)
        for neighbor in index.targets[start:stop]:
            buffers.link_counts[neighbor], buffers.neighbor_weights[neighbor] = 0, 0
            buffers.is_excluded[neighbor] = False
        slot_count = buffers.slot_entities[0]
        for entity in buffers.slot_entities[1 : slot_count + 1]:
            buffers.slots[entity] = 0
        buffers.accumulators[1 : slot_count + 1] = 0
        buffers.slot_entities[0] = 0
