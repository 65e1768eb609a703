"""N-Triples, Turtle and the other forms of RDF, through Oxigraph."""

import re
from collections.abc import Iterator
from xml.parsers import expat

from pyoxigraph import BlankNode, DefaultGraph, NamedNode, Quad, RdfFormat, parse

from graphmill.io.options import ReadOptions
from graphmill.io.parsing.files import InputFile
from graphmill.io.table import TextTable

# Relative IRIs need a base. It is stripped again, so names do not depend on the file's path.
BASE_IRI = "file:///graphmill/"
_REMOTE_CONTEXT = re.compile(r'"@context"\s*:\s*\[?\s*"([^"]{1,200})"')


def read_rdf(file: InputFile, options: ReadOptions) -> TextTable:
    """Read RDF as a (subject, predicate, object) table.

    IRIs lose their angle brackets. Literals become entities, and retain their quotes.
    """
    text = file.decode_text()
    syntax = RdfFormat.from_extension(file.suffix[1:]) or RdfFormat.TRIG
    if text.lstrip().startswith(("<?xml", "<rdf:RDF", "<!")):
        syntax = RdfFormat.RDF_XML
    elif file.suffix in (".txt", ".xml", ".rdf"):
        syntax = RdfFormat.TRIG
    blank_node_names: dict[str, str] = {}

    def format_term(term: object) -> str:
        if isinstance(term, NamedNode):
            return term.value.removeprefix(BASE_IRI) or "<>"
        # The parser generates a random id for each `[]`; renumber them for determinism.
        if isinstance(term, BlankNode) and syntax not in (RdfFormat.N_TRIPLES, RdfFormat.N_QUADS):
            is_generated = len(term.value) > 24
            return (
                blank_node_names.setdefault(term.value, f"_:[{len(blank_node_names)}]")
                if is_generated
                else str(term)
            )
        return str(term)

    try:
        if syntax == RdfFormat.RDF_XML:
            # Expat refuses entities that expand without bound.
            expat.ParserCreate().Parse(text, True)
            text = text.partition("?>")[2] if text.startswith("<?xml") else text
        quads: Iterator[Quad] = parse(text, syntax, base_iri=BASE_IRI, lenient=True)
        if syntax == RdfFormat.N3:  # triples inside a formula are not asserted
            quads = (quad for quad in quads if quad.graph_name == DefaultGraph())
        rows = [
            [format_term(q.subject), format_term(q.predicate), format_term(q.object)] for q in quads
        ]
    except SyntaxError as error:
        if syntax == RdfFormat.JSON_LD and (url := _REMOTE_CONTEXT.search(text)):
            raise file.make_error(
                f"its context is the remote document {url[1]}, and graphmill fetches nothing. Put "
                'that document\'s "@context" in its place, or convert the file to N-Triples.'
            ) from None
        raise file.make_error(f"this is not {syntax.name}: {error.msg}.", error.lineno) from None
    except (expat.ExpatError, ValueError) as error:
        raise file.make_error(f"this is not {syntax.name}: {error}.") from None
    table = TextTable.from_rows(file.path, rows, ["subject", "predicate", "object"])
    table.line_unit = "triple"
    return table
