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
        if real < 1000 and at - start > 4 and at[-4] == c".":  # 1.000 may be a thousand
            return NULL
        whole = <int64_t>real
    value[0] = <int32_t>whole
    return at if at > start and whole <= MAX_WHOLE else NULL


cdef inline const char* read_real(const char* start, float* value) noexcept nogil:
    """The same for a decimal, NA or NaN."""
    cdef bint negative = start[0] == c"-"
    cdef const char* at = start + negative
    cdef const char* point = NULL
    cdef int64_t digits = 0
    cdef int count = 0
    if start[0] == c"N":
        value[0] = NAN
        return start + 2 if start[1] == c"A" else start + 3 if start[1] == c"a" and start[2] == c"N" else NULL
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
        value[0] = digits / POWERS[at - point - 1 if point else 0] * (1 - 2 * negative)
    return at


cdef inline const char* skip_text(const char* at, char separator) noexcept nogil:
    while at[0] != separator and at[0] != c"\n" and at[0] != c"\r" and at[0] != c'"':
        at += 1
    return at


def scan(bytes block, char separator, const unsigned char[::1] kinds):
    """The values, and the text of each run of equal labels; or None. `kinds` has a letter for each column.

    A space gives nothing. The others give rows of the values, in order: `w` whole numbers, `r` the bits of float32s,
    `l` the label's run, and `n` two, for where in the block each name starts and ends. Only one column may be `l`.
    """
    cdef Py_ssize_t width = kinds.shape[0], rows = 0, runs = 0, column, slot
    if not block.endswith(b"\n"):  # which stops every loop below
        return None
    wanted = width - bytes(kinds).count(b" ") + bytes(kinds).count(b"n")
    values = np.empty((wanted, len(block) // width + 1), np.int32)  # a row has a byte after each field
    cdef int32_t[:, ::1] out = values
    cdef const char* texts[MAX_RUNS]
    cdef Py_ssize_t sizes[MAX_RUNS]
    cdef const char* first = block
    cdef const char* end = first + len(block)
    cdef const char* at = first
    cdef const char* start
    with nogil:
        while at != NULL and at < end:
            slot = 0
            for column in range(width):
                start = at
                if kinds[column] == c"w":
                    at = read_whole(start, &out[slot, rows])
                elif kinds[column] == c"r":
                    at = read_real(start, <float*>&out[slot, rows])
                else:
                    at = skip_text(start, separator)
                if kinds[column] == c"n":
                    out[slot, rows], out[slot + 1, rows] = start - first, at - first
                    slot += 1
                elif kinds[column] == c"l":
                    if runs == 0 or sizes[runs - 1] != at - start or memcmp(texts[runs - 1], start, at - start):
                        if runs == MAX_RUNS:
                            at = NULL
                            break
                        texts[runs], sizes[runs] = start, at - start
                        runs += 1
                    out[slot, rows] = runs - 1
                slot += kinds[column] != c" "
                if at != NULL and column == width - 1 and at[0] == c"\r":
                    at += 1
                if at == NULL or at[0] != (c"\n" if column == width - 1 else separator):
                    at = NULL
                    break
                at += 1
            rows += 1
    if at == NULL:
        return None
    return values[:, :rows], [texts[run][:sizes[run]] for run in range(runs)]
