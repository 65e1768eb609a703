"""The metrics of a fitted partition, and its tables by node and by pair of blocks."""

from itertools import combinations

import numpy as np
from scipy import sparse

from graphmill.data.graph import Graph
from graphmill.evaluation.agreement import compute_agreement, compute_ami
from graphmill.methods.block_model.fit import BlockFit

# With more blocks than this, only the pairs that have edges get a row.
MAX_BLOCKS_FOR_ALL_PAIRS = 300


def compute_block_metrics(
    graph: Graph, best: BlockFit, restarts: list[BlockFit]
) -> dict[str, float]:
    """Return the lengths and size of `best`, and its agreement with `restarts` and the labels."""
    metrics: dict[str, float] = {}
    if best.data_description:
        metrics["description_length"] = best.length
        metrics["length_before_refinement"] = float(best.trace[0])
        metrics["length_without_blocks"] = best.length_without_blocks
        metrics["blocks_p_value"] = best.p_value
    metrics["blocks"] = int(best.blocks[0].max()) + 1
    metrics["levels"] = len(best.blocks)
    metrics["restarts"] = len(restarts)
    if len(restarts) > 1:
        pairs = combinations([fit.blocks[0] for fit in restarts], 2)
        metrics["restart_spread"] = float(np.std([fit.length for fit in restarts]))
        nmi, ari = np.mean([compute_agreement(*pair) for pair in pairs], axis=0).tolist()
        metrics |= {"restart_nmi": nmi, "restart_ari": ari}
    if best.sample_ari:
        metrics["posterior_ari"] = float(np.mean(best.sample_ari))
    if best.stability is not None:
        metrics["subsample_ari"] = best.stability
    if graph.labels and len(graph.labels.classes) > 1 and not graph.labels.multilabel:
        nodes = np.asarray(graph.labels.nodes)
        classes = graph.labels.get_by_id(nodes)
        blocks = best.blocks[0, nodes]
        metrics["label_nmi"], metrics["label_ari"] = compute_agreement(classes, blocks)
        metrics["label_ami"] = compute_ami(classes, blocks)
    return metrics


def build_node_table(graph: Graph, blocks: np.ndarray) -> dict[str, np.ndarray]:
    return {"node": graph.names.texts} | {f"level{i}": row for i, row in enumerate(blocks)}


def build_pair_table(graph: Graph, membership: np.ndarray) -> dict[str, np.ndarray]:
    """Return a row for each ordered pair of blocks.

    An undirected edge counts in both orders, and so twice within one block. `expected` is the
    configuration model's count, and `residual` is (edges − expected) / √expected.
    """
    block_count = int(membership.max()) + 1
    endpoints = membership[graph.sources], membership[graph.targets]
    counts = sparse.csr_array(
        (np.ones(len(graph.sources)), endpoints), shape=(block_count, block_count)
    )
    weight_sums = sparse.csr_array((graph.weights, endpoints), shape=(block_count, block_count))
    if not graph.directed:
        counts, weight_sums = counts + counts.T, weight_sums + weight_sums.T
    if block_count <= MAX_BLOCKS_FOR_ALL_PAIRS:
        sources, targets = np.divmod(np.arange(block_count**2), block_count)
    else:
        sources, targets = counts.nonzero()
    edge_counts, weight = counts[sources, targets], weight_sums[sources, targets]
    expected = _compute_expected_edges(graph, membership, sources, targets)
    return {
        "source": sources,
        "target": targets,
        "edges": edge_counts,
        "weight": weight,
        "mean_weight": weight / np.where(edge_counts > 0, edge_counts, np.nan),
        "expected": expected,
        "residual": (edge_counts - expected) / np.sqrt(np.where(expected > 0, expected, 1)),
    }


def _compute_expected_edges(
    graph: Graph, membership: np.ndarray, source_blocks: np.ndarray, target_blocks: np.ndarray
) -> np.ndarray:
    """Return the configuration model's edge count for each pair of blocks.

    In a bipartite graph, edges join only nodes of different sides.
    """
    sources, targets = graph.sources, graph.targets
    if not graph.directed:
        sources, targets = np.append(sources, targets), np.append(targets, sources)
    source_sides = np.zeros(len(sources), int) if graph.sides is None else graph.sides[sources]
    block_count, expected = int(membership.max()) + 1, np.zeros(len(source_blocks))
    for side in np.unique(source_sides):
        from_side = source_sides == side
        out_degrees = np.bincount(membership[sources[from_side]], minlength=block_count)
        in_degrees = np.bincount(membership[targets[from_side]], minlength=block_count)
        expected += out_degrees[source_blocks] * in_degrees[target_blocks] / from_side.sum()
    return expected
