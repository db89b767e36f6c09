"""Each somatic call's multiplicity and cell fraction under a finished fit, by the score's own kinds of mutation.

The answer is the call's posterior over the somatic kinds. Its prior is the urn's shares after up to 2,000 calls.
"""

from typing import NamedTuple

import numpy as np

from hsegcli.data import Floats, Ints
from hsegcli.infer.foreign import objection, other_depths
from hsegcli.infer.somatic import ReadErrors, locate, reads_of, term_of
from hsegcli.inputs.mutations import Mutations, first_reason
from hsegcli.model.constants import CONSTANTS
from hsegcli.model.hypothesis import Genomes
from hsegcli.model.lattice import FRACTIONS
from hsegcli.model.mutations import CELLS, SCORED_CALLS, Kind, Mix, peaks_of, tail_prior
from hsegcli.model.somatic_reads import LEAST_CALLED, SHARES, ReadModel, place_of_share
from hsegcli.results.mutations import MutationTable
from hsegcli.results.peaks import read_bias
from hsegcli.results.profile import MISMATCHED, OTHER_BUILD, Result, Segment, Summary
from hsegcli.results.segments import in_most_cells, is_single_copy
from hsegcli.runs import rows_by_label, sampled_quantile

REACH = 0.05  # of a segment's length, that it speaks for beyond its last locus
LEARNT_CALLS = 2000  # from which the shares of the kinds are learnt
CLONE_WIDTH = 0.025  # of a clone's cell fraction, by the doubt about purity and copies
CLONAL = 0.9  # the cell fraction from which a mutation counts as clonal
ANSWERS = (
    *("multiplicity", "cell_fraction", "cell_fraction_low", "cell_fraction_high"),
    *("clonal_probability", "wild_type_lost"),
)


class Ways(NamedTuple):
    """In which a somatic mutation may lie in one segment, by rising cell fraction."""

    cell_fraction: Floats
    multiplicity: Ints
    places: Floats  # among SHARES
    prior: Floats


def check_calls(result: Result, calls: Mutations) -> list[str]:
    """The flag, if any, of calls that do not belong to a fit which was made without them."""
    segment = _segment_of(calls, result.segments)
    term = term_of(calls, segment, _read_errors(result.summary), SCORED_CALLS)
    if term is None or result.summary.purity is None:
        return []
    genome = _genome(result)
    depth_odds = other_depths(calls, segment, np.array([segment.logr for segment in result.segments]))
    return objection(term, genome, term(genome).sum(), depth_odds)


def mutation_table(result: Result, calls: Mutations) -> MutationTable:
    """The result's flags say whether the calls belong to it."""
    flags = result.summary.flags
    segment = np.full(len(calls), -1) if OTHER_BUILD in flags else _segment_of(calls, result.segments)
    states = np.array([*((row.major, row.minor) for row in in_most_cells(result.segments)), (np.nan, np.nan)])
    totals = np.array([*(row.mean_total for row in result.segments), np.nan])
    reasons = {
        "other_build": OTHER_BUILD in flags,
        "other_tumour": MISMATCHED in flags,
        "outside_segments": segment < 0,
        "no_alt_reads": calls.alt_reads == 0,
        "no_purity": result.summary.purity is None,
        "in_homozygous_deletion": totals[segment] == 0,
    }
    reason = np.where(calls.usable(), first_reason(reasons, len(calls)), calls.problem)
    answers = _answers(result, calls, np.where(reason == "", segment, -1))
    ref_reads, alt_reads = np.where(calls.ref_reads < 0, np.nan, [calls.ref_reads, calls.alt_reads])
    return MutationTable(
        chrom=calls.chrom_names(),
        pos=calls.pos.astype(float),
        ref=calls.ref,
        alt=calls.alt,
        ref_reads=ref_reads,
        alt_reads=alt_reads,
        major=states[segment, 0],
        minor=states[segment, 1],
        reason=reason,
        **dict(zip(ANSWERS, answers, strict=True)),
    )


def _segment_of(calls: Mutations, segments: list[Segment]) -> Ints:
    starts, ends = np.array([(segment.start, segment.end) for segment in segments]).T
    return locate(calls, [segment.chrom for segment in segments], starts, ends, REACH)


def _read_errors(summary: Summary) -> ReadErrors:
    bias, parameters = read_bias(summary), summary.parameters
    spread = parameters.get("allelic_spread", 0) if bias else 0
    return ReadErrors(bias, spread, summary.qc.get("contamination", 0), parameters.get("genotyped", True))


