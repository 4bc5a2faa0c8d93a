"""The maximum and its standard errors, against a plain likelihood and numerical derivatives."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, log_softmax, logit, logsumexp
from scipy.stats import chi2_contingency, norm
from statsmodels.tools.numdiff import approx_fprime, approx_hess
from survey import ITEMS, survey, yes_table

from chainmodes import ChainmodesWarning, LatentClassAnalysis


def row_likelihoods(theta, frame):
    """Two classes: a logit on `x`, the items' logits, the two means of `score`, and its log-deviation."""
    yes, known = (frame[ITEMS] == "yes").to_numpy(), frame[ITEMS].notna().to_numpy()
    chances = expit(theta[2:18].reshape(2, 1, 8))
    joint = log_softmax([0 * frame["x"], theta[0] + theta[1] * frame["x"]], axis=0)
    joint += (np.log(np.where(yes, chances, 1 - chances)) * known).sum(axis=2)
    joint += np.nan_to_num(norm.logpdf(frame["score"].to_numpy(), theta[18:20, None], np.exp(theta[20])))
    return logsumexp(joint, axis=0)


@pytest.mark.parametrize("is_survey", [False, True])
def test_the_maximum_and_its_errors_with_blanks_a_number_and_a_covariate(is_survey):
    frame = survey(400, blanks=0.1).assign(x=lambda f: 40 + 5 * f["x"])
    frame.loc[:30, "score"] = np.nan
    frame.loc[31:40, ITEMS[1:]] = None  # too few answers for other methods to count
    model = LatentClassAnalysis(2, use=[*ITEMS, "score"], covariates=["x"], tol=1e-9, random_state=0)
    model.fit(frame, survey_weight="weight" if is_survey else None)
    given = frame["weight"].to_numpy()
    weights = given * given.sum() / (given**2).sum() if is_survey else np.ones(len(frame))
    effects, chances, means = model.odds_ratios(), yes_table(model), model.class_means_
    theta = np.r_[effects["coefficient"], logit(chances).ravel(), means["mean"], np.log(means["sd"][0])]

    def total(theta):
        return row_likelihoods(theta, frame) @ weights

    assert model.log_likelihood_ == pytest.approx(total(theta), abs=1e-3)
    assert model.n_parameters_ == len(theta)
    covariance = np.linalg.inv(-approx_hess(theta, total))
    scores = approx_fprime(theta, row_likelihoods, args=(frame,), centered=True) * weights[:, None]
    assert scores.sum(axis=0) @ covariance @ scores.sum(axis=0) < 1e-6
    errors = np.sqrt(np.diag(covariance @ scores.T @ scores @ covariance if is_survey else covariance))
    assert effects["se"].to_numpy() == pytest.approx(errors[:2], rel=0.01)
    assert (yes_table(model, "se") / (chances * (1 - chances))).ravel() == pytest.approx(
        errors[2:18], rel=0.01
    )
    assert means["se"].to_numpy() == pytest.approx(errors[18:20], rel=0.01)


def test_one_class_has_the_textbook_errors_and_residuals():
    frame = survey(500)[ITEMS[:3]].assign(
        colour=np.random.default_rng(0).choice(["red", "green", "blue"], 500)
    )
    model = LatentClassAnalysis(1).fit(frame)
    chances = model.item_probabilities_["probability"]
    assert model.item_probabilities_["se"].to_numpy() == pytest.approx(np.sqrt(chances * (1 - chances) / 500))
    assert len(model.bivariate_residuals_) == 6
    for a, b, residual in model.bivariate_residuals_.itertuples(index=False):
        test = chi2_contingency(pd.crosstab(frame[a], frame[b]), correction=False)
        assert residual == pytest.approx(test.statistic / test.dof)


def test_a_pair_that_repeats_itself_has_the_largest_residual():
    frame = survey(1000)[ITEMS]
    frame["q7"] = frame["q7"].where(np.arange(1000) % 3 > 0, frame["q2"])
    worst = LatentClassAnalysis(3, random_state=0).fit(frame).bivariate_residuals_.iloc[0]
    assert {worst["column"], worst["other"]} == {"q2", "q7"}
    assert worst["residual"] > 4


def test_classification_and_entropy_follow_from_the_posteriors():
    frame = survey(500)[ITEMS]
    model = LatentClassAnalysis(3, random_state=0).fit(frame)
    posteriors = model.predict_proba(frame)
    table = model.classification_table_.pivot(index="assigned", columns="cluster", values="probability")
    assert table.to_numpy() == pytest.approx(pd.DataFrame(posteriors).groupby(model.labels_).mean(), abs=1e-5)
    assert model.entropy_ == pytest.approx(
        1 + (posteriors * np.log(posteriors)).sum() / 500 / np.log(3), abs=1e-5
    )
    assert model.bic(frame) == pytest.approx(model.bic_, abs=0.01)


def test_every_row_and_level_of_a_large_table_counts():
    frame = survey(40_000)[[*ITEMS, "score"]].assign(shop=[f"s{i % 45}" for i in range(39_999)] + ["lone"])
    model = LatentClassAnalysis(2, random_state=0).fit(frame)
    assert model.converged_
    assert model.n_parameters_ == 1 + 2 * (8 + 45) + 3
    assert model.log_likelihood_ == pytest.approx(model.score_samples(frame).sum(), rel=1e-6)
    assert model.class_shares_["share"].to_numpy() == pytest.approx(
        model.predict_proba(frame).mean(axis=0), abs=1e-4
    )


def test_the_scale_of_survey_weights_changes_nothing():
    frame = survey(500)
    small, large = (
        LatentClassAnalysis(3, random_state=0).fit(frame[ITEMS], survey_weight=frame["weight"] * scale)
        for scale in (1, 1000)
    )
    assert small.bic_ == pytest.approx(large.bic_)
    pd.testing.assert_frame_equal(small.item_probabilities_, large.item_probabilities_, atol=1e-4)


def test_a_fit_that_is_cut_short_says_so():
    with pytest.warns(ChainmodesWarning) as caught:
        model = LatentClassAnalysis(3, max_iter=1, random_state=0).fit(survey(500)[ITEMS])
    assert "has not converged" in str(caught[0].message)
    assert caught[0].filename == __file__
    assert not model.converged_


def test_too_many_parameters_are_not_identified():
    with pytest.warns(ChainmodesWarning, match="5 parameters, and the answers can settle only 3"):
        assert not LatentClassAnalysis(2, random_state=0).fit(survey(300)[ITEMS[:2]]).identified_


def test_a_number_of_starts_is_kept_to():
    model = LatentClassAnalysis(2, n_init=7, random_state=0).fit(survey(500)[ITEMS])
    assert model.n_starts_ == 7
    assert f"{model.n_best_} of 7 starts" in model.summary()
