"""Summary statistics and degree distributions."""
