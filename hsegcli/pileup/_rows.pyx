"""From a window's counts in each file to CSV rows: chooses the rows, thins them, and keeps the account."""

cimport cython
from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t
from libc.stdlib cimport free

from hsegcli._digits cimport put_decimal
from hsegcli.pileup._records cimport ALT, COLUMNS, DELETED, DEPTH, OTHER, REF, Bytes, append, letter

import numpy as np

cdef enum:
    DIGITS = 11  # of a count, with its comma
    HOMOZYGOUS_ODDS = 9  # ALT reads for each of REF

cdef struct Tally:
    int64_t snps, pseudo_snps, thinned  # rows written
    int64_t unseen_snps, shallow_snps, shallow  # not written: no good base, or too few reads (`shallow`: pseudo too)
    int64_t foreign, homozygous  # SNPs written where the first file shows mostly neither allele, or only ALT


cdef inline uint8_t* put_number(uint8_t* at, uint32_t value) noexcept nogil:
    """Writes a comma and the number, and gives their end."""
    at[0] = c","
    return <uint8_t*>put_decimal(<char*>at + 1, False, value, 0)


cdef inline uint8_t* put_percent(uint8_t* at, int64_t part, int64_t whole) noexcept nogil:
    if whole:
        return put_number(at, (200 * part + whole) // (2 * whole))
    at[0], at[1], at[2] = c",", c"N", c"A"
    return at + 3


cdef inline bint thin(int32_t* counts, int64_t most) noexcept nogil:
    """Keeps every (total / most)th of a site's fragments, in order of allele: an even sample, without noise."""
    cdef int64_t total = <int64_t>counts[<int>REF] + counts[<int>ALT] + counts[<int>OTHER] + counts[<int>DELETED]
    cdef int64_t running = 0, kept = 0
    cdef int column
    if not 0 < most < total:
        return False
    for column in range(<int>DEPTH):
        running += counts[column]
        counts[column] = (running * most + total // 2) // total - kept
        kept += counts[column]
    return True


@cython.final
cdef class Formatter:
    cdef readonly Tally tally
    cdef const int64_t[::1] least  # depth, for each file
    cdef int64_t most
    cdef bint gc
    cdef uint8_t[::1] line
    cdef Bytes text

    def __init__(self, settings, int files):
        padded = [*settings.min_read_counts] + [0] * files
        self.least = np.array(padded[:files], np.int64)
        self.most, self.gc = settings.max_depth, settings.read_gc
        self.line = np.empty(DIGITS * (3 + DEPTH * files), np.uint8)

    def __dealloc__(self):
        free(self.text.data)

    def rows(self, bytes name not None, const int32_t[::1] positions, const uint8_t[::1] alleles,
             int32_t[:, :, ::1] counts, const int64_t[:, ::1] bases):
        """`counts` holds a `Counter`'s for each file, and `bases` is the first file's."""
        cdef const uint8_t* prefix = name
        cdef Py_ssize_t site, size = len(name), sites = positions.shape[0]
        cdef Py_ssize_t stride = sites * COLUMNS  # from a site's counts in one file to those in the next
        cdef int32_t* first
        if not (
            alleles.shape[0] == counts.shape[1] == sites
            and counts.shape[0] == self.least.shape[0] and counts.shape[2] == COLUMNS
        ):
            raise ValueError("give alleles, and each file's counts, for each position")
        if self.gc and (bases is None or bases.shape[0] != sites or bases.shape[1] != 2):
            raise ValueError("give the bases of the reads at each position")
        self.text.size = 0
        with nogil:
            for site in range(sites):
                first = &counts[0, site, 0]
                if self.keeps(first, stride, alleles[site]):
                    append(&self.text, prefix, size)
                    self.put(positions[site], alleles[site], first, stride, &bases[site, 0] if self.gc else NULL)
        return self.text.data[:self.text.size]

    cdef bint keeps(self, const int32_t* first, Py_ssize_t stride, uint8_t pair) noexcept nogil:
        """Whether the site gets a row. Tallies it either way."""
        cdef bint seen = False, deep = True
        cdef const int32_t* own
        cdef Py_ssize_t file
        for file in range(self.least.shape[0]):
            own = first + file * stride
            seen |= (own[<int>REF] | own[<int>ALT] | own[<int>OTHER]) != 0
            deep &= own[<int>DEPTH] >= self.least[file]
        if not seen:
            self.tally.unseen_snps += pair != 0
        elif not deep:
            self.tally.shallow += 1
            self.tally.shallow_snps += pair != 0
        elif pair == 0:
            self.tally.pseudo_snps += 1
        else:
            self.tally.snps += 1
            self.tally.foreign += (pair >> 4) != (pair & 15) and first[<int>OTHER] > first[<int>REF] + first[<int>ALT]
            self.tally.homozygous += first[<int>ALT] // HOMOZYGOUS_ODDS >= max(first[<int>REF], 1)
        return seen and deep

    cdef int put(self, uint32_t position, uint8_t pair, int32_t* first, Py_ssize_t stride,
                 const int64_t* bases) except -1 nogil:
        cdef uint8_t* at = put_number(&self.line[0], position + 1)
        cdef Py_ssize_t file, column
        cdef bint thinned = False
        at[0], at[1], at[2], at[3] = c",", letter(pair >> 4), c",", letter(pair & 15)
        at += 4
        for file in range(self.least.shape[0]):
            thinned |= thin(first + file * stride, self.most)
            for column in range(<int>DEPTH):
                at = put_number(at, first[file * stride + column])
        if bases != NULL:
            at = put_percent(at, bases[0], bases[1])
        at[0] = c"\n"
        self.tally.thinned += thinned
        return append(&self.text, &self.line[0], at + 1 - &self.line[0])
