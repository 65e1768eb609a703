"""Put the labels of a period column in time order."""

import re
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from graphmill.io.parsing.arrays import to_string_column
from graphmill.io.parsing.dates import is_date, parse_date_candidates
from graphmill.io.table import TextTable

# Words that are ordered in time. Each matches by its first three letters or more.
_WORD_SEQUENCES = [
    "january february march april may june july august september october november december",
    "monday tuesday wednesday thursday friday saturday sunday",
    "spring summer autumn fall",
    "before during after",
    "baseline pre mid post followup",
    "early middle late",
    "morning noon afternoon evening night",
    "first second third fourth fifth sixth seventh eighth ninth tenth",
]
_YEAR = re.compile(r"(?<!\d)(?:1[6-9]|2[01])\d\d(?!\d)")
_TOKEN = re.compile(r"[0-9]{1,18}|[^\W\d_]+")


class PeriodOrder(NamedTuple):
    """The period index of each label, and the periods' names in order."""

    indices: np.ndarray
    names: list[str]
    is_alphabetical: bool = False


def order_periods(
    table: TextTable, column: int, label_ids: np.ndarray, times: np.ndarray | None
) -> PeriodOrder:
    """Return the order of the labels of `column`, which is its own if it is an ordered categorical.

    `label_ids` numbers the rows' labels by first appearance. Equal numbers or dates, such as `1`
    and `1.0`, are one period. Other labels are ordered by the first of these that applies: their
    edges' mean `times`, their numbers and ordered words, the file's order if it lists one period
    after another, and their years and the alphabet.
    """
    first_rows = np.unique(label_ids, return_index=True)[1]
    is_first = np.zeros(len(table), bool)
    is_first[first_rows] = True
    label_table = table.drop_rows(~is_first, "")
    labels = label_table.get_strings(column)
    categories = table.ordered_categories.get(table.get_column_name(column))
    values = (
        np.array([categories.index(label) for label in labels])
        if categories
        else _parse_values(label_table, column)
    )
    if values is not None:
        _, representatives, period_of_label = np.unique(
            values, return_index=True, return_inverse=True
        )
        return PeriodOrder(period_of_label, _trim_midnight([labels[i] for i in representatives]))
    ranks = _rank_by_tokens(labels)
    if times is not None:
        mean_times = np.bincount(label_ids, times) / np.bincount(label_ids)
        # Times such as the hour of the day recur in every period, and give no order.
        order = np.argsort(mean_times, kind="stable")
        latest = np.full(len(labels), -np.inf)
        np.maximum.at(latest, label_ids, times)
        if (latest[order[:-1]] < mean_times[order[1:]]).all():
            ranks = np.argsort(order)
    is_alphabetical = ranks is None and bool((np.diff(label_ids) < 0).any())
    if ranks is None:
        ranks = (
            _rank(list(map(_get_sort_key, labels))) if is_alphabetical else np.arange(len(labels))
        )
    return PeriodOrder(ranks, [labels[i] for i in np.argsort(ranks)], is_alphabetical)


def _parse_values(table: TextTable, column: int) -> np.ndarray | None:
    """Return numbers that order the cells of `column` if all are numbers or dates, else None."""
    labels = table.get_strings(column)
    if column not in table.typed_cells and all(map(is_date, labels)):
        candidates = parse_date_candidates(to_string_column(labels))
        if len({tuple(np.argsort(dates)) for dates in candidates}) != 1:
            raise table.make_error(
                0,
                f"the dates in {table.format_column_name(column)} have no certain order: their "
                "forms differ, or day and month could swap. Write them as 2024-12-31.",
            )
        return candidates[0]
    # In `2020.1`, ..., `2020.10`, the dot is no decimal point.
    if all(re.fullmatch(r"\d{4}\.\d\d?", label) for label in labels) and any(
        label.endswith(".10") for label in labels
    ):
        return None
    values = replace(table, decimal=table.decimal or ".").parse_times(column)
    return values if np.isfinite(values).all() else None


def _trim_midnight(labels: list[str]) -> list[str]:
    """Return ISO timestamps as dates if all are at midnight, and otherwise `labels`."""
    matches = [re.fullmatch(r"([\d-]{10})[ T]00:00(:00(\.0+)?)?Z?", label) for label in labels]
    dates = [match[1] for match in matches if match]
    return dates if len(dates) == len(labels) else labels


def _rank_by_tokens(labels: list[str]) -> np.ndarray | None:
    """Return the ranks of `labels` if they differ only in numbers and ordered words, else None.

    Years are compared first, so `Q4 2019` precedes `Q1 2020`.
    """
    token_lists = [
        _TOKEN.findall(re.sub(r"follow\Wup", "followup", label.casefold())) for label in labels
    ]
    if len(set(map(len, token_lists))) > 1:
        return None
    fields: list[tuple[int, list[int]]] = []  # priority, and a value for each label
    has_words = False
    for tokens in zip(*token_lists, strict=True):
        if len(set(tokens)) == 1:
            continue
        if all(map(str.isdecimal, tokens)):
            is_year = all(map(_YEAR.fullmatch, tokens))
            # A two-digit number after a month or a quarter is a year too: `Dec-19`, `Q4 19`.
            follows_word = has_words or re.match(r"[qh][1-4]\W", labels[0].casefold())
            is_year |= bool(fields and follows_word) and all(len(token) == 2 for token in tokens)
            fields.append((0 if is_year else 2, list(map(int, tokens))))
        elif positions := _find_word_positions(tokens):
            fields.append((1, positions))
            has_words = True
        else:
            return None
    columns = [values for _, values in sorted(fields, key=lambda field: field[0])]
    return _rank(list(zip(*columns, strict=True))) if columns else None


def _find_word_positions(tokens: tuple[str, ...]) -> list[int] | None:
    """Return the position of each token in the first word sequence that has them all, or None."""
    for sequence in _WORD_SEQUENCES:
        position_of = {
            word[:length]: position
            for position, word in enumerate(sequence.split())
            for length in range(3, len(word) + 1)
        }
        if position_of.keys() >= set(tokens):
            return [position_of[token] for token in tokens]
    return None


def _get_sort_key(label: str) -> tuple[str, ...]:
    """Return the key of the natural sort order, in which a year is compared first."""
    tokens = _YEAR.findall(label)[:1] + _TOKEN.findall(label.casefold())
    return tuple(token.zfill(18) if token.isdecimal() else token for token in tokens)


def _rank(keys: list[tuple[int, ...]] | list[tuple[str, ...]]) -> np.ndarray:
    return np.argsort(sorted(range(len(keys)), key=keys.__getitem__))
