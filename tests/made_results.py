"""Results with chosen segments, written without a fit."""

import csv

import numpy as np

from hsegcli.data import Sites
from hsegcli.genome.builds import load_build
from hsegcli.options import Options
from hsegcli.outputs.result import write_result
from hsegcli.results.annotate import annotate
from hsegcli.results.mutations import MUTATION_COLUMNS, MutationTable
from hsegcli.results.patient import Branch, Copies, Patient, PatientSample, SharedSegment, write_patient
from hsegcli.results.profile import Profile, Segment, Signal, Summary
from hsegcli.results.segments import mean_ploidy
from hsegcli.results.store import read_result

MB = 1_000_000


def segment(chrom, start, end, major, minor, posterior=1.0, cell_fraction=1.0, loci=20, other=(1, 1), known=True):
    """`other` is the state of the remaining cells of a subclone."""
    subclonal = cell_fraction < 1
    other = other if subclonal else (major, minor)
    copies = cell_fraction * (major + minor) + (1 - cell_fraction) * sum(other)
    measured = loci, loci * known, float(np.log2((0.7 * copies + 0.6) / 2))
    call = major, minor, cell_fraction, posterior
    return Segment(chrom, start, end, *call, *measured, *other, int(subclonal), copies, known)


def whole_genome(*events, build="hg19", base=(1, 1), prefix=""):
    """Autosomes at `base`, but for the chromosomes that the events are on."""
    given = {event.chrom for event in events}
    lengths = load_build(build).lengths
    rest = [segment(c, 1, end, *base) for c, end in lengths.items() if c.isdecimal() and c not in given]
    ordered = sorted([*events, *rest], key=lambda one: (list(lengths).index(one.chrom), one.start))
    return [one._replace(chrom=prefix + one.chrom) for one in ordered]


def make_profile(sample, segments, **fields):
    names = tuple(dict.fromkeys(one.chrom for one in segments))
    sizes = [sum(one.loci for one in segments if one.chrom == name) for name in names]
    pos = np.concatenate([np.linspace(one.start, one.end, one.loci) for one in segments]).astype(np.int32)
    fitted = np.array([(one.logr, (0.7 * one.minor + 0.3) / (0.7 * one.total + 0.6)) for one in segments])
    logr, share = np.repeat(fitted, [one.loci for one in segments], axis=0).T
    rng = np.random.default_rng(1)
    logor = rng.choice([-1, 1], len(pos)) * np.log(share / (1 - share)) + rng.normal(0, 0.3, len(pos))
    signal = Signal(Sites(names, np.cumsum([0, *sizes]), pos), logr + rng.normal(0, 0.15, len(pos)), logor, "logor")
    summary = Summary(**{"sample": sample, "purity": 0.7, "ploidy": mean_ploidy(segments), "sex": "XX", **fields})
    return Profile(summary, signal, [] if "swapped" in summary.flags else segments, fitted, lambda: iter(()))


def make_result(out, sample, segments, **fields):
    options = Options(plot=False, tracks=False)
    return write_result(annotate(make_profile(sample, segments, **fields), options), out, options)


def make_patient(folder, first, second, **refitted):
    """Two tumours with a shared, a mirrored and a private event, and a sample of another person.

    `refitted` are fields that the second one's summary has been given since.
    """
    roles = {first: "tumour", second: "tumour", "stranger": "other_person"}
    samples = []
    for name, role in roles.items():
        path = make_result(
            folder, name, whole_genome(segment("3", 1, 100 * MB, 2, 0)), **(refitted if name == second else {})
        )
        samples.append(PatientSample(name, role, path.name, "sound", 0.7, None, read_result(path).summary.ploidy, 1))
    segments = [
        SharedSegment("1", 1, 200 * MB, "shared", [], True, [Copies(2, 1, 1), Copies(2, 1, 1)]),
        SharedSegment("3", 1, 100 * MB, "mirrored", [first, second], True, [Copies(2, 0, 1), Copies(0, 2, 1)]),
        SharedSegment("8", 1, 140 * MB, "private", [second], False, [None, Copies(3, 1, 0.4)]),
    ]
    tree = [Branch([first, second], None, 1, False), Branch([first], 0, 1, False), Branch([second], 0, 2, True)]
    write_patient(Patient(patient="P1", samples=samples, tree=tree, segments=segments), folder / "P1.joint.json")
    return folder / "P1.joint.json"


def read_rows(path):
    with path.open() as file:
        return list(csv.DictReader(file, delimiter="\t"))


def make_mutations():
    """Three calls in 1+1 and one in 2+0, as a fit would place them."""
    numbers = {
        "ref_reads": [65, 60, 70, 30],
        "alt_reads": [35, 40, 30, 70],
        "major": [1, 1, 1, 2],
        "minor": [1, 1, 1, 0],
    }
    columns = {name: np.array(numbers.get(name, [1] * 4), float) for name in MUTATION_COLUMNS}
    texts = {"chrom": ["1", "1", "2", "3"], "ref": ["A"] * 4, "alt": ["C"] * 4, "reason": [""] * 4}
    return MutationTable(**columns | {name: np.array(cells, object) for name, cells in texts.items()})
