"""The embedding task: learn a vector for each node."""
