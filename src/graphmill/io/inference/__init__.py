"""Inferring and validating the schema of a table: its header, its form and its columns' roles."""
