"""Stochastic block models, fitted by graph-tool in a separate interpreter."""
