import json
import subprocess
import sys
from pathlib import Path

import generated
import numpy as np
import pandas as pd
import polars as pl
import pytest
from planted import planted, same_clusters
from sklearn.metrics import silhouette_score

from chainmodes import InputError, LatentClassAnalysis, select_k
from chainmodes._command import main
from chainmodes._methods import METHODS
from chainmodes._selection.choosing import Chooser
from chainmodes._selection.geometry import points, silhouette
from chainmodes._selection.resampling import observations
from chainmodes._table import ColumnOptions, Table

CUSTOMERS = Path(__file__).parents[2] / "examples" / "customers.csv"


def choose(X, ks=range(1, 11), weights=None):
    """The choice without its evidence, which takes most of the time."""
    table = Table.from_frame(X, ColumnOptions(weights=weights))
    return Chooser(METHODS["mixture"](), table, list(ks), np.random.default_rng(0)).choice


def cloud(n_rows=600, n_columns=4):
    rng = np.random.default_rng(0)
    return 1.5 * rng.normal(size=(n_rows, 1)) + rng.normal(size=(n_rows, n_columns))


def shuffled_codes():
    return np.random.default_rng(0).permuted(planted(500)[0], axis=0)


@pytest.mark.parametrize(("k", "n_rows"), [(2, 500), (5, 500), (8, 20_000)])
def test_finds_planted_clusters(k, n_rows):
    choice = choose(planted(n_rows, 12, k, noise=0.45, seed=k)[0])
    assert (choice.best_k, choice.verdict) == (k, "groups")
    assert choice.n_rows == pytest.approx(min(n_rows, 4096), rel=0.05)


def test_every_method_gets_the_model_that_its_number_gives(Estimator):
    codes = planted(300, k=3)[0]
    selection = select_k(codes, range(1, 5), method=Estimator(), random_state=0)
    assert selection.best_k == selection.model.n_clusters == 3
    assert type(selection.model) is Estimator
    assert np.array_equal(selection.model.labels_, Estimator(3, random_state=0).fit_predict(codes))
    one, *others = selection.evidence
    assert (one.k, one.criterion, one.silhouette) == (1, 0, None)
    assert max(others, key=lambda c: c.criterion).k == max(others, key=lambda c: c.silhouette).k == 3
    assert all(candidate.shuffled < 20 for candidate in others)
    # Maximum likelihood rules a class out for a level that its resampled rows happen to lack.
    assert others[1].stability > (0.9 if Estimator is LatentClassAnalysis else 0.95)
    assert "3 *" in repr(selection)


def test_soybean_has_four(soybean):
    assert choose(soybean[0]).best_k == 4


def test_two_parties_with_moderates_between_them_are_no_continuum(data_folder):
    assert choose(pd.read_csv(data_folder / "tables" / "house-votes.csv").drop(columns="class")).has_clusters


@pytest.mark.parametrize("name", ["car", "nursery"])
def test_full_factorial_tables_have_none(data_folder, name):
    assert choose(pd.read_csv(data_folder / "tables" / f"{name}.csv").drop(columns="class")).best_k == 1


def test_shuffled_columns_have_none():
    choice = choose(shuffled_codes())
    assert (choice.best_k, choice.verdict, choice.runners_up) == (1, "nothing", ())


@pytest.mark.parametrize("shape", [np.asarray, np.exp], ids=["normal", "skewed"])
def test_one_correlated_cloud_has_none(shape):
    choice = choose(shape(cloud()))
    assert (choice.best_k, choice.verdict) == (1, "continuum")


def test_clouds_in_a_line_are_not_one_cloud():
    rng = np.random.default_rng(0)
    assert choose(rng.normal(size=(400, 3)) + 5 * rng.integers(3, size=(400, 1))).best_k == 3


def test_finds_clusters_that_differ_only_in_association():
    rng = np.random.default_rng(0)
    truth, firsts = rng.integers(3, size=1500), rng.integers(4, size=(6, 1500))
    assert choose(np.vstack([firsts, (firsts + truth) % 4]).T).best_k == 3


def test_more_clusters_than_the_range_holds_are_owned_up_to():
    choice = choose(planted(1500, 14, 9)[0], range(1, 5))
    assert (choice.best_k, choice.verdict) == (4, "range end")


def test_a_range_without_one_is_obeyed_with_a_warning_in_words():
    choice = choose(shuffled_codes(), [3, 5])
    assert choice.best_k in (3, 5)
    assert not choice.has_clusters
    assert choice.finding.startswith("No clusters found")


def test_row_order_does_not_matter():
    codes = planted(200)[0]
    forward, backward = (select_k(rows, range(1, 5), random_state=0) for rows in (codes, codes[::-1]))
    assert forward == backward
    assert same_clusters(forward.model.labels_, backward.model.labels_[::-1])


