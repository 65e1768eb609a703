"""Assembling the report from the tasks' sections, the comparisons and the provenance."""
