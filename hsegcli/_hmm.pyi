from hsegcli.data import Floats, Ints

class Kernel:
    def __init__(
        self,
        first: Floats,
        first_rows: Ints,
        second: Floats,
        second_rows: Ints,
        initial: Floats,
        moves: Floats,
        move_rows: Ints | None,
    ) -> None: ...
    def loglik(self) -> float: ...
    def forward_backward(self) -> tuple[float, Floats, Floats | None]: ...
    def viterbi(self) -> Ints: ...
