import numpy as np
from numpy.typing import NDArray

def scan(
    block: bytes, separator: int, slots: NDArray[np.int32], label: int
) -> tuple[NDArray[np.int32], list[bytes]] | None: ...
