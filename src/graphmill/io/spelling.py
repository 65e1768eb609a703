"""Normalization of names, and detection of near-duplicate names and missing-value tokens."""

import re
from collections.abc import Callable, Iterable
from unicodedata import normalize

import numpy as np

from graphmill.data.names import Names
from graphmill.io.ambiguity import AmbiguousFileError
from graphmill.io.table import MISSING_TOKENS, is_number

# Above this count, some names always differ only in case, and the search is slow.
MAX_COMPARED_NAMES = 200_000


def normalize_visually(name: str) -> str:
    """Return a canonical form for visually identical names, and `7` for `7.0`.

    Applies NFC, maps Unicode whitespace to spaces, and removes zero-width characters.
    """
    if name.isascii():
        return name[:-2] if name.endswith(".0") and name[:-2].isdecimal() else name
    with_spaces = re.sub(r"\s", " ", normalize("NFC", name))
    return re.sub("[\u200b\u200e\u200f\u2060\ufeff]", "", with_spaces)


def normalize_categories(categories: Iterable[str]) -> dict[str, str]:
    """Map each category to its canonical form. `1.0` becomes `1` only if `1` also occurs."""
    collapsed = {text: " ".join(text.split()) for text in set(categories)}
    normalized = {text: normalize_visually(canonical) for text, canonical in collapsed.items()}
    return {
        text: canonical if canonical in collapsed or not text.isascii() else collapsed[text]
        for text, canonical in normalized.items()
    }


def normalize_loosely(name: str) -> str:
    """Return a canonical form that equates `7`, `7.0` and `007`, or `Ada`, `ADA` and `Ada.`."""
    if len(name) < 30 and "e" in name.lower() and "," not in name and is_number(name):
        name = f"{float(name):.17g}"
    integer_match = re.fullmatch(r"([0-9]+)(\.0*)?", name)
    if integer_match:
        return integer_match[1].lstrip("0") or "0"
    return normalize("NFKC", normalize_visually(name)).casefold().removesuffix(".")


def find_near_duplicates(names: Iterable[str], key: Callable[[str], str]) -> tuple[str, str] | None:
    """Return the first two distinct `names` with the same `key`, or None."""
    name_by_key: dict[str, str] = {}
    for name in names:
        other = name_by_key.setdefault(key(name), name)
        if other != name:
            return other, name
    return None


def merge_equivalent_names(
    names: Names, ids: list[np.ndarray], match_names: str | None, origin: object
) -> tuple[Names, list[np.ndarray]]:
    """Return `names` and `ids`, with equivalent names merged if `match_names` is "loose".

    Names are equivalent if they look identical, or differ by R's `make.names`. "exact" leaves them
    distinct, and None raises `AmbiguousFileError` if there are any.
    """
    if match_names == "loose":
        normalized = [normalize_visually(_restore_spaces(name, names)) for name in names.texts]
        merged = Names(dict.fromkeys(normalized))
        new_ids = merged.get_ids(normalized).astype(np.int32)
        return merged, [new_ids[column] for column in ids]
    if match_names is None and not all(map(str.isascii, names.texts)):
        pair = find_near_duplicates(names.texts, lambda name: normalize_visually(f"({name})"))
        if pair:
            raise make_name_ambiguity_error(f"{origin}: {pair[0]!a} and {pair[1]!a} look the same.")
    if match_names is None and len(names) <= MAX_COMPARED_NAMES:
        for name in names.texts:
            if (with_spaces := _restore_spaces(name, names)) != name:
                raise make_name_ambiguity_error(
                    f"{origin}: R writes {with_spaces!r} as {name!r}, and both occur."
                )
    return names, ids


def _restore_spaces(name: str, names: Names) -> str:
    """Undo the dots that R's `make.names` writes for spaces, if the result is in `names`."""
    return with_spaces if "." in name and (with_spaces := name.replace(".", " ")) in names else name


def make_name_ambiguity_error(reason: str) -> AmbiguousFileError:
    interpretations = {
        "they are one": {"match_names": "loose"},
        "they are two": {"match_names": "exact"},
    }
    return AmbiguousFileError(reason, interpretations)


def describe_near_duplicates(names: Names, noun: str) -> list[str]:
    """Return a note on the first pair of loosely equal names, or []. `noun` is a plural."""
    should_search = len(names) <= MAX_COMPARED_NAMES and not all(map(str.isdecimal, names.texts))
    pair = find_near_duplicates(names.texts, normalize_loosely) if should_search else None
    return [f"{pair[0]!r} and {pair[1]!r} are two {noun}, though spelled alike."] if pair else []


def infer_missing_tokens(values: set[str], custom_tokens: list[str] | None) -> frozenset[str]:
    """Return the tokens for a missing value: `custom_tokens` and "", or else the defaults.

    `NA` is not one if all other `values` are two-letter codes, among which it is Namibia.
    """
    if custom_tokens is not None:
        return frozenset(["", *custom_tokens])
    non_missing = values - MISSING_TOKENS
    are_codes = bool(non_missing) and all(re.fullmatch("[A-Z]{2}", text) for text in non_missing)
    return MISSING_TOKENS - {"NA"} if are_codes else MISSING_TOKENS
