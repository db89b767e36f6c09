"""Splits inflated BAM into records, checks each, and hands the reads of one window after another to a `Sink`.

This is the only code that trusts nothing: a sink may rely on a read's CIGAR fitting its bases.
"""

from libc.stdlib cimport free, realloc
from libc.string cimport memchr, memmove

cdef enum:
    FIXED = 32  # bytes of a record between its size and its name
    MAX_RECORD = 256 << 20
    SOFT_CLIP = 4
    LAST_OPERATION = 8


class Damaged(Exception):
    """Bytes that are not what the format says. The reader of the file adds its name and the remedy."""


class Unsorted(Exception):
    """Its arguments are the contig's number and the start of the first read that is out of order."""


cdef class Sink:
    """Takes the mapped reads of a window, in order. Reads that end before `wanted` are no longer of use to it."""

    def __init__(self, settings, int64_t start, int64_t end):
        self.wanted, self.end = start, end
        self.min_map_quality = max(settings.min_map_quality, 1)
        self.min_base_quality = max(settings.min_base_quality, 1)
        self.count_orphans = settings.count_orphans

    cdef int add(self, const Read* read) except -1 nogil:
        return 0

    def finish(self):
        """After the window's last read."""


cdef int append(Bytes* target, const uint8_t* data, Py_ssize_t size) except -1 nogil:
    cdef void* larger
    if size == 0:
        return 0
    if target.size + size > target.capacity:
        larger = realloc(target.data, 2 * (target.size + size))
        if larger == NULL:
            raise MemoryError
        target.data, target.capacity = <uint8_t*>larger, 2 * (target.size + size)
    memcpy(target.data + target.size, data, size)
    target.size += size
    return 0


cdef inline int scalar_size(uint8_t kind) noexcept nogil:
    return 1 if kind in b"AcC" else 2 if kind in b"sS" else 4 if kind in b"iIf" else 8 if kind == c"d" else 0


cdef const uint8_t* find_tag(const Read* read, const char* name) noexcept nogil:
    """The type and value of a tag, which lie whole in the record; NULL if it is missing or behind a broken one."""
    cdef const uint8_t* tag = read.qualities + read.length
    cdef const uint8_t* text_end
    cdef int64_t size, left = read.record_end - tag
    while left > 3:
        size = scalar_size(tag[2])
        if tag[2] in b"ZH":
            text_end = <const uint8_t*>memchr(tag + 3, 0, left - 3)
            size = text_end - tag - 2 if text_end != NULL else 0
        elif tag[2] == c"B" and left >= 8 and scalar_size(tag[3]):
            size = 5 + <int64_t>word(tag + 4) * scalar_size(tag[3])
        if size == 0 or size > left - 3:
            break
        if tag[0] == name[0] and tag[1] == name[1]:
            return tag + 2
        tag, left = tag + 3 + size, left - 3 - size
    return NULL


cdef void use_long_cigar(Read* read) noexcept nogil:
    """A CIGAR of more than 65,535 operations stands in the CG tag, behind one that clips the whole read."""
    cdef const uint8_t* tag = find_tag(read, "CG")
    if tag != NULL and tag[0] == c"B" and tag[1] in b"iI":
        read.cigar, read.operations = tag + 6, word(tag + 2)


cdef inline int measure(Read* read) except -1 nogil:
    cdef int64_t query = 0, span = 0
    cdef uint32_t step
    cdef Py_ssize_t index
    for index in range(read.operations):
        step = word(read.cigar + 4 * index)
        if step & 15 > LAST_OPERATION:
            raise Damaged("a CIGAR has an unknown operation")
        query += (step >> 4) * (TAKES_QUERY >> (step & 15) & 1)
        span += (step >> 4) * (TAKES_REFERENCE >> (step & 15) & 1)
    if query != read.length and read.length and read.operations:
        raise Damaged("a read's CIGAR and bases differ in length")
    read.end = read.start + span
    return 0


cdef inline int decode(const uint8_t* record, int64_t size, int contigs, Read* read) except -1 nogil:
    cdef int64_t length = word(record + 16)
    read.contig, read.start = <int32_t>word(record), <int32_t>word(record + 4)
    read.name_size, read.map_quality = record[8], record[9]
    read.operations, read.flag = word(record + 12) & 0xFFFF, word(record + 12) >> 16
    read.mate_contig, read.mate_start = <int32_t>word(record + 20), <int32_t>word(record + 24)
    if read.name_size == 0 or FIXED + read.name_size + 4 * read.operations + (length + 1) // 2 + length > size:
        raise Damaged("a read's fields do not fit its record")
    if not -1 <= read.contig < contigs or read.start < -1:
        raise Damaged("a read lies on no contig of the header")
    read.length, read.end = length, read.start
    read.record, read.name = record - 4, record + FIXED
    read.cigar = read.name + read.name_size
    read.bases = read.cigar + 4 * read.operations
    read.qualities, read.record_end = read.bases + (length + 1) // 2, record + size
    if read.flag & UNMAPPED or read.start < 0:
        return 0
    if read.operations == 2 and word(read.cigar) == length << 4 | SOFT_CLIP:
        use_long_cigar(read)
    return measure(read)


cdef class Parser:
    def __init__(self, int contigs):
        self.contigs = contigs

    def __dealloc__(self):
        free(self.waiting.data)
        free(self.carried.data)

    @property
    def unread(self):
        return self.waiting.size - self.offset

    def clear(self):
        """After a seek."""
        self.waiting.size = self.carried.size = self.offset = self.last = 0

    def feed(self, bytes data not None, Sink sink not None, uint32_t contig):
        """Goes on reading with `data` added. True once a read lies beyond the sink's window on `contig`."""
        cdef const uint8_t* start = data
        cdef Py_ssize_t size = len(data)
        cdef bint finished
        with nogil:
            self.queue(start, size)
            finished = self.scan(sink, contig)
        return finished

    cdef int queue(self, const uint8_t* data, Py_ssize_t size) except -1 nogil:
        if self.offset and size:
            self.waiting.size -= self.offset
            memmove(self.waiting.data, self.waiting.data + self.offset, self.waiting.size)
            self.offset = 0
        return append(&self.waiting, data, size)

    def rewind(self):
        """Between windows: puts back the reads that reach into the next one."""
        if self.carried.size:
            append(&self.carried, self.waiting.data + self.offset, self.waiting.size - self.offset)
            self.waiting, self.carried = self.carried, self.waiting
            self.carried.size = self.offset = self.last = 0

    cdef int scan(self, Sink sink, uint32_t contig) except -1 nogil:
        cdef Read read
        cdef const uint8_t* record
        cdef int64_t size
        cdef uint64_t place, stop = <uint64_t>contig << 32 | <uint64_t>(sink.end + 1)
        while self.waiting.size - self.offset >= 4:
            record = self.waiting.data + self.offset
            size = word(record)
            if not FIXED < size <= MAX_RECORD:
                raise Damaged("a record's size is impossible, or above the limit of 256 MB")
            if 4 + size > self.waiting.size - self.offset:
                break
            decode(record + 4, size, self.contigs, &read)
            # Unplaced reads, on contig -1, come last and in any order.
            place = <uint64_t><uint32_t>read.contig << 32 | <uint64_t>(read.start + 1 if read.contig >= 0 else 0)
            if place < self.last:
                raise Unsorted(read.contig, read.start)
            self.last = place
            if place >= stop:
                return True
            if <uint32_t>read.contig == contig and read.end > read.start:
                sink.add(&read)
                if read.end > sink.end:
                    append(&self.carried, record, 4 + size)
            self.offset += 4 + size
        return False
