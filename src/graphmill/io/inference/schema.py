"""Select a table's layout: infer one, validate it, and fall back on the only plausible other."""

from graphmill.core.errors import InputError
from graphmill.core.messages import Option
from graphmill.io.ambiguity import AmbiguousFileError, Interpretations
from graphmill.io.inference.layout import TableLayout, infer_layout, is_plausible_adjacency_list
from graphmill.io.inference.validation import (
    find_endpoint_violation,
    sample_by_role,
    validate_layout,
)
from graphmill.io.options import ReadOptions
from graphmill.io.table import TextTable

# A few empty endpoints are errors to report, and do not rule out the columns.
MAX_EMPTY_FRACTION = 0.1


def select_layout(
    table: TextTable, options: ReadOptions
) -> tuple[TableLayout, ReadOptions, list[str]]:
    """Return a layout that passes validation, the options that give it, and notes on the choice.

    Raises `AmbiguousFileError`, with only the plausible interpretations, if there are several.
    """
    try:
        layout = infer_layout(table, options)
    except AmbiguousFileError as error:
        plausible = _select_plausible(table, options, error.interpretations)
        if len(plausible) == 1 < len(error.interpretations):
            (overrides,) = plausible.values()
            return select_layout(table, options.apply_overrides(overrides))
        first_overrides = next(iter(error.interpretations.values()))
        if plausible or "columns" not in first_overrides:
            interpretations = _select_readable(table, options, plausible or error.interpretations)
            raise AmbiguousFileError(error.reason, interpretations) from None
        # No offered pair of columns passes, so validation looks for others.
        layout = infer_layout(table, options.apply_overrides(first_overrides))
    violation = validate_layout(table, layout, options)
    if violation is None:
        return layout, options, []
    plausible = _select_plausible(table, options, violation.alternatives)
    if len(plausible) == 1:
        ((description, overrides),) = plausible.items()
        layout, options, notes = select_layout(table, options.apply_overrides(overrides))
        return layout, options, [f"Since {violation.reason}, {description}.", *notes]
    body, reason = layout.header_layout.extract_body(table), f"{violation.reason}."
    if plausible:
        raise body.make_ambiguity_error(reason, _select_readable(table, options, plausible))
    raise body.make_error(
        0,
        t"{reason} If this is a table of nodes, give it as {Option('labels')} or "
        t"{Option('features')}. If it holds edges, name their endpoints with {Option('columns')}.",
    )


def _select_plausible(
    table: TextTable, options: ReadOptions, interpretations: Interpretations
) -> Interpretations:
    return {
        description: overrides
        for description, overrides in interpretations.items()
        if _is_plausible(
            table, options.apply_overrides(overrides), is_endpoint_choice="columns" in overrides
        )
    }


def _select_readable(
    table: TextTable, options: ReadOptions, interpretations: Interpretations
) -> Interpretations:
    """Return the interpretations that lead to a graph, or all if none does.

    The caller raises even if one is left, since the others may fail on an error in the file.
    """
    readable = {
        description: overrides
        for description, overrides in interpretations.items()
        if _is_readable(table, options.apply_overrides(overrides))
    }
    return readable or interpretations


def _is_readable(table: TextTable, options: ReadOptions, max_depth: int = 2) -> bool:
    """Return whether `options` lead to a valid layout within `max_depth` further ambiguities.

    Ambiguities beyond that depth count as readable.
    """

    def has_readable(interpretations: Interpretations) -> bool:
        candidates = (
            _select_plausible(table, options, interpretations).values() if max_depth else ()
        )
        return not max_depth or any(
            _is_readable(table, options.apply_overrides(overrides), max_depth - 1)
            for overrides in candidates
        )

    try:
        layout = infer_layout(table, options)
    except AmbiguousFileError as error:
        return has_readable(error.interpretations)
    except InputError:
        return False
    if violation := validate_layout(table, layout, options):
        return has_readable(violation.alternatives)
    if layout.form != "edges" or layout.roots:
        return True
    samples = map(layout.header_layout.extract_body(table).sample_strings, layout.endpoints)
    return all(cells.count("") <= MAX_EMPTY_FRACTION * len(cells) for cells in samples)


def _is_plausible(table: TextTable, options: ReadOptions, is_endpoint_choice: bool) -> bool:
    """Return whether `options` give a plausible layout. A further ambiguity counts as plausible."""
    if is_endpoint_choice:  # an ambiguity in other columns must not hide a violation in these
        options = options.apply_overrides({"weight": False, "time": False, "bipartite": False})
    try:
        layout = infer_layout(table, options)
    except AmbiguousFileError:
        return True
    except InputError:
        return False
    body = layout.header_layout.extract_body(table).clear_column(layout.period)
    if layout.form == "adjacency list":
        return is_plausible_adjacency_list(body)
    if layout.form == "matrix":
        row_names = body.sample_strings(0)
        return not layout.name_column_count or len(set(row_names)) == len(row_names)
    if not is_endpoint_choice or len(body.columns) < 3:
        return True
    return not find_endpoint_violation(body, *sample_by_role(body, layout.endpoints))
