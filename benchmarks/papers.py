"""Reproduces the experiments of the hsegHMM and MixHMM papers, and writes docs/papers.md with its pictures.

    python benchmarks/papers.py [--replicates 500] [--out docs] [--crl2324 FILE]

The page's words are in papers.template.md. FACETS runs beside ours where R has it.
"""

import argparse
import csv
import gzip
import platform
import shutil
import subprocess
import tempfile
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from PIL import Image

from hsegcli.data import Probes, Tally
from hsegcli.model.states import parse_state
from hsegcli.model_files.load import load_model
from hsegcli.options import Options
from hsegcli.parallel import available_cpus
from hsegcli.published.mixhmm import normal_fraction_from_band
from hsegcli.published.mixhmm_fit import fit_mixhmm
from hsegcli.simulate.designs import DESIGNS
from hsegcli.simulate.evaluate import accuracy, compare, copies_at_sites, evaluate, identification, recovery
from hsegcli.simulate.files import write_inputs
from hsegcli.simulate.hseghmm import event_rows
from hsegcli.simulate.picture import draw_identification
from hsegcli.simulate.study import Region, make_sites

HERE = Path(__file__).resolve().parent
SEED = 1
MODELS = ("hseg-t", "hseg-n")
NORMAL_SHARES = (0, 0.2, 0.4, 0.6, 0.8)
CLASSES = ("0n", "1n", "FF", "FM", "3n", "4n+")
BATCH = 25


def table(header, rows):
    return "\n".join("| " + " | ".join(map(str, row)) + " |" for row in [header, ["---"] * len(header), *rows])


def percent(share):
    return "–" if np.isnan(share) else f"{100 * share:.1f}"


def overall(outcomes, field="genotype"):
    rows = list(recovery(outcomes))
    return np.average([getattr(row, field) for row in rows], weights=[row.loci for row in rows])


def save(figure, path):
    """A palette makes the file smaller. The default method would merge the colours of thin lines."""
    figure.savefig(path, dpi=90)
    Image.open(path).convert("RGB").quantize(128, Image.Quantize.FASTOCTREE).save(path, optimize=True)


def facets_version():
    script = ["Rscript", "-e", 'library(facets); cat(format(packageVersion("facets")))']
    return shutil.which("Rscript") and subprocess.run(script, capture_output=True, text=True).stdout.strip()


def fit_batch(name, study, replicates):
    design = DESIGNS[name]
    return [evaluate(design.draw(study, SEED, replicate), design, study) for replicate in replicates]


def facets_batch(name, study, replicates):
    samples = [DESIGNS[name].draw(study, SEED, replicate) for replicate in replicates]
    with tempfile.TemporaryDirectory() as folder:
        paths = [write_inputs(sample, Path(folder), str(index))["input"] for index, sample in enumerate(samples)]
        subprocess.run(["Rscript", HERE / "papers_facets.R", *paths], check=True, capture_output=True)
        tables = [np.loadtxt(f"{path}.facets", ndmin=2).astype(int).tolist() for path in paths]
    return [compare(sample, [Region("1", *row) for row in rows]) for sample, rows in zip(samples, tables, strict=True)]


