"""Columns to tab-separated rows: millions of them, for the tracks and the logR table."""

from libc.math cimport fabs
from libc.stdint cimport int32_t, int64_t, uint8_t
from libc.stdio cimport snprintf
from libc.string cimport memcpy

from hsegcli._digits cimport put_decimal

import numpy as np

cdef enum:
    WIDEST = 24  # of a number and its tab
    MAX_DECIMALS = 12

cpdef enum:  # kinds of column
    WHOLE = -1
    REAL = -2


cdef inline char* put_real(char* at, float value) noexcept nogil:
    """The fewest decimals that read back as `value`, with a margin for the rounding of this test itself."""
    cdef float size = fabs(value)
    cdef double scale = 1, back
    cdef int64_t digits
    cdef int decimals
    if value != value:
        memcpy(at, b"NA", 2)
        return at + 2
    if size < 1e6:
        for decimals in range(MAX_DECIMALS + 1):
            digits = <int64_t>(size * scale + 0.5)
            back = digits / scale
            if <float>(back * (1 - 1e-15)) == size and <float>(back * (1 + 1e-15)) == size:
                return put_decimal(at, value < 0, digits, decimals)
            scale *= 10
    return at + snprintf(at, WIDEST, b"%.9g", <double>value)


cdef Py_ssize_t most_bytes(const int32_t[:, ::1] cells, const int32_t[::1] kinds, const int64_t[::1] offsets) except -1:
    """That the rows can take. Checks that each code has a text."""
    cdef Py_ssize_t row, column, text, size = 0
    if kinds.shape[0] != cells.shape[0]:
        raise ValueError("each column needs a kind")
    for column in range(cells.shape[0]):
        if kinds[column] == WHOLE or kinds[column] == REAL:
            size += WIDEST * cells.shape[1]
            continue
        for row in range(cells.shape[1]):
            text = <Py_ssize_t>kinds[column] + cells[column, row]
            if not 0 <= text < offsets.shape[0] - 1:
                raise ValueError("a code has no text")
            size += offsets[text + 1] - offsets[text] + 1
    return size


def join(const int32_t[:, ::1] cells, const int32_t[::1] kinds, list texts):
    """`cells` is columns by rows. A kind is WHOLE, REAL (a float32's bits), or where the codes start in `texts`."""
    cdef Py_ssize_t columns = cells.shape[0], rows = cells.shape[1]
    cdef Py_ssize_t row, column, text, size
    cdef const int64_t[::1] offsets = np.cumsum([0, *map(len, texts)], dtype=np.int64)
    cdef bytes joined = b"".join(texts)
    cdef const char* letters = joined
    cdef int32_t cell
    cdef float value
    cdef uint8_t[::1] buffer = np.empty(most_bytes(cells, kinds, offsets) + 1, np.uint8)
    cdef char* start = <char*>&buffer[0]
    cdef char* at = start
    with nogil:
        for row in range(rows):
            for column in range(columns):
                cell = cells[column, row]
                if kinds[column] == WHOLE:
                    at = put_decimal(at, cell < 0, -<int64_t>cell if cell < 0 else cell, 0)
                elif kinds[column] == REAL:
                    memcpy(&value, &cell, 4)
                    at = put_real(at, value)
                else:
                    text = <Py_ssize_t>kinds[column] + cell
                    size = offsets[text + 1] - offsets[text]
                    memcpy(at, letters + offsets[text], size)
                    at += size
                at[0] = c"\n" if column == columns - 1 else c"\t"
                at += 1
    return start[:at - start]
