"""Statistics, communities and layout of a graph, without a fitted model."""
