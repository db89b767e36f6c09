"""What a sample's depth may be biased by: GC, from the input or a shipped build, and the reference's own depth."""

from hsegcli.blockwise import lazy
from hsegcli.genome.builds import Build
from hsegcli.genome.gc import gc_around
from hsegcli.signal.bias import Trend, centred, gc_trends
from hsegcli.signal.observations import Observations

REACHES = 0, 5  # windows of the shipped table on either side: a locus's own, and a bin's of 100 kb


def depth_trends(observations: Observations, builds: list[Build]) -> list[list[Trend]]:
    """A set of trends for each build that the sample may be on. A wrong build's GC explains nothing."""
    sites, shared = observations.sites, list[Trend]()
    if observations.reference is not None:  # a shallow target's ratio is biased
        depth = lazy(observations.reference)
        shared += [depth, lambda rows: depth(rows) ** 2 / 2]
    if observations.gc is not None:
        return [shared + gc_trends(sites, observations.gc)]
    tables = [gc_around(build, sites, REACHES) for build in builds]
    return [[*shared, *gc_trends(sites, own), lazy(centred(wider))] for own, wider in tables] or [shared]
