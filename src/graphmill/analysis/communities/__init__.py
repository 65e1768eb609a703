"""Community detection, and summaries of any partition of the nodes."""
