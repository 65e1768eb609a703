"""Label propagation. The graph is a constructor parameter, and `X` lists nodes."""
