"""What the centres of the k-modes family promise: outliers decide nothing, and costs add up and are saved."""

import json

import numpy as np
import pandas as pd
import pytest
from planted import mixed, planted, same_clusters
from sklearn.metrics import adjusted_rand_score

from chainmodes import ChainKModes, KModes, KPrototypes, KRepresentatives, load
from chainmodes._methods.cells import Cells
from chainmodes._methods.centres import Centres
from chainmodes._methods.joint import JointTables
from chainmodes._methods.tally import Tally
from chainmodes._table import Rows, Table


def three_groups(n_rows):
    """Only `spend` tells the groups apart."""
    rng = np.random.default_rng(0)
    truth = rng.integers(3, size=n_rows)
    return pd.DataFrame({"spend": 100 + 40 * truth + rng.normal(0, 3, n_rows), "shop": "a"}), truth


@pytest.mark.parametrize("n_rows", [30, 600, 100_000])
@pytest.mark.parametrize(
    "outliers", [[999_999_999], [-1e15], [3.4e38], [-1e300], [400], [1e9, 3e7, -1e6]], ids=str
)
def test_an_outlier_takes_no_cluster_and_leaves_its_column_its_scale(n_rows, outliers):
    frame, truth = three_groups(n_rows)
    frame.loc[: min(len(outliers), n_rows // 20) - 1, "spend"] = outliers[: n_rows // 20]
    model = KPrototypes(3, kinds={"spend": "interval"}, random_state=0).fit(frame)
    assert same_clusters(model.labels_[3:], truth[3:])
    assert model.influential_[0]
    np.testing.assert_allclose(np.sort(model.cluster_centroids_["spend"]), [100, 140, 180], atol=4)


def test_an_outlier_takes_no_cluster_even_when_there_are_clusters_to_spare():
    frame, _ = three_groups(600)
    frame.loc[0, "spend"] = 999_999_999
    assert KPrototypes(9, random_state=0).fit(frame).cluster_sizes_.min() > 4


def test_a_small_distant_group_is_still_a_cluster():
    frame, truth = three_groups(4000)
    frame.loc[:29, "spend"] += 5000
    truth[:30] = 3
    assert same_clusters(KPrototypes(4, random_state=0).fit_predict(frame), truth)


def test_a_column_of_nearly_all_zeros_keeps_its_amounts():
    amounts = np.zeros(5000)
    amounts[:40] = np.linspace(900, 1100, 40)
    model = KPrototypes(2, kinds={0: "interval"}, random_state=0).fit(amounts[:, None])
    assert model.cluster_centroids_[:, 0].tolist() == pytest.approx([0, 1000], abs=0.01)


@pytest.mark.parametrize("Estimator", [KModes, KPrototypes, KRepresentatives, ChainKModes])
def test_column_costs_add_up_to_the_distances(Estimator):
    frame = pd.DataFrame(mixed(300, numbers=Estimator is not KModes)[0])
    frame = frame.assign(a=frame["q0"] == "east", b=frame["q1"] == "west", shop=np.arange(300) % 70)
    order = ["north", "centre", "south", "east", "west"]
    kinds = {"a": "asymmetric", "b": "asymmetric", "q2": order, "shop": "nominal"}
    estimator = Estimator(3, kinds=kinds, column_weights={"q3": 0, "a": 2}, random_state=0)
    model = estimator.fit(frame).model_
    rows = Table.from_frame(frame, estimator._column_options()).sample
    costs, names = model.centres.column_costs(rows), [column.name for column in model.schema.used]
    assert costs.shape == (len(rows), len(names), 3)
    np.testing.assert_allclose(costs.sum(axis=1), model.centres.distances(rows), rtol=1e-4, atol=1e-4)
    assert not costs[:, names.index("q3")].any()
    assert not costs[rows.codes[names.index("q4")] == 0, names.index("q4")].any()


@pytest.mark.parametrize("Estimator", [KRepresentatives, ChainKModes])
def test_a_saved_model_scores_by_its_costs_and_not_by_its_counts(Estimator, tmp_path):
    frame, path = pd.DataFrame(mixed()[0]), tmp_path / "model.json"
    model = Estimator(3, random_state=0).fit(frame)
    model.save(path)
    document = json.loads(path.read_text())
    document["centres"]["counts"] = np.ones_like(document["centres"]["counts"]).tolist()
    path.write_text(json.dumps(document))
    assert np.array_equal(load(path).transform(frame), model.transform(frame))


@pytest.mark.parametrize("most_cells", [1, 64, 512])
def test_the_margins_of_joint_tables_are_the_counts_of_their_columns(most_cells):
    rng, n_levels, order = np.random.default_rng(0), np.array([9, 1, 600, 2, 5, 2, 16]), [3, 0, 1, 2, 6, 5]
    codes = rng.integers(n_levels[:, None] + 1, size=(len(n_levels), 3000)).astype(np.uint16)
    labels, weights = rng.integers(3, size=3000, dtype=np.int32), rng.integers(4, size=3000).astype(float)
    joint = JointTables.of(Cells(n_levels, [(j,) for j in order]), most_cells)
    for cluster, counts in enumerate(joint.count(codes, labels, weights, 3)):
        expected = [np.bincount(codes[j], weights * (labels == cluster), n_levels[j] + 1) for j in order]
        assert np.array_equal(counts, np.concatenate(expected))


@pytest.mark.parametrize("is_weighted", [False, True])
def test_counting_the_rows_that_moved_equals_counting_afresh(is_weighted):
    rng, cells, tally = np.random.default_rng(0), Cells.of_columns(np.full(8, 5)), Tally()
    codes, labels = (
        rng.integers(6, size=(8, 6000), dtype=np.uint8),
        rng.integers(4, size=6000, dtype=np.int32),
    )
    rows = Rows(codes, np.empty((0, 6000), np.float32), rng.random(6000) if is_weighted else None)
    for _ in range(40):
        labels = np.where(rng.random(6000) < 0.1, rng.integers(3, size=6000, dtype=np.int32), labels)
        labels[(labels == 3) & (rng.random(6000) < 0.2)] = 0
        counted, afresh = (
            t.statistics(cells, rows, codes, rows.numbers, labels, 4, 0) for t in (tally, Tally())
        )
        assert np.array_equal(counted.counts, afresh.counts)
        np.testing.assert_allclose(counted.counts, cells.count(codes, labels, rows.weights, 4), atol=1e-7)
        counted.counts[:] = -1
    assert counted.sizes[3] == 0


def test_a_centre_around_a_row_is_that_of_a_cluster_of_one():
    frame = pd.DataFrame(mixed(60)[0])
    frame = frame.assign(a=(frame["q0"] == "east").where(frame["q1"].notna()), b=frame["q1"] == "west")
    frame.loc[:5, "spend"] = None
    estimator = KPrototypes(2, kinds={"a": "asymmetric", "b": "asymmetric"}, random_state=0)
    centres, rows = (
        estimator.fit(frame).model_.centres,
        Table.from_frame(frame, estimator._column_options()).sample,
    )
    assert centres.around(rows).equals(Centres.around(centres, rows))


@pytest.mark.parametrize("Estimator", [KModes, KRepresentatives, ChainKModes])
def test_many_clusters_are_found_and_scored_alike_in_every_block(Estimator):
    X, truth, _ = planted(3000, 20, k=70, noise=0.1)
    model = Estimator(70, random_state=0).fit(X)
    assert np.array_equal(model.transform(X).argmin(axis=1), model.labels_)
    assert adjusted_rand_score(truth, model.labels_) > 0.95
