"""Readers of graphs and triples, and writers of result tables. A CSV file passes through:

    graphs.py      `read_graph`, which calls the following in order
    formats/       detects the format from the extension and the first bytes
    parsing/       decodes the text and splits it into a `TextTable` (table.py)
    inference/     `schema.select_layout` infers and validates a `TableLayout`,
                   or raises `AmbiguousFileError` (ambiguity.py)
    edges.py       builds the `Graph`, with matrix_edges.py for matrices
    periods.py     assigns the edges to periods, with period_order.py
    nodes.py       adds node data, with node_tables.py, labels.py and features.py
    cleaning.py    merges mirrored rows, and counts nodes and edges

triples.py has `read_triples`, options.py the options of both readers, and parse_summary.py the
summary of what was read. table_writer.py, graphml_writer.py and outputs.py write results.
"""
