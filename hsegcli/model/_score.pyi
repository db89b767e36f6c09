from typing import Any

from hsegcli.data import Floats, Ints
from hsegcli.model.constants import Constants
from hsegcli.model.lattice import Lattice

def depth_density(residuals: Floats, noise: Floats, bias: Floats) -> Floats: ...
def look_up(table: Floats, places: Floats) -> Floats: ...

class Urn:
    means: Floats
    clone_priors: Floats
    def __init__(
        self, segments: Any, lattice: Lattice, fractions: int, subclonal_share: float, constants: Constants
    ) -> None: ...
    def run(
        self,
        levels: Floats,
        places: Floats,
        place_rows: Ints,
        errors: Floats,
        table_numbers: Ints,
        margin: float,
        describe: bool = False,
    ) -> Floats: ...
    def contents(self) -> tuple[Floats, float, Floats]: ...
