"""What an export is asked for, and the results that it goes through."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Protocol

from hsegcli.chromosomes import canonical
from hsegcli.errors import HsegError
from hsegcli.genome.builds import Build
from hsegcli.outputs.advice import failure_of
from hsegcli.results.profile import Result
from hsegcli.results.scores import merge_equal
from hsegcli.results.segments import in_most_cells


class Member(Protocol):
    """A sample to export."""

    sample: str
    result: str | None  # the path of its summary

    def read(self) -> Result | str:
        """The result, or why there is none."""


@dataclass
class Request:
    members: Sequence[Member]
    out: Path
    adjusted: bool = False
    mutations: Path | None = None
    mutations_sample: str | None = None
    notes: list[str] = field(default_factory=list)  # for the user; an export adds to them
    build: Build | None = None  # the cohort's, for results that do not know their own

    def results(self, refused_too: bool = False) -> Iterator[Result]:
        """One at a time, with each chromosome spelled as the first result that has it spells it."""
        spellings: dict[str, str] = {}
        count, problem = 0, "there is no result"
        for member in self.members:
            result = member.read()
            if isinstance(result, str) and member.result:
                raise HsegError(result)
            if isinstance(result, str) or not (result.segments or refused_too):
                problem = f"{member.sample}: {failure_of(result)}"
                self.notes.append(f"left out {problem}")
                continue
            count += 1
            names = {s.chrom: spellings.setdefault(canonical(s.chrom), s.chrom) for s in result.segments}
            segments = [s if names[s.chrom] == s.chrom else s._replace(chrom=names[s.chrom]) for s in result.segments]
            yield replace(result, segments=segments)
        if not count:
            raise HsegError(f"nothing to export: {problem}")

    def tumours(self) -> Iterator[Result]:
        """For tools that count events, which would take a sample without tumour for a tumour without any."""
        count = 0
        for result in self.results():
            if result.summary.tumour_seen:
                count += 1
                yield result
            else:
                self.notes.append(f"left out {result.summary.sample}, in which no tumour is seen")
        if not count:
            raise HsegError("nothing to export: no tumour is seen in any sample; give its purity to hsegcli refit")

    def allelic_results(self) -> Iterator[Result]:
        """For tools that count LOH: the state of most tumour cells where its alleles are known, equal ones merged."""
        count = 0
        for result in self.tumours():
            merged = merge_equal(in_most_cells(result.segments))
            known = [segment for segment in merged if segment.alleles_known]
            if unknown := len(merged) - len(known):
                self.notes.append(f"left out {unknown} of {result.summary.sample}'s segments, with unknown alleles")
            if known:
                count += 1
                yield replace(result, segments=known)
        if not count:
            raise HsegError("nothing to export: this format needs the alleles, and only totals are known; use seg")