class HsegExperiments:
    def __init__(self, pool, replicates, with_facets):
        self.pool, self.with_facets = pool, with_facets
        self.batches = [range(first, min(first + BATCH, replicates)) for first in range(0, replicates, BATCH)]
        self.main = {name: self.run(name, facets=name == "hseg-counts") for name in list(DESIGNS)[:3]}

    def run(self, name, facets=False, **changes):
        """The outcomes of each method on the same replicates."""
        study = replace(DESIGNS[name].study, **changes)
        methods = {model: partial(fit_batch, name, replace(study, model=model)) for model in MODELS}
        if facets and self.with_facets:
            methods["FACETS"] = partial(facets_batch, name, study)
        started = {label: self.pool.map(method, self.batches) for label, method in methods.items()}
        return {label: list(chain.from_iterable(batches)) for label, batches in started.items()}

    def identification(self, picture):
        figure, rows = Figure(figsize=(10, 7.5), layout="constrained"), []
        for axes, (name, methods) in zip(figure.subplots(3), self.main.items(), strict=True):
            study = DESIGNS[name].study
            curves = {label: identification(outcomes, study.loci) for label, outcomes in methods.items()}
            draw_identification(axes, DESIGNS[name].draw(study, SEED, 0).truth, curves)
            axes.set_title(f"design {name}", loc="left")
            axes.legend(loc="lower right", ncols=3)
            for label, outcomes in methods.items():
                states = ", ".join(f"{row.state} {percent(row.genotype)}" for row in recovery(outcomes))
                rows.append([f"`{name}`", label, percent(overall(outcomes)), states])
        save(figure, picture)
        return table(["Design", "Fit", "Loci right, %", "By state, %"], rows)

    def estimates(self):
        rows = []
        for name in ("hseg-t", "hseg-mixture"):
            for label, outcomes in self.main[name].items():
                for row in accuracy(outcomes):
                    figures = (f"{value:.4f}" for value in (row.mean, row.spread, row.standard_error))
                    ratio = f"{row.standard_error / row.spread:.2f}"
                    if row.parameter != "ploidy":
                        rows.append([f"`{name}`", label, f"`{row.parameter}`", f"{row.true:g}", *figures, ratio])
        return table(["Design", "Fit", "Parameter", "True", "Mean", "SD", "Hessian SE", "SE / SD"], rows)

    def effect(self, name, setting, values):
        rows = []
        for value in values:
            usual = value == getattr(DESIGNS[name].study, setting)
            methods = self.main[name] if usual else self.run(name, **{setting: value})
            methods = {model: methods[model] for model in MODELS}
            if setting == "purity":
                methods["hseg-t started at the truth"] = self.from_truth(value)
            purities = (next(accuracy(outcomes)) for outcomes in methods.values())
            cells = zip(map(overall, methods.values()), purities, strict=True)
            rows.append([value, *(f"{percent(right)}%, {row.mean:.3f} ± {row.spread:.3f}" for right, row in cells)])
        return table([setting.title(), *methods], rows)

    def from_truth(self, purity):
        with tempfile.NamedTemporaryFile("w") as model:
            print(f"method: hseghmm\nstates: [AB]\nstart: {{purity: {purity}, psi: 1.6}}", file=model, flush=True)
            study = replace(DESIGNS["hseg-t"].study, purity=purity, model=model.name)
            return list(chain.from_iterable(self.pool.map(partial(fit_batch, "hseg-t", study), self.batches)))

    def events(self):
        rows = []
        for event in ("short", "wide"):
            study = replace(DESIGNS["hseg-counts"].study, event=event)
            methods = self.run("hseg-counts", facets=True, coverage="skewed", event=event)
            loci = event_rows(study)
            found = (
                np.mean([identification([outcome], study.loci)[loci].mean() > 0.5 for outcome in outcomes])
                for outcomes in methods.values()
            )
            rows.append([f"{event}, {loci.stop - loci.start} loci", *map(percent, found)])
        return table(["Event", *(f"Found by {label}, %" for label in methods)], rows)


def mixhmm_outcome(region_snps, share, replicate):
    study = replace(DESIGNS["mixhmm"].study, purity=1 - share, region_snps=region_snps, loci=22 * 20 * region_snps)
    simulated = DESIGNS["mixhmm"].draw(study, SEED, replicate)
    options = Options(purity=1 - share, lrr_baseline=0)
    profile = fit_mixhmm(simulated.annotated(), load_model("FM20_0.hmm", options), replace(options, threads=1))
    return compare(simulated, profile.segments)


def mixhmm_recovery(pool, replicates, picture):
    figure, rows = Figure(figsize=(10, 5.6), layout="constrained"), []
    panels = figure.subplots(2, 2, sharex=True, sharey=True)
    for column, region_snps in enumerate((300, 100)):
        for share, shade in zip(NORMAL_SHARES, ("#9ecae1", "#4292c6", "#08306b", "#ee7f3b", "#b2182b"), strict=True):
            outcomes = list(pool.map(partial(mixhmm_outcome, region_snps, share), range(replicates)))
            states = list(recovery(outcomes))
            names = ["{}+{}".format(*parse_state(row.state)) for row in states]
            rows.append([region_snps, share])
            for axes, field in zip(panels[:, column], ("copy_number", "imbalance"), strict=True):
                values = [getattr(row, field) for row in states]
                rows[-1] += [percent(overall(outcomes, field)), f"{percent(min(values))} ({names[np.argmin(values)]})"]
                axes.plot(names, values, ".-", color=shade, label=f"normal share {share}")
                axes.set_title(f"{field.replace('_', ' ')} recovered, regions of {region_snps} SNPs", fontsize=10)
                axes.tick_params("x", rotation=90)
    panels[0, 0].legend()
    save(figure, picture)
    header = ["SNPs a region", "Normal share", "Copy number right, %", "Worst state", "Imbalance right, %"]
    return table([*header, "Worst state"], rows)


