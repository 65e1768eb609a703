"""The declaration of the blocks task, for the config, the workflow and the report."""

from graphmill.tasks.task import Task, build_run_outputs

TASK = Task(
    name="blocks",
    title="Block models",
    needs="edges",
    method_types=("partitioner",),
    rules=("fit_blocks", "select_blocks"),
    answer_type="nodes",
    outputs=build_run_outputs(
        "nodes", "pairs", "trace", "groups", parameters="parameters.json", fit="fit.npz"
    ),
    report="graphmill.tasks.blocks.report:render_section",
    answers="graphmill.tasks.blocks.answers:add_answers",
)
