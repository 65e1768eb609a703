"""The jobs of the blocks task: one for each restart, and one that tabulates the best."""

from itertools import pairwise
from pathlib import Path

import numpy as np

from graphmill.analysis.communities.groups import build_group_table
from graphmill.data.graph import Graph
from graphmill.data.keys import encode_pairs
from graphmill.io.outputs import Outputs
from graphmill.io.table_writer import build_metric_rows, to_columns
from graphmill.methods.block_model.fit import BlockFit, select_best_fit
from graphmill.methods.block_model.parameters import get_restart_count
from graphmill.tasks.blocks.tables import build_node_table, build_pair_table, compute_block_metrics
from graphmill.tasks.configured_method import ConfiguredMethod


def fit_restart(
    graph: Graph, method: ConfiguredMethod, restart: int, is_optional: bool, python: Path | None
) -> BlockFit:
    """Run one `restart` of `method`, and validate a custom partitioner's `blocks_`.

    `python` is an interpreter with graph-tool, or None for a method that does not need one. Jobs
    are planned before the graph's size is known, so an `is_optional` restart may be skipped.
    """
    if len(graph.sources) == 0:
        return BlockFit(skip_reason="The graph has no edges.")
    if is_optional and restart >= get_restart_count(None, len(graph.sources)):
        return BlockFit(skip_reason="A graph of this size gets one restart.")
    model = method.build()
    if python is not None:
        return model.fit_restart(method.prepare_graph(graph), restart, python)
    model.fit(method.prepare_graph(graph))
    blocks = method.validate_array(
        method.get_fitted_attribute(model, "blocks_"), "blocks_", None, len(graph.names)
    )
    if len(blocks) == 0 or (blocks != np.round(blocks)).any():
        raise method.make_contract_error("`blocks_` must have a row of integers for each level")
    memberships = np.array([np.unique(level, return_inverse=True)[1] for level in blocks])
    for lower, upper in pairwise(memberships):
        if len(np.unique(encode_pairs(lower, upper))) > lower.max() + 1:
            raise method.make_contract_error(
                "each level of `blocks_` must be a coarsening of the previous level"
            )
    return BlockFit(memberships)


def select_blocks(
    graph: Graph, restarts: list[BlockFit], method: ConfiguredMethod, python: Path | None
) -> Outputs:
    """Return the outputs of the best of `restarts`, by output name."""
    best, parameters = select_best_fit(restarts), method.describe_parameters()
    if best.graph_tool_version:
        parameters["versions"] = {"graph-tool": best.graph_tool_version}
    trace = [
        {"restart": restart, "round": round_index, "description_length": length}
        for restart, fit in enumerate(restarts)
        for round_index, length in enumerate(fit.trace)
    ]
    outputs: Outputs = {
        "fit": best.save,
        "parameters": parameters,
        "trace": to_columns(trace, ["restart"]),
    }
    if best.skip_reason:
        outputs["metrics"] = to_columns(build_metric_rows("", {"left_out": 1}))
        table = {"left_out": [best.skip_reason]}
        return outputs | {"nodes": table, "pairs": table, "groups": table}
    nodes = build_node_table(graph, best.blocks)
    if python is not None:
        confidence = method.build().sample_confidence(graph, best, python)
        if confidence is not None:
            nodes["confidence"] = confidence
    fitted = [fit for fit in restarts if not fit.skip_reason]
    return outputs | {
        "metrics": to_columns(
            build_metric_rows(best.data_description, compute_block_metrics(graph, best, fitted))
        ),
        "nodes": nodes,
        "pairs": build_pair_table(graph, best.blocks[0]),
        "groups": build_group_table(graph, best.blocks[0]),
    }
