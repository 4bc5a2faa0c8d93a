"""Covariates in one step, and covariates and outcomes in three."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm
from survey import COEFFICIENTS, ITEMS, RISKS, SCORES, survey, true_order, yes_table

from chainmodes import ChainMixture, ChainmodesWarning, InputError, LatentClassAnalysis, load


@pytest.fixture(scope="module")
def frame():
    return survey(1500)


@pytest.fixture(scope="module")
def plain(frame):
    return LatentClassAnalysis(3, use=ITEMS, random_state=0).fit(frame)


@pytest.fixture(scope="module")
def joint(frame):
    return LatentClassAnalysis(3, use=ITEMS, covariates=["x", "group"], random_state=0).fit(frame)


def in_true_order(effects, order):
    return effects.set_index("cluster").loc[order[1:], "coefficient"].to_numpy().reshape(2, -1)


def stepmix_fit(frame, others, **settings):
    """Its parameters of the structural model, with the classes in their true order."""
    StepMix = pytest.importorskip("stepmix").StepMix
    quiet = {"verbose": 0, "progress_bar": 0, "abs_tol": 1e-12, "max_iter": 3000, "random_state": 1}
    peer = StepMix(3, measurement="binary", **settings, **quiet).fit((frame[ITEMS] == "yes") * 1, others)
    found = peer.get_parameters()
    order = true_order(found["measurement"]["pis"])
    return {name: np.asarray(values)[order] for name, values in found["structural"].items()}


@pytest.mark.parametrize("steps", [{"n_steps": 1}, {"n_steps": 3, "correction": "ML"}])
def test_covariates_agree_with_stepmix(frame, plain, joint, steps):
    terms = pd.DataFrame({"x": frame["x"], "b": (frame["group"] == "b") * 1.0})
    logit = {"structural": "covariate", "structural_params": {"lr": 1.0, "max_iter": 1}}
    theirs = stepmix_fit(frame, terms, **logit, **steps)["beta"]
    order = true_order(yes_table(joint if steps["n_steps"] == 1 else plain))
    if steps["n_steps"] == 1:
        ours = joint.odds_ratios(order[0])
    else:
        ours = plain.covariate_effects(frame, ["x", "group"], reference=order[0])
    assert in_true_order(ours, order) == pytest.approx(theirs[1:] - theirs[0], abs=0.002)


def test_outcomes_agree_with_stepmix(frame, plain):
    outcomes = pd.DataFrame({"score": frame["score"], "ill": (frame["ill"] == "yes") * 1.0})
    theirs = stepmix_fit(frame, outcomes, structural="gaussian_unit", n_steps=3, correction="BCH")["means"]
    ours = plain.distal_outcomes(frame, ["score", "ill"]).query("level != 'no'")["estimate"].to_numpy()
    assert ours.reshape(2, 3).T[true_order(yes_table(plain))] == pytest.approx(theirs, abs=0.001)


@pytest.mark.parametrize("Mixture", [ChainMixture, LatentClassAnalysis])
def test_three_steps_undo_the_shrinkage_of_assigned_classes(Mixture):
    frame = survey(20_000, seed=1)
    model = Mixture(3, use=ITEMS, random_state=0).fit(frame)
    order = true_order((frame[ITEMS] == "yes").groupby(model.labels_).mean().to_numpy())
    effects = model.covariate_effects(frame, ["x", "group"], reference=order[0])
    assert in_true_order(effects, order) == pytest.approx(COEFFICIENTS[1:], abs=0.1)
    outcomes = model.distal_outcomes(frame, ["score", "ill"]).query("level != 'no'")
    scores, risks = outcomes["estimate"].to_numpy().reshape(2, 3)[:, order]
    assert scores == pytest.approx(SCORES, abs=0.1)
    assert risks == pytest.approx(RISKS, abs=0.02)
    naive = frame["score"].groupby(model.labels_).mean().to_numpy()[order]
    assert np.abs(scores - SCORES).max() < np.abs(naive - SCORES).max() / 2


def test_three_step_errors_equal_the_jackknife_of_all_three_steps():
    items = ITEMS[2:6]
    patterns = survey(4000, sharpness=0.75).value_counts([*items, "ill"]).reset_index()
    counts = 1000 * patterns.pop("count").to_numpy()

    def estimates(counts):
        model = LatentClassAnalysis(2, use=items, tol=1e-9, random_state=0).fit(
            patterns, sample_weight=counts
        )
        tables = (
            f(patterns, "ill", sample_weight=counts) for f in (model.covariate_effects, model.distal_outcomes)
        )
        return pd.concat(table.rename(columns={"coefficient": "estimate"}) for table in tables)

    found = estimates(counts)
    moved = np.array([estimates(counts + 200 * step)["estimate"] for step in np.eye(len(counts), dtype=int)])
    pulls = (moved - found["estimate"].to_numpy()) / 200
    assert found["se"].to_numpy() == pytest.approx(np.sqrt(counts @ pulls**2), rel=0.01)


def test_the_test_of_an_outcome_is_the_square_of_z_for_two_clear_classes():
    frame = survey(600, sharpness=0.999).query("q0 == q4")
    model = LatentClassAnalysis(2, use=ITEMS, random_state=0).fit(frame)
    frame = frame.assign(noise=np.random.default_rng(0).normal(size=len(frame)))
    found, groups = model.distal_outcomes(frame, "noise"), frame["noise"].groupby(model.labels_)
    errors = groups.std(ddof=0) / np.sqrt(groups.size())
    assert found["se"].to_numpy() == pytest.approx(errors, rel=1e-3)
    z = groups.mean().diff()[1] / np.hypot(*errors)
    assert found["p_value"][0] == pytest.approx(2 * norm.sf(abs(z)), rel=1e-3)


def test_counts_equal_repeated_rows(frame, plain):
    counts = np.arange(len(frame)) % 3
    repeated = frame.loc[frame.index.repeat(counts)]
    for estimate in (plain.covariate_effects, plain.distal_outcomes):
        pd.testing.assert_frame_equal(
            estimate(frame, ["x", "ill"], sample_weight=counts), estimate(repeated, ["x", "ill"]), rtol=1e-4
        )


def test_covariates_are_no_indicators_but_are_saved_and_matched(frame, joint, tmp_path):
    assert set(joint.item_probabilities_["column"]) == set(ITEMS)
    joint.save(tmp_path / "model.json")
    loaded = load(tmp_path / "model.json")
    assert loaded.summary() == joint.summary()
    assert np.array_equal(loaded.predict_proba(frame[frame.columns[::-1]]), joint.predict_proba(frame))
    with pytest.raises(InputError, match="'x', which this table lacks"):
        loaded.predict(frame.drop(columns="x"))


def test_a_refit_is_the_maximum_for_its_own_rows_under_the_earlier_numbers(joint):
    later = survey(900, seed=5)
    refitted = joint.refit(later)
    fresh = LatentClassAnalysis(3, use=ITEMS, covariates=["x", "group"], random_state=0).fit(later)
    assert refitted.log_likelihood_ == pytest.approx(fresh.log_likelihood_, abs=1e-3)
    order, own = true_order(yes_table(refitted)), true_order(yes_table(fresh))
    assert order.tolist() == true_order(yes_table(joint)).tolist()
    assert yes_table(refitted, "se")[order] == pytest.approx(yes_table(fresh, "se")[own], rel=0.01)


@pytest.mark.parametrize("n_steps", [1, 3])
def test_covariates_that_are_blank_in_the_same_rows_share_a_term(frame, n_steps):
    gappy, covariates = frame.copy(), ["x", "group"]
    gappy.loc[gappy.index[::8], covariates] = None
    model = LatentClassAnalysis(3, use=ITEMS, covariates=covariates * (n_steps == 1), random_state=0).fit(
        gappy
    )
    effects = model.odds_ratios() if n_steps == 1 else model.covariate_effects(gappy, covariates)
    assert effects.query("level == '(blank)'")["column"].tolist() == ["x", "x"]
    assert model.identified_ and effects["se"].notna().all()


@pytest.mark.filterwarnings("ignore::chainmodes.ChainmodesWarning")
@pytest.mark.parametrize("weight", [None, "weight"])
def test_people_who_answered_no_indicator_play_no_part_in_three_steps(frame, weight):
    silent = frame[:300].assign(**dict.fromkeys(ITEMS), group=["b", "c"] * 150, score=30.0)
    everyone = pd.concat([frame, silent], ignore_index=True)

    def estimates(people):
        model = LatentClassAnalysis(3, use=ITEMS, random_state=0).fit(people, survey_weight=weight)
        effects = model.covariate_effects(people, ["x", "group"])[["coefficient", "se"]]
        return np.vstack([effects, model.distal_outcomes(people, "score")[["estimate", "se"]]])

    assert estimates(everyone) == pytest.approx(estimates(frame), abs=2e-3)


@pytest.mark.parametrize("weight", [None, "weight"])
def test_people_who_answered_nothing_change_no_figure(frame, weight):
    everyone = pd.concat([frame, frame[:400].assign(**dict.fromkeys(ITEMS))], ignore_index=True)
    expected = LatentClassAnalysis(3, use=ITEMS, random_state=0).fit(frame, survey_weight=weight)
    with pytest.warns(ChainmodesWarning, match="400 rows answered nothing"):
        model = LatentClassAnalysis(3, use=ITEMS, random_state=0).fit(everyone, survey_weight=weight)
    assert len(model.labels_) == len(everyone)
    assert model.cluster_sizes_ == pytest.approx(expected.cluster_sizes_)
    assert (model.bic_, model.entropy_) == pytest.approx(
        (expected.bic_, expected.entropy_), rel=1e-2 if weight else 1e-5
    )


def test_a_blank_covariate_drops_no_row(frame):
    gappy = frame.assign(x=frame["x"].mask(np.arange(len(frame)) % 10 == 0))
    model = LatentClassAnalysis(3, use=ITEMS, covariates="x", random_state=0).fit(gappy)
    assert model.classification_table_["rows"].sum() == pytest.approx(len(frame))
    assert model.odds_ratios()["level"].tolist().count("(blank)") == 2


@pytest.mark.parametrize("weight", [None, "weight"])
def test_a_level_that_rules_classes_out_gets_no_interval(frame, plain, weight):
    frame = frame.assign(group=np.where((frame[ITEMS] == "no").all(axis=1), "b", "a"))
    joint = LatentClassAnalysis(3, use=ITEMS, covariates=["x", "group"], random_state=0)
    for effects in (
        plain.covariate_effects(frame, ["x", "group"], survey_weight=weight),
        joint.fit(frame, survey_weight=weight).odds_ratios(),
    ):
        assert effects.query("column == 'x'")["se"].between(0.05, 0.15).all()
        assert effects.query("column == 'group' and coefficient > 5")["p_value"].isna().tolist() == [True]


def test_covariates_that_repeat_each_other_are_named_as_the_trouble(frame, plain):
    twice = frame.assign(again=frame["group"].map({"a": "left", "b": "right"}))
    with pytest.warns(ChainmodesWarning, match="not identified.*leave out a covariate"):
        LatentClassAnalysis(2, use=ITEMS, covariates=["group", "again"], random_state=0).fit(twice)
    with pytest.raises(InputError, match="repeat each other"):
        plain.covariate_effects(twice, ["group", "again"])


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"covariates": ["age"]}, "no column 'age'"),
        ({"covariates": ["x"], "kinds": {"x": "ignored"}}, "'x' cannot be a covariate"),
        ({"covariates": ["x"], "kinds": {"x": "nominal"}}, "the limit is 200"),
        ({"covariates": ["q*"]}, "need indicators too"),
        ({"column_weights": {"q0": 2}}, "must be 0 or 1"),
        ({"tol": 0}, "tol must be"),
    ],
)
def test_bad_settings_are_named(frame, settings, message):
    with pytest.raises(InputError, match=message):
        LatentClassAnalysis(2, use=ITEMS, **settings).fit(frame)


def test_bad_three_step_requests_are_named(frame, plain):
    with pytest.raises(InputError, match="fitted on 'q1'"):
        plain.distal_outcomes(frame, ["q1"])
    with pytest.raises(InputError, match="at least one column"):
        plain.distal_outcomes(frame, [])
    with pytest.raises(InputError, match="reference must be"):
        plain.covariate_effects(frame, "x", reference=3)
