"""Counter-based random numbers (SplitMix64): a draw depends on its key and position alone."""

import numpy as np

from graphmill.core.parameters import RandomGenerator, Seed
from graphmill.kernels.jit import inline


def resolve_seed(random_state: Seed) -> int:
    """Return an integer seed: `random_state` itself, a draw from it, or fresh entropy for None."""
    if isinstance(random_state, RandomGenerator):
        return int.from_bytes(random_state.bytes(8)) >> 1
    return int(np.random.default_rng().integers(2**63)) if random_state is None else random_state


@inline
def generate_bits(key: np.uint64, position: int) -> np.uint64:
    """Return the 64 random bits at `position` in the stream of `key`."""
    bits = np.uint64(key) + np.uint64(position + 1) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@inline
def to_bounded_int(bits: np.uint64, bound: int) -> np.int64:
    """Map the upper 32 bits of `bits` to an integer in [0, bound)."""
    return np.int64(((bits >> np.uint64(32)) * np.uint64(bound)) >> np.uint64(32))


@inline
def to_unit_float(bits: np.uint64) -> np.float64:
    """Map the lower 32 bits of `bits` to a float in [0, 1)."""
    return np.float64(bits & np.uint64(0xFFFFFFFF)) * 2.0**-32
