"""Node positions for drawing a network."""
