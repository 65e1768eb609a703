"""From failed jobs to the runs that a study must leave out to get its report."""

from collections.abc import Iterable

from graphmill.methods.registry import METHODS
from graphmill.tasks.registry import TASKS

GRAPH_TOOL_RULE = "provide_graph_tool"
DATASET_RULES = ("fetch_dataset", "prepare_dataset", "join_periods")


def get_exclusions(failed_jobs: Iterable[tuple[str, dict[str, str]]]) -> list[dict[str, str]]:
    """Return values of the config key `failed` for `failed_jobs`, each a rule and its wildcards.

    The list is empty if any of them is a job that the report cannot do without.
    """
    tasks = {rule: task.name for task in TASKS.values() for rule in task.rules}
    exclusions = []
    for rule, wildcards in failed_jobs:
        keys = {key: wildcards[key] for key in ("task", "dataset", "variant") if key in wildcards}
        if wildcards.get("root", "results") != "results":
            return []
        if rule == GRAPH_TOOL_RULE:
            reason = "graph-tool is not available. Set `graph_tool_python` to a Python that has it."
            names = [
                name for name, method in METHODS.items() if method.method_type == "partitioner"
            ]
            exclusions += [{"method": name, "reason": reason} for name in names]
        elif rule in tasks or rule in DATASET_RULES or "task" in keys:
            reason = f"Its job failed, and results/logs/ has the cause (rule {rule})."
            task = {"task": tasks[rule]} if rule in tasks else {}
            exclusions.append(task | keys | {"reason": reason})
        else:
            return []
    return sorted(exclusions, key=repr)
