"""Command-line settings as the keyword arguments of the library."""

import yaml

from graphmill.core.errors import InputError

# These reading options are text, whatever YAML would make of `,`, `no` or `a: b`.
_TEXT_OPTIONS = ("separator", "decimal", "sheet", "labels_sheet", "encoding")
_COLUMN_OPTIONS = ("weight", "time", "label_column", "value_column", "node_column")


def parse_assignments(assignments: list[str] | None) -> dict[str, object]:
    """Return NAME=VALUE `assignments` as a dict, with each value parsed as YAML."""
    return {name: _parse_value(name, text) for name, text in _split_assignments(assignments)}


def parse_read_options(
    assignments: list[str] | None, triples: bool = False, **flags: object
) -> dict[str, object]:
    """Return the reader's options from the `--read` assignments and the other `flags`.

    A flag that is None or False is not set.
    """
    options: dict[str, object] = {}
    for name, text in _split_assignments(assignments):
        if name in _TEXT_OPTIONS:
            options[name] = text.replace("\\t", "\t")
        elif name in _COLUMN_OPTIONS and text.lower() != "false":
            options[name] = text
        else:
            options[name] = _parse_value(name, text)
    for name, value in flags.items():
        if value is None or value is False:
            continue
        if triples:
            raise InputError(f"--{name.replace('_', '-')} and --triples are mutually exclusive.")
        if name in options:
            raise InputError(f"Give {name} once: by --{name.replace('_', '-')}, or by --read.")
        options[name] = value
    return options


def _split_assignments(assignments: list[str] | None) -> list[tuple[str, str]]:
    pairs = []
    for assignment in assignments or []:
        name, equals, text = assignment.partition("=")
        if not equals:
            raise InputError(f"{assignment!r} should have the form NAME=VALUE.")
        pairs.append((name.replace("-", "_"), text))
    return pairs


def _parse_value(name: str, text: str) -> object:
    try:
        return yaml.safe_load(text)
    except yaml.YAMLError:
        raise InputError(f"The value in {name}={text} cannot be read.") from None
