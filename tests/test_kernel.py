"""The kernel against enumeration of every path."""

from itertools import pairwise, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hsegcli.model.chain import Chain, Emission, Redraw


def random_chain(seed, steps, states, dense):
    """A chain, its log emissions, and its transition matrix into each step."""
    rng = np.random.default_rng(seed)
    logs = rng.normal(0, 4, (2, 3, states))
    rows = rng.integers(0, 3, (3, steps)).astype(np.int32)
    initial = rng.dirichlet(np.ones(states))
    if dense:
        transitions = rng.dirichlet(np.ones(states), states)
        matrices = [transitions] * steps
    else:
        transitions = Redraw(rng.random((3, states)), rows[2])
        matrices = [np.diag(1 - redraw) + np.outer(redraw, initial) for redraw in transitions.table[rows[2]]]
    chain = Chain(Emission.from_log(logs[0], rows[0]), Emission.from_log(logs[1], rows[1]), initial, transitions)
    return chain, logs[0][rows[0]] + logs[1][rows[1]], matrices


@given(st.integers(0, 10**6), st.integers(1, 5), st.integers(1, 5), st.booleans())
def test_kernel_equals_path_enumeration(seed, steps, states, dense):
    chain, logs, matrices = random_chain(seed, steps, states, dense)
    weights, posteriors, moves = {}, np.zeros((steps, states)), np.zeros((states, states))
    for path in product(range(states), repeat=steps):
        weight = chain.initial[path[0]] * np.exp(logs[range(steps), path].sum())
        weights[path] = weight = weight * np.prod([matrices[k + 1][move] for k, move in enumerate(pairwise(path))])
        posteriors[range(steps), path] += weight
        for move in pairwise(path):
            moves[move] += weight
    total, result = sum(weights.values()), chain.posteriors()
    assert result.loglik == pytest.approx(np.log(total), abs=1e-9)
    np.testing.assert_allclose(result.states, posteriors / total, atol=1e-12)
    assert weights[tuple(chain.best_path())] == pytest.approx(max(weights.values()), rel=1e-9)
    if dense:
        np.testing.assert_allclose(result.moves, moves / total, atol=1e-12)


@pytest.mark.parametrize("dense", [False, True])
def test_a_long_chain_does_not_underflow(dense):
    result = random_chain(1, 100_000, 7, dense)[0].posteriors()
    assert np.isfinite(result.loglik)
    np.testing.assert_allclose(result.states.sum(axis=1), 1)


def test_rows_outside_a_table_are_refused():
    chain = random_chain(1, 4, 3, dense=True)[0]
    with pytest.raises(ValueError, match="do not match"):
        chain._replace(depth=chain.depth._replace(rows=chain.depth.rows + 3)).posteriors()
