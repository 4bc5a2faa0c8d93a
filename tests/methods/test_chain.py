"""Chain k-modes: the source's values, the traps in reading it, and a slow reference of the chain stage."""

from collections import Counter
from itertools import combinations, pairwise
from math import comb

import numpy as np
import pandas as pd
import pytest
from planted import mixed, planted, same_clusters
from scipy.cluster import hierarchy
from scipy.stats import chi2_contingency, fisher_exact, multivariate_hypergeom
from sklearn.metrics import adjusted_rand_score

from chainmodes import ChainKModes, InputError, KModes, trials
from chainmodes._kernels.fisher import fisher, log_factorials
from chainmodes._kernels.homogeneity import associations, closest_pairs
from chainmodes._methods.cells import Cells
from chainmodes._methods.chain import ChainMethod
from chainmodes._methods.chain.similarity import CountTests, Similarities
from chainmodes._table import Table


@pytest.fixture(scope="module")
def factorials():
    return log_factorials(9_000_000)


def test_fisher_values_of_the_source(factorials):
    assert np.exp(fisher(3, 3, 4, 3, factorials)) == pytest.approx(1)
    assert np.exp(fisher(3, 0, 4, 7, factorials)) == pytest.approx(5 / 26)


@pytest.mark.parametrize("most", [3, 12, 300])
def test_fisher_agrees_with_scipy(factorials, most):
    for a, b, c, d in np.random.default_rng(most).integers(most, size=(200, 4)).tolist():
        assert np.exp(fisher(a, b, c, d, factorials)) == pytest.approx(
            fisher_exact([[a, b], [c, d]]).pvalue, 1e-8
        )


@pytest.mark.parametrize(
    "table", [(2_000_000, 2_003_000, 1_500_000, 1_499_000), (5, 3_000_000, 19, 4_000_000)]
)
def test_fisher_is_right_for_millions(factorials, table):
    expected = fisher_exact(np.reshape(table, (2, 2))).pvalue
    assert np.exp(fisher(*table, factorials)) == pytest.approx(expected, 1e-5)


def test_tiny_p_values_do_not_underflow(factorials):
    far, farther = fisher(10**6, 1000, 1000, 10**6, factorials), fisher(10**6, 0, 0, 10**6, factorials)
    assert farther == pytest.approx(np.log(2) + 2 * factorials[10**6] - factorials[2 * 10**6])
    assert farther < far < -1e5


def g_statistic(table):
    return chi2_contingency(table, correction=False, lambda_="log-likelihood")


def test_g_statistics_agree_with_scipy():
    rng = np.random.default_rng(0)
    counts = rng.integers(1, 20, (3, 7)).astype(float)
    counts[0, 1] = 0
    expected = g_statistic(counts[[0, 2], 1:3]).statistic + g_statistic(counts[[0, 2], 4:]).statistic
    losses = CountTests(200, 3).pooling_losses(Cells.of_columns(np.array([2, 3])), counts)
    assert 2 * losses[0, 2] == pytest.approx(expected)
    codes = rng.integers(0, 4, (2, 200)).astype(np.uint8)
    test = g_statistic(pd.crosstab(*codes).iloc[1:, 1:])
    assert associations(codes, np.array([3, 3]), np.ones(200))[0, 1] == pytest.approx(
        test.statistic - test.dof
    )


def test_the_closest_pairs_share_no_cluster():
    rng = np.random.default_rng(0)
    for _ in range(20):
        losses, free, expected = np.where(np.tri(9), np.inf, rng.random((9, 9))), set(range(9)), []
        for _ in range(4):
            u, v = min(combinations(sorted(free), 2), key=losses.__getitem__)
            free, expected = free - {u, v}, [*expected, [u, v]]
        assert closest_pairs(losses, 4).T.tolist() == expected


