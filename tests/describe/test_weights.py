"""Under survey weights, rows are counted and shares are weighted."""

import numpy as np
import pandas as pd
import pytest
from planted import mixed

from chainmodes import KModes, KPrototypes, load


def kish(weights):
    return weights.sum() ** 2 / (weights**2).sum()


@pytest.fixture(scope="module")
def survey():
    frame = pd.DataFrame(mixed(150)[0])
    return frame.assign(w=np.random.default_rng(0).lognormal(1, 0.6, len(frame)))


@pytest.fixture(scope="module")
def model(survey):
    return KPrototypes(3, random_state=0).fit(survey, survey_weight="w")


def test_rows_are_counted_and_shares_weighted(survey, model):
    description = model.describe()
    assert description.effective_size == pytest.approx(kish(survey.w))
    for cluster in description:
        members = survey[model.labels_ == cluster.number]
        assert cluster.size == len(members)
        assert cluster.share == pytest.approx(members.w.sum() / survey.w.sum())
        assert cluster.effective_size == pytest.approx(kish(members.w))
        trait = next(t for t in cluster.levels if t.conditions[0].column.startswith("q"))
        [(name, level)] = trait.values.items()
        answered = members.dropna(subset=name)
        assert trait.share == pytest.approx(np.average(answered[name] == level, weights=answered.w))


def test_identical_rows_still_count_one_each():
    rows = [["tea", "home"]] * 60 + [["beer", "pub"]] * 42
    model = KModes(2, random_state=0).fit(rows, survey_weight=np.tile([3.5, 4.5], 51))
    assert [cluster.size for cluster in model.describe()] == [60, 42]


def test_text_and_report_say_so_and_flag_a_small_base(survey, model, tmp_path):
    for text in (str(model.describe()), model.report(path=tmp_path / "r.html").read_text()):
        assert f"The 150 rows have an effective size of {kish(survey.w):.0f}." in text
        assert "% weighted)" in text
        assert "small base" in text
    plain = str(KPrototypes(3, random_state=0).fit(pd.DataFrame(mixed()[0])).describe())
    assert "weighted" not in plain
    assert "small base" not in plain


def test_the_scale_of_survey_weights_changes_nothing(survey, model):
    whole = np.rint(1000 * survey.w)
    assert str(model.describe(survey, survey_weight=whole)) == str(
        model.describe(survey, survey_weight=whole / whole.sum())
    )


def test_large_weights_are_no_evidence_for_a_trait():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.integers(2, size=(80, 12)).astype(str)).add_prefix("noise")
    frame["group"] = np.repeat(["north", "south"], 40)
    model = KModes(2, column_weights={"group": 100}, random_state=0).fit(frame)

    def n_traits(**weights):
        return sum(len(cluster.levels) for cluster in model.describe(frame, **weights))

    weights = np.full(80, 1000)
    assert n_traits(survey_weight=weights) == n_traits() == 2 < n_traits(sample_weight=weights)


def test_the_weight_column_is_remembered(survey, model, tmp_path):
    model.save(tmp_path / "model.json")
    loaded = load(tmp_path / "model.json")
    assert str(loaded.describe()) == str(loaded.describe(survey)) == str(model.describe())
    assert not loaded.describe(survey.drop(columns="w")).is_weighted
    assert loaded.stability(survey, n_resamples=2) == pytest.approx(
        loaded.stability(survey, survey_weight=survey.w, n_resamples=2)
    )
