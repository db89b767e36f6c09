"""Normals are read one at a time and kept on disk, so that memory does not grow with their number."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from hsegcli.chromosomes import canonical, natural_key
from hsegcli.data import Counts, Floats, Ints, Loci, Mask, Probes, Reads, Sites, tumor_depth
from hsegcli.errors import HsegError
from hsegcli.inputs.sites import match_sites
from hsegcli.normals.panel import Kind, Normal
from hsegcli.odds import heterozygous, shows_two_alleles
from hsegcli.options import Options
from hsegcli.runs import sampled_quantile
from hsegcli.signal.genotypes import genotypes_of
from hsegcli.signal.logr import depth_limits
from hsegcli.signal.normal import compare_imbalance
from hsegcli.signal.probe_alleles import uncompressed
from hsegcli.signal.qc import check_sample
from hsegcli.signal.sex import infer_sex, rows_of, stretches
lazy from hsegcli.inputs.samples import is_alignments, read_samples
lazy from hsegcli.pileup.run import count_for_call

FEWEST_LOCI = 50  # on the autosomes, with reads
MIXED = 0.05  # the share of a stranger's DNA from which a normal's genotypes mislead


@dataclass(kw_only=True)
class Shelved:
    """One normal. Its file holds the positions as int32, then each locus's signal and alt fraction as float16."""

    record: Normal
    path: Path
    names: tuple[str, ...]
    bounds: Ints
    haploid_x: tuple[int, int]  # the first and last position of what a man has once
    centre: float  # the signal of its typical locus: log2 depth, or LRR
    lifts: dict[str, float] = field(default_factory=dict)  # what brings X and Y to two copies; NaN for a woman's Y

    def at(self, sites: Sites) -> tuple[Floats, Floats]:
        """At sites of one chromosome: the signal, less the centre and as if of two copies; and the alt fraction.

        Either is NaN where the normal does not tell it.
        """
        count = int(self.bounds[-1])
        name = canonical(sites.names[0])
        stored = np.asarray(np.memmap(self.path, np.int32, "r"))
        rows = match_sites(sites, Sites(self.names, self.bounds, stored[:count]))
        signal, fraction = stored[count:][rows].view(np.float16).astype(np.float32).reshape(-1, 2).T
        signal[rows < 0] = fraction[rows < 0] = np.nan
        if name in self.lifts:
            first, last = self.haploid_x
            lifted = (name == "Y") | ((sites.pos >= first) & (sites.pos <= last))
            signal[lifted] += self.lifts[name]
            if name == "Y" or self.record.sex != "XX":
                fraction[lifted] = np.nan
        return signal - np.float32(self.centre), fraction


class Shelf:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.kind: Kind | None = None
        self.records: list[Normal] = []
        self.normals: list[Shelved] = []
        self._seen: dict[str, tuple[Ints, Ints]] = {}  # by chromosome: positions, and how many normals cover each

    def add(self, sample: Counts | Probes, record: Normal) -> None:
        self.records.append(record)
        self._require_kind("array" if isinstance(sample, Probes) else "sequencing", record)
        own, fraction, covered = _of_array(sample) if isinstance(sample, Probes) else _of_counts(sample)
        signal = own.lrr if isinstance(own, Probes) else own.logr
        usable = covered & own.sites.autosomal()
        if np.count_nonzero(usable) < FEWEST_LOCI:
            record.left_out = f"failed: under {FEWEST_LOCI} loci of the autosomes have a signal"
            return
        centre = sampled_quantile(signal[usable])
        record.sex = infer_sex(own).sex
        record.left_out = _fault_of_alleles(own)
        record.depth = None if isinstance(own, Probes) else round(2**centre - 0.5, 1)
        path = self.folder / str(len(self.records))
        with path.open("wb") as file:
            file.write(own.sites.pos.astype(np.int32).data)
            file.write(np.column_stack([signal, fraction]).astype(np.float16).data)
        names, bounds = own.sites.names, own.sites.bounds
        normal = Shelved(record=record, path=path, names=names, bounds=bounds, haploid_x=_haploid_x(own), centre=centre)
        if isinstance(own, Probes):
            normal.lifts = _array_lifts(own, centre, record)
        self.normals.append(normal)
        self._count(own.sites.take(covered))

    def sites(self, least: int) -> Sites:
        """The loci that so many normals cover. On Y one is enough."""
        ordered = sorted(self._seen.items(), key=lambda item: natural_key(item[0]))
        kept = {name: pos[count >= (1 if name == "Y" else least)] for name, (pos, count) in ordered}
        kept = {name: pos for name, pos in kept.items() if len(pos)}
        bounds = np.cumsum([0, *map(len, kept.values())])
        return Sites(tuple(kept), bounds, np.concatenate([np.zeros(0, np.int32), *kept.values()]))

    def _require_kind(self, kind: Kind, record: Normal) -> None:
        if self.kind not in (None, kind):
            raise HsegError(f"{record.file}: arrays and sequencing cannot share a panel; give normals of one assay")
        self.kind = kind

    def _count(self, sites: Sites) -> None:
        for name, rows in sites.by_name().items():
            own = sites.pos[rows]
            pos, count = self._seen.get(name, (own[:0], own[:0]))
            merged = np.sort(np.concatenate([pos, own]), kind="stable")
            merged = merged[np.diff(merged, prepend=-1) != 0]
            counts = np.zeros(len(merged), np.int32)
            counts[np.searchsorted(merged, pos) if len(merged) > len(pos) else slice(None)] = count
            counts[np.searchsorted(merged, own) if len(merged) > len(own) else slice(None)] += 1
            self._seen[name] = merged, counts


