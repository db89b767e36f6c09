"""Which events a patient's samples share, and the tree that follows from them.

Copies are compared after each sample's are divided by its base, so that a doubling is one event and not many.
"""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from hsegcli.data import Floats, Ints
from hsegcli.joint.breaks import Axis, starts_chromosome
from hsegcli.joint.haplotypes import MISSING, Aligned
from hsegcli.model.constants import CONSTANTS
from hsegcli.results.patient import Branch, Copies, SharedSegment, Sharing

type Clade = frozenset[int]


class History:
    def __init__(self, aligned: Aligned, names: Sequence[str], bases: Ints) -> None:
        self.aligned, self.names, self.bases = aligned, names, bases
        self.present = aligned.copies[:, :, 0] != MISSING
        changes = aligned.copies / bases[:, None] - aligned.germline[:, None]
        changes[~self.present] = np.nan
        # The trunk has as much of a gain or a loss as every sample has.
        self.trunk: Floats = np.nanmin(changes, axis=1).clip(min=0) + np.nanmax(changes, axis=1).clip(max=0)
        self.since: Floats = np.nan_to_num(changes - self.trunk[:, None])  # rows by samples by haplotypes

    def segments(self, axis: Axis) -> list[SharedSegment]:
        aligned, segments = self.aligned, []
        for row in range(len(aligned.first)):
            chrom, start = axis.place(int(aligned.first[row]))
            _, end = axis.place(int(aligned.last[row]))
            carriers = [self.names[sample] for sample in np.flatnonzero(self.since[row].any(axis=1)).tolist()]
            columns = zip(aligned.copies[row].tolist(), aligned.cell_fraction[row].tolist(), strict=True)
            copies = [None if a == MISSING else Copies(a, b, fraction) for (a, b), fraction in columns]
            sharing = self._sharing(row)
            phased = bool(aligned.phased[row])
            segments.append(SharedSegment(chrom, start, end, sharing, carriers, phased, copies))
        return segments

    def _sharing(self, row: int) -> Sharing:
        a, b = self.aligned.copies[row].T
        if (a > b).any() and (a < b).any():
            return "mirrored"
        if not self.since[row].any():
            return "shared" if self.trunk[row].any() else "none"
        return "partly_shared" if any(len(clade) > 1 for clade, _ in self._events(row)) else "private"

    def _events(self, row: int) -> set[tuple[Clade, int]]:
        """The samples that have gained (+1) or lost (-1) a haplotype since the trunk."""
        signs = np.sign(self.since[row]).T
        found = ((frozenset(np.flatnonzero(own == sign).tolist()), sign) for own in signs for sign in (1, -1))
        return {(clade, sign) for clade, sign in found if clade}

    def tree(self) -> list[Branch]:
        """Groups of samples become branches, those with most events first, unless they cross an earlier one.

        The events of a group that does cross arose more than once, on the largest branches within it.
        """
        everyone = frozenset(range(len(self.names)))
        counts = self._event_counts()
        doubled = frozenset(np.flatnonzero(self.bases > 1).tolist())
        clades = [everyone, *(frozenset([sample]) for sample in everyone if len(everyone) > 1)]
        for group, _ in (counts + Counter([doubled] * bool(doubled))).most_common():
            if group not in clades and all(group <= c or c <= group or not group & c for c in clades):
                clades.append(group)
        clades.sort(key=lambda clade: (-len(clade), min(clade)))
        events: Counter[Clade] = Counter()
        for group, count in counts.items():
            events.update(dict.fromkeys(_largest_within(group, clades), count))
        doublings = _largest_within(doubled, clades)
        return [
            Branch(
                samples=[self.names[sample] for sample in sorted(clade)],
                parent=max((number for number, other in enumerate(clades) if clade < other), default=None),
                events=events[clade],
                doubling=clade in doublings,
            )
            for clade in clades
        ]

    def _event_counts(self) -> Counter[Clade]:
        """An event that runs on from one row to the next is counted once. A poor sample may miss a focal one."""
        everyone = frozenset(range(len(self.names)))
        counts: Counter[Clade] = Counter()
        rows = np.flatnonzero(self.aligned.last - self.aligned.first > CONSTANTS.focal_length)
        new_chromosomes = starts_chromosome(self.aligned.first[rows])
        before: set[tuple[Clade, int]] = set()
        for row, new_chromosome in zip(rows.tolist(), new_chromosomes, strict=True):
            events = self._events(row) | {(everyone, int(sign)) for sign in np.sign(self.trunk[row]) if sign}
            begun = events if new_chromosome else events - before
            counts.update(clade for clade, _ in sorted(begun, key=_order))
            before = events
        return counts


def _order(event: tuple[Clade, int]) -> tuple[list[int], int]:
    return sorted(event[0]), event[1]


def _largest_within(group: Clade, clades: list[Clade]) -> list[Clade]:
    within = [clade for clade in clades if clade <= group]
    return [clade for clade in within if not any(clade < other for other in within)]


def newick(tree: list[Branch], number: int = 0) -> str:
    """A branch is as long as it has events. Names are quoted, so that any is read as one."""
    branch = tree[number]
    children = [newick(tree, child) for child, other in enumerate(tree) if other.parent == number]
    label = f"({','.join(children)})" if children else "'{}'".format(branch.samples[0].replace("'", "''"))
    return f"{label}:{branch.events + branch.doubling}" + ";" * (number == 0)
