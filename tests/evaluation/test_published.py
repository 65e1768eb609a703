import pytest

from graphmill.evaluation.published import classify_result, compare_with_published


@pytest.mark.parametrize(
    ("measured", "better", "expected"),
    [
        (12, "higher", "matches"),
        (13, "higher", "better"),
        (7, "higher", "worse"),
        (7, "lower", "better"),
        (13, "equal", "worse"),
    ],
)
def test_classify_result_applies_tolerance_and_direction(measured, better, expected):
    assert classify_result(measured, 10, better, 2) == expected


def test_comparison_averages_seeds_and_adds_note_if_worse():
    key = dict.fromkeys(("task", "dataset", "variant", "setting", "metric"), "x")
    reference = {
        "id": "a",
        "published": "9",
        "better": "higher",
        "tolerance": "1",
        "ours": "",
        "if_worse": "Why.",
    }
    rows = compare_with_published(
        [key | reference, key | reference | {"dataset": "other"}],
        [key | {"value": v} for v in (1, 2, 3)],
    )
    assert rows == [
        {
            "id": "a",
            "published": "9",
            "measured": 2,
            "spread": 1,
            "verdict": "worse",
            "note": "Why.",
        }
    ]
