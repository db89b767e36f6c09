"""Fit the default models' prior on karyotypes, and print it as hsegcli/model/karyotypes.tsv.

    python benchmarks/fit_karyotypes.py KARYOTYPES.tsv.gz > hsegcli/model/karyotypes.tsv

The table has the columns tumour, _, start, end, major and minor. The prior is a mixture of Dirichlet
distributions over the shares of the genome in each state.
"""

import sys

import numpy as np
from scipy.special import digamma, gammaln, logsumexp

from hsegcli.infer.ranking import FULL_LENGTH

STATES = [(total - minor, minor) for total in range(9) for minor in range(total // 2 + 1)]
KINDS = 8
MAX_SIZE = 15  # draws that a kind counts for at most, as other cancers and callers differ from these
FLOOR = 0.003  # no state is impossible in any kind
MIN_ODD = 0.1  # a genome with fewer odd copy numbers is better told as its half with subclones


def count_states(table):
    """Draws of each state in each tumour, and each tumour's ploidy."""
    tumour, _, start, end, major, minor = table.T
    length, counts = end - start + 1, []
    for number in np.unique(tumour):
        own = tumour == number
        if np.average((major | minor)[own] % 2, weights=length[own]) >= MIN_ODD:
            counts.append([length[own & (major == a) & (minor == b)].sum() / FULL_LENGTH for a, b in STATES])
    counts = np.array(counts)
    return counts, counts @ np.sum(STATES, axis=1) / counts.sum(axis=1)


def fit(counts, ploidy):
    """EM, started from equal groups by ploidy, with Minka's fixed point for each Dirichlet."""
    member = np.eye(KINDS)[np.argsort(np.argsort(ploidy)) * KINDS // len(ploidy)]
    alpha, draws = FLOOR + member.T @ counts / member.sum(axis=0)[:, None] / 3, counts.sum(axis=1)[:, None]
    for _ in range(500):
        size = alpha.sum(axis=1)
        gain = np.einsum("tk,tkj->kj", member, digamma(counts[:, None] + alpha) - digamma(alpha))
        alpha = (alpha * gain / (member * (digamma(draws + size) - digamma(size))).sum(axis=0)[:, None]).clip(FLOOR)
        size = alpha.sum(axis=1)
        loglik = (gammaln(counts[:, None] + alpha) - gammaln(alpha)).sum(axis=2) + gammaln(size) - gammaln(draws + size)
        loglik += np.log(member.mean(axis=0))
        member = np.exp(loglik - logsumexp(loglik, axis=1, keepdims=True))
    return member.mean(axis=0), (alpha * np.minimum(1, MAX_SIZE / size)[:, None]).clip(FLOOR)


def main():
    weights, alpha = fit(*count_states(np.loadtxt(sys.argv[1], dtype=np.int64, skiprows=1)))
    print("# Kinds of karyotype: each one's weight, and its Dirichlet counts for each state.")
    print("# Fitted by benchmarks/fit_karyotypes.py to TCGA tumours as called and released by ASCAT's authors.")
    print("weight", *(f"{a}+{b}" for a, b in STATES), sep="\t")
    for weight, row in zip(weights, alpha, strict=True):
        print(*(f"{value:.3g}" for value in (weight, *row)), sep="\t")


if __name__ == "__main__":
    main()
