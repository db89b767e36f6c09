"""Whether values look like what their column claims. What can be put right is; the rest is refused, with the cause.

Calls are taken to be somatic if the normal lacks nine in ten of the tumour's alt alleles; or, without a normal, if
their fractions average under 0.43 and few are homozygous. LRR and BAF are exchanged if the LRR lies between 0 and 1, or
the BAF scatters about 0. A signal is folded if under 0.2% of its values are on the other side.
"""

from dataclasses import replace
from pathlib import Path

import numpy as np

from hsegcli.data import AnySample, Floats, Ints, Loci, Probes, Reads
from hsegcli.errors import HsegError
from hsegcli.inputs.markers import mix

MIN_VALUES = 100  # fewer say little of their distribution
MIN_CALLS = 20
LOOKED_AT = 20_000


def _some_rows(count: int) -> slice:
    return slice(None, None, count // LOOKED_AT + 1)


def _some_finite(values: Floats) -> Floats:
    values = values[_some_rows(len(values))]
    return values[np.isfinite(values)]


def require_germline_sites(path: Path, reads: Reads) -> None:
    """Refuses a list of somatic calls, whose allele fractions would be read as allelic imbalance."""
    rows = _some_rows(len(reads.tumor_alt))
    alt = reads.tumor_alt[rows]
    fraction = alt / np.maximum(alt + reads.tumor_ref[rows], 1)
    variant = (alt >= 2) & (fraction >= 0.01)
    if reads.het is not None or variant.sum() < max(MIN_CALLS, 0.8 * len(alt)):
        return
    if reads.normal_ref is None or reads.normal_alt is None:
        somatic = _is_one_sided(fraction[variant])
        sign = "the alt allele is the rarer one nearly throughout"
    else:
        inherited = 4 * reads.normal_alt[rows] > reads.normal_ref[rows]
        somatic = bool(np.mean(inherited[variant]) < 0.1)
        sign = "the normal lacks the tumour's alt alleles"
    if somatic:
        raise HsegError(
            f"{path}: these look like somatic calls, as {sign}; copy number needs the reads at germline SNPs, "
            "so give a germline caller's VCF or the output of hsegcli pileup"
        )


def _is_one_sided(fraction: Floats) -> bool:
    """A germline alt allele is on either haplotype or both, so its fraction averages a half or more in any tumour."""
    clear = fraction[fraction >= 0.1]  # the others may be a caller's noise
    if len(clear) < max(5, 0.02 * len(fraction)):
        return True
    highest_mean = clear.mean() + 3 * clear.std() / np.sqrt(len(clear))
    return bool(highest_mean < 0.43 and np.mean(clear > 0.9) < 0.1)


def require_signals_in_place(path: Path, lrr: Floats, baf: Floats) -> None:
    """A BAF lies between 0 and 1, with a cluster at each end. An LRR scatters about 0."""
    lrr, baf = _some_finite(lrr), _some_finite(baf)
    if len(lrr) >= MIN_VALUES and np.mean(np.abs(lrr - 0.5) < 0.52) > 0.99 and np.mean(lrr > 0.85) > 0.1:
        found = "the LRR or logR lies between 0 and 1, as a BAF does"
    elif len(baf) >= MIN_VALUES and np.mean(baf < -0.05) > max(0.1, 3 * np.mean(np.abs(baf - 1) < 0.15)):
        found = "the BAF scatters about 0, as an LRR or logR does"
    else:
        return
    raise HsegError(f"{path}: {found}; the two seem to be exchanged, so check the columns' names or the files' order")


def unfolded_baf(probes: Probes) -> Probes:
    """Values that were mirrored to one side of a half get a side each again, by a hash of the position.

    Which allele is B is arbitrary, so only the dye bias is lost. A tumour and its normal get the same sides.
    """
    bafs = {name: baf for name in ("baf", "normal_baf") if (baf := getattr(probes, name)) is not None}
    if not any(_is_folded(baf, 0.5) for baf in bafs.values()):
        return probes
    side = _sides(probes.sites.pos)
    return replace(probes, folded=True, **{name: 0.5 + side * np.abs(baf - 0.5) for name, baf in bafs.items()})


def unfolded_logor(loci: Loci) -> Loci:
    """The same for a logOR without its sign."""
    is_folded = loci.reads is None and _is_folded(loci.logor, 0)
    return replace(loci, folded=True, logor=_sides(loci.sites.pos) * loci.logor) if is_folded else loci


def _is_folded(values: Floats, balance: float) -> bool:
    values = _some_finite(values)
    fewer, more = sorted((np.count_nonzero(values < balance), np.count_nonzero(values > balance)))
    return bool(more >= MIN_VALUES and fewer < 0.002 * more and np.any(np.abs(values - balance) < 0.3))


def _sides(pos: Ints) -> Floats:
    return np.where(mix(pos.astype(np.uint64)) >> np.uint64(63), np.float32(1), np.float32(-1))


def with_fitting_frequencies[Kind: AnySample](sample: Kind) -> Kind:
    """People carry the alleles that are common. Frequencies that say the opposite are those of the other allele.

    If they say nothing of the sample's genotypes, as when the two files name alleles by other rules, they are unused.
    """
    rows = _some_rows(len(sample.sites))
    dose = _allele_dose(sample, rows)
    if sample.frequency is None or dose is None:
        return sample
    known = np.isfinite(dose + sample.frequency[rows])
    dose, frequency = dose[known], sample.frequency[rows][known]
    if len(dose) < MIN_VALUES or min(dose.std(), frequency.std()) < 0.1:
        return sample
    correlation = np.corrcoef(dose, frequency)[0, 1]
    doubt = 3 / np.sqrt(len(dose))
    if correlation < -0.1 - doubt:
        return replace(sample, frequency=1 - sample.frequency)
    return replace(sample, frequency=None) if correlation < 0.2 - doubt else sample


def _allele_dose(sample: AnySample, rows: slice) -> Floats | None:
    """The share of the B or alt allele; in the normal, if there is one."""
    if isinstance(sample, Probes):
        return (sample.baf if sample.normal_baf is None else sample.normal_baf)[rows]
    if (reads := sample.reads) is None or reads.het is not None:
        return None
    ref, alt = reads.normal_ref, reads.normal_alt
    if ref is None or alt is None:
        ref, alt = reads.tumor_ref, reads.tumor_alt
    depth = ref[rows] + alt[rows]
    return np.where(depth > 0, alt[rows] / np.maximum(depth, 1), np.nan)
