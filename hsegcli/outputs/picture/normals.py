"""A panel's picture: each normal's noise, before and after."""

from pathlib import Path

import numpy as np

from hsegcli.normals.panel import Panel
from hsegcli.outputs.picture.canvas import drawing
from hsegcli.text import one_line

_NAMED = 80  # normals, up to which each has its name
_BEFORE, _AFTER, _LEFT_OUT = "#8c96a3", "#1b7837", "#b2182b"


def write_panel_picture(panel: Panel, path: Path) -> None:
    normals = sorted(panel.normals, key=lambda normal: (bool(normal.left_out), normal.noise_after or 0))
    before, after = np.array([(normal.noise_before, normal.noise_after) for normal in normals], float).T
    places = np.arange(len(normals))
    used = len(panel.used)
    with drawing(path, (11, 5.5), dpi=140) as figure:
        axes = figure.subplots()
        axes.vlines(places[:used], after[:used], before[:used], color=_BEFORE, linewidth=1)
        axes.plot(places[:used], before[:used], "o", color=_BEFORE, label="Without a panel")
        axes.plot(places[:used], after[:used], "o", color=_AFTER, label="Against a panel of the others")
        if used < len(normals):
            axes.plot(places[used:], before[used:], "x", color=_LEFT_OUT, label="Left out")
        axes.set(ylim=(0, None), ylabel="Noise of a target's logR", xlabel="Normals", xticks=[])
        if len(normals) <= _NAMED:
            axes.set_xticks(places, [one_line(normal.name[:24]) for normal in normals], rotation=90, size=8)
        axes.set_title("\n".join(panel.account()), loc="left", size=10)
        axes.legend(frameon=False)
