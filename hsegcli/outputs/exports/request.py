"""What an export is asked for, and the results that it goes through."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from hsegcli.chromosomes import canonical
from hsegcli.cohort.members import Cohort, failure_of
from hsegcli.errors import HsegError
from hsegcli.results.profile import Result


@dataclass
class Request:
    cohort: Cohort
    out: Path
    adjusted: bool = False
    mutations: Path | None = None
    vcf_sample: str | None = None
    notes: list[str] = field(default_factory=list)  # for the user; an export adds to them

    def results(self, refused_too: bool = False) -> Iterator[Result]:
        """One at a time, with each chromosome spelled as the first result that has it spells it."""
        spellings: dict[str, str] = {}
        count, problem = 0, "there is no result"
        for member in self.cohort.members:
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
