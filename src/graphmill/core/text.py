"""Formatting of counts, lists and p-values for prose."""

from collections.abc import Iterable


def format_count(count: int, singular: str, plural: str = "") -> str:
    """Return `count` with its noun, as in "1 node" or "1,200 nodes"."""
    return f"{count:,} {singular if count == 1 else plural or singular + 's'}"


def join_names(names: Iterable[str]) -> str:
    """Join `names` with the separator from `choose_separator`."""
    texts = list(names)
    return choose_separator(texts).join(texts)


def choose_separator(names: Iterable[str]) -> str:
    """Return "; " if any of `names` contains ", ", and otherwise ", "."""
    return "; " if any(", " in name for name in names) else ", "


def format_list(items: list[str], max_items: int = 6, conjunction: str = "and") -> str:
    """Return "a, b and c". Beyond `max_items`, the last entry counts the rest: "3 more"."""
    if len(items) > max_items:
        items = [*items[: max_items - 1], f"{len(items) - max_items + 1:,} more"]
    if len(items) < 2:
        return "".join(items)
    return f"{choose_separator(items).join(items[:-1])} {conjunction} {items[-1]}"


def format_p_value(p_value: float) -> str:
    return "p < 0.001" if p_value < 0.001 else f"p = {p_value:.2g}"
