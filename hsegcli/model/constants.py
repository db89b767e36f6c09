"""The default model's priors and error scales that no model file sets. The formulas use these names.

Each names its source. "Real" ones were read off the real samples of docs/benchmarks.md, "chosen" ones were picked from
two to four round values on those samples and the simulated suites, and "assumed" ones were set once and never varied.
"""

from typing import NamedTuple


class Constants(NamedTuple):
    # What a segment counts for
    full_length: float = 2e7  # bases from which it has its whole weight. Assumed: a short arm.
    chromosome_weight: float = 3.0  # the most that a chromosome's segments weigh, as they share its bias. Chosen.
    draw_length: float = 3e7  # bases from which it is a whole draw from the urn. Assumed; the prior is fitted with it.

    # Karyotypes
    any_kind: float = 0.02  # of tumours, unlike any in the table. Assumed.
    chromosome_draws: float = 2.0  # that the genome counts for, against a chromosome's own segments. Assumed.
    short_deletions: float = 0.06  # of short segments, without a copy. Assumed.
    focal_length: float = 5e6  # the scale of focal events, and of the deletions that cells survive. Assumed.
    silent_doubling: float = 0.05  # of tumours, doubled with hardly an odd state: 19 of the 400 TCGA karyotypes.

    # Subclones
    subclone_draws: float = 20.0  # that the model's `subclonal_share` counts for. Chosen.
    chromosome_subclone_draws: float = 0.5  # that the genome's share counts for, against a chromosome's own. Chosen.
    new_clone: float = 2.0  # the weight of a new fraction, against those of earlier subclones. Chosen.
    rare_step: float = 0.2  # copy-neutral LOH, or losing the last copy, against a gain or a loss. Assumed.
    least_clone: float = 0.09  # of the tumour cells; a smaller clone is scored, but not called. Rounds to 10%.

    # A patient's samples
    private_share: float = 0.12  # of the genome, with an event that another sample lacks. Assumed: as for subclones.
    doubled_private_share: float = 0.3  # the same after a doubling, which many losses follow. Assumed.
    private_breaks: float = 0.5  # how much rarer a break is where the other samples have none. Chosen.
    further_event: float = 0.2  # how much rarer a change of one more copy is. Assumed.
    trunk_breaks: float = 0.3  # of the breaks that some sample shows, at which the trunk is redrawn. Assumed.
    kin_evidence: float = 0.5  # the power with which other samples weigh the first one's fits. Assumed.
    doubled_alone: float = 0.08  # the prior of a doubling that another sample lacks; and of the reverse. Assumed.
    own_states: float = 0.03  # the part of a sample's prior that stays its own. Assumed.
    kept_subclones: float = 0.5  # of another sample's subclonal segments, that are subclonal here too. Even odds.
    mirrored: float = 0.05  # of segments that two samples have imbalanced, towards different parents. Assumed.
    unrelated: float = 0.02  # of samples, from a second tumour. Assumed.
    lean_error: float = 0.001  # of a segment's allele fraction along known haplotypes. Assumed.
    lean_scale_error: float = 0.1  # and its error in proportion, as the haplotypes are only partly known. Assumed.
    least_phased_purity: float = 0.005  # under which none is given, with such haplotypes. Rounds to 1%.

    # Somatic mutations
    mutation_kinds: tuple[float, ...] = (2, 0.3, 1.5, 0.1, 0.3, 1, 0.2, 0.5)  # first counts, by `Kind`. Chosen.
    unvetted: float = 2.0  # more that are inherited, in a tumour without a normal. Assumed.
    no_clone: float = 0.5  # the prior that the mutations show no clone, where copy number shows none. Even odds.
    flat_tumour: float = 0.1  # of tumours, without a long event. Assumed.
    least_flat_purity: float = 0.2  # that the calls alone may give: artefacts reach a tenth of the reads. Assumed.
    call_misfit: float = 0.04  # of log-likelihood a call, that the kinds may miss of a tumour's own. Chosen.
    most_calls: float = 300.0  # that any number count for. Assumed.
    call_bias: float = 0.07  # log odds by which their mapping bias may differ from the SNPs'. Real: that bias's size.
    call_spread: float = 0.03  # the least noise beyond counting, as an angle. Real: SNPs have 0.024 to 0.043.
    artefact_share: float = 0.04  # of the reads, in the mean artefact. Assumed.
    wild_calls: float = 0.15  # of artefacts, with any share. Assumed.

    # Errors in depth, as logR
    background: float = 0.1  # copies a cell that stray reads and cross-hybridisation leave. Assumed.
    stray_signal: float = 0.15  # the error for each unit that logR lies under -1. Assumed.
    level_error: float = 2.0  # how fast the bias grows with the distance from the mean level. Assumed.
    gene_drift: float = 0.35  # of a whole gene. Real: the stomach exome's drift by about a copy.
    drift_waves: float = 10.0  # times the waves' variance, added to that. Chosen.
    target_drift: float = 1.3  # of one target. Real: the panel's GC-rich exons drop by about 2.
    target_length: float = 1e4  # bases. Real: those exons span up to 2 kb.
    error_spread: float = 0.9  # of the logarithm of either error scale. Real: depth bias runs from 0.01 to 0.15.

    # Errors in alleles
    spread_error: float = 0.7  # θ₀, as a share of one SNP's noise. Assumed.
    angle_freedom: float = 6.0  # of the t that an angle's bias follows: lighter in the tails than depth's 3. Assumed.
    bend: float = 0.3  # of an array's bands, as a share of one SNP's noise. Real: H1395 and CRL-2324.

    # Segments that are in no state
    artefacts: float = 0.3  # of the shortest segments, in the score. Assumed.
    long_stray: float = 1e-3  # of long segments. Assumed.
    short_stray: float = 0.1  # of short ones. Assumed.

    # Calls. The first five start an EM in each sample.
    artefact_draws: float = 3.0  # short segments that the prior counts for. Chosen.
    prior_artefacts: float = 1.0  # and the artefacts beside them. Chosen.
    own_cnvs: float = 2.0  # more of those in a tumour without a normal. Chosen.
    bias_breaks: float = 1.0  # clear breaks at which only the bias changes, for each where the state does. Chosen.
    break_draws: float = 4.0  # that this counts for. Chosen.
    short_states: float = 0.12  # the part of a call's prior that is that of short segments. Chosen.
    focal_tilt: float = 8.0  # how much commoner deletions and amplicons are among short events. Chosen.
    amplified: float = 0.03  # of segments, above the top state. Assumed.
    short_subclones: float = 0.02  # how much rarer subclones are among short events. Assumed.

    # What is not tumour
    no_tumour: float = 0.5  # the prior of a sample without any. Even odds.
    least_purity: float = 0.09  # under which none is given. Rounds to 10%.
    null_stray: float = 1e-5  # of a healthy genome's long segments, in no state. Assumed.
    trisomy: float = 1e-3  # of them, with a third copy: about that of trisomy 21 at birth.
    longest_cnv: float = 3e6  # bases. Assumed: nearly all inherited CNVs are shorter.
    common_runs: float = 0.05  # of short segments, homozygous by linkage. Chosen.
    common_run_length: float = 1.5e6  # Real: the healthy arrays' runs.
    long_runs: tuple[float, float] = (0.002, 0.3)  # of long ones, without and with related parents. Assumed.
    long_run_length: float = 1e8  # Assumed: a few meioses.
    inbred: float = 0.03  # the prior of related parents. Assumed.
    coincidence: float = 0.05  # that a run starts and ends just where the depth changes. Assumed.

    # Doubt
    resampling: float = 0.7  # the strength with which chromosomes are resampled; 1 is the bootstrap's. Chosen.
    poor_depth: float = 0.07  # the bias of a poor library. Real: the worst chromosome of 16 normals is 0.15 off.
    poor_share: float = 0.25  # of the genome contradicted, for `poor_fit`. Real: sound samples have up to 0.1.
    lethal_length: float = 1e7  # bases without a copy, for `poor_fit`. Assumed.
    noisy: float = 0.5  # logR noise beyond counting. Real: sound arrays have up to 0.36, and failed ones 0.57 or more.


CONSTANTS = Constants()