def chain_stage(X, labels, **settings):
    """The stage's own view of given clusters: its merges, and each row's cost in each cluster."""
    table, k = Table.from_frame(X), max(labels) + 1
    chains, rows = (
        ChainMethod(chains="all", **settings)._descent(table).chains,
        next(table.parts.each(lambda r: r)),
    )
    statistics = chains.count(rows, np.array(labels, np.int32), k)
    similarities = Similarities(CountTests(len(X), 3), chains.cells, statistics.counts)
    return [similarities.merge_closest() for _ in range(k - 1)], chains.update(statistics).distances(rows)


def slow_similarity(U, V, length):
    p_values = []
    for chain in combinations(range(U.shape[1]), length):
        counts = Counter(map(tuple, U[:, chain]))
        modal = min(counts, key=lambda values: (-counts[values], values))
        levels = [[(W[:, j] == level).sum() for W in (U, V)] for j, level in zip(chain, modal, strict=True)]
        held = np.array([(W[:, chain] == modal).all(axis=1).sum() for W in (U, V)])
        tables = [*pairwise(levels), (held, [len(U), len(V)] - held)]
        p_values.append(min(fisher_exact(table).pvalue for table in tables))
    return np.log(p_values).mean()


def slow_columns(U, V):
    """The log-probability of each column's table of levels by cluster, given its margins."""
    tables = ([np.bincount(W[:, j], minlength=3) for W in (U, V)] for j in range(U.shape[1]))
    return sum(multivariate_hypergeom.logpmf(u, u + v, len(U)) for u, v in tables)


def slow_cost(row, U, n_levels, length):
    cost, prior = 0, 5 * n_levels**length
    shares = ((row == U).sum(axis=0) + 0.5) / (len(U) + 0.5 * n_levels)
    for chain in map(list, combinations(range(len(row)), length)):
        count = (U[:, chain] == row[chain]).all(axis=1).sum()
        cost -= np.log((count + prior * shares[chain].prod()) / (len(U) + prior))
    return cost


@pytest.mark.parametrize("length", [2, 3])
def test_the_chain_stage_agrees_with_a_slow_reference(length):
    X, labels, _ = planted(120, 5, k=4, n_levels=3, noise=0.4)
    merges, costs = chain_stage(X, labels.tolist(), chain_length=length)
    clusters = [X[labels == c] for c in range(4)]
    np.testing.assert_allclose(costs, [[slow_cost(row, U, 3, length) for U in clusters] for row in X], 1e-5)
    for u, v, similarity in merges:
        expected = {
            (a, b): (slow_similarity(U, V, length) + slow_similarity(V, U, length) + slow_columns(U, V) / 10)
            / 2
            for (a, U), (b, V) in combinations(enumerate(clusters), 2)
        }
        assert (u, v) == max(expected, key=expected.get)
        assert similarity == pytest.approx(expected[u, v], 1e-5)
        clusters[u] = np.vstack([clusters[u], clusters.pop(v)])


def test_disjoint_clusters_are_not_similar():
    """The source's table alone gives p = 1 where the other cluster has neither level."""
    X = [["a", "x"]] * 5 + [["b", "y"]] * 5 + [["a", "x"]] * 3
    merges, _ = chain_stage(X, [0] * 5 + [1] * 5 + [2] * 3)
    assert merges == [(0, 2, 0), (0, 1, pytest.approx(-2 * np.log(comb(13, 5))))]


def test_single_descents_find_the_classes_of_mushroom(data_folder):
    frame = pd.read_csv(data_folder / "tables" / "mushroom.csv")
    assert (
        trials(frame.drop(columns="class"), frame["class"], 2, methods="chain", runs=10)["chain"].good >= 0.8
    )


def test_a_table_of_three_columns_is_not_left_where_the_merges_put_it():
    X, truth, _ = planted(600, 3, k=4, seed=1)
    assert adjusted_rand_score(truth, ChainKModes(4, random_state=0).fit_predict(X)) > 0.75


def test_counts_in_the_billions_need_no_larger_tables():
    X, truth, _ = planted(200, noise=0.1)
    labels = ChainKModes(3, random_state=0).fit_predict(X, sample_weight=np.full(200, 10**9))
    assert same_clusters(labels, truth)


