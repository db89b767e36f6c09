"""What a sample's depth may be biased by: GC, from the input or a shipped build, and the reference's own depth."""

import numpy as np

from hsegcli.data import Floats
from hsegcli.genome.builds import Build
from hsegcli.genome.gc import gc_around
from hsegcli.runs import run_means, to_rows
from hsegcli.signal.bias import centred, gc_trends
from hsegcli.signal.observations import Observations

REACHES = 0, 5  # windows of the shipped table on either side: a locus's own, and a bin's of 100 kb


def depth_trends(observations: Observations, builds: list[Build]) -> list[list[Floats]]:
    """A set of trends for each build that the sample may be on. A wrong build's GC explains nothing."""
    sites, shared = observations.sites, []
    if observations.reference is not None:  # a shallow target's ratio is biased; a man's X is shallow for a reason
        means = run_means(observations.reference, observations.bounds).astype(np.float32)
        depth = observations.reference - to_rows(means, observations.bounds)
        shared += [depth, depth * depth / 2]
    if observations.gc is not None:
        return [shared + gc_trends(sites, observations.gc)]
    tables = [gc_around(build, sites, REACHES) for build in builds]
    return [[*shared, *gc_trends(sites, own), centred(wider)] for own, wider in tables] or [shared]
