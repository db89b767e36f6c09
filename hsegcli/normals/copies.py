"""The copies that a healthy person was born with, from depth against a panel."""

from functools import cache

import numpy as np

from hsegcli.data import Floats, Ints
from hsegcli.model.chain import Chain, Emission, Redraw, student_t
from hsegcli.normals.panel import Kind

# The states of the chain. The last three are two copies too: whole genes drift, by less than a copy.
TOTALS = np.array([0, 1, 2, 3, 4, 2, 2, 2], np.int8)
_DEPTHS = np.array([-3, -1, 0, 0.585, 1, -0.5, -0.25, 0.25], np.float32)
_PRIOR = np.array([0.01, 0.02, 0.9, 0.02, 0.005, 0.005, 0.02, 0.02])
COMPRESSION = {"sequencing": 1.0, "array": 0.55}  # of logR
CHANGE = 2e-3  # the chance at each target that the state is drawn anew
LEVEL_ERROR = 0.15  # of a state's level, for each unit that it lies from two copies
FREEDOM = 7  # of the t that a target's logR follows
STEP, CELLS = 0.04, 113  # of logR, from the lowest state up
LEAST_VARIANCE, CLASSES = 0.04**2, 12  # each class has twice the variance of the one before


def logr_of(totals: Ints, kind: Kind) -> Floats:
    return (_DEPTHS * np.float32(COMPRESSION[kind]))[totals]


def inherited_copies(logr: Floats, variance: Floats, kind: Kind) -> Ints:
    """The total at each of some consecutive targets, on the most probable path. logR is 0 at two copies."""
    scale = np.float32(1 / COMPRESSION[kind])
    cell = ((logr * scale - _DEPTHS[0]) / np.float32(STEP) + np.float32(0.5)).clip(0, CELLS - 1).astype(np.int32)
    noise_class = (np.log2(variance * (scale**2 / np.float32(LEAST_VARIANCE))) + 0.5).clip(0, CLASSES - 1)
    depth = _emission()._replace(rows=cell * CLASSES + noise_class.astype(np.int32))
    first_row = np.zeros(len(logr), np.int32)
    nothing = Emission.from_log(np.zeros((1, len(TOTALS))), first_row)
    path = Chain(depth, nothing, _PRIOR, Redraw(np.full((1, len(TOTALS)), CHANGE), first_row)).best_path()
    return TOTALS[path]


@cache
def _emission() -> Emission:
    logr = np.repeat(_DEPTHS[0] + STEP * np.arange(CELLS), CLASSES)[:, None]
    variance = np.tile(LEAST_VARIANCE * np.exp2(np.arange(CLASSES)), CELLS)[:, None] + (LEVEL_ERROR * _DEPTHS) ** 2
    return Emission.from_log(student_t((logr - _DEPTHS) ** 2, variance, FREEDOM))
