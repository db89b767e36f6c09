# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
# distutils: extra_compile_args = -O3
"""A shortcut for the commonest input: plain rows of a chromosome and whole numbers. Anything else is left to pyarrow.

It exists so that an exome's `call` need not import pyarrow, which would add a tenth to its time.
"""

from libc.stdint cimport int32_t, int64_t
from libc.stdlib cimport strtod
from libc.string cimport memcmp

import numpy as np

cdef enum:
    MAX_RUNS = 1024  # of one chromosome; a block with more is not sorted
    MAX_WHOLE = 2147483647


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
        whole = <int64_t>real
    value[0] = <int32_t>whole
    return at if at > start and whole <= MAX_WHOLE else NULL


def scan(bytes block, char separator, const int32_t[::1] slots, Py_ssize_t label):
    """The numbers, and the text of each run of equal labels; or None.

    Column i goes to row `slots[i]` of the numbers, or nowhere if that is -1. Column `label` gives its run's number.
    """
    cdef Py_ssize_t width = slots.shape[0], wanted = np.max(slots) + 1, rows = 0, runs = 0, column
    if not block.endswith(b"\n"):  # which stops every loop below
        return None
    numbers = np.empty((wanted, len(block) // width + 1), np.int32)  # a row has a byte after each field
    cdef int32_t[:, ::1] out = numbers
    cdef const char* texts[MAX_RUNS]
    cdef Py_ssize_t sizes[MAX_RUNS]
    cdef const char* at = block
    cdef const char* end = at + len(block)
    cdef const char* start
    with nogil:
        while at != NULL and at < end:
            for column in range(width):
                start = at
                if slots[column] >= 0 and column != label:
                    at = read_whole(start, &out[slots[column], rows])
                    if at == NULL:
                        break
                else:
                    while at[0] != separator and at[0] != c"\n" and at[0] != c"\r" and at[0] != c'"':
                        at += 1
                if column == label:
                    if runs == 0 or sizes[runs - 1] != at - start or memcmp(texts[runs - 1], start, at - start):
                        if runs == MAX_RUNS:
                            at = NULL
                            break
                        texts[runs], sizes[runs] = start, at - start
                        runs += 1
                    out[slots[column], rows] = runs - 1
                if column == width - 1 and at[0] == c"\r":
                    at += 1
                if at[0] != (c"\n" if column == width - 1 else separator):
                    at = NULL
                    break
                at += 1
            rows += 1
    if at == NULL:
        return None
    return numbers[:, :rows], [texts[run][:sizes[run]] for run in range(runs)]
