"""What the centres of the k-modes family promise: outliers decide nothing, and costs add up and are saved."""

import json

import numpy as np
import pandas as pd
import pytest
from planted import mixed, same_clusters

from chainmodes import ChainKModes, KModes, KPrototypes, KRepresentatives, load
from chainmodes._table import Table


def three_groups(n_rows):
    """Only `spend` tells the groups apart."""
    rng = np.random.default_rng(0)
    truth = rng.integers(3, size=n_rows)
    return pd.DataFrame({"spend": 100 + 40 * truth + rng.normal(0, 3, n_rows), "shop": "a"}), truth


@pytest.mark.parametrize("n_rows", [30, 600, 100_000])
@pytest.mark.parametrize("outliers", [[999_999_999], [-1e15], [400], [1e9, 3e7, -1e6]], ids=str)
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
