"""Forks, threads, interrupts and full disks."""

import os
import signal
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing import get_context

import numba
import numpy as np
import polars as pl
import pytest
from planted import planted
from sklearn.model_selection import GridSearchCV

from chainmodes import KModes
from chainmodes._kernels.jit import kernel

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs fork, signals and resource limits")
X = planted(130_000, 12)[0]  # enough chunks for threads


def labels_of(Estimator):
    return Estimator(3, random_state=0, n_jobs=2).fit_predict(X)


@posix_only
@pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore:.*fork:RuntimeWarning")
def test_a_forked_child_fits_after_its_parent_has(Estimator):
    expected = labels_of(Estimator)
    with ProcessPoolExecutor(1, get_context("fork")) as children:
        assert np.array_equal(children.submit(labels_of, Estimator).result(timeout=120), expected)


def test_concurrent_fits_agree(Estimator):
    with ThreadPoolExecutor(3) as threads:
        first, *others = threads.map(labels_of, [Estimator] * 3)
    assert all(np.array_equal(labels, first) for labels in others)


def test_grid_search_in_two_processes():
    search = GridSearchCV(KModes(random_state=0), {"n_clusters": [1, 2, 3]}, cv=2, n_jobs=2).fit(X[:600])
    assert search.best_params_ == {"n_clusters": 3}


def test_kernels_compile_where_no_cache_can_be_written(monkeypatch):
    monkeypatch.setattr(numba.core.caching.CacheImpl, "_locator_classes", [])
    assert kernel(lambda x: x + 1)(1) == 2


@pytest.fixture
def command(tmp_path):
    pl.DataFrame(X[:20_000]).write_csv(tmp_path / "in.csv")
    (tmp_path / "out.csv").write_text("last month's")

    def start(line, **options):
        arguments = [sys.executable, "-m", "chainmodes", *line.split()]
        return subprocess.Popen(arguments, cwd=tmp_path, stderr=subprocess.PIPE, text=True, **options)

    yield start
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in.csv", "out.csv"]
    assert (tmp_path / "out.csv").read_text() == "last month's"


@posix_only
def test_ctrl_c_ends_a_long_fit_cleanly(command):
    listening = {"preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)}
    with command("trials in.csv --label column_0 -k 9 --runs 1000000", **listening) as process:
        next(line for line in process.stderr if line.startswith("Trials of"))
        process.send_signal(signal.SIGINT)
        assert process.stderr.read().endswith("chainmodes: interrupted.\n")
    assert process.returncode == 130


@posix_only
def test_a_full_disk_leaves_the_old_file(command):
    import resource

    def fill_the_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (400_000, 400_000))

    with command("fit in.csv -k 3 --method kmodes --out out.csv", preexec_fn=fill_the_disk) as process:
        assert process.stderr.read().splitlines()[-1].startswith("chainmodes: error:")
    assert process.returncode == 1
