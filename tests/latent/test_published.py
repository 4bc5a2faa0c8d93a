"""The fits in the manual of the R package poLCA."""

import json

import numpy as np
import pandas as pd
import pytest

from chainmodes import ChainmodesWarning, LatentClassAnalysis, fit_table

FITS = [("carcinoma", k) for k in (1, 2, 3, 4)] + [("values", k) for k in (1, 2, 3)]
FITS += [("gss82", k) for k in (2, 3, 4)]


@pytest.fixture
def published(data_folder):
    def read(name):
        entry = json.loads((data_folder / "published" / "index.json").read_text())[name]
        return pd.read_csv(data_folder / "published" / entry["file"]), entry

    return read


@pytest.mark.filterwarnings("ignore:The 3-class model is not identified")
@pytest.mark.parametrize(("name", "k"), FITS)
def test_every_seed_reaches_the_published_fit(published, name, k):
    frame, entry = published(name)
    expected = entry["fits"][str(k)]
    for seed in range(5):
        model = LatentClassAnalysis(k, random_state=seed).fit(frame, sample_weight="count")
        assert model.converged_
        assert model.identified_ == ((name, k) != ("values", 3))
        assert model.log_likelihood_ == pytest.approx(expected["log_likelihood"], abs=0.01)
        assert model.n_parameters_ == expected["n_parameters"]
        shares, second = (
            model.class_shares_["share"].to_numpy(),
            model.item_probabilities_.query("level == 2"),
        )
        order = np.argsort(-shares)
        if "shares" in expected:
            assert shares[order] == pytest.approx(expected["shares"], abs=0.002)
        for column, chances in expected.get("p_level_2", {}).items():
            assert second[second["column"] == column]["probability"].to_numpy()[order] == pytest.approx(
                chances, abs=0.002
            )
        for column, errors in expected.get("se", {}).items():
            assert second[second["column"] == column]["se"].to_numpy()[order] == pytest.approx(
                errors, rel=0.05
            )


@pytest.mark.parametrize("name", ["carcinoma", "values", "gss82"])
def test_the_fit_table_has_the_published_criteria_and_choice(published, name):
    frame, entry = published(name)
    table = fit_table(frame, range(1, 5), sample_weight="count", random_state=0).set_index("k")
    assert table["bic"].idxmin() == entry["published_k"]
    for k, expected in entry["fits"].items():
        for figure in {"aic", "bic", "g2", "x2"} & expected.keys():
            assert table.loc[int(k), figure] == pytest.approx(expected[figure], abs=0.02)


def test_three_classes_of_four_binary_items_are_not_identified(published):
    """They have fewer parameters than patterns, but Goodman (1974) found a ridge."""
    with pytest.warns(ChainmodesWarning, match="not identified: other values"):
        model = LatentClassAnalysis(3, random_state=0).fit(published("values")[0], sample_weight="count")
    assert model.item_probabilities_["se"].isna().all()
