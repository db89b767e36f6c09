"""Counting from Python: `pileup` is the command of that name, and `count_for_call` the first stage of `call`."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from operator import attrgetter
from pathlib import Path

lazy from tqdm import tqdm

from hsegcli.errors import HsegError
from hsegcli.options import Options
from hsegcli.pileup import bgzf
from hsegcli.pileup._count import Counter
from hsegcli.pileup.alignment import Alignment, Visit, not_alignment
from hsegcli.pileup.bam import BUFFER, Bam, last_visit
from hsegcli.pileup.contigs import chromosomes, shared_contigs
from hsegcli.pileup.cram import Cram
from hsegcli.pileup.discover import find_targets
from hsegcli.pileup.output import Account, check_output, writing
from hsegcli.pileup.plan import Plan, Schedule, Target, Window, scheduling
from hsegcli.pileup.reference import Reference
from hsegcli.pileup.regions import read_regions
from hsegcli.pileup.samtools import Samtools
from hsegcli.pileup.settings import Settings
from hsegcli.pileup.sites import SiteList

MIN_NORMAL_READS = 3  # only sheds stray reads: the limits that matter follow from the data, in the next stage


def pileup(
    vcf: Path | str, out: Path | str, alignments: Sequence[Path | str], settings: Settings | None = None
) -> Account:
    """Counts the alleles at the SNPs of `vcf` in each BAM or CRAM file, and writes snp-pileup's table to `out`.

    `out` is compressed if its name ends in `.gz`, and appears only when it is whole. Bad input raises HsegError.
    """
    return _count(Account([Path(file) for file in alignments], Path(vcf)), Path(out), settings or Settings())


def count_for_call(
    normal: Path | None, tumor: Path, counts: Path, options: Options, further: Sequence[Path] = ()
) -> Account:
    """Without `options.vcf`, the sites are the SNPs of the matched normal. `further` are more tumours."""
    tumors = [tumor, *further]
    if options.vcf is None and (normal is None or options.tumor_only):
        raise HsegError(f"{tumor}: without a matched normal the SNPs must be listed; give common SNPs as --vcf")
    if normal and any(map(normal.samefile, tumors)):
        raise HsegError(f"{normal}: it is given as both normal and tumour; give two files, or leave --normal out")
    settings = Settings(
        min_map_quality=15,
        min_base_quality=20,
        min_read_counts=(MIN_NORMAL_READS,) if normal else (),
        pseudo_snps=100,
        read_gc=True,
        reference=options.reference,
        threads=options.threads,
    )
    return _count(Account([normal, *tumors] if normal else tumors, options.vcf, for_fit=True), counts, settings)


def _count(account: Account, out: Path, settings: Settings) -> Account:
    check_output(out, [*account.alignments, account.vcf, settings.reference])
    with Samtools() as samtools, ExitStack() as stack:
        files = [_open(path, samtools, settings) for path in account.alignments]
        write = stack.enter_context(writing(out, settings, account))
        plan = _plan(files, settings, account)
        schedule = stack.enter_context(scheduling(files, settings.threads))
        batches = plan.batches(files)
        if account.vcf:
            sites, uncounted = plan.targets(batches), files
        else:
            sites = _discover(schedule, files[0], batches, settings, account)
            uncounted = files[1:]
        counted = schedule.map(partial(_count_batch, settings, files), uncounted, sites)
        for targets, counters in _showing_progress(counted, len(batches), stack):
            normal = [] if account.vcf else [[target.normal for target in targets]]
            write(targets, normal + counters)
        if unindexed := [file for file in files if file.index is None]:
            list(schedule.map(lambda file, visits: file.read(visits), unindexed, [[last_visit()]]))
    return account


def _open(path: Path, samtools: Samtools, settings: Settings) -> Alignment:
    file = samtools.enter_context(path.open("rb", BUFFER))
    start = file.peek(bgzf.HEAD)  # type: ignore[attr-defined]
    if start.startswith(b"CRAM"):
        return Cram(path, file, samtools, settings.reference)
    if not start:
        raise HsegError(f"{path}: the file is empty; check the step that made it")
    if not start.startswith(bgzf.END[:4]):
        raise not_alignment(path)
    return Bam(path, file, samtools)


def _plan(files: Sequence[Alignment], settings: Settings, account: Account) -> Plan:
    first = files[0].names
    regions = read_regions(settings.regions, first) if settings.regions is not None else {}
    contigs = shared_contigs([file.names for file in files], regions or first.lengths)
    for column, file in enumerate(files):
        order = [contig.numbers[column] for contig in contigs]
        if file.index is None:
            account.notes.append(f"Note: {file.path} has no index that fits it; samtools index makes counting faster")
            if order != sorted(order):
                file.build_index()
    if account.vcf is None:
        return Plan(chromosomes(contigs), {}, regions, settings)
    snps = SiteList(account.vcf, account.dropped).match(first, contigs)
    for name in snps.keys() & regions.keys():
        inside = regions[name].cover(snps[name].positions)
        account.dropped["outside --regions"] += len(inside) - int(inside.sum())
    return Plan([contig for contig in contigs if contig.name in snps], snps, regions, settings)


def _discover(
    schedule: Schedule, normal: Alignment, batches: Sequence[Sequence[Window]], settings: Settings, account: Account
) -> Iterator[list[Target]]:
    fasta = settings.reference or normal.fasta
    reference = Reference(fasta, normal.names, normal.samtools) if fasta else None
    if reference and len(reference.faults) == len(normal.names.lengths):
        raise reference.misfit(normal.path, next(iter(reference.faults.values())))
    found = schedule.map(partial(find_targets, settings, reference, account), [normal], batches)
    return (targets for _, (targets,) in found)


def _count_batch(
    settings: Settings, files: Sequence[Alignment], file: Alignment, targets: Sequence[Target]
) -> list[Counter]:
    column = files.index(file)
    gc = settings.read_gc and column == 0
    counters, visits = [], []
    for contig, (positions, alleles), previous, _ in targets:
        counters.append(Counter(settings, positions, alleles, previous, gc))
        visits.append(Visit(contig.numbers[column], counters[-1], positions))
    file.read(sorted(visits, key=attrgetter("contig")))
    return counters


def _showing_progress[Item](batches: Iterable[Item], total: int, stack: ExitStack) -> Iterable[Item]:
    if not sys.stderr.isatty():
        return batches
    layout = "Counting {percentage:3.0f}% |{bar}| {elapsed}, {remaining} left"
    return stack.enter_context(tqdm(batches, total=total, bar_format=layout, leave=False))
