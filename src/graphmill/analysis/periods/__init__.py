"""Communities and centralities in each period of a graph, and their significant changes."""