def samples_in(path: Path, options: Options, scratch: Path) -> Iterator[Counts | Probes]:
    """Alignments are counted as `call` counts a lone tumour."""
    table = path
    if is_alignments(path):
        table = scratch / "counts.csv"
        count_for_call(None, path, table, options)
    for sample in read_samples(table, options):
        if isinstance(sample, Loci):
            raise HsegError(f"{path}: a table of logR is compared with a normal already; give the normal's counts")
        yield sample


def _of_counts(counts: Counts) -> tuple[Loci, Floats, Mask]:
    """The file's normal as a lone sample, whose logR is its log2 depth; its alt fractions; and the covered loci."""
    reads = counts.reads
    if reads.normal_ref is not None and reads.normal_alt is not None:
        own = Reads(tumor_ref=reads.normal_ref, tumor_alt=reads.normal_alt)
    elif reads.het is not None and reads.reference_depth is not None:  # a seqz file lacks the normal's alleles
        own = replace(reads, tumor_depth=reads.reference_depth)
    else:
        own = reads
    depth = tumor_depth(own)
    fraction = own.tumor_alt / np.maximum(depth, 1).astype(np.float32) if own.het is None else np.nan * depth
    logr = np.log2(depth.astype(np.float32) + np.float32(0.5))
    logor = np.where(heterozygous(own), np.float32(0), np.float32(np.nan))
    loci = Loci(sites=counts.sites, tally=counts.tally, logr=logr, logor=logor, reads=own)
    return loci, fraction, depth >= depth_limits(depth, Options())[0]


def _of_array(probes: Probes) -> tuple[Probes, Floats, Mask]:
    baf = uncompressed(probes.baf, probes.lrr)
    return replace(probes, baf=baf), baf, np.ones(len(baf), bool)


def _fault_of_alleles(own: Loci | Probes) -> str | None:
    if (genotypes := genotypes_of(own)) is None or not len(genotypes.rows):
        return None
    if (share := check_sample(own).contamination) > MIXED:
        return f"failed: about {share:.0%} of its DNA is another person's"
    _, events = compare_imbalance(own.sites, genotypes.rows, genotypes.tumor, genotypes.tumor)
    names = own.sites.names_at([event.rows.start for event in events])
    return f"holds tumour or a clone: alleles are out of balance on {', '.join(names[:6])}" if names else None


def _haploid_x(own: Loci | Probes) -> tuple[int, int]:
    """A woman's is all of X."""
    het = shows_two_alleles(own)
    single = [
        stretch.rows for stretch in stretches(own.sites, het, 1, ()) if (stretch.name, stretch.germline) == ("X", 1)
    ]
    if not single:
        return 0, 0
    on_x, rows = rows_of(own.sites, "X"), single[0]
    first = int(own.sites.pos[rows.start]) if rows.start > on_x.start else 0
    return first, int(own.sites.pos[rows.stop - 1]) if rows.stop < on_x.stop else 2**31 - 1


def _array_lifts(probes: Probes, centre: float, record: Normal) -> dict[str, float]:
    """An array's X and Y lie where its maker's reference puts them, so only each probe's own effect is learnt."""
    chromosomes = probes.sites.by_name()
    lifts = {name: centre - sampled_quantile(probes.lrr[chromosomes[name]]) for name in "XY" if name in chromosomes}
    return lifts if record.sex == "XY" else lifts | {"Y": np.nan}
