"""Adds to a fit's summary the build, and what follows from its segments."""

from hsegcli.genome.builds import infer_build, named_build
from hsegcli.genome.scores import compute_scores
from hsegcli.options import Options
from hsegcli.results.profile import Profile


def annotate(profile: Profile, options: Options) -> Profile:
    sites = profile.signal.sites
    ends = {chrom: int(sites.pos[rows.stop - 1]) for chrom, rows in sites.chromosomes()}
    if build := named_build(options):
        build.check(ends, profile.summary.sample or "the sample")
    else:
        build = infer_build(ends)
    return profile.with_summary(
        genome=build.name if build else None,
        scores=compute_scores(profile.segments, build),
        alleles_known=not profile.segments or any(segment.alleles_known for segment in profile.segments),
    )
