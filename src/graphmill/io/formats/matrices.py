"""Graphs and tensors as matrices: in memory, and in Matrix Market, MATLAB and NumPy files."""

import io
import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
from scipy import io as scipy_io
from scipy import sparse

from graphmill.core.errors import InputError
from graphmill.core.messages import Message, Option
from graphmill.data.features import Features
from graphmill.data.graph import Graph, Labels, LabelSplit
from graphmill.data.names import Names
from graphmill.data.triples import TRAIN, UNKNOWN, Triples
from graphmill.io.ambiguity import AmbiguousFileError
from graphmill.io.cleaning import is_symmetric_matrix
from graphmill.io.edges import build_bipartite_graph
from graphmill.io.formats import ParsedGraph
from graphmill.io.formats.records import MAX_UNUSED_HEADER_NODES, as_text, validate_declared_nodes
from graphmill.io.options import ReadOptions
from graphmill.io.parsing.files import ZIP_ERRORS, InputFile, validate_unpacked_size

type Matrix = np.ndarray | sparse.sparray
SIDES = ("row", "column")
TRIANGULAR_NOTE = Message(
    t"Only one triangle is filled, so it is undirected. If not, set {Option('directed', True)}."
)


def from_matrix(
    matrix: Matrix,
    origin: str,
    options: ReadOptions,
    sides: tuple[str, str] | None,
    row_names: list[str] | None = None,
    column_names: list[str] | None = None,
    first_index: int = 0,
    is_triangle_undirected: bool = False,
) -> Graph:
    """Build a graph from an adjacency matrix, or from an incidence matrix if `sides` is given.

    An adjacency matrix is directed unless it is symmetric, or is triangular and
    `is_triangle_undirected`: authors of tables often fill only one triangle. Without `row_names` or
    `column_names`, nodes are numbered from `first_index`.
    """
    if options.weight:
        options.validate_unset(["weight"], f"{origin} is a matrix, whose entries are the weights")
    entries = sparse.coo_array(matrix, dtype=np.float64, copy=True)
    validate_declared_nodes(origin, max(entries.shape), entries.nnz)
    entries.sum_duplicates()
    entries.eliminate_zeros()

    def build_names(labels: list[str] | None, count: int) -> Names:
        return Names(labels or map(str, range(first_index, first_index + count)))

    is_symmetric = not sides and is_symmetric_matrix(entries)
    if is_symmetric and not options.directed:
        entries = sparse.triu(entries, format="coo")
    endpoints = entries.row.astype(np.int32), entries.col.astype(np.int32)
    if sides:
        row_nodes, column_nodes = (
            build_names(row_names, entries.shape[0]),
            build_names(column_names, entries.shape[1]),
        )
        graph = build_bipartite_graph(row_nodes, column_nodes, *endpoints, sides)
        graph.notes.insert(
            0, "It is an incidence matrix: its rows and columns are different nodes."
        )
    elif is_triangle_undirected and not is_symmetric and _is_triangular(entries):
        graph = Graph(build_names(row_names, entries.shape[0]), *endpoints)
        graph.notes += ["It is an adjacency matrix.", TRIANGULAR_NOTE]
    else:
        graph = Graph(
            build_names(row_names, entries.shape[0]), *endpoints, directed=not is_symmetric
        )
        symmetry = "symmetric" if is_symmetric else "not symmetric"
        graph.notes.append(f"It is an adjacency matrix, and {symmetry}.")
    if (entries.data != 1).any():
        graph.weight, graph.attributes["weight"] = "weight", entries.data
    return graph


def _is_triangular(entries: sparse.coo_array) -> bool:
    return bool((entries.row <= entries.col).all() or (entries.row >= entries.col).all())


def _from_unlabeled_matrix(
    matrix: Matrix, origin: str, options: ReadOptions, first_index: int = 0
) -> Graph:
    """Validate `matrix` and build its graph: bipartite if it is not square or `options` say so."""
    if matrix.ndim != 2 or matrix.dtype.kind not in "biuf":
        raise InputError(f"{origin}: a matrix has two dimensions, and holds real numbers.")
    is_square = matrix.shape[0] == matrix.shape[1]
    if not is_square and options.bipartite is False:
        raise InputError(f"{origin}: an adjacency matrix is square, and this is {matrix.shape}.")
    if not is_square and not options.bipartite and not sparse.issparse(matrix):
        raise AmbiguousFileError(
            f"{origin}: an adjacency matrix is square, and this is {matrix.shape}. If its rows "
            "are edges, give them as a table.",
            {"its rows and columns are two kinds of node": {"bipartite": True}},
        )
    sides = SIDES if options.bipartite or not is_square else None
    options.validate_unset(["time", "period"], f"{origin} is a matrix")
    return from_matrix(matrix, origin, options, sides, first_index=first_index)


