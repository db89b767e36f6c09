"""Blocks of rows, and the compiled passes over runs, against plain numpy."""

import tracemalloc
import weakref
from copy import deepcopy
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
from tumours import simulate

from hsegcli import _runs, blockwise, calling
from hsegcli.api import Options, fit, to_logr, write_result
from hsegcli.runs import (
    best_rows,
    even_edges,
    lazy_rows,
    run_of,
    run_of_rising,
    run_sums,
    thinned,
    thinned_where,
    to_rows,
    weighted_means,
)
from hsegcli.signal.alleles import share_rows
from hsegcli.signal.logr import within_limits
from hsegcli.signal.observations import FRAGMENT_GAP, LONGEST_GAP, MAX_POOL, observe, pools
from hsegcli.signal.sex import stretches

EXAMPLE = Path(__file__).parent.parent / "examples/tumour.csv.gz"
EDGES = np.array([0, 1, 2, 40, 47, 100])


@pytest.mark.parametrize(("design", "study"), [("exome", {}), ("exome", {"depth": 5, "sex": "XY"}), ("array", {})])
def test_the_size_of_a_block_changes_no_result(design, study, monkeypatch, tmp_path):
    sample, files = simulate(design, loci=12_000, **study).sample, []
    for size in (1 << 20, 701):
        monkeypatch.setattr(blockwise, "BLOCK", size)
        profile = fit(sample, Options(threads=1))
        write_result(profile, tmp_path, Options(plot=False, tracks=False))
        files.append([(tmp_path / f"sample.{name}").read_bytes() for name in ("segments.tsv", "loci.npy")])
    assert files[0] == files[1]
    assert np.array_equal(np.load(tmp_path / "sample.loci.npy")["logr"], profile.signal.logr)


@pytest.mark.parametrize("length", [0, 1, 6, 7, 8, 50])
def test_rowwise_gives_what_the_function_does(length, monkeypatch):
    monkeypatch.setattr(blockwise, "BLOCK", 7)
    values = np.arange(length, dtype=np.float32)
    found = blockwise.rowwise(lambda a, factor, b: a * factor + b)(values, 3, values[::-1])
    assert found.dtype == np.float32
    assert np.array_equal(found, 3 * values + values[::-1])


def test_items_of_one_key_share_a_row_whichever_block_they_are_in(monkeypatch):
    monkeypatch.setattr(blockwise, "BLOCK", 2)
    keys, values = np.array([2, 0, 9, 2, 0]), np.array([1.0, 2, 3, 4, 6])
    rows, means = share_rows(lambda block: (keys[block], [values[block]]), len(keys))
    assert (rows.tolist(), means.tolist()) == ([1, 0, 2, 1, 0], [[4, 2.5, 3]])


@pytest.mark.parametrize("kind", [np.float32, float, np.int32, np.int64, bool])
def test_sums_over_runs(kind):
    rng = np.random.default_rng(1)
    values, weights = rng.normal(0, 2, 100).astype(kind), rng.random(100)
    runs = [slice(*ends) for ends in pairwise(EDGES)]
    assert run_sums(values, EDGES) == pytest.approx([values[rows].sum(dtype=float) for rows in runs])
    values = values.astype(np.float32)
    expected = [np.average(values[rows], weights=weights[rows]) for rows in runs]
    assert weighted_means(values, weights, EDGES) == pytest.approx(expected)
    assert _runs.pooled_means(values, EDGES) == pytest.approx([values[rows].mean(dtype=float) for rows in runs])
    with pytest.raises(ValueError, match="out of range"):
        run_sums(values, EDGES + 1)


def test_the_best_row_of_a_run_is_its_first_highest():
    assert best_rows(np.array([1, 3, 3, 0, 2, 5]), np.array([0, 0, 0, 4, 7, 7])).tolist() == [1, 3, 5]


