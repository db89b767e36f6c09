"""What follows from a fit's segments and its build: scores, genes and arms."""

from functools import cache
from pathlib import Path

from hsegcli.genome.builds import BANDED, Build, infer_build, load_build, named_build, read_cytobands
from hsegcli.genome.genes import Gene, read_genes, shipped_genes
from hsegcli.options import Options
from hsegcli.results.genes import GENES, call_genes, read_gene_table, read_named_calls, with_genes
from hsegcli.results.loci import LOCI, load_loci
from hsegcli.results.profile import Call, GeneCall, Profile, Result, Summary
from hsegcli.results.regions import ArmCall, call_arms
from hsegcli.results.scores import score_result
from hsegcli.results.store import beside


def annotate(profile: Profile, options: Options) -> Profile:
    ends = profile.signal.sites.ends()
    if build := named_build(options):
        build.check(ends, profile.summary.sample or "the sample")
    else:
        build = infer_build(ends)
    profile = profile.with_summary(
        genome=build.name if build else None,
        scores=score_result(Result(profile.summary, profile.segments), build),
        alleles_known=not profile.segments or any(segment.alleles_known for segment in profile.segments),
    )
    return with_genes(profile, read_genes(options.genes) if options.genes else shipped_genes(profile.summary.genome))


def gene_calls(result: Result, genes: list[Gene] | None = None, build: Build | None = None) -> list[GeneCall]:
    """Of these genes; or else the result's own table; or else the shipped genes of its build, or of `build`."""
    if not result.segments:
        return []
    if genes is None and (table := _stored(result, GENES)):
        calls = read_gene_table(table)
        if calls and calls[0].loci is not None:
            return calls
        genes = [Gene(*call[:4]) for call in calls]  # a table of format 1
    if genes is None:
        genes = shipped_genes(build.name if build else result.summary.genome)
    loci = _stored(result, LOCI)
    return call_genes(genes, result, load_loci(loci, result.segments) if loci else None) if genes else []


def named_calls(result: Result, build: Build | None) -> list[tuple[str, Call]]:
    """The names and calls alone of `gene_calls`, for a table of many samples."""
    table = _stored(result, GENES) if result.segments else None
    stored = read_named_calls(table) if table else []
    return stored or [(gene.gene, gene.call) for gene in gene_calls(result, build=build)]


def arm_calls(result: Result) -> list[ArmCall]:
    """Empty where the build is not known."""
    build = build_of(result.summary)
    return call_arms(result, build) if build and result.segments else []


def _stored(result: Result, suffix: str) -> Path | None:
    path = beside(result.path, suffix) if result.path else None
    return path if path and path.exists() else None


def build_of(summary: Summary) -> Build | None:
    """The build that a result was fitted on, if it was known and its bands can still be found."""
    if summary.genome in BANDED:
        return load_build(summary.genome)
    path = summary.provenance.get("options", {}).get("cytobands")
    return _read_once(Path(path)) if path and Path(path).is_file() else None


_read_once = cache(read_cytobands)
