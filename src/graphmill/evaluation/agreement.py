"""The agreement of two partitions of the same nodes."""

import igraph
import numpy as np
lazy from sklearn.metrics.cluster import adjusted_mutual_info_score


def compute_agreement(first: np.ndarray, second: np.ndarray) -> tuple[float, float]:
    """Return the normalised mutual information, and the adjusted Rand index."""
    groups = [
        np.unique(partition, return_inverse=True)[1].tolist() for partition in (first, second)
    ]
    if len(set(zip(*groups, strict=True))) == len(set(groups[0])) == len(set(groups[1])):
        return 1.0, 1.0  # the same partition; the index is 0 / 0 if that is a trivial one
    nmi, ari = (igraph.compare_communities(*groups, name) for name in ("nmi", "adjusted_rand"))
    return nmi, ari


def compute_ami(classes: np.ndarray, blocks: np.ndarray) -> float:
    """Return the adjusted mutual information, which unlike NMI is 0 for unrelated partitions."""
    # One block needs no import of scikit-learn, which takes longer than a small job.
    return float(adjusted_mutual_info_score(classes, blocks)) if np.ptp(blocks) else 0.0