def test_rows_are_scored_by_pair_frequencies_not_by_a_mode():
    """Both clusters hold every level equally often, so no mode or single commonest pair tells them apart."""
    X = np.array([[v, v] for v in range(3)] * 4 + [[v, (v + 1) % 3] for v in range(3)] * 4)
    labels = [0] * 12 + [1] * 12
    assert chain_stage(X, labels)[1].argmin(axis=1).tolist() == labels


def test_soybean(soybean):
    for k in (4, "auto"):
        assert same_clusters(ChainKModes(k, random_state=0).fit_predict(soybean[0]), soybean[1])


def test_auto_finds_planted_clusters_or_none():
    assert ChainKModes("auto", random_state=0).fit(planted(3000, 15, k=5)[0]).n_clusters_ == 5
    assert ChainKModes("auto", random_state=0).fit(planted(noise=1.0)[0]).n_clusters_ == 1


@pytest.mark.parametrize(("k", "n_leaves"), [(3, 10), (14, 14)])
@pytest.mark.parametrize("n_init", [1, "auto"])
def test_the_history_is_a_tree_whose_cut_is_the_fit(k, n_leaves, n_init):
    X, truth, _ = planted(1000, 20, k, noise=0.1)
    model = ChainKModes(k, n_init=n_init, random_state=0).fit(X)
    assert same_clusters(model.labels_, truth)
    assert model.linkage_.shape == (n_leaves - 1, 4)
    assert hierarchy.is_valid_linkage(model.linkage_)
    assert hierarchy.is_monotonic(model.linkage_)
    assert same_clusters(hierarchy.cut_tree(model.linkage_, k)[:, 0], model.leaf_clusters_)


def test_strongest_chains_state_true_shares():
    frame = pd.DataFrame(mixed()[0])
    model = ChainKModes(3, chains=[("q0", "q1"), ("q2", "age")], random_state=0).fit(frame)
    assert model.chains_ == [("q0", "q1"), ("q2", "age")]
    for cluster, chains in enumerate(model.strongest_chains_):
        assert len(chains) == 2
        for chain in chains:
            holds = np.ones(len(frame), bool)
            for name, value in chain.values.items():
                is_bin = isinstance(value, tuple)
                holds &= (
                    frame[name].between(value[0] or 0, value[1] or 99) if is_bin else frame[name] == value
                )
            assert (chain.share, chain.overall) == pytest.approx(
                (holds[model.labels_ == cluster].mean(), holds.mean())
            )


def test_a_blank_member_leaves_the_share_of_the_other():
    model = ChainKModes(1).fit([["a", "x"]] * 6 + [["b", "y"]] * 2)
    assert model.transform([["a", None]])[0, 0] == pytest.approx(-np.log((6 + 20 * 6.5 / 9) / 28))


def test_tables_stay_small_with_many_levels_and_many_columns():
    X = planted(10_000, 4)[0].astype(int)
    X[:, 0] = np.arange(10_000) // 2
    assert len(ChainKModes(3, kinds={0: "nominal"}).fit(X).model_.centres.cells) < 7000
    wide, truth, _ = planted(300, 500)
    model = ChainKModes(3, random_state=0).fit(wide)
    assert len(model.chains_) <= 500
    assert same_clusters(model.labels_, truth)


@pytest.mark.parametrize(("n_columns", "length"), [(500, 3), (20, 8)])
def test_too_many_chains_are_refused_with_the_remedy(n_columns, length):
    with pytest.raises(InputError, match="more than memory can hold. Use chains='useful'"):  # noqa: RUF043
        ChainKModes(3, chains="all", chain_length=length).fit(planted(50, n_columns)[0])


@pytest.mark.parametrize("chains", ["some", [(0,)], [(0, 0)], [0, 1], None])
def test_bad_chains_are_refused(chains):
    with pytest.raises(InputError, match="chains must be"):
        ChainKModes(2, chains=chains).fit(planted(50)[0])


def test_the_refined_start_finds_planted_clusters():
    X, truth, _ = planted(900, 20, noise=0.1)
    assert same_clusters(KModes(3, init="refined", n_init=1, random_state=0).fit_predict(X), truth)
