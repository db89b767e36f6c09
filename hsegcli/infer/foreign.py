"""Whether somatic calls belong to a fit: to its build, to its tumour, and to its purity.

Calls are kept out of the fit at odds of 1,000 for any of these:

- `mutations_other_build`: they crowd where the loci do, but lie beside one only by chance. Failing that test, they
  overrun the chromosomes, or their file names another build.
- `mutations_mismatched`: they fit better without these segments, at any purity; and their depths differ by segment, but
  not as logR does.
- `mutations_disagree`: they fit better at a purity over 15% away, or at any shares, allowing `call_misfit`; or they
  pull the fit to where copy number rules it out, other than to a twin.
"""

from collections.abc import Mapping

import numpy as np

from hsegcli.chromosomes import is_autosome
from hsegcli.data import Floats, Ints, Loci, Probes, tumor_depth
from hsegcli.genome.builds import SHIPPED, SLACK, Build, load_build
from hsegcli.inputs.mutations import Mutations
from hsegcli.model.constants import CONSTANTS
from hsegcli.model.hypothesis import Genomes
from hsegcli.model.mutations import MutationTerm
from hsegcli.model.somatic_reads import SHARES, STEPS
from hsegcli.results.profile import DISAGREE, MISMATCHED

SURE = np.log(1000)  # the log odds from which calls are set aside
NEAR = 500  # bases from a locus, within which a call is on the assay's targets
SHIFT = 2_000_000  # bases that a position moves by between builds
ON_TARGET = 8, 0.7  # how much commoner than by chance an assay's own calls are near its loci; and at most how common
OVERRUNNING = 0.001  # of the calls, past the ends of their chromosomes
SAME_READS = 100  # bases, within which a locus has about a call's depth
PURITIES = np.geomspace(0.08, 1, 60)
OTHER_PURITY = 1.15  # times the fit's, or as much under it
FEWEST_REPEATS = 10  # calls beyond one a segment, to measure the noise of their depths
DEPTH_BIASES = [0.03, 0.08, 0.15]  # of a segment's log2 depth: in one library, between two, and between two assays
OTHER_COPIES = 0.4  # the scale of another tumour's logR, where it has an event
LEVELS = np.linspace(-0.4, 0.4, 81)  # of log2 depth, about the mean
FOLLOWING = {0: 0.05, 0.5: 0.1, 1: 0.85}  # how far the depths of a tumour's own calls follow its logR, with the priors
CHANGED = {0: 0.2, 0.3: 0.4, 0.9: 0.4}  # the share of another tumour's genome that is off its usual level, likewise


def on_other_build(calls: Mutations, loci: Mapping[str, Ints], build: Build | None) -> bool:
    """By where they lie among the assay's loci, which are given by canonical chromosome; else by what the file says."""
    calls = calls.take(calls.usable())
    shifted, follows_genes = _target_odds(calls, loci) if loci else (0, 0)
    if shifted < -SURE:
        return False
    if min(shifted, follows_genes) > SURE or (build and _overrunning(calls, build) > OVERRUNNING * len(calls)):
        return True
    if calls.build not in SHIPPED:
        return False
    if build and build.name in SHIPPED:
        return build.name != calls.build
    return bool(load_build(calls.build).overrun({chrom: int(pos[-1]) for chrom, pos in loci.items()}))


def _overrunning(calls: Mutations, build: Build) -> int:
    known = [(chrom, rows) for chrom, rows in calls.by_chromosome() if chrom in build.lengths and is_autosome(chrom)]
    return sum(int((calls.pos[rows] > build.lengths[chrom] + SLACK).sum()) for chrom, rows in known)


def _target_odds(calls: Mutations, loci: Mapping[str, Ints]) -> tuple[float, float]:
    """The log odds that the calls are near loci by chance alone, and that they still crowd where the loci do.

    An exome's calls on another build do both. A whole genome's calls beside an exome's loci do only the first.
    """
    covered = {chrom: np.cumsum(np.diff(pos, prepend=0).clip(max=2 * NEAR)) for chrom, pos in loci.items()}
    usual = sum(int(bases[-1]) for bases in covered.values()) / sum(int(pos[-1]) for pos in loci.values())
    shifted = follows_genes = 0.0
    for chrom, rows in calls.by_chromosome():
        if chrom not in loci:
            continue
        pos = calls.pos[rows].astype(float)
        before, after = np.interp([pos - SHIFT, pos + SHIFT], loci[chrom], covered[chrom])
        chance = ((after - before) / (2 * SHIFT)).clip(usual / 5, ON_TARGET[1])
        own = np.minimum(ON_TARGET[0] * chance, ON_TARGET[1])
        near = np.abs(loci[chrom][_nearest(loci[chrom], calls.pos[rows])] - pos) <= NEAR
        shifted += np.log(np.where(near, chance / own, (1 - chance) / (1 - own))).sum()
        follows_genes += np.log(0.2 + 0.8 * (after - before) / (2 * SHIFT * usual)).sum()
    return shifted, follows_genes


