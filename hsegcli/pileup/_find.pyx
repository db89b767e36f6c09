"""Finds the normal's SNPs without a catalogue, by counting its four bases at every position that reads cover."""

cimport cython
from libc.stdint cimport INT32_MAX, int64_t, uint8_t, uint32_t
from libc.stdlib cimport free, realloc
from libc.string cimport memmove, memset

from hsegcli.pileup._records cimport (
    FIRST_OF_PAIR, USED, Bytes, Parser, Read, Sink, Step, append, base_at, cigar_step, fate, find_tag, pairs_nearby,
)

import numpy as np

from hsegcli.pileup._sites import CODES

cdef enum:
    SKIP = 3  # the CIGAR operation N
    SAME = 4  # the place of `=`, which stands for the reference's base
    UNUSED = 5  # the place of N and the other ambiguous bases
    MIN_DEPTH = 8
    MIN_MINOR_READS = 3
    MIN_MINOR_PERCENT = 20
    MIN_CLEAN_PERCENT = 90  # of the reads must show the one or two alleles

cdef struct Pile:
    uint32_t[6] bases
    uint8_t reference  # as an MD tag has told it, or 0

# From the code of a base to its place in ACGT=.
cdef uint8_t[16] PLACE = [{1: 0, 2: 1, 4: 2, 8: 3, 0: SAME}.get(code, UNUSED) for code in range(16)]
cdef uint8_t[256] codes = list(CODES)


cdef inline bint is_plain(int code) noexcept nogil:
    """Whether it is that of A, C, G or T."""
    return code in (1, 2, 4, 8)


cdef inline int commonest(const uint32_t* reads, int left_out) noexcept nogil:
    """The place in ACGT with the most reads; of equals, the first."""
    cdef int place, best = 1 if left_out == 0 else 0
    for place in range(1, 4):
        if place != left_out and reads[place] > reads[best]:
            best = place
    return best


cdef inline bint reaches(int64_t reads, int percent, int64_t depth) noexcept nogil:
    return 100 * reads >= percent * depth


