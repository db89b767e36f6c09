"""The user's VCF or MAF with the answers of NAME.mutations.tsv added. Every byte of its text stays."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from hsegcli.errors import HsegError
from hsegcli.files import protect
from hsegcli.inputs import vcf_fields as vcf
from hsegcli.inputs.blocks import read_blocks
from hsegcli.inputs.mutations import Mutations, is_vcf, open_mutations
from hsegcli.inputs.table import Table
from hsegcli.outputs.mutations import format_mutations
from hsegcli.results.mutations import MutationTable
from hsegcli.text import write_indexable

FIELDS = {  # each one's type in a VCF, and its description
    "major": ("Integer", "Copies of the major haplotype, in most tumour cells"),
    "minor": ("Integer", "Copies of the minor haplotype, in most tumour cells"),
    "multiplicity": ("Integer", "Copies that carry the allele, in a cell that has it"),
    "cell_fraction": ("Float", "Share of the tumour cells that have the allele"),
    "cell_fraction_low": ("Float", "Lower end of the 95% interval of that share"),
    "cell_fraction_high": ("Float", "Upper end of the 95% interval of that share"),
    "clonal_probability": ("Float", "Probability that the allele is clonal"),
    "wild_type_lost": ("Integer", "1 if the allele is probably clonal and on every copy, else 0"),
    "reason": ("String", "Why the allele has no answer"),
}
_TITLES = [f"hseg_{name}".encode() for name in FIELDS]
_KEYS = [title.upper() for title in _TITLES]
_NO_RESULT = [b"NA"] * (len(FIELDS) - 1) + [b"no_result"]
_IN_VCF = {b"NA": b".", b"true": b"1", b"false": b"0"}

type Annotated = Sequence[tuple[Mutations, MutationTable]]  # for each tumour of one file


def check_output(source: Path, out: Path) -> None:
    """Before any work is done."""
    protect(out, source)
    table = open_mutations(source)
    kind, others = ("VCF", (".maf", ".bcf")) if is_vcf(table) else ("MAF", (".vcf", ".bcf"))
    if out.name.lower().removesuffix(".gz").endswith(others):
        raise HsegError(f"{out}: {source} is a {kind}, and is given back as one; name the output so")
    if not is_vcf(table) and table.find(*map(bytes.decode, _TITLES)) is not None and not _has_columns(table):
        raise HsegError(f"{source}: its hseg_ columns are no longer its last {len(FIELDS)}; remove them")


def write_annotated(annotated: Annotated, out: Path) -> None:
    if not annotated:
        raise HsegError(f"{out}: not written, as no result has both a profile and calls")
    source = annotated[0][0].path
    samples = [calls.sample for calls, _ in annotated]
    if len(set(samples)) < len(samples):
        twice = max(samples, key=samples.count)
        raise HsegError(f"{source}: two results match its sample {twice!r}; annotate them one at a time")
    table = open_mutations(source)
    lines = _vcf_lines(table, annotated) if is_vcf(table) else _maf_lines(table, annotated)
    write_indexable(out, lines)


def _numbered_lines(table: Table) -> Iterator[tuple[int, bytes, bytes]]:
    """Each line's number, text and ending. A quoted field's line breaks stay within the text."""
    open_quote = re.compile(rb'(^|%s)"([^"]|"")*\Z' % re.escape(table.separator.encode()))
    lines = enumerate((line for block in read_blocks(table.path) for line in block.splitlines(keepends=True)), 1)
    for number, line in lines:
        while number > table.skipped and line.count(b'"') % 2 and open_quote.search(line):
            if not (more := next(lines, None)):
                break
            line += more[1]
        text = line.rstrip(b"\r\n")
        yield number, text, line[len(text) :]


def _answers(calls: Mutations, table: MutationTable) -> Iterator[tuple[int, list[bytes]]]:
    """Each call's line, and its cells as the table spells them."""
    rows = format_mutations(table, list(FIELDS)).splitlines()
    return zip(calls.line.tolist(), (row.split(b"\t") for row in rows), strict=True)


