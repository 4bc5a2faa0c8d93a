"""In memory, streamed and on Dask, a fit is the same fit."""

import os
import pickle
import signal
import tempfile

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pytest
from distributed import Client, LocalCluster
from planted import mixed, planted, same_clusters

from chainmodes import ChainmodesWarning, InputError, KModes, KPrototypes, _progress
from chainmodes._command import main
from chainmodes._engines import SERIAL
from chainmodes._sources import streams

N_ROWS = 40_000  # more distinct rows than the sample holds
BOUNDS = [0, 9, 9, 15_000, 39_990, N_ROWS]


@pytest.fixture(autouse=True)
def stream_everything(monkeypatch):
    monkeypatch.setattr(streams, "MOST_CELLS_IN_MEMORY", 0)
    monkeypatch.setattr(streams, "BATCH_CELLS", 70_000)


def hard_table(numbers):
    """Sorted by cluster, with a level that only the last rows have, and weights."""
    columns, truth = mixed(N_ROWS, numbers=numbers)
    frame = pl.DataFrame(columns).with_columns(w=np.random.default_rng(0).integers(1, 9, N_ROWS) / 4)
    frame = frame.with_columns(year=2020 + truth, kids=np.arange(N_ROWS) % 5)
    frame = frame[np.argsort(truth, kind="stable")]
    return frame.with_columns(
        q0=pl.when(pl.int_range(N_ROWS) >= N_ROWS - 3).then(pl.lit("late")).otherwise("q0")
    )


def write_parts(frame, folder, suffix):
    """One part is empty, and every second one has its columns the other way round."""
    folder.mkdir()
    for i in range(len(BOUNDS) - 1):
        part = frame[BOUNDS[i] : BOUNDS[i + 1]].select(frame.columns[:: -1 if i % 2 else 1])
        getattr(part, f"write_{suffix}")(folder / f"part-{i}.{suffix}")
    return folder


def test_every_engine_gives_the_same_clusters(Estimator, tmp_path):
    frame = hard_table(numbers=Estimator is not KModes)
    expected = Estimator(4, random_state=0).fit(frame.drop("w"), sample_weight=frame["w"])
    sources = [write_parts(frame, tmp_path / suffix, suffix) for suffix in ("parquet", "csv")]
    for source in (*sources, frame.lazy(), dd.from_pandas(frame.to_pandas(), npartitions=11)):
        model = Estimator(4, random_state=0).fit(source, sample_weight="w")
        assert model.kinds_ == expected.kinds_ | {"w": "ignored"}
        assert np.array_equal(np.asarray(model.labels_), expected.labels_)
        assert np.array_equal(np.asarray(model.predict(source)), expected.labels_)
        assert model.cost_ == pytest.approx(expected.cost_, rel=1e-9)
        assert model.score(source, sample_weight="w") == pytest.approx(-expected.cost_, rel=1e-6)


def test_the_command_writes_the_same_file_streamed_or_whole(tmp_path, monkeypatch):
    parts = write_parts(hard_table(numbers=True), tmp_path / "parts", "csv")
    command = [
        "fit",
        str(parts),
        "-k",
        "3",
        "--method",
        "kprototypes",
        "--weight",
        "w",
        "--probabilities",
        "--out",
    ]
    assert main([*command, str(tmp_path / "streamed.csv")]) == 0
    monkeypatch.setattr(streams, "MOST_CELLS_IN_MEMORY", 10**9)
    assert main([*command, str(tmp_path / "whole.csv")]) == 0
    assert (tmp_path / "streamed.csv").read_bytes() == (tmp_path / "whole.csv").read_bytes()


def test_dask_predictions_are_lazy():
    frame = pd.DataFrame(mixed()[0])
    model, seen = KPrototypes(3, random_state=0).fit(frame), []
    watched = dd.from_pandas(frame, npartitions=3).map_partitions(
        lambda p: seen.append(1) or p, meta=frame[:0]
    )
    labels, distances = model.predict(watched), model.transform(watched)
    assert not seen
    assert labels.compute().tolist() == model.labels_.tolist()
    assert np.array_equal(distances.compute(), model.transform(frame))


def test_a_dask_fit_pickles_without_its_table():
    frame = pd.DataFrame(mixed()[0])
    model = KPrototypes(3, random_state=0).fit(dd.from_pandas(frame, npartitions=3))
    assert pickle.loads(pickle.dumps(model)).predict(frame).tolist() == model.labels_.compute().tolist()


def test_parts_may_spell_flags_in_their_own_formats(tmp_path):
    frame = pd.DataFrame({"flag": [True, False] * 50, "kind": ["x", "y"] * 50})
    frame.to_parquet(tmp_path / "1.parquet")
    frame.to_csv(tmp_path / "2.csv", index=False)
    assert KModes(2).fit(tmp_path).cost_ == 0


def test_counts_past_two_to_the_31():
    X = planted()[0]
    small, large = (KModes(3, random_state=0).fit(X, sample_weight=w) for w in (1, 2**24 + 1))
    assert large.cluster_sizes_.tolist() == (small.cluster_sizes_ * (2**24 + 1)).tolist()
    assert large.cluster_sizes_[0] > 2**31


