"""Number formatting for tables and sentences."""

import math
from decimal import Decimal
from numbers import Integral, Real
from typing import Self


class Cell(str):
    """A table cell's text, with its metadata for the page.

    `value` is the numeric sort key. `tone` is "good", "better" or "bad", and sets the color.
    `nodes` are the node names that it lists, and `group` is (column key, value): both link to their
    cards. `exact` is a plain number to 10 significant digits.
    """

    value: float | None
    bold: bool
    tone: str
    nodes: tuple[str, ...]
    group: tuple[str, str] | None
    exact: str = ""

    def __new__(
        cls,
        text: str,
        value: float | None = None,
        bold: bool = False,
        tone: str = "",
        nodes: tuple[str, ...] = (),
        group: tuple[str, str] | None = None,
    ) -> Self:
        cell = super().__new__(cls, text)
        cell.value = float(value) if value is not None and math.isfinite(value) else None
        cell.bold, cell.tone, cell.nodes, cell.group = bool(bold), tone, nodes, group
        return cell

    def to_page_data(self) -> dict[str, object]:
        return {"text": str(self), "exact": self.exact} | vars(self)


def to_cell(value: object) -> Cell:
    """Return `value` as a `Cell`. A number also sets the cell's `value` and `exact`."""
    if isinstance(value, Cell):
        return value
    if isinstance(value, bool) or not isinstance(value, Real) or math.isnan(value):
        return Cell(format_value(value))
    cell = Cell(format_value(value), float(value))
    cell.exact = f"{float(value):.10g}"
    return cell


def format_target_value(value: float) -> Cell:
    """Format a regression target, with no thousands separator below 10,000: it may be a year."""
    plain = to_cell(value)
    cell = Cell(plain.replace(",", "") if abs(value) < 10_000 else plain, value)
    cell.exact = plain.exact
    return cell


def format_value(value: object) -> str:
    """Format a number to about 3 significant digits, or an integer in full.

    None and NaN give an empty string, a bool "yes" or "no", and any other value `str(value)`.
    """
    if value is None:
        return ""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if not isinstance(value, Real):
        return str(value)
    number = float(value)
    if math.isnan(number):
        return ""
    if abs(number) >= 1e15:
        return f"{number:.3g}"
    if isinstance(value, Integral) or number.is_integer():
        return f"{number:,.0f}"
    return f"{number:,.1f}" if abs(number) >= 10 else f"{number:#.3g}"


def format_two_digits(value: float) -> str:
    """Format `value` to 2 significant digits, without an exponent."""
    return f"{Decimal(f'{value:.2g}'):f}"


def format_mean_std(mean: float, std: float | None, digits: int = 1, bold: bool = False) -> Cell:
    """Return the cell "mean ± std" with `digits` decimals. `std` is omitted if None or NaN."""
    if math.isnan(mean):
        return Cell("")
    text = f"{mean:,.{digits}f}"
    if std is not None and not math.isnan(std):
        text += f" ± {std:,.{digits}f}"
    return Cell(text, mean, bold)


def format_percent_cell(value: float, digits: int = 1) -> Cell:
    """Return the cell of a percentage. `value` is in [0, 100]."""
    return Cell("" if math.isnan(value) else f"{value:.{digits}f}%", value)


def format_p_value_cell(p_value: float, sample_count: int) -> Cell:
    """Format a Monte Carlo p-value. Zero is shown as its upper bound, 1 / `sample_count`."""
    return Cell(f"< {1 / sample_count:.2g}" if p_value == 0 else format_value(p_value), p_value)
