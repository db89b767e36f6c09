"""Is a fit right as often as its probability says?"""

from itertools import pairwise

import numpy as np

BANDS = (0, 0.5, 0.8, 0.9, 1.01)


def print_calibration(fits: list[tuple[float, bool]]) -> None:
    """From each fit's stated probability, and whether it was right."""
    probability, right = np.array(fits).T
    print("\n| Stated probability | Fits | Mean stated | Right |\n|---|--:|--:|--:|")
    for low, high in pairwise(BANDS):
        if (here := (probability >= low) & (probability < high)).any():
            stated = probability[here].mean()
            print(f"| {low} to {min(high, 1)} | {here.sum()} | {stated:.3f} | {right[here].mean():.3f} |")
