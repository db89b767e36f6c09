"""All the files of one fit: written together, and read back."""

import math
import re
import zlib
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import msgspec

from hsegcli.errors import HsegError
from hsegcli.options import Options
from hsegcli.outputs.commit import SUMMARY, Writer, commit
from hsegcli.outputs.segments import read_segments, write_bed, write_segments
from hsegcli.results.profile import FORMAT_VERSION, Profile, Segment, Summary

if TYPE_CHECKING:
    from hsegcli.outputs.signal import BinnedSignal

# Whatever a fit may write. NAME.counts.csv.gz is not among them: it is an input, kept for refits.
SUFFIXES = (
    *("segments.tsv", "segments.bed", "signal.tsv.gz", "loci.tsv.gz", "genes.tsv", "png"),
    *("cn.wig", "ai.wig", "logr.sgr", "logor.sgr", "baf.sgr"),
)
_MAX_NAME = 150  # bytes, of the 255 that a file's name may have


class Result(NamedTuple):
    summary: Summary
    segments: list[Segment]  # none if sample QC refused the sample


def safe_name(sample: str) -> str:
    """The prefix of a sample's files. A name that must change gets a checksum, so that two samples stay two."""
    name = re.sub(r"^[. -]|[^\w .+=,@#()-]", "_", sample).encode()[:_MAX_NAME].decode(errors="ignore")
    return name if name and name == sample else f"{name}-{zlib.crc32(sample.encode(errors='replace')):08x}".lstrip("-")


def summary_path(out: Path, sample: str) -> Path:
    return out / f"{safe_name(sample)}.{SUMMARY}"


def write_result(
    profile: Profile, out: Path | str, options: Options, extra: Mapping[str, Writer] | None = None
) -> Path:
    """Writes the files of `profile.summary.sample`, and returns the summary's path.

    `extra` adds files to the run: for each suffix, such as `genes.tsv`, a function that writes to the path it is given.
    """
    writers = {**_writers(profile, options), **(extra or {})} if profile.segments else {}
    writers[SUMMARY] = lambda path: path.write_bytes(_encode(profile.summary))
    commit(Path(out), safe_name(profile.summary.sample), writers, SUFFIXES)
    return summary_path(Path(out), profile.summary.sample)


def _writers(profile: Profile, options: Options) -> dict[str, Writer]:
    """Imported here, so that reading a result needs neither pyarrow nor matplotlib."""
    from hsegcli.outputs.loci import write_loci
    from hsegcli.outputs.signal import write_signal
    from hsegcli.outputs.tracks import imbalance, write_sgr, write_wig

    segments, signal, name = profile.segments, profile.signal, safe_name(profile.summary.sample)
    writers: dict[str, Writer] = {
        "segments.tsv": partial(write_segments, segments),
        "segments.bed": partial(write_bed, segments, profile.summary.sex),
        "signal.tsv.gz": partial(write_signal, profile),
    }
    if options.tracks:
        writers["cn.wig"] = partial(write_wig, segments, lambda segment: segment.total, f"{name} copy number")
        writers["ai.wig"] = partial(write_wig, segments, imbalance, f"{name} allelic imbalance")
        writers["logr.sgr"] = partial(write_sgr, signal.sites, signal.logr, options.threads)
        writers[f"{signal.kind}.sgr"] = partial(write_sgr, signal.sites, signal.allelic, options.threads)
    if options.loci:
        writers["loci.tsv.gz"] = partial(write_loci, profile)
    if options.plot:
        from hsegcli.outputs.picture.page import write_picture

        writers["png"] = partial(write_picture, profile)
    return writers


def _encode(summary: Summary) -> bytes:
    """Indented, but for the landscape's thousands of numbers. JSON has no NaN or infinity."""
    fields = msgspec.to_builtins(summary, enc_hook=_plain)
    fields["qc"] = {name: value for name, value in fields["qc"].items() if math.isfinite(value)}
    if landscape := fields["landscape"]:
        landscape["score"] = [[round(s, 2) if s > -1e9 else -1e9 for s in row] for row in landscape["score"]]
    lines = []
    for name, value in fields.items():
        text = msgspec.json.format(msgspec.json.encode(value), indent=-1 if name == "landscape" else 2)
        lines.append(b'  "%b": %b' % (name.encode(), text.replace(b"\n", b"\n  ")))
    return b"{\n" + b",\n".join(lines) + b"\n}\n"


def _plain(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else str(value)


class _Version(msgspec.Struct):
    format_version: int


def read_summary(path: Path) -> Summary:
    if not path.name.endswith(f".{SUMMARY}"):
        raise HsegError(f"{path}: a result is given by its NAME.{SUMMARY}")
    text = path.read_bytes()
    try:
        version = msgspec.json.decode(text, type=_Version).format_version
        if version != FORMAT_VERSION:
            raise HsegError(f"{path}: has format {version}, and this hsegcli reads {FORMAT_VERSION}; fit it again")
        return msgspec.json.decode(text, type=Summary)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise HsegError(f"{path}: not a summary as hsegcli wrote it ({error}); fit the sample again") from None


def read_result(path: Path | str) -> Result:
    """`path` is a NAME.summary.json."""
    path = Path(path)
    summary = read_summary(path)
    return Result(summary, [] if summary.refused else read_segments(_beside(path, "segments.tsv")))


def read_signal(path: Path) -> "BinnedSignal":
    """`path` is the NAME.summary.json of a sample that was not refused."""
    from hsegcli.outputs.signal import read_binned

    read_summary(path)
    return read_binned(_beside(path, "signal.tsv.gz"))


def _beside(path: Path, suffix: str) -> Path:
    return path.with_name(path.name.removesuffix(SUMMARY) + suffix)
