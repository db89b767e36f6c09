"""Derive a build's shipped GC table, hsegcli/genome/BUILD.gc.npy, from any track that `--gc` reads.

python benchmarks/make_gc_table.py hg19 TRACK
"""

import sys
from pathlib import Path

import numpy as np

from hsegcli.data import Sites
from hsegcli.genome import gc
from hsegcli.genome.builds import load_build
from hsegcli.inputs.gc import open_gc
from hsegcli.options import Options

name, track = sys.argv[1:]
windows = gc.windows_of(load_build(name))
middles = [np.arange(rows.stop - rows.start) * gc.WINDOW + gc.WINDOW // 2 for rows in windows.values()]
bounds = np.cumsum([0, *map(len, middles)])
sites = Sites(tuple(windows), bounds, np.concatenate(middles).astype(np.int32))
fraction = np.nan_to_num(open_gc(Options(gc=Path(track)))(sites, None))
fraction[fraction < 0.25] = 0  # such a window lies mostly in a gap
np.save(gc.table_path(name), (fraction * gc.STEPS).round().astype(np.uint8))
