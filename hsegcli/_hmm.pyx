"""Forward-backward, EM sums and Viterbi over arrays. Knows no biology; `model/chain.py` is its interface.

The emission of step k in state j is first[first_rows[k], j] * second[second_rows[k], j], so that steps with equal
observations share a row. Transitions are a dense matrix (`move_rows` is None), or "stay, or redraw from `initial`":
state j redraws on entering step k with probability moves[move_rows[k], j], which costs O(J) a step.
"""

from libc.math cimport log
from libc.stdint cimport int32_t, uint8_t
from libc.string cimport memcpy, memset

from hsegcli._vectors cimport dot

import numpy as np

cdef enum:
    MAX_STATES = 256


cdef inline void scale(double* out, const double* a, double factor, Py_ssize_t n) noexcept nogil:
    cdef Py_ssize_t j
    for j in range(n):
        out[j] = a[j] * factor


cdef inline void multiply(double* out, const double* a, const double* b, Py_ssize_t n) noexcept nogil:
    cdef Py_ssize_t j
    for j in range(n):
        out[j] = a[j] * b[j]


cdef inline double largest(const double* a, Py_ssize_t n) noexcept nogil:
    # Four maxima, so that none waits for another.
    cdef double m0 = a[0], m1 = a[0], m2 = a[0], m3 = a[0]
    cdef Py_ssize_t j = 0
    while j + 4 <= n:
        m0 = max(m0, a[j])
        m1 = max(m1, a[j + 1])
        m2 = max(m2, a[j + 2])
        m3 = max(m3, a[j + 3])
        j += 4
    while j < n:
        m0 = max(m0, a[j])
        j += 1
    return max(max(m0, m1), max(m2, m3))


cdef inline Py_ssize_t find(const double* a, double value, Py_ssize_t n) noexcept nogil:
    cdef Py_ssize_t j = 0
    while j < n - 1 and a[j] != value:
        j += 1
    return j


cdef void fill_stays(uint8_t[::1] path, const int32_t[::1] since) noexcept nogil:
    """From the last step back: the state at step k has held from step since[k]."""
    cdef Py_ssize_t earlier, k = path.shape[0] - 1
    while k >= 0:
        for earlier in range(since[k], k):
            path[earlier] = path[k]
        k = since[k] - 1


cdef check_lookup(table, rows, Py_ssize_t steps, Py_ssize_t states):
    if table.shape[1] != states or len(rows) != steps or rows.min() < 0 or rows.max() >= len(table):
        raise ValueError("a table or its rows do not match the chain")


