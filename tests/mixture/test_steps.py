"""The two steps of EM, against slow and obvious references."""

from dataclasses import replace
from itertools import combinations, pairwise, product

import numpy as np
import pytest
from planted import planted
from scipy.sparse.csgraph import minimum_spanning_tree
from sklearn.metrics import mutual_info_score

from chainmodes._methods.cells import Cells
from chainmodes._methods.mixture import MixtureMethod
from chainmodes._methods.mixture.families import Categorical
from chainmodes._methods.mixture.families.chains import Evidence, pair_layout, possible_pairs
from chainmodes._table import Rows, Table


def from_labels(X, labels, smoothing=1.0, chains=False):
    """The table's rows in order, and the mixture that one M-step makes of these labels."""
    table = Table.from_frame(X)
    (rows,) = table.parts.each(lambda rows: rows)
    mixture = MixtureMethod(smoothing=smoothing, chains=None).search(table, 2, None).unfitted
    if chains:
        (plain,) = mixture.of_type(Categorical)
        mixture = mixture.swapped(
            plain, Categorical.unfitted(plain.coding, plain.weights, possible_pairs(plain.coding))
        )
    return rows, mixture.update(mixture.count(rows, np.asarray(labels, np.int32), max(labels) + 1))


def markov(n_rows, order, seed):
    """Columns of three levels, each of which mostly copies the one before it in `order`."""
    rng = np.random.default_rng(seed)
    X = rng.integers(3, size=(n_rows, len(order)))
    for parent, child in pairwise(order):
        X[:, child] = np.where(rng.random(n_rows) < 0.7, X[:, parent], X[:, child])
    return X


@pytest.mark.parametrize("k", [2, 8, 11])
def test_a_pass_of_latent_classes_with_blanks_and_weights(k):
    rng = np.random.default_rng(k)
    X = np.where(rng.random((900, 5)) < 0.1, np.nan, planted(900, 5, n_levels=3, noise=0.6)[0])
    labels, weights = rng.integers(k, size=900), rng.random(900) + 0.5
    rows, mixture = from_labels(X, labels, smoothing=0)

    joint = np.tile(np.bincount(labels) / 900, (900, 1))
    for c, j, level in product(range(k), range(5), range(3)):
        known = X[(labels == c) & ~np.isnan(X[:, j]), j]
        joint[X[:, j] == level, c] *= np.mean(known == level)
    posteriors = joint / joint.sum(axis=1, keepdims=True)
    shares = posteriors * weights[:, None]
    counts = [shares[np.nan_to_num(X[:, j], nan=-1) == v].sum(axis=0) for j in range(5) for v in range(-1, 3)]

    statistics = mixture.summarise(replace(rows, given_weights=weights))
    assert mixture.distances(rows) == pytest.approx(-np.log(joint), abs=1e-5)
    assert mixture.posteriors(rows) == pytest.approx(posteriors, abs=1e-5)
    assert statistics.cost == pytest.approx(-weights @ np.log(joint.sum(axis=1)))
    assert statistics.counts == pytest.approx(np.transpose(counts), abs=1e-3)
    assert statistics.sizes == pytest.approx(np.bincount(joint.argmax(axis=1), weights, k))
    assert statistics.sums[:, 1] == pytest.approx((shares * posteriors).sum(axis=0), abs=1e-3)


def test_each_cluster_gets_its_own_chow_liu_tree():
    parts = [markov(2000, [0, 1, 2, 3], seed=0), markov(2000, [2, 0, 3, 1], seed=1)]
    rows, mixture = from_labels(np.vstack(parts), np.repeat([0, 1], 2000), smoothing=0, chains=True)
    for cluster, X in enumerate(parts):
        information = np.zeros((4, 4))
        for a, b in combinations(range(4), 2):
            information[a, b] = mutual_info_score(X[:, a], X[:, b])
        tree = minimum_spanning_tree(-information)
        assert {tuple(sorted(link[:2])) for link in mixture.families[0].forest(cluster)} == set(
            zip(*tree.nonzero(), strict=True)
        )

        entropies = sum(mutual_info_score(column, column) for column in X.T)
        costs = mixture.distances(rows)[2000 * cluster :][:2000, cluster]
        assert costs.mean() == pytest.approx(np.log(2) + entropies + tree.sum(), rel=1e-5)


def test_a_chain_that_does_not_pay_is_left_out():
    X = np.random.default_rng(0).integers(3, size=(500, 6))
    X[:, 4] = X[:, 1]
    _, mixture = from_labels(X, [0] * 500, chains=True)
    assert [sorted(link[:2]) for link in mixture.families[0].forest(0)] == [[1, 4]]
    assert mixture.n_parameters == 6 * 2 + 3  # a copy fills three cells of its chain's nine


@pytest.mark.parametrize("smoothing", [0, 1, 20])
@pytest.mark.parametrize("blank_column", [None, 0, 1, 2])
def test_the_probabilities_of_all_possible_rows_add_up_to_one(smoothing, blank_column):
    X = markov(600, [0, 1, 2], seed=0)
    _, mixture = from_labels(X, X[:, 0] // 2, smoothing, chains=True)
    assert all(mixture.families[0].forest(cluster) for cluster in range(2))
    levels = [[0] if j == blank_column else range(1, 4) for j in range(3)]
    codes = np.ascontiguousarray(np.array(list(product(*levels))).T, np.uint8)
    costs = mixture.assign(Rows(codes, np.empty((0, codes.shape[1]), np.float32)))[1]
    assert np.exp(-costs).sum() == pytest.approx(1, abs=1e-5)


def test_plain_em_never_lowers_the_likelihood():
    X = planted(500, 6, noise=0.7)[0]
    rows, mixture = from_labels(X, np.arange(500) % 3, smoothing=0)
    costs = []
    for _ in range(30):
        statistics = mixture.summarise(rows)
        costs.append(statistics.cost)
        mixture = mixture.update(statistics)
    assert (np.diff(costs) < 1e-3).all()
    assert costs[-1] < costs[0] - 20


def test_the_statistics_of_chunks_add_up_exactly():
    X, truth, _ = planted(3000)
    rows, mixture = from_labels(X, truth, chains=True)
    first, second = np.split(np.random.default_rng(0).permutation(3000), [1100])
    added = mixture.summarise(rows.take(first)) + mixture.summarise(rows.take(second))
    assert np.array_equal(added.counts, mixture.summarise(rows).counts)


def test_a_column_that_differs_only_by_chance_is_shrunk_and_a_real_one_is_not():
    X, truth, _ = planted(900, 4, noise=0.3)
    noise = np.random.default_rng(1).integers(5, size=(900, 30))
    kept = from_labels(np.hstack([X, noise]), truth)[1].families[0].kept
    assert kept[:4].min() > 0.95
    assert np.median(kept[4:]) == 0.1


def test_many_pairs_are_laid_out_and_weighed_as_few_are(monkeypatch):
    X, truth, _ = planted(300, 7, noise=0.5)
    rows, mixture = from_labels(X, truth, chains=True)
    coding, pairs = (family := mixture.families[0]).coding, family.pairs
    expected = Cells(coding.n_levels, list(map(tuple, pairs))).layout
    assert all(map(np.array_equal, pair_layout(coding, pairs), expected))
    monkeypatch.setattr("chainmodes._methods.mixture.families.chains._BATCH_CELLS", 300)
    batched = Evidence.of_rows(coding, pairs, rows.codes, rows.weights, truth.astype(np.int32))
    assert batched.forests().strengths == pytest.approx(family.forests.strengths)
