import numpy as np
import pandas as pd
import pytest
from planted import mixed, planted
from sklearn.metrics import adjusted_rand_score

from chainmodes._methods import METHODS
from chainmodes._selection.choosing import Chooser
from chainmodes._selection.views import Views
from chainmodes._table import Table


def views_of(frame, most=10):
    table = Table.from_frame(frame)
    views = Views(
        Chooser(METHODS["mixture"](), table, list(range(1, most + 1)), np.random.default_rng(0))
    ).all
    return views, [table.parts.gather(lambda rows, v=v: v.chooser.run.centres.assign(rows)[0]) for v in views]


def side_by_side(linked=0.0):
    """Two groupings, which agree on a share of the rows."""
    columns, first = mixed(900)
    _, second, modes = planted(900, 6, k=2, seed=7)
    rng = np.random.default_rng(1)
    second = np.where(rng.random(900) < linked, first % 2, second)
    codes = np.where(rng.random((900, 6)) < 0.2, rng.integers(5, size=(900, 6)), modes[second])
    return (
        pd.DataFrame(columns).join(pd.DataFrame(np.array(list("abcde"))[codes]).add_prefix("m")),
        first,
        second,
    )


def test_unrelated_groupings_are_two_views():
    frame, *truths = side_by_side()
    views, labels = views_of(frame)
    assert [view.chooser.choice.best_k for view in views] == [3, 2]
    assert {name[0] for name in views[1].columns} == {"m"}
    assert min(map(adjusted_rand_score, truths, labels)) > 0.9


def test_a_grouping_that_is_tied_to_a_stronger_one_is_found_behind_it():
    frame, _, second = side_by_side(linked=0.3)
    assert max(adjusted_rand_score(second, labels) for labels in views_of(frame, most=3)[1]) > 0.9


@pytest.mark.parametrize("noise", [0.2, 0.6, 1.0])
def test_one_grouping_or_none_is_one_view(noise):
    (view,), _ = views_of(planted(2000, 14, k=4, noise=noise)[0])
    assert len(view.columns) == 14
