"""A simulated tumour's somatic mutations and structural variants, as callers would report them."""

from collections.abc import Iterable, Iterator
from itertools import chain, groupby, pairwise
from operator import attrgetter
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from hsegcli.chromosomes import is_autosome, natural_key
from hsegcli.data import Floats, Ints, Sites
from hsegcli.errors import HsegError
from hsegcli.genome.builds import load_build
from hsegcli.inputs.breakpoints import FALL, RISE, End, Variant
from hsegcli.model.states import mixed_copies
from hsegcli.simulate.karyotype import BIN, arms, germline
from hsegcli.simulate.specimen import copies_at
from hsegcli.simulate.study import Simulated, Study
from hsegcli.text import write_lines, write_table

KINDS = {"early": 0.45, "late": 0.25, "subclonal": 0.15, "tail": 0.12, "artefact": 0.03}
TAIL = (0.04, 0.4)  # the cell fractions of neutral growth, whose density is 1/f²
ARTEFACT_FRACTIONS = (0.02, 0.12)  # of the reads
LEAST_READS = 3  # that pass the caller's filter
REACH = 100  # bases from a locus, within which a mutation lies
FALSE_LENGTHS = (1e3, 1e7)
_COLUMNS = "#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO"


class TrueMutations(NamedTuple):
    """In genome order. An artefact has a multiplicity and a cell fraction of 0."""

    chrom: Any
    pos: Ints
    ref_reads: Ints
    alt_reads: Ints
    normal_ref_reads: Ints
    normal_alt_reads: Ints
    multiplicity: Ints
    cell_fraction: Floats
    kind: Any


def write_variants(
    simulated: Simulated[Any], study: Study, seed: int, replicate: int, out: Path, name: str
) -> dict[str, Path]:
    """The files by the option of `call` that takes them. Their streams are their own, so the sample stays as it is."""
    mutation_rng, true_rng, false_rng = np.random.default_rng([seed, replicate, 1]).spawn(3)
    files: dict[str, Path] = {}
    truth = out / f"{name}.truth.mutations.tsv"
    if study.mutations:
        mutations = draw_mutations(simulated, study, mutation_rng)
        write_mutations(mutations, files.setdefault("mutations", out / f"{name}.somatic.vcf"))
        write_table(truth, mutations._fields, zip(*(column.tolist() for column in mutations), strict=True))
    else:
        truth.unlink(missing_ok=True)
    if study.breakpoints or study.false_breakpoints:
        true = true_variants(simulated, study, true_rng) if study.breakpoints else []
        write_breakpoints(
            true, false_variants(study, false_rng), files.setdefault("breakpoints", out / f"{name}.sv.vcf")
        )
    return files


def draw_mutations(simulated: Simulated[Any], study: Study, rng: Generator) -> TrueMutations:
    """Those that some read shows. Each lies on a haplotype that has the same copies in all tumour cells.

    An early one is on every copy of its haplotype, and any other on one. Its share of the reads is
    purity · multiplicity · cell fraction / (the copies in the average cell of the sample).
    """
    sites: Sites = simulated.sample.sites
    segment = np.repeat(np.arange(len(simulated.truth)), [row.loci for row in simulated.truth])
    state = np.array([(row.major, row.minor) for row in simulated.truth])
    steady = (state * (state == [(row.other_major, row.other_minor) for row in simulated.truth]))[segment]
    ends = np.array([row.end for row in simulated.truth])[segment]
    rows, pos = _places(sites, np.where(steady.any(axis=1), ends, sites.pos), study.mutations, rng)

    kind = rng.choice(list(KINDS), len(rows), p=list(KINDS.values()))
    kind[(kind == "subclonal") & (not simulated.clones)] = "late"
    major, minor = steady[rows].T
    on_haplotype = np.where(rng.random(len(rows)) * (major + minor) < major, major, minor)
    multiplicity = np.select([kind == "early", kind == "artefact"], [on_haplotype, 0], 1)
    fraction = _cell_fractions(kind, simulated, rng)

    copies = np.array([row.mean_total for row in simulated.truth])[segment]
    inherited = copies_at(germline(study.sex), sites).sum(axis=0)

    def reads(purity: float, depth: float, false_share: Floats | float) -> tuple[Ints, Ints]:
        total = mixed_copies(copies, purity, inherited)
        share = purity * multiplicity * fraction / total[rows] + false_share
        covering = rng.poisson(depth * total[rows] / total.mean() * rng.gamma(8, 1 / 8, len(rows)))
        alt = rng.binomial(covering, share.clip(max=1))
        return covering - alt, alt

    artefacts = (kind == "artefact") * rng.uniform(*ARTEFACT_FRACTIONS, len(rows))
    ref, alt = reads(study.purity, study.depth, artefacts)
    foreign = rng.binomial(alt, study.contamination)
    normal = reads(study.tumor_in_normal, study.normal_depth or study.depth, 0)
    columns = sites.spread(sites.names)[rows], pos, ref + foreign, alt - foreign, *normal, multiplicity, fraction, kind
    return TrueMutations._make(column[alt > foreign] for column in columns)


def _places(sites: Sites, last: Ints, count: int, rng: Generator) -> tuple[Ints, Ints]:
    """The loci that the mutations lie beside, and their positions, which are no further than each locus's `last`."""
    gaps = np.diff(sites.pos, append=0)
    room = np.where(gaps > 0, np.minimum(gaps - 1, last - sites.pos), 0).clip(0, REACH)
    if room.sum() < count:
        raise HsegError(f"these loci have room for {room.sum():,} mutations, not {count:,}; raise --loci")
    slots = np.sort(rng.choice(room.sum(), count, replace=False))
    starts = np.cumsum(room) - room
    rows = np.searchsorted(starts, slots, "right") - 1
    return rows, sites.pos[rows] + 1 + slots - starts[rows]


