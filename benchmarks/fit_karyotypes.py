"""Fit the default model's prior on karyotypes, and print it as hsegcli/model/karyotypes.tsv.

    python benchmarks/fit_karyotypes.py KARYOTYPES.tsv.gz > hsegcli/model/karyotypes.tsv

The table has the columns tumour, chromosome, start, end, major and minor. The prior is a mixture of Dirichlet
distributions over the states. As in the score, each state of each chromosome is one draw, or part of one if short.
"""

import sys

import numpy as np
from scipy.special import digamma, gammaln, logsumexp

from hsegcli.model.constants import CONSTANTS
from hsegcli.model.lattice import RARE_STATE

STATES = [(total - minor, minor) for total in range(9) for minor in range(total // 2 + 1)]
KINDS = 8
# ASCAT has no subclones, so it calls a diploid tumour with a large one as mostly 2+2. This share of those is believed.
TRULY_DOUBLED = 0.25
MAX_SIZE = 25  # draws that a kind counts for at most, as other cancers and callers differ from these


def count_draws(table):
    """Tumours by states."""
    tumour, chromosome, start, end, major, minor = table.T
    lengths = np.zeros((tumour.max() + 1, chromosome.max() + 1, len(STATES)))
    for state, (a, b) in enumerate(STATES):
        rows = (major == a) & (minor == b)
        np.add.at(lengths, (tumour[rows], chromosome[rows], state), (end - start + 1)[rows])
    return (lengths / CONSTANTS.draw_length).clip(max=1).sum(axis=1)


def fit(counts):
    """EM, started from equal groups by ploidy, with Minka's fixed point for each Dirichlet."""
    draws = counts.sum(axis=1)[:, None]
    ploidy = counts @ np.sum(STATES, axis=1) / draws[:, 0]
    member = np.eye(KINDS)[np.argsort(np.argsort(ploidy)) * KINDS // len(ploidy)]
    alpha = RARE_STATE + member.T @ counts / member.sum(axis=0)[:, None] / 3
    for _ in range(500):
        size = alpha.sum(axis=1)
        gain = np.einsum("tk,tkj->kj", member, digamma(counts[:, None] + alpha) - digamma(alpha))
        loss = (member * (digamma(draws + size) - digamma(size))).sum(axis=0)
        alpha = alpha * gain / loss[:, None]
        alpha = (alpha * np.minimum(1, MAX_SIZE / alpha.sum(axis=1))[:, None]).clip(RARE_STATE)
        size = alpha.sum(axis=1)
        loglik = (gammaln(counts[:, None] + alpha) - gammaln(alpha)).sum(axis=2) + gammaln(size) - gammaln(draws + size)
        loglik += np.log(member.mean(axis=0))
        member = np.exp(loglik - logsumexp(loglik, axis=1, keepdims=True))
    return member.mean(axis=0), alpha


def main():
    weights, alpha = fit(count_draws(np.loadtxt(sys.argv[1], dtype=np.int64, skiprows=1)))
    weights[alpha[:, STATES.index((2, 2))] > alpha.sum(axis=1) / 2] *= TRULY_DOUBLED
    weights /= weights.sum()
    print("# Kinds of karyotype: each one's weight, and its Dirichlet counts for each state.")
    print("# Fitted by benchmarks/fit_karyotypes.py to TCGA tumours as called and released by ASCAT's authors.")
    print("weight", *(f"{a}+{b}" for a, b in STATES), sep="\t")
    for weight, row in zip(weights, alpha, strict=True):
        print(*(f"{value:.3g}" for value in (weight, *row)), sep="\t")


if __name__ == "__main__":
    main()
