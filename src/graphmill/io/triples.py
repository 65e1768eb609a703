"""`read_triples`: read `Triples` from files or data frames."""

from collections import Counter
from functools import partial
from itertools import combinations

import numpy as np
import pyarrow.compute as pc

from graphmill.core.atomic import PathLike
from graphmill.core.errors import InputError
from graphmill.core.messages import Option
from graphmill.data.names import Names
from graphmill.data.triples import TEST, TRAIN, VALID, Triples, find_unique_rows
from graphmill.io.formats import MATLAB, SIF, InputSource, open_source
from graphmill.io.inference import headers
from graphmill.io.inference.edge_columns import MAX_COMPARED_COLUMNS, ColumnSample, resolve_columns
from graphmill.io.inference.header_layout import has_header_row, infer_header_layout, is_row_index
from graphmill.io.inference.layout import validate_row_widths
from graphmill.io.inference.missing_endpoints import validate_name_cells
from graphmill.io.options import ReadOptions
from graphmill.io.parsing import cells
from graphmill.io.parsing.arrays import to_string_column
from graphmill.io.parsing.files import InputFile
from graphmill.io.parsing.numbering import factorize_names
from graphmill.io.spelling import describe_near_duplicates, merge_equivalent_names
from graphmill.io.table import TextTable
lazy from graphmill.io.formats.lists import read_sif_triples
lazy from graphmill.io.formats.matrices import read_tensor

ROLES = ("head", "relation", "tail")
_SUPPORTED_OPTIONS = {
    "header",
    "separator",
    "quotes",
    "comments",
    "encoding",
    "sheet",
    "columns",
    "match_names",
    "missing",
}


def read_triples(
    source: object,
    valid: object = None,
    test: object = None,
    entity_labels: PathLike | None = None,
    relation_labels: PathLike | None = None,
    **options: object,
) -> Triples:
    """Read rows of head, relation and tail.

    Parameters
    ----------
    source : path or DataFrame
        The training triples. A triple that repeats within a file is kept once.
    valid, test : path or DataFrame, optional
        The other parts, if the data comes split.
    entity_labels, relation_labels : path, optional
        A file of two columns: the name of an entity or a relation, and the text to show for it.
    **options
        Those of `ReadOptions` that concern a table, such as `columns=[1, 3, 2]`.

    Examples
    --------
    >>> import pandas as pd
    >>> read_triples(pd.DataFrame([["Ada", "knows", "Bo"]])).entities.texts.tolist()
    ['Ada', 'Bo']
    """
    read_options = ReadOptions.from_mapping(options)
    read_options.validate_unset(
        sorted(set(ReadOptions.model_fields) - _SUPPORTED_OPTIONS), "the data is triples"
    )
    inputs = {TRAIN: source, VALID: valid, TEST: test}
    sources = {part: open_source(s, read_options) for part, s in inputs.items() if s is not None}
    if sources[TRAIN].format is MATLAB and isinstance(file := sources[TRAIN].content, InputFile):
        reason = f"{file.path} is a tensor, which is read by itself"
        read_options.validate_unset(sorted(_SUPPORTED_OPTIONS - {"encoding"}), reason)
        if len(sources) > 1:
            raise InputError(f"`valid` and `test` do not apply: {reason}.")
        return _add_labels(read_tensor(file), entity_labels, relation_labels, read_options.encoding)
    tables = [_read_triple_table(input_source, read_options) for input_source in sources.values()]
    # The parts of one data set have one layout, which the largest shows best.
    columns = [_infer_triple_columns(tables[0], read_options)]
    for table in tables[1:]:
        has_same_width = len(table.columns) == len(tables[0].columns)
        has_same_header = has_same_width and table.header == tables[0].header
        columns.append(
            columns[0] if has_same_header else _infer_triple_columns(table, read_options)
        )
    heads, relation_columns, tails = (
        [
            table.require_column(positions[i], role)
            for table, positions in zip(tables, columns, strict=True)
        ]
        for i, role in enumerate(ROLES)
    )
    entities, entity_ids = factorize_names(
        [c for pair in zip(heads, tails, strict=True) for c in pair]
    )
    relations, relation_ids = factorize_names(relation_columns)
    if not sources[TRAIN].format.holds_triples:  # RDF's names are exact by its own rules
        for table, positions in zip(tables, columns, strict=True):
            validate_name_cells(
                table, dict(zip(positions, ROLES, strict=True)), read_options.missing
            )
        entities, entity_ids = merge_equivalent_names(
            entities, entity_ids, read_options.match_names, tables[0].path
        )
        relations, relation_ids = merge_equivalent_names(
            relations, relation_ids, read_options.match_names, tables[0].path
        )
    id_arrays = map(
        np.column_stack, zip(entity_ids[::2], relation_ids, entity_ids[1::2], strict=True)
    )
    parts = [ids[np.sort(find_unique_rows(ids))] for ids in id_arrays]
    part = np.repeat(np.array(list(sources), np.int8), [len(ids) for ids in parts])
    triples = Triples(entities, relations, np.concatenate(parts), part)
    row_count = sum(map(len, tables))
    triples.counts = dict(sum((table.skipped_counts for table in tables), Counter())) | {
        "rows": row_count,
        "repeated_rows": row_count - len(part),
        "entities": len(entities),
        "relations": len(relations),
        "triples": len(part),
    }
    column_names = map(tables[0].format_column_name, columns[0])
    triples.notes = ["Head, relation and tail are in {}, {} and {}.".format(*column_names)]
    triples.notes += describe_near_duplicates(entities, "entities") + describe_near_duplicates(
        relations, "relations"
    )
    return _add_labels(triples, entity_labels, relation_labels, read_options.encoding)


