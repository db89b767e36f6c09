"""VCF 4.4: a record for each segment, and a column for each sample."""

import json
import re
from collections.abc import Iterator
from itertools import chain

from hsegcli import __version__
from hsegcli.chromosomes import canonical, natural_key
from hsegcli.errors import HsegError
from hsegcli.outputs.exports.request import Request
from hsegcli.results.annotate import build_of
from hsegcli.results.profile import Result, Segment
from hsegcli.results.segments import is_single_copy
from hsegcli.text import cell, one_line, write_indexable

MAX_SAMPLES = 1000  # each record has a field for each sample, so the file grows with the square of their number
DEFINITIONS = """\
##ALT=<ID=CNV,Description="Copy number of one allele">
##INFO=<ID=END,Number=1,Type=Integer,Description="Last base of the segment">
##INFO=<ID=SVLEN,Number=A,Type=Integer,Description="Length of the segment">
##INFO=<ID=CN,Number=A,Type=Float,Description="Copies of the allele in the tumour">
##FORMAT=<ID=GT,Number=1,Type=String,Description="Genotype">
##FORMAT=<ID=CN,Number=1,Type=Float,Description="Total copies in the tumour">
##FORMAT=<ID=CF,Number=1,Type=Float,Description="Share of tumour cells with this state">
##FORMAT=<ID=POST,Number=1,Type=Float,Description="Posterior probability of this state">
##FORMAT=<ID=LOCI,Number=1,Type=Integer,Description="Loci in the segment">
##FORMAT=<ID=LOGR,Number=1,Type=Float,Description="Mean observed logR">
##FORMAT=<ID=OCN,Number=2,Type=Integer,Description="Major and minor copies in the other tumour cells">"""


def export(request: Request) -> None:
    if sum(bool(member.result) for member in request.members) > MAX_SAMPLES:
        raise HsegError(f"a VCF holds at most {MAX_SAMPLES} samples; export fewer at a time, or use --format ascat")
    results = list(request.results())
    chroms = sorted({segment.chrom for result in results for segment in result.segments}, key=natural_key)
    lines = chain(_header(results, chroms), _records(results, chroms))
    write_indexable(request.out, (f"{line}\n".encode() for line in lines))


def _header(results: list[Result], chroms: list[str]) -> Iterator[str]:
    builds = {build.name: build for result in results if (build := build_of(result.summary))}
    if len(builds) > 1:
        raise HsegError(f"these results are on different builds ({', '.join(builds)}); export each build apart")
    settled = all(result.summary.genome in builds for result in results)
    lengths = next(iter(builds.values())).lengths if settled else {}
    yield from ("##fileformat=VCFv4.4", f"##source=hsegcli {__version__}")
    for chrom in chroms:
        length = lengths.get(canonical(chrom))
        yield f"##contig=<ID={chrom}{f',length={length}' if length else ''}>"
    yield DEFINITIONS
    names = [one_line(result.summary.sample) for result in results]
    for name, (summary, _) in zip(names, results, strict=True):
        quoted = name if re.fullmatch(r"[\w.-]+", name) else json.dumps(name, ensure_ascii=False)
        trust = f"Verdict={summary.verdict},Probability={cell(summary.probability)}"
        yield f"##SAMPLE=<ID={quoted},Purity={cell(summary.purity)},Ploidy={cell(summary.ploidy)},{trust}>"
    yield "\t".join(["#CHROM", "POS", "ID", "REF", "ALT", "QUAL", "FILTER", "INFO", "FORMAT", *names])


def _records(results: list[Result], chroms: list[str]) -> Iterator[str]:
    order = {chrom: index for index, chrom in enumerate(chroms)}
    rows = [(order[s.chrom], s.start, column, s) for column, result in enumerate(results) for s in result.segments]
    for _, _, column, segment in sorted(rows):
        site, call = _record(segment, is_single_copy(segment, results[column].summary.sex))
        yield "\t".join([site, *["."] * column, call, *["."] * (len(results) - column - 1)])


def _record(segment: Segment, haploid: bool) -> tuple[str, str]:
    """POS is the base before the segment."""
    before = max(segment.start - 1, 1)  # an index loses a record at POS 0
    distinct, genotype = _alleles(segment, haploid)
    if distinct == [1]:  # as a <CNV> with CN=1, annotators would take it for a deletion
        alts, info, genotype = ".", f"END={segment.end}", genotype.replace("1", "0")
    else:
        alts, lengths = (",".join([str(value)] * (len(distinct) or 1)) for value in ("<CNV>", segment.end - before))
        info = f"END={segment.end};SVLEN={lengths}" + (f";CN={','.join(map(str, distinct))}" if distinct else "")
    site = f"{segment.chrom}\t{before}\t.\tN\t{alts}\t.\tPASS\t{info}\tGT:CN:CF:POST:LOCI:LOGR:OCN"
    figures = segment.total, segment.cell_fraction, segment.posterior, segment.loci, segment.logr
    other = f"{segment.other_major},{segment.other_minor}" if distinct else "."
    return site, ":".join([genotype, *(cell(figure).replace("NA", ".") for figure in figures), other])


def _alleles(segment: Segment, haploid: bool) -> tuple[list[int], str]:
    """The copies of each ALT, and the genotype. Two alleles with the same copies are one ALT."""
    if not (haploid or segment.alleles_known):
        return [], "./."
    alleles = [segment.major] if haploid else [segment.major, segment.minor]
    distinct = list(dict.fromkeys(alleles))
    return distinct, "/".join(str(distinct.index(copies) + 1) for copies in alleles)
