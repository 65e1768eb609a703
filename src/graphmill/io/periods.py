"""Assign edges to periods: by the values of a column, or by slicing their times."""

import numpy as np
import pyarrow.compute as pc

from graphmill.core.errors import InputError, format_close_matches
from graphmill.core.messages import Option
from graphmill.core.text import format_count, format_list
from graphmill.data.graph import Graph
from graphmill.io.inference.edge_columns import UNIX_TIME_RANGES, YEAR_RANGE
from graphmill.io.options import MAX_PERIODS, ReadOptions
from graphmill.io.parsing.arrays import as_numpy, is_in
from graphmill.io.period_order import order_periods
from graphmill.io.table import MISSING_TOKENS, TextTable

CALENDAR_UNITS = ("year", "quarter", "month", "week", "day")
SECONDS_PER_DAY = 86_400
# Day 0 of the Unix epoch is a Thursday, and ISO weeks start on Monday.
EPOCH_WEEKDAY = 3

Periods = tuple[np.ndarray, list[str]]  # each edge's period index, and the periods' names


def find_period_column(column_names: list[str], options: ReadOptions, origin: object) -> int | None:
    """Return the position that `options.period` names, or None if it is unset or slices times."""
    key = options.period
    if not isinstance(key, str):
        return None
    if key in column_names:
        return column_names.index(key)
    if key.casefold() in (folded := [name.casefold() for name in column_names]):
        return folded.index(key.casefold())
    if key.casefold() in CALENDAR_UNITS:
        return None
    raise InputError(
        t"{origin}: {Option('period')} is {key!r}, which is not a number of slices, a calendar "
        t"unit ({', '.join(CALENDAR_UNITS)}) or a column ({format_list(column_names, 30)})."
        t"{format_close_matches(key, [*column_names, *CALENDAR_UNITS])}"
    )


def add_column_periods(graph: Graph, table: TextTable, column: int, options: ReadOptions) -> None:
    """Set a period for each distinct value of `column`, which has a row for each edge."""
    cells, column_name = table.columns[column], table.format_column_name(column)
    missing_tokens = MISSING_TOKENS if options.missing is None else {"", *options.missing}
    if (is_missing := is_in(cells, list(missing_tokens))).any():
        raise table.make_error(int(is_missing.argmax()), f"the period in {column_name} is missing.")
    labels = pc.unique(cells)
    if len(labels) > MAX_PERIODS:
        raise InputError(
            t"{table.path}: {column_name} has {len(labels):,} distinct values, and the limit is "
            t"{MAX_PERIODS} periods. If they are times, set "
            t"{Option('time', table.get_column_key(column))}, and slice them: by the calendar with "
            t"{Option('period', 'month')}, or into equal parts with {Option('period', 10)}."
        )
    label_ids = as_numpy(pc.index_in(cells, labels))
    order = order_periods(table, column, label_ids, graph.times)
    _set_periods(graph, (order.indices[label_ids], order.names), f"from {column_name}")
    if order.is_alphabetical:
        graph.notes.append(
            "That order is alphabetical, and may not be the order in time. To set it, sort the "
            "rows by period."
        )


def add_time_periods(graph: Graph, table: TextTable, column: int, period: int | str) -> None:
    """Slice `graph.times`, parsed from `column`, by the calendar unit or slice count `period`."""
    times, column_name = graph.times, table.format_column_name(column)
    assert times is not None
    origin = f"{table.path}: the times in {column_name}"
    seconds = times if table.has_dates(column) else _convert_to_seconds(times)
    if isinstance(period, int):
        periods = (
            _slice_numbers(times, period, origin)
            if seconds is None
            else _slice_dates(seconds, period, origin)
        )
        _set_periods(graph, periods, f"as equal slices of {column_name}")
        return
    unit = period.casefold()
    if seconds is None and unit == "year" and _are_integers_in(times, *YEAR_RANGE):
        seconds = (times - 1970).astype(int).astype("M8[Y]").astype("M8[s]").astype(float)
    if seconds is None:
        raise InputError(
            t"{origin} run from {times.min():g} to {times.max():g}. They are not dates or Unix "
            t"times, so they have no {unit}s. Give a number of slices: {Option('period', 10)}."
        )
    _set_periods(graph, _slice_calendar(seconds, unit, origin), f"as the {unit}s of {column_name}")


def _set_periods(graph: Graph, periods: Periods, source: str) -> None:
    indices, names = periods
    graph.periods, graph.period_names = indices.astype(np.int32), names
    graph.counts["periods"] = len(names)
    quoted = list(map(repr, names))
    listing = format_list(quoted) if len(names) <= 6 else f"{', '.join(quoted[:3])} … {quoted[-1]}"
    graph.notes.append(f"Took {format_count(len(names), 'period')} {source}: {listing}.")


def _are_integers_in(values: np.ndarray, low: float, high: float) -> bool:
    return bool(low <= values.min() and values.max() <= high and (values % 1 == 0).all())


