"""VCF lines and BCF records to sites."""

from libc.stdint cimport INT32_MAX, int32_t, int64_t, uint8_t, uint32_t
from libc.string cimport memchr, memcmp

from hsegcli.pileup._records cimport letter, word

import numpy as np

from hsegcli.pileup._records import Damaged

_LETTERS = bytes([letter(code) for code in range(16)])
# From a letter of either case to its code, and from any other byte to 0.
CODES = bytes([max(_LETTERS.find(byte), 0) for byte in bytes(range(256)).upper()])
cdef uint8_t[256] codes = list(CODES)

cdef enum:
    BCF_FIXED = 32  # bytes of a record before its ID
    MAX_BCF_RECORD = 256 << 20
    LONG_TEXT = 15  # the size of a BCF string that gives its size apart

cdef enum:  # the first columns of a VCF
    CHROM
    POS
    ID
    REF
    ALT
    FIELDS

cdef struct Field:
    const uint8_t* start
    Py_ssize_t size


class BadLine(Exception):
    """Its argument counts the lines before it in the block."""


cdef inline uint8_t pair_of(Field reference, Field alternative) noexcept nogil:
    """0 unless both alleles are one base."""
    if reference.size != 1 or alternative.size != 1:
        return 0
    cdef uint8_t high = codes[reference.start[0]]
    cdef uint8_t low = codes[alternative.start[0]]
    return high << 4 | low if high and low else 0


cdef inline bint split_fields(const uint8_t* at, const uint8_t* end, Field* fields) noexcept nogil:
    """False if the line, which is not empty, has too few."""
    cdef int index
    if (end - 1)[0] == c"\r":
        end -= 1
    for index in range(<int>FIELDS):
        if at > end:
            return False
        fields[index].start = at
        while at < end and at[0] != c"\t":
            at += 1
        fields[index].size = at - fields[index].start
        at += 1
    return True


cdef inline int64_t whole_number(Field field) noexcept nogil:
    """-1 unless it is a position."""
    cdef int64_t value = 0
    cdef Py_ssize_t at
    for at in range(field.size):
        value = 10 * value + (field.start[at] - c"0")
        if not c"0" <= field.start[at] <= c"9" or value > INT32_MAX:
            return -1
    return value if field.size else -1


def parse_vcf(bytes block not None, dict contigs not None):
    """Whole lines to contig numbers, 0-based positions, alleles, and the number of lines.

    `contigs` numbers the names, and gains the new ones. The alleles of a record that is no SNP are 0.
    """
    cdef const uint8_t* at = block
    cdef const uint8_t* stop = at + len(block)
    cdef const uint8_t* end
    cdef Field[<int>FIELDS] fields
    cdef Field name = Field(at, -1)
    cdef Py_ssize_t rows = 0, lines = 0
    cdef Py_ssize_t most = len(block) // FIELDS + 1  # a line has a byte after each field
    cdef int32_t contig = 0
    cdef int64_t position
    cdef int32_t[::1] numbers = np.empty(most, np.int32), positions = np.empty(most, np.int32)
    cdef uint8_t[::1] alleles = np.empty(most, np.uint8)
    with nogil:
        while at < stop:
            end = <const uint8_t*>memchr(at, c"\n", stop - at)
            end = stop if end == NULL else end
            if at[0] not in b"#\r\n":
                position = whole_number(fields[<int>POS]) if split_fields(at, end, fields) else -1
                if position < 0:
                    raise BadLine(lines)
                if fields[<int>CHROM].size != name.size or memcmp(at, name.start, name.size):
                    name = fields[<int>CHROM]
                    with gil:
                        contig = contigs.setdefault(name.start[:name.size], len(contigs))
                numbers[rows] = contig
                positions[rows] = position - 1
                alleles[rows] = pair_of(fields[<int>REF], fields[<int>ALT])
                rows += 1
            at = end + 1
            lines += 1
    return np.asarray(numbers)[:rows], np.asarray(positions)[:rows], np.asarray(alleles)[:rows], lines