def _add_labels(
    triples: Triples, entity_path: PathLike | None, relation_path: PathLike | None, encoding: str
) -> Triples:
    """Set the labels of `triples` from the files that are given, and return `triples`."""
    if entity_path:
        file = InputFile.read(entity_path, encoding)
        triples.entity_labels = _read_labels(file, triples.entities, "entity")
    if relation_path:
        file = InputFile.read(relation_path, encoding)
        triples.relation_labels = _read_labels(file, triples.relations, "relation")
    return triples


def _read_labels(file: InputFile, names: Names, noun: str) -> list[str]:
    """Return the label of each of `names`, or "", with underscores replaced by spaces."""
    # Such files come with free text, where an unclosed quotation mark would consume later names.
    quotes = False if b"\t" in file.content[:1000] else None
    rows = cells.read_delimited(
        file, ReadOptions.from_mapping({"quotes": quotes, "comments": False})
    ).iter_nonempty_cells()
    labels_by_name = {row[0]: " ".join(row[1:]).replace("_", " ") for row in rows}
    labels = [labels_by_name.get(name, "") for name in names.texts]
    if not any(labels):
        raise InputError(
            f"{file.path}: no row has the name of a known {noun}, such as {names[0]!r}, followed "
            "by its label."
        )
    return labels


def _read_triple_table(source: InputSource, options: ReadOptions) -> TextTable:
    """Return the data rows of `source`, which must have at least three columns."""
    if source.format is SIF and isinstance(source.content, InputFile):
        table = read_sif_triples(source.content, options)
    else:
        table = source.read_table(options)
    if _is_openke(table):
        return _resolve_openke_ids(table, options.encoding)
    header_layout = infer_header_layout(
        table, options.header, partial(has_header_row, name_column_count=3)
    )
    table = header_layout.extract_body(table)
    if len(table) == 0:
        raise InputError(f"{table.path}: there are no triples below the header.")
    if len(table.columns) < 3:
        raise table.make_error(0, "a triple needs three cells: head, relation and tail.")
    if not options.columns:
        validate_row_widths(
            table, t"or set {Option('columns')} to the three to use", min_column_count=3
        )
    return table


def _is_openke(table: TextTable) -> bool:
    """Return whether `table` has OpenKE's count line, then rows of head, tail and relation ids."""
    if len(table) < 2 or len(table.columns) != 3 or table.header:
        return False
    count, *rest = table.get_row(0)
    return (
        count.isdecimal() and not any(rest) and all(cell.isdecimal() for cell in table.get_row(1))
    )


