"""Figures of a whole tumour, from its autosomal segments. docs/exports.md defines each."""

from collections.abc import Callable, Hashable, Iterable
from itertools import groupby, pairwise

from hsegcli.chromosomes import canonical, is_autosome
from hsegcli.genome.builds import Build
from hsegcli.results.profile import Result, Segment, Summary
from hsegcli.results.regions import call_arms
from hsegcli.results.segments import in_most_cells, is_doubled

MIN_LOH = 15_000_000
MIN_TELOMERIC = 1_000_000
LST_SIDE = 10_000_000
LST_SMOOTHING = 3_000_000
SCARS = ("hrd_loh", "lst", "telomeric_imbalance", "hrd_sum")
SCORES = ("genome_doubled", "fraction_altered", "fraction_loh", *SCARS, "aneuploidy")
type Scores = dict[str, bool | int | float | None]


def _copies(segment: Segment) -> tuple[int, int] | int:
    """As much as is known of the state."""
    return (segment.major, segment.minor) if segment.alleles_known else segment.total


def merge_equal(segments: Iterable[Segment], key: Callable[[Segment], Hashable] = _copies) -> list[Segment]:
    """Each run of neighbours with one key becomes its first segment, stretched to the run's end."""
    runs = (list(run) for _, run in groupby(segments, lambda segment: (segment.chrom, key(segment))))
    return [run[0]._replace(end=run[-1].end) for run in runs]


def score_result(result: Result, build: Build | None) -> Scores:
    """A sample in which no tumour is seen has no score: 0 would say that its tumour has no scar."""
    return compute_scores(result.segments if result.summary.tumour_seen else [], build)


def compute_scores(segments: list[Segment], build: Build | None) -> Scores:
    autosomes = [segment for segment in in_most_cells(segments) if is_autosome(segment.chrom)]
    merged = merge_equal(autosomes)
    if not merged:
        return dict.fromkeys(SCORES)
    doubled = is_doubled(merged)
    base = 2 if doubled else 1
    altered = _share(merged, lambda segment: _copies(segment) not in ((base, base), 2 * base))
    known = [segment for segment in merged if segment.alleles_known]
    loh = _share(known, _is_loh) if known else None
    scars = _count_scars(merged, build) if known and build else [None] * len(SCARS)
    aneuploidy = _count_altered_arms(autosomes, build) if build else None
    return dict(zip(SCORES, [doubled, altered, loh, *scars, aneuploidy], strict=True))


def _count_altered_arms(autosomes: list[Segment], build: Build) -> int | None:
    calls = [arm.call for arm in call_arms(Result(Summary(), autosomes), build) if arm.call != "unknown"]
    return len(calls) - calls.count("neutral") if calls else None


def _share(segments: list[Segment], test: Callable[[Segment], bool]) -> float:
    passing = sum(segment.length for segment in segments if test(segment))
    return round(passing / sum(segment.length for segment in segments), 4)


def _is_loh(segment: Segment) -> bool:
    return segment.minor == 0 < segment.major


def _is_imbalanced(segment: Segment) -> bool:
    return segment.alleles_known and segment.major != segment.minor


def _count_scars(merged: list[Segment], build: Build) -> list[int]:
    loh = lst = telomeric = 0
    for chrom, group in groupby(merged, lambda segment: canonical(segment.chrom)):
        if chrom in build.centromeres:
            segments, (left, right) = list(group), build.centromeres[chrom]
            loh += _long_loh(segments)
            lst += _transitions(segments, 1, left) + _transitions(segments, right + 1, build.lengths[chrom])
            telomeric += _telomeric(segments, left, right)
    return [loh, lst, telomeric, loh + lst + telomeric]


def _long_loh(chromosome: list[Segment]) -> int:
    """Unknown alleles neither break a run of LOH nor add to its length."""
    known = [segment for segment in chromosome if segment.alleles_known]
    unknown = [segment for segment in chromosome if not segment.alleles_known]
    if all(segment.minor == 0 for segment in known):
        return 0
    runs = [run for run in merge_equal(known, _is_loh) if _is_loh(run)]
    unseen = (sum(gap.length for gap in unknown if run.start < gap.start < run.end) for run in runs)
    return sum(run.length - length > MIN_LOH for run, length in zip(runs, unseen, strict=True))


def _transitions(chromosome: list[Segment], start: int, end: int) -> int:
    """Large-scale state transitions on the arm from `start` to `end`."""
    kept: list[Segment] = []
    for whole in chromosome:
        segment = whole._replace(start=max(whole.start, start), end=min(whole.end, end))
        if segment.length > 0 and kept and _copies(kept[-1]) == _copies(segment):
            kept[-1] = kept[-1]._replace(end=segment.end)
        elif segment.length >= LST_SMOOTHING:
            kept.append(segment)
    return sum(
        min(before.length, after.length) >= LST_SIDE and after.start - before.end <= LST_SMOOTHING
        for before, after in pairwise(kept)
        if before.alleles_known and after.alleles_known
    )


def _telomeric(chromosome: list[Segment], left: int, right: int) -> int:
    """Imbalanced ends that stop short of the centromere, which runs from `left` to `right`."""
    kept = merge_equal(segment for segment in chromosome if segment.end - segment.start >= MIN_TELOMERIC)
    if len(kept) < 2:
        return 0
    first, last = kept[0], kept[-1]
    return (_is_imbalanced(first) and first.end < left) + (_is_imbalanced(last) and last.start > right)
