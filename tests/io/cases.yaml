# `expected` has the properties of each file in cases/. `error` requires an error that matches it.
# `or_error` allows one; if it is an ambiguity error, one of its interpretations must give `expected`.

# Documented formats
- {file: pajek-arcs-empty-edges.net, expected: {nodes: 4, edges: 3, directed: true}}
- {file: pajek-edges-empty-arcs.net, expected: {nodes: 4, edges: 2, directed: false}}
- {file: pajek-arcs-and-edges.net, expected: {nodes: 4, edges: 4, directed: true}}
- {file: pajek-blank-line.net, expected: {nodes: 4, edges: 3, has: [Ash]}}
- {file: pajek-blank-in-edges.net, expected: {nodes: 4, edges: 3}}
- {file: pajek-no-vertex-lines.net, expected: {nodes: 4, edges: 3, has: ["1", "4"]}}
- {file: pajek-same-label.net, expected: {nodes: 4, edges: 3, has: [Birch, Cedar]}}
- {file: pajek-description.net, expected: {nodes: 4, edges: 3}}
- {file: pajek-relations.net, expected: {nodes: 4, edges: 3, directed: true}}
- {file: pajek-signed.net, expected: {weight_sum: 1, negative_edges: 1}}
- {file: nested.graphml, expected: {nodes: 4, edges: 2}, or_error: nested}
- {file: edge-directed.graphml, expected: {nodes: 3, edges: 3, directed: true}}
- {file: string-weight.graphml, expected: {nodes: 3, weighted: true}}
- {file: nx-mixed-weights.graphml, expected: {nodes: 4, weighted: true}}
- {file: latin1.graphml, expected: {nodes: 2, has: [Zoë]}}
- {file: prefixed.xml, expected: {nodes: 2, edges: 1}}
- {file: nx-unicode.gml, expected: {has: [Zoë, "José & co", 東京]}}
- {file: count-weight.gml, expected: {weight_sum: 5}}
- {file: node-values.gml, options: {label_column: value}, expected: {classes: 2}}
- {file: gephi-mixed.csv, expected: {nodes: 4, edges: 5, directed: true}}
- {file: out.time, expected: {nodes: 3, edges: 3}}
- {file: bigfloats.parquet, expected: {nodes: 2}}
- {file: listcol.parquet, expected: {nodes: 3, edges: 2}}
- {file: group-vector.mat, expected: {nodes: 4, classes: 2}}
- {file: suitesparse.mat, expected: {nodes: 4, edges: 3}}
- {file: excel-utf16.txt, expected: {nodes: 3, edges: 2}}

# Other common formats
- {file: grove.gexf, expected: {nodes: 2, edges: 1, has: [Ash]}}
- {file: node-link.json, expected: {nodes: 4, edges: 3}}
- {file: turtle-flat.ttl, triples: true, expected: {entities: 4, triples: 5}}
- {file: many-targets.sif, expected: {nodes: 5, edges: 5}}
- {file: lone-node.sif, expected: {nodes: 5, edges: 3}}
- {file: grove.dot, expected: {nodes: 3, edges: 2}, or_error: DOT}
- {file: grove.gdf, expected: {nodes: 3, edges: 2}, or_error: GDF}
- {file: dimacs.col, expected: {nodes: 4, edges: 4}, or_error: DIMACS}
- {file: metis-ring.graph, expected: {nodes: 5, edges: 5}, or_error: METIS}

# Bipartite graphs
- {file: ratings-header.csv, expected: {nodes: 6, edges: 5}, or_error: bipartite}
- {file: ratings-header.csv, options: {bipartite: true}, expected: {nodes: 6, edges: 5}}
- {file: incidence.csv, expected: {nodes: 8, edges: 7}}
- {file: rectangular.mtx, expected: {nodes: 5, edges: 3}}

