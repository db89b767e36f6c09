"""Whether a library is of a panel's assay, and whether it is one that the panel has already."""

import numpy as np

from hsegcli.data import Floats
from hsegcli.runs import sampled_quantile, thinned
from hsegcli.signal.logr import LOG2_VARIANCE
from hsegcli.signal.noise import spread

MARKS = 1000  # loci at which a panel keeps each normal's depth
SAME_READS = 0.4  # of one library's counting noise; two libraries differ by 1.4 or more
SAME_ARRAY = 0.02  # of LRR; two arrays differ by 0.1 or more
FOLLOWS = 0.6  # the least slope of a library's depth on its assay's, once the directions are out. Real: 0.91 or more.
CAPTURED = 0.08  # the spread of log2 depth between targets from which an assay has a pattern to follow


def same_library(one: Floats, other: Floats, depth: float | None) -> bool:
    """Whether two signals at the same loci share their noise. `depth` is None for arrays."""
    steps = np.diff(one - other)
    if np.count_nonzero(np.isfinite(steps)) < 30:
        return False
    limit = SAME_ARRAY if depth is None else SAME_READS * np.sqrt(LOG2_VARIANCE / depth)
    return bool(spread(steps) / np.sqrt(2) < limit)


def follows_assay(logr: Floats, level: Floats, error: float) -> bool:
    """Whether a library is deep at the targets where the assay is. `logr` is against the assay's `level`.

    It regresses steps between neighbouring targets, which no copy number changes. Nobody follows the level's `error`.
    """
    own = thinned(np.diff(logr))
    assay = thinned(np.diff(level))
    own, assay = own[np.isfinite(own)], assay[np.isfinite(own)]
    if len(own) < 30 or spread(assay) / np.sqrt(2) < max(CAPTURED, 2.5 * error):
        return True
    large = np.abs(assay) > sampled_quantile(np.abs(assay))
    return sampled_quantile(1 + own[large] / assay[large]) > FOLLOWS
