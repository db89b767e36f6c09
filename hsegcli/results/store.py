"""The stored result: the names of its files, its summary, and reading it back."""

import math
import re
import zlib
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import msgspec

from hsegcli.errors import HsegError
from hsegcli.results.loci import LOCI, save_loci
from hsegcli.results.migrate import from_version_1
from hsegcli.results.profile import FORMAT_VERSION, Profile, Result, Summary
from hsegcli.results.tables import read_germline, read_segments, write_germline, write_segments

SUMMARY, SEGMENTS, GERMLINE = "summary.json", "segments.tsv", "germline.tsv"
MUTATIONS = "mutations.tsv"
ORIGINAL = "original"  # the folder in which `refit` keeps the first fit
_MAX_NAME = 150  # bytes, of the 255 that a file's name may have


def safe_name(sample: str) -> str:
    """The prefix of a sample's files. A name that must change gets a checksum, so that two samples stay two."""
    name = re.sub(r"^[. -]|[^\w .+=,@#()-]", "_", sample).encode()[:_MAX_NAME].decode(errors="ignore")
    return name if name and name == sample else f"{name}-{zlib.crc32(sample.encode(errors='replace')):08x}".lstrip("-")


def summary_path(out: Path, sample: str) -> Path:
    return out / f"{safe_name(sample)}.{SUMMARY}"


def beside(summary: Path, suffix: str) -> Path:
    """Another file of the same result."""
    return summary.with_name(summary.name.removesuffix(SUMMARY) + suffix)


def stored_writers(profile: Profile) -> dict[str, Callable[[Path], object]]:
    """For each file of the stored result, by its suffix, a function that writes it to a path."""
    writers: dict[str, Callable[[Path], object]] = {SUMMARY: partial(write_summary, profile.summary)}
    if profile.segments:
        writers[SEGMENTS] = partial(write_segments, profile.segments, profile.summary.sex)
        writers[LOCI] = partial(save_loci, profile)
    if profile.segments and profile.germline is not None:
        writers[GERMLINE] = partial(write_germline, profile.germline)
    return writers


def write_summary(summary: Summary, path: Path) -> None:
    path.write_bytes(_encode(summary))


def _encode(summary: Summary) -> bytes:
    """Indented, but for the landscape's thousands of numbers. JSON has no NaN or infinity."""
    fields: dict[str, Any] = {
        "format_version": summary.format_version,
        "sample": summary.sample,
        "verdict": summary.verdict,
    }
    fields |= msgspec.to_builtins(summary, enc_hook=_plain)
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


def _read_summary(path: Path) -> Summary:
    if not path.name.endswith(f".{SUMMARY}"):
        raise HsegError(f"{path}: a result is given by its NAME.{SUMMARY}")
    text = path.read_bytes()
    try:
        version = msgspec.json.decode(text, type=_Version).format_version
        if not 1 <= version <= FORMAT_VERSION:
            raise HsegError(f"{path}: has format {version}, and this hsegcli reads 1 to {FORMAT_VERSION}; upgrade it")
        return msgspec.json.decode(text, type=Summary)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise HsegError(f"{path}: not a summary as hsegcli wrote it ({error}); fit the sample again") from None


def read_result(path: Path | str) -> Result:
    """`path` is a NAME.summary.json, of any format so far."""
    return replace(_read_result(Path(path)), path=Path(path))


def _read_result(path: Path) -> Result:
    summary = _read_summary(path)
    if summary.refused:
        return Result(summary, [])
    mutations = beside(path, MUTATIONS) if beside(path, MUTATIONS).exists() else None
    if summary.format_version == 1:
        return replace(from_version_1(summary, beside(path, SEGMENTS)), mutations_file=mutations)
    germline = beside(path, GERMLINE)
    segments = read_segments(beside(path, SEGMENTS))
    return Result(summary, segments, read_germline(germline) if germline.exists() else None, mutations)
