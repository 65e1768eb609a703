"""Format detection for files and objects. Each format has an entry in `FORMATS`."""

import os
import re
from dataclasses import dataclass
from pathlib import Path
from pkgutil import resolve_name
from typing import NamedTuple

from graphmill.core.errors import InputError
from graphmill.data.graph import Graph
from graphmill.io.options import ReadOptions
from graphmill.io.parsing.files import InputFile
from graphmill.io.table import TextTable


class ParsedGraph(NamedTuple):
    """A graph and its node attributes: row i of `attributes` describes node i."""

    graph: Graph
    attributes: TextTable | None = None


@dataclass(frozen=True)
class InputFormat:
    """An input format, its detection rules and its reader.

    `reader` is the lazily imported `module:function` that takes an `InputFile` and `ReadOptions`,
    and returns a `TextTable` or a `ParsedGraph`. Without one, reading raises an error with `name`
    and `advice`. The regex `signature` must match at the first non-comment line, in linear time.
    """

    name: str
    reader: str | None = None
    suffixes: str = ""
    signature: str | None = None
    holds_triples: bool = False
    advice: str = "Save it as a table of edges, or as GraphML."


def _build_xml_signature(root: str) -> str:
    """Return a regex for an XML document whose root element is `root`, in any namespace."""
    return rf"(<[?!][^>]*>[^<]*)*<(\w+:)?{root}\b"


TEXT = InputFormat("delimited text", "graphmill.io.parsing.cells:read_delimited")
WORKBOOK = InputFormat(
    "a workbook", "graphmill.io.formats.workbook:read_workbook", ".xlsx .xlsm .xlsb .xls .ods"
)
MATLAB = InputFormat("MATLAB", "graphmill.io.formats.matrices:read_mat", ".mat", r"MATLAB \d")
SIF = InputFormat("SIF", "graphmill.io.formats.lists:read_sif", ".sif")
FORMATS = [
    InputFormat(
        "a Git LFS pointer",
        signature="version https://git-lfs",
        advice="Fetch the data itself with `git lfs pull`.",
    ),
    InputFormat(
        "a web page",
        signature=r"(<\?xml[^>]*>\s*)?<(!doctype html|html)",
        advice="Did a download fail?",
    ),
    WORKBOOK,
    MATLAB,
    SIF,
    InputFormat("Parquet", "graphmill.io.formats.frames:read_parquet", ".parquet .pq", "PAR1\x15"),
    InputFormat("a NumPy archive", "graphmill.io.formats.matrices:read_npz", ".npz"),
    InputFormat(
        "Matrix Market",
        "graphmill.io.formats.matrices:read_matrix_market",
        signature=r"[^\n]{0,8}%\s?MatrixMarket",
    ),
    InputFormat(
        "Pajek",
        "graphmill.io.formats.pajek:read_pajek",
        ".paj",
        r"\*(network|vertices|description)\s",
    ),
    InputFormat(
        "GML",
        "graphmill.io.formats.gml:read_gml",
        ".gml",
        r"((creator|version) [^\n]*\n+){0,2}graph\s*\[",
    ),
    InputFormat(
        "GraphML",
        "graphmill.io.formats.markup:read_graphml",
        ".graphml",
        _build_xml_signature("graphml"),
    ),
    InputFormat(
        "GEXF", "graphmill.io.formats.markup:read_gexf", ".gexf", _build_xml_signature("gexf")
    ),
    InputFormat(
        "RDF",
        "graphmill.io.formats.rdf:read_rdf",
        ".nt .nq .ttl .trig .n3 .rdf .owl .jsonld",
        r"@?(prefix \S* *|base )<|(<\w+:[^\s>]*>|_:\S+)[ \t]+<\w+:[^\s>]*>[ \t][^\n]*\.[ \t]*$|"
        + _build_xml_signature("RDF"),
        holds_triples=True,
    ),
    InputFormat(
        "JSON", "graphmill.io.formats.node_link:read_node_link", ".json .cyjs", r'\{\s*"|\[\s*[\[{]'
    ),
    InputFormat(
        "NetworkX's edge list",
        "graphmill.io.formats.lists:read_networkx",
        signature=r"[^\n]{3,500}[ \t,;|]\{(\}[ \t]*$|'[^'\n]*': )",
    ),
    InputFormat("DOT", suffixes=".dot .gv", signature=r"(strict )?(di)?graph\b[^\n{,;]*\n?\{"),
    InputFormat("GDF", suffixes=".gdf", signature="nodedef>"),
    InputFormat("DIMACS", signature=r"(c( [^\n]*)?\n+)*p [a-z]+ +\d+ +\d+[ \t]*$"),
    InputFormat("UCINET's DL", suffixes=".dl", signature=r"dl[\s,]+(n|nr)\s*="),
    InputFormat("LEDA", signature=r"LEDA\.GRAPH"),
    InputFormat("Tulip", suffixes=".tlp", signature=r"\(tlp "),
    InputFormat("Netdraw's VNA", signature=r"\*(node|tie) data"),
    InputFormat("graph6", suffixes=".g6 .s6"),
    InputFormat("LGL", suffixes=".lgl"),
    InputFormat("YAML", suffixes=".yaml .yml"),
    InputFormat("a pickle", suffixes=".pkl .pickle .gpickle .pt"),
    InputFormat("XML of another kind", suffixes=".xml .xgmml .gxl", signature=r"<\?xml"),
    InputFormat("a tar archive", suffixes=".tar .tgz", advice="Unpack the file to read."),
]
_OBJECT_FORMATS = {
    "pandas": InputFormat("a data frame", "graphmill.io.formats.frames:from_pandas"),
    "networkx": InputFormat("a NetworkX graph", "graphmill.io.formats.objects:from_networkx"),
    "igraph": InputFormat("an igraph graph", "graphmill.io.formats.objects:from_igraph"),
}
_PARQUET_PARTS = InputFormat("a directory", "graphmill.io.formats.frames:read_parquet_parts")
_MATRIX = InputFormat("a matrix", "graphmill.io.formats.matrices:from_object")
_TABLE_OPTIONS = ("header", "columns", "adjacency_list", "matrix")


