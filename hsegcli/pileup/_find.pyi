from collections.abc import Callable

from numpy import uint8
from numpy.typing import NDArray

from hsegcli.data import Ints
from hsegcli.pileup._records import Parser, Sink
from hsegcli.pileup.settings import Settings

class Finder(Sink):
    judged: int
    unlike_reference: int
    knew_reference: bool
    def __init__(
        self,
        settings: Settings,
        start: int,
        end: int,
        reference: bytes | None,
        most: int,
        count: Callable[[Parser, Ints, NDArray[uint8], int], None],
    ) -> None: ...
