"""A cBioPortal study: a folder with the samples' figures, their gene calls and their segments."""

import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from hsegcli import __version__
from hsegcli.chromosomes import canonical
from hsegcli.errors import HsegError
from hsegcli.genome.builds import SHIPPED, Build
from hsegcli.outputs.advice import describe_fit
from hsegcli.outputs.exports import seg
from hsegcli.outputs.exports.request import Request
from hsegcli.results.annotate import build_of, named_calls
from hsegcli.results.gene_matrix import GeneMatrix
from hsegcli.results.profile import Result, Segment
from hsegcli.text import write_lines, write_table

LEVELS = -2, -1, 0, 1, 2, None  # of each of CALLS
# A figure of the fit: its label, its description and its type.
ATTRIBUTES = {
    "verdict": ("Verdict", "Whether the copy-number fit can be trusted", "STRING"),
    "purity": ("Purity", "Share of tumour cells", "NUMBER"),
    "ploidy": ("Ploidy", "Mean copies on the tumour's autosomes", "NUMBER"),
    "probability": ("Fit probability", "Probability of this purity and ploidy", "NUMBER"),
    "genome_doubled": ("Genome doubled", "Major copies of 2 or more on over half of the genome", "STRING"),
    "aneuploidy": ("Aneuploidy score", "Autosomal arms gained or lost", "NUMBER"),
    "hrd_sum": ("HRD score", "Sum of the three HRD scars", "NUMBER"),
}
_CNA = {"genetic_alteration_type": "COPY_NUMBER_ALTERATION"}


@dataclass
class Study:
    folder: Path
    samples: dict[str, dict[str, Any]] = field(default_factory=dict)  # each one's figures
    genes: GeneMatrix = field(default_factory=GeneMatrix)
    build: Build | None = None

    def describe(self, file: str, **fields: object) -> None:
        """Writes a file of metadata. The study is named after its folder."""
        fields = {"cancer_study_identifier": self.identifier, **fields}
        write_lines(self.folder / file, (f"{key}: {value}" for key, value in fields.items()))

    @property
    def identifier(self) -> str:
        return re.sub(r"[^a-z0-9]+", "_", self.folder.resolve().name.lower()).strip("_") or "study"


def export(request: Request) -> None:
    if request.out.is_file():
        raise HsegError(f"{request.out}: a cBioPortal study is a folder; name one with -o")
    study = Study(request.out)
    write_table(study.folder / "data_cna.seg", seg.HEADER.split(), _gather(request, study))
    assert study.build
    about = f"Copy number from hsegcli {__version__}"
    study.describe(
        "meta_seg.txt",
        **_CNA,
        datatype="SEG",
        reference_genome_id=study.build.name,
        description=f"{about}, adjusted for purity and ploidy",
        data_filename="data_cna.seg",
    )
    _write_samples(study)
    _write_genes(study)
    study.describe(
        "meta_study.txt",
        type_of_cancer="mixed",
        name=study.identifier,
        description=about,
        reference_genome=study.build.name,
        add_global_case_list="true",
    )


def _gather(request: Request, study: Study) -> Iterator[tuple[object, ...]]:
    """The segments' rows. Everything else of each sample goes into `study`, so that each result is read once."""
    for result in request.tumours():
        build = study.build = _build(result, request, study)
        name = _identifier(result.summary.sample)
        if name != result.summary.sample:
            request.notes.append(f"{result.summary.sample!r} is {name} in the study, as cBioPortal needs a plain name")
        study.samples[name] = describe_fit(result.summary)
        study.genes.add(name, named_calls(result, build))
        yield from seg.seg_rows(name, replace(result, segments=list(_placed(result, build))), adjusted=True)


def _placed(result: Result, build: Build) -> Iterator[Segment]:
    """cBioPortal counts from 0, and refuses a position past the end of a chromosome, where a last bin may lie."""
    for segment in result.segments:
        if segment.start <= (end := min(segment.end, build.lengths.get(canonical(segment.chrom), 0))):
            yield segment._replace(start=segment.start - 1, end=end)


def _build(result: Result, request: Request, study: Study) -> Build:
    sample, build = result.summary.sample, build_of(result.summary) or request.build
    if build is None or build.name not in SHIPPED:
        raise HsegError(f"cBioPortal takes hg19 or hg38, and {sample} is not known to be on either; give --genome")
    if study.build and study.build.name != build.name:
        raise HsegError(f"{sample} is on {build.name}, and others on {study.build.name}; export each build apart")
    return build


def _identifier(sample: str) -> str:
    """A name that must change gets a checksum, so that two samples stay two."""
    plain = re.sub(r"^-|[^A-Za-z0-9._-]", "_", sample)
    return plain if plain == sample else f"{plain}-{zlib.crc32(sample.encode()):08x}"


def _write_samples(study: Study) -> None:
    """Four lines of comment describe the columns: label, description, type and priority."""
    names = ("Patient", "Patient identifier", "STRING"), ("Sample", "Sample identifier", "STRING")
    columns = [(*column, "1") for column in (*names, *ATTRIBUTES.values())]
    comments = [(f"#{first}", *rest) for first, *rest in zip(*columns, strict=True)]
    header = "PATIENT_ID", "SAMPLE_ID", *map(str.upper, ATTRIBUTES)
    rows = [(name, name, *map(figures.get, ATTRIBUTES)) for name, figures in study.samples.items()]
    data = "data_clinical_sample.txt"
    write_table(study.folder / data, None, [*comments, header, *rows])
    study.describe(
        "meta_clinical_sample.txt", genetic_alteration_type="CLINICAL", datatype="SAMPLE_ATTRIBUTES", data_filename=data
    )


def _write_genes(study: Study) -> None:
    write_table(study.folder / "data_cna.txt", ("Hugo_Symbol", *study.samples), study.genes.rows(LEVELS))
    study.describe(
        "meta_cna.txt",
        **_CNA,
        datatype="DISCRETE",
        stable_id="cna",
        show_profile_in_analysis_tab="true",
        profile_name="Copy-number calls",
        profile_description="Against each genome's base: -2 homozygous deletion, -1 loss, 1 gain, 2 amplification",
        data_filename="data_cna.txt",
    )
    study.describe(
        "case_lists/cases_cna.txt",
        stable_id=f"{study.identifier}_cna",
        case_list_name="Samples with copy number",
        case_list_description="Samples in which a tumour is seen",
        case_list_category="all_cases_with_cna_data",
        case_list_ids="\t".join(study.samples),
    )