cdef inline const uint8_t* read_text(const uint8_t* at, const uint8_t* end, Field* text) except NULL nogil:
    """A BCF string: its size is in the first byte's high half or, from 15 on, in a typed integer after that byte."""
    cdef int64_t size = at[0] >> 4 if at < end else -1
    cdef int integer_bytes
    at += 1
    if size == LONG_TEXT and end - at >= LONG_TEXT:
        integer_bytes = 1 << (at[0] - 1 & 3)  # the types 1, 2 and 3 have 1, 2 and 4
        size = word(at + 1) & ((1LL << 8 * integer_bytes) - 1) if integer_bytes <= 4 else -1
        at += 1 + integer_bytes
    if not 0 <= size <= end - at:
        with gil:
            raise Damaged
    text[0] = Field(at, size)
    return at + size


cdef inline int read_pair(const uint8_t* record) except -1 nogil:
    """The alleles of a BCF record, as `pair_of` gives them."""
    cdef const uint8_t* at = record + BCF_FIXED
    cdef const uint8_t* end = record + 8 + word(record)
    cdef uint32_t alleles = word(record + 24) >> 16
    cdef Field identifier, reference, alternative
    if alleles != 2:
        return 0
    at = read_text(at, end, &identifier)
    at = read_text(at, end, &reference)
    read_text(at, end, &alternative)
    return pair_of(reference, alternative)


def parse_bcf(bytes block not None):
    """As `parse_vcf`, with the header's contig numbers. The last value is the number of bytes in whole records."""
    cdef const uint8_t* start = block
    cdef const uint8_t* at = start
    cdef const uint8_t* stop = start + len(block)
    cdef int64_t size
    cdef Py_ssize_t rows = 0, most = len(block) // BCF_FIXED + 1
    cdef int32_t[::1] numbers = np.empty(most, np.int32), positions = np.empty(most, np.int32)
    cdef uint8_t[::1] alleles = np.empty(most, np.uint8)
    with nogil:
        while stop - at >= 8:
            size = <int64_t>8 + word(at) + word(at + 4)
            if word(at) < BCF_FIXED - 8 or size > MAX_BCF_RECORD:
                raise Damaged
            if size > stop - at:
                break
            numbers[rows] = <int32_t>word(at + 8)
            positions[rows] = <int32_t>word(at + 12)
            alleles[rows] = read_pair(at)
            at += size
            rows += 1
    return np.asarray(numbers)[:rows], np.asarray(positions)[:rows], np.asarray(alleles)[:rows], at - start


def merge_sites(const int32_t[::1] positions, const uint8_t[::1] alleles, int64_t multiple, int32_t start, int32_t end):
    """The SNPs and the pseudo-SNPs from `start` to `end`, in one ascending list.

    A pseudo-SNP lies where the 1-based position is a multiple of `multiple`, unless a SNP does.
    """
    cdef Py_ssize_t snp = 0, rows = 0, snps = positions.shape[0]
    if alleles.shape[0] != snps or multiple < 1 or not 0 <= start <= end:
        raise ValueError("give alleles for each position, a positive multiple and a window")
    cdef int64_t pseudo = (start // multiple + 1) * multiple - 1
    cdef Py_ssize_t most = snps + end // multiple - start // multiple
    all_positions = np.empty(most, np.int32)
    all_alleles = np.zeros(most, np.uint8)
    cdef int32_t[::1] merged = all_positions
    cdef uint8_t[::1] pairs = all_alleles
    with nogil:
        while snp < snps or pseudo < end:
            if pseudo >= end or (snp < snps and positions[snp] <= pseudo):
                merged[rows] = positions[snp]
                pairs[rows] = alleles[snp]
                snp += 1
            else:
                merged[rows] = pseudo
            if merged[rows] == pseudo:
                pseudo += multiple
            rows += 1
    if rows == most:  # as on most small contigs, where slicing would be much of the work
        return all_positions, all_alleles
    return all_positions[:rows], all_alleles[:rows]
