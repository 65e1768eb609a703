"""The stability of fitted blocks under subsampling of the edges."""

import numpy as np

from graphmill.data.graph import Graph
from graphmill.evaluation.agreement import compute_agreement
from graphmill.methods.block_model.engine import get_node_sides
from graphmill.methods.block_model.levels import Levels, count_blocks
from graphmill.methods.block_model.proposals import Proposer
from graphmill.methods.block_model.search import MAX_BLOCKS

# A bootstrap would repeat edges, and the model takes repeats for structure.
DROPPED_FRACTION = 0.2
# The first sweeps sample the posterior, so that the result does not merely keep its start.
BETAS = (*[1.0] * 6, *np.geomspace(1.5, 8, 4))
# A large graph averages over many nodes, and needs fewer subsamples.
EDGE_BUDGET, MIN_SUBSAMPLES, MAX_SUBSAMPLES = 200_000, 1, 20


def compute_subsample_agreements(
    graph: Graph,
    levels: Levels,
    weights: np.ndarray | None,
    degree_corrected: bool,
    rng: np.random.Generator,
) -> list[float]:
    """Return the adjusted Rand index between `levels[0]` and its refit to each edge subsample.

    A refit reassigns the nodes by Gibbs sweeps, and keeps the number of blocks. Isolated nodes are
    not compared. The list is empty if there are more than `MAX_BLOCKS` blocks.
    """
    if count_blocks(levels) > MAX_BLOCKS:
        return []
    edge_count, agreements = len(graph.sources), []
    has_edge = np.zeros(len(graph.names), bool)
    has_edge[graph.sources] = has_edge[graph.targets] = True
    for _ in range(np.clip(EDGE_BUDGET // edge_count, MIN_SUBSAMPLES, MAX_SUBSAMPLES)):
        keep_mask = rng.permutation(edge_count) >= int(DROPPED_FRACTION * edge_count)
        proposer = Proposer(
            graph.select_edges(keep_mask),
            get_node_sides(graph),
            None if weights is None else weights[keep_mask],
            degree_corrected,
            rng,
        )
        blocks = proposer.run_sweeps(levels, BETAS)[0]
        agreements.append(compute_agreement(levels[0][has_edge], blocks[has_edge])[1])
    return agreements