def _convert_to_seconds(times: np.ndarray) -> np.ndarray | None:
    """Return Unix times (s, ms, µs or ns) or YYYYMMDD integers as seconds, and otherwise None."""
    low, high = UNIX_TIME_RANGES[0]
    for per_second in (1, 1e3, 1e6, 1e9):
        if low * per_second <= times.min() and times.max() <= high * per_second:
            return times / per_second
    if not _are_integers_in(times, YEAR_RANGE[0] * 1e4, YEAR_RANGE[1] * 1e4):
        return None
    year, month, day = (
        part.astype(int) for part in (times // 1e4, times // 100 % 100, times % 100)
    )
    if not (_are_integers_in(month, 1, 12) and _are_integers_in(day, 1, 31)):
        return None
    days = ((year - 1970) * 12 + month - 1).astype("M8[M]").astype("M8[D]").astype(int) + day - 1
    return days * float(SECONDS_PER_DAY)


def _slice_calendar(seconds: np.ndarray, unit: str, origin: str) -> Periods:
    """Return every calendar `unit`, in UTC, from the first time to the last."""
    days = (seconds // SECONDS_PER_DAY).astype(np.int64)
    ordinals = _compute_ordinals(days, unit)
    first, last = int(ordinals.min()), int(ordinals.max())
    if last - first >= MAX_PERIODS:
        extremes = np.array([days.min(), days.max()])
        fitting_units = [
            other
            for other in CALENDAR_UNITS
            if np.ptp(_compute_ordinals(extremes, other)) < MAX_PERIODS
        ]
        start, end = extremes.astype("M8[D]")
        raise InputError(
            t"{origin} run from {start} to {end}. That is {last - first + 1:,} {unit}s, and the "
            t"limit is {MAX_PERIODS} periods. Set "
            t"{Option('period', fitting_units[-1] if fitting_units else 10)}."
        )
    return ordinals - first, [_format_ordinal(i, unit) for i in range(first, last + 1)]


def _compute_ordinals(days: np.ndarray, unit: str) -> np.ndarray:
    """Return the number of calendar `unit`s from the Unix epoch to each of `days`."""
    if unit in ("day", "week"):
        return days if unit == "day" else (days + EPOCH_WEEKDAY) // 7
    months = days.astype("M8[D]").astype("M8[M]").astype(np.int64)
    return months // {"month": 1, "quarter": 3, "year": 12}[unit]


def _format_ordinal(ordinal: int, unit: str) -> str:
    if unit == "quarter":
        return f"{1970 + ordinal // 4}-Q{ordinal % 4 + 1}"
    if unit == "week":  # its Thursday decides an ISO week's year
        thursday = np.datetime64(7 * ordinal, "D")
        year = thursday.astype("M8[Y]")
        return f"{year}-W{(thursday - year).astype(int) // 7 + 1:02d}"
    return str(np.array(ordinal).astype(f"M8[{unit[0].upper()}]"))


def _slice_dates(seconds: np.ndarray, count: int, origin: str) -> Periods:
    """Return `count` equal slices, named by their dates, and by the time of day if need be."""
    step = SECONDS_PER_DAY if (seconds % SECONDS_PER_DAY == 0).all() else 1
    indices, bounds = _slice_integers(seconds // step, count, origin)
    width = (bounds[0, 1] - bounds[0, 0] + 1) * step
    has_long_slices = step > 1 or width >= 2 * SECONDS_PER_DAY
    resolution = "D" if has_long_slices else "m" if width >= 120 else "s"
    texts = (bounds * step).astype("M8[s]").astype(f"M8[{resolution}]").astype(str)
    return indices, _format_ranges(np.strings.replace(texts, "T", " ").tolist())


def _slice_numbers(times: np.ndarray, count: int, origin: str) -> Periods:
    """Return `count` equal slices, named with enough digits to tell them apart."""
    if _are_integers_in(times, -(2**53), 2**53):
        indices, bounds = _slice_integers(times, count, origin)
        return indices, _format_ranges(bounds.astype(str).tolist())
    edges = np.linspace(times.min(), times.max(), count + 1)
    if (np.diff(edges) <= 0).any():
        raise InputError(f"{origin} are all {edges[0]:g}, so they cannot be sliced.")
    digits = 2 + int(np.ceil(np.log10(np.abs(edges).max() / (edges[1] - edges[0]))))
    texts = [f"{edge:.{max(digits, 4)}g}" for edge in edges]
    names = _format_ranges([texts[i : i + 2] for i in range(count)])
    return np.searchsorted(edges[1:-1], times, side="right"), names


def _slice_integers(ticks: np.ndarray, count: int, origin: str) -> tuple[np.ndarray, np.ndarray]:
    """Return the slice of each of `ticks`, and the (count, 2) first and last tick of each slice."""
    first = int(ticks.min())
    span = int(ticks.max()) - first + 1
    if span < count:
        raise InputError(
            t"{origin} span only {format_count(span, 'step')}, too few for {count} slices. "
            t"Set {Option('period', span)}."
        )
    starts = np.array([first - (-i * span // count) for i in range(count + 1)])
    bounds = np.column_stack([starts[:-1], starts[1:] - 1])
    return np.searchsorted(starts[1:-1], ticks, side="right"), bounds


def _format_ranges(bounds: list[list[str]]) -> list[str]:
    return [first if first == last else f"{first} to {last}" for first, last in bounds]
