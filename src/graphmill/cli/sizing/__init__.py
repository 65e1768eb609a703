"""The study that `analyze` runs, sized so that each step takes a few minutes at most."""

from graphmill.cli.sizing import knowledge, links, nodes, periods, structure
from graphmill.cli.sizing.plan import ConfigEntry
from graphmill.core.errors import InputError
from graphmill.data.graph import Graph
from graphmill.data.triples import Triples


def plan_study(name: str, data: Graph | Triples, resolution: float | None = None) -> ConfigEntry:
    """Return the `study` and `variants` of a config for the data set `name`."""
    if isinstance(data, Triples):
        if resolution is not None:
            raise InputError("--resolution does not apply to triples, which get no communities.")
        plans = [knowledge.plan_experiments(data)]
    else:
        plans = [
            structure.plan_experiments(data, resolution),
            periods.plan_experiments(data, resolution),
            links.plan_experiments(data),
            nodes.plan_experiments(data),
        ]
    study = []
    variants = {}
    for plan in plans:
        for experiment in plan.experiments:
            study.append({"task": experiment["task"], "datasets": [name]} | experiment)
        variants.update(plan.variants)
    return {"study": study, "variants": variants}
