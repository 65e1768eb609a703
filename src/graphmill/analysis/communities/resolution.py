"""How the communities depend on the resolution."""

import numpy as np

from graphmill.analysis.communities.leiden import MAX_PASSES, Communities, Leiden
from graphmill.core.threads import WorkerPool

RESOLUTIONS = (0.25, 0.5, 1.0, 2.0, 4.0, 8.0)
# The passes at each resolution visit about this many pairs.
PAIR_BUDGET = 300_000
MIN_PASSES = 2


def build_resolution_table(
    leiden: Leiden,
    communities: Communities,
    resolution: float,
    components: np.ndarray,
    seed: int,
    n_jobs: int | None = 1,
) -> dict[str, np.ndarray]:
    """Return a row for each of `RESOLUTIONS`, and for the `communities` found at `resolution`.

    `components` has each node's connected component.
    """
    passes = min(max(PAIR_BUDGET // max(len(leiden.weights), 1), MIN_PASSES), MAX_PASSES)

    def build_row(value: float) -> dict[str, float]:
        result = communities if value == resolution else leiden.find_partition(seed, value, passes)
        return {"resolution": value} | summarize_partition(result, components)

    with WorkerPool(n_jobs) as pool:
        rows = pool.run(build_row, sorted({*RESOLUTIONS, resolution}))
    return {key: np.array([row[key] for row in rows]) for key in rows[0]}


def summarize_partition(communities: Communities, components: np.ndarray) -> dict[str, float]:
    """Count the communities, and those that are exactly one of the connected `components`."""
    membership = communities.membership
    first_members = np.unique(membership, return_index=True)[1]
    sizes, first_components = np.bincount(membership), components[first_members]
    # A signed community can span components.
    overlaps = np.bincount(membership, components == first_components[membership])
    is_component = (overlaps == sizes) & (overlaps == np.bincount(components)[first_components])
    return {
        "communities": len(sizes),
        "component_communities": int(is_component.sum()),
        "largest_community": int(sizes.max()),
        "modularity": communities.modularity,
    }
