# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
# distutils: extra_compile_args = -O3
"""Passes along the genome that numpy cannot make in one step."""

from libc.math cimport exp
from libc.stdint cimport int32_t, int64_t

import numpy as np


def sum_rows(const double[:, ::1] table, rows, edges):
    """Sums table[rows[k]] over each run of k between two edges."""
    if rows.min(initial=0) < 0 or rows.max(initial=-1) >= table.shape[0] or edges.min() < 0 or edges.max() > len(rows):
        raise ValueError("rows or edges are out of range")
    sums = np.zeros((len(edges) - 1, table.shape[1]))
    cdef double[:, ::1] out = sums
    cdef const int32_t[::1] row = rows
    cdef const int64_t[::1] edge = edges
    cdef const double* source
    cdef double* target
    cdef Py_ssize_t run, k, j, width = table.shape[1]
    with nogil:
        for run in range(out.shape[0]):
            target = &out[run, 0]
            for k in range(edge[run], edge[run + 1]):
                source = &table[row[k], 0]
                for j in range(width):
                    target[j] += source[j]
    return sums


def smooth(const float[::1] values, const float[::1] weights, double variance, double reach):
    """The posterior mean of a first-order autoregression seen through noise of variance 1 / weights (Kalman smoother)."""
    cdef Py_ssize_t k, n = values.shape[0]
    if weights.shape[0] != n:
        raise ValueError("values and weights differ in length")
    smoothed = np.empty(n, np.float32)
    cdef float[::1] mean = smoothed, back = np.empty(n, np.float32)
    cdef double keep = exp(-1 / reach), fresh = variance * (1 - keep * keep), level = 0, spread = variance, filtered
    with nogil:
        for k in range(n):
            filtered = spread / (1 + spread * weights[k])
            level += filtered * weights[k] * (values[k] - level)
            spread = keep * keep * filtered + fresh
            mean[k], back[k] = level, keep * filtered / spread
            level *= keep
        for k in range(n - 2, -1, -1):
            mean[k] += back[k] * (mean[k + 1] - keep * mean[k])
    return smoothed
