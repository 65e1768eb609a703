"""The completion task: predict new triples with a model fitted to all known triples."""
