"""Each node's community and PageRank in each period, and the changes."""

from graphmill.report.columns import read_string_table
from graphmill.tasks.answers import Answers
from graphmill.tasks.claims import Claim
from graphmill.tasks.results import DatasetResults

TEST_NAME = "Fisher exact tests of node pairs by period, with Tarone's family-wise correction"


def add_answers(results: DatasetResults, answers: Answers) -> None:
    directory = results.get_first_runs("periods")[""].directory
    for output, table_name in (("periods", "nodes"), ("changes", "changes")):
        answers.outputs[output] = dict(read_string_table(directory / f"{table_name}.tsv").items())
    answers.claims.append(get_changes_claim(results))


def get_changes_claim(results: DatasetResults) -> Claim:
    p_value = results.aggregate_scores("periods").loc[("", "periods"), "changes_p_value"]
    return Claim("changes", "consecutive periods are samples of one network", TEST_NAME, p_value)
