"""From a window's counts in each file to the rows of snp-pileup's table."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import reduce
from pathlib import Path

import numpy as np

from hsegcli.data import Ints
from hsegcli.files import replacing
from hsegcli.outputs.text import cell
from hsegcli.pileup import bgzf
from hsegcli.pileup._count import Counter
from hsegcli.pileup._text import format_rows
from hsegcli.pileup.account import Account
from hsegcli.pileup.plan import Target
from hsegcli.pileup.settings import Settings

REF, ALT, OTHER, DELETED, DEPTH = range(5)


@contextmanager
def writing(path: Path, files: int) -> Iterator[Callable[[bytes], object]]:
    columns = "".join(f",File{number + 1}{kind}" for number in range(files) for kind in "RAED")
    with replacing(path.resolve()) as aside, aside.open("wb") as file:
        output = bgzf.Writer(file) if path.suffix == ".gz" else file
        output.write(f"Chromosome,Position,Ref,Alt{columns}\n".encode())
        yield output.write
        output.close()


def make_rows(target: Target, counters: Sequence[Counter], settings: Settings, account: Account) -> bytes:
    account.reads += [counter.fates for counter in counters]
    rows = np.flatnonzero(reduce(np.bitwise_or, (counter.counts[:, DEPTH] for counter in counters)))
    counts = np.stack([counter.counts.take(rows, axis=0) for counter in counters], axis=1)
    totals = (counts[..., REF] + counts[..., ALT] + counts[..., OTHER]).T
    seen = reduce(np.bitwise_or, totals) > 0
    kept = seen.copy()
    for depth, least in zip(counts[..., DEPTH].T, settings.min_read_counts, strict=False):
        kept &= depth >= least

    is_snp = target.snps.alleles[rows] != 0
    seen_snps, kept_snps = np.count_nonzero(seen & is_snp), np.count_nonzero(kept & is_snp)
    account.dropped["without a good base"] += int(np.count_nonzero(target.snps.alleles) - seen_snps)
    account.dropped["below --min-read-counts"] += int(seen_snps - kept_snps)
    account.shallow += int(np.count_nonzero(seen & ~kept))
    account.snps += int(kept_snps)
    account.pseudo_snps += int(np.count_nonzero(kept) - kept_snps)

    snps, counts = target.snps.take(rows[kept]), counts[kept, :, :DEPTH]
    has_alleles = snps.alleles >> 4 != snps.alleles & 15
    account.foreign += int(np.count_nonzero(has_alleles & (2 * counts[:, 0, OTHER] > totals[0, kept])))
    account.homozygous += int(np.count_nonzero(counts[:, 0, ALT] > 9 * counts[:, 0, REF]))
    if settings.max_depth:
        account.thinned += _thin(counts, totals.T[kept] + counts[..., DELETED], settings.max_depth)
    table = np.ascontiguousarray(counts).reshape(len(counts), DEPTH * len(counters))
    return format_rows(_as_field(target.contig.name), snps.positions, snps.alleles, table)


def _thin(counts: Ints, totals: Ints, most: int) -> int:
    """Keeps every (total / most)th fragment of a site's fragments in order of allele: an even sample, without noise."""
    deep = totals > most
    running = np.cumsum(counts[deep], axis=1, dtype=np.int64)
    counts[deep] = np.diff((2 * running * most + running[:, -1:]) // (2 * running[:, -1:]), axis=1, prepend=0)
    return int(np.count_nonzero(reduce(np.logical_or, deep.T)))


def _as_field(name: str) -> bytes:
    text = cell(name)
    return (f'"{text}"' if "," in text and not text.startswith('"') else text).encode()
