"""Inner loops that several kernels share."""

from cython cimport floating


cdef inline floating dot(const floating* a, const floating* b, Py_ssize_t n) noexcept nogil:
    # Four sums in a fixed order: the compiler may vectorise them, and the result is the same on every run.
    cdef floating s0 = 0, s1 = 0, s2 = 0, s3 = 0
    cdef Py_ssize_t j = 0
    while j + 4 <= n:
        s0 += a[j] * b[j]
        s1 += a[j + 1] * b[j + 1]
        s2 += a[j + 2] * b[j + 2]
        s3 += a[j + 3] * b[j + 3]
        j += 4
    while j < n:
        s0 += a[j] * b[j]
        j += 1
    return (s0 + s2) + (s1 + s3)


cdef inline float interpolate(const float* row, float place) noexcept nogil:
    """The row at a fractional column, which must be from 0 and below the last."""
    cdef int below = <int>place
    return row[below] + (place - below) * (row[below + 1] - row[below])
