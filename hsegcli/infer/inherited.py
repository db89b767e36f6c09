"""Which events are the patient's own, and not the tumour's.

Without a normal and with no tumour seen, they are any event under `longest_cnv` with up to four copies, and the gain of
a whole chromosome. Beside a tumour, they are the deletions that the normal cells share.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from hsegcli.data import Ints, Mask
from hsegcli.infer.call import Labels
from hsegcli.infer.chosen import Chosen
from hsegcli.model.constants import CONSTANTS
from hsegcli.model.segments import Summaries
from hsegcli.model.terms import AllelicTerm, DepthTerm, flattened
from hsegcli.results.profile import InheritedKind
from hsegcli.runs import edges_at, nearest
from hsegcli.signal.observations import Observations

NOT_SOMATIC = 100  # how much likelier a deletion must be in all cells than in the tumour's, to be taken as inherited
WHOLE_CHROMOSOME = 0.9  # of its observations
RUN = -2  # in place of a total
SHORTEST_RUN = 1e6  # of homozygosity that is reported; everyone has hundreds of shorter ones


class Event(NamedTuple):
    rows: slice  # of the observations
    total: int
    kind: InheritedKind


def inherited_totals(pieces: Summaries, labels: Labels, chosen: Chosen, tumour: bool) -> Ints:
    """For each piece, the copies of an inherited CNV; -1 where there is none."""
    lattice, germlines = chosen.lattice, chosen.germlines(pieces)
    short = pieces.length < CONSTANTS.longest_cnv
    if tumour:
        return np.where(short & (germlines == 2), _deletions_in_every_cell(pieces, labels, chosen), -1)
    measured = chosen.mixture.total(pieces.logr).round().astype(int)
    totals = np.where(labels.ends[:, 0] < 0, measured, lattice.totals[labels.ends[:, 0]])
    gained = np.bincount(pieces.stretch, pieces.rows * (totals == germlines + 1))
    trisomic = (gained > WHOLE_CHROMOSOME * np.bincount(pieces.stretch, pieces.rows))[pieces.stretch]
    return np.where((short | trisomic) & (totals != germlines) & (totals <= 4), totals, -1)


def _deletions_in_every_cell(pieces: Summaries, labels: Labels, chosen: Chosen) -> Ints:
    """A deletion that normal cells lack too takes more depth than the tumour has, or half of it with every band."""
    mixture, error = chosen.mixture, chosen.hypothesis.depth_error
    depth = DepthTerm(pieces)
    alleles = AllelicTerm(pieces, chosen.track.alleles)
    called = labels.ends[:, 0]
    somatic = depth.steady(mixture.logr(chosen.lattice.totals[called])[:, None], error)[:, 0]
    somatic = somatic * chosen.allelic_likelihood(pieces, chosen.lattice.copies)[np.arange(len(called)), called]

    half_depth = pieces.logr[_longer_neighbour(pieces, pieces.length >= CONSTANTS.longest_cnv)] - mixture.compression
    halved = depth.steady(half_depth[:, None], error)[:, 0] * alleles.no_heterozygote
    one = (halved > NOT_SOMATIC * somatic) & (pieces.logr < half_depth + mixture.compression / 2)
    nothing_left = pieces.logr < mixture._replace(purity=1.0).logr(0) + mixture.compression
    none = nothing_left & (mixture.logr(0) - flattened(pieces.logr) > mixture.compression)
    return np.where(one, 1, np.where(none, 0, -1))


def _longer_neighbour(pieces: Summaries, wanted: Mask) -> Ints:
    """For each piece, the longer of the nearest wanted pieces on either side; or itself, if there is none."""
    sides = nearest(wanted, pieces.stretch)
    rows = np.arange(len(wanted))
    longer = sides[(pieces.length[sides] * (sides >= 0)).argmax(axis=0), rows]
    return np.where(longer < 0, rows, longer)


def without_inherited(pieces: Summaries, labels: Labels, inherited: Mask, chosen: Chosen) -> Labels:
    """Each inherited piece takes its neighbour's label, or the usual state if it has no neighbour."""
    neighbours = _longer_neighbour(pieces, ~inherited)
    labels = Labels._make(column[neighbours] for column in labels)
    labels.ends[inherited[neighbours]] = chosen.karyotype.shares.argmax()
    return labels


def of_the_normal(observations: Observations) -> list[Event]:
    """An inherited event that is long enough to be found in the normal is a gain: no one is born with such a loss."""
    found = [(stretch.rows, stretch.normal_event) for stretch in observations.stretches]
    return [Event(rows, 3, "duplication") if e.inherited else Event(rows, 2, "mosaic") for rows, e in found if e]


def events(edges: Ints, pieces: Summaries, labels: Labels, totals: Ints) -> list[Event]:
    """The inherited CNVs and the long runs of homozygosity, with equal neighbours joined."""
    is_run = (totals < 0) & (labels.homozygous > 0.5) & (pieces.length > SHORTEST_RUN) & (pieces.information > 0)
    codes = np.where(is_run, RUN, totals)
    joins = edges_at((np.diff(codes) != 0) | (np.diff(pieces.stretch) != 0), np.zeros(1, int))
    found = []
    for first, stop in pairwise(joins.tolist()):
        rows = slice(int(edges[first]), int(edges[stop]))
        total = int(codes[first])
        if total == RUN:
            found.append(Event(rows, 2, "homozygous_run"))
        elif total >= 0:
            found.append(Event(rows, total, "deletion" if total < 2 else "duplication"))
    return found
