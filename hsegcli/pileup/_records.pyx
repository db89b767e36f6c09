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
    cdef Py_ssize_t needed = target.size + size
    cdef void* larger
    if size == 0:
        return 0
    if needed > target.capacity:
        larger = realloc(target.data, 2 * needed)
        if larger == NULL:
            raise MemoryError
        target.data = <uint8_t*>larger
        target.capacity = 2 * needed
    memcpy(target.data + target.size, data, size)
    target.size = needed
    return 0


cdef inline int scalar_size(uint8_t kind) noexcept nogil:
    """The bytes of a tag's value of this type; 0 if it is no single number or letter."""
    if kind in b"AcC":
        return 1
    if kind in b"sS":
        return 2
    if kind in b"iIf":
        return 4
    return 8 if kind == c"d" else 0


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
        tag = tag + 3 + size
        left = left - 3 - size
    return NULL


cdef void use_long_cigar(Read* read) noexcept nogil:
    """A CIGAR of more than 65,535 operations stands in the CG tag, behind one that clips the whole read."""
    cdef const uint8_t* tag = find_tag(read, "CG")
    if tag != NULL and tag[0] == c"B" and tag[1] in b"iI":
        read.cigar = tag + 6
        read.operations = word(tag + 2)


cdef inline int measure(Read* read) except -1 nogil:
    """Finds where the read ends."""
    cdef int64_t query = 0, span = 0
    cdef Step step
    cdef Py_ssize_t index
    for index in range(read.operations):
        step = cigar_step(read, index)
        if step.operation > LAST_OPERATION:
            raise Damaged("a CIGAR has an unknown operation")
        query += step.size * step.takes_query
        span += step.size * step.takes_reference
    if query != read.length and read.length and read.operations:
        raise Damaged("a read's CIGAR and bases differ in length")
    read.end = read.start + span
    return 0


cdef inline int decode(const uint8_t* record, int64_t size, int contigs, Read* read) except -1 nogil:
    cdef int64_t length = word(record + 16)
    read.contig = <int32_t>word(record)
    read.start = <int32_t>word(record + 4)
    read.name_size = record[8]
    read.map_quality = record[9]
    read.operations = word(record + 12) & 0xFFFF
    read.flag = word(record + 12) >> 16
    read.mate_contig = <int32_t>word(record + 20)
    read.mate_start = <int32_t>word(record + 24)
    if read.name_size == 0 or FIXED + read.name_size + 4 * read.operations + (length + 1) // 2 + length > size:
        raise Damaged("a read's fields do not fit its record")
    if not -1 <= read.contig < contigs or read.start < -1:
        raise Damaged("a read lies on no contig of the header")
    read.length = length
    read.end = read.start
    read.record = record - 4
    read.name = record + FIXED
    read.cigar = read.name + read.name_size
    read.bases = read.cigar + 4 * read.operations
    read.qualities = read.bases + (length + 1) // 2
    read.record_end = record + size
    if read.flag & UNMAPPED or read.start < 0:
        return 0
    if read.operations == 2 and word(read.cigar) == length << 4 | SOFT_CLIP:
        use_long_cigar(read)
    return measure(read)


cdef inline uint64_t place_of(uint32_t contig, int64_t position) noexcept nogil:
    """One number that sorts as the pair does, for positions from -1."""
    return <uint64_t>contig << 32 | <uint64_t>(position + 1)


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
        cdef uint64_t place, stop = place_of(contig, sink.end)
        while self.waiting.size - self.offset >= 4:
            record = self.waiting.data + self.offset
            size = word(record)
            if not FIXED < size <= MAX_RECORD:
                raise Damaged("a record's size is impossible, or above the limit of 256 MB")
            if 4 + size > self.waiting.size - self.offset:
                break
            decode(record + 4, size, self.contigs, &read)
            # Unplaced reads, on contig -1, come last and in any order.
            place = place_of(read.contig, read.start if read.contig >= 0 else -1)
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
