"""The declaration of the periods task, for the config, the workflow and the report."""

from graphmill.tasks.degrees.declaration import DegreesKeys
from graphmill.tasks.task import Task, build_run_outputs

TASK = Task(
    name="periods",
    title="Periods",
    needs="edges",
    rules=("compare_periods",),
    keys=DegreesKeys,
    answer_type="periods",
    outputs=build_run_outputs("summary", "nodes", "communities", "changes"),
    citation=(
        "Greene, Doyle and Cunningham (2010). Tracking the evolution of communities in dynamic "
        "social networks. ASONAM. Tarone (1990). A modified Bonferroni method for discrete data. "
        "Biometrics 46."
    ),
    report="graphmill.tasks.periods.report:render_section",
    answers="graphmill.tasks.periods.answers:add_answers",
)
