"""Which normals a panel keeps, and their sex, judged on some of the targets against one another."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from hsegcli.data import Floats, Ints, Mask, Sites
from hsegcli.errors import HsegError
from hsegcli.model.constants import CONSTANTS
from hsegcli.normals.blocks import Block, blocks, filled, median, some_targets, targets_of
from hsegcli.normals.copies import COMPRESSION
from hsegcli.normals.libraries import Libraries
from hsegcli.normals.likeness import MARKS, follows_assay, same_library
from hsegcli.normals.panel import Kind, Normal
from hsegcli.normals.shelf import FEWEST_LOCI, Shelved
from hsegcli.normals.snps import heterozygotes
from hsegcli.runs import even_edges, sampled_quantile, thinned
from hsegcli.signal.genotypes import ARRAY_DEPTH
from hsegcli.signal.noise import MEDIAN_OF_SQUARE, spread

FEWEST_NORMALS = 3
MOST_TARGETS = 20_000  # that are looked at
SAME_PERSON = 0.8  # the correlation of two normals' heterozygosity; siblings have about 0.4
FEWEST_SNPS = 100  # that tell two people apart
NOISIER = 3.0  # times the typical normal, beyond counting, for a failed one
REGIONS = 40  # about as many as the genome has arms
SHIFTED = 0.1  # logR of a region: one copy in 15% of the cells
MEDIAN_ERROR = 1.25  # times that of a mean
SUSPECTS = 0.15  # of the normals, in one round
STANDS_OUT = 3.5  # standard errors
ANEUPLOID = 0.1  # of the regions


def depths_of(normals: list[Shelved], block: Block) -> Floats:
    """Normals by loci: the reads, or as many as would be as precise as a BAF."""
    if normals[0].record.depth is None:
        return np.full_like(block.signal, ARRAY_DEPTH)
    centres = np.array([normal.centre for normal in normals], np.float32)
    return np.exp2(block.signal + centres[:, None])


@dataclass(frozen=True)
class Survey:
    """Normals by some autosomal targets, and by the SNPs in those."""

    normals: list[Shelved]
    kind: Kind
    names: tuple[str, ...]  # of the chromosomes
    bounds: Ints  # of their targets
    level: Floats
    logr: Floats
    het: Floats  # 1 or 0, and NaN where untyped

    @classmethod
    def of(cls, normals: list[Shelved], sites: Sites, kind: Kind) -> Self:
        """Also moves each normal's centre to where its logR has a median of 0."""
        sites = some_targets(sites.take(sites.autosomal()), kind, MOST_TARGETS)
        parts = []
        for block in blocks(normals, sites, kind):
            typed, het = heterozygotes(block.fraction, depths_of(normals, block), kind)
            snps = het.any(axis=0)
            parts.append((block.target_level, block.logr, np.where(typed, het, np.float16(np.nan))[:, snps]))
        level, logr, hets = (np.concatenate(column, axis=-1) for column in zip(*parts, strict=True))
        middles = filled(median(logr.T))
        for normal, middle in zip(normals, middles.tolist(), strict=True):
            normal.centre += middle
        bounds = np.searchsorted(targets_of(sites, kind), sites.bounds)
        hets = thinned(hets.T).T.astype(np.float32)
        return cls(normals, kind, sites.names, bounds, level, logr - middles[:, None], hets)

    def without(self, faults: dict[int, str]) -> Self:
        for number, fault in faults.items():
            self.normals[number].record.left_out = fault
        keep = np.array([not normal.record.left_out for normal in self.normals])
        normals = [normal for normal in self.normals if not normal.record.left_out]
        return replace(self, normals=normals, logr=self.logr[keep], het=self.het[keep])

    def without_panel(self) -> Floats:
        """Each normal's logR as it would be otherwise: an array's own, or reads against a pool of the others."""
        if self.kind == "array":
            return self.logr + self.level
        logr = filled(self.logr)
        pooled: Floats = (logr.sum(axis=0) - logr) / (len(logr) - 1)
        return self.logr - pooled

    def offsets(self, libraries: Libraries, edges: Ints) -> Floats:
        """Normals by runs of targets: how far each lies from where the other normals would put it."""
        parts = np.split(libraries.unexplained(self.logr), edges[1:-1], axis=1)
        medians = np.array([median(part.T) for part in parts]).T
        return filled(medians - median(medians.T)[:, None])

    def drift(self, libraries: Libraries) -> dict[str, float]:
        """For each chromosome: the variance of its offset, beyond its targets' noise and the usual chromosome's."""
        white = MEDIAN_ERROR**2 * np.mean(libraries.noise**2) / np.diff(self.bounds)
        variances = np.mean(self.offsets(libraries, self.bounds) ** 2, axis=0) - white
        usual = max(sampled_quantile(variances), 0)
        return dict(zip(self.names, (variances - usual).clip(min=0).tolist(), strict=True))

    def libraries(self) -> Libraries:
        depths = np.array([normal.record.depth or np.inf for normal in self.normals])
        return Libraries.learn(self.logr, self.level, self.bounds, depths, self.kind)


