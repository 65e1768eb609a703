"""Detection of a text file's delimiter, column count and quoting errors."""

import re
from collections import Counter

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphmill.io.table import MAX_COLUMNS, is_number

WHITESPACE = " "
# The comma is last because it is the likeliest to be part of a name or a number.
DELIMITERS = ("\t", ";", "|", ",")
SAMPLE_BYTES = 1 << 20
SAMPLE_LINES = 200
MAX_PREAMBLE_LINES = 8

_QUOTED = '"[^"]*(?:""[^"]*)*"'
_ENDS_IN_DECIMAL_COMMA = re.compile(r"[^,;|\s]+ +[^,;|\s]+( +[+-]?\d+(,\d+)?)+")


def detect_delimiter(content: bytes) -> str:
    """Return the delimiter that splits the most lines, or `WHITESPACE` if none splits half."""
    lines = [line for line in _sample_lines(content, quoting=True) if line.strip(" \t,;|")]
    body = lines[min(MAX_PREAMBLE_LINES, len(lines) // 2) :]
    if all(_ENDS_IN_DECIMAL_COMMA.fullmatch(line.strip()) for line in body):
        return WHITESPACE

    def count_delimited_lines(delimiter: str) -> tuple[int, int]:
        return sum(delimiter in line for line in body), sum(delimiter in line for line in lines)

    best = max(DELIMITERS, key=count_delimited_lines)
    if 2 * count_delimited_lines(best)[0] < len(body):
        has_colons = all("::" in line and len(line.split()) == 1 for line in body)
        return "::" if has_colons else WHITESPACE
    is_partial = count_delimited_lines(best)[0] < len(body) and best != "\t"
    if is_partial and len({len(line.split()) for line in lines}) == 1 and len(lines[0].split()) > 1:
        return WHITESPACE  # `best` is part of some names
    if best == "\t" and _has_mixed_whitespace(lines):
        return WHITESPACE
    return best


def _has_mixed_whitespace(lines: list[str]) -> bool:
    """Return whether `lines` mix tab and space delimiters, or are aligned with several tabs."""
    words = [line.split() for line in lines]
    if all(is_number(word) for row in words for word in row):
        first_cells = (cell for line in lines for cell in line.split("\t")[:2])
        if any(" " in cell.strip() for cell in first_cells):
            return True
    is_uneven = any("\t" not in line.strip() or "\t\t" in line.strip() for line in lines)
    return is_uneven and len(set(map(len, words))) == 1


def detect_column_count(content: bytes, delimiter: str, quoting: bool) -> int:
    """Return the most common number of cells in the sampled lines."""
    width_counts = Counter(line.count(delimiter) + 1 for line in _sample_lines(content, quoting))
    return max(
        width_counts, key=lambda width: (width_counts[width], width <= MAX_COLUMNS), default=1
    )


def _sample_lines(content: bytes, quoting: bool) -> list[str]:
    """Return up to `SAMPLE_LINES` non-comment lines, with quoted cells emptied if `quoting`."""
    lines = content[:SAMPLE_BYTES].decode(errors="ignore").split("\n", 10 * SAMPLE_LINES)
    lines = [line for line in lines[: 10 * SAMPLE_LINES] if line]
    uncommented = [line for line in lines if not line.lstrip().startswith(("#", "%"))]
    sample = (uncommented or lines)[:SAMPLE_LINES]
    return [re.sub('"[^"]*"', '""', line) for line in sample] if quoting else sample


def find_unclosed_quote_line(content: bytes, delimiter: str) -> int | None:
    """Return the 1-based line of the first cell with an unclosed opening quote, or None.

    Arrow would silently extend such a cell to the next quote in the file.
    """
    if delimiter == WHITESPACE:
        cell_pattern, terminator = rf'{_QUOTED}|[^" \t\n][^ \t\n]*|', r"[ \t\n]"
    else:
        escaped_delimiter = f"\\x{ord(delimiter):02x}"
        cell_pattern, terminator = (
            rf' *(?:{_QUOTED} *|[^" {escaped_delimiter}\n][^{escaped_delimiter}\n]*|)',
            rf"[{escaped_delimiter}\n]",
        )
    valid_prefix = rf"\A(?:(?:{cell_pattern}){terminator})*"
    buffers = pa.py_buffer(np.array([0, len(content) + 1])), pa.py_buffer(content + b"\n")
    text = pa.Array.from_buffers(pa.large_binary(), 1, [None, *buffers])
    if pc.match_substring_regex(text, valid_prefix + r"\z")[0].as_py():
        return None
    remainder = pc.replace_substring_regex(text, valid_prefix, "", max_replacements=1)
    return content.count(b"\n", 0, len(content) + 1 - pc.binary_length(remainder)[0].as_py()) + 1


def strip_padding(content: bytes, delimiter: str, quoting: bool) -> bytes:
    """Remove spaces before opening quotes or, for `WHITESPACE`, collapse unquoted whitespace."""
    if delimiter != WHITESPACE:
        if not quoting or b' "' not in content:
            return content
        padded = rf"(?<![^\x{ord(delimiter):02x}\n]) *({_QUOTED})"
        return b"".join(re.split(padded.encode(), content))
    is_whitespace = np.frombuffer(content, np.uint8) <= ord(" ")
    is_padded = (
        is_whitespace[0] or content.endswith(b" ") or (is_whitespace[1:] & is_whitespace[:-1]).any()
    )
    if not is_padded and b"\t" not in content:
        return content
    pieces = re.split(rf"(?<![^ \t\n])({_QUOTED})".encode(), content) if quoting else [content]
    pieces[::2] = map(_collapse_whitespace, pieces[::2])
    return b"".join(pieces).strip(b" ")


def _collapse_whitespace(text: bytes) -> bytes:
    text = text.replace(b"\t", b" ")
    while b"  " in text:
        text = text.replace(b"  ", b" ")
    return text.replace(b" \n", b"\n").replace(b"\n ", b"\n")
