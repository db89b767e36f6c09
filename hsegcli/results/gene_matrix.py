"""Many samples' gene calls as one table."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np
lazy from numpy.typing import NDArray

from hsegcli.results.profile import Call
from hsegcli.results.regions import CALLS, UNKNOWN


class GeneMatrix:
    """Each sample's call of each gene, in a byte. Genes go by name; a second of one name gets a second row."""

    def __init__(self) -> None:
        self._rows: dict[tuple[str, int], int] = {}
        self._columns: dict[str, NDArray[np.int8]] = {}
        self._last_names: list[str] = []
        self._last_rows: list[int] = []

    @property
    def genes(self) -> list[str]:
        return [name for name, _ in self._rows]

    @property
    def samples(self) -> list[str]:
        return list(self._columns)

    def add(self, sample: str, calls: list[tuple[str, Call]]) -> None:
        rows = self._rows_of([name for name, _ in calls])
        self._columns[sample] = np.full(len(self._rows), UNKNOWN, np.int8)
        self._columns[sample][rows] = [CALLS.index(call) for _, call in calls]

    def _rows_of(self, names: list[str]) -> list[int]:
        if names != self._last_names:  # a cohort's samples mostly have the same genes
            turns: Counter[str] = Counter()
            self._last_names, self._last_rows = names, []
            for name in names:
                turns[name] += 1
                self._last_rows.append(self._rows.setdefault((name, turns[name]), len(self._rows)))
        return self._last_rows

    def codes(self) -> NDArray[np.int8]:
        """Genes by samples: places in CALLS. A gene that a sample's table lacks is unknown."""
        codes = np.full((len(self._rows), len(self._columns)), UNKNOWN, np.int8)
        for place, column in enumerate(self._columns.values()):
            codes[: len(column), place] = column
        return codes

    def rows(self, words: tuple[Any, ...] = CALLS) -> Iterator[list[Any]]:
        """Each gene's name, and then for each sample the word that stands for its call."""
        for gene, codes in zip(self.genes, self.codes(), strict=True):
            yield [gene, *(words[code] for code in codes.tolist())]
