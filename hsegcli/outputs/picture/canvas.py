"""The one way to draw a picture and save it."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO, Literal

import matplotlib
import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from hsegcli.outputs.picture.raster import encode_png
from hsegcli.text import write_bytes

_STYLE = {
    "font.size": 10,
    "axes.linewidth": 0.6,
    "axes.edgecolor": "#444444",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "ytick.major.width": 0.6,
    "xtick.major.width": 0.6,
    "axes.titley": 1.0,  # these two spare measuring every axis for a title's place, and fitting letters to pixels
    "text.hinting": "no_hinting",
    "text.parse_math": False,  # a sample may be called $x$
}


@contextmanager
def drawing(
    path: Path | BinaryIO,
    size: tuple[float, float],
    dpi: int = 180,
    layout: Literal["constrained"] | None = "constrained",
) -> Iterator[Figure]:
    """A figure that is written to `path` as a PNG when the block ends. `size` is in inches."""
    with matplotlib.rc_context(), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # a name's letter that the font lacks is drawn as a box
        defaults: Any = {key: value for key, value in matplotlib.rcParamsDefault.items() if key != "backend"}
        matplotlib.rcParams.update(defaults | _STYLE)  # a user's matplotlibrc changes no byte
        figure = Figure(size, dpi, layout=layout)
        canvas = FigureCanvasAgg(figure)
        yield figure
        canvas.draw()
    png = encode_png(np.asarray(canvas.buffer_rgba()), dpi)
    if isinstance(path, Path):
        write_bytes(path, [png])
    else:
        path.write(png)