@contextmanager
def _translate_read_errors(origin: object, format_name: str) -> Iterator[None]:
    """Convert the many exceptions that SciPy and NumPy raise for a corrupt file to `InputError`."""
    error_types = (ValueError, TypeError, LookupError, OSError, ArithmeticError, AttributeError)
    try:
        yield
    except InputError:
        raise
    except (*error_types, *ZIP_ERRORS, MemoryError, scipy_io.matlab.MatReadError) as error:
        raise InputError(f"{origin}: not {format_name} that can be read: {error}") from None


def from_object(matrix: object, options: ReadOptions) -> ParsedGraph:
    origin = f"The {type(matrix).__name__}"
    with _translate_read_errors(origin, "a graph"):
        array = matrix if sparse.issparse(matrix) else np.asarray(matrix)
        return ParsedGraph(_from_unlabeled_matrix(array, origin, options))


def read_matrix_market(file: InputFile, options: ReadOptions) -> ParsedGraph:
    # Network Repository's files open with one % where the format has two.
    content = b"%%" + file.to_utf8().lstrip(b"% \n") + b"\n"
    with _translate_read_errors(file.path, "a Matrix Market file"):
        row_count, column_count, entry_count, _, field, symmetry = scipy_io.mminfo(
            io.BytesIO(content)
        )
        validate_declared_nodes(
            str(file.path),
            max(row_count, column_count),
            min(entry_count, len(content)),
            MAX_UNUSED_HEADER_NODES,
        )
        if entry_count > len(content):
            raise file.make_error(f"declares {entry_count:,} entries, more than it holds.")
        if b"\0" in content or (symmetry != "general" and row_count != column_count):
            raise file.make_error("the matrix does not match its header line.")
        matrix = scipy_io.mmread(io.BytesIO(content), spmatrix=False)
        matrix = sparse.coo_array(matrix)
        if symmetry != "general" and matrix.tocsr().nnz < matrix.nnz:
            if field != "pattern":
                raise file.make_error("is declared symmetric, but lists some entries twice.")
            matrix = matrix.tocsr().astype(bool)
        return ParsedGraph(_from_unlabeled_matrix(matrix, str(file.path), options, first_index=1))


def read_mat(file: InputFile, options: ReadOptions) -> ParsedGraph:
    """Read the single square matrix as the graph, and labels and features by conventional names."""
    with _translate_read_errors(file.path, "a MATLAB file"):
        matrices = {
            name.lower(): value
            for name, value in _load_variables(file).items()
            if value.ndim == 2 and value.dtype.kind in "biuf"
        }
        candidates = [
            name for name, value in matrices.items() if value.shape[0] == value.shape[1] > 1
        ]
        if len(candidates) != 1:
            conventional = [name for name in matrices if name in ("network", "net", "a", "adj")]
            candidates = (
                conventional
                or candidates
                or [name for name in matrices if min(matrices[name].shape) > 1]
            )
        if len(candidates) != 1:
            raise file.make_error(
                f"needs one matrix that could be a graph, and has {len(candidates)}."
            )
        graph = _from_unlabeled_matrix(matrices.pop(candidates[0]), str(file.path), options)
        for name, value in matrices.items():
            value = value.T if value.shape[0] == 1 else value
            if value.shape[0] != len(graph.names):
                continue
            if name in ("group", "label", "labels", "gnd"):
                graph.labels = _build_labels(value)
            elif name in ("attributes", "features", "attrb", "x"):
                graph.features = Features.from_matrix(value)
    return ParsedGraph(graph)


def _build_labels(values: Matrix) -> Labels:
    """Convert a vector of classes (NaN if unlabeled) or a (nodes, classes) indicator matrix."""
    if values.ndim == 2 and values.shape[1] > 1:
        return Labels(Names.from_count(values.shape[1]), np.column_stack(values.nonzero()))
    values = (values if isinstance(values, np.ndarray) else values.toarray()).ravel()
    labeled = np.flatnonzero(values == values)  # NaN is unequal to itself
    classes, ids = np.unique(values[labeled], return_inverse=True)
    return Labels(Names(map(as_text, classes.tolist())), np.column_stack([labeled, ids]))


