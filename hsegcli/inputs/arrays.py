"""SNP-array exports, with columns for each sample or a row for each probe and sample; and ASCAT's matrices."""

import re
from array import array
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import accumulate
from tempfile import SpooledTemporaryFile
from typing import Any

import numpy as np

from hsegcli.errors import HsegError
from hsegcli.inputs import blocks
from hsegcli.inputs.columns import Arrays, Column, Reader
from hsegcli.inputs.markers import NAME, name_keys
from hsegcli.inputs.sites import CHROM, POSITION, site_columns
from hsegcli.inputs.table import Table

SIGNALS = {"lrr": "Log R Ratio", "baf": "B Allele Freq"}
_SIGNAL = re.compile(
    r"(?:(?P<sample>.*?)[\W_]+)??(?P<tqn>tqn[\W_]*)?(?<!weighted[\W_])"
    r"(?:(?P<lrr>log[\W_]*[r2][\W_]*ratio|lrr|logr)|b[\W_]*allele[\W_]*freq(?:uency)?|baf)"
    r"(?: *\((?P<file>.+)\))?",  # ChAS names the sample in brackets
    re.IGNORECASE,
)
_LIKE_BAF = re.compile(r"baf|b.?allele|allele.?fr", re.IGNORECASE)
_IN_MEMORY = 128 << 20


@dataclass
class Shelf:
    """An export's values sample by sample, after one pass over it. Many samples spill to a temporary file."""

    file: SpooledTemporaryFile[bytes]
    labels: list[str] = field(default_factory=list)  # of the column `chrom`
    places: dict[str | None, array[int]] = field(default_factory=dict)  # None holds what all samples share
    types: dict[str | None, dict[str, np.dtype[Any]]] = field(default_factory=dict)

    @property
    def samples(self) -> list[str]:
        return [sample for sample in self.places if sample is not None]

    def signals(self, sample: str) -> set[str]:
        return set(SIGNALS).intersection(self.types[sample])

    def add(self, sample: str | None, columns: Arrays) -> None:
        """Writes one column after another, and notes where they start and their length."""
        types = self.types.setdefault(sample, {name: values.dtype for name, values in columns.items()})
        self.places.setdefault(sample, array("q")).extend((self.file.tell(), len(columns[next(iter(types))])))
        for name, dtype in types.items():
            self.file.write(np.ascontiguousarray(columns[name], dtype).data)

    def load(self, sample: str) -> Arrays:
        return (self._load(None) if None in self.places else {}) | self._load(sample)

    def _load(self, owner: str | None) -> Arrays:
        starts, lengths = self.places[owner][::2], self.places[owner][1::2]
        columns = {name: np.empty(sum(lengths), dtype) for name, dtype in self.types[owner].items()}
        for start, length, end in zip(starts, lengths, accumulate(lengths), strict=True):
            self.file.seek(start)
            for values in columns.values():
                self.file.readinto(values[end - length : end].data)
        return columns


type Shelver = Callable[[Table, Shelf, str | None, int], None]


@contextmanager
def shelved(shelve: Shelver, table: Table, sample: str | None, threads: int) -> Iterator[Shelf]:
    with SpooledTemporaryFile(_IN_MEMORY) as file:
        shelf = Shelf(file)
        shelve(table, shelf, sample, threads)
        yield shelf


def signal_columns(table: Table) -> dict[str, dict[str, int]]:
    """Each sample's `lrr` and `baf` column; tQN's where it has both kinds. A lone sample may be named ""."""
    found: dict[tuple[str, str, bool], int] = {}
    for at, name in enumerate(table.names):
        if len(name) < 300 and (match := _SIGNAL.fullmatch(name)):
            key = match["sample"] or match["file"] or "", "lrr" if match["lrr"] else "baf", bool(match["tqn"])
            if found.setdefault(key, at) != at:
                raise table.error(table.skipped, f"two columns are named {name!r}; remove or rename one")
    samples: dict[str, dict[str, int]] = {}
    for (sample, signal, tqn), at in found.items():
        if tqn or (sample, signal, True) not in found:
            samples.setdefault(sample, {})[signal] = at
    return samples


def is_matrix(table: Table) -> bool:
    """ASCAT's layout: a column of probes, mostly unnamed, their places, and one of BAF or of logR for each sample."""
    return len(table.names) > 3 and (table.find(*CHROM), table.find(*POSITION)) == (1, 2)


