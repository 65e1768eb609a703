"""Every task that a config can name."""

from pkgutil import resolve_name

from graphmill.tasks.task import Task

# In the order of the report.
_TASKS = [
    "graphmill.tasks.periods.declaration:TASK",
    "graphmill.tasks.degrees.declaration:TASK",
    "graphmill.tasks.blocks.declaration:TASK",
    "graphmill.tasks.classification.declaration:TASK",
    "graphmill.tasks.regression.declaration:TASK",
    "graphmill.tasks.links.declaration:TASK",
    "graphmill.tasks.embedding.declaration:TASK",
    "graphmill.tasks.ranking.declaration:TASK",
    "graphmill.tasks.completion.declaration:TASK",
    "graphmill.tasks.tensor.declaration:TASK",
]
TASKS: dict[str, Task] = {task.name: task for task in map(resolve_name, _TASKS)}
