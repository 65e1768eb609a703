"""The declaration of the degrees task, for the config, the workflow and the report."""

from typing import Annotated

from pydantic import BeforeValidator, Field

from graphmill.analysis.communities.parameters import (
    DEFAULT_RESOLUTION,
    MAX_RESOLUTION,
    RESOLUTION_DESCRIPTION,
)
from graphmill.core.parameters import validate_not_boolean
from graphmill.tasks.task import Task, TaskKeys, build_run_outputs


class DegreesKeys(TaskKeys):
    resolution: Annotated[float, BeforeValidator(validate_not_boolean)] = Field(
        DEFAULT_RESOLUTION, gt=0, le=MAX_RESOLUTION, description=RESOLUTION_DESCRIPTION
    )


TASK = Task(
    name="degrees",
    title="Summary and degrees",
    needs="edges",
    keys=DegreesKeys,
    rules=("describe_degrees",),
    answer_type="nodes",
    outputs=build_run_outputs(
        "distribution", "binned", "tails", "curves", "nodes", "communities", "resolutions", "mixing"
    ),
    citation=(
        "Clauset, Shalizi and Newman (2009). Power-law distributions in empirical data. SIAM "
        "Review 51. Traag, Waltman and van Eck (2019). From Louvain to Leiden: guaranteeing "
        "well-connected communities. Scientific Reports 9. Gómez, Jensen and Arenas (2009). "
        "Analysis of community structure in networks of correlated data. Physical Review E 80. "
        "Brandes (2001). A faster algorithm for betweenness centrality. Journal of Mathematical "
        "Sociology 25."
    ),
    report="graphmill.tasks.degrees.report:render_section",
    answers="graphmill.tasks.degrees.answers:add_answers",
)