class InputSource(NamedTuple):
    """An input and its format.

    `content` is an `InputFile` or another library's object. `origin` names it in messages.
    """

    content: object
    format: InputFormat
    origin: str

    def read(self, options: ReadOptions) -> TextTable | ParsedGraph:
        """Call the format's reader; raise `InputError` for `options` that do not apply to it."""
        reason = f"{self.origin} is {self.format.name}"
        if self.format.reader is None:
            raise InputError(f"{reason}, which graphmill does not read. {self.format.advice}")
        if self.format is not WORKBOOK:
            options.validate_unset(["sheet"], reason)
        if self.format not in (TEXT, SIF):
            options.validate_unset(["separator"], reason)
        result = resolve_name(self.format.reader)(self.content, options)
        if isinstance(result, ParsedGraph) and self.format is not SIF:
            options.validate_unset(_TABLE_OPTIONS, reason)
        if isinstance(result, TextTable) and result.header and options.header is False:
            options.validate_unset(["header"], f"{reason}, which has its own column names")
        return result

    def read_table(self, options: ReadOptions) -> TextTable:
        result = self.read(options)
        if not isinstance(result, TextTable):
            raise InputError(f"{self.origin} is {self.format.name}, and a table is needed here.")
        return result


def open_source(source: object, options: ReadOptions) -> InputSource:
    """Detect the format of a path or an object. An object of unknown type is read as a matrix."""
    if isinstance(source, str | os.PathLike):
        if any((path := Path(source).expanduser()).rglob("*.parquet")):
            return InputSource(path, _PARQUET_PARTS, str(path))
        file = InputFile.read(source, options.encoding)
        return InputSource(file, detect_format(file), str(file.path))
    libraries = [base.__module__.partition(".")[0] for base in type(source).__mro__]
    formats = [_OBJECT_FORMATS[name] for name in libraries if name in _OBJECT_FORMATS]
    return InputSource(source, formats[0] if formats else _MATRIX, f"The {type(source).__name__}")


def detect_format(file: InputFile) -> InputFormat:
    """Return the format of `file`. A matching signature takes precedence over the suffix."""
    prefix = file.decode_prefix()
    uncommented = prefix
    while uncommented.startswith(("#", "%", "//")):
        uncommented = uncommented.partition("\n")[2].lstrip()
    by_suffix = [candidate for candidate in FORMATS if file.suffix in candidate.suffixes.split()]
    for candidate in FORMATS:
        if candidate.signature is None:
            continue
        pattern = re.compile(candidate.signature, re.IGNORECASE | re.MULTILINE)
        if pattern.match(prefix) or pattern.match(uncommented):
            # JSON-LD is JSON, and GraphML is XML.
            is_general = candidate.name in ("JSON", "XML of another kind")
            return by_suffix[0] if is_general and by_suffix else candidate
    return by_suffix[0] if by_suffix else TEXT