def read_npz(file: InputFile, options: ReadOptions) -> ParsedGraph:
    """Read SciPy's saved sparse matrix, or arrays named as Platonov et al. (2023) name them."""
    with _translate_read_errors(file.path, "a NumPy archive"):
        file.open_archive().close()
        with np.load(io.BytesIO(file.content), allow_pickle=False) as archive:
            if "format" in archive:
                matrix = sparse.load_npz(io.BytesIO(file.content))
                return ParsedGraph(
                    _from_unlabeled_matrix(_validate_indices(matrix), str(file.path), options)
                )
            if "edges" not in archive:
                raise file.make_error("holds neither a SciPy sparse matrix nor an array `edges`.")
            arrays = dict(archive)
        edges = arrays["edges"]
        if edges.shape[1:] != (2,) or edges.dtype.kind not in "iu" or edges.min() < 0:
            raise file.make_error("`edges` must be (n, 2) node ids.")
        options.validate_unset(["bipartite", "time"], f"{file.path} holds only the ids of edges")
        sizes = {len(arrays[name]) for name in ("node_labels", "node_features") if name in arrays}
        node_count = max([int(edges.max()) + 1, *sizes])
        validate_declared_nodes(str(file.path), node_count, len(edges))
        graph = Graph(Names.from_count(node_count), *np.ascontiguousarray(edges.T, np.int32))
        for name in ("node_labels", "node_features"):
            if name in arrays and len(arrays[name]) != node_count:
                raise file.make_error(f"`{name}` needs a row for each of the {node_count:,} nodes.")
        if "node_labels" in arrays:
            graph.labels = replace(
                _build_labels(arrays["node_labels"]), splits=_build_splits(arrays)
            )
        if "node_features" in arrays:
            graph.features = Features.from_matrix(arrays["node_features"])
    return ParsedGraph(graph)


def _build_splits(arrays: dict[str, np.ndarray]) -> list[LabelSplit]:
    """Return a split for each row of the train, validation and test masks, or [] without them."""
    names = ("train_masks", "val_masks", "test_masks")
    if not all(name in arrays for name in names):
        return []
    masks = [np.atleast_2d(arrays[name]) for name in names]
    return [LabelSplit(*map(np.flatnonzero, parts)) for parts in zip(*masks, strict=True)]


def _validate_indices(matrix: Matrix) -> Matrix:
    """Return `matrix` after checking its sparse indices; SciPy would read out of bounds."""
    if hasattr(matrix, "check_format"):
        matrix.check_format(full_check=True)
    return matrix


def read_tensor(file: InputFile) -> Triples:
    """Read a MATLAB array (entities, entities, relations) of 0, 1 and NaN for unknown."""
    with _translate_read_errors(file.path, "a MATLAB file"):
        variables = _load_variables(file)
        tensors = [value for value in variables.values() if value.ndim == 3]
        if len(tensors) != 1 or tensors[0].shape[0] != tensors[0].shape[1]:
            raise file.make_error("needs one array of entities × entities × relations.")
        tensor = tensors[0].astype(float).transpose(0, 2, 1)
    invalid = tensor[~np.isin(tensor, (0, 1)) & ~np.isnan(tensor)]
    if len(invalid):
        raise file.make_error(
            f"has the entry {invalid[0]:g}. A triple is 1 if true, 0 if false, else NaN."
        )
    triple_ids = np.argwhere(tensor != 0).astype(np.int32)
    part = np.where(np.isnan(tensor[tensor != 0]), UNKNOWN, TRAIN).astype(np.int8)
    entities, relations = (_find_names(variables, size) for size in tensor.shape[:2])
    unknown_count = int(np.count_nonzero(part == UNKNOWN))
    counts = {"entities": len(entities), "relations": len(relations)}
    counts |= {"triples": len(triple_ids) - unknown_count, "unknown_entries": unknown_count}
    return Triples(entities, relations, triple_ids, part, counts=counts)


def _load_variables(file: InputFile) -> dict[str, Matrix]:
    """Return the MATLAB variables, with structs (as in SuiteSparse) flattened into their fields."""
    shapes = scipy_io.whosmat(io.BytesIO(file.content))
    dense_sizes = (
        math.prod(shape)
        for _, shape, matlab_class in shapes
        if matlab_class not in ("sparse", "logical")
    )
    validate_unpacked_size(file.path, 8 * sum(dense_sizes))
    variables: dict[str, Matrix] = {}
    for name, value in scipy_io.loadmat(io.BytesIO(file.content), spmatrix=False).items():
        if name.startswith("__"):
            continue
        if value.dtype.names and value.size == 1:
            variables |= {
                field: _validate_indices(value[field].item()) for field in value.dtype.names
            }
        else:
            variables[name] = _validate_indices(value)
    return variables


def _find_names(variables: dict[str, Matrix], count: int) -> Names:
    """Return the first cell array of `count` distinct strings, or else numbered names."""
    for value in variables.values():
        if value.dtype == object and value.size == count:
            strings = ["".join(map(str, np.ravel(cell))) for cell in value.ravel()]
            if len(set(strings)) == count:
                return Names(strings)
    return Names.from_count(count)