# Endpoint and header inference
- {file: contacts-t-i-j.dat, expected: {nodes: 4}, or_error: columns}
- {file: primekg.csv, expected: {nodes: 4, edges: 3, lacks: [binds]}, or_error: columns}
- {file: id-name-pairs.tsv, expected: {nodes: 4, lacks: [sniffles]}, or_error: columns}
- {file: date-first.csv, expected: {nodes: 3, edges: 3}, or_error: columns}
- {file: from-to-years.csv, expected: {nodes: 3, has: [Ada]}, or_error: columns}
- {file: start-end-source-target.csv, expected: {nodes: 3, has: [a]}}
- {file: kgx.tsv, expected: {nodes: 3, edges: 3}}
- {file: subject-object.tsv, expected: {nodes: 3, edges: 3}}
- {file: biogrid.tab3.txt, expected: {nodes: 4, edges: 4}, or_error: columns}
- {file: metaedge.sif, triples: true, expected: {entities: 4, triples: 3}}
- {file: neo4j.csv, triples: true, expected: {entities: 4, relations: 1, triples: 3}, or_error: columns}
- {file: header-as-edge.csv, expected: {nodes: 170, edges: 100}, or_error: header}
- {file: genes.tsv, expected: {edges: 7}}
- {file: genes-first-row.tsv, expected: {edges: 5}, or_error: header}
- {file: words.txt, expected: {edges: 7}}
- {file: three-weighted-edges.txt, expected: {nodes: 3, edges: 3, weight_sum: 18}}
- {file: matrix-rows-reordered.csv, expected: {nodes: 3, has: [a, b, c]}}

# No row and no name is lost
- {file: multiline-hashtag.csv, expected: {nodes: 40, edges: 40}}
- {file: open-quote.tsv, expected: {edges: 6}, or_error: "line 4"}
- {file: open-quote-triples.tsv, triples: true, expected: {triples: 5}, or_error: "line 2"}
- {file: hashtags.txt, expected: {edges: 6}, or_error: comment}
- {file: hashtags-empty-last-cell.csv, expected: {edges: 6}}
- {file: acme.csv, expected: {nodes: 6, has: ["Acme # 2"]}, or_error: comment}
- {file: comment-and-quote.csv, expected: {nodes: 3, edges: 3}, or_error: comment}
- {file: float-ids.csv, expected: {nodes: 3}, or_error: '\d\.0'}

# Weights
- {file: date.txt, expected: {edges: 3, weighted: false}, or_error: weight}
- {file: year.txt, expected: {edges: 3, weighted: false}, or_error: weight}
- {file: reverse-rounding.csv, expected: {edges: 3, weight_sum: 1.2}}
- {file: german-thousands.csv, expected: {weight_sum: 4650}, or_error: "1\\.200|thousand|decimal"}

# Label files
- {file: ring.csv, labels: labels-id.csv, expected: {nodes: 6, label_of: {"1": blue, "4": red}}}
- {file: ring.csv, labels: labels-and-train.csv, expected: {classes: 2, label_of: {"1": "0", "4": "1"}}}
- {file: ring.csv, labels: labels-float-ids.csv, expected: {nodes: 6, label_of: {"4": "2"}}, or_error: '\d\.0'}
- {file: ring12.csv, labels: labels-padded-ids.csv, expected: {nodes: 12, label_of: {"7": blue}}, or_error: '\b0\d'}

# Bounded time and memory
- {file: many-comments-crlf.txt, expected: {nodes: 3, edges: 3}}
- {file: many-comments-padded.txt, expected: {nodes: 3, edges: 3}}
- {file: huge-size.mtx, error: "limit|at most|more than|too (many|large)"}
- {file: huge-size.net, error: "limit|at most|more than|too (many|large)"}
- {file: huge-count.mtx, error: "entries|limit|at most|more than"}

# Numbered column names (x1, x2, x3, ...) that resemble endpoints
- {file: matrix-numbered-titles.csv, expected: {nodes: 6, edges: 10, directed: true}, or_error: matrix}
- {file: incidence-numbered-titles.tsv, expected: {nodes: 12, edges: 10, weight_sum: 21}, or_error: matrix}
- {file: nominations-full.csv, options: {directed: true}, expected: {nodes: 6, edges: 18}, or_error: adjacency_list}
- {file: nominations.csv, options: {directed: true}, expected: {nodes: 6, edges: 9}, or_error: adjacency_list}

# Every pair is listed, and 0 means no edge
- {file: all-pairs-tie-column.csv, options: {directed: true}, expected: {nodes: 5, edges: 5}, or_error: "(?i)zero|weight"}
- {file: all-pairs-zero-counts.csv, expected: {nodes: 7, edges: 5, weight_sum: 11}, or_error: "(?i)zero|weigh"}