@pytest.mark.parametrize("width", [1, 4, 41])
def test_joined_curves_peak_at_zero(width):
    curves = np.random.default_rng(2).normal(size=(300, width)).astype(np.float32)
    joint = curves[:-1] + curves[1:]
    assert np.array_equal(_runs.joint_peaks(curves), joint.max(axis=1))
    kept, expected = np.arange(300) % 3 != 1, curves.copy()
    expected[::3] = joint[::3] - joint[::3].max(axis=1, keepdims=True)
    assert np.array_equal(_runs.join_curves(curves, kept), expected[kept])


def test_a_pool_ends_at_a_gap_at_its_greatest_length_and_with_its_chromosome():
    pos = np.array([10, 10 + FRAGMENT_GAP, 11 + 2 * FRAGMENT_GAP, *range(1000, 1001 + MAX_POOL, 100), 5, 6], np.int32)
    assert pools(pos, np.array([0, 8, 10])).tolist() == [0, 2, 3, 7, 8, 10]


def test_a_run_covers_its_gaps_up_to_the_longest():
    loci = to_logr(simulate(loci=20_000).sample)
    loci = loci.drop((loci.sites.pos > 20e6) & (loci.sites.pos < 90e6), "excluded")
    observations = observe(loci, stretches(loci.sites, np.isfinite(loci.logor), 2, ()), 0)
    gaps = np.diff(observations.sites.pos, prepend=observations.sites.pos[0]).clip(0)
    longest, edges = int(LONGEST_GAP * gaps.mean()), even_edges(observations.bounds, 7)
    assert gaps.max() > longest
    expected = [gaps[start + 1 : stop].clip(max=longest).sum() + FRAGMENT_GAP for start, stop in pairwise(edges)]
    assert observations.covered(edges).tolist() == expected


@pytest.mark.parametrize("share", [0, 0.02, 0.5, 1])
@pytest.mark.parametrize("most", [1, 7, 1000])
def test_thinned_where_thins_the_marked_rows(share, most, monkeypatch):
    monkeypatch.setattr(blockwise, "BLOCK", 13)
    marked = np.random.default_rng(most).random(300) < share
    assert np.array_equal(thinned_where(marked, most), thinned(np.flatnonzero(marked), most))


@pytest.mark.parametrize("seed", range(5))
def test_walking_the_runs_finds_what_searching_does(seed):
    rows = np.sort(np.random.default_rng(seed).integers(-3, 110, 20 * seed))
    assert np.array_equal(run_of_rising(rows, EDGES), run_of(rows, EDGES))


@pytest.mark.parametrize("rows", [slice(0, 100), slice(3, 41), slice(47, 47), np.array([0, 1, 39, 40, 99])])
def test_lazy_rows_are_those_of_the_whole_column(rows):
    values = np.array([5.0, 1, 4, 2, 3])
    assert np.array_equal(lazy_rows(values, EDGES)(rows), to_rows(values, EDGES)[rows])


def test_filtering_on_the_last_use_does_not_hold_the_counts_twice():
    drawn = simulate(loci=50_000).sample
    options = Options(min_depth=30)
    expected = within_limits(drawn, options)
    tracemalloc.start()
    counts = deepcopy(drawn)
    held, _ = tracemalloc.get_traced_memory()
    kept = within_limits(counts, options, last_use=True)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert len(drawn.sites) > len(kept.sites) > 0.8 * len(drawn.sites)
    assert peak < 1.7 * held
    assert np.array_equal(kept.reads.tumor_alt, expected.reads.tumor_alt)
    assert np.array_equal(kept.sites.pos, expected.sites.pos)


def test_call_frees_the_counts_before_it_fits(monkeypatch, tmp_path):
    counts, alive = [], []
    real_prepare, real_fit = calling.prepare, calling.fit_prepared

    def prepare(sample, *others):
        counts.append(weakref.ref(sample.reads.tumor_alt))
        return real_prepare(sample, *others)

    def fit_prepared(*given):
        alive.append(counts[0]() is not None)
        return real_fit(*given)

    monkeypatch.setattr(calling, "prepare", prepare)
    monkeypatch.setattr(calling, "fit_prepared", fit_prepared)
    (summary,) = calling.call(EXAMPLE, tmp_path, Options(plot=False, tracks=False))
    assert alive == [False]
    assert summary.qc["depth"] > 10
