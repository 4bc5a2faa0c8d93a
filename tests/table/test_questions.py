"""Generated exports in the layouts of several tools read as their cleaned copies do."""

import csv
import json
import warnings

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.metrics import adjusted_rand_score

from chainmodes import InputError, KModes, find_views, load, read_table
from chainmodes._engines import SERIAL, MemoryParts
from chainmodes._sources import source_of
from chainmodes._table import ColumnOptions, Form, Rows, Table, read_frame

pytestmark = pytest.mark.filterwarnings("ignore::chainmodes.ChainmodesWarning")

RNG = np.random.default_rng(0)
N = 300
GROUPS = np.arange(N) % 3
TICKED = RNG.random((N, 9)) < np.where(np.arange(9) // 3 == GROUPS[:, None], 0.8, 0.08)
TICKED[:10] = False
ANSWERED = TICKED.any(axis=1)
WAYS = ["Bus", "Bicycle", "Car", "Tram", "Walking", "Van", "Metro", "None", "Ferry"]
KOREAN = ["버스", "자전거", "승용차", "전차", "도보", "승합차", "지하철", "킥보드", "배"]
WITH_COMMAS = [
    "Bus, tram or coach",
    "Bicycle",
    "Car (own, hired)",
    "Yes, by air",
    "Yes, by sea",
    "Van",
    "Metro",
    "Fares over $1,000",
    "Ferry",
]


def table_of(data, **options):
    with source_of(data).table(ColumnOptions(**options), SERIAL) as table:
        return table


def all_rows(table):
    return Rows.join(list(table.parts.each(lambda rows: rows)))


def boxes(headers, ticks, blank=""):
    return [
        *headers,
        *([tick if is_on else blank for tick, is_on in zip(ticks, row, strict=True)] for row in TICKED),
    ]


def lists(choices, separator, form="{}"):
    cells = (separator.join(np.array(choices)[row]) for row in TICKED)
    return [["How do you travel?"], *([cell and form.format(cell)] for cell in cells)]


NUMBERED = [f"Q4_{i}" for i in range(1, 10)]
LAYOUTS = {
    "two header rows": boxes([["How do you travel?"] + [""] * 8, WAYS], WAYS),
    "two header rows, in Korean": boxes([["이용하는 교통수단을 모두 고르세요"] + [""] * 8, KOREAN], KOREAN),
    "question - choice": boxes([[f"How do you travel? - {way}" for way in WAYS]], WAYS),
    "question [choice]": boxes([[f"Wie reisen Sie? [{way}]" for way in WAYS]], ["Y"] * 9),
    "numbered, with text": boxes([NUMBERED], WAYS),
    "numbered, with ones": boxes([NUMBERED], ["1"] * 9),
    "numbered, with their numbers": boxes([NUMBERED], list("123456789")),
    "lettered": boxes([[f"q4{letter}" for letter in "abcdefghi"]], ["1"] * 9),
    "named by the choice, with x": boxes([WAYS], ["x"] * 9),
    "named by the choice, with itself": boxes([WAYS], WAYS),
    "commas": lists(WAYS, ", "),
    "commas inside choices": lists(WITH_COMMAS, ", "),
    "semicolons, with one at the end": lists(WITH_COMMAS, ";", "{};"),
    "bars, in Korean": lists(KOREAN, "|"),
    "lines": lists(WAYS, "\n"),
    "spaces": lists([way.lower() for way in WAYS], " "),
    "codes": lists(list("123456789"), ","),
    "printed lists": lists(WAYS, "', '", "['{}']"),
}


@pytest.fixture(params=LAYOUTS)
def export(request, tmp_path):
    rows, path = LAYOUTS[request.param], tmp_path / "export.csv"
    ids = ["Respondent ID", *[""] * (len(rows) - N - 1), *range(10**11, 10**11 + N)]
    with path.open("w", newline="", encoding="utf-8") as file:
        delimiter = ",;\t"[len(request.param) % 3]
        csv.writer(file, delimiter=delimiter).writerows([i, *row] for i, row in zip(ids, rows, strict=True))
    return path


def test_every_layout_of_ticks_gives_the_cleaned_copy(export):
    cleaned = sorted(map(tuple, ((1 + TICKED) * ANSWERED[:, None]).T))
    for data in (export, read_table(export)):
        assert sorted(map(tuple, all_rows(table_of(data)).codes)) == cleaned


def test_a_saved_model_reads_one_row_of_it_alike(export, tmp_path):
    model = KModes(3, random_state=0).fit(export)
    assert adjusted_rand_score(GROUPS[ANSWERED], model.labels_[ANSWERED]) > 0.6
    model.save(tmp_path / "model.json")
    loaded, frame = load(tmp_path / "model.json"), read_table(export)
    assert np.array_equal(loaded.predict(export), model.labels_)
    assert [loaded.predict(frame[i])[0] for i in range(20, 26)] == model.labels_[20:26].tolist()
    assert list(loaded.kinds_) == loaded.cluster_centroids_.columns == frame.columns
    assert loaded.predict(loaded.cluster_centroids_).tolist() == [0, 1, 2]


def frame_of(layout):
    names, *rows = LAYOUTS[layout]
    return pl.DataFrame(rows, names, orient="row")


@pytest.mark.parametrize("layout", ["question - choice", "commas"])
def test_partial_fit_goes_on_reading_a_question(layout):
    frame = frame_of(layout)
    model = KModes(3, random_state=0).partial_fit(frame[:150]).partial_fit(frame[150:])
    assert np.array_equal(model.predict(frame[150:]), model.labels_)
    assert model.model_.schema.used == table_of(frame, all_categorical=True).schema.used


@pytest.mark.parametrize("layout", ["question - choice", "commas"])
@pytest.mark.parametrize("kind", ["as-is", "nominal"])
def test_a_kind_turns_a_question_off(layout, kind):
    frame = frame_of(layout).with_columns(x=pl.int_range(N) % 2)
    assert {c.form for c in table_of(frame, kinds={"How*": kind}).schema.used} == {Form.PLAIN}


def test_a_lone_box_is_known_by_its_heading():
    table = table_of(pl.DataFrame({"What will you watch? - The parade": ["The parade", None] * 9}))
    assert table.schema.used[0].levels == (None, "The parade")


def test_a_list_can_be_declared():
    frame = pl.DataFrame({"x": ["a;b", "a", "b"] * 5})
    assert [c.choice for c in table_of(frame, kinds={"x": "multi-select"}).schema.used] == ["a", "b"]


def test_what_one_person_wrote_under_other_is_no_choice():
    frame = frame_of("commas").vstack(pl.DataFrame({"How do you travel?": ["Bus, my neighbour drives me"]}))
    assert sorted(column.choice for column in table_of(frame).schema.used) == sorted(WAYS)


def pick(*choices):
    return RNG.choice(choices, N).tolist()


NOT_LISTS = {
    "places": [f"{a}, {b}" for a, b in zip(pick(*"ABCDEFGH"), pick("Ohio", "Iowa", "Utah"), strict=True)],
    "addresses": [
        f"{n} Elm St, {town}, IL" for n, town in zip(pick(*range(20)), pick("Aurora", "Elgin"), strict=True)
    ],
    "rankings": [";".join(np.random.default_rng(i).permutation(["Pay", "Team", "Hours"])) for i in range(N)],
    "answers": pick("Yes, often", "Yes, sometimes", "No, never", "No, but I would", "Yes", "No"),
    "paths": [
        f"{a}|{b}" for a, b in zip(pick("Home", "Toys", "Food"), pick("New", "Used", "Sale"), strict=True)
    ],
    "genotypes": [f"{a}/{b}" for a, b in zip(pick(*"ABCDE"), pick(*"ABCDE"), strict=True)],
    "sorted genotypes": [
        "/".join(sorted(pair)) for pair in zip(pick(*"ABCDEF"), pick(*"ABCDEF"), strict=True)
    ],
    "phrases": [
        f"{a} {b}"
        for a, b in zip(
            pick("dark", "pale", "deep", "soft"), pick("red", "blue", "green", "grey", "pink"), strict=True
        )
    ],
}


@pytest.mark.parametrize("cells", NOT_LISTS.values(), ids=NOT_LISTS.keys())
def test_cells_with_separators_that_are_no_lists(cells):
    assert table_of(pl.DataFrame({"x": cells, "y": GROUPS})).schema.columns[0].form is Form.PLAIN


def sparse(*choices):
    return [cell if RNG.random() < 0.2 else None for cell in pick(*choices)]


@pytest.mark.parametrize(
    "columns",
    [
        {f"Q7_{i}": sparse("Yes", "No") for i in range(4)},
        {
            "Q7_1": sparse("Good"),
            "Q7_2": sparse("Bad"),
            **{f"Q7_{i}": sparse("Good", "Bad") for i in (3, 4, 5)},
        },
        {"currency": sparse("EUR"), "coupon": sparse("SPRING"), "carrier": sparse("Post")},
        {"consent": sparse("I agree")},
    ],
)
def test_sparse_answers_that_are_no_boxes(columns):
    assert {c.form for c in table_of(pl.DataFrame({**columns, "y": GROUPS})).schema.used} == {Form.PLAIN}


PLAIN = pd.DataFrame(
    {"job_type": pick("blue_collar", "clerk", "none"), "job": pick(*"abcd"), "is": pick("p", "q")}
)


@pytest.mark.parametrize(
    "how", [{}, {"dtype": int}, {"dtype": float, "prefix_sep": "="}, {"prefix_sep": "."}]
)
def test_one_hot_columns_are_one_question_again(how):
    dummies = pd.get_dummies(PLAIN, **how)
    table = table_of(dummies)
    assert table.schema.decode_used(all_rows(table)) == PLAIN.to_dict("list")
    assert table.schema.decode(all_rows(table)) == dummies.astype(int).to_dict("list")


def test_a_dropped_first_level_comes_back():
    table = table_of(pd.get_dummies(PLAIN[["job"]], drop_first=True))
    assert table.schema.decode_used(all_rows(table))["job"] == PLAIN["job"].replace("a", "(other)").tolist()


def test_flags_that_only_seldom_meet_are_not_one_hot():
    rare = {f"has_{i}": (np.arange(N) % 50 == i).astype(int) for i in range(3)}
    dummies = pd.get_dummies(PLAIN[["job"]], dtype=int)
    dummies.iloc[-2], dummies.iloc[-1] = [0, 0, 0, 0], [1, 1, 0, 0]
    frame = dummies.assign(**rare)
    table = Table.from_parts(MemoryParts([read_frame(frame[:200]), read_frame(frame[200:])]), ColumnOptions())
    assert {column.form for column in table.schema.used} == {Form.PLAIN}


@pytest.mark.parametrize("text", ["No internet service", "인터넷 없음"])
def test_a_skipped_block_counts_once(text):
    block = {f"extra{i}": np.where(GROUPS == 0, text, pick("Yes", "No")) for i in range(4)}
    others = {"age": pick(1, 2), "home": pick("own", "rent"), "pays": pick("card", "cash")}

    def holders(columns):
        return [c.name for c in table_of(pl.DataFrame(columns | others)).schema.used if text in c.levels]

    assert holders(block) == ["extra0"]
    assert holders(block | {"internet": np.array(["No", "DSL", "Fibre"])[GROUPS]}) == []
    assert len(holders({name: RNG.permutation(cells) for name, cells in block.items()})) == 4


def test_rows_that_answered_too_little_shape_no_cluster():
    answers = pd.DataFrame(np.where(TICKED, "Yes", "No")[10:], columns=WAYS)
    dropped_out = pd.DataFrame({"Bus": ["Yes"] * 100})
    frame = pd.concat([answers, dropped_out], ignore_index=True)
    table, alone = table_of(frame), table_of(answers)
    assert np.array_equal(table.sample.codes, alone.sample.codes)
    assert (table.n_rows, table.weight) == (len(frame), len(answers))
    assert all(map(np.array_equal, table.level_weights, alone.level_weights))
    assert table.schema.is_sparse(all_rows(table)).tolist() == [False] * len(answers) + [True] * 100
    assert "100 rows answered fewer than 3 questions" in table.notices[-1]
    for override in ({"missing": "level"}, {"kinds": {"*": "as-is"}}):
        assert table_of(frame, **override).weight == len(frame)


def test_the_part_of_a_question_that_differs_is_its_label(tmp_path):
    texts = [
        "How much do you trust these? - The press",
        "How much do you trust these? - The courts",
        "Your age",
    ]
    header = [["Q1_1", "Q1_2", "Q2"], texts, [json.dumps({"ImportId": name}) for name in "abc"]]
    with (tmp_path / "export.csv").open("w", newline="") as file:
        csv.writer(file).writerows([*header, *RNG.integers(1, 6, (40, 3))])
    assert [(c.question, c.label) for c in table_of(tmp_path / "export.csv").schema.columns] == [
        ("How much do you trust these?", "The press"),
        ("How much do you trust these?", "The courts"),
        ("", "Your age"),
    ]


def test_exports_give_the_clusters_of_their_cleaned_copies(data_folder):
    index = json.loads((data_folder / "exports" / "index.json").read_text())
    for name, known in index.items():
        if known["cleaned_ari"]:
            with warnings.catch_warnings(action="ignore"):
                first, *_ = find_views(data_folder / "exports" / f"{name}.csv", random_state=0)
            labels = first.model.labels_
            assert first.best_k == known["k"], name
            assert adjusted_rand_score(list(known["groups"]), labels) >= known["cleaned_ari"] - 0.05, name


@pytest.mark.parametrize("layout", ["question - choice", "commas"])
def test_streamed_and_distributed_parts_give_the_table_of_the_whole(layout, monkeypatch):
    dask_frames = pytest.importorskip("dask.dataframe")
    monkeypatch.setattr("chainmodes._sources.streams.BATCH_CELLS", 1_000)
    block = {f"extra{i}": np.where(GROUPS == 0, "No internet", pick("Yes", "No")) for i in range(3)}
    frame = pd.concat([frame_of(layout).to_pandas(), pd.get_dummies(PLAIN), pd.DataFrame(block)], axis=1)
    frame.iloc[-20:, -3:] = None
    whole = table_of(frame)
    for parts in (pl.from_pandas(frame).lazy(), dask_frames.from_pandas(frame, npartitions=3)):
        table = table_of(parts)
        assert table.schema.used == whole.schema.used
        assert np.array_equal(table.sample.codes, whole.sample.codes)


def test_a_list_is_found_beside_none_and_what_several_wrote_in():
    ticks = np.random.default_rng(0).random((N, 3)) < 0.5
    cells = [", ".join(np.array(["Bus", "Car", "Train"])[row]) or "None" for row in ticks]
    cells[:12] = ["Bus, Ferry", "Car, Taxi", "Train, Horse"] * 4
    assert {"Bus", "Car", "Train"} <= {c.choice for c in table_of(pl.DataFrame({"x": cells})).schema.used}


@pytest.mark.parametrize("nothing", ["NA", "n/a", "-99"])
def test_what_a_later_file_writes_for_nothing_is_no_tick(nothing):
    frame = frame_of("question - choice")
    model, later = KModes(3, random_state=0).fit(frame), frame.select(pl.all().replace("", nothing))
    assert np.array_equal(model.transform(later), model.transform(frame))


def test_a_later_list_may_have_another_separator_but_not_codes_for_words():
    model = KModes(3, random_state=0).fit(frame_of("commas"))
    assert np.array_equal(model.transform(frame_of("lines")), model.transform(frame_of("commas")))
    with pytest.raises(InputError, match="unseen values"):
        model.predict(frame_of("codes"))
