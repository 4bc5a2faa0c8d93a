import json
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from planted import mixed, planted

from chainmodes import ChainMixture, InputError, KModes, KPrototypes, load
from chainmodes import _wording as phrases
from chainmodes._describe.conditions import Range, Span

DRINKS = {
    "drink": ["coffee"] * 6 + ["beer"] * 4,
    "place": ["home"] * 5 + ["tavern"] * 5,
    "coin": ["x", "y"] * 5,
}


def meets(frame, trait):
    """The rows that have a trait, among those that answered, the slow way."""
    frame = frame.dropna(subset=list(trait.values))
    met = pd.Series(True, frame.index)
    for condition in trait.conditions:
        column, value = frame[condition.column], condition.value
        if isinstance(value, Range):
            low, high = (
                default if side is None else side
                for side, default in zip(value, (-np.inf, np.inf), strict=True)
            )
            met &= (column > low) & (column <= high)
        else:
            met &= column.isin(value.levels if isinstance(value, Span) else [value])
    return met


@pytest.fixture(scope="module")
def frame():
    return pd.DataFrame(mixed()[0])


@pytest.fixture(scope="module")
def model(frame):
    return KPrototypes(3, random_state=0).fit(frame)


@pytest.fixture(scope="module")
def large():
    codes, truth, _ = planted(40_000, 8, seed=3)
    frame = pd.DataFrame(codes, columns=list("abcdefgh")).assign(x=np.random.default_rng(0).normal(3 * truth))
    return frame, KPrototypes(3, random_state=0).fit(frame)


def test_a_small_table_by_hand(make_frame):
    description = KModes(2, column_weights={"drink": 3}, random_state=0).fit(make_frame(DRINKS)).describe()
    first, second = description
    assert (first.size, first.share, second.size) == (6, 0.6, 4)
    assert [(t.text(), t.share, t.overall) for t in second.levels] == [
        ("drink = beer", 1, 0.4),
        ("place = tavern", 1, 0.5),
    ]
    assert second.levels[0].lift == 2.5
    assert description.names == ["drink: coffee", "Cluster 1"]
    assert list(description.importance) == ["drink", "place", "coin"]
    assert description.importance["coin"] == 0


def test_every_figure_agrees_with_pandas(Estimator, frame):
    table = frame.drop(columns=["spend", "age"]) if Estimator is KModes else frame
    model = Estimator(3, random_state=0).fit(table)
    for cluster in model.describe():
        members = table[model.labels_ == cluster.number]
        assert cluster.size == len(members)
        assert cluster.confidence == pytest.approx(model.confidence(table)[members.index].mean(), abs=1e-6)
        assert cluster.levels
        for trait in cluster.levels + cluster.chains:
            assert trait.share == pytest.approx(meets(members, trait).mean())
            assert trait.overall == pytest.approx(meets(table, trait).mean())
            assert trait.answered * cluster.size == pytest.approx(len(meets(members, trait)))
        assert cluster.medians == pytest.approx(members.select_dtypes("number").median().to_dict(), abs=1e-5)


def test_quartiles_of_a_wide_table_with_blanks():
    rng = np.random.default_rng(0)
    groups = rng.integers(2, size=(400, 1))
    numbers = np.where(rng.random((400, 300)) < 0.1, np.nan, rng.normal(5 * groups, size=(400, 300)))
    numbers[groups[:, 0] == 1, -1] = np.nan
    model = KPrototypes(2, n_init=1, random_state=0).fit(numbers)
    for cluster in model.describe():
        members = (column[column == column] for column in numbers[model.labels_ == cluster.number].T)
        filled = {j: values for j, values in enumerate(members) if len(values)}
        assert cluster.numbers.keys() == filled.keys()
        for j, values in filled.items():
            expected = np.percentile(values, [25, 50, 75], method="averaged_inverted_cdf")
            assert cluster.numbers[j] == pytest.approx(expected, abs=1e-5)


def test_typical_rows_are_members_with_the_common_levels():
    codes, _, modes = planted(noise=0.1)
    model = KModes(3, random_state=0).fit(codes)
    typical = [list(cluster.typical_rows[0].values()) for cluster in model.describe()]
    assert model.predict(typical).tolist() == [0, 1, 2]
    assert sorted(typical) == sorted(modes.tolist())


def test_weights_equal_repeated_rows(frame, model):
    repeats = np.arange(len(frame)) % 3
    repeated = frame.loc[frame.index.repeat(repeats)]
    assert model.describe(frame, sample_weight=repeats) == model.describe(repeated)


def test_columns_are_matched_by_name_and_files_are_read(frame, model, tmp_path):
    frame[frame.columns[::-1]].assign(extra=1).to_parquet(tmp_path / "rows.parquet")
    assert model.describe(tmp_path / "rows.parquet") == model.describe()
    assert model.describe(pl.from_pandas(frame).lazy()) == model.describe()


def test_a_large_table_says_what_comes_from_a_sample(large):
    frame, model = large
    sampled, counted = model.describe(), model.describe(frame)
    assert "other figures come from a sample" in sampled.notes[0]
    assert "Counts cover every row" in counted.notes[0]
    for rough, exact in zip(sampled, counted, strict=True):
        members = frame[model.labels_ == exact.number]
        assert rough.size == exact.size == len(members)
        assert exact.levels[0].share == pytest.approx(meets(members, exact.levels[0]).mean())
        assert rough.levels[0].share == pytest.approx(meets(members, rough.levels[0]).mean(), abs=0.03)


def test_another_table_keeps_the_names_and_may_leave_a_cluster_empty(frame, model):
    description = model.describe(frame[model.labels_ == 0])
    assert description.names == model.cluster_names_
    assert [cluster.size for cluster in description][1:] == [0, 0]
    assert "0 rows" in str(description)
    json.dumps(description.to_dict(), allow_nan=False)


