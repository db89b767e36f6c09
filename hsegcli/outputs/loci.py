"""NAME.loci.tsv.gz: each locus's signals, state, SNP genotype and posteriors."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from hsegcli.data import Ints
from hsegcli.model.states import State
from hsegcli.outputs.columns import CHUNK, Labels, chromosome_labels, format_rows, rounded
from hsegcli.results.profile import Profile
from hsegcli.text import write_bytes


def write_loci(profile: Profile, path: Path) -> None:
    write_bytes(path, _chunks(profile))


def _chunks(profile: Profile) -> Iterator[bytes]:
    signal, segments = profile.signal, profile.segments
    ends = np.cumsum([s.loci for s in segments])
    totals = np.array([s.total for s in segments])
    states = [State(s.major, s.minor).name for s in segments]
    for number, calls in enumerate(profile.calls()):
        if number == 0:
            names = ["chrom", "pos", "logr", signal.kind, "state", "genotype", *(f"p_{s}" for s in calls.states)]
            yield ("\t".join(names) + "\n").encode()
        for first in range(0, len(calls.b_copies), CHUNK):
            own = slice(first, min(first + CHUNK, len(calls.b_copies)))
            rows = slice(calls.rows.start + own.start, calls.rows.start + own.stop)
            within = np.searchsorted(ends, np.arange(rows.start, rows.stop), "right")
            yield format_rows(
                [
                    chromosome_labels(signal.sites, rows),
                    signal.sites.pos[rows],
                    rounded(signal.logr[rows], 4),
                    rounded(signal.allelic[rows], 4),
                    Labels(states[within[0] : within[-1] + 1], within - within[0]),
                    _genotypes(totals[within], calls.b_copies[own]),
                    *rounded(calls.posteriors[own].T, 6),
                ]
            )


def _genotypes(totals: Ints, b_copies: Ints) -> Labels:
    pairs, codes = np.unique((totals.astype(np.int64) << 32) + b_copies + 1, return_inverse=True)
    names = []
    for total, b in zip((pairs >> 32).tolist(), ((pairs & 0xFFFFFFFF) - 1).tolist(), strict=True):
        names.append("NA" if b < 0 and total else State(total - b, b).name if total else "none")
    return Labels(names, codes)
