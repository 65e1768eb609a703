"""Figures, tables and the HTML report, rendered from result files only."""
