"""The sum over states inside the score, for many hypotheses at once. `score.py` gives the formula and the inputs."""

from libc.math cimport INFINITY, log, sqrtf
from libc.stdint cimport int32_t
from libc.string cimport memset

from hsegcli._vectors cimport dot, interpolate

import numpy as np

cdef enum:
    MAX_FRACTIONS = 64
    MAX_SCALES = 4

cdef enum:  # the posterior means of a segment
    MAJOR
    MINOR
    SUBCLONAL
    MEANS

cdef float NEGLIGIBLE = 1e-2  # a link that cannot add this share to a segment's likelihood is skipped
cdef float LEAST_BELIEF = 1e-12  # from which a kind or a scale can still recover
cdef float T3_PEAK = 0.36755, T15_PEAK = 0.39235  # Student's t at 0, with 3 and 15 degrees of freedom


cdef struct Hypothesis:
    const float* levels  # the logR of each distinct total
    const float* places  # each state's column in the allelic table
    float depth_error
    Py_ssize_t table


cdef struct Seen:  # of a segment
    float logr
    const float* row  # of the allelic table
    float peak  # the row's highest column
    float top_depth, top_alleles  # the most that each term can be


cdef struct Density:
    float precision
    float heavy
    float light


cdef inline Density make_density(float noise, float bias, float mass) noexcept nogil:
    """Normal noise plus a t₃ bias, as a blend of t₁₅ and t₃ whose tail has the weight of the bias's own.

    density(r) = heavy / (1 + z² / 3)² + light / (1 + z² / 15)⁸, where z² = r² · precision
    """
    cdef Density density
    cdef float share = bias / (noise + bias)
    cdef float tail = share * sqrtf(share)
    density.precision = 1 / (noise + bias)
    density.heavy = mass * tail * T3_PEAK * sqrtf(density.precision)
    density.light = mass * (1 - tail) * T15_PEAK * sqrtf(density.precision)
    return density


cdef inline float light_tail(Density density, float square) noexcept nogil:
    cdef float freedom = 15
    cdef float most = 1e4  # keeps the result a normal number
    cdef float z2 = square * density.precision
    cdef float value = freedom / (freedom + (z2 if z2 < most else most))
    value *= value
    value *= value
    return density.light * value * value


cdef inline float evaluate(Density density, float residual) noexcept nogil:
    cdef float square = residual * residual
    cdef float freedom = 3
    cdef float value = freedom / (freedom + square * density.precision)
    return density.heavy * value * value + light_tail(density, square)


cdef inline void clear(float* values, Py_ssize_t n) noexcept nogil:
    memset(values, 0, n * sizeof(float))


def depth_density(const float[:, ::1] residuals, const float[::1] noise, const float[::1] bias):
    """Of each row's residuals, given that row's two variances."""
    if not residuals.shape[0] == noise.shape[0] == bias.shape[0]:
        raise ValueError("each row needs its variances")
    densities = np.empty((residuals.shape[0], residuals.shape[1]), np.float32)
    cdef float[:, ::1] out = densities
    cdef Density density
    cdef Py_ssize_t s, j
    for s in range(residuals.shape[0]):
        density = make_density(noise[s], bias[s], 1)
        for j in range(residuals.shape[1]):
            out[s, j] = evaluate(density, residuals[s, j])
    return densities


def look_up(const float[:, ::1] table, const float[::1] places):
    """Each row of a table at these fractional columns."""
    check_places(places, table.shape[1])
    values = np.empty((table.shape[0], places.shape[0]), np.float32)
    cdef float[:, ::1] out = values
    cdef Py_ssize_t s, j
    for s in range(table.shape[0]):
        for j in range(places.shape[0]):
            out[s, j] = interpolate(&table[s, 0], places[j])
    return values


cdef check_places(places, Py_ssize_t columns):
    places = np.asarray(places)
    if places.size and not (places.min() >= 0 and places.max() < columns - 1):
        raise ValueError("a place lies outside its table")


cdef check_segments(segments):
    columns = (
        segments.logr, segments.noise, segments.waves, segments.leverage, segments.drift, segments.drift_share,
        segments.stray, segments.weight, segments.draw, segments.shortness, segments.viability, segments.chromosome,
        segments.tables[0], segments.kin, segments.kin_subclonal,
    )
    if len(set(map(len, columns))) > 1 or segments.chromosome.min() < 0:
        raise ValueError("each segment needs one value in each column, and a chromosome")


