"""The families of numbers and ratings against slow references, and what it takes to add a family."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import polars as pl
import pytest
from planted import mixed, same_clusters
from scipy.special import gammaln
from scipy.stats import multivariate_normal, multivariate_t

from chainmodes import ChainMixture, load
from chainmodes._methods.mixture import MixtureMethod
from chainmodes._methods.mixture.families import Family, Gaussian, Ratings
from chainmodes._methods.mixture.families.measures import Measures, Scale
from chainmodes._methods.mixture.families.ratings import Battery
from chainmodes._table import Rows, Table


def gaussian(p, n_rows=300, k=3):
    """A family with random parameters on `p` standard columns, and rows with blanks."""
    rng = np.random.default_rng(p)
    scales = tuple(Scale(j, -1e9, 1e9) for j in range(p))
    measures = Measures(
        scales, np.zeros(p, np.float32), np.ones(p, np.float32), np.zeros(p), np.empty((0, p))
    )
    roots = rng.normal(size=(k, p, p + 2))
    numbers = np.where(rng.random((p, n_rows)) < 0.25, np.nan, rng.normal(0, 2, (p, n_rows)))
    rows = Rows(np.empty((0, n_rows), np.uint8), numbers.astype(np.float32))
    return Gaussian(measures, 1.0, rng.normal(size=(k, p)), roots @ roots.mT + np.eye(p)), rows


@pytest.mark.parametrize("p", [1, 2, 3, 4, 7, 13])
def test_a_gaussian_e_step_integrates_blanks_out(p):
    family, rows = gaussian(p)
    costs, shares = (
        np.zeros((3, len(rows)), np.float32),
        np.random.default_rng(0).random((3, len(rows)), np.float32),
    )
    statistics = family.e_step(rows, costs)(shares)
    expected = np.zeros((3, p + 1, p + 1))
    for c, (mean, covariance) in enumerate(zip(family.means, family.covariances, strict=True)):
        for i, x in enumerate(rows.numbers.T.astype(float)):
            known, blank = np.flatnonzero(x == x), np.flatnonzero(x != x)
            m, block = len(known), covariance[np.ix_(known, known)]
            if m:  # the family leaves out the part of Student's constant that is not the normal one
                constant = gammaln(6 + m / 2) - gammaln(6) - m / 2 * np.log(6)
                cost = constant - multivariate_t(mean[known], block, df=12).logpdf(x[known])
                assert costs[c, i] == pytest.approx(cost, abs=1e-4)
            slopes, gap = covariance[np.ix_(blank, known)] @ np.linalg.inv(block), x[known] - mean[known]
            x[blank] = mean[blank] + slopes @ gap
            weight = (12 + m) / (12 + gap @ np.linalg.inv(block) @ gap)
            expected[c] += shares[c, i] * weight * np.outer([*x, 1], [*x, 1])
            left = covariance[np.ix_(blank, blank)] - slopes @ covariance[np.ix_(known, blank)]
            expected[c][np.ix_(blank, blank)] += shares[c, i] * left
    side = round(statistics.shape[1] ** 0.5)
    found = statistics.reshape(3, side, side)[:, : p + 1, : p + 1]
    assert np.tril(found) == pytest.approx(np.tril(expected), rel=1e-4, abs=1e-2)


def test_a_row_costs_the_same_wherever_it_lies():
    family, rows = gaussian(6, n_rows=700)
    whole, alone = np.zeros((3, 700), np.float32), np.zeros((3, 1), np.float32)
    family.score(rows, whole)
    family.score(rows.take([517]), alone)
    assert np.array_equal(whole[:, [517]], alone)


def test_ratings_are_normal_with_a_common_lean():
    rng = np.random.default_rng(0)
    codes = rng.integers(6, size=(7, 50), dtype=np.uint8)
    battery = Battery(np.arange(7), np.full(7, 5), np.full(7, 3.0))
    family = Ratings(battery, 1.0, rng.normal(size=(2, 7)), rng.uniform(0.5, 2, (2, 7)), lean=0.8)
    family.score(Rows(codes, np.empty((0, 50), np.float32)), costs := np.zeros((2, 50), np.float32))
    for c, i in np.ndindex(costs.shape):
        known = codes[:, i] > 0
        reference = multivariate_normal(family.means[c, known], np.diag(family.variances[c, known]) + 0.8)
        assert costs[c, i] == pytest.approx(-reference.logpdf(codes[known, i] - 3.0), abs=1e-4)


def test_the_costs_of_columns_add_up_to_those_of_rows():
    columns, truth = mixed(500)
    rng = np.random.default_rng(0)
    opinions = rng.normal(3, 1, (3, 8))[truth] + rng.normal(0, 0.6, (500, 1)) + rng.normal(0, 0.7, (500, 8))
    frame = pd.DataFrame(columns).join(pd.DataFrame(np.rint(opinions).clip(1, 5)).add_prefix("item"))
    table = Table.from_frame(frame.mask(rng.random(frame.shape) < 0.1))
    mixture, rows = MixtureMethod(3).fit(table, rng).centres, table.sample
    assert [family.name for family in mixture.families] == ["categorical", "gaussian", "ratings"]
    added = mixture.column_costs(rows).sum(axis=1) - np.log(mixture.proportions)
    assert added == pytest.approx(mixture.distances(rows), abs=1e-3)


@dataclass(frozen=True, eq=False)
class Exponential(Family):
    """Waiting times, in the first numeric column."""

    rates: np.ndarray

    name = "exponential"

    def score(self, rows, costs):
        costs += np.nan_to_num(self.rates[:, None] * rows.numbers[0] - np.log(self.rates[:, None]))

    def statistics(self, rows, shares):
        times = rows.numbers[0].astype(float)
        return shares @ np.column_stack([times == times, np.nan_to_num(times)])

    def update(self, statistics, clusters):
        return replace(self, rates=(statistics[:, 0] + 1e-6) / (statistics[:, 1] + 1e-6))

    def take(self, clusters):
        return replace(self, rates=self.rates[clusters])

    @property
    def n_parameters(self):
        return len(self.rates)

    def draw(self, cluster, rng, out):
        out.numbers[0] = rng.exponential(1 / self.rates[cluster], len(out))

    def state(self):
        return {"rates": self.rates}

    @classmethod
    def restore(cls, schema, n_clusters, state):
        return cls(state["rates"].array(np.float64, (n_clusters,), 1e-300))


def test_a_new_family_fits_streams_saves_and_loads(monkeypatch, tmp_path):
    usual = MixtureMethod.families
    monkeypatch.setattr(MixtureMethod, "families", lambda *args: [usual(*args)[0], Exponential(np.empty(0))])
    columns, truth = mixed(20_000, numbers=False)
    frame = pl.DataFrame(columns | {"wait": np.random.default_rng(0).exponential(3.0**truth)})
    model = ChainMixture(3, random_state=0).fit(frame)
    rates = np.sort(model.model_.centres.of_type(Exponential)[0].rates)
    assert rates / rates[0] == pytest.approx([1, 3, 9], rel=0.1)
    assert same_clusters(ChainMixture(3, random_state=0).fit_predict(frame.lazy()), model.labels_)
    model.save(tmp_path / "model.json")
    assert np.array_equal(load(tmp_path / "model.json").transform(frame), model.transform(frame))
