"""Points and PNG bytes with numpy. Millions of points then cost about what the pixels do."""

import struct
import zlib

import numpy as np
from isal import isal_zlib
lazy from numpy.typing import NDArray

from hsegcli.data import Floats

type Pixels = NDArray[np.uint8]


def density(x: Floats, y: Floats, width: int, height: int) -> Pixels:
    """The opacity of each pixel, lowest row first, for points with x and y from 0 to 1. Others stay at the edge."""
    column = (x * (width - 1)).astype(np.intp)
    row = np.clip(y * (height - 1), 0, height - 4).astype(np.intp)
    counts = np.bincount(row * width + column, minlength=height * width).astype(np.float32)
    image = counts.reshape(height, width)
    dot = 2 if len(x) > 80_000 else 3 if len(x) > 4000 else 4  # pixels across
    for _ in range(dot - 1):
        image[1:] += image[:-1].copy()
        image[:, 1:] += image[:, :-1].copy()
    lit = image[::3, ::3]
    typical = float(np.mean(lit[lit > 0])) if lit.any() else 1.0
    return (255 * image / (image + max(1.2 * typical, 1.5))).astype(np.uint8)


def encode_png(rgba: Pixels, dpi: int) -> bytes:
    """RGB without filters, deflated by isal: Pillow at its fastest would add 0.08 s, or 11%, to an exome's `call`."""
    height, width, _ = rgba.shape
    rows = np.zeros((height, 1 + 3 * width), np.uint8)
    for channel in range(3):
        rows[:, 1 + channel :: 3] = rgba[:, :, channel]
    per_metre = round(dpi / 0.0254)
    chunks = (
        b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0),
        b"pHYs" + struct.pack(">IIB", per_metre, per_metre, 1),
        b"IDAT" + isal_zlib.compress(rows.data),
        b"IEND",
    )
    framed = (struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk)) for chunk in chunks)
    return b"\x89PNG\r\n\x1a\n" + b"".join(framed)
