"""A sample's somatic calls as the default fit takes them: once they are judged, any score or segments may have them."""

from dataclasses import dataclass, field, replace

import numpy as np

from hsegcli.data import Floats, Ints
from hsegcli.infer.somatic import ReadErrors, locate, term_of
from hsegcli.inputs.mutations import Mutations
from hsegcli.model.lattice import with_flat_tumours
from hsegcli.model.mutations import SCORED_CALLS
from hsegcli.model.score import Score, scored_rows
from hsegcli.model.segments import Summaries
from hsegcli.results.profile import MISMATCHED, OTHER_BUILD
from hsegcli.signal.track import Track

DELETION_CALLS = 2000  # that are weighed against deletions, from the segments with least depth


@dataclass(frozen=True)
class SomaticEvidence:
    """Its methods take segments that cover the track, in order."""

    calls: Mutations
    track: Track
    errors: ReadErrors
    scored: bool = True  # whether they enter the score
    deleted_below: float = -np.inf  # the logR under which the fit without the calls finds no copy in most cells
    flags: list[str] = field(default_factory=list)  # for the summary, as is `qc`
    qc: dict[str, float] = field(default_factory=dict)

    def added_to(self, score: Score, segments: Summaries) -> Score:
        """`score` is of the longest of these segments."""
        term = term_of(self.calls, self.scored_segment(segments), self.errors, SCORED_CALLS) if self.scored else None
        return replace(score, lattice=with_flat_tumours(score.lattice), mutations=term) if term else score

    def scored_segment(self, segments: Summaries) -> Ints:
        """Each call's place among the score's segments, or -1.

        A call in a deletion tells against that deletion, in `deletion_odds`, and not against the fit or other calls.
        """
        rows = scored_rows(segments, self.track)
        place = np.full(len(segments.rows) + 1, -1)  # the last is that of no segment
        place[rows] = np.where(segments.logr[rows] < self.deleted_below, -1, np.arange(len(rows)))
        return place[self._segment(segments)]

    def deletion_odds(self, segments: Summaries) -> Floats | None:
        """For each, the likelihood of its calls if no tumour cell has a copy, over that if they have; at most 1."""
        segment = self._segment(segments)
        order = np.argsort(np.append(segments.logr, np.inf)[segment], kind="stable")
        segment[order[DELETION_CALLS:]] = -1
        term = term_of(self.calls, segment, self.errors, DELETION_CALLS)
        if term is None or {MISMATCHED, OTHER_BUILD} & set(self.flags):
            return None
        term = replace(term, reads=replace(term.reads, least_reads=1, least_share=0))  # no filter excuses many reads
        return np.exp(np.bincount(term.segment, np.log(term.deletion_odds), len(segments.rows)).clip(-60, 0))

    def _segment(self, segments: Summaries) -> Ints:
        sites, stops = self.track.observations.sites, np.cumsum(segments.rows)
        starts = stops - segments.rows
        return locate(self.calls, sites.names_at(starts), sites.pos[starts], sites.pos[stops - 1])
