"""Each node's degrees, centralities and community."""

import pandas as pd

from graphmill.tasks.answers import Answers
from graphmill.tasks.claims import Claim
from graphmill.tasks.results import DatasetResults

TEST_NAME = (
    "binomial and rank tests of held-out edges inside communities, with Bonferroni's correction"
)


def read_nodes(results: DatasetResults) -> pd.DataFrame:
    return results.get_first_runs("degrees")[""].read_table("nodes", text_columns=["side"])


def add_answers(results: DatasetResults, answers: Answers) -> None:
    for column_name, column in read_nodes(results).drop(columns="name").items():
        answers.nodes[column_name] = column.to_numpy()
    answers.add_claim(get_communities_claim(results), "community")


def get_communities_claim(results: DatasetResults) -> Claim:
    p_value = results.aggregate_scores("degrees").loc[("", "communities"), "communities_p_value"]
    null_hypothesis = "edges follow degrees alone, and weights node strengths alone"
    return Claim("communities", null_hypothesis, TEST_NAME, p_value)
