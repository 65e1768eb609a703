"""Simulations of graphmill's statistical claims on data whose structure is known."""
