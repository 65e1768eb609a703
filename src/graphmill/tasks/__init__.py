"""A package for each task, and shared code. Only `declaration` modules are cheap to import."""
