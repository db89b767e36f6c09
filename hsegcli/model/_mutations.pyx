"""The urns of the mutations' term, for many hypotheses at once. `mutations.py` gives the formula and the inputs."""

from libc.math cimport log
from libc.stdint cimport int32_t

from hsegcli._vectors cimport dot, interpolate

import numpy as np

cdef enum:
    URNS = 48  # one for each fraction that the mutations' clone may have, and a last one without a clone
    KINDS = 8  # in the order of `Kind`; those before FALSE have peaks
    FALSE = 4
    TAIL = 5
    OTHER_CLONE = 6
    CLONE = 7


cdef struct Urns:
    float belief[URNS]
    float shares[KINDS][URNS]
    float size[URNS]


cdef void empty(Urns* urns, const float* counts, const float* belief) noexcept nogil:
    cdef Py_ssize_t k, u
    for u in range(URNS):
        urns.belief[u] = belief[u]
        urns.size[u] = 0
        for k in range(KINDS):
            urns.shares[k][u] = 0 if k == CLONE and u == URNS - 1 else counts[k]
            urns.size[u] += urns.shares[k][u]
        for k in range(KINDS):
            urns.shares[k][u] /= urns.size[u]


cdef float predict(Urns* urns, const float* by_kind, const float* in_clone, float weight) noexcept nogil:
    """The density of one call, which is then added to each urn.

    With the call's density dₖ in each kind, an urn's is d = Σₖ shareₖ dₖ. Each share then moves towards its posterior,
    shareₖ dₖ / d, by the step weight / size.
    """
    cdef float density[URNS]
    cdef float kept[URNS]
    cdef float gained[URNS]
    cdef float one = 1, least = 1e-12  # as literals they would be doubles, and make the loops twice as long
    cdef float mean, value, belief, step
    cdef Py_ssize_t k, u
    for u in range(URNS):
        density[u] = urns.shares[CLONE][u] * in_clone[u]
    for k in range(CLONE):
        value = by_kind[k]
        for u in range(URNS):
            density[u] += urns.shares[k][u] * value
    mean = dot(urns.belief, density, URNS)
    for u in range(URNS):
        belief = urns.belief[u] * (one - weight + weight / mean * density[u])
        urns.belief[u] = belief if belief > least else least
        urns.size[u] += weight
        step = weight / urns.size[u]
        kept[u] = one - step
        gained[u] = step / density[u]
        urns.shares[CLONE][u] *= kept[u] + gained[u] * in_clone[u]
    for k in range(CLONE):
        value = by_kind[k]
        for u in range(URNS):
            urns.shares[k][u] *= kept[u] + gained[u] * value
    return mean


def run_urns(calls, peaks, const float[:, :, ::1] places, const float[::1] clone_roots,
             const float[:, ::1] fractions, const float[:, ::1] beliefs):
    """Hypotheses by calls: the weighted log density. Also the last hypothesis's beliefs, and its kinds by urns."""
    cdef const float[:, ::1] likelihood = calls.likelihood, tail = calls.tail
    cdef const float[::1] false = calls.false, counts = calls.counts
    cdef const int32_t[::1] segment = calls.segment, kinds = peaks.kinds
    cdef const float[:, :, ::1] shares = peaks.shares
    cdef float weight = calls.weight
    check(calls, peaks, places, clone_roots, fractions, beliefs)
    gains = np.zeros((places.shape[0], segment.shape[0]), np.float32)
    cdef float[:, ::1] out = gains
    cdef Urns urns
    cdef float by_kind[KINDS]
    cdef float in_clone[URNS]
    cdef const float* row
    cdef Py_ssize_t h, i, s, p, u
    in_clone[URNS - 1] = 0
    with nogil:
        for h in range(places.shape[0]):
            empty(&urns, &counts[0], &beliefs[h, 0])
            for i in range(segment.shape[0]):
                s = segment[i]
                row = &likelihood[i, 0]
                for p in range(FALSE):
                    by_kind[p] = 0
                for p in range(kinds.shape[0]):
                    if shares[h, s, p] > 0:
                        by_kind[kinds[p]] += shares[h, s, p] * interpolate(row, places[h, s, p])
                for u in range(URNS - 1):
                    in_clone[u] = interpolate(row, places[h, s, 0] * clone_roots[u])
                by_kind[FALSE] = false[i]
                by_kind[TAIL] = interpolate(&tail[i, 0], places[h, s, 0])
                by_kind[OTHER_CLONE] = dot(&fractions[h, 0], in_clone, URNS - 1)
                out[h, i] = weight * log(predict(&urns, by_kind, in_clone, weight))
    last_beliefs = np.array(<float[:URNS]>urns.belief)
    last_shares = np.array(<float[:KINDS, :URNS]>&urns.shares[0][0])
    return gains, last_beliefs, last_shares


cdef check(calls, peaks, places, clone_roots, fractions, beliefs):
    rows, columns = calls.likelihood.shape
    hypotheses, segments, slots = np.shape(places)
    shapes = (
        (calls.tail, (rows, columns)), (calls.false, (rows,)), (calls.segment, (rows,)), (calls.counts, (KINDS,)),
        (peaks.shares, np.shape(places)), (peaks.kinds, (slots,)),
        (clone_roots, (URNS - 1,)), (fractions, (hypotheses, URNS - 1)), (beliefs, (hypotheses, URNS)),
    )
    limits = (places, columns - 1), (clone_roots, 1), (calls.segment, segments), (peaks.kinds, FALSE)
    if not hypotheses or not slots or any([np.shape(array) != shape for array, shape in shapes]):
        raise ValueError("the calls, the peaks and the urns do not match")
    for array, limit in limits:
        if not 0 <= np.min(array, initial=0) <= np.max(array, initial=0) < limit:
            raise ValueError("a place lies outside its table")
