"""The types and inner steps that the readers of BAM records share."""

from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy

cdef enum:
    PAIRED = 0x1
    PROPER = 0x2
    UNMAPPED = 0x4
    MATE_UNMAPPED = 0x8
    FIRST_OF_PAIR = 0x40
    SECONDARY = 0x100
    FAILED = 0x200
    DUPLICATE = 0x400

cdef enum:
    # A bit for each CIGAR operation, in the order MIDNSHP=X
    TAKES_QUERY = 0b110010011
    TAKES_REFERENCE = 0b110001101

cdef enum:  # the columns of a site's counts
    REF
    ALT
    OTHER
    DELETED
    DEPTH
    COLUMNS

cdef enum Fate:  # in the order of output.READ_FATES
    USED
    AS_SECONDARY
    AS_FAILED
    AS_DUPLICATE
    AS_AMBIGUOUS
    AS_ORPHAN
    FATES

cdef struct Read:
    int32_t contig, mate_contig
    int64_t start, end, mate_start  # 0-based; `end` is exclusive
    int flag, map_quality, name_size
    Py_ssize_t operations, length
    const uint8_t* record  # from its size on
    const uint8_t* name
    const uint8_t* cigar
    const uint8_t* bases
    const uint8_t* qualities
    const uint8_t* record_end

cdef struct Step:  # of a CIGAR
    uint32_t operation, size
    bint takes_query, takes_reference

cdef struct Bytes:
    uint8_t* data
    Py_ssize_t size, capacity


cdef inline uint32_t word(const uint8_t* at) noexcept nogil:
    cdef uint32_t value
    memcpy(&value, at, 4)
    return value


cdef inline uint8_t letter(int code) noexcept nogil:
    """BAM's codes for bases. 0 is `=` in a read, and stands for both alleles of a pseudo-SNP."""
    return (<const char*>b".ACMGRSVTWYHKDBN")[code]


cdef inline int base_at(const Read* read, Py_ssize_t offset) noexcept nogil:
    """Two bases share a byte, with the first in its high half."""
    cdef int shift = (~offset & 1) * 4
    return read.bases[offset >> 1] >> shift & 15


cdef inline Step cigar_step(const Read* read, Py_ssize_t index) noexcept nogil:
    cdef uint32_t packed = word(read.cigar + 4 * index)
    cdef uint32_t operation = packed & 15
    return Step(operation, packed >> 4, TAKES_QUERY >> operation & 1, TAKES_REFERENCE >> operation & 1)


cdef inline bint pairs_nearby(const Read* read) noexcept nogil:
    return read.flag & (PROPER | MATE_UNMAPPED) == PROPER and read.mate_contig == read.contig


cdef int append(Bytes* target, const uint8_t* data, Py_ssize_t size) except -1 nogil
cdef const uint8_t* find_tag(const Read* read, const char* name) noexcept nogil


cdef class Sink:
    cdef readonly int64_t wanted, end
    cdef int min_map_quality, min_base_quality
    cdef bint count_orphans
    cdef int add(self, const Read* read) except -1 nogil


cdef class Parser:
    cdef Bytes waiting  # from `offset` on, not yet read
    cdef Bytes carried  # the records that reach beyond the window, which the next window reads again
    cdef Py_ssize_t offset
    cdef uint64_t last
    cdef int contigs
    cdef int queue(self, const uint8_t* data, Py_ssize_t size) except -1 nogil
    cdef int scan(self, Sink sink, uint32_t contig) except -1 nogil


cdef inline Fate fate(Sink sink, const Read* read) noexcept nogil:
    if read.flag & (SECONDARY | FAILED | DUPLICATE):
        if read.flag & SECONDARY:
            return AS_SECONDARY
        return AS_FAILED if read.flag & FAILED else AS_DUPLICATE
    if read.map_quality < sink.min_map_quality:
        return AS_AMBIGUOUS
    if read.flag & (PAIRED | PROPER) == PAIRED and not sink.count_orphans:
        return AS_ORPHAN
    return USED
