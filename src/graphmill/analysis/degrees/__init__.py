"""Degree distributions, power-law tails, centralities and summary statistics."""
