"""Adds the build and the scores to a fit's summary."""

from dataclasses import replace

import msgspec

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
    scores = compute_scores(profile.segments, build)
    summary = msgspec.structs.replace(profile.summary, genome=build.name if build else None, scores=scores)
    return replace(profile, summary=summary)
