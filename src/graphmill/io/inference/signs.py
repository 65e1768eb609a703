"""Find a column of signed ratings among edge attributes, so that it is never ignored."""

import re
from collections.abc import Callable, Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphmill.io.ambiguity import AmbiguousFileError, Interpretations
from graphmill.io.inference import headers
from graphmill.io.parsing.arrays import is_in

# Ratings on a scale such as -10 to 10.
MAX_RATING, MAX_RATING_LEVELS = 100, 21
POSITIVE_TOKENS, NEGATIVE_TOKENS = ["+", "pos", "positive"], ["-", "−", "neg", "negative"]

_SIGNED_WORD = re.compile(
    "(rating|sign|trust|vote?|sentiment|polarity|valence|affinity|opinion|correlation)s?"
    "|corr?|rho|pcc|pearson|spearman|kendall"
)
# Coordinates have signs of another meaning, and -1 is a common placeholder among ids.
_UNRELATED_WORD = re.compile("[xyz]|lat|latitude|lon|long|lng|longitude|strand|id")


def is_signed_name(column_name: str) -> bool:
    """Return whether `column_name` denotes a signed quantity, as `rating` and `pearson_r` do."""
    words = headers.split_words(column_name)
    return words == ["r"] or any(map(_SIGNED_WORD.fullmatch, words))


def parse_sign_tokens(cells: pa.ChunkedArray) -> np.ndarray | None:
    """Return ±1 for cells such as `+` and `negative`, 0 for `neutral`, and NaN for any other.

    Return None unless both signs occur, and make up most cells.
    """
    tokens = [*POSITIVE_TOKENS, *NEGATIVE_TOKENS]
    if not is_in(pc.utf8_lower(cells[:100]), tokens).any():
        return None
    cells = pc.utf8_lower(cells)
    is_positive, is_negative = is_in(cells, POSITIVE_TOKENS), is_in(cells, NEGATIVE_TOKENS)
    signs = np.select(
        [is_positive, is_negative, is_in(cells, ["neutral", "0"])], [1, -1, 0], np.nan
    )
    return (
        signs if is_positive.any() and is_negative.any() and np.isnan(signs).mean() < 0.5 else None
    )


def select_signed_weight(
    columns: Mapping[str, np.ndarray],
    weight: str | None,
    make_error: Callable[[str, Interpretations], AmbiguousFileError],
) -> str | None:
    """Return the name of the weight: the inferred `weight`, unless a signed column replaces it.

    `columns` are the numeric edge attributes other than the time, with NaN for missing values.
    Those without negative values may be omitted. A column is signed by its name, or, if there is no
    `weight`, by values like those of ratings or correlations. Raises the error of `make_error`
    unless the only candidate is a column that is signed by its name.
    """
    negative = {name: values for name, values in columns.items() if (values < 0).any()}
    if weight in negative:
        return weight
    candidates = list(filter(is_signed_name, negative))
    if weight is None and len(candidates) == 1:
        return candidates[0]
    if weight is None and not candidates:
        candidates = [name for name, values in negative.items() if _is_rating_scale(name, values)]
    if not candidates:
        return weight
    interpretations: dict[str, dict[str, object]] = {
        f"{_format_key(name)} holds signed weights": {"weight": name} for name in candidates[:4]
    }
    interpretations["every edge is positive"] = {"weight": weight or False}
    raise make_error(
        f"{_format_key(candidates[0])} has negative values, so the edges could be signed.",
        interpretations,
    )


def _format_key(key: str) -> str:
    return f"column {key}" if key.isdecimal() else repr(key)


def _is_rating_scale(column_name: str, values: np.ndarray) -> bool:
    if any(map(_UNRELATED_WORD.fullmatch, headers.split_words(column_name))):
        return False
    values = values[~np.isnan(values)]
    magnitude = np.abs(values).max()
    if magnitude <= 1 or magnitude > MAX_RATING:
        return bool(magnitude <= 1)
    return bool((2 * values % 1 == 0).all()) and len(np.unique(values)) <= MAX_RATING_LEVELS
