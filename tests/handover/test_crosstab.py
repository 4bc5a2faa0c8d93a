"""Shares, means and their tests, against pandas, SciPy and statsmodels."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from planted import mixed
from scipy import stats
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.proportion import proportions_ztest
from statsmodels.stats.weightstats import DescrStatsW, ttest_ind

from chainmodes import KModes, KPrototypes

SCALE = ["never", "rarely", "sometimes", "often", "always"]


@pytest.fixture(scope="module")
def survey():
    columns, truth = mixed(900)
    rng = np.random.default_rng(3)
    frame = pd.DataFrame(columns)
    frame["cooks"] = np.array(SCALE)[rng.binomial(4, 0.4 + 0.08 * truth)]
    frame["region"] = rng.choice(["coast", "hills", "plain", "isles"], 900, p=[0.4, 0.3, 0.27, 0.03])
    frame["income"] = np.where(rng.random(900) < 0.1, np.nan, rng.normal(500 + 4 * truth, 50))
    frame["w"] = rng.lognormal(0, 0.5, 900)
    kinds = {"cooks": SCALE, "region": "ignored", "income": "ignored", "w": "ignored"}
    return frame, KPrototypes(3, kinds=kinds, random_state=0).fit(frame)


def kish(weights):
    return weights.sum() ** 2 / (weights**2).sum()


def sides(frame, model, row, is_weighted):
    """The values and weights of those who answered, in the row's cluster and in the others."""
    weights = frame["w"] if is_weighted else pd.Series(1.0, frame.index)
    answered, inside = frame[row.column].notna(), model.labels_ == row.cluster
    return [(frame[row.column][answered & side], weights[answered & side]) for side in (inside, ~inside)]


@pytest.mark.parametrize("is_weighted", [False, True])
def test_shares_and_their_tests(survey, is_weighted):
    frame, model = survey
    tables = model.crosstab(frame, profile=["region"], survey_weight="w" if is_weighted else None)
    n_exact = 0
    for row in tables[~tables["column"].isin(["spend", "age"])].itertuples():
        pair = sides(frame, model, row, is_weighted)
        shares = np.array([np.average(values == row.level, weights=weights) for values, weights in pair])
        sizes = np.array([kish(weights) for _, weights in pair])
        assert (row.share, row.base, row.effective_base) == pytest.approx(
            (shares[0], len(pair[0][0]), sizes[0])
        )
        if stats.contingency.expected_freq([shares * sizes, (1 - shares) * sizes]).min() >= 20:
            expected = proportions_ztest(shares * sizes, sizes)[1]
        else:
            hits, n_exact = np.rint(shares * np.rint(sizes)), n_exact + 1
            counts = [hits, np.rint(sizes) - hits]
            expected = min(1, *(2 * stats.fisher_exact(counts, side).pvalue for side in ("less", "greater")))
        assert row.p_value == pytest.approx(expected, rel=1e-5)
    assert n_exact >= 3


@pytest.mark.parametrize("is_weighted", [False, True])
def test_means_and_boxes(survey, is_weighted):
    frame, model = survey
    tables = model.crosstab(frame, profile=["income"], survey_weight="w" if is_weighted else None)
    scored = frame.assign(cooks=frame["cooks"].map(SCALE.index) + 1)
    rows = tables.dropna(subset="mean").drop_duplicates(["column", "cluster"])
    assert set(rows["column"]) == {"spend", "age", "cooks", "income"}
    for row in rows.itertuples():
        (x, v), (y, w) = sides(scored, model, row, is_weighted)
        weights = (v * kish(v) / v.sum(), w * kish(w) / w.sum())
        p_values = [ttest_ind(x, y, usevar=way, weights=weights)[1] for way in ("pooled", "unequal")]
        assert row.mean == pytest.approx(DescrStatsW(x, v).mean, abs=1e-5, rel=1e-6)
        assert row.mean_p_value == pytest.approx(max(p_values), rel=1e-3)
        if row.column == "cooks":
            boxes = [np.average(x >= 4, weights=v), np.average(x <= 2, weights=v)]
            assert [row.top_two, row.bottom_two] == pytest.approx(boxes)


def test_profiled_columns_are_corrected_among_themselves(survey):
    frame, model = survey
    tables = model.crosstab(frame, profile=["region"])
    profiled = tables[~tables["fitted"]]
    assert set(profiled["column"]) == {"region"}
    assert profiled["p_adjusted"].tolist() == pytest.approx(
        multipletests(profiled["p_value"], method="fdr_bh")[1]
    )
    marked = tables[tables["mark"] != 0]
    assert len(marked) > 50 and (marked["p_adjusted"] <= 0.05).all()
    assert (np.sign(marked["share"] - marked["overall"]) == marked["mark"]).all()


def test_shuffled_columns_are_seldom_marked(survey):
    frame, model = survey
    rng, n_marked, n_raw = np.random.default_rng(0), 0, 0
    for _ in range(60):
        shuffled = {
            f"{name} again": rng.permutation(frame[name]) for name in ("q0", "q1", "region", "income")
        }
        tables = model.crosstab(frame.assign(**shuffled), profile=list(shuffled), survey_weight="w")
        profiled = tables[~tables["fitted"]]
        n_marked += profiled[["mark", "mean_mark"]].any(axis=None)
        n_raw += (profiled["p_value"] < 0.05).any()
    assert n_marked <= 6 and n_raw > 30


def test_counts_are_repeated_rows_and_the_scale_of_survey_weights_is_nothing(survey):
    frame, model = survey
    counts = np.arange(len(frame)) % 4
    repeated = frame.loc[frame.index.repeat(counts)]
    pd.testing.assert_frame_equal(model.crosstab(frame, sample_weight=counts), model.crosstab(repeated))
    whole = np.rint(frame["w"] * 1000)
    pd.testing.assert_frame_equal(*(model.crosstab(frame, survey_weight=w) for w in (whole, whole / 777)))


def test_row_order_and_streaming_change_nothing(survey):
    frame, model = survey
    lazy = pl.from_pandas(frame.sample(frac=1, random_state=0)).lazy()
    pd.testing.assert_frame_equal(model.crosstab(lazy), model.crosstab(frame))


def test_every_method_and_library(Estimator, make_frame):
    columns, _ = mixed(200, numbers=False)
    frame = make_frame(columns)
    tables = Estimator(3, random_state=0).fit(frame).crosstab(frame)
    assert type(tables) is type(frame)
    tables = pl.DataFrame(tables)
    assert tables["column"].unique(maintain_order=True).to_list() == list(columns)
    assert tables.group_by("column", "cluster").agg(pl.sum("share"))["share"].to_numpy() == pytest.approx(1)


def test_bands_hold_the_rows_that_they_name(survey):
    frame, model = survey
    for row in model.crosstab(frame).query("column == 'age' and cluster == 0").itertuples():
        words = row.level.split()
        low, high = (0, int(words[1]) - 1) if words[0] == "under" else (int(words[0]), words[-1])
        assert row.overall == pytest.approx(
            frame["age"].between(low, 999 if high == "more" else int(high)).mean()
        )


def test_a_cluster_without_rows_and_a_lone_cluster_have_no_tests(survey):
    frame, model = survey
    tables = model.crosstab(frame[model.labels_ == 0])
    assert tables["p_value"].isna().all() and not tables["mark"].any()
    assert tables.query("cluster > 0")["share"].isna().all()
    words = frame[["q0", "q1"]].dropna()
    assert KModes(1).fit(words).crosstab(words)["p_value"].isna().all()