def read_dilution(path):
    """Rows of (major, minor, germline genotype, LRR, BAF) by nominal tumour fraction."""
    series = {}
    with gzip.open(path, "rt") as file:
        for row in csv.DictReader(file, delimiter="\t"):
            minor, major = row["region"].strip("()").split(",")
            values = major, minor, row["genotype"], row["lrr"], row["baf"]
            series.setdefault(float(row["cellularity"]), []).append([float(v.replace("NA", "nan")) for v in values])
    return {fraction: np.array(rows) for fraction, rows in sorted(series.items(), reverse=True) if fraction > 0.2}


def six_classes(major, minor):
    total = (major + minor).astype(int)
    return np.select([total < 2, total == 2, total == 3], [total, 2 + minor.astype(int), 4], 5)


def dilution_genome(rows):
    """Each label's probes in regions of about 300, shuffled, at the mean spacing of the paper's 109K array."""
    rows = rows[np.isfinite(rows[:, 3])]
    labels = [rows[(rows[:, :2] == state).all(axis=1)] for state in np.unique(rows[:, :2], axis=0)]
    regions = [region for probes in labels for region in np.array_split(probes, round(len(probes) / 300))]
    rows = np.vstack([regions[index] for index in np.random.default_rng(SEED).permutation(len(regions))])
    sites = make_sites({"1": 27_000 * np.arange(1, len(rows) + 1)})
    lrr, baf = rows[:, 3:].T.astype(np.float32)
    return Probes(sites=sites, tally=Tally(len(rows), {}), name=None, lrr=lrr, baf=baf), rows[:, :3].T


def crl2324(path):
    if not path.exists():
        return f"Not run: give the probes with `--crl2324 FILE`. The default is `{path.name}` in `../shared`."
    rows = []
    for fraction, values in read_dilution(path).items():
        probes, (major, minor, genotype) = dilution_genome(values)
        true = six_classes(major, minor)
        band = np.nanmedian(np.minimum(probes.baf, 1 - probes.baf)[(true == 1) & (genotype == 0.5)])
        share = normal_fraction_from_band("A", float(band))
        options = Options(purity=1 - share, lrr_baseline=float(np.median(probes.lrr[major + minor == 2])))
        profile = fit_mixhmm(probes, load_model("FM20_0.hmm", options), options)
        called = six_classes(*copies_at_sites(profile.segments, probes.sites).T)
        right, truly, claimed = (Counter(classes.tolist()) for classes in (true[true == called], true, called))
        cells = (
            f"{right[kind] / truly[kind]:.2f} / " + (f"{1 - right[kind] / claimed[kind]:.2f}" if claimed[kind] else "–")
            for kind in range(len(CLASSES))
        )
        rows.append([f"{1 - fraction:.2f}", f"{share:.2f}", *cells])
    return table(["Nominal normal share", "By equation 11", *CLASSES], rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--replicates", type=int, default=500)
    parser.add_argument("--out", type=Path, default=HERE.parent / "docs")
    parser.add_argument("--crl2324", type=Path, default=HERE.parents[1] / "shared/data/arrays/crl2324_dilution.tsv.gz")
    arguments = parser.parse_args()
    pictures = arguments.out / "pictures"
    started = time.monotonic()
    facets = facets_version()
    pictures.mkdir(parents=True, exist_ok=True)
    genomes = max(arguments.replicates // 50, 1)
    with ProcessPoolExecutor(available_cpus()) as pool:
        hseg = HsegExperiments(pool, arguments.replicates, bool(facets))
        parts = {
            "identification": hseg.identification(pictures / "hseghmm.png"),
            "estimates": hseg.estimates(),
            "purity": hseg.effect("hseg-t", "purity", (0.3, 0.5, 0.7, 0.9)),
            "depth": hseg.effect("hseg-counts", "depth", (80, 160, 320)),
            "events": hseg.events(),
            "mixhmm": mixhmm_recovery(pool, genomes, pictures / "mixhmm.png"),
            "crl2324": crl2324(arguments.crl2324),
        }
    page = (
        (HERE / "papers.template.md")
        .read_text()
        .format(
            **parts,
            replicates=arguments.replicates,
            regions=22 * genomes,
            facets=f"FACETS {facets} included" if facets else "without FACETS, which was not installed",
            machine=f"{available_cpus()} {platform.machine()} cores",
            wall=(time.monotonic() - started) / 60,
        )
    )
    (arguments.out / "papers.md").write_text(page)


if __name__ == "__main__":
    main()
