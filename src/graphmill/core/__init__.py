"""The base layer: errors, paths, atomic writes, threads and text formatting."""
