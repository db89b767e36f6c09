"""Passes along the genome that numpy cannot make in one step."""

from cython cimport floating
from libc.math cimport INFINITY, exp
from libc.stdint cimport int32_t, int64_t
from libc.string cimport memmove

import numpy as np

ctypedef fused weight_type:
    float
    double

ctypedef fused count_or_real:
    int32_t
    int64_t
    float
    double


cdef const int64_t[::1] checked(edges, Py_ssize_t rows):
    if edges.min() < 0 or edges.max() > rows:
        raise ValueError("edges are out of range")
    return np.ascontiguousarray(edges, np.int64)


cdef inline double total(const count_or_real[:] values, Py_ssize_t start, Py_ssize_t end) noexcept nogil:
    cdef double so_far = 0
    cdef Py_ssize_t k
    for k in range(start, end):
        so_far += values[k]
    return so_far


def sum_rows(const double[:, ::1] table, rows, edges):
    """Sums table[rows[k]] over each run of k between two edges."""
    if rows.min(initial=0) < 0 or rows.max(initial=-1) >= table.shape[0]:
        raise ValueError("rows are out of range")
    sums = np.zeros((len(edges) - 1, table.shape[1]))
    cdef double[:, ::1] out = sums
    cdef const int32_t[::1] row = rows
    cdef const int64_t[::1] edge = checked(edges, len(rows))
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


def sum_runs(const floating[:] values, edges):
    """In double precision, without the copy of the values that np.add.reduceat would make for that."""
    cdef const int64_t[::1] edge = checked(edges, values.shape[0])
    sums = np.empty(len(edges) - 1)
    cdef double[::1] out = sums
    cdef Py_ssize_t run
    with nogil:
        for run in range(out.shape[0]):
            out[run] = total(values, edge[run], edge[run + 1])
    return sums


def weighted_sums(const floating[:] values, const weight_type[:] weights, edges):
    """Of each run: the sum of the weights, and that of the values times their weights."""
    cdef const int64_t[::1] edge = checked(edges, min(values.shape[0], weights.shape[0]))
    sums = np.empty((2, len(edges) - 1))
    cdef double[:, ::1] out = sums
    cdef double weight, moment
    cdef Py_ssize_t run, k
    with nogil:
        for run in range(out.shape[1]):
            weight = moment = 0
            for k in range(edge[run], edge[run + 1]):
                weight += weights[k]
                moment += values[k] * weights[k]
            out[0, run] = weight
            out[1, run] = moment
    return sums


def pooled_means(const count_or_real[:] values, edges):
    """The mean of each run in single precision, for runs that are nearly as many as the rows."""
    cdef const int64_t[::1] edge = checked(edges, values.shape[0])
    means = np.empty(len(edges) - 1, np.float32)
    cdef float[::1] out = means
    cdef Py_ssize_t run
    with nogil:
        for run in range(out.shape[0]):
            out[run] = <float>total(values, edge[run], edge[run + 1]) / <float>(edge[run + 1] - edge[run])
    return means


def walk_runs(const int32_t[:] rows, const int64_t[::1] edges):
    """For each of these rising rows, the last edge at or before it; or -1."""
    runs = np.empty(rows.shape[0], np.int64)
    cdef int64_t[::1] out = runs
    cdef Py_ssize_t k, passed = 0
    with nogil:
        for k in range(rows.shape[0]):
            while passed < edges.shape[0] and edges[passed] <= rows[k]:
                passed += 1
            out[k] = passed - 1
    return runs


def first_highest(const int32_t[:] scores, const int64_t[:] runs):
    """For each run of equal `runs`, its first row with the highest score."""
    if scores.shape[0] != runs.shape[0]:
        raise ValueError("scores and runs differ in length")
    rows = np.empty(runs.shape[0], np.int64)
    cdef int64_t[::1] best = rows
    cdef Py_ssize_t k, count = 0
    for k in range(runs.shape[0]):
        if k == 0 or runs[k] != runs[k - 1]:
            best[count] = k
            count += 1
        elif scores[k] > scores[best[count - 1]]:
            best[count - 1] = k
    return rows[:count]


cdef inline float highest_sum(const float* first, const float* second, Py_ssize_t n) noexcept nogil:
    cdef float even = -INFINITY, odd = first[n - 1] + second[n - 1]  # two, so that neither waits for the other
    cdef Py_ssize_t j
    for j in range(0, n - 1, 2):
        even = max(even, first[j] + second[j])
        odd = max(odd, first[j + 1] + second[j + 1])
    return max(even, odd)


def joint_peaks(const float[:, ::1] curves):
    """For each row but the last, the highest value of its sum with the next."""
    if curves.shape[1] == 0:
        raise ValueError("a curve needs a value")
    peaks = np.empty(curves.shape[0] - 1, np.float32)
    cdef float[::1] out = peaks
    cdef Py_ssize_t row
    for row in range(out.shape[0]):
        out[row] = highest_sum(&curves[row, 0], &curves[row + 1, 0], curves.shape[1])
    return peaks


def join_curves(float[:, ::1] curves, const unsigned char[::1] kept):
    """Adds each row that is not kept to the one before, whose peak becomes 0. Gives the rows left, in place."""
    if curves.shape[0] == 0 or curves.shape[1] == 0:
        raise ValueError("give a curve with a value")
    if kept.shape[0] != curves.shape[0] or not kept[0]:
        raise ValueError("each row needs its mark, and the first must be kept")
    cdef Py_ssize_t row, j, count = 0, width = curves.shape[1]
    cdef float* source
    cdef float* target = NULL
    cdef float peak
    for row in range(curves.shape[0]):
        source = &curves[row, 0]
        if kept[row]:
            target = &curves[count, 0]
            memmove(target, source, width * sizeof(float))
            count += 1
        else:
            peak = highest_sum(target, source, width)
            for j in range(width):
                target[j] = target[j] + source[j] - peak
    return np.asarray(curves[:count])


def smooth(const float[::1] values, const float[::1] weights, float white, double variance, double reach):
    """The posterior mean of a first-order autoregression seen through noise of variance white / weights.

    The hidden xₖ = keep · xₖ₋₁ + an innovation of variance `fresh`, where keep = exp(-1 / reach). A Kalman filter
    runs forward, with `level` and `spread` as the mean and variance of the next x. Rauch's smoother then runs back.
    """
    cdef Py_ssize_t k, n = values.shape[0]
    if weights.shape[0] != n:
        raise ValueError("values and weights differ in length")
    smoothed = np.empty(n, np.float32)
    cdef float[::1] mean = smoothed, back = np.empty(n, np.float32)
    cdef double keep = exp(-1 / reach)
    cdef double fresh = variance * (1 - keep * keep)
    cdef double level = 0
    cdef double spread = variance
    cdef double filtered
    cdef float weight
    with nogil:
        for k in range(n):
            weight = weights[k] / white
            filtered = spread / (1 + spread * weight)
            level += filtered * weight * (values[k] - level)
            spread = keep * keep * filtered + fresh
            mean[k] = level
            back[k] = keep * filtered / spread
            level *= keep
        for k in range(n - 2, -1, -1):
            mean[k] += back[k] * (mean[k + 1] - keep * mean[k])
    return smoothed
