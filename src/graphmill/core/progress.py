"""Progress bars for long fits."""

from collections.abc import Iterable

from tqdm import tqdm


def create_progress_bar(steps: Iterable[object], label: str, unit: str = "it") -> tqdm:
    """Return a tqdm bar over `steps` that appears after 3 seconds, and only on a terminal."""
    return tqdm(steps, label, unit=unit, delay=3, disable=None, leave=False)
