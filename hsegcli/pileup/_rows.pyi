from numpy import uint8
from numpy.typing import NDArray

from hsegcli.data import Ints
from hsegcli.pileup.settings import Settings

class Formatter:
    tally: dict[str, int]
    def __init__(self, settings: Settings, files: int) -> None: ...
    def rows(self, name: bytes, positions: Ints, alleles: NDArray[uint8], counts: Ints, bases: Ints) -> bytes: ...
