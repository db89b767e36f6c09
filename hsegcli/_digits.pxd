"""Numbers as text, for the kernels that write rows. snprintf would be most of their time."""

from libc.stdint cimport int64_t

cdef enum:
    MOST_DIGITS = 19  # of an int64


cdef inline char* put_decimal(char* at, bint negative, int64_t digits, int decimals) noexcept nogil:
    """Writes digits / 10^decimals, and gives its end."""
    cdef char backwards[MOST_DIGITS]
    cdef int size = 0
    if negative:
        at[0] = c"-"
        at += 1
    while digits or size <= decimals:
        backwards[size] = c"0" + digits % 10
        digits //= 10
        size += 1
    while size:
        if size == decimals:
            at[0] = c"."
            at += 1
        size -= 1
        at[0] = backwards[size]
        at += 1
    return at