def matrix_samples(table: Table) -> list[str]:
    return [name for name in table.names[3:] if name]


def shelve_matrix(signal: str, table: Table, shelf: Shelf, wanted: str | None, threads: int) -> None:
    """Nothing in the file says which `signal` it holds."""
    names = matrix_samples(table)
    if len(set(names)) < len(names):
        raise table.error(table.skipped, "two samples have one name; rename one")
    signals = {name: {signal: table.names.index(name, 3)} for name in choose_samples(table, names, wanted)}
    _shelve_columns(table, shelf, site_columns(table, optional=True) | {"key": Column(0, "name")}, signals, threads)


def choose_samples(table: Table, samples: list[str], wanted: str | None) -> list[str]:
    """In a file of one sample, `--sample` is only a prefix."""
    if wanted is None or len(samples) == 1:
        return samples
    if wanted not in samples:
        listed = ", ".join(samples[:8])[:300] + (", ..." if len(samples) > 8 else "")
        raise HsegError(f"{table.path}: has no sample {wanted!r}; give --sample one of: {listed}")
    return [wanted]


def shelve_export(table: Table, shelf: Shelf, wanted: str | None, threads: int) -> None:
    signals = signal_columns(table)
    shared = _probe_columns(table)
    sample_column = table.find("Sample ID", "Sample Name", "Sample", "Sample Index") if "" in signals else None
    samples = [""] if sample_column is not None else choose_samples(table, list(signals), wanted)
    _require_signals(table, signals, samples)
    if sample_column is None:
        _shelve_columns(table, shelf, shared, {sample: signals[sample] for sample in samples}, threads)
        return
    columns = shared | {signal: Column(at, "real") for signal, at in signals[""].items()}
    reader = Reader(table, columns | {"sample": Column(sample_column, "label")}, threads, 4 * blocks.BLOCK)
    _shelve_rows(reader, shelf, wanted)
    shelf.labels = list(reader.labels.get("chrom", ()))


def _require_signals(table: Table, signals: dict[str, dict[str, int]], samples: list[str]) -> None:
    """An export may lack a signal altogether, but not for some samples; nor may it hide a BAF under another name."""
    expected = {signal for own in signals.values() for signal in own}
    if any(_LIKE_BAF.search(name) for name in table.names):
        expected.add("baf")
    for sample in samples:
        for signal in expected - set(signals[sample]):
            missing = f"{sample}.{SIGNALS[signal]}".lstrip(".")
            raise HsegError(f"{table.path}: the column {missing!r} is missing; export the file again with it")


def _shelve_columns(
    table: Table, shelf: Shelf, shared: dict[str, Column], signals: dict[str, dict[str, int]], threads: int
) -> None:
    own = {f"{signal} {sample}": Column(at, "real") for sample in signals for signal, at in signals[sample].items()}
    reader = Reader(table, shared | own, threads)
    for batch in reader.batches():
        shelf.add(None, with_keys({name: batch[name] for name in shared}))
        for sample, names in signals.items():
            shelf.add(sample, {signal: batch[f"{signal} {sample}"] for signal in names})
    shelf.labels = list(reader.labels.get("chrom", ()))


def _probe_columns(table: Table) -> dict[str, Column]:
    name = table.find(*NAME)
    if name is None and table.find(*POSITION) is None:
        table.require(*NAME)
    columns = {} if table.find(*POSITION) is None else site_columns(table, optional=True)
    return columns if name is None else columns | {"key": Column(name, "name")}


def with_keys(batch: dict[str, Any]) -> Arrays:
    if "key" in batch:
        batch["key"], batch["intensity_only"] = name_keys(batch["key"])
    return batch


def _shelve_rows(reader: Reader, shelf: Shelf, wanted: str | None) -> None:
    """The rows may come sample by sample, or probe by probe."""
    for batch in map(with_keys, reader.batches()):
        codes = batch.pop("sample")
        samples = list(reader.labels["sample"])
        order = np.argsort(codes, kind="stable")
        for rows in np.split(order, np.flatnonzero(np.diff(codes[order])) + 1):
            sample = samples[codes[rows[0]]]
            if wanted in (None, sample) or len(samples) == 1:
                shelf.add(sample, {name: values[rows] for name, values in batch.items()})
    chosen = choose_samples(reader.table, list(reader.labels["sample"]), wanted)
    shelf.places = {sample: shelf.places[sample] for sample in chosen}
