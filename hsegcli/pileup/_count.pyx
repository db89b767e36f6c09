"""Counts alleles by walking each read's CIGAR to the sites that it covers.

The first of two overlapping mates is counted at once and remembered; the second takes that count back, and counts
what the two say together.
"""

cimport cython
from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t, uint64_t
from libc.stdlib cimport calloc, free
from libc.string cimport memcpy

from hsegcli.pileup._records cimport (
    ALT, COLUMNS, DELETED, DEPTH, FATES, OTHER, REF, USED, Fate, Read, Sink, Step, base_at, cigar_step, fate,
    pairs_nearby,
)

import numpy as np

cdef enum:
    GAP = 16  # beside the 16 codes of bases
    SETTLED = 255  # in place of a remembered base, once its mate has met it
    MAX_QUALITY = 200

cdef struct Call:
    uint8_t base
    uint8_t quality
    uint8_t follows_gap

cdef struct Composition:
    int64_t strong, plain  # G, C and S (either); and those with A, T and W

cdef struct Slot:
    uint64_t fragment  # a hash of the name; 0 in an empty slot
    int32_t site
    Call call


cdef inline uint64_t scatter(uint64_t value) noexcept nogil:
    """Fibonacci hashing: times 2⁶⁴ over the golden ratio."""
    return value * 0x9E3779B97F4A7C15ULL


cdef inline uint64_t hash_name(const Read* read) noexcept nogil:
    cdef uint64_t mixed = read.name_size, piece = 0
    cdef int at = 0
    while at + 8 <= read.name_size:
        memcpy(&piece, read.name + at, 8)
        mixed = scatter(mixed ^ piece)
        mixed ^= mixed >> 32
        at += 8
    piece = 0
    for at in range(at, read.name_size):
        piece = piece << 8 | read.name[at]
    return scatter(mixed ^ piece) or 1


cdef bint first_mate_wins(const Read* read) noexcept nogil:
    """A fair coin that falls as htslib's does: the name's base-31 hash, through Thomas Wang's integer hash."""
    cdef uint32_t coin = 0
    cdef int at
    for at in range(read.name_size - 1):
        coin = 31 * coin + read.name[at]
    coin += ~(coin << 15)
    coin = (coin ^ coin >> 10) * 9
    coin ^= coin >> 6
    coin += ~(coin << 11)
    return (coin ^ coin >> 16) & 1


cdef inline int sum_halves(uint64_t halves) noexcept nogil:
    """The sum of a word's 16 half-bytes."""
    cdef uint64_t by_byte = (halves & 0x0F0F0F0F0F0F0F0FULL) + (halves >> 4 & 0x0F0F0F0F0F0F0F0FULL)
    return by_byte * 0x0101010101010101ULL >> 56


