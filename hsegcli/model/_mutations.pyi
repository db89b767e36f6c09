from typing import Any

from hsegcli.data import Floats

def run_urns(
    calls: Any, peaks: Any, places: Floats, clone_roots: Floats, fractions: Floats, beliefs: Floats
) -> tuple[Floats, Floats, Floats]: ...