def test_a_weight_array_is_refused_for_a_stream():
    with pytest.raises(InputError, match="must name one of its columns"):
        KModes(2).fit(pl.LazyFrame({"a": ["x", "y"]}), sample_weight=[1, 2])


@pytest.mark.parametrize("failure", [None, KeyboardInterrupt, RuntimeError])
def test_scratch_files_are_closed_however_a_fit_ends(monkeypatch, failure):
    opened, temporary_file = [], tempfile.TemporaryFile
    monkeypatch.setattr(
        tempfile, "TemporaryFile", lambda **kw: opened.append(temporary_file(**kw)) or opened[-1]
    )

    def listen(stage, *_):
        if failure and stage == "Trying starts":
            raise failure

    with _progress.listening(listen), pytest.raises(failure) if failure else SERIAL:
        KModes(3).fit(pl.LazyFrame(planted()[0]))
    assert opened
    assert all(file.closed for file in opened)


def test_a_damaged_part_is_named_and_nothing_is_written(tmp_path, capsys):
    parts = write_parts(hard_table(numbers=False), tmp_path / "parts", "parquet")
    model, out = str(tmp_path / "model.json"), str(tmp_path / "out.csv")
    assert main(["fit", str(parts), "-k", "3", "--method", "kmodes", "--ignore", "w", "--save", model]) == 0
    (parts / "part-4.parquet").write_bytes(b"PAR1 and no more")
    for command in (["fit", "-k", "3"], ["predict", model]):
        assert main([*command, str(parts), "--out", out]) == 1
        assert "part-4.parquet" in capsys.readouterr().err
    assert sorted(path.name for path in tmp_path.iterdir()) == ["model.json", "parts"]


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": None, "worker_dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


def test_the_command_fits_on_a_cluster(client, tmp_path):
    frame = hard_table(numbers=True)
    # Two spellings of one level, each first met deep inside a part of its own.
    frame[14_000, "q1"], frame[39_995, "q1"] = "Abroad", "ABROAD"
    parts = write_parts(frame, tmp_path / "parts", "csv")
    command = ["fit", str(parts), "-k", "4", "--method", "krepresentatives", "--weight", "w", "--out"]
    assert main([*command, str(tmp_path / "here.csv")]) == 0
    assert main([*command, str(tmp_path / "there.csv"), "--scheduler", client.scheduler.address]) == 0
    assert (tmp_path / "there.csv").read_bytes() == (tmp_path / "here.csv").read_bytes()


def test_a_fit_survives_the_death_of_a_worker(client):
    frame, killed = hard_table(numbers=True).drop("w").to_pandas(), []

    def kill_a_worker(stage, *_):
        if stage == "Pass 1 over all rows" and not killed:
            worker, keys = max(client.has_what().items(), key=lambda item: len(item[1]))
            killed.extend(keys)
            os.kill(client.run(os.getpid)[worker], signal.SIGKILL)

    with client.as_current(), _progress.listening(kill_a_worker):
        model = KPrototypes(4, random_state=0).fit(dd.from_pandas(frame, npartitions=6))
        labels = model.labels_.compute()
    assert killed, "the worker held no encoded partition"
    assert np.array_equal(labels, KPrototypes(4, random_state=0).fit_predict(frame))


class TestPartialFit:
    def test_small_batches_give_the_fit_of_the_whole(self, Estimator):
        frame = pd.DataFrame(mixed(numbers=False)[0])
        model = Estimator(3, random_state=0)
        for first in range(0, 400, 100):
            model.partial_fit(frame[first : first + 100])
        whole = Estimator(3, random_state=0).fit(frame)
        assert same_clusters(model.predict(frame), whole.labels_)
        assert np.array_equal(model.labels_, model.predict(frame)[300:])

    def test_a_group_and_its_levels_may_first_appear_late(self, Estimator):
        X, truth, _ = planted(45_000, 16, noise=0.15)
        X[truth == 2] += 5
        model = Estimator(3, random_state=0)
        for group in range(3):
            model.partial_fit(X[truth == group])
        assert same_clusters(model.predict(X[:500]), truth[:500])
        np.testing.assert_allclose(np.sort(model.cluster_sizes_), np.sort(np.bincount(truth)), rtol=0.05)

    def test_numbers_may_leave_their_first_range(self):
        model = KPrototypes(2, random_state=0).partial_fit([[0.5], [1.5], [1.0]])
        assert sorted(model.partial_fit([[99.5], [100.5]]).cluster_centroids_.tolist()) == [[1.0], [100.0]]

    def test_a_column_that_starts_blank_joins_later(self):
        with pytest.warns(ChainmodesWarning, match="is blank"):
            model = KModes(2, random_state=0).partial_fit([["a", None], ["b", None]])
        assert model.partial_fit([["a", "x"], ["b", "y"]]).kinds_ == {0: "nominal", 1: "nominal"}

    def test_few_whole_numbers_may_turn_out_to_be_a_measurement(self):
        model = KPrototypes(2, random_state=0).partial_fit([[30], [31], [35]])
        assert model.kinds_ == {0: "nominal"}
        assert model.partial_fit([[age] for age in range(18, 80)] * 2).kinds_ == {0: "interval"}