cdef inline Composition composition(const Read* read) noexcept nogil:
    """Counts 16 bases at a time. A base's code has a bit for each letter that it may be: A 1, C 2, G 4 and T 8.

    A read with `=`, code 0, does not show its bases, and counts for nothing.
    """
    cdef uint64_t codes, inside, may_be_strong, may_be_weak, hidden = 0
    cdef Py_ssize_t start, at
    cdef Composition found = Composition(0, 0)
    for start in range(0, read.length, 16):
        if start + 16 <= read.length:
            memcpy(&codes, read.bases + start // 2, 8)
            inside = 0x1111111111111111ULL  # the lowest bit of each base
        else:
            codes = inside = 0
            for at in range(start, read.length):
                codes = codes << 4 | base_at(read, at)
                inside = inside << 4 | 1
        may_be_strong = (codes >> 1 | codes >> 2) & inside
        may_be_weak = (codes | codes >> 3) & inside
        found.strong += sum_halves(may_be_strong & ~may_be_weak)
        found.plain += sum_halves(may_be_strong ^ may_be_weak)
        hidden |= inside ^ (may_be_strong | may_be_weak)
    return Composition(0, 0) if hidden else found


cdef inline bint stay_apart(Call first, Call second) noexcept nogil:
    """As in snp-pileup, both mates count in a gap that only one has, and at the base after the second's own gap."""
    if first.base == GAP or second.base == GAP:
        return first.base != second.base
    return second.follows_gap > first.follows_gap


cdef inline Call reconcile(Call first, Call second, const Read* read) noexcept nogil:
    if first.base == second.base:
        first.quality = min(first.quality + second.quality, <int>MAX_QUALITY)
        return first
    if first.quality == second.quality:
        first = first if first_mate_wins(read) else second
    elif second.quality > first.quality:
        first = second
    first.quality = first.quality * 4 // 5
    return first


@cython.final
cdef class Counter(Sink):
    """`counts` has a row for each site: reference, alternative, other and deleted, and the depth before base quality.

    `alleles` holds the codes of both bases, the reference's in the high half. `fates` counts the reads that cover
    a site, but not those that cover the site at `previous`, which the window before has counted. With `gc`, `bases`
    has a row for each site: the G and C, and the A, C, G and T, of all the reads that it counts there.
    """

    cdef readonly object counts, bases
    cdef readonly int64_t[FATES] fates
    cdef readonly bint met_equals  # a base written as `=`
    cdef const int32_t[::1] positions
    cdef const uint8_t[::1] alleles
    cdef int32_t[:, ::1] table
    cdef int64_t[:, ::1] base_table
    cdef Py_ssize_t sites, first  # `first` is the first site that a read to come can cover
    cdef int64_t previous
    cdef bint merge_mates, gc
    cdef Slot* slots
    cdef uint64_t capacity, filled
    cdef Py_ssize_t last_remembered

    def __init__(self, settings, const int32_t[::1] positions, const uint8_t[::1] alleles, int64_t previous, bint gc):
        self.sites = len(positions)
        if self.sites == 0 or len(alleles) != self.sites:
            raise ValueError("give one pair of alleles for each of one or more positions")
        super().__init__(settings, positions[0], <int64_t>positions[self.sites - 1] + 1)
        self.positions, self.alleles, self.previous = positions, alleles, previous
        self.counts = np.zeros((self.sites, COLUMNS), np.int32)
        self.table = self.counts
        self.gc = gc
        if gc:
            self.bases = np.zeros((self.sites, 2), np.int64)
            self.base_table = self.bases
        self.merge_mates = not settings.ignore_overlaps
        self.last_remembered = -1
        self.make_room()

    def __dealloc__(self):
        free(self.slots)

    cdef int add(self, const Read* read) except -1 nogil:
        cdef Fate verdict
        while self.wanted < read.start:  # ends, as no read starts beyond the last site
            self.first += 1
            self.wanted = self.positions[self.first]
        if self.wanted >= read.end:
            return 0
        verdict = fate(self, read)
        self.fates[<int>verdict] += read.start > self.previous
        return self.walk(read) if verdict == USED else 0

    cdef inline int walk(self, const Read* read) except -1 nogil:
        cdef Py_ssize_t index, at, site = self.first, offset = 0
        cdef int64_t start = read.start, gap_end = -1
        cdef int64_t shared = self.shared_from(read)
        cdef uint64_t fragment = hash_name(read) if shared < read.end else 0
        cdef Step step
        cdef Call call
        for index in range(read.operations):
            step = cigar_step(read, index)
            if step.takes_reference:
                while site < self.sites and self.positions[site] < start + step.size:
                    at = offset + self.positions[site] - start if step.takes_query else offset
                    call.quality = read.qualities[at] if at < read.length else 0
                    call.base = base_at(read, at) if step.takes_query and at < read.length else GAP
                    if self.positions[site] >= shared:
                        call.follows_gap = self.positions[site] == gap_end
                        self.meet(read, fragment, site, &call)
                    self.met_equals |= call.base == 0
                    self.table[site, <int>DEPTH] += 1
                    self.count(site, call, 1)
                    site += 1
                start += step.size
                gap_end = gap_end if step.takes_query else start
            offset += step.size * step.takes_query
        if self.gc:
            self.add_bases(composition(read), site)
        return 0

    cdef inline void add_bases(self, Composition found, Py_ssize_t end) noexcept nogil:
        cdef Py_ssize_t site
        for site in range(self.first, end):
            self.base_table[site, 0] += found.strong
            self.base_table[site, 1] += found.plain

    cdef inline int64_t shared_from(self, const Read* read) noexcept nogil:
        """Where the read may start to overlap its mate."""
        if not (self.merge_mates and pairs_nearby(read)):
            return read.end
        if read.mate_start < read.start and self.last_remembered < self.first:  # the mate has left no call to meet
            return read.end
        return read.mate_start

    cdef inline void count(self, Py_ssize_t site, Call call, int change) noexcept nogil:
        cdef int pair = self.alleles[site], column = OTHER
        if call.base == GAP:
            column = DELETED
        elif call.base == pair >> 4 or call.base == 0:  # 0 is `=`
            column = REF
        elif call.base == pair & 15:
            column = ALT
        # A pseudo-SNP has no alleles, and every read is its reference.
        self.table[site, column * (pair != 0)] += change * (call.quality >= self.min_base_quality)

    cdef inline int meet(self, const Read* read, uint64_t fragment, Py_ssize_t site, Call* call) except -1 nogil:
        cdef Slot* slot = self.find(fragment, site)
        if slot.fragment and slot.call.base != SETTLED:
            if not stay_apart(slot.call, call[0]):
                self.count(site, slot.call, -1)
                call[0] = reconcile(slot.call, call[0], read)
            slot.call.base = SETTLED
        elif read.mate_start >= read.start:
            self.filled += slot.fragment == 0
            slot.fragment, slot.site, slot.call = fragment, site, call[0]
            self.last_remembered = max(self.last_remembered, site)
            if 2 * self.filled > self.capacity:
                self.make_room()
        return 0

    cdef inline Slot* find(self, uint64_t fragment, Py_ssize_t site) noexcept nogil:
        cdef uint64_t at = scatter(fragment + site) >> 32
        cdef Slot* slot
        while True:
            slot = &self.slots[at & (self.capacity - 1)]
            if slot.fragment == 0 or (slot.fragment == fragment and slot.site == site):
                return slot
            at += 1

    cdef int make_room(self) except -1 nogil:
        """Forgets the calls that no mate can meet any more, so that memory follows the depth."""
        cdef Slot* old = self.slots
        cdef Slot* fresh
        cdef uint64_t at, kept = 0, capacity = 1024 if self.capacity else 16
        for at in range(self.capacity):
            old[kept] = old[at]
            kept += (old[at].fragment != 0) & (old[at].site >= self.first) & (old[at].call.base != SETTLED)
        while capacity < 6 * kept:
            capacity *= 2
        fresh = <Slot*>calloc(capacity, sizeof(Slot))
        if fresh == NULL:
            raise MemoryError
        self.slots, self.capacity, self.filled = fresh, capacity, kept
        for at in range(kept):
            self.find(old[at].fragment, old[at].site)[0] = old[at]
        free(old)
        return 0
