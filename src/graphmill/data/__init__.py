"""In-memory graphs, labels and triples, and their storage format."""
