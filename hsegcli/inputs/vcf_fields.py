"""What the VCF readers share: which sample is which, the numbers in its fields, and each caller's read counts."""

import re
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hsegcli.data import Floats, Ints, Mask
from hsegcli.inputs.arrow import from_numpy, to_numpy
from hsegcli.inputs.columns import Column, Reader
from hsegcli.inputs.table import Table, parse_number

ID, REF, ALT, FILTER, INFO, FORMAT, FIRST_SAMPLE = 2, 3, 4, 6, 7, 8, 9
PLACE = {"pos": Column(1, "position"), "chrom": Column(0, "label"), "format": Column(FORMAT, "label")}
ALLELES = {"ref": Column(REF, "text"), "alt": Column(ALT, "text")}
COUNT_KEYS = {"AD", "AO", "TIR", "AU"}  # one of each convention that `Calls.reads` knows
_ROLE_WORDS = {"tumor": r"tumou?r|t", "normal": r"normal|n|germline"}


def sample_names(table: Table) -> list[str]:
    return list(table.names[FIRST_SAMPLE:])


def declared(table: Table, section: str) -> set[str]:
    """The keys that the header lists for INFO or FORMAT."""
    return {found[1] for line in table.preamble if (found := re.match(rf"##{section}=<ID=([^,>]+)", line))}


def sample_in_role(table: Table, role: str) -> int | None:
    """The number, from 1, of the one `tumor` or `normal`: by the header's lines, the names, or the caller's order."""
    names = sample_names(table)
    key = "Derived" if role == "tumor" else "Original"
    pattern = rf"##(?:{role}_sample=(.+)|PEDIGREE=<.*\b{key}=([^,>]+))"
    stated = {found[1] or found[2] for line in table.preamble if (found := re.match(pattern, line.strip()))}
    matching = [name for name in names if name in stated] or [name for name in names if _named_as(name, role)]
    if len(matching) == 1:
        return names.index(matching[0]) + 1
    unnamed = not any(_named_as(name, other) for name in names for other in _ROLE_WORDS)
    vardict = "STATUS" in declared(table, "INFO") and "VD" in declared(table, "FORMAT")
    if vardict and unnamed and len(names) == 2:
        return 1 if role == "tumor" else 2
    return None


def _named_as(name: str, role: str) -> bool:
    return bool(re.search(rf"(^|[\W_\d])({_ROLE_WORDS[role]})($|[\W_\d])", name, re.IGNORECASE))


def matches(texts: Any, pattern: str) -> Mask:
    return _mask(pc.match_substring_regex(texts, pattern))


def info_numbers(reader: Reader, batch: dict[str, Any], key: str) -> Floats:
    """The first value of an INFO key, or NaN."""
    texts = pc.extract_regex(batch["info"], rf"(?:^|;){key}=(?P<value>[^;,]*)").flatten()[0]
    return numbers(reader, "info", texts)


@dataclass
class Calls:
    """One sample's column in a batch of records. A FORMAT key may stand at another place in each, or be left off."""

    reader: Reader
    batch: dict[str, Any]
    sample: str  # the column's name in the reader
    _lists: dict[str, Any] = field(default_factory=dict)

    def number(self, key: str, item: int = 0) -> Floats:
        """NaN where a record lacks it."""
        lists = self._values(key)
        if lists is None:
            return np.full(len(self.batch["format"]), np.nan)
        return numbers(self.reader, self.sample, _items(lists, np.full(len(lists), item)))

    def reads(self, allele: int = 1) -> tuple[Floats, Floats]:
        """The reads of REF and of the `allele`th ALT, by the first convention that gives a record both; or NaN.

        Mutect2, DRAGEN, DeepVariant, VarDict and Strelka's germline caller have an AD for each allele. VarScan's AD
        is the alt count alone, beside RD; VarDict's RD is the ref's two strands. Older FreeBayes has only RO and AO.
        Strelka's somatic caller has two tiers, of which the first counts: TAR and TIR for indels, AU to TU for bases.
        """
        conventions = (
            lambda: (self.number("AD"), self.number("AD", allele)),
            lambda: (self._single("RD"), self._single("AD") if allele == 1 else np.nan),
            lambda: (self.number("RO"), self.number("AO", allele - 1)),
            lambda: (self.number("TAR"), self.number("TIR") if allele == 1 else np.nan),
            lambda: (self._of_base("ref", 0), self._of_base("alt", allele - 1)),
        )
        ref, alt = np.full((2, len(self.batch["format"])), np.nan)
        for convention in conventions:
            if not (unread := np.isnan(ref + alt)).any():
                break
            found_ref, found_alt = convention()
            ref = np.where(unread, found_ref, ref)
            alt = np.where(unread, found_alt, alt)
        return ref, alt

    def _single(self, key: str) -> Floats:
        """Where the key has one value only."""
        return np.where(np.isnan(self.number(key, 1)), self.number(key), np.nan)

    def _of_base(self, column: str, item: int) -> Floats:
        counts = np.full(len(self.batch["format"]), np.nan)
        for base in "ACGT":
            if self._values(f"{base}U") is not None:
                is_base = matches(self.batch[column], f"(?i)^([^,]*,){{{item}}}{base}(,|$)")
                counts = np.where(is_base, self.number(f"{base}U"), counts)
        return counts

    def _values(self, key: str) -> Any:
        """Each record's list of texts under the key; None if no record has the key."""
        if key not in self._lists:
            formats = [keys.split(":") for keys in self.reader.labels["format"]]
            places = np.array([keys.index(key) if key in keys else -1 for keys in formats])[self.batch["format"]]
            self._lists[key] = None
            if places.max() >= 0:
                fields = pc.split_pattern(self.batch[self.sample], ":", max_splits=int(places.max()) + 1)
                self._lists[key] = pc.split_pattern(_items(fields, places), ",")
        return self._lists[key]


def _items(lists: Any, places: Ints) -> Any:
    """The item at each list's place; null where the place is -1 or past the list's end."""
    offsets = to_numpy(lists.offsets)
    at = offsets[:-1] + places
    return lists.values.take(from_numpy(at, (places >= 0) & (at < offsets[1:])))


def _mask(flags: Any) -> Mask:
    return to_numpy(flags.cast(pa.int32())) > 0


def numbers(reader: Reader, name: str, texts: Any, whole: bool = False) -> Floats:
    """Texts from the reader's column `name`; NaN where one is missing."""
    values = np.full(len(texts), np.nan)
    plain = pc.ascii_is_decimal(texts)
    if plain.false_count > len(texts) // 50:
        plain = pc.match_substring_regex(texts, r"^(-?\d+(\.\d+)?([eE][+-]?\d+)?)$")
    values[_mask(plain)] = to_numpy(texts.filter(plain).cast(pa.float64()))
    if not plain.false_count:
        return values
    others = pc.invert(plain)
    odd = matches(texts.filter(others), "[^.]")
    for row in np.flatnonzero(_mask(others))[odd].tolist():
        text = texts[row].as_py()
        try:
            values[row] = parse_number(text.strip(), whole)
        except ValueError:
            line, column = int(reader.lines[row]), reader.columns[name].at
            raise reader.table.value_error(line, column, repr(text[:40]), "a number") from None
    return values
