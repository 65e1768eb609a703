"""The node regression task."""
