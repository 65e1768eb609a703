"""The node classification task."""
