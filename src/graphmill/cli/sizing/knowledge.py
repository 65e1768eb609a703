"""What `analyze` runs on a knowledge graph: evaluation, and a fit to all triples."""

from graphmill.cli.sizing.plan import ConfigEntry, PartialStudy
from graphmill.data.triples import Triples

MAX_TEST_TRIPLES = 10_000


def plan_experiments(triples: Triples) -> PartialStudy:
    ranking: ConfigEntry = {"task": "ranking", "variants": ["triples"]}
    if len(triples.test) == 0:
        ranking["held_out"] = float(f"{min(0.1, MAX_TEST_TRIPLES / len(triples.ids)):.2g}")
    return PartialStudy([ranking, {"task": "completion", "variants": ["triples"]}], {})
