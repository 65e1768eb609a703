import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from graphmill import InputError
from graphmill.methods.stacking.features import as_features

DATES = pd.Series(pd.to_datetime(["2020-01-03", "2020-01-01", None, "2020-01-02"]))


def test_as_features_aligns_integer_index_and_rejects_invalid_ids():
    frame = pd.DataFrame({"x": [30, 10, 20]}, index=[3, 1, 2])
    assert_array_equal(as_features(frame, None, 4).numbers["x"], [np.nan, 10, 20, 30])
    with pytest.raises(InputError, match="node ids, from 0 to 2"):
        as_features(frame, None, 3)


@pytest.mark.parametrize(
    "column",
    [
        DATES,
        DATES.dt.tz_localize("UTC"),
        DATES.dt.date,
        DATES.dt.to_period("D"),
        DATES - pd.Timestamp("2019-01-01"),
    ],
)
def test_as_features_converts_dates_and_durations_to_seconds(column):
    features = as_features(pd.DataFrame({"joined": column}), None, 4)
    assert_array_equal(features.numbers["joined"] / 86_400, [2, 0, np.nan, 1])
