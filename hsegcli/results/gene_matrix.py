"""Many samples' gene calls as one table."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hsegcli.results.profile import GeneCall
from hsegcli.results.regions import CALLS, UNKNOWN


class GeneMatrix:
    """Each sample's call of each gene, in a byte. Genes go by name; a second of one name gets a second row."""

    def __init__(self) -> None:
        self._rows: dict[tuple[str, int], int] = {}
        self._columns: dict[str, NDArray[np.int8]] = {}

    @property
    def genes(self) -> list[str]:
        return [name for name, _ in self._rows]

    @property
    def samples(self) -> list[str]:
        return list(self._columns)

    def add(self, sample: str, calls: list[GeneCall]) -> None:
        turns: Counter[str] = Counter()
        rows = []
        for gene in calls:
            turns[gene.gene] += 1
            rows.append(self._rows.setdefault((gene.gene, turns[gene.gene]), len(self._rows)))
        self._columns[sample] = np.full(len(self._rows), UNKNOWN, np.int8)
        self._columns[sample][rows] = [CALLS.index(gene.call) for gene in calls]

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
