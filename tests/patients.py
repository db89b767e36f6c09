"""Simulated patients for the tests of joint fits."""

from dataclasses import replace

from hsegcli.options import Options
from hsegcli.patients import fit_patient
from hsegcli.signal.logr import filtered
from hsegcli.simulate.patient import simulate_patient
from hsegcli.simulate.study import Region, Study

END = 250_000_000
TRUNK = [
    Region("1", 1, 120_000_000, 1, 0),
    Region("3", 1, END, 2, 1),
    Region("5", 60_000_000, END, 2, 0),
    Region("6", 1, END, 1, 0),
    Region("8", 45_000_000, END, 3, 1),
    Region("9", 1, END, 1, 0),
    Region("13", 1, END, 1, 0),
    Region("17", 1, 22_000_000, 1, 0),
]
OTHER_TUMOUR = [
    Region("1", 1, END, 1, 2),
    Region("2", 90_000_000, END, 1, 0),
    Region("4", 1, END, 1, 0),
    Region("6", 1, 60_000_000, 0, 2),
    Region("7", 1, END, 2, 1),
    Region("10", 1, END, 1, 0),
    Region("12", 1, 35_000_000, 3, 1),
]


def patient(*tumours, seed=1, switch_rate=None, **study):
    """Each tumour is a purity, or a purity and the events that lie over the trunk's."""
    pairs = [tumour if isinstance(tumour, tuple) else (tumour, []) for tumour in tumours]
    study = {"loci": 40_000, "depth": 150, **study}
    studies = [Study(purity=purity, karyotype=events_over(TRUNK, own), **study) for purity, own in pairs]
    return simulate_patient(studies, seed, switch_rate)


def events_over(below, above):
    changed = {region.chrom for region in above}
    return [region for region in below if region.chrom not in changed] + list(above)


def doubled(events):
    """Every chromosome, so that the unaltered ones double too."""
    names = [*map(str, range(1, 23)), "X"]
    rest = [Region(name, 1, END, 1, 1) for name in names if name not in {region.chrom for region in events}]
    rest += [Region(r.chrom, 1, r.start - 1, 1, 1) for r in events if r.start > 1]
    rest += [Region(r.chrom, r.end + 1, END, 1, 1) for r in events if r.end < END]
    return [region._replace(major=2 * region.major, minor=2 * region.minor) for region in events + rest]


def fit_jointly(samples, **settings):
    """The samples are called a, b, c and so on."""
    options = Options(threads=1, **settings)
    samples = [getattr(sample, "sample", sample) for sample in samples]
    named = zip("abcdef", samples, strict=False)
    return fit_patient("p", [(filtered(one, options), replace(options, sample=name)) for name, one in named])


def row_at(found, chrom, pos):
    return next(row for row in found.segments if row.chrom == chrom and row.start <= pos <= row.end)
