"""The link prediction task: hold out edges, and score how well methods recover them."""
