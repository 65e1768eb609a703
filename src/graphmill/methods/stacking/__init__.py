"""Stacked generalization for node classification and regression."""
