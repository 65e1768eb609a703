"""The learning methods, one package for each family, and their registry."""
