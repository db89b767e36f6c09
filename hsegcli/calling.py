"""From an input to a sample's files: the stages, and the functions that join them."""

import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from functools import partial
from pathlib import Path

from hsegcli import stages
from hsegcli.data import AnySample, Counts, Loci, Probes
from hsegcli.errors import HsegError
from hsegcli.files import hidden_beside, replacing
from hsegcli.fitting import Prepared, choose_model, fit_prepared, prepare
from hsegcli.genome.genes import read_genes
from hsegcli.inputs import samples
from hsegcli.inputs.breakpoints import read_breakpoints
from hsegcli.model_files.load import load_model
from hsegcli.options import Options
from hsegcli.outputs import result
from hsegcli.outputs.commit import Writer
from hsegcli.outputs.views import FittedView, StoredView
from hsegcli.provenance import describe_run
from hsegcli.results import store
from hsegcli.results.annotate import annotate
from hsegcli.results.genes import with_genes
from hsegcli.results.profile import Profile, Summary
from hsegcli.results.store import safe_name
from hsegcli.signal import logr
lazy from hsegcli.inputs.mutations import Mutations, read_mutations
lazy from hsegcli.normals.build import learn_panel
lazy from hsegcli.normals.panel import Panel, read_panel, require_replaceable, write_panel
lazy from hsegcli.outputs.picture.normals import write_panel_picture
lazy from hsegcli.pileup.run import count_for_call

COUNTS = "counts.csv.gz"


def read_samples(source: Path | str, options: Options | None = None) -> Iterator[AnySample]:
    """The samples of a counts file, seqz, VCF, logR table or array export. Only an export holds more than one."""
    options = options or Options()
    return map(partial(stages.as_read, options=options), samples.read_samples(Path(source), options))


def to_logr(counts: Counts, options: Options | None = None) -> Loci:
    """logR and logOR with their variances, as `hsegcli snp-pileup-to-logr` writes them."""
    options = options or Options()
    loci = logr.to_logr(stages.caught_up(counts, options), options)
    return stages.noting(loci, options, stages.FILTERING)


def fit(sample: AnySample, options: Options | None = None) -> FittedView:
    """Sample QC and the fit, without writing a file. A refused sample has a flag in its summary and no segments."""
    options = options or Options()
    model = choose_model(sample, options)
    ready = to_logr(sample, options) if isinstance(sample, Counts) else stages.caught_up(sample, options)
    name = options.sample or _own_name(sample) or "sample"
    prepared = prepare(ready, model, options, _mutations(options, name))
    return FittedView(**vars(_fit(prepared, options, name)))


def read_result(path: Path | str) -> StoredView:
    """`path` is a NAME.summary.json, of any format so far."""
    return StoredView(**vars(store.read_result(path)))


def write_result(
    profile: Profile, out: Path | str, options: Options, extra: Mapping[str, Writer] | None = None
) -> Path:
    """Writes the files that `call` would, and returns the summary's path.

    `extra` adds files: for each suffix, a function that writes to the path that it is given.
    """
    if options.genes:
        profile = with_genes(profile, read_genes(options.genes))
    return result.write_result(profile, out, options, extra)


def call(source: Path | str, out: Path | str, options: Options | None = None) -> list[Summary]:
    """Fits each sample of any input, and writes its files to the folder `out`.

    For alignments, `source` is the tumour's BAM or CRAM, and `options.normal` the normal's.
    """
    return list(call_each(source, out, options))