def test_whole_weights_are_counts_and_others_are_not():
    rows = [["a", "x", "p"], ["b", "y", "q"]]
    assert choose(rows, weights=[40, 30]).best_k == 2
    survey = np.random.default_rng(0).uniform(500, 1500, 500)
    table = Table.from_frame(shuffled_codes(), ColumnOptions(weights=survey))
    assert 440 < observations(table).n_rows < 500
    assert choose(shuffled_codes(), weights=survey).best_k == 1


@pytest.mark.parametrize(
    "rows", [[["a", 1.5]], [["a"], ["a"]], [["a", "x"], ["b", "y"]], [[0.5], [1.5], [9.5]]]
)
def test_tiny_tables_have_none(rows):
    assert select_k(rows, random_state=0).best_k == 1


@pytest.mark.parametrize(
    "arguments", [{"ks": []}, {"ks": 5}, {"ks": [0, 1]}, {"ks": [2.5]}, {"ks": [101]}, {"method": "kmeans"}]
)
def test_bad_arguments(arguments):
    with pytest.raises(InputError):
        select_k([["a"], ["b"]], **arguments)


def test_real_clusters_are_stable_and_noise_is_not(Estimator):
    assert Estimator(3, random_state=0).fit(planted()[0]).stability().min() > 0.95
    noise = np.random.default_rng(0).integers(5, size=(3000, 10))
    assert Estimator(3, random_state=0).fit(noise).stability().max() < 0.6


def one_factor(n_levels, n_rows=800, n_items=10, ceiling=0.0):
    rng = np.random.default_rng(n_levels)
    loadings = rng.uniform(0.8, 1.6, n_items) * rng.choice([1, 1, -1], n_items)
    scores = rng.normal(size=(n_rows, 1)) * loadings + rng.normal(ceiling, 1, (n_rows, n_items))
    return 1 + np.digitize(scores, np.linspace(-3, 3, n_levels + 1)[1:-1])


@pytest.mark.parametrize(("n_levels", "ceiling"), [(2, 0), (3, 0), (5, 0), (7, 1)])
def test_ratings_of_one_factor_are_a_continuum(n_levels, ceiling):
    frame = pd.DataFrame(one_factor(n_levels, ceiling=ceiling)).add_prefix("q")
    choice = choose(frame.assign(colour=np.random.default_rng(0).choice(list("rgb"), len(frame))))
    assert (choice.best_k, choice.verdict) == (1, "continuum")
    assert set(choice.along) == set(frame)


def test_rating_words_of_one_factor_are_a_continuum():
    words = np.array(["", "Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"])
    assert choose(pd.DataFrame(words[one_factor(5)])).verdict == "continuum"


def test_two_humps_on_one_scale_are_groups():
    rng = np.random.default_rng(0)
    scores = rng.choice([-1.2, 1.2], (600, 1)) + rng.normal(0, 0.3, (600, 1)) + rng.normal(0, 0.8, (600, 10))
    assert choose(np.rint(3 + scores).clip(1, 5).astype(int)).best_k == 2


def test_a_column_of_thousands_of_levels_decides_nothing():
    frame = pd.DataFrame(planted(60_000, 8, k=4, noise=0.4)[0]).add_prefix("q")
    places = np.char.add("P", np.random.default_rng(1).integers(20_000, size=len(frame)).astype(str))
    assert choose(frame.assign(place=places)).best_k == 4


def test_solutions_show_how_rows_move_from_each_to_the_next():
    _, three, four = select_k(planted(k=3)[0], [2, 3, 4], random_state=0).evidence
    assert np.sum(four.flows, axis=1) == pytest.approx(three.shares)
    assert np.sum(four.flows, axis=0) == pytest.approx(four.shares)
    assert sorted(set(three.parents)) == [0, 1]
    assert list(three.shares) == sorted(three.shares, reverse=True)


def test_silhouette_is_that_of_mismatches():
    codes = planted(150)[0]
    rows = observations(Table.from_frame(codes)).sample
    labels = rows.codes[0].astype(int)
    expected = silhouette_score(rows.codes.T, labels, metric="hamming")
    assert silhouette(points(rows), labels) == pytest.approx(expected, abs=1e-5)


def test_the_command_finds_the_example_segments(capsys):
    assert main(["fit", str(CUSTOMERS), "--json", "--names", "a", "b", "c", "d"]) == 0
    result = json.loads(capsys.readouterr().out)
    assert result["n_clusters"] == result["selection"]["best_k"] == 4
    assert [candidate["k"] for candidate in result["selection"]["evidence"]] == list(range(1, 11))
    clusters = result["description"]["clusters"]
    assert [(c["name"], c["size"]) for c in clusters] == list(zip("abcd", result["sizes"], strict=True))
    assert min(cluster["stability"] for cluster in clusters) > 0.9


