"""The job: cross-validate a regressor, then predict all nodes from all values."""

from graphmill.data.graph import Graph
from graphmill.evaluation.splits import NodeSplit
from graphmill.io.outputs import Outputs
from graphmill.io.table_writer import to_columns
from graphmill.tasks.configured_method import ConfiguredMethod
from graphmill.tasks.regression.evaluate import evaluate_regressor


def regress_values(graph: Graph, splits: list[NodeSplit], method: ConfiguredMethod) -> Outputs:
    """Evaluate `method` on `splits`, refit it to all values, and return the job's outputs."""
    result = evaluate_regressor(method, graph, splits)
    return {
        "metrics": to_columns(result.metrics),
        "outcomes": to_columns(result.outcomes),
        "tuning": to_columns(result.tuning, ["parameters"]),
        "predictions": result.predictions,
        "remark": result.note,
        "parameters": method.describe_parameters(result.best_params),
    }
