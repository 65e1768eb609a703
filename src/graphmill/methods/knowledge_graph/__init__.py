"""Knowledge graph embeddings: ComplEx, TransE and RESCAL."""
