from numpy import uint8
from numpy.typing import NDArray

from hsegcli.data import Ints
from hsegcli.pileup._records import Sink
from hsegcli.pileup.settings import Settings

class Counter(Sink):
    counts: Ints
    bases: Ints
    fates: list[int]
    met_equals: bool
    def __init__(
        self, settings: Settings, positions: Ints, alleles: NDArray[uint8], previous: int, gc: bool
    ) -> None: ...
