"""What the normals together say of each SNP: how common its alleles are, and how fairly they are read."""

from typing import NamedTuple, Self

import numpy as np

from hsegcli.data import Floats, Ints, Mask
from hsegcli.normals.blocks import filled
from hsegcli.runs import sampled_quantile
from hsegcli.signal.genotypes import MIN_DEPTH
from hsegcli.signal.noise import MEDIAN_OF_SQUARE

HOMOZYGOUS = {"sequencing": 0.08, "array": 0.2}  # the minor fraction under which a site has one allele
UNEVEN = 0.02**2  # the variance of a heterozygote's fraction beyond counting
FEWEST_TYPED = 5  # normals, for a frequency
FEWEST_CARRIERS = 3  # so that no figure is one person's
PARALOGUE = 0.35  # log odds, from which a site's reads are not all its own
TOO_MANY_HETS = 3.3  # standard deviations above the half that Hardy-Weinberg proportions allow


def heterozygotes(fraction: Floats, depth: Floats, kind: str) -> tuple[Mask, Mask]:
    """Normals by loci: where the genotype can be told, and where it is heterozygous."""
    typed = np.isfinite(fraction) & (depth >= MIN_DEPTH)
    minor = np.minimum(fraction, 1 - fraction)
    return typed, typed & (minor > HOMOZYGOUS[kind]) & (minor * depth > 2.5)


class SnpSums(NamedTuple):
    """For each locus, over the normals."""

    typed: Ints
    hets: Ints
    alt_homozygotes: Ints
    precision: Floats  # of the heterozygotes' mean fraction
    moment: Floats  # that mean, times its precision

    @classmethod
    def of(cls, fraction: Floats, depth: Floats, kind: str) -> Self:
        typed, het = heterozygotes(fraction, depth, kind)
        counts = (mask.sum(axis=0, dtype=np.int32) for mask in (typed, het, typed & ~het & (fraction > 0.5)))
        weights = filled(het / (np.float32(0.25) / depth + np.float32(UNEVEN)))
        return cls._make([*counts, weights.sum(axis=0), filled(weights * fraction).sum(axis=0)])

    def frequency(self) -> Floats:
        """A rare allele is given the count of FEWEST_CARRIERS, so that it cannot be told from an absent one."""
        alleles = 2 * np.maximum(self.typed, FEWEST_TYPED)
        alt = (self.hets + 2 * self.alt_homozygotes).clip(FEWEST_CARRIERS, alleles - FEWEST_CARRIERS)
        return np.where(self.typed >= FEWEST_TYPED, alt / alleles, np.nan).astype(np.float32)

    def mapping(self, normals: int) -> tuple[Floats, Mask]:
        """Each SNP's bias, shrunk by how much the assay's SNPs differ; and whether it is a paralogue's."""
        bias = np.zeros(len(self.hets), np.float32)
        paralogous = np.zeros(len(self.hets), bool)
        rows = np.flatnonzero(self.hets >= FEWEST_CARRIERS)
        if not len(rows):
            return bias, paralogous
        fraction = self.moment[rows] / self.precision[rows]
        odds = np.log(fraction / (1 - fraction))
        error = 16 / self.precision[rows]
        odds -= sampled_quantile(odds)
        between = max(sampled_quantile(odds**2) / MEDIAN_OF_SQUARE - sampled_quantile(error), 0)
        bias[rows] = odds * between / (between + error)
        skewed = (np.abs(odds) > PARALOGUE) & (odds**2 > 9 * (between + error))
        excess = (2 * self.hets[rows] - normals) / np.sqrt(normals)  # of all, as a VCF may list only carriers
        crowded = excess > TOO_MANY_HETS
        paralogous[rows] = skewed | (crowded & (crowded.mean() < 0.5))  # in a cross of two strains, all are crowded
        return bias, paralogous
