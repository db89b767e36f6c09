"""Figures of a whole tumour, from its autosomal segments. docs/exports.md defines each."""

from collections.abc import Callable, Hashable, Iterable
from itertools import groupby, pairwise
from operator import attrgetter

from hsegcli.chromosomes import canonical, is_autosome
from hsegcli.genome.builds import Build
from hsegcli.results.profile import Segment
from hsegcli.results.segments import in_most_cells, is_doubled

MIN_LOH = 15_000_000
LST_SIDE = 10_000_000
LST_SMOOTHING = 3_000_000
SCARS = ("hrd_loh", "lst", "telomeric_imbalance", "hrd_sum")
SCORES = ("genome_doubled", "fraction_altered", "fraction_loh", *SCARS)

_copies = attrgetter("major", "minor")


def merge_equal(segments: Iterable[Segment], key: Callable[[Segment], Hashable] = _copies) -> list[Segment]:
    """Each run of neighbours with one key becomes its first segment, stretched to the run's end."""
    runs = (list(run) for _, run in groupby(segments, lambda segment: (segment.chrom, key(segment))))
    return [run[0]._replace(end=run[-1].end) for run in runs]


def compute_scores(segments: list[Segment], build: Build | None) -> dict[str, bool | int | float | None]:
    merged = merge_equal(segment for segment in in_most_cells(segments) if is_autosome(segment.chrom))
    if not merged:
        return dict.fromkeys(SCORES)
    genome = sum(segment.length for segment in merged)

    def share(test: Callable[[Segment], bool]) -> float:
        return sum(segment.length for segment in merged if test(segment)) / genome

    doubled = is_doubled(merged)
    altered = share(lambda segment: _copies(segment) != ((2, 2) if doubled else (1, 1)))
    scars = [None] * len(SCARS) if build is None else _count_scars(merged, build)
    return dict(zip(SCORES, [doubled, round(altered, 4), round(share(_is_loh), 4), *scars], strict=True))


def _is_loh(segment: Segment) -> bool:
    return segment.minor == 0 < segment.major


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
    if all(segment.minor == 0 for segment in chromosome):
        return 0
    return sum(_is_loh(run) and run.length > MIN_LOH for run in merge_equal(chromosome, _is_loh))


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
    )


def _telomeric(chromosome: list[Segment], left: int, right: int) -> int:
    """A region may end inside the centromere, which runs from `left` to `right`, and not have crossed it."""
    first, last = chromosome[0], chromosome[-1]
    if first is last:
        return 0
    return (first.major != first.minor and first.end <= right) + (last.major != last.minor and last.start > left)