def test_clusters_that_differ_only_in_association_are_named_by_chains():
    rng = np.random.default_rng(0)
    truth, firsts = rng.integers(2, size=1200), rng.integers(3, size=(4, 1200))
    columns = np.vstack([firsts, (firsts + truth) % 3]).T
    description = ChainMixture(2, random_state=0).fit(columns).describe()
    for cluster in description:
        assert " & " in cluster.name
        assert cluster.chains[0].lift == pytest.approx(2, abs=0.15)
    assert min(description.importance.values()) > 0.9


def test_ignored_columns_are_profiled_only_on_request(frame):
    table = frame.assign(owner=[f"person {i}" for i in range(len(frame))])
    model = KPrototypes(3, kinds={"owner": "ignored", "age": "ignored", "q0": "ignored"}, random_state=0)
    model.fit(table)
    assert not {"owner", "age", "q0"} & set(model.describe(table)[0].typical_rows[0])
    description = model.describe(table, profile=["age", "q0"])
    assert set(description.profiled_importance) == {"age", "q0"}
    for cluster in description:
        members = table[model.labels_ == cluster.number]
        assert cluster.medians["age"] == members["age"].median()
        assert [t.share for t in cluster.profiled] == pytest.approx(
            [meets(members, t).mean() for t in cluster.profiled]
        )
        assert cluster.levels == model.describe()[cluster.number].levels
    with pytest.raises(InputError, match="'owner' cannot be profiled"):
        model.describe(table, profile="owner")
    with pytest.raises(InputError, match="Pass it as X"):
        model.describe(profile=["age"])


def test_columns_of_no_weight_are_not_called_fitted(frame):
    outside = {"q0", "q1", "q2", "q3", "age"}
    model = KPrototypes(3, column_weights=dict.fromkeys(outside, 0), random_state=0).fit(frame)
    description = model.describe()
    assert set(description.importance) == set(frame) - outside
    assert len(description.profiled_importance) == 3
    assert set(description.profiled_importance) < outside
    assert not any(outside & set(t.values) for c in description for t in c.levels + c.chains)


def test_a_loaded_model_describes_itself_without_rows(Estimator, frame, tmp_path):
    table = frame.drop(columns=["spend", "age"]) if Estimator is KModes else frame
    model = Estimator(3, random_state=0).fit(table)
    model.save(tmp_path / "model.json")
    loaded = load(tmp_path / "model.json")
    assert str(loaded.describe()) == str(model.describe())
    assert loaded.describe()[0].typical_rows == ()
    assert loaded.describe(table) == model.describe()
    with pytest.raises(InputError, match="holds no rows"):
        loaded.stability()


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("pairs", [[0, 99]]),
        ("counts", [[1.0]]),
        ("kept", [[9]] * 8),
        ("bounds", [[2, 1], []]),
        ("confidence", [2] * 3),
        ("rows", [[1.0]]),
        ("evidence", [-1] * 3),
    ],
)
def test_damaged_aggregates_are_refused(model, tmp_path, key, value):
    model.save(path := tmp_path / "model.json")
    document = json.loads(path.read_text())
    document["aggregates"][key] = value
    path.write_text(json.dumps(document))
    with pytest.raises(InputError, match=r"is damaged: model\.aggregates"):
        load(path)


def test_a_fit_counts_nothing_for_the_description(frame):
    assert "aggregates" not in vars(KPrototypes(3, random_state=0).fit(frame).model_)


def test_renaming(model, tmp_path):
    model = pickle.loads(pickle.dumps(model))
    made = model.cluster_names_
    assert len(set(made)) == 3
    model.rename({0: "Regulars", made[2]: "단골"}).save(tmp_path / "model.json")
    assert load(tmp_path / "model.json").describe().names == ["Regulars", made[1], "단골"]
    assert model.rename(["a", "b", "c"]).cluster_names_ == ["a", "b", "c"]
    for names in (["a"], "abc", {3: "x"}, {"z": "x"}, ["a", "a", "b"], ["a", " ", "b"], [1, 2, 3]):
        with pytest.raises(InputError):
            model.rename(names)


def test_many_levels_keep_the_commonest_apart():
    rare = [f"rare {i // 3}" for i in range(900)]
    rows = [["north", "common"]] * 1000 + [["south", level] for level in rare]
    first, second = KModes(2, kinds={1: "nominal"}, random_state=0).fit(rows).describe()
    assert [(trait.text(), trait.share) for trait in first.levels] == [
        ("column 0 = north", 1),
        ("column 1 = common", 1),
    ]
    assert [trait.text() for trait in second.levels] == ["column 0 = south"]


def test_users_text_is_only_text():
    rows = [["<script>x</script>", "\x1b[2Jgone\nfor good"]] * 6 + [["plain", "words"]] * 4
    description = KModes(2, random_state=0).fit(rows).describe()
    assert "\x1b" not in str(description)
    assert r"column 1 = \x1b[2Jgone for good" in str(description)
    assert "<script>" not in description._repr_html_()
    assert "&lt;script&gt;" in description._repr_html_()


def test_phrases():
    assert [phrases.percent(x) for x in (0, 0.001, 0.5, 0.999, 1)] == ["0%", "<1%", "50%", ">99%", "100%"]
    assert [phrases.number(x) for x in (2024, 12345.6, 0.123456, 1e20)] == [
        "2024",
        "12,346",
        "0.1235",
        "1e+20",
    ]
    assert phrases.shortened("Do you ever smoke cigarettes?", 15) == "Do you ever…"
    assert phrases.width(phrases.shortened("가나다라마바사아자차", 11)) <= 11
