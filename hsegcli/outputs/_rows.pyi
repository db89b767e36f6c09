import numpy as np
from numpy.typing import NDArray

WHOLE: int
REAL: int

def join(cells: NDArray[np.int32], kinds: NDArray[np.int32], texts: list[bytes]) -> bytes: ...