def screen(normals: list[Shelved], sites: Sites, kind: Kind, records: list[Normal]) -> tuple[Survey, Libraries]:
    """The normals that are kept, and how they differ. Each record gets its noise, or why it is left out."""
    require_enough(records)
    if np.count_nonzero(sites.autosomal()) < FEWEST_LOCI:
        raise HsegError("the normals have hardly a locus in common; give normals of one assay and genome build")
    survey = Survey.of(normals, sites, kind)
    for normal, logr in zip(normals, survey.without_panel(), strict=True):
        normal.record.noise_before = round(spread(logr), 4) if np.isfinite(logr).any() else None
    survey = survey.without(dict(_at_other_loci(survey)))
    survey = survey.without(dict(_duplicates(survey)))
    while True:
        require_enough(records)
        libraries = survey.libraries()
        for normal, noise in zip(survey.normals, libraries.noise.tolist(), strict=True):
            normal.record.noise_after = round(noise, 4)
        if not (faults := dict(_unlike_the_others(survey, libraries)) or _aneuploid(survey, libraries)):
            return survey, libraries
        survey = survey.without(faults)


def require_enough(records: list[Normal]) -> None:
    faults = [f"{record.name} ({record.left_out})" for record in records if record.left_out]
    if (count := len(records) - len(faults)) < FEWEST_NORMALS:
        without = f", without {'; '.join(faults[:3])}{' and others' * (len(faults) > 3)}" * bool(faults)
        raise HsegError(f"a panel needs {FEWEST_NORMALS} sound normals or more, and there are {count}{without}")


def _at_other_loci(survey: Survey) -> Iterator[tuple[int, str]]:
    for number, logr in enumerate(survey.logr):
        if (share := np.isfinite(logr).mean()) < 0.5:
            yield number, f"of another assay or build, or cut short: it has {share:.0%} of the others' targets"


def _duplicates(survey: Survey) -> Iterator[tuple[int, str]]:
    """Of two that are one library or one person, the quieter stays."""
    records = [normal.record for normal in survey.normals]
    marks = thinned(survey.logr.T, MARKS).T
    one_person = _one_person(survey.het)
    kept: list[int] = []
    for number in sorted(range(len(records)), key=lambda number: records[number].noise_before or 0):
        for other in kept:
            if same_library(marks[number], marks[other], records[other].depth):
                yield number, f"a duplicate: the same library as {records[other].name}"
                break
            if one_person[number, other]:
                yield number, f"a duplicate: the same person as {records[other].name}"
                break
        else:
            kept.append(number)


def _one_person(het: Floats) -> Mask:
    """Normals by normals: whether the two are heterozygous at the same SNPs, of those that both have typed."""
    typed = np.isfinite(het).astype(np.float32)
    centred = filled(het - filled(het).sum(axis=0) / typed.sum(axis=0).clip(min=1))
    squares = centred**2 @ typed.T
    informative = (centred != 0).astype(np.float32) @ typed.T >= FEWEST_SNPS
    return informative & (centred @ centred.T > SAME_PERSON * np.sqrt(squares * squares.T))


def _unlike_the_others(survey: Survey, libraries: Libraries) -> Iterator[tuple[int, str]]:
    usual = sampled_quantile(libraries.noise)
    error = usual / np.sqrt(len(survey.normals))
    for number, residual in enumerate(libraries.unexplained(survey.logr)):
        if np.sqrt(libraries.capture[number]) > min(NOISIER * usual, CONSTANTS.noisy):
            yield number, f"failed, or of another assay: its noise is {libraries.noise[number]:.2f}, not {usual:.2f}"
        elif survey.kind == "sequencing" and not follows_assay(residual, survey.level, error):
            yield number, "of another assay: it is not deep and shallow where the others are"


def _aneuploid(survey: Survey, libraries: Libraries) -> dict[int, str]:
    """Those with long regions further off than other regions are, and than other normals are there.

    A tumour spoils the predictions of the others, so the normals that look worst are judged by the rest alone.
    """
    edges = even_edges(survey.bounds, max(len(survey.level) // REGIONS, 30))
    noise = libraries.noise[:, None]
    sizes = np.mean((survey.offsets(libraries, edges) / noise) ** 2, axis=1)
    suspect = sizes >= np.sort(sizes)[-math.ceil(SUSPECTS * len(sizes))]
    offsets = np.abs(survey.offsets(libraries.trusting(~suspect), edges))
    usual = (offsets / noise)[~suspect]
    errors = np.maximum(spread(usual), MEDIAN_ERROR / np.sqrt(np.diff(edges)))
    errors = np.maximum(errors, median(usual) / np.sqrt(MEDIAN_OF_SQUARE))
    shifted = offsets > np.maximum(SHIFTED * COMPRESSION[survey.kind], STANDS_OUT * errors * noise)
    shares = np.average(shifted, axis=1, weights=np.diff(edges))
    found = np.flatnonzero(suspect & (shares > ANEUPLOID)).tolist()
    return {number: f"holds tumour: its depth is off over {shares[number]:.0%} of the genome" for number in found}