cdef class Kernel:
    cdef const double[:, ::1] first, second, moves, into
    cdef const int32_t[::1] first_rows, second_rows, move_rows
    cdef const double[::1] initial
    cdef Py_ssize_t steps, states
    cdef bint dense

    def __init__(self, first, first_rows, second, second_rows, initial, moves, move_rows):
        self.steps = len(first_rows)
        self.states = len(initial)
        self.dense = move_rows is None
        if self.steps == 0 or not 0 < self.states <= MAX_STATES:
            raise ValueError(f"a chain needs a step, and 1 to {MAX_STATES} states")
        check_lookup(first, first_rows, self.steps, self.states)
        check_lookup(second, second_rows, self.steps, self.states)
        if not self.dense:
            check_lookup(moves, move_rows, self.steps, self.states)
        elif moves.shape != (self.states, self.states):
            raise ValueError("the transition matrix does not match the states")
        self.first, self.first_rows, self.second, self.second_rows = first, first_rows, second, second_rows
        self.initial, self.moves, self.move_rows = initial, moves, move_rows
        self.into = np.ascontiguousarray(moves.T) if self.dense else moves

    cdef inline void emit(self, double* out, Py_ssize_t k) noexcept nogil:
        multiply(out, &self.first[self.first_rows[k], 0], &self.second[self.second_rows[k], 0], self.states)

    cdef double forward(self, double[:, ::1] alpha) noexcept nogil:
        """Fills alpha with P(state at k | observations to k), and returns the log-likelihood.

        An alpha of one row keeps only the latest step.
        """
        cdef double ahead[MAX_STATES]
        cdef double emission[MAX_STATES]
        cdef double loglik = 0, product = 1, total, redrawn
        cdef double* latest = &alpha[0, 0]
        cdef const double* redraw
        cdef const double* initial = &self.initial[0]
        cdef Py_ssize_t k, j, n = self.states
        memcpy(ahead, initial, n * sizeof(double))
        for k in range(self.steps):
            if k and self.dense:
                for j in range(n):
                    ahead[j] = dot(latest, &self.into[j, 0], n)
            elif k:
                redraw = &self.moves[self.move_rows[k], 0]
                redrawn = dot(latest, redraw, n)
                for j in range(n):
                    ahead[j] = latest[j] * (1 - redraw[j]) + redrawn * initial[j]
            self.emit(emission, k)
            total = dot(ahead, emission, n)
            multiply(ahead, ahead, emission, n)
            latest = &alpha[k if alpha.shape[0] > 1 else 0, 0]
            scale(latest, ahead, 1 / total, n)
            product *= total
            if not 1e-30 < product < 1e30:  # a logarithm at every step would be slow
                loglik += log(product)
                product = 1
        return loglik + log(product)

    cdef void backward(self, double[:, ::1] alpha, double[:, ::1] pairs) noexcept nogil:
        """Turns alpha into posteriors. For a dense chain, pairs gains the expected moves divided by the matrix."""
        cdef double beta[MAX_STATES]
        cdef double later[MAX_STATES]
        cdef double redrawn, share, weight
        cdef const double* redraw
        cdef double* here
        cdef double* row
        cdef Py_ssize_t k, i, j, n = self.states
        for j in range(n):
            beta[j] = 1
        for k in range(self.steps - 1, 0, -1):
            self.emit(later, k)
            multiply(later, later, beta, n)
            if self.dense:
                for i in range(n):
                    beta[i] = dot(&self.moves[i, 0], later, n)
            else:
                redraw = &self.moves[self.move_rows[k], 0]
                redrawn = dot(&self.initial[0], later, n)
                for j in range(n):
                    beta[j] = later[j] * (1 - redraw[j]) + redrawn * redraw[j]
            here = &alpha[k - 1, 0]
            share = 1 / dot(here, beta, n)
            if self.dense:
                for i in range(n):
                    row = &pairs[i, 0]
                    weight = here[i] * share
                    for j in range(n):
                        row[j] += weight * later[j]
            scale(beta, beta, share, n)
            multiply(here, here, beta, n)

    def loglik(self):
        cdef double[:, ::1] alpha = np.empty((1, self.states))
        cdef double loglik
        with nogil:
            loglik = self.forward(alpha)
        return loglik

    def forward_backward(self):
        """The log-likelihood, each step's posteriors, and for a dense chain the expected number of each move."""
        posteriors = np.empty((self.steps, self.states))
        pairs = np.zeros((self.states, self.states))
        cdef double[:, ::1] alpha = posteriors, sums = pairs
        cdef double loglik
        with nogil:
            loglik = self.forward(alpha)
            self.backward(alpha, sums)
        moves = pairs * self.moves if self.dense else None
        return loglik, posteriors, moves

    cdef void dense_path(self, uint8_t[::1] path, uint8_t[:, ::1] origin) noexcept nogil:
        cdef double score[MAX_STATES]
        cdef double ahead[MAX_STATES]
        cdef double ways[MAX_STATES]
        cdef Py_ssize_t k, j, n = self.states
        memcpy(ahead, &self.initial[0], n * sizeof(double))
        for k in range(self.steps):
            if k:
                for j in range(n):
                    multiply(ways, score, &self.into[j, 0], n)
                    ahead[j] = largest(ways, n)
                    origin[k, j] = find(ways, ahead[j], n)
            self.emit(score, k)
            multiply(score, score, ahead, n)
            scale(score, score, 1 / largest(score, n), n)
        path[self.steps - 1] = find(score, largest(score, n), n)
        for k in range(self.steps - 1, 0, -1):
            path[k - 1] = origin[k, path[k]]

    cdef void redraw_path(self, uint8_t[::1] path, int32_t[::1] since) noexcept nogil:
        """All states redraw from the same best one, so a step need keep only that state, and when it was entered."""
        cdef double score[MAX_STATES]
        cdef double ways[MAX_STATES]
        cdef double entered[MAX_STATES]
        cdef double top, stay, jump, jumped, step, unit
        cdef const double* initial = &self.initial[0]
        cdef const double* first
        cdef const double* second
        cdef Py_ssize_t k, j, source = 0, n = self.states
        self.emit(score, 0)
        multiply(score, score, initial, n)
        memset(entered, 0, n * sizeof(double))
        for k in range(1, self.steps):
            multiply(ways, score, &self.moves[self.move_rows[k], 0], n)
            top = largest(ways, n)
            unit = 1 / dot(score, initial, n)  # any scale will do, and a sum is quicker than a maximum
            step = k
            if ways[source] != top:
                source = find(ways, top, n)
            path[k - 1] = source
            since[k - 1] = <int32_t>entered[source]
            first = &self.first[self.first_rows[k], 0]
            second = &self.second[self.second_rows[k], 0]
            for j in range(n):
                stay = score[j] - ways[j] + ways[j] * initial[j]
                jump = top * initial[j]
                jumped = jump > stay
                entered[j] += jumped * (step - entered[j])  # an `if` would keep the loop from being vectorised
                score[j] = max(stay, jump) * unit * first[j] * second[j]
        k = self.steps - 1
        source = find(score, largest(score, n), n)
        path[k] = source
        since[k] = <int32_t>entered[source]
        fill_stays(path, since)

    def viterbi(self):
        """The most probable path."""
        path = np.empty(self.steps, np.uint8)
        cdef uint8_t[::1] states = path
        cdef uint8_t[:, ::1] origin
        cdef int32_t[::1] since
        if self.dense:
            origin = np.empty((self.steps, self.states), np.uint8)
            with nogil:
                self.dense_path(states, origin)
        else:
            since = np.empty(self.steps, np.int32)
            with nogil:
                self.redraw_path(states, since)
        return path
