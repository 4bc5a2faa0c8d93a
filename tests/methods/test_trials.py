import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

from chainmodes import InputError, accuracy, trials
from chainmodes._evaluation.scores import adjusted_rand, confusion


def test_the_thesis_experiment_on_soybean(soybean):
    results = trials(*soybean, 4)
    assert results["improved"].good >= 0.92
    assert results["classical"].good == pytest.approx(0.39, abs=0.05)
    assert sum(runs.sum() for runs in results["classical"].table().values()) == 1000
    assert sorted(results["improved"].confusion.max(axis=1)) == [10, 10, 10, 17]


def test_accuracy_matches_one_to_one():
    assert accuracy(list("aaaabb"), [0, 0, 1, 1, 2, 2]) == 4 / 6
    assert accuracy(["a", "a", "b", None], [5, 5, 9, 5]) == 1
    with pytest.raises(InputError, match="2 known classes for 3 rows"):
        accuracy([0, 1], [0, 1, 1])


@pytest.mark.parametrize("seed", range(5))
def test_adjusted_rand_agrees_with_scikit_learn(seed):
    classes, clusters = np.random.default_rng(seed).integers(seed + 1, size=(2, 40))
    assert adjusted_rand(confusion(classes, clusters)) == pytest.approx(
        adjusted_rand_score(classes, clusters)
    )
