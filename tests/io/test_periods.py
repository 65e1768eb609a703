"""The `period` option of `read_graph`."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest

from graphmill import InputError, read_graph


def make_frame(**columns):
    row_count = len(next(iter(columns.values())))
    endpoints = {"source": [f"n{i}" for i in range(row_count)], "target": "hub"}
    return pd.DataFrame(endpoints | columns)


def get_edge_periods(graph):
    return [graph.period_names[index] for index in graph.periods]


@pytest.mark.parametrize(
    "names",
    [
        ["-1", "2", "10"],
        ["wave 1", "wave 2", "wave 10"],
        ["Q3 2019", "Q4 2019", "Q1 2020"],
        ["Q3 19", "Q4 19", "Q1 20"],
        ["Nov 2019", "Dec 2019", "Jan 2020"],
        ["Nov-19", "Dec-19", "Jan-20"],
        ["11/2019", "12/2019", "1/2020"],
        ["2019-11", "2019-12", "2020-01"],
        ["2019.1", "2019.2", "2019.10"],
        ["30.12.2019", "31.12.2019", "01.01.2020"],
        ["January", "February", "April"],
        ["before", "during", "after"],
        ["Ash", "birch", "Cedar"],
    ],
)
def test_column_periods_are_in_time_order(names, write):
    labels = [names[i] for i in (2, 0, 1, 0, 2)]
    graph = read_graph(write(make_frame(wave=labels).to_csv(index=False)), period="wave")
    assert graph.period_names == names
    assert get_edge_periods(graph) == labels


def test_unordered_labels_follow_the_times_or_the_file():
    phases = ["rise", "rise", "crash", "bust"]
    assert read_graph(make_frame(phase=phases), period="phase").period_names == phases[1:]
    frame = make_frame(phase=phases, year=[2003, 2004, 2001, 2002])
    assert read_graph(frame, period="phase").period_names == ["crash", "bust", "rise"]


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        (pd.Categorical(["high", "low"] * 2, ["low", "mid", "high"], True), ["low", "high"]),
        (pd.PeriodIndex(["2020-01", "2019-12"] * 2, freq="M"), ["2019-12", "2020-01"]),
        (pd.PeriodIndex(["2020Q1", "2019Q4"] * 2, freq="Q"), ["2019Q4", "2020Q1"]),
        (pd.cut([12, 7] * 2, [5, 10, 15]), ["(5, 10]", "(10, 15]"]),
        (["follow-up", "post", "pre", "post"], ["pre", "post", "follow-up"]),
    ],
)
def test_data_frame_periods_keep_their_names_and_order(labels, expected):
    edges = pd.DataFrame({"source": [*"abcd"], "target": [*"bcda"], "wave": labels})
    graph = read_graph(edges, period="wave")
    assert graph.period_names == expected
    assert graph.period_names[graph.periods[0]] == expected[-1]
    assert "alphabetical" not in str(graph.notes)


def test_alphabetical_order_has_years_first_and_a_note():
    labels = ["Fall 2020", "Winter 2019"] * 2
    edges = pd.DataFrame({"source": [*"abcd"], "target": [*"bcda"], "wave": labels})
    graph = read_graph(edges, period="wave")
    assert graph.period_names == ["Winter 2019", "Fall 2020"]
    assert "alphabetical" in str(graph.notes)


def test_typed_dates_are_named_without_a_time_of_day():
    frame = make_frame(day=pd.to_datetime(["2020-02-01", "2020-01-01"]))
    assert read_graph(frame, period="day").period_names == ["2020-01-01", "2020-02-01"]


@pytest.mark.parametrize(
    ("content", "period"),
    [
        ("source,target,year\na,b,2001\nb,c,2002\nc,a,2001", "year"),
        ("source,target,value\na,b,1\nb,c,2\nc,a,1", "value"),
        ("wave,person,friend\nx,a,b\ny,b,c\nx,c,a", "Wave"),
        ("a b 2001\nb c 2002\nc a 2001", "column 3"),
    ],
)
def test_period_column_has_no_other_role(content, period, write):
    graph = read_graph(write(content), period=period)
    assert (graph.weight, graph.time, graph.attributes) == (None, None, {})
    assert graph.names.texts.tolist() == ["a", "b", "c"]
    assert graph.periods.tolist() == [0, 1, 0]


def test_reversed_rows_merge_only_within_a_period(write):
    graph = read_graph(write("source,target,wave\na,b,1\nb,a,2\nb,c,2\nc,b,2"), period="wave")
    assert graph.periods.tolist() == [0, 1, 1]


def test_graph_objects_and_exports_keep_periods():
    source = nx.MultiGraph([("a", "b", {"year": 2002}), ("a", "b", {"year": 2001})])
    graph = read_graph(source, period="year", directed=True)
    assert graph.time is None
    assert get_edge_periods(graph) == ["2002", "2001"] * 2
    assert graph.to_pandas()["period"].tolist() == ["2002", "2001"] * 2


@pytest.mark.parametrize("unit", ["year", "quarter", "month", "week", "day"])
@pytest.mark.parametrize("form", ["text", "typed", "seconds", "milliseconds", "digits"])
def test_calendar_periods_match_pandas(unit, form):
    seconds = np.random.default_rng(0).integers(1_602_000_000, 1_615_000_000, 80)
    dates = pd.to_datetime(seconds, unit="s")
    columns = {"text": dates.astype(str), "typed": dates, "digits": dates.strftime("%Y%m%d")}
    columns |= {"seconds": seconds, "milliseconds": 1000 * seconds}
    graph = read_graph(make_frame(timestamp=columns[form]), period=unit)
    periods = dates.to_period(unit[0].upper())
    expected = periods.strftime({"quarter": "%Y-Q%q"}.get(unit))
    assert get_edge_periods(graph) == list(dates.strftime("%G-W%V") if unit == "week" else expected)
    assert np.array_equal(graph.periods, periods.asi8 - periods.asi8.min())
    assert graph.time == "timestamp"


@pytest.mark.parametrize(
    ("times", "expected"),
    [
        ([2001, 2002, 2003, 2004], ["2001 to 2002", "2003 to 2004"]),
        ([0.5, 0.9, 1.0, 1.5], ["0.5 to 1", "1 to 1.5"]),
        (
            ["1969-01-01", "1969-01-05", "1969-01-06", "1969-01-10"],
            ["1969-01-01 to 1969-01-05", "1969-01-06 to 1969-01-10"],
        ),
        (
            [1_600_000_020 + offset for offset in (0, 3599, 3600, 7199)],
            ["2020-09-13 12:27 to 2020-09-13 13:26", "2020-09-13 13:27 to 2020-09-13 14:26"],
        ),
    ],
)
def test_equal_slices_are_named_by_their_ranges(times, expected):
    graph = read_graph(make_frame(timestamp=times), period=2)
    assert graph.period_names == expected
    assert graph.periods.tolist() == [0, 0, 1, 1]


@pytest.mark.parametrize(
    ("columns", "period", "message"),
    [
        ({"wave": range(201)}, "wave", "201 distinct values.*period='month'"),
        ({"date": ["2001-01-01", "2009-01-01"]}, "day", "2,923 days.*period='month'"),
        ({"date": ["2001-01-01", "2009-01-01"]}, 201, "from 1 to 200"),
        ({"year": [2001, 2003]}, 4, "too few for 4 slices.*period=3"),
        ({"timestamp": [0, 500]}, "month", "not dates or Unix times"),
        ({"wave": ["a", ""]}, "wave", "row 2: the period in 'wave' is missing"),
        ({"wave": ["01/02/2020", "02/01/2020"]}, "wave", "no certain order"),
        ({"wave": [1, 2]}, "waev", "Did you mean 'wave'"),
        ({"wave": [1, 2]}, 2, "no times"),
        ({"wave": [1, 2]}, "source", "endpoint"),
        ({"wave": [1, 2]}, True, "column name"),
    ],
)
def test_invalid_period_raises(columns, period, message):
    with pytest.raises(InputError, match=message):
        read_graph(make_frame(**columns), period=period)


def test_period_raises_for_a_matrix():
    with pytest.raises(InputError, match=r"period.*does not apply"):
        read_graph(np.ones((3, 3)), period=2)
