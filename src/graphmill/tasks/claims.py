"""The claims that the answers make, each with its statistical test."""

import math
from dataclasses import dataclass

from graphmill.core.text import format_p_value
from graphmill.evaluation import paired
from graphmill.evaluation.method_comparison import Comparison
from graphmill.io.table_writer import to_columns


@dataclass
class Claim:
    """A hypothesis test behind an answer. `p_value` is NaN if the data allowed no test."""

    name: str
    null_hypothesis: str
    test: str
    p_value: float

    @classmethod
    def from_comparison(cls, name: str, comparison: Comparison, baseline: str) -> Claim:
        """Return the claim that the variant of `comparison` is better than `baseline`."""
        null_hypothesis = f"{comparison.title} is no better than {baseline}"
        return cls(name, null_hypothesis, paired.TEST_NAME, comparison.baseline_p_value)

    @property
    def is_significant(self) -> bool:
        return self.p_value < paired.SIGNIFICANCE_LEVEL

    @property
    def caveat(self) -> str:
        """The short warning shown beside each value, or an empty string if significant."""
        if math.isnan(self.p_value):
            return "not tested"
        return "" if self.is_significant else f"not significant ({format_p_value(self.p_value)})"


def tabulate_claims(claims: list[Claim]) -> dict[str, list]:
    rows = [
        {
            "claim": claim.name,
            "p_value": claim.p_value,
            "significant": int(claim.is_significant),
            "null_hypothesis": claim.null_hypothesis,
            "test": claim.test,
        }
        for claim in claims
    ]
    return to_columns(rows, ["claim", "p_value", "significant", "null_hypothesis", "test"])
