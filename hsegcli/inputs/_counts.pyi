import numpy as np
from numpy.typing import NDArray

def scan(block: bytes, separator: int, kinds: bytes) -> tuple[NDArray[np.int32], list[bytes]] | None: ...