def _cell_fractions(kind: Any, simulated: Simulated[Any], rng: Generator) -> Floats:
    of_clone = rng.choice(simulated.clones or [1.0], len(kind))
    in_tail = 1 / rng.uniform(1 / TAIL[1], 1 / TAIL[0], len(kind))
    return np.select([kind == "subclonal", kind == "tail", kind == "artefact"], [of_clone, in_tail.round(4), 0], 1.0)


def true_variants(simulated: Simulated[Any], study: Study, rng: Generator) -> list[Variant]:
    """Neighbouring breaks that step opposite ways are a deletion or a duplication; the others join at random."""
    variants: list[Variant] = []
    loose: list[End] = []
    for _, group in groupby(_true_ends(simulated, study), attrgetter("chrom")):
        ends = list(group)
        while opposite := [pair for pair in pairwise(ends) if pair[0].step != pair[1].step]:
            variants.append(min(opposite, key=lambda pair: pair[1].before - pair[0].before))
            ends = [end for end in ends if end not in variants[-1]]
        loose += ends
    shuffled = [loose[index] for index in rng.permutation(len(loose))]
    return variants + [tuple(shuffled[first : first + 2]) for first in range(0, len(shuffled), 2)]


def _true_ends(simulated: Simulated[Any], study: Study) -> Iterator[End]:
    """Each change of the total. No caller sees one in a centromere, and a man's X changes at birth."""
    centromeres = load_build("hg19").centromeres
    for left, right in pairwise(simulated.truth):
        start, end = centromeres[left.chrom]
        hidden = start - BIN <= left.end <= end + BIN or (study.sex == "XY" and not is_autosome(left.chrom))
        if left.chrom == right.chrom and left.mean_total != right.mean_total and not hidden:
            yield End(left.chrom, left.end, RISE if right.mean_total > left.mean_total else FALL)


def false_variants(study: Study, rng: Generator) -> list[Variant]:
    """Deletions, duplications and inversions of log-uniform length, anywhere on the arms."""
    spans = arms(study.sex)
    lengths = np.array([end - start for _, start, end in spans])
    variants: list[Variant] = []
    for arm in rng.choice(len(spans), study.false_breakpoints, p=lengths / lengths.sum()):
        chrom, start, end = spans[arm]
        size = int(np.exp(rng.uniform(*np.log(FALSE_LENGTHS))))
        first = int(rng.integers(start, end - size))
        steps = rng.choice([FALL, RISE], 2).tolist()
        variants.append((End(chrom, first, steps[0]), End(chrom, first + size, steps[1])))
    return variants


def write_mutations(mutations: TrueMutations, path: Path) -> None:
    header = (
        f'##FILTER=<ID=weak_evidence,Description="Under {LEAST_READS} reads">',
        '##FORMAT=<ID=GT,Number=1,Type=String,Description="Genotype">',
        '##FORMAT=<ID=AD,Number=R,Type=Integer,Description="Reads of each allele">',
        f"{_COLUMNS}\tFORMAT\tNORMAL\tTUMOR",
    )
    records = (
        f"{chrom}\t{pos}\t.\tC\tT\t.\t{'PASS' if alt >= LEAST_READS else 'weak_evidence'}\t.\t"
        f"GT:AD\t0/0:{normal_ref},{normal_alt}\t0/1:{ref},{alt}"
        for chrom, pos, ref, alt, normal_ref, normal_alt in zip(
            *(column.tolist() for column in mutations[:6]), strict=True
        )
    )
    _write_vcf(path, header, records)


def write_breakpoints(true: list[Variant], false: list[Variant], path: Path) -> None:
    """Each end is a breakend record, whose ID tells whether it is true."""
    header = (
        '##INFO=<ID=SVTYPE,Number=1,Type=String,Description="Type of structural variant">',
        '##INFO=<ID=MATEID,Number=.,Type=String,Description="ID of the mate breakend">',
        _COLUMNS,
    )
    named = [
        (f"{word}{number}", variant)
        for word, variants in (("true", true), ("false", false))
        for number, variant in enumerate(variants, 1)
    ]
    records = [record for name, variant in named for record in _breakends(name, variant)]
    records.sort(key=lambda record: (natural_key(record[0]), record[1]))
    _write_vcf(path, header, ("\t".join(map(str, record)) for record in records))


def _breakends(name: str, variant: Variant) -> Iterator[tuple[Any, ...]]:
    for side, own in enumerate(variant):
        mate, info = ".", "SVTYPE=BND"
        if len(variant) == 2:
            other = variant[1 - side]
            bracket = "[" if other.step == RISE else "]"
            mate, info = f"{bracket}{other.chrom}:{_joined_base(other)}{bracket}", f"{info};MATEID={name}_{1 - side}"
        alt = f"N{mate}" if own.step == FALL else f"{mate}N"
        yield own.chrom, _joined_base(own), f"{name}_{side}", "N", alt, ".", "PASS", info


def _joined_base(end: End) -> int:
    return end.before + (end.step == RISE)


def _write_vcf(path: Path, header: Iterable[str], records: Iterable[str]) -> None:
    contigs = (f"##contig=<ID={name},length={length}>" for name, length in load_build("hg19").lengths.items())
    write_lines(path, chain(["##fileformat=VCFv4.2", "##source=hsegcli simulate"], contigs, header, records))
