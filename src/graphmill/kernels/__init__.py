"""Shared Numba support (JIT cache, SIMD types, random numbers) and the boosted tree learner."""