def call_each(
    source: Path | str,
    out: Path | str,
    options: Options | None = None,
    tell: Callable[[list[str]], None] | None = None,
    *,
    amend: Callable[[Profile], Profile] = lambda profile: profile,
    extra: Mapping[str, Writer] | None = None,
) -> Iterator[Summary]:
    """As `call`, giving each summary as soon as its files are written. `tell` gets the account of counted reads.

    A sample of an export that cannot be fitted does not stop the others; its error is raised after them.
    `amend` may change each profile before it is written, and `extra` is as in `write_result`.
    """
    source = Path(source)
    out = Path(out)
    options = options or Options()
    provenance = describe_run(source, options)
    name = samples.default_name(source)
    check_files(source, options)
    kept = out / f"{safe_name(options.sample or name)}.{COUNTS}" if samples.is_alignments(source) else None
    with counted(source, kept, options, tell) if kept else nullcontext(source) as table:
        if kept:  # again with the results, so that they end beside their own counts
            extra = {**(extra or {}), COUNTS: partial(shutil.copyfile, table)}
        for profile in _fit_each(table, kept or source, options, name):
            profile = amend(profile.with_summary(provenance=profile.summary.provenance | provenance))
            result.write_result(profile, out, options, extra)
            yield profile.summary


def build_panel(normals: Iterable[Path | str], out: Path | str, options: Options | None = None) -> Panel:
    """Learns a panel of normals, and writes it to `out` for `Options.pon`. Its `normals` say which were left out."""
    out = Path(out)
    options = options or Options()
    require_replaceable(out)
    panel = learn_panel([Path(normal) for normal in normals], options, scratch=out.parent)
    write_panel(panel, out)
    if options.plot:
        write_panel_picture(panel, out.with_name(f"{out.name}.png"))
    return panel


def check_files(source: Path, options: Options) -> None:
    """A slip in an option should not wait for the fit, nor for hours of counting."""
    if options.genes:
        read_genes(options.genes)
    if not samples.is_alignments(source):
        if options.vcf:
            raise HsegError(f"{source}: --vcf is for BAM and CRAM files, and this is neither")
        return
    load_model(options.model or "hseg", options)
    if options.pon:
        read_panel(options.pon)
    if options.breakpoints:
        read_breakpoints(options.breakpoints)
    _mutations(options, options.sample or samples.default_name(source))


def _fit_each(table: Path, shown: Path, options: Options, file_name: str) -> Iterator[Profile]:
    """Errors name the table as `shown`."""
    failures = []
    for sample in samples.read_samples(table, options):
        model = choose_model(sample, options)
        own_name = _own_name(sample)
        name = options.sample or own_name or file_name
        try:
            sample = logr.within_limits(sample, options, last_use=True)
            prepared = prepare(logr.with_logr(sample), model, options, _mutations(options, name))
            del sample  # and now the counts, which are most of a genome's memory
            profile = _fit(prepared, options, name)
        except HsegError as error:
            failures.append(f"sample {own_name}: {error}" if own_name else str(error))
            continue
        yield profile
    if failures:
        raise HsegError(f"{shown}: {failures[0]}" + (f" (and {len(failures) - 1} more)" if failures[1:] else ""))


def _own_name(sample: AnySample) -> str | None:
    return sample.name if isinstance(sample, Probes) else None


def _fit(prepared: Prepared, options: Options, name: str) -> Profile:
    profile = fit_prepared(prepared, options).with_summary(sample=name)
    return annotate(profile, options) if profile.segments else profile


def _mutations(options: Options, name: str) -> Mutations | None:
    if options.mutations is None:
        if options.mutations_sample:
            raise HsegError("--mutations-sample names a sample of --mutations, which is not given")
        return None
    return read_mutations(options.mutations, name, options.mutations_sample)


@contextmanager
def counted(
    tumor: Path, kept: Path, options: Options, tell: Callable[[list[str]], None] | None, further: Sequence[Path] = ()
) -> Iterator[Path]:
    """Counts the alignments into `kept` at once, so that a failed fit does not cost the counting.

    Yields a copy that is this run's alone, as another job for the sample may replace `kept`.
    """
    with hidden_beside(kept) as own:
        account = count_for_call(options.normal, tumor, own, options, further)
        with replacing(kept) as aside:
            shutil.copyfile(own, aside)
        if tell:
            tell(list(account.lines()))
        yield own
