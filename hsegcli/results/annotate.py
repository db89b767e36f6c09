"""Adds to a fit's summary the build, and what follows from its segments."""

from functools import cache
from pathlib import Path

from hsegcli.genome.builds import SHIPPED, Build, infer_build, load_build, named_build, read_cytobands
from hsegcli.options import Options
from hsegcli.results.profile import Profile, Summary
from hsegcli.results.scores import compute_scores


def annotate(profile: Profile, options: Options) -> Profile:
    ends = profile.signal.sites.ends()
    if build := named_build(options):
        build.check(ends, profile.summary.sample or "the sample")
    else:
        build = infer_build(ends)
    return profile.with_summary(
        genome=build.name if build else None,
        scores=compute_scores(profile.segments, build),
        alleles_known=not profile.segments or any(segment.alleles_known for segment in profile.segments),
    )


def build_of(summary: Summary) -> Build | None:
    """The build that a result was fitted on, if it was known and its bands can still be found."""
    if summary.genome in SHIPPED:
        return load_build(summary.genome)
    path = summary.provenance.get("options", {}).get("cytobands")
    return _read_once(Path(path)) if path and Path(path).is_file() else None


_read_once = cache(read_cytobands)
