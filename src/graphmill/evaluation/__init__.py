"""Splits, metrics and significance tests, shared by all methods of a task."""
