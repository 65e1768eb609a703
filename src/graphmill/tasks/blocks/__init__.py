"""Dividing the nodes into blocks."""