def _resolve_openke_ids(table: TextTable, encoding: str) -> TextTable:
    """Return the rows with names for ids, if entity2id.txt and relation2id.txt are siblings."""
    if (count := table.get_row(0)[0]) != str(len(table) - 1):
        reason = f"this OpenKE file declares {count} triples but has {len(table) - 1}."
        raise table.make_error(0, reason)
    table = table.drop_leading_rows(1)
    table.header = ["head", "tail", "relation"]
    for column, file_name in enumerate(["entity2id.txt", "entity2id.txt", "relation2id.txt"]):
        if not (path := table.path.with_name(file_name)).exists():
            continue
        lines = InputFile.read(path, encoding).decode_text().split("\n")
        entries = (line.strip().rsplit(None, 1) for line in lines)
        names = {entry[1]: entry[0] for entry in entries if len(entry) == 2}
        ids = table.get_strings(column)
        for row, cell in enumerate(ids):
            if cell not in names:
                raise table.make_error(row, f"{file_name} has no id {cell!r}.")
        table.columns[column] = to_string_column([names[cell] for cell in ids])
    return table


def _infer_triple_columns(table: TextTable, options: ReadOptions) -> list[int]:
    """Return the head, relation and tail positions. Raise `AmbiguousFileError` if unclear."""
    if options.columns:
        return resolve_columns(table, options.columns, ROLES)
    heads, relations, tails = (headers.find_by_role(table.header, role) for role in ROLES)
    # Gephi's Type is the direction.
    relations = [
        c
        for c in relations
        if not {"directed", "undirected"} & {table.sample_strings(c)[0].lower()}
    ]
    if heads and relations and tails:
        relations.sort(
            key=lambda column: (
                headers.normalize_name(table.get_column_name(column)) in ("type", "label")
            )
        )
        return [heads[0], relations[0], tails[0]]
    columns = list(range(len(table.columns)))
    if len(columns) > 3 and (
        is_row_index(table.sample_strings(0)) or (table.header and not table.header[0])
    ):
        del columns[0]
    if len(columns) == 4 and set(table.sample_strings(columns[3])) == {"."}:
        del columns[3]
    if heads and tails and len(others := sorted(set(columns) - {heads[0], tails[0]})) == 1:
        return [heads[0], others[0], tails[0]]
    if len(columns) > 3:
        reason = (
            "there are more than three columns. The others are ignored: every row is a true triple."
        )
    elif _is_relation_misplaced(table, columns):
        reason = "the columns may not be in the order head, relation, tail."
    else:
        return columns
    interpretations = {
        "head, relation and tail are {}, {} and {}".format(*map(table.format_column_name, order)): {
            "columns": list(map(table.get_column_key, order))
        }
        for order in _list_column_orders(table, columns)
    }
    raise table.make_ambiguity_error(reason, interpretations)


def _list_column_orders(table: TextTable, columns: list[int]) -> list[tuple[int, int, int]]:
    """Return likely (head, relation, tail) positions, first those whose entities overlap."""
    samples = [ColumnSample.from_table(table, column) for column in columns[:MAX_COMPARED_COLUMNS]]
    text_first = sorted(
        samples, key=lambda column: (column.cell_type != "text", not column.can_hold_names)
    )
    first, second, third = sorted(column.position for column in text_first[:3])
    orders = [(first, second, third), (first, third, second), (second, first, third)]
    head, tail = max(combinations(samples, 2), key=lambda pair: pair[0].compute_jaccard(pair[1]))
    if head.compute_jaccard(tail) and head.can_hold_names and tail.can_hold_names:
        relations = [c for c in text_first if c not in (head, tail) and c.can_hold_names]
        orders[:0] = [(head.position, c.position, tail.position) for c in relations[:3]]
    return list(dict.fromkeys(orders))


def _is_relation_misplaced(table: TextTable, columns: list[int]) -> bool:
    """Return whether the middle column looks like entities instead of relations.

    Heads and tails share names, and have more distinct values than relations.
    """
    first, second, third = (set(pc.unique(table.columns[i]).to_pylist()) for i in columns)
    if all(name.isdecimal() for name in second | third):
        return len(second) > 2 * min(len(first), len(third))
    for other, last in ((first, third), (third, first)):
        if len(second) > len(last) and len(other & second) > len(first & third):
            return True
    return len(second) > 2 * len(third) and not first & third
