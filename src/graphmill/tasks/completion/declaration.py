"""The declaration of the completion task, for the config, the workflow and the report."""

from graphmill.tasks.task import Task, build_run_outputs

TASK = Task(
    name="completion",
    title="Completion",
    needs="triples",
    method_types=("triple scorer",),
    tunable_types=("triple scorer",),
    rules=("complete_facts",),
    answer_type="triples",
    outputs=build_run_outputs(
        "history",
        "tuning",
        "answers",
        "missing",
        "rules",
        parameters="parameters.json",
        model="model.npz",
    ),
    answers="graphmill.tasks.completion.answers:add_answers",
    report="graphmill.tasks.completion.report:render_section",
)
