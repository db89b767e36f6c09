"""A shortcut for the commonest input: plain rows of a chromosome, numbers and names. Anything else is left to pyarrow.

It is twice as fast, and spares an exome's `call` the import of pyarrow, which together would add 14% to its time.
"""

from libc.math cimport NAN
from libc.stdint cimport int32_t, int64_t
from libc.stdlib cimport strtod, strtof
from libc.string cimport memcmp

import numpy as np

cdef enum:
    MAX_RUNS = 1024  # of one chromosome; a block with more is not sorted
    MAX_WHOLE = 2147483647
    MAX_DIGITS = 18  # that fit in 64 bits

cdef struct Labels:
    Py_ssize_t runs
    const char* texts[MAX_RUNS]
    Py_ssize_t sizes[MAX_RUNS]

cdef double POWERS[MAX_DIGITS + 1]
for exponent in range(MAX_DIGITS + 1):
    POWERS[exponent] = 10.0**exponent


cdef inline bint is_digit(char letter) noexcept nogil:
    return c"0" <= letter <= c"9"


cdef inline const char* read_whole(const char* start, int32_t* value) noexcept nogil:
    """The end of the number, or NULL if there is none that fits."""
    cdef const char* at = start
    cdef int64_t whole = 0
    cdef double real
    while is_digit(at[0]) and whole <= MAX_WHOLE:
        whole = 10 * whole + (at[0] - c"0")
        at += 1
    if at[0] == c"." or at[0] == c"e":  # R writes 1.54e+08
        real = strtod(start, <char**>&at)
        if real > MAX_WHOLE or real != <int64_t>real:
            return NULL
        if real < 1000 and at - start > 4 and (at - 4)[0] == c".":  # 1.000 may be a thousand
            return NULL
        whole = <int64_t>real
    value[0] = <int32_t>whole
    return at if at > start and whole <= MAX_WHOLE else NULL


cdef inline const char* skip_missing(const char* start) noexcept nogil:
    """The end of NA or NaN, given their N; or NULL."""
    if start[1] == c"A":
        return start + 2
    return start + 3 if start[1] == c"a" and start[2] == c"N" else NULL


cdef inline const char* read_real(const char* start, float* value) noexcept nogil:
    """The end of a decimal, NA or NaN; or NULL."""
    cdef bint negative = start[0] == c"-"
    cdef const char* at = start + negative
    cdef const char* point = NULL
    cdef int64_t digits = 0
    cdef int count = 0
    cdef Py_ssize_t decimals
    if start[0] == c"N":
        value[0] = NAN
        return skip_missing(start)
    while count < MAX_DIGITS and (is_digit(at[0]) or (at[0] == c"." and point == NULL)):
        if at[0] == c".":
            point = at
        else:
            digits = 10 * digits + (at[0] - c"0")
            count += 1
        at += 1
    if count == 0:
        return NULL
    if count == MAX_DIGITS or at[0] == c"e" or at[0] == c"E":
        value[0] = strtof(start, <char**>&at)
    else:
        decimals = at - point - 1 if point else 0
        value[0] = digits / POWERS[decimals] * (1 - 2 * negative)
    return at


cdef inline const char* skip_text(const char* at, char separator) noexcept nogil:
    while at[0] != separator and at[0] != c"\n" and at[0] != c"\r" and at[0] != c'"':
        at += 1
    return at


cdef inline const char* read_label(const char* start, char separator, Labels* labels, int32_t* run) noexcept nogil:
    """The end of the label, or NULL if it would start one run too many."""
    cdef const char* end = skip_text(start, separator)
    cdef Py_ssize_t size = end - start
    cdef Py_ssize_t last = labels.runs - 1
    if last < 0 or labels.sizes[last] != size or memcmp(labels.texts[last], start, size):
        if labels.runs == MAX_RUNS:
            return NULL
        labels.texts[labels.runs] = start
        labels.sizes[labels.runs] = size
        labels.runs += 1
    run[0] = labels.runs - 1
    return end


cdef inline const char* read_row(const char* block, const char* at, char separator, const unsigned char[::1] kinds,
                                 Labels* labels, int32_t* value, Py_ssize_t stride) noexcept nogil:
    """The start of the next row, or NULL if this one is not plain. Its values go `stride` apart."""
    cdef Py_ssize_t column
    for column in range(kinds.shape[0]):
        if column:
            if at[0] != separator:
                return NULL
            at += 1
        if kinds[column] == c"w":
            at = read_whole(at, value)
        elif kinds[column] == c"r":
            at = read_real(at, <float*>value)
        elif kinds[column] == c"l":
            at = read_label(at, separator, labels, value)
        elif kinds[column] == c"n":
            value[0] = at - block
            value += stride
            at = skip_text(at, separator)
            value[0] = at - block
        else:
            at = skip_text(at, separator)
            continue
        if at == NULL:
            return NULL
        value += stride
    if at[0] == c"\r":
        at += 1
    return at + 1 if at[0] == c"\n" else NULL


def scan(bytes block, char separator, const unsigned char[::1] kinds):
    """The values, and the text of each run of equal labels; or None. `kinds` has a letter for each column.

    A space gives nothing. The others give rows of the values, in order: `w` whole numbers, `r` the bits of float32s,
    `l` the label's run, and `n` two, for where in the block each name starts and ends. Only one column may be `l`.
    """
    if not block.endswith(b"\n"):  # which stops every loop
        return None
    letters = bytes(kinds)
    if not letters:
        raise ValueError("a row needs a column")
    wanted = len(letters) - letters.count(b" ") + letters.count(b"n")
    cdef Py_ssize_t most_rows = len(block) // len(letters) + 1  # a row has a byte after each field
    values = np.empty((wanted, most_rows), np.int32)
    cdef int32_t[:, ::1] out = values
    cdef const char* start = block
    cdef const char* end = start + len(block)
    cdef const char* at = start
    cdef Py_ssize_t rows = 0
    cdef Labels labels
    labels.runs = 0
    with nogil:
        while at != NULL and at < end:
            at = read_row(start, at, separator, kinds, &labels, &out[0, rows], most_rows)
            rows += 1
    if at == NULL:
        return None
    return values[:, :rows], [labels.texts[run][:labels.sizes[run]] for run in range(labels.runs)]
