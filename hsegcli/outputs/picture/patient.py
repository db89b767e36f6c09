"""PATIENT.joint.png: the tumours' haplotypes, aligned under what they share and beside their tree.

Each tumour takes one unit of the y axis, downwards from 0 and in the order of the tree's leaves.
"""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from msgspec.structs import astuple

from hsegcli.data import Floats
from hsegcli.outputs.picture.along import MAJOR, MINOR, PALE, Genome, draw_key, top_of_scale
from hsegcli.outputs.picture.canvas import drawing
from hsegcli.outputs.picture.heading import draw_heading, printable
from hsegcli.outputs.sharing import SHARING, Limb, caption, lay_out_tree, state_patient
from hsegcli.outputs.verdict import VERDICTS
from hsegcli.results.patient import Patient, PatientSample
from hsegcli.results.profile import Summary

_WIDTH, _HEADING, _FOOT = 13, 1.0, 0.7  # inches
_ROWS, _LEAST_ROW, _MOST_ROW = 5.0, 0.75, 1.5  # inches: of all the tumours if they fit, and of one
_STRIP = 0.2  # inches
_ZERO, _SCALE = 0.9, 0.58  # of a row: where 0 copies stand, and how far above it the top of the scale is


def write_patient_picture(patient: Patient, summaries: list[Summary], path: Path) -> None:
    count = len(patient.tumours)
    row = float(np.clip(_ROWS / max(count, 1), _LEAST_ROW, _MOST_ROW))
    verdict = state_patient(patient, summaries)
    height = _HEADING + 0.2 * min(len(verdict.reasons) - 1, 6) + (count * row + _STRIP + _FOOT) * bool(patient.segments)
    with drawing(path, (_WIDTH, height), layout=None) as figure:
        top = draw_heading(figure, f"Patient {patient.patient}", verdict)
        if not patient.segments:
            return
        bottom = _FOOT / height
        left = 0.2 if count > 1 else 0.052
        limits = (count, -_STRIP / row)
        axes = figure.add_axes((left, bottom, 0.985 - left, top - bottom), xlim=(0, 1), ylim=limits)
        limbs = lay_out_tree(patient.tree)
        _draw_aligned(axes, patient, {limb.sample: limb.row for limb in limbs})
        key = [
            ("copies of haplotype A", MAJOR),
            ("of B", MINOR),
            ("pale: in a subclone", ("#555555", PALE)),
            *SHARING.values(),
        ]
        draw_key(axes, key, 0.18 / height, 0.08 / height)
        if count > 1:
            _draw_tree(figure.add_axes((0.02, bottom, 0.155, top - bottom), ylim=limits), limbs)


def _draw_aligned(axes: Axes, patient: Patient, rows: dict[str | None, float]) -> None:
    segments = patient.segments
    genome = Genome({segment.chrom: segment.end for segment in segments}, segments)
    genome.shade(axes)
    genome.draw_names(axes)
    colors = [SHARING[segment.event].color for segment in segments]
    genome.draw_levels(axes, np.full(len(segments), axes.get_ylim()[1] / 2), colors, 10)
    missing = np.nan, np.nan, np.nan
    copies = np.array([[astuple(own) if own else missing for own in segment.copies] for segment in segments], float)
    top = top_of_scale(np.nan_to_num(copies).max(axis=(1, 2)), genome.widths)
    for column, tumour in enumerate(patient.tumours):
        _draw_tumour(axes, genome, tumour, copies[:, column], rows[tumour.name], top)
    ticks = range(0, top + 1, 1 + top // 4)
    heights = [_height(tick, row, top) for row in range(len(patient.tumours)) for tick in ticks]
    axes.set_yticks(heights, [str(tick) for tick in ticks] * len(patient.tumours), size=7)
    axes.grid(axis="y", color="#dddddd", linewidth=0.5)
    axes.xaxis.set_visible(False)
    axes.spines[:].set_visible(False)


def _height(copies: Floats | float, row: float, top: int) -> Floats:
    return row + _ZERO - _SCALE * np.asarray(copies) / top


def _draw_tumour(axes: Axes, genome: Genome, tumour: PatientSample, copies: Floats, row: float, top: int) -> None:
    """`copies` has A, B and the cell fraction of each segment. Those beyond the scale stand above it as triangles."""
    opacities = np.where(copies[:, 2] < 1, PALE, 1).tolist()
    for own, shift, color in ((copies[:, 0], -0.02, MAJOR), (copies[:, 1], 0.02, MINOR)):
        levels = np.where(own <= top, _height(own, row, top) + shift, np.nan)
        genome.draw_levels(axes, levels, [(color, opacity) for opacity in opacities], 2.5)
        beyond = genome.spans[own > top].mean(axis=1)
        axes.plot(beyond, np.full(len(beyond), _height(1.12 * top, row, top)), "^", color=color, markersize=4)
    color = VERDICTS[tumour.verdict].color
    axes.text(0.003, row + 0.02, printable(caption(tumour), 250), size=9, color=color, weight="bold", va="top")


def _draw_tree(axes: Axes, limbs: list[Limb]) -> None:
    """Each leaf points at its tumour's row."""
    longest = max(1, *(limb.end for limb in limbs))
    for limb in limbs:
        y, parent_y = limb.row + 0.5, limb.parent_row + 0.5
        axes.plot([limb.start, limb.start, limb.end], [parent_y, y, y], color="#1c2430", linewidth=1.2, clip_on=False)
        if limb.end > limb.start:
            label = limb.label.replace(" + ", "\n+ ")
            axes.annotate(label, (limb.start, y), (2, 2), textcoords="offset points", size=7.5, va="bottom")
        if limb.sample is not None:
            axes.plot([limb.end, longest], [y, y], ":", color="#999999", linewidth=0.8)
    axes.set_xlim(0, longest)
    axes.set_axis_off()
    axes.text(0, axes.get_ylim()[1] / 2, "Tree, with each branch's events", size=8.5, va="center")
