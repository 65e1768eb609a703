"""The completion job: fit to all triples, and predict the top new triples."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from graphmill.data.triples import Triples
from graphmill.io.outputs import Outputs
from graphmill.io.table_writer import build_metric_rows, to_columns
from graphmill.methods.knowledge_graph.triple_search import SearchScope
from graphmill.tasks.configured_method import ConfiguredMethod
from graphmill.tasks.ranking.declaration import DEFAULT_HELD_OUT
from graphmill.tasks.ranking.fitted import FittedScorer, tune_parameters
from graphmill.tasks.ranking.split import split_triples

NEW_TRIPLE_COUNT = 1000
NEW_TRIPLES_PER_ENTITY = 3
RULES_PER_RELATION = 20


def complete_triples(
    data: Triples,
    method: ConfiguredMethod,
    queries: Sequence[Sequence[str]] = (),
    checkpoint: Path | None = None,
) -> Outputs:
    """Tune `method` on a validation split, refit it to all of `data`, and return the outputs."""
    triples = data.merge_into_train().drop_test()
    split = replace(triples, part=split_triples(triples, DEFAULT_HELD_OUT, method.seed))
    best_params, tuning_rows = tune_parameters(method, split)
    fitted = FittedScorer.fit(method, triples, best_params, checkpoint)
    scope = SearchScope(NEW_TRIPLE_COUNT, per_entity=NEW_TRIPLES_PER_ENTITY)
    new_triples = fitted.search_new_triples(scope)

    rows = build_metric_rows("split", {"train_triples": len(triples.train)})
    rows += build_metric_rows(
        "new facts", {"listed": len(new_triples.ids), "searched": new_triples.searched_fraction}
    )
    return fitted.get_outputs(triples, queries, best_params) | {
        "metrics": to_columns(rows),
        "tuning": to_columns(tuning_rows, ["parameters"]),
        "missing": fitted.tabulate_triples(new_triples),
        "rules": fitted.tabulate_rules(RULES_PER_RELATION),
    }
