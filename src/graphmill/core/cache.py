"""The per-user cache directory, and the state directory of a working directory."""

import os
from pathlib import Path

lazy from platformdirs import user_cache_path

# Relative to the working directory. Anything in it can be deleted between runs.
STATE_DIRECTORY = Path(".snakemake", "graphmill")


def get_cache_directory(purpose: str) -> Path:
    """Return the subdirectory `purpose` of `GRAPHMILL_CACHE`, or else of the user's cache."""
    root = os.environ.get("GRAPHMILL_CACHE") or user_cache_path("graphmill")
    return Path(root).absolute() / purpose
