"""The ranking task: rank the head and the tail of each held-out triple among all entities."""