def _genome(result: Result) -> Genomes:
    """Where the alleles are unknown, a mutation may be on any number of the copies."""
    summary, segments = result
    totals = np.array([segment.mean_total for segment in segments])
    minors = np.array([segment.mean_minor * segment.alleles_known for segment in segments])
    subclonal = np.array([segment.cell_fraction < 1 for segment in segments], float)
    germline = np.array([2 - is_single_copy(segment, summary.sex) for segment in segments])
    clones = np.array([clone.cell_fraction for clone in summary.clones])
    fractions = CONSTANTS.new_clone / len(FRACTIONS) + _blur(clones, FRACTIONS).sum(axis=0)
    fields = summary.purity, np.c_[totals - minors, minors], subclonal, fractions / fractions.sum()
    purity, copies, subclonal, fractions = (np.array([field]) for field in fields)
    return Genomes(purity, copies, subclonal, fractions, germline)


def _blur(centres: Floats, fractions: Floats) -> Floats:
    """Clones by fractions: where each may truly lie."""
    weights = np.exp(-0.5 * ((centres[:, None] - fractions) / CLONE_WIDTH) ** 2)
    return weights / weights.sum(axis=1, keepdims=True)


def _answers(result: Result, calls: Mutations, segment: Ints) -> Floats:
    """ANSWERS by calls; NaN for those without a segment."""
    answers = np.full((len(ANSWERS), len(calls)), np.nan)
    term = term_of(calls, segment, _read_errors(result.summary), LEARNT_CALLS)
    if term is None:
        return answers
    genome = _genome(result)
    mix = term.mix(genome)
    called = term.reads.called(np.array([int(sampled_quantile(term.depth))]))[0]
    placed = np.flatnonzero(segment >= 0)
    alt, depth = reads_of(calls.take(placed))
    alike = np.c_[genome.copies[0], genome.subclonal[0], genome.germline]
    _, firsts, state = np.unique(alike, axis=0, return_index=True, return_inverse=True)
    for first, among in zip(firsts.tolist(), rows_by_label(state[segment[placed]], len(firsts)), strict=True):
        if len(among):
            copies, subclonal = genome.copies[:, [first]], genome.subclonal[:, [first]]
            own = genome._replace(copies=copies, subclonal=subclonal, germline=int(alike[first, -1]))
            ways = _ways(own, mix, called)
            total = in_most_cells([result.segments[first]])[0].total
            answers[:, placed[among]] = _posteriors(ways, mix.reads, alt[among], depth[among], total)
    return answers


def _ways(genome: Genomes, mix: Mix, called: Floats) -> Ways:
    """Of a genome of one segment. The mix is among the calls, so the prior makes up for those that are not called."""
    peaks = peaks_of(genome, int(np.ceil(genome.copies.max())))
    somatic = (peaks.kinds != Kind.GERMLINE) & (peaks.shares[0, 0] > 0)
    copies, dna = peaks.copies[0, 0, somatic], peaks.dna[0, 0]
    of_peaks = (mix.kinds[peaks.kinds] * peaks.shares[0, 0])[somatic]

    places = place_of_share(np.concatenate([dna[0] * CELLS, dna[somatic]]))
    chance = np.interp(places, np.arange(len(SHARES)), called)
    of_tail = mix.kinds[Kind.TAIL] * tail_prior() / (tail_prior() @ chance[: len(CELLS)])
    prior = np.concatenate([mix.clones @ _blur(FRACTIONS, CELLS), of_peaks]) / chance.clip(min=LEAST_CALLED)
    prior[: len(CELLS)] += of_tail
    copies = np.concatenate([CELLS, copies])
    order = np.argsort(copies, kind="stable")
    return Ways(copies[order].clip(max=1), copies[order].round().clip(min=1).astype(int), places[order], prior[order])


def _posteriors(ways: Ways, reads: ReadModel, alt: Ints, depth: Ints, total: int) -> Floats:
    """ANSWERS by calls. The cell fraction is the posterior's median, and the multiplicity its mode."""
    _, firsts, pair = np.unique(depth << 16 | alt, return_index=True, return_inverse=True)
    posterior = reads.likelihood_at(alt[firsts], depth[firsts], ways.places) * ways.prior
    posterior /= posterior.sum(axis=1, keepdims=True)
    below = posterior.cumsum(axis=1)
    middle, low, high = (ways.cell_fraction[(below >= share).argmax(axis=1)] for share in (0.5, 0.025, 0.975))
    multiplicities, starts = np.unique(ways.multiplicity, return_index=True)
    multiplicity = multiplicities[np.add.reduceat(posterior, starts, axis=1).argmax(axis=1)]
    clonal = ways.cell_fraction >= CLONAL
    lost = posterior @ (clonal & (ways.multiplicity >= total)) > 0.5
    return np.array([multiplicity, middle, low, high, posterior @ clonal, lost])[:, pair]
