"""Triple prediction by mined rules, an embedding and a listwise ranker."""
