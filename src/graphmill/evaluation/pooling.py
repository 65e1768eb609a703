"""The standard deviation over all splits of all seeds, from each seed's summary."""

import numpy as np
lazy import pandas as pd


def compute_pooled_std[T: (float, pd.Series)](between: T, within: T | float, count: T) -> T:
    """Return the sample standard deviation of `count` > 1 values in groups of equal size.

    `between` is the population variance of the groups' means, and `within` is the mean of the
    groups' population variances.
    """
    return np.sqrt((between + within) * count / (count - 1))
