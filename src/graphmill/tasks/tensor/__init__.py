"""The tensor task: cross-validation over all entries of a small adjacency tensor."""
