"""Whether two samples are of one person, where no shared normal has told."""

from collections.abc import Sequence

import numpy as np

from hsegcli.data import Floats, Ints, Loci, Probes
from hsegcli.inputs.sites import match_sites
from hsegcli.signal.genotypes import MIN_DEPTH, genotypes_of, window_shares
from hsegcli.signal.qc import MIN_SITES, WINDOW

DIFFERING = 0.15  # of one's homozygous sites. A stranger differs at about 0.45 of them, and a child at 0.3.


def same_person(samples: Sequence[Loci | Probes]) -> list[int]:
    """The numbers of the samples that belong to whoever has most of them."""
    people: list[list[int]] = []
    for number, sample in enumerate(samples):
        known = next((own for own in people if not _are_strangers(samples[own[0]], sample)), None)
        if known is None:
            people.append([number])
        else:
            known.append(number)
    return max(people, key=len, default=[])


def _are_strangers(first: Loci | Probes, second: Loci | Probes) -> bool:
    return _has_other_alleles(first, second) or _has_other_alleles(second, first)


def _has_other_alleles(sample: Loci | Probes, other: Loci | Probes) -> bool:
    """Whether `other` has the ref allele where `sample` was born without it: a tumour cannot gain one.

    The sample was born so where it lacks the allele among sites at which it has both.
    """
    genotypes = genotypes_of(sample)
    if genotypes is None or sample.folded or other.folded:
        return False
    own = (genotypes.normal or genotypes.tumor).fraction
    born_without = (own > 0.95) & (window_shares(np.abs(own - 0.5) < 0.2, WINDOW) > 0.15)
    rows = match_sites(sample.sites, other.sites)[genotypes.rows[born_without]]
    theirs = _alt_fractions(other, rows[rows >= 0])
    return len(theirs) >= MIN_SITES and bool(np.mean(theirs < 0.7) > DIFFERING)


def _alt_fractions(sample: Loci | Probes, rows: Ints) -> Floats:
    """At those of the rows that have one."""
    if isinstance(sample, Probes):
        baf: Floats = sample.baf[rows]
        return baf[np.isfinite(baf)]
    if sample.reads is None:
        return np.zeros(0)
    alt = sample.reads.tumor_alt[rows]
    depth = alt + sample.reads.tumor_ref[rows]
    return alt[depth >= MIN_DEPTH] / depth[depth >= MIN_DEPTH]
