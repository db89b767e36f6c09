from numpy import uint8
from numpy.typing import NDArray

from hsegcli.data import Ints

CODES: bytes

class BadLine(Exception): ...

def parse_vcf(block: bytes, contigs: dict[bytes, int]) -> tuple[Ints, Ints, NDArray[uint8], int]: ...
def parse_bcf(block: bytes) -> tuple[Ints, Ints, NDArray[uint8], int]: ...
def merge_sites(
    positions: Ints, alleles: NDArray[uint8], multiple: int, start: int, end: int
) -> tuple[Ints, NDArray[uint8]]: ...
