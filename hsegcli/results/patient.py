"""What a joint fit says of a patient, and storing it. Each sample's own result is stored as `call` stores it."""

from pathlib import Path
from typing import Literal

import msgspec

from hsegcli.errors import HsegError
from hsegcli.results.profile import Verdict
from hsegcli.results.store import safe_name
from hsegcli.text import write_table

PATIENT_FORMAT = 1
JOINT = "joint"  # a patient's files are PATIENT.joint.json, .tsv and .png

Role = Literal["tumour", "no_tumour_seen", "unrelated_tumour", "other_person", "refused"]
OUTSIDERS: tuple[Role, ...] = ("unrelated_tumour", "other_person")  # which are the samples' flags too
Sharing = Literal["none", "shared", "partly_shared", "private", "mirrored"]


class PatientSample(msgspec.Struct):
    """Only those in the role `tumour` have copies in the segments, and a place in the tree."""

    name: str
    role: Role
    summary: str  # the name of its NAME.summary.json, in the same folder
    verdict: Verdict
    purity: float | None
    purity_interval: tuple[float, float] | None
    ploidy: float | None
    base: int  # the copies of an unaltered haplotype: 1, or 2 after a doubling


class Copies(msgspec.Struct, array_like=True):
    """Of the two haplotypes, in this share of one sample's tumour cells."""

    a: int
    b: int
    cell_fraction: float


class SharedSegment(msgspec.Struct):
    """A stretch over which no sample changes: 1-based, inclusive."""

    chrom: str
    start: int
    end: int
    event: Sharing
    samples: list[str]  # that differ from the trunk
    phased: bool  # whether SNPs tie the samples' haplotypes together; if not, A is each one's major allele
    copies: list[Copies | None]  # of each tumour; None where it has no locus


class Branch(msgspec.Struct):
    """Of the samples' tree. The first is the trunk, and each other one follows its parent."""

    samples: list[str]
    parent: int | None
    events: int
    doubling: bool


class Patient(msgspec.Struct, kw_only=True):
    """PATIENT.joint.json; docs/formats.md describes each field."""

    format_version: int = PATIENT_FORMAT
    patient: str
    samples: list[PatientSample]
    newick: str | None = None
    tree: list[Branch] = []
    segments: list[SharedSegment] = []

    @property
    def tumours(self) -> list[PatientSample]:
        return [sample for sample in self.samples if sample.role == "tumour"]


def patient_path(out: Path, patient: str) -> Path:
    return out / f"{safe_name(patient)}.{JOINT}.json"


def is_patient(path: Path) -> bool:
    return path.name.endswith(f".{JOINT}.json")


def write_patient(patient: Patient, path: Path) -> None:
    path.write_bytes(msgspec.json.encode(patient) + b"\n")


def read_patient(path: Path | str) -> Patient:
    """`path` is a PATIENT.joint.json."""
    try:
        patient = msgspec.json.decode(Path(path).read_bytes(), type=Patient)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise HsegError(f"{path}: not a patient as hsegcli wrote it ({error}); run hsegcli joint again") from None
    if patient.format_version > PATIENT_FORMAT:
        raise HsegError(f"{path}: has format {patient.format_version}, which this hsegcli cannot read; upgrade it")
    return patient


def summary_paths(path: Path) -> list[Path]:
    """Of the samples of a PATIENT.joint.json."""
    return [path.with_name(Path(sample.summary).name) for sample in read_patient(path).samples]


def write_shared_segments(patient: Patient, path: Path) -> None:
    header = ["chrom", "start", "end", "event", "samples", "phased"]
    header += [f"{sample.name}.{column}" for sample in patient.tumours for column in ("A", "B", "cell_fraction")]

    def row(segment: SharedSegment) -> list[object]:
        cells = [segment.chrom, segment.start, segment.end, segment.event, ",".join(segment.samples) or None]
        copies = [(own.a, own.b, own.cell_fraction) if own else (None,) * 3 for own in segment.copies]
        return [*cells, segment.phased, *(value for own in copies for value in own)]

    write_table(path, header, map(row, patient.segments))