def _nearest(ordered: Ints, pos: Ints) -> Ints:
    return np.interp(pos, ordered, np.arange(len(ordered))).round().astype(int)


def depth_beside(calls: Mutations, sample: Loci | Probes) -> Floats:
    """For each call, log2 of the sample's own depth at a locus beside it; NaN without one."""
    found = np.full(len(calls), np.nan)
    chromosomes = sample.sites.by_name()
    depth = tumor_depth(sample.reads) if isinstance(sample, Loci) and sample.reads else None
    for chrom, rows in calls.by_chromosome():
        if depth is not None and chrom in chromosomes:
            own = chromosomes[chrom]
            nearest = own.start + _nearest(sample.sites.pos[own], calls.pos[rows])
            beside = np.abs(sample.sites.pos[nearest] - calls.pos[rows]) <= SAME_READS
            found[rows[beside]] = np.log2(depth[nearest[beside]] + 1)
    return found


def other_depths(calls: Mutations, segment: Ints, logr: Floats, beside: Floats | None = None) -> float:
    """The log odds that the calls' depths show another tumour's copy numbers, and not these segments' logR.

    The sample's depth `beside` the calls takes out how well each is captured, where most have one. A caller may cap
    or thin its reads, so depths that show nothing are no sign either way.
    """
    placed = segment >= 0
    capture = np.zeros(len(calls))
    biases = DEPTH_BIASES[2:]
    if beside is not None and 2 * np.isfinite(beside[placed]).sum() > placed.sum():
        placed = placed & np.isfinite(beside)
        capture = beside - logr[segment]
        biases = DEPTH_BIASES[:2]
    segments, group = np.unique(segment[placed], return_inverse=True)
    if len(group) < len(segments) + FEWEST_REPEATS:
        return 0.0
    shown, noise = _levels(np.log2(calls.ref_reads[placed] + calls.alt_reads[placed]), capture[placed], group)

    def loglik(following: float, changed: float) -> float:
        values = shown - following * logr[segments]
        return float(np.logaddexp.reduce([_level_loglik(values, noise + bias**2, changed) for bias in biases]))

    own = [np.log(prior) + loglik(following, 0) for following, prior in FOLLOWING.items()]
    other = [np.log(prior) + loglik(0, changed) for changed, prior in CHANGED.items()]
    return float(np.logaddexp.reduce(other) - np.logaddexp.reduce(own))


def _levels(depth: Floats, capture: Floats, group: Ints) -> tuple[Floats, Floats]:
    """Each group's mean depth, less what capture explains within groups; and that mean's variance."""
    sizes = np.bincount(group)
    mean_depth, mean_capture = (np.bincount(group, values) / sizes for values in (depth, capture))
    depth, capture = depth - mean_depth[group], capture - mean_capture[group]
    slope = depth @ capture / (capture @ capture + 1e-9)
    variance = ((depth - slope * capture) ** 2).sum() / (len(group) - len(sizes) - 1)
    return mean_depth - slope * mean_capture, variance / sizes


def _level_loglik(values: Floats, variances: Floats, changed: float) -> float:
    """That they are one level, whichever it is, plus t₅ noise; a share `changed` of them plus other copies too."""
    squares = (values - np.average(values, weights=1 / variances) - LEVELS[:, None]) ** 2
    scales = variances, variances + OTHER_COPIES**2
    kept, moved = ((1 + squares / scale / 5) ** -3 / np.sqrt(scale) for scale in scales)
    return float(np.logaddexp.reduce(np.log(kept + changed * (moved - kept)).sum(axis=1)))


def objection(term: MutationTerm, genome: Genomes, loglik: float, depth_odds: float) -> list[str]:
    """The flag, if any, of calls that have this log-likelihood under a fit with this genome.

    They are another tumour's if they fit as well without its copy numbers, and disagree if they want another purity.
    """
    by_purity = _by_purity(term, genome)
    flat = genome._replace(copies=np.ones_like(genome.copies), subclonal=0 * genome.subclonal, germline=2)
    bumps = np.exp(-0.5 * ((np.sqrt(SHARES)[:, None] - np.linspace(0.1, 1, 13)) / 0.04) ** 2) * STEPS[:, None]
    misfit = CONSTANTS.call_misfit * term.weight * len(term.alt)
    unrelated = max(_by_purity(term, flat).max(), term.loglik_of(term.density(bumps)) - misfit)
    if unrelated - max(by_purity.max(), loglik) + depth_odds > SURE:
        return [MISMATCHED]
    far = np.abs(np.log(PURITIES / genome.purity)) > np.log(OTHER_PURITY)
    return [DISAGREE] if max(by_purity[far].max() - misfit, unrelated) - loglik > SURE else []


def _by_purity(term: MutationTerm, genome: Genomes) -> Floats:
    """The log-likelihood at each of PURITIES, with the same copies."""
    copies, subclonal, fractions = (np.repeat(field, len(PURITIES), axis=0) for field in genome[1:4])
    return term(Genomes(PURITIES, copies, subclonal, fractions, genome.germline)).sum(axis=1)