cdef bint are_rows(rows, Py_ssize_t count) except -1:
    """Whether each is a row of a table that has so many."""
    numbers = np.asarray(rows)
    return numbers.min() >= 0 and numbers.max() < count


cdef class Urn:
    """Predicts each segment from those before it. One urn serves one thread."""

    cdef readonly means  # hypotheses by segments: the posterior mean of major, of minor, and of being subclonal
    cdef readonly clone_priors  # hypotheses by fractions, after the last segment
    # Of the segments
    cdef const float[::1] logr, noise, waves, leverage, drift, drift_share, stray, weight, draw, shortness, viability
    cdef const int32_t[::1] chromosome
    cdef const float[:, :, ::1] tables
    cdef const int32_t[:, ::1] peaks
    # Of the patient's other samples
    cdef const float[:, :, :, ::1] kin
    cdef const float[::1] scales, private_shares, kin_subclonal
    cdef float own_states, kept_subclones
    # Of the lattice
    cdef const float[::1] kind_weights, kind_sizes, short_shares, deleted
    cdef const float[:, ::1] kind_counts, steps, copies
    cdef const int32_t[:, ::1] links
    cdef const int32_t[::1] level_of
    cdef float subclonal_share, chromosome_draws, subclone_draws, chromosome_subclone_draws, new_clone
    cdef Py_ssize_t states, fractions, chromosomes
    # What has been drawn so far, in the genome and on each chromosome
    cdef float[::1] belief, scale_belief, counts, clone_counts, local_drawn, local_subclonal, local_private
    cdef float[:, ::1] local_counts
    cdef float drawn, subclonal, private
    # Of the hypothesis and the segment in hand
    cdef Hypothesis hypothesis
    cdef float[::1] shares, prior, depth, likelihood, clone_prior, by_fraction
    cdef Density steady, drifted
    cdef float* mean  # where its posterior's mean goes, if that is wanted

    def __init__(self, segments, lattice, Py_ssize_t fractions, float subclonal_share, constants):
        self.states = len(lattice.copies)
        self.fractions = fractions
        self.chromosomes = segments.chromosome.max() + 1
        self.subclonal_share = subclonal_share if len(lattice.links) else 0
        self.chromosome_draws = constants.chromosome_draws
        self.subclone_draws = constants.subclone_draws
        self.chromosome_subclone_draws = constants.chromosome_subclone_draws
        self.new_clone = constants.new_clone
        self.own_states = constants.own_states
        self.kept_subclones = constants.kept_subclones
        check_segments(segments)
        self.take_segments(segments)
        self.take_kin(segments)
        self.take_lattice(lattice)
        self.allocate()

    cdef take_segments(self, segments):
        self.logr = segments.logr
        self.noise = segments.noise
        self.waves = segments.waves
        self.leverage = segments.leverage
        self.drift = segments.drift
        self.drift_share = segments.drift_share
        self.stray = segments.stray
        self.weight = segments.weight
        self.draw = segments.draw
        self.shortness = segments.shortness
        self.viability = segments.viability
        self.chromosome = segments.chromosome
        self.tables = segments.tables
        self.peaks = segments.tables.argmax(axis=2).astype(np.int32)

    cdef take_kin(self, segments):
        self.kin = segments.kin
        self.kin_subclonal = segments.kin_subclonal
        self.scales = segments.scales
        self.private_shares = segments.private_shares
        scales = len(segments.scales)
        if scales > MAX_SCALES or len(segments.private_shares) != scales:
            raise ValueError(f"each of at most {MAX_SCALES} scales needs its share of private events")
        if scales and segments.kin.shape[1:] != (scales, 2, self.states + 1):
            raise ValueError("the other samples' prior does not match the states")

    cdef take_lattice(self, lattice):
        self.kind_weights = lattice.kind_weights.astype(np.float32)
        self.kind_counts = np.ascontiguousarray(lattice.kind_counts, np.float32)
        self.kind_sizes = lattice.kind_counts.sum(axis=1).astype(np.float32)
        self.short_shares = lattice.short_shares.astype(np.float32)
        self.deleted = (lattice.totals == 0).astype(np.float32)
        self.links = lattice.links.astype(np.int32)
        self.steps = lattice.steps.astype(np.float32)
        self.level_of = lattice.levels[1]
        self.copies = np.ascontiguousarray(lattice.mean_copies.T, np.float32)
        mixtures = self.fractions * self.links.shape[0]
        if self.fractions > MAX_FRACTIONS or self.level_of.shape[0] != self.states + mixtures:
            raise ValueError("the states do not match the links and fractions")

    cdef allocate(self):
        self.belief = np.zeros(self.kind_weights.shape[0], np.float32)
        self.scale_belief = np.zeros(self.scales.shape[0], np.float32)
        self.counts, self.shares, self.prior, self.depth, self.likelihood = np.zeros((5, self.states), np.float32)
        self.clone_counts, self.clone_prior, self.by_fraction = np.zeros((3, self.fractions), np.float32)
        self.local_drawn, self.local_subclonal, self.local_private = np.zeros((3, self.chromosomes), np.float32)
        self.local_counts = np.zeros((self.chromosomes, self.states), np.float32)

    def run(self, const float[:, ::1] levels, const float[:, ::1] places, const int32_t[::1] place_rows,
            const float[::1] errors, const int32_t[::1] table_numbers, double margin, bint describe=False):
        """Hypotheses by chromosomes: the log-likelihood. Hypothesis h has `levels[h]` and `places[place_rows[h]]`.

        One that falls more than `margin` behind an earlier one on the same segments is given up, at minus infinity.
        With `describe`, `means` and `clone_priors` are filled too.
        """
        self.check_hypotheses(levels, places, place_rows, errors, table_numbers)
        cdef Py_ssize_t h, hypotheses = levels.shape[0], segments = self.logr.shape[0]
        described = hypotheses if describe else 0
        loglik = np.zeros((hypotheses, self.chromosomes))
        self.means = np.zeros((described, segments, MEANS), np.float32)
        self.clone_priors = np.zeros((described, self.fractions), np.float32)
        cdef double[:, ::1] out = loglik
        cdef double[::1] lead = np.full(segments, -INFINITY)
        cdef float[:, :, ::1] means = self.means
        cdef float[:, ::1] clone_priors = self.clone_priors
        with nogil:
            for h in range(hypotheses):
                self.hypothesis = Hypothesis(&levels[h, 0], &places[place_rows[h], 0], errors[h], table_numbers[h])
                self.add_segments(&out[h, 0], &lead[0], margin, &means[h, 0, 0] if describe else NULL)
                if describe:
                    self.fraction_shares()
                    clone_priors[h] = self.clone_prior
        return loglik

    cdef check_hypotheses(self, const float[:, ::1] levels, const float[:, ::1] places, const int32_t[::1] place_rows,
                          const float[::1] errors, const int32_t[::1] table_numbers):
        check_places(places, self.tables.shape[2])
        if not (
            levels.shape[0] == place_rows.shape[0] == errors.shape[0] == table_numbers.shape[0]
            and levels.shape[1] > np.max(self.level_of) and places.shape[1] == self.level_of.shape[0]
            and are_rows(place_rows, places.shape[0]) and are_rows(table_numbers, self.tables.shape[0])
        ):
            raise ValueError("the hypotheses do not match the lattice or the tables")

    cdef void add_segments(self, double* loglik, double* lead, double margin, float* means) noexcept nogil:
        """One hypothesis's log-likelihood by chromosome. `lead[s]` is the best sum so far of the segments up to s."""
        cdef double gain, running = 0
        cdef Py_ssize_t s
        self.empty()
        for s in range(self.logr.shape[0]):
            self.mean = means + MEANS * s if means else NULL
            gain = self.weight[s] * log(self.predict(s))
            loglik[self.chromosome[s]] += gain
            running += gain
            lead[s] = max(lead[s], running)
            if running < lead[s] - margin:
                loglik[0] = -INFINITY
                return

    def contents(self):
        """After the last hypothesis of a run: the shares of the states, of subclones, and of the fractions."""
        self.genome_shares()
        self.fraction_shares()
        return np.array(self.shares, float), self.subclonal_rate(), np.array(self.clone_prior, float)

    cdef void empty(self) noexcept nogil:
        cdef Py_ssize_t k
        for k in range(self.belief.shape[0]):
            self.belief[k] = self.kind_weights[k]
        for k in range(self.scales.shape[0]):
            self.scale_belief[k] = self.scales[k]
        clear(&self.counts[0], self.states)
        clear(&self.clone_counts[0], self.fractions)
        clear(&self.local_counts[0, 0], self.chromosomes * self.states)
        clear(&self.local_drawn[0], self.chromosomes)
        clear(&self.local_subclonal[0], self.chromosomes)
        clear(&self.local_private[0], self.chromosomes)
        self.drawn = self.subclonal = self.private = 0

    cdef inline void genome_shares(self) noexcept nogil:
        cdef float* shares = &self.shares[0]
        cdef const float* counts = &self.counts[0]
        cdef const float* kind
        cdef float factor, own = 0
        cdef Py_ssize_t k, j, n = self.states
        clear(shares, n)
        for k in range(self.belief.shape[0]):
            factor = self.belief[k] / (self.kind_sizes[k] + self.drawn)
            kind = &self.kind_counts[k, 0]
            own += factor
            for j in range(n):
                shares[j] += factor * kind[j]
        for j in range(n):
            shares[j] += own * counts[j]

    cdef inline void fraction_shares(self) noexcept nogil:
        cdef float unit = 1 / (self.new_clone + self.subclonal)
        cdef float fresh = self.new_clone / self.fractions
        cdef Py_ssize_t x
        for x in range(self.fractions):
            self.clone_prior[x] = (fresh + self.clone_counts[x]) * unit

    cdef inline float subclonal_rate(self) noexcept nogil:
        return self.in_genome(self.subclonal_share, self.subclonal)

    cdef inline float private_rate(self, Py_ssize_t scale, Py_ssize_t c) noexcept nogil:
        return self.on_chromosome(c, self.in_genome(self.private_shares[scale], self.private), self.local_private[c])

    cdef inline float in_genome(self, float share, float count) noexcept nogil:
        """The rate of something, from its usual share and its count among the genome's draws."""
        return (self.subclone_draws * share + count) / (self.subclone_draws + self.drawn)

    cdef inline float on_chromosome(self, Py_ssize_t c, float rate, float count) noexcept nogil:
        """The same from the genome's rate and one chromosome's draws: one event can span many segments."""
        return (self.chromosome_subclone_draws * rate + count) / (self.chromosome_subclone_draws + self.local_drawn[c])

    cdef float predict(self, Py_ssize_t s) noexcept nogil:
        """The density of segment s, which is then added to the urn."""
        cdef Py_ssize_t j, n = self.states, c = self.chromosome[s]
        cdef const float* prior = &self.prior[0]
        cdef const float* likelihood = &self.likelihood[0]
        cdef float rate = self.on_chromosome(c, self.subclonal_rate(), self.local_subclonal[c])
        rate += self.kin_subclonal[s] * (self.kept_subclones - rate)
        cdef float of_genome = self.set_prior(s)
        self.set_likelihood(s, 1 - rate)

        cdef float clonal = dot(prior, likelihood, n) + self.stray[s]
        cdef float in_states = self.add_copies(0, prior, likelihood, n, 1) if self.mean else 0
        cdef float mixed = self.add_mixtures(s, rate, NEGLIGIBLE * clonal)
        cdef float density = clonal + mixed
        if self.mean:
            self.mean[<int>SUBCLONAL] = mixed
            for j in range(<int>MEANS):
                self.mean[j] /= in_states + mixed + 1e-30
        if self.scales.shape[0]:
            self.learn_from_kin(s, density)
        self.learn(s, density, mixed, of_genome)
        return density

    cdef inline float set_prior(self, Py_ssize_t s) noexcept nogil:
        """Fills `prior` with π, and gives the weight that the genome's shares G have in it."""
        cdef Py_ssize_t j, c = self.chromosome[s]
        cdef const float* local = &self.local_counts[c, 0]
        cdef const float* shares = &self.shares[0]
        cdef const float* short_shares = &self.short_shares[0]
        cdef float* prior = &self.prior[0]
        cdef float shortness = self.shortness[s]
        cdef float of_local = (1 - shortness) / (self.chromosome_draws + self.local_drawn[c])
        cdef float of_genome = of_local * self.chromosome_draws
        self.genome_shares()
        for j in range(self.states):
            prior[j] = of_genome * shares[j] + of_local * local[j] + shortness * short_shares[j]
        if self.scales.shape[0]:
            self.borrow(s)
            of_genome *= self.own_states
        return of_genome

    cdef inline void set_likelihood(self, Py_ssize_t s, float clonal_rate) noexcept nogil:
        """Fills `depth` with each clonal state's D, and `likelihood` with D A times the chance of a viable clone."""
        cdef Py_ssize_t j, n = self.states
        cdef Hypothesis hypothesis = self.hypothesis
        cdef const float* row = &self.tables[hypothesis.table, s, 0]
        cdef const float* deleted = &self.deleted[0]
        cdef float* depth = &self.depth[0]
        cdef float* likelihood = &self.likelihood[0]
        cdef float lethal = clonal_rate * (1 - self.viability[s])
        cdef float bias = self.waves[s] + hypothesis.depth_error * hypothesis.depth_error * self.leverage[s]
        self.steady = make_density(self.noise[s], bias, 1 - self.drift_share[s])
        self.drifted = make_density(self.drift[s], 0, self.drift_share[s])
        for j in range(n):
            likelihood[j] = interpolate(row, hypothesis.places[j])
        self.depth_terms(depth, self.logr[s], 0, n)
        for j in range(n):
            likelihood[j] *= depth[j] * (clonal_rate - lethal * deleted[j])

    cdef float add_copies(self, Py_ssize_t start, const float* prior, const float* likelihood, Py_ssize_t n,
                          float factor) noexcept nogil:
        """Adds n states' copies to the mean, each by its density, and gives their sum."""
        cdef float density, total = 0
        cdef Py_ssize_t j
        for j in range(n):
            density = factor * prior[j] * likelihood[j]
            total += density
            self.mean[<int>MAJOR] += density * self.copies[0, start + j]
            self.mean[<int>MINOR] += density * self.copies[1, start + j]
        return total

    cdef void borrow(self, Py_ssize_t s) noexcept nogil:
        """Replaces most of the prior by what the patient's other samples expect."""
        cdef float* prior = &self.prior[0]
        cdef const float* kept
        cdef const float* changed
        cdef float weight, rate, own = self.own_states
        cdef Py_ssize_t r, j, n = self.states
        for j in range(n):
            prior[j] *= own
        for r in range(self.scales.shape[0]):
            weight = (1 - own) * self.scale_belief[r]
            rate = self.private_rate(r, self.chromosome[s])
            kept = &self.kin[s, r, 0, 0]
            changed = &self.kin[s, r, 1, 0]
            for j in range(n):
                prior[j] += weight * (kept[j] + rate * (changed[j] - kept[j]))

    cdef void learn_from_kin(self, Py_ssize_t s, float density) noexcept nogil:
        """Counts the segment's chance of a private event, and weighs each scale by how well it predicted it."""
        cdef const float* likelihood = &self.likelihood[0]
        cdef float predicted[MAX_SCALES]
        cdef float mean = 0
        cdef float private = 0
        cdef float unit = (1 - self.own_states) / density
        cdef float rate, changed
        cdef Py_ssize_t r, n = self.states, c = self.chromosome[s]
        for r in range(self.scales.shape[0]):
            rate = self.private_rate(r, c)
            changed = rate * dot(&self.kin[s, r, 1, 0], likelihood, n)
            predicted[r] = changed + (1 - rate) * dot(&self.kin[s, r, 0, 0], likelihood, n)
            mean += self.scale_belief[r] * predicted[r]
            private += self.scale_belief[r] * changed
        for r in range(self.scales.shape[0]):
            self.scale_belief[r] *= 1 + self.weight[s] * unit * (predicted[r] - mean)
            self.scale_belief[r] = max(self.scale_belief[r], LEAST_BELIEF)
        self.private += self.draw[s] * unit * private
        self.local_private[c] += self.draw[s] * unit * private

    cdef inline Seen seen(self, Py_ssize_t s) noexcept nogil:
        cdef const float* row = &self.tables[self.hypothesis.table, s, 0]
        cdef int32_t peak = self.peaks[self.hypothesis.table, s]
        return Seen(self.logr[s], row, peak, self.steady.heavy + self.steady.light, row[peak])

    cdef inline bint is_negligible(self, Seen seen, Py_ssize_t first, Py_ssize_t second, float prior,
                                   float least) noexcept nogil:
        """Whether a link stays under `least`. Each term is highest at its peak if that is on the link, or at an end."""
        cdef const float* levels = self.hypothesis.levels
        cdef const float* places = self.hypothesis.places
        cdef float bound
        if levels[self.level_of[first]] < seen.logr < levels[self.level_of[second]]:
            bound = prior * seen.top_depth
        else:
            bound = prior * max(self.depth[first], self.depth[second])
        if bound * seen.top_alleles < least:
            return True
        if (places[first] < seen.peak) != (places[second] < seen.peak):
            return False
        return bound * max(interpolate(seen.row, places[first]), interpolate(seen.row, places[second])) < least

    cdef inline void depth_terms(self, float* depth, float logr, Py_ssize_t start, Py_ssize_t n) noexcept nogil:
        """D of n states from `start`."""
        cdef const float* levels = self.hypothesis.levels
        cdef const int32_t* level_of = &self.level_of[start]
        cdef Density steady = self.steady, drifted = self.drifted
        cdef Py_ssize_t j
        for j in range(n):
            depth[j] = logr - levels[level_of[j]]
        for j in range(n):  # apart, so that this loop can be vectorised
            depth[j] = evaluate(steady, depth[j]) + light_tail(drifted, depth[j] * depth[j])

    cdef float add_mixtures(self, Py_ssize_t s, float rate, float least) noexcept nogil:
        """The density of being a mixture. Each link adds its part to the likelihood of its two ends.

        A clone of fraction f lies at f along a link if it arose in the first end's state, and else at 1 - f.
        """
        cdef float[MAX_FRACTIONS] depth, likelihood, rising, falling, mirrored_prior
        cdef const float* places = self.hypothesis.places
        cdef const float* clone_prior = &self.clone_prior[0]
        cdef Seen seen = self.seen(s)
        cdef float of_first, of_second, total = 0
        cdef Py_ssize_t link, first, second, start, x, n = self.fractions, level_in_hand = -1
        self.fraction_shares()
        for x in range(n):
            rising[x] = falling[x] = 0
            mirrored_prior[x] = clone_prior[n - 1 - x]
        for link in range(self.links.shape[0]):
            first, second = self.links[link, 0], self.links[link, 1]
            of_first = rate * self.prior[first] * self.steps[link, 0]
            of_second = rate * self.prior[second] * self.steps[link, 1]
            if self.is_negligible(seen, first, second, of_first + of_second, least):
                continue
            start = self.states + link * n
            if self.level_of[start] != level_in_hand:  # links between the same totals follow one another
                level_in_hand = self.level_of[start]
                self.depth_terms(depth, seen.logr, start, n)
            for x in range(n):
                likelihood[x] = depth[x] * interpolate(seen.row, places[start + x])
            for x in range(n):
                rising[x] += of_first * likelihood[x]
                falling[x] += of_second * likelihood[x]
            self.likelihood[first] += rate * self.steps[link, 0] * dot(likelihood, clone_prior, n)
            self.likelihood[second] += rate * self.steps[link, 1] * dot(likelihood, mirrored_prior, n)
            if self.mean:
                self.add_copies(start, clone_prior, likelihood, n, of_first)
                self.add_copies(start, mirrored_prior, likelihood, n, of_second)
        for x in range(n):
            self.by_fraction[x] = clone_prior[x] * (rising[x] + falling[n - 1 - x])
            total += self.by_fraction[x]
        return total

    cdef void learn(self, Py_ssize_t s, float density, float mixed, float of_genome) noexcept nogil:
        """Adds the segment's posterior to the counts, and weighs each kind by how well it predicted the segment."""
        cdef Py_ssize_t k, j, x, n = self.states, c = self.chromosome[s]
        cdef const float* likelihood = &self.likelihood[0]
        cdef const float* prior = &self.prior[0]
        cdef float* counts = &self.counts[0]
        cdef float* local = &self.local_counts[c, 0]
        cdef float of_counts = dot(counts, likelihood, n)
        cdef float mean = dot(&self.shares[0], likelihood, n)
        cdef float predicted, posterior
        cdef float unit = self.draw[s] / density
        cdef float gained = self.draw[s] - unit * self.stray[s]
        for k in range(self.belief.shape[0]):
            predicted = (dot(&self.kind_counts[k, 0], likelihood, n) + of_counts) / (self.kind_sizes[k] + self.drawn)
            self.belief[k] *= 1 + self.weight[s] * of_genome * (predicted - mean) / density
            self.belief[k] = max(self.belief[k], LEAST_BELIEF)
        for j in range(n):
            posterior = unit * prior[j] * likelihood[j]
            counts[j] += posterior
            local[j] += posterior
        for x in range(self.fractions):
            self.clone_counts[x] += unit * self.by_fraction[x]
        self.drawn += gained
        self.local_drawn[c] += gained
        self.subclonal += unit * mixed
        self.local_subclonal[c] += unit * mixed