def _has_columns(table: Table) -> bool:
    """Whether the MAF was annotated before."""
    return [name.encode() for name in table.names[-len(FIELDS) :]] == _TITLES


def _maf_lines(table: Table, annotated: Annotated) -> Iterator[bytes]:
    """Rows of other samples keep their earlier answers, if they have any."""
    answers = dict(answer for tumour in annotated for answer in _answers(*tumour))
    separator = table.separator.encode()
    again = _has_columns(table)
    header = None
    for number, text, ending in _numbered_lines(table):
        header = text if number == table.skipped else header
        is_row = header is not None and text.strip(b" " + separator) and not text.startswith(b"#")
        if text == header:  # joined files repeat it
            cells = None if again else _TITLES
        else:
            cells = answers.get(number, _NO_RESULT if is_row and not again else None)
        if cells:
            own = text.rsplit(separator, len(FIELDS))[0] if again else _as_wide_as(table, text)
            text = separator.join([own, *cells])
        yield text + ending


def _as_wide_as(table: Table, text: bytes) -> bytes:
    """Separators at the end of some lines and not of others would put the new cells out of line."""
    separator = table.separator.encode()
    if b'"' in text or separator == b" " or not table.names[0]:
        return text
    extra = text.count(separator) + 1 - len(table.names)
    return text[:-extra] if extra > 0 else text + separator * -extra


def _vcf_lines(table: Table, annotated: Annotated) -> Iterator[bytes]:
    """The answers are FORMAT fields of each tumour's column, with a value for each ALT allele."""
    answers: dict[int, dict[int, list[list[bytes]]]] = defaultdict(lambda: defaultdict(list))  # by line and column
    for calls, own in annotated:
        column = vcf.FIRST_SAMPLE + vcf.sample_names(table).index(calls.sample)
        for line, cells in _answers(calls, own):
            answers[line][column].append([_IN_VCF.get(cell, cell) for cell in cells])
    separator = table.separator.encode()
    for number, text, ending in _numbered_lines(table):
        if number == table.skipped:
            yield from (line + (ending or b"\n") for line in _vcf_header(table))
        elif number in answers:
            fields = text.split(separator)
            if separator != b"\t" or not _is_plain(fields):
                raise table.error(
                    number, "a record with quotes, without tabs or with surplus values cannot be given back"
                )
            text = separator.join(_with_answers(fields, answers[number]))
        yield text + ending


def _is_plain(fields: list[bytes]) -> bool:
    colons = fields[vcf.FORMAT].count(b":")
    return all(not field.startswith(b'"') and field.count(b":") <= colons for field in fields[vcf.FORMAT :])


def _vcf_header(table: Table) -> Iterator[bytes]:
    declared = vcf.declared(table, "FORMAT")
    for key, (kind, description) in zip(map(bytes.decode, _KEYS), FIELDS.values(), strict=True):
        if key not in declared:
            yield f'##FORMAT=<ID={key},Number=A,Type={kind},Description="hsegcli: {description}">'.encode()


def _with_answers(fields: list[bytes], answers: dict[int, list[list[bytes]]]) -> list[bytes]:
    """Other samples' columns stay as they are, since a sample may leave off its last values."""
    if fields[vcf.ALT] == b".":
        return fields
    keys = [] if fields[vcf.FORMAT] == b"." else fields[vcf.FORMAT].split(b":")
    keys += [key for key in _KEYS if key not in keys]
    fields[vcf.FORMAT] = b":".join(keys)
    for column, alleles in answers.items():
        values = dict.fromkeys(keys, b".") | dict(zip(keys, fields[column].split(b":"), strict=False))
        values |= zip(_KEYS, map(b",".join, zip(*alleles, strict=True)), strict=True)
        fields[column] = b":".join(values.values())
    return fields
