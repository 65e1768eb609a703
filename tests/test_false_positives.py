"""A small, seeded version of benchmarks/false_positives.py."""

import pytest
from scipy.stats import binom
from simulation.scenarios import SCENARIOS

TRIAL_COUNTS = {
    "communities": 20,
    "signed": 3,
    "recovery": 10,
    "stability": 1,
    "marks": 20,
    "auc": 100,
    "average_precision": 100,
    "changes": 3,
    "triples": 3,
    "values": 2,
    "links": 1,
    "classes": 1,
    "blocks": 1,
}
# The block model takes seconds a fit, so only the families with a nuisance of their own run here.
BLOCK_FAMILIES = (
    "half of the pairs mutual",
    "all pairs mutual",
    "complete, product weights",
    "groups in the weights only",
)
# Too few of these trials succeed for a handful to show anything.
LOW_POWER = {
    ("links", "planted groups"),
    ("links", "planted groups, product weights"),
    ("marks", "24 planted labels"),
    ("recovery", "correlations of four unequal factors"),
}
SELECTED_SCENARIOS = [
    scenario
    for scenario in SCENARIOS
    if (scenario.claim != "blocks" or scenario.family in BLOCK_FAMILIES)
    and (scenario.claim != "stability" or scenario.family.startswith("300 nodes"))
    and (scenario.claim, scenario.family) not in LOW_POWER
]


@pytest.mark.slow
@pytest.mark.parametrize(
    "scenario", SELECTED_SCENARIOS, ids=lambda case: f"{case.claim}: {case.family}"
)
def test_claim_holds_its_level_and_has_power(scenario, request):
    if scenario.claim == "blocks":
        request.getfixturevalue("graph_tool")
    trial_count = TRIAL_COUNTS[scenario.claim]
    claim_count = sum(map(scenario.run_trial, range(trial_count)))
    if scenario.is_null:
        assert claim_count <= binom.ppf(0.9 if trial_count < 10 else 0.99, trial_count, 0.05)
    else:
        assert claim_count > trial_count / 2
