"""The periods task: communities and PageRank in each period, and their changes."""