# Direction, weights and names
- {file: matrix-lower-triangle.csv, expected: {nodes: 5, edges: 7, directed: false, weight_sum: 14}, or_error: directed}
- {file: equal-arcs.graphml, options: {directed: false}, expected: {nodes: 4, weight_sum: 16}}
- {file: ids-beside-names.csv, options: {columns: [3, 5], directed: true}, expected: {nodes: 6, edges: 30, weighted: false}, or_error: weight}
- {file: weight-word-in-title.csv, expected: {edges: 4, weight_sum: 2.5}, or_error: weight}
- {file: weight-word-in-title.graphml, expected: {edges: 3, weight_sum: 9}, or_error: weight}
- {file: cytoscape-question-mark.json, expected: {nodes: 4, edges: 3, has: [Ash, Birch, Elm]}}
- {file: names-dots-for-spaces.csv, expected: {nodes: 3}, or_error: match_names}
- {file: node-table.csv, error: "table of nodes|columns"}

# A column that is nearly empty is not an extra cell
- {file: late-filled-column.csv, options: {directed: true}, expected: {nodes: 6, edges: 210}, or_error: columns}
- {file: stray-total.csv, expected: {nodes: 4, edges: 4, weight_sum: 150}, or_error: columns}

# Irregular matrices
- {file: incidence-true-blank.csv, options: {matrix: true, header: true}, expected: {nodes: 9, edges: 8}}
- {file: matrix-id-and-name.tsv, options: {matrix: true}, expected: {nodes: 5, edges: 7, directed: true}}
- {file: matrix-overlapping-names.csv, options: {bipartite: false}, expected: {nodes: 7, edges: 7}}

# No needless ambiguity errors, and none without the expected interpretation
- {file: incidence-dense.csv, expected: {nodes: 9, edges: 15, weight_sum: 76}}
- {file: trips.csv, options: {directed: true}, expected: {nodes: 5, edges: 15}}
- {file: flags-titled-from-to.csv, options: {directed: true}, expected: {nodes: 5, edges: 15, has: ["14"]}, or_error: "columns=..send_no., .receive_no"}
- {file: items-and-links.json, expected: {nodes: 3, edges: 2, weight_sum: 3}, or_error: VOSviewer}

# Inferred sides and direction
- {file: disjoint-columns.csv, options: {header: true}, expected: {nodes: 10, edges: 14, bipartite: true}, or_error: bipartite}
- {file: says-directed.txt, expected: {edges: 6, directed: true}, or_error: directed}
- {file: says-directed-mirrored.txt, expected: {edges: 3, directed: false}}
- {file: some-equal-reverse-rows.csv, expected: {weight_sum: 16}, or_error: directed}
- {file: mixed-edges.gml, expected: {edges: 3, directed: true}}

# Rows and names that are easily misclassified
- {file: desktop.cyjs, expected: {nodes: 3, edges: 2, has: [Ash, Birch, Elm]}}
- {file: numbered-first-row.sif, expected: {nodes: 6, edges: 4}}
- {file: numbered-targets.sif, expected: {nodes: 6, edges: 4, lacks: [shades]}}
- {file: counts-or-edge.txt, expected: {edges: 301}, or_error: header}
- {file: not-metis.txt, expected: {nodes: 4, edges: 5}}
- {file: contacts-untitled.dat, expected: {nodes: 12}, or_error: columns}
- {file: ring.csv, labels: labels-no-break-space.csv, expected: {classes: 2}, or_error: "red"}

# Typed cells, weights and times
- {file: one-text-cell.xlsx, expected: {weight_sum: 8.625}, or_error: "2,5"}
- {file: nanoseconds.parquet, expected: {edges: 3, time_count: 3}}
- {file: month-names.csv, expected: {edges: 3, time_count: 3}}
- {file: constant-year.csv, expected: {nodes: 4, time_count: 6}, or_error: time}
- {file: recbole.inter, expected: {bipartite: true, time_count: 3}}

# Limits
- {file: wide-first-row.adjlist, expected: {nodes: 5002, edges: 5007}}
- {file: stray-far-cell.xlsx, expected: {nodes: 3, edges: 2}, or_error: "AX999999|999,?999"}