def test_the_command_writes_every_output_when_there_are_no_clusters(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pl.DataFrame(cloud(200, 3)).write_csv("cloud.csv")
    assert main(["fit", "cloud.csv", "--out", "out.csv", "--save", "model.json", "--report", "r.html"]) == 0
    assert capsys.readouterr().out.startswith("No clusters found")
    assert pl.read_csv("out.csv")["cluster"].to_list() == [0] * 200
    assert "<h1>No clusters found in 200 rows: one continuum</h1>" in Path("r.html").read_text()
    assert len(json.loads(Path("model.json").read_text())["sizes"]) == 1


def test_the_command_imports_nothing_heavy():
    script = (
        "import sys; from chainmodes._command import main; main(['fit', sys.argv[1]]); "
        "assert not {'sklearn', 'scipy.stats', 'pandas', 'matplotlib', 'jinja2'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script, CUSTOMERS], check=True, capture_output=True)


def test_more_groups_than_the_range_holds_are_not_summarised_as_two():
    choice = choose(planted(3000, 20, k=30, noise=0.2)[0].astype(str))
    assert (choice.best_k, choice.verdict) == (10, "range end")


def test_groups_that_two_numbers_each_nearly_show_alone_are_groups():
    case = generated.generate(generated.separated_numbers, 1001)
    assert choose(case.frame).best_k in (3, 4)


def test_a_scale_with_reversed_items_and_a_ceiling_is_a_continuum():
    rng = np.random.default_rng([12, 300, 5])
    loadings = rng.uniform(0.7, 1.5, 12) * rng.choice([1, 1, 1, -1], 12)
    scores = rng.normal(size=(300, 1)) * loadings + rng.normal(0.4, 1, (300, 12))
    assert choose(1 + np.digitize(scores, [-1.8, -0.6, 0.6, 1.8])).verdict == "continuum"


def test_tick_boxes_of_one_factor_are_a_continuum_and_those_of_two_kinds_of_people_are_not():
    rng = np.random.default_rng(0)
    draws, factor = rng.random((2000, 10)), rng.normal(size=(2000, 1))
    assert choose(draws < 1 / (1 + np.exp(1 - 1.5 * factor))).verdict == "continuum"
    assert choose(draws < np.where(factor > 0.25, 0.65, 0.2)).best_k == 2


def test_a_smooth_shape_that_takes_many_humps_to_draw_has_no_groups():
    rng = np.random.default_rng(0)
    ages = rng.integers(18, 80, 2000)
    assert choose(np.column_stack([ages, np.rint((ages - 18) * rng.random(2000))])).best_k == 1
    assert choose(rng.dirichlet(np.ones(4), 2000)).best_k == 1
    corners = np.array([[0, 0], [-2, 4], [4, 2], [2, 6]])
    assert choose(corners[rng.integers(4, size=2000)] + rng.normal(size=(2000, 2))).best_k == 4


@pytest.mark.parametrize("n_rows", [400, 2500])
def test_idle_columns_do_not_turn_a_smooth_shape_into_groups(n_rows):
    rng = np.random.default_rng(0)
    months, price = rng.integers(1, 73, n_rows), rng.uniform(20, 120, n_rows)
    idle = (
        pd.DataFrame(rng.choice(list("abc"), (n_rows, 4))).add_prefix("c").assign(z=rng.normal(size=n_rows))
    )
    paid = months * price * rng.normal(1, 0.03, n_rows)
    assert choose(idle.assign(months=months, price=price, paid=paid)).best_k == 1
    x, y = (
        np.array([[0, 0], [-3, 6], [6, 3], [3, 9]])[rng.integers(4, size=n_rows)]
        + rng.normal(size=(n_rows, 2))
    ).T
    assert choose(idle.assign(x=x, y=y)).best_k == 4


@pytest.mark.parametrize("shape", ["curve", "long tail"])
def test_a_clear_gap_is_groups_whatever_shape_lies_beside_it(shape):
    rng = np.random.default_rng(0)
    apart, (along, noise) = (
        12 * rng.integers(2, size=2000) + rng.normal(size=2000),
        rng.normal(size=(2, 2000)),
    )
    u = np.tanh(along) if shape == "curve" else np.exp(along)
    v = u**2 + 0.05 * noise if shape == "curve" else u + 0.3 * noise
    assert choose(np.column_stack([apart, u, v])).has_clusters
