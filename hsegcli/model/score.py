"""The one score: the log-posterior of a hypothesis, summed over each segment's states and over the clones' fractions.

    score(h) = log p(h) + Σ_s w_s log( Σ_j P(j | longer segments) D_sj(h) A_sj(h) + stray_s ) + mutations(h)

The sum runs over the longest autosomal segments, longest first, after merging neighbours that a wave could have parted.
terms.py defines D, A, stray and u(ℓ, k). A segment's weight w is its covered length ℓ over `full_length`, at most 1,
and a chromosome's weights are scaled to add up to at most `chromosome_weight`.

P is an urn: a genome reuses its states, a chromosome its own, and subclones their fractions, so an unusual karyotype or
a clone is paid for once. Each segment adds its posterior, times ℓ / `draw_length` up to 1, to the counts n of the
genome and nᶜ of its chromosome, which total N and Nᶜ. Its subclonal part also goes to the counts m of the fractions,
which total M and Mᶜ. With u = u(ℓ, `focal_length`),

    genome       Gⱼ = Σₖ βₖ (aₖⱼ + nⱼ) / (Σ aₖ + N)
    chromosome   πⱼ = (1 - u) (chromosome_draws · Gⱼ + nᶜⱼ) / (chromosome_draws + Nᶜ) + u · shortⱼ
    subclonal    κ  = (subclone_draws · subclonal_share + M) / (subclone_draws + N)
                 κᶜ = (chromosome_subclone_draws · κ + Mᶜ) / (chromosome_subclone_draws + Nᶜ)
    fraction     qₓ = (new_clone / 47 + mₓ) / (new_clone + M)

A clonal state has the prior (1 - κᶜ) πⱼ, and 0+0 has that times exp(-ℓ / `focal_length`). A clone of fraction x that
arises in state j has κᶜ πⱼ qₓ, shared among j's links. `short` is a flatter prior with room for deletions. The aₖ are
the kinds of karyotype in karyotypes.tsv, and one that allows anything. After each segment, a kind's weight β is
multiplied by 1 + w (its density over the mixture's - 1).

Where a patient has other samples, P is their states, but for the share `own_states`. They are doubled or halved if that
predicted the longer segments (`doubled_alone`), and changed by private events, which are counted as subclones are.
The chance that doubling takes their state past the top one is added to `long_stray`, as no state can stand for it.

p(h) is flat in purity and in the level of logR. The two error scales are log-normal about twice `logr_tolerance` and
`allelic_tolerance`. The compression is t₃, and the saturation and the bend are normal. The share of long runs is the
larger of `long_runs` with the probability `inbred`.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import NamedTuple

import numpy as np

from hsegcli.data import Floats, Ints, Mask
from hsegcli.model._score import Urn
from hsegcli.model.constants import CONSTANTS
from hsegcli.model.hypothesis import Genomes, Hypothesis, Mixture
from hsegcli.model.lattice import FRACTIONS, Lattice
from hsegcli.model.segments import Summaries
from hsegcli.model.settings import SearchModel
from hsegcli.model.states import mixed_copies
from hsegcli.model.terms import LOGR_RANGE, AllelicTerm, DepthTerm, flattened, place_of, shortness
from hsegcli.signal.track import Track
lazy from hsegcli.model.mutations import MutationTerm

type MaybeMutations = MutationTerm | None  # a field's own annotation would import it at once

SCORED_SEGMENTS = 100  # the longest
ALLELIC_ERRORS = np.array([0.5, 1, 2, 4])  # multiples of the model's `allelic_tolerance`


class Scored(NamedTuple):
    """The segments as the kernel takes them, longest first."""

    logr: Floats
    noise: Floats
    waves: Floats
    leverage: Floats
    drift: Floats
    drift_share: Floats
    stray: Floats
    weight: Floats
    draw: Floats
    shortness: Floats
    viability: Floats
    chromosome: Ints
    tables: Floats  # one allelic term for each of `Score.allelic_choices`
    scales: Floats  # these four are `Kin`'s; a lone sample has no scales
    private_shares: Floats
    kin: Floats
    kin_subclonal: Floats


class Karyotype(NamedTuple):
    """What the whole genome says of the state of one more segment."""

    shares: Floats  # of the clonal states
    subclonal: float
    fractions: Floats  # of the subclones, over FRACTIONS


def viability(length: Floats) -> Floats:
    """The chance that cells outlive the loss of both copies of so many bases."""
    return np.exp(-(length / CONSTANTS.focal_length).clip(max=40))


def stray_density(alleles: AllelicTerm, short: Floats, long_stray: Floats | float) -> Floats:
    """Of being in no state: an amplicon, two subclones at once, or an artefact."""
    return (long_stray + CONSTANTS.short_stray * short) * alleles.any_angle / LOGR_RANGE


def scored_rows(segments: Summaries, track: Track) -> Ints:
    """The segments that are scored: the longest on the autosomes, or on the best chromosomes that there are."""
    stretches = track.observations.stretches
    by_stretch = [2 * stretch.autosome + stretch.germline - bool(stretch.normal_event) for stretch in stretches]
    worth = np.array(by_stretch)[segments.stretch]
    order = np.lexsort((-segments.length, -worth))[:SCORED_SEGMENTS]
    counts = segments.length[order] > segments.length[order[0]] / 500
    return order[(worth[order] == worth.max()) & counts]


@dataclass(frozen=True)
class Score:
    track: Track
    segments: Summaries  # longest first
    lattice: Lattice
    model: SearchModel
    long_stray: float
    baseline: float | None = None  # the logR of two copies, where the user fixes it
    mutations: MaybeMutations = None  # the somatic calls in these segments

    def __call__(self, hypotheses: Hypothesis, margin: float = np.inf) -> Floats:
        """Minus infinity for a hypothesis that falls more than `margin` behind an earlier one."""
        return self.by_chromosome(hypotheses, margin).sum(axis=1) + self.log_prior(hypotheses)

    def by_chromosome(self, hypotheses: Hypothesis, margin: float = np.inf) -> Floats:
        """Hypotheses by chromosomes: the log-likelihood."""
        columns = Hypothesis._make(np.atleast_1d(field).astype(np.float32)[:, None] for field in hypotheses)
        totals, _ = self.lattice.levels
        levels = flattened(self.mixture(columns).logr(totals.astype(np.float32))).astype(np.float32)
        rows: dict[tuple[float, float], int] = {}  # hypotheses of one purity and bend share their allele fractions
        pairs = zip(columns.purity[:, 0].tolist(), columns.bend[:, 0].tolist(), strict=True)
        place_rows = np.array([rows.setdefault(pair, len(rows)) for pair in pairs], np.int32)
        purity, bend = np.array(list(rows), np.float32).T[:, :, None]
        places = place_of(Mixture(purity, 2, bend=bend).minor_fraction(self.lattice.mean_copies.astype(np.float32)))
        errors, runs = self.allelic_choices.T
        tables = (np.abs(columns.allelic_error - errors) + np.abs(columns.long_runs - runs)).argmin(axis=1)
        given = levels, places, place_rows, columns.depth_error[:, 0], tables.astype(np.int32)
        loglik = self._urn.run(*given, margin, describe=self.mutations is not None)
        if self.mutations is not None:
            kept = np.isfinite(loglik[:, 0])
            chromosome = self.scored.chromosome[self.mutations.segment]
            by_call = self.mutations(self._genomes(columns.purity[:, 0], kept))
            loglik[kept] += by_call @ np.eye(loglik.shape[1])[chromosome]
        return loglik

    def genome(self, hypothesis: Hypothesis) -> Genomes:
        """What the mutations are judged by. Only a score that has them keeps it."""
        self.by_chromosome(hypothesis)
        return self._genomes(np.array([hypothesis.purity]), np.array([True]))

    def _genomes(self, purity: Floats, kept: Mask) -> Genomes:
        """Of the urn's last run."""
        means = self._urn.means[kept]
        return Genomes(purity[kept], means[..., :2], means[..., 2], self._urn.clone_priors[kept])

    def log_prior(self, hypotheses: Hypothesis) -> Floats:
        """Flat in purity and in the level of logR. The states' prior is inside the sum."""
        model = self.model
        deviations = [
            np.log(hypotheses.depth_error / (2 * model.logr_tolerance)) / CONSTANTS.error_spread,
            np.log(hypotheses.allelic_error / model.allelic_tolerance) / CONSTANTS.error_spread,
            (hypotheses.saturation - model.saturation) / max(1.5 * model.saturation, 1e-9),
            hypotheses.bend / (CONSTANTS.bend * self.track.alleles.blur.at_balance),
        ]
        compression = (hypotheses.compression - model.compression) / max(model.compression_sd, 1e-9)
        inbred = hypotheses.long_runs > CONSTANTS.long_runs[0]
        prior: Floats = -0.5 * sum(deviation**2 for deviation in deviations) + inbred * np.log(CONSTANTS.inbred)
        return prior - 2 * np.log1p(compression**2 / 3)

    def karyotype(self, hypothesis: Hypothesis) -> Karyotype:
        self.by_chromosome(hypothesis)
        return Karyotype(*self._urn.contents())

    def mixture(self, hypotheses: Hypothesis) -> Mixture:
        """ψ = (α ploidy + 2 (1 - α)) / the genome's mean DNA relative to that at a logR of 0."""
        purity, compression, saturation = hypotheses.purity, hypotheses.compression, hypotheses.saturation
        if self.baseline is None:
            mean_ratio = np.interp(compression, *self._mean_ratios).astype(np.float32)
            psi = mixed_copies(hypotheses.ploidy, purity) / mean_ratio
        else:
            psi = 2 * np.exp2(-self.baseline / (compression - saturation * self.baseline))
        alleles = self.track.alleles
        return Mixture(purity, psi, compression, saturation, hypotheses.bend, alleles.leak, alleles.contamination)

    @property
    def least_purity(self) -> float:
        """Under which a tumour cannot be told from the sample's own biases."""
        return CONSTANTS.least_purity if self.segments.phased is None else CONSTANTS.least_phased_purity

    @cached_property
    def allelic_choices(self) -> Floats:
        """The pairs of allelic error and share of long runs that a hypothesis may have."""
        runs = CONSTANTS.long_runs[:1] if self.track.alleles.genotyped else CONSTANTS.long_runs
        return np.array(list(product(ALLELIC_ERRORS * self.model.allelic_tolerance, runs)))

    @cached_property
    def _mean_ratios(self) -> tuple[Floats, Floats]:
        compressions = np.linspace(0.2, 1.5, 66)
        ratios = np.exp2((self.segments.logr / compressions[:, None]).clip(max=4))
        return compressions, np.average(ratios, axis=1, weights=self.segments.length)

    @cached_property
    def _urn(self) -> Urn:
        return Urn(self.scored, self.lattice, len(FRACTIONS), self.model.subclonal_share, CONSTANTS)

    @cached_property
    def scored(self) -> Scored:
        segments, length = self.segments, self.segments.length
        depth = DepthTerm(segments)
        alleles = AllelicTerm(segments, self.track.alleles)
        short = shortness(length, self.model.short_event)
        artefact = CONSTANTS.artefacts * short
        tables = [
            (1 - artefact[:, None]) * alleles.steady(error)
            + (artefact * alleles.any_angle + alleles.homozygous(runs))[:, None]
            for error, runs in self.allelic_choices.tolist()
        ]
        focal = shortness(length, CONSTANTS.focal_length)
        weight = (length / CONSTANTS.full_length).clip(max=1)
        weight *= np.minimum(CONSTANTS.chromosome_weight / np.bincount(segments.stretch, weight)[segments.stretch], 1)
        beyond_states = segments.kin.beyond_states if segments.kin else 0
        columns = {
            "logr": depth.logr,
            "noise": depth.noise,
            "waves": segments.waves,
            "leverage": depth.leverage,
            "drift": depth.drift,
            "drift_share": artefact,
            "stray": stray_density(alleles, focal, self.long_stray + beyond_states),
            "weight": weight,
            "draw": (length / CONSTANTS.draw_length).clip(max=1),
            "shortness": focal,
            "viability": viability(length),
            "tables": np.array(tables),
            **self._kin_columns(),
        }
        chromosome = np.searchsorted(sorted(set(segments.stretch.tolist())), segments.stretch).astype(np.int32)
        return Scored(chromosome=chromosome, **{name: column.astype(np.float32) for name, column in columns.items()})

    def _kin_columns(self) -> dict[str, Floats]:
        kin, count = self.segments.kin, len(self.segments.length)
        if kin is None:
            empty = {"scales": np.zeros(0), "private_shares": np.zeros(0), "kin": np.zeros((count, 0, 2, 0))}
            return empty | {"kin_subclonal": np.zeros(count)}
        scales, shares = np.array(kin.scales), np.array(kin.private_shares)
        return {"scales": scales, "private_shares": shares, "kin": kin.states, "kin_subclonal": kin.subclonal}
