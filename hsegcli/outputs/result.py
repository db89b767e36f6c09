"""All the files of one fit, written together."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path

from hsegcli.genome.builds import named_build
from hsegcli.options import Options
from hsegcli.outputs.commit import Writer, commit
from hsegcli.outputs.events import write_bed
from hsegcli.results.annotate import build_of
from hsegcli.results.genes import GENES, write_genes
from hsegcli.results.loci import LOCI
from hsegcli.results.profile import Profile, Result
from hsegcli.results.regions import call_arms, write_arms
from hsegcli.results.store import MUTATIONS, safe_name, stored_writers, summary_path
lazy from hsegcli.outputs.loci import write_loci
lazy from hsegcli.outputs.mutations import write_mutations
lazy from hsegcli.outputs.picture.page import write_picture
lazy from hsegcli.outputs.signal import write_signal
lazy from hsegcli.outputs.tracks import imbalance, write_bedgraph, write_sgr, write_wig

# Whatever a fit may write. NAME.counts.csv.gz is not among them: it is an input, kept for refits.
SUFFIXES = (
    *("segments.tsv", "germline.tsv", "segments.bed", "signal.tsv.gz", "loci.tsv.gz", "png"),
    *(GENES, "arms.tsv", LOCI),
    *("cn.wig", "ai.wig", "logr.sgr", "logor.sgr", "baf.sgr", "logr.bedgraph", "logor.bedgraph", "baf.bedgraph"),
    MUTATIONS,
)


def write_result(
    profile: Profile, out: Path | str, options: Options, extra: Mapping[str, Writer] | None = None
) -> Path:
    """Writes the files of `profile.summary.sample`, and returns the summary's path.

    `extra` adds files to the run: for each suffix, such as `notes.txt`, a function that writes to the path it is given.
    """
    writers = {**_writers(profile, options), **(extra or {})} if profile.segments else {}
    writers |= stored_writers(profile)
    commit(Path(out), safe_name(profile.summary.sample), writers, SUFFIXES)
    return summary_path(Path(out), profile.summary.sample)


def _writers(profile: Profile, options: Options) -> dict[str, Writer]:
    """Imported here, so that a run loads only the writers that it needs."""
    segments, signal, name = profile.segments, profile.signal, safe_name(profile.summary.sample)
    writers: dict[str, Writer] = {
        "segments.bed": partial(write_bed, segments, profile.summary.sex),
        "signal.tsv.gz": partial(write_signal, profile),
    }
    if profile.genes:
        writers[GENES] = partial(write_genes, profile.genes)
    if build := build_of(profile.summary) or named_build(options):
        writers["arms.tsv"] = partial(write_arms, call_arms(Result(profile.summary, segments), build))
    if options.tracks:
        writers["cn.wig"] = partial(write_wig, segments, lambda segment: segment.mean_total, f"{name} copy number")
        writers["ai.wig"] = partial(write_wig, segments, imbalance, f"{name} allelic imbalance")
        for kind, values in (("logr", signal.logr), (signal.kind, signal.allelic)):
            title = f"{name} {kind}"
            writers[f"{kind}.sgr"] = partial(write_sgr, signal.sites, values, options.threads)
            writers[f"{kind}.bedgraph"] = partial(write_bedgraph, signal.sites, values, title, options.threads)
    if profile.mutations is not None:
        writers[MUTATIONS] = partial(write_mutations, profile.mutations)
    if options.loci:
        writers["loci.tsv.gz"] = partial(write_loci, profile)
    if options.plot:
        writers["png"] = partial(_write_picture, profile)
    return writers


def _write_picture(profile: Profile, path: Path) -> None:
    """Loads matplotlib only now, as the caller may have given a writer in this one's place."""
    write_picture(profile, path)
