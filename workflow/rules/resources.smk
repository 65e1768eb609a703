# What a job asks for: memory, time and threads by the size of its inputs.

import math
from pathlib import Path

# About how many times larger a file of each kind is as plain text.
COMPRESSION_RATIOS = {".gz": 4, ".bz2": 5, ".xz": 6, ".zip": 4, ".xlsx": 4, ".parquet": 3}


def get_input_mb(input):
    """Return the inputs' uncompressed size. Missing files count as 0 until the job is ready."""
    total = 0
    for path in map(Path, input):
        for file in (path, *path.glob("*")):
            if file.is_file():
                total += file.stat().st_size * COMPRESSION_RATIOS.get(file.suffix, 1)
    return total / 1e6


def multiply_on_retry(amount, attempt):
    return int(amount * 2 ** (attempt - 1))


def scale_with_input(base_amount, amount_per_mb):
    """Return a resource function that is linear in the input size, and doubles on each retry."""

    def get_amount(wildcards, input, attempt):
        return multiply_on_retry(base_amount + amount_per_mb * get_input_mb(input), attempt)

    return get_amount


def get_threads(min_input_mb, max_threads=8):
    """Return a threads function. Up to `min_input_mb`, start-up dominates, so one is enough."""
    return lambda wildcards, input: max_threads if get_input_mb(input) > min_input_mb else 1


def get_graph_mb(input):
    """The graph alone decides a fit's cost: the other inputs are small."""
    return get_input_mb([input.data])


def estimate_block_memory(wildcards, input, attempt):
    """graph-tool's table of integer partitions is full, at 800 MB, from about 5,000 edges."""
    size = get_graph_mb(input)
    return multiply_on_retry(1000 + min(20_000 * size, 1000) + 100 * size, attempt)


def estimate_fit_minutes(wildcards, input, attempt):
    """About three times what a fit takes. A megabyte holds 100,000 edges."""
    size = get_graph_mb(input)
    minutes = 10 + 10 * size
    if needs_graph_tool(get_method_spec(wildcards)):
        parameters = get_method_spec(wildcards).parameters
        per_mb = 10 if parameters["start"] == "graph-tool" else 0.5
        minutes = parameters["effort"] * (1 + per_mb * size)
        minutes += (parameters["sweeps"] or 0) * estimate_sweep_minutes(size)
        if parameters["weights"]:
            minutes *= 4
    return multiply_on_retry(5 + minutes, attempt)


def estimate_selection_minutes(wildcards, input, attempt):
    size = get_graph_mb(input)
    minutes = 5 + 0.2 * size
    if needs_graph_tool(get_method_spec(wildcards)):
        minutes += (
            2 * get_method_spec(wildcards).parameters["samples"] * estimate_sweep_minutes(size)
        )
    return multiply_on_retry(minutes, attempt)


def estimate_sweep_minutes(size):
    return 0.003 + 0.1 * size


def estimate_link_minutes(wildcards, input, attempt):
    """A fit for each split, and one more. A megabyte holds 100,000 edges."""
    keys = STUDIES[wildcards.root].protocols["links", wildcards.dataset]
    fits = 2 if keys["latest"] else keys["repeats"] + 1
    grid = get_method_spec(wildcards).tune
    if grid:  # each point is fitted on up to five validation splits
        fits *= 1 + 5 * math.prod(map(len, grid.values()))
    per_mb = 0.3 if get_method_spec(wildcards).method_type == "pair scorer" else 5
    return multiply_on_retry(5 + fits * (0.5 + per_mb * get_graph_mb(input)), attempt)


def estimate_link_memory(wildcards, input, attempt):
    if get_method_spec(wildcards).method_type == "partitioner":
        return estimate_block_memory(wildcards, input, attempt)
    return multiply_on_retry(1000 + 250 * get_graph_mb(input), attempt)
