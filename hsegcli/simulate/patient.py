"""Several tumours of one person, captured with one design against one normal."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import replace

import numpy as np

from hsegcli.data import Counts, Reads, Tally
from hsegcli.simulate.exome import TARGET_SPACING, capture, count_reads, draw_targets
from hsegcli.simulate.specimen import draw_pair, seeded_karyotype
from hsegcli.simulate.study import Simulated, Study


def simulate_patient(studies: Sequence[Study], seed: int, switch_rate: float | None = None) -> list[Simulated[Counts]]:
    """The first study gives the loci and the normal. A region's `major` is haplotype A, so 1+2 mirrors 2+1.

    With `switch_rate`, the samples have the person's phase, which switches at that share of the heterozygous SNPs.
    """
    _, rng = seeded_karyotype(studies[0], seed, 0)
    targets = draw_targets(studies[0], TARGET_SPACING, rng)
    frequency = rng.beta(0.2, 1.2, len(targets.sites)).clip(0.005, 0.995)
    person, baits = rng.spawn(2)
    samples, normal_reads, phase = [], None, None
    for study in studies:
        pair = draw_pair(study, targets.sites, frequency, deepcopy(person), seeded_karyotype(study, seed, 0)[0])
        normal, tumor = capture(study, targets, pair, rng, deepcopy(baits))
        normal_reads = normal_reads or count_reads(targets, normal, pair.normal, rng)
        if switch_rate is not None and phase is None:
            sides = pair.normal.alt[0].astype(np.int32) - pair.normal.alt[1]
            switches = np.cumsum((sides != 0) & (rng.random(len(sides)) < switch_rate))
            phase = np.where(switches % 2, -sides, sides)
        tumor_ref, tumor_alt = count_reads(targets, tumor, pair.tumor, rng)
        reads = Reads(tumor_ref=tumor_ref, tumor_alt=tumor_alt, normal_ref=normal_reads[0], normal_alt=normal_reads[1])
        counts = Counts(sites=targets.sites, tally=Tally(len(targets.sites), {}), reads=reads)
        gc = targets.gc[targets.target].astype(np.float32)
        samples.append(pair.with_sample(replace(counts, phase=phase), study.purity, gc, frequency.astype(np.float32)))
    return samples