@cython.final
cdef class Finder(Sink):
    """`reference` is the window's sequence as codes of bases. Without it, the reads' MD tags stand in for it.

    The reads wait in `backlog` until their SNPs are known, so that the file is inflated once. When they pass `most`
    bytes, and at the end, `count(backlog, positions, alleles, end)` gets the new SNPs before `end`, and reads on.
    """

    cdef readonly int64_t judged, unlike_reference
    cdef readonly bint knew_reference  # at some position that it judged
    cdef const uint8_t[::1] reference
    cdef bint has_reference
    cdef uint32_t[256] is_good  # by base quality; quicker to look up than to compare
    cdef Pile* piles  # of the positions from `origin` to `reach`; zero beyond
    cdef int64_t start, origin, reach, capacity
    cdef Bytes positions, alleles
    cdef Parser backlog
    cdef object count
    cdef Py_ssize_t most

    def __init__(self, settings, int64_t start, int64_t end, const uint8_t[::1] reference, Py_ssize_t most, count):
        super().__init__(settings, start, end)
        self.backlog = Parser(INT32_MAX)  # its reads' contigs have been checked
        self.most, self.count = most, count
        cdef int quality
        for quality in range(256):
            self.is_good[quality] = quality >= self.min_base_quality
        self.start = self.origin = self.reach = start
        self.reference = reference
        self.has_reference = reference is not None
        if self.has_reference and len(reference) != end - start:
            raise ValueError("the reference must be as long as the window")

    def __dealloc__(self):
        free(self.piles)
        free(self.positions.data)
        free(self.alleles.data)

    def finish(self):
        if self.origin < self.end:
            with nogil:
                self.hand_over(self.end)
        self.backlog = Parser(0)  # frees the reads

    cdef int hand_over(self, int64_t end) except -1 nogil:
        self.judge_up_to(end)
        with gil:
            positions = np.frombuffer(self.positions.data[:self.positions.size], np.int32)
            alleles = np.frombuffer(self.alleles.data[:self.alleles.size], np.uint8)
            self.count(self.backlog, positions, alleles, end)
            self.most = max(self.most, 2 * self.backlog.unread)  # or a deep pile would be read over and over
        self.positions.size = self.alleles.size = 0
        return 0

    cdef int add(self, const Read* read) except -1 nogil:
        cdef int64_t start = max(read.start, self.origin)  # after a seek, no one has checked the order
        cdef int64_t end = min(read.end, self.end)
        if end <= start:
            return 0
        if self.backlog.waiting.size - self.backlog.offset > self.most:
            self.hand_over(start)
        self.backlog.queue(read.record, read.record_end - read.record)
        if pairs_nearby(read) and read.mate_start + (read.flag & FIRST_OF_PAIR != 0) > read.start:
            end = min(end, read.mate_start)  # one molecule's error must not count twice
        if end <= start or read.length == 0 or fate(self, read) != USED:
            return 0
        if start >= self.reach or end - self.origin > self.capacity:
            self.judge_up_to(start)
            self.make_room(end - start)
        self.reach = max(self.reach, end)
        self.walk(read, start, end)
        return 0

    cdef inline void walk(self, const Read* read, int64_t start, int64_t end) noexcept nogil:
        """Piles the read's bases from `start` to `end`."""
        cdef int64_t position = read.start
        cdef Py_ssize_t index, offset = 0
        cdef Step step
        cdef bint is_spliced = False
        for index in range(read.operations):
            step = cigar_step(read, index)
            if step.takes_reference:
                if step.takes_query:
                    self.pile(read, offset - position, max(position, start), min(position + step.size, end))
                position += step.size
            offset += step.size * step.takes_query
            is_spliced |= step.operation == SKIP
        if not (self.has_reference or is_spliced):
            self.note_mismatches(read, start, end)

    cdef inline void note_mismatches(self, const Read* read, int64_t start, int64_t end) noexcept nogil:
        """MD gives the lengths of matching runs and, between them, the reference's bases; `^` marks deleted ones."""
        cdef const uint8_t* text = find_tag(read, "MD")
        cdef int64_t position = read.start, run = 0
        if text == NULL or text[0] != c"Z":
            return
        text += 1
        while text[0] and position + run < end:
            if c"0" <= text[0] <= c"9":
                run = 10 * run + (text[0] - c"0")
            elif text[0] != c"^":
                if position + run >= start:
                    self.piles[position + run - self.origin].reference = codes[text[0]]
                position += run + 1
                run = 0
            text += 1

    cdef inline void pile(self, const Read* read, int64_t shift, int64_t start, int64_t end) noexcept nogil:
        """Two bases at a time, as they share a byte. `shift` leads from a position to its place in the read."""
        cdef Pile* pile = self.piles + (start - self.origin)
        cdef const uint8_t* bases = read.bases  # local copies, which the compiler knows that counts do not overwrite
        cdef const uint8_t* qualities = read.qualities
        cdef int64_t at = start + shift, stop = end + shift
        cdef uint8_t both
        if at & 1 and at < stop:
            pile.bases[PLACE[base_at(read, at)]] += self.is_good[qualities[at]]
            pile += 1
            at += 1
        while at + 1 < stop:
            both = bases[at >> 1]
            pile[0].bases[PLACE[both >> 4]] += self.is_good[qualities[at]]
            pile[1].bases[PLACE[both & 15]] += self.is_good[qualities[at + 1]]
            pile += 2
            at += 2
        if at < stop:
            pile.bases[PLACE[base_at(read, at)]] += self.is_good[qualities[at]]

    cdef int judge_up_to(self, int64_t position) except -1 nogil:
        cdef int64_t done = min(position, self.reach) - self.origin
        cdef int64_t kept = self.reach - self.origin - done
        cdef int64_t at
        for at in range(done):
            self.judge(self.origin + at, &self.piles[at])
        if done:
            memmove(self.piles, self.piles + done, kept * sizeof(Pile))
            memset(self.piles + kept, 0, done * sizeof(Pile))
        self.origin = position
        self.reach = position + kept
        return 0

    cdef int make_room(self, int64_t span) except -1 nogil:
        cdef int64_t capacity = max(4 * span, 2048)
        cdef void* larger
        if 2 * span > self.capacity:
            larger = realloc(self.piles, capacity * sizeof(Pile))
            if larger == NULL:
                raise MemoryError
            self.piles = <Pile*>larger
            memset(self.piles + self.capacity, 0, (capacity - self.capacity) * sizeof(Pile))
            self.capacity = capacity
        return 0

    cdef inline int judge(self, int64_t position, Pile* pile) except -1 nogil:
        cdef uint32_t* reads = pile.bases
        cdef int64_t depth = <int64_t>reads[0] + reads[1] + reads[2] + reads[3] + reads[<int>SAME]
        cdef int major, reference
        if depth < MIN_DEPTH:
            return 0
        reference = self.reference[position - self.start] if self.has_reference else pile.reference
        if is_plain(reference):
            reads[PLACE[reference]] += reads[<int>SAME]
            self.knew_reference = True
        elif reads[<int>SAME]:
            return 0
        self.judged += 1
        major = commonest(reads, -1)
        if not reaches(reads[major], MIN_CLEAN_PERCENT, depth):
            return self.judge_mixed(position, reads, depth, major, reference)
        if not is_plain(reference) or reference == 1 << major:
            return 0
        self.unlike_reference += 1
        return self.keep(position, reference, 1 << major)

    cdef int judge_mixed(self, int64_t position, const uint32_t* reads, int64_t depth, int major,
                         int reference) except -1 nogil:
        """Keeps the position if it is heterozygous."""
        cdef int minor = commonest(reads, major)
        if reads[minor] < MIN_MINOR_READS or not reaches(reads[minor], MIN_MINOR_PERCENT, depth):
            return 0
        if not reaches(<int64_t>reads[major] + reads[minor], MIN_CLEAN_PERCENT, depth):
            return 0
        # The order of the alleles must not follow their counts, or the normal would seem imbalanced.
        cdef int first = 1 << min(major, minor)
        cdef int second = 1 << max(major, minor)
        if second == reference:
            return self.keep(position, second, first)
        return self.keep(position, first, second)

    cdef int keep(self, uint32_t position, int reference, int alternative) except -1 nogil:
        cdef uint8_t pair = reference << 4 | alternative
        append(&self.positions, <const uint8_t*>&position, 4)
        return append(&self.alleles, &pair, 1)
