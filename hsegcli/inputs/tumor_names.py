"""Which of a mutation file's samples is a result's tumour: by its name, its TCGA barcode, or being the only one."""

import re
from collections.abc import Sequence
from functools import cache
from itertools import takewhile
from pathlib import Path

from hsegcli.errors import HsegError

# Site, participant, sample type, vial, portion with analyte, plate and centre. R writes dots for the dashes.
_BARCODE = re.compile(
    r"TCGA[-._](\w\w)[-._](\w{4})(?:[-._](\d\d)(?:([A-Z])(?:[-._](\d\d[A-Z]?)(?:[-._](\w{4})[-._](\d\d))?)?)?)?"
    r"(?![A-Z\d])"
)
_PATIENT, _SAMPLE = 2, 3  # how many parts of a barcode name each
_REMEDY = "choose the tumour with --mutations-sample"


def require_tumor(path: Path, samples: Sequence[str], name: str, only_tumor: int | None) -> int:
    """A name that is not found stands for the file's only tumour, unless their barcodes show them to be two."""
    if (found := find_tumor(path, samples, name)) is not None:
        return found
    if only_tumor is not None and not (_parts(name) and _parts(samples[only_tumor])):
        return only_tumor
    raise HsegError(f"{path}: no sample is named {name!r}, only {', '.join(samples[:50])[:200]}; {_REMEDY}")


def find_tumor(path: Path, samples: Sequence[str], name: str) -> int | None:
    """The place in `samples` of the name, or of the barcode that is most like it."""
    if name in samples:
        return samples.index(name)
    shared = [_shared_parts(_parts(name), _parts(sample)) for sample in samples]
    most = max(shared)
    if most and shared.count(most) > 1:
        rivals = [sample for sample, count in zip(samples, shared, strict=True) if count == most]
        raise HsegError(f"{path}: {name} could be {' or '.join(rivals[:4])}; {_REMEDY}")
    return shared.index(most) if most else None


@cache
def _parts(name: str) -> tuple[str, ...]:
    """Those of the first barcode in the name that is not a normal's; a pair may be named for both of its samples."""
    barcodes = (tuple(filter(None, found)) for found in _BARCODE.findall(name.upper()))
    return next((parts for parts in barcodes if len(parts) == _PATIENT or not "10" <= parts[_PATIENT] < "20"), ())


def _shared_parts(first: tuple[str, ...], second: tuple[str, ...]) -> int:
    """How far two barcodes agree, or 0 for two tumours. The array and the exome of a tumour are two aliquots."""
    count = len(list(takewhile(lambda pair: pair[0] == pair[1], zip(first, second, strict=False))))
    return count if count >= min(len(first), len(second), _SAMPLE) else 0
