"""The tensor job: cross-validate a triple scorer on all entries of a tensor."""

import numpy as np

from graphmill.data.triples import Triples
from graphmill.io.outputs import Outputs
from graphmill.io.table_writer import to_columns
from graphmill.tasks.configured_method import ConfiguredMethod
from graphmill.tasks.tensor.evaluate import TensorCrossValidation, summarize_folds


def score_tensor(triples: Triples, entry_folds: np.ndarray, method: ConfiguredMethod) -> Outputs:
    folds = TensorCrossValidation(method, triples, entry_folds).run()
    metrics, outcomes = summarize_folds(folds)
    return {
        "metrics": to_columns(metrics),
        "outcomes": to_columns(outcomes),
        "tuning": to_columns([row for fold in folds for row in fold.tuning_rows], ["parameters"]),
        "parameters": method.describe_parameters(),
    }
