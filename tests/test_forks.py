"""Side jobs give the same results as work done in turn, and leave nothing behind."""

import os
import subprocess
import sys
import time
import warnings
from pathlib import Path

import numba
import pytest

from chainmodes._command.compiling import minding_the_compiler
from chainmodes._engines.forks import aside, forking, shared_out

pytestmark = [
    pytest.mark.skipif(sys.platform != "linux", reason="forks only on Linux"),
    pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning"),
]
CUSTOMERS = Path(__file__).parents[1] / "examples" / "customers.csv"


def test_nothing_forks_unasked():
    assert shared_out(lambda _: os.getpid(), range(4)) == [os.getpid()] * 4


def test_shares_come_back_in_order():
    with forking(3):
        items, processes = zip(*shared_out(lambda item: (item, os.getpid()), range(8)), strict=True)
        assert shared_out(abs, []) == []
    assert items == tuple(range(8))
    assert len(set(processes)) == 3


def test_an_error_or_a_warning_reaches_whoever_asks():
    with forking(2), aside(lambda: 1 / 0) as result, pytest.raises(ZeroDivisionError):
        result()
    with forking(2), aside(lambda: warnings.warn("odd", stacklevel=1)) as result, pytest.warns(match="odd"):
        result()


def test_compiling_is_left_to_the_parent(capfd):
    kernel = numba.njit(lambda x: x + 1)
    with minding_the_compiler(with_help=False), forking(2), aside(lambda: (kernel(1), os.getpid())) as result:
        assert result() == (2, os.getpid())
    assert capfd.readouterr().err.count("Compiling") == 1


def test_a_fork_that_is_refused_costs_only_time(monkeypatch):
    def refuse():
        raise BlockingIOError

    monkeypatch.setattr(os, "fork", refuse)
    with forking(2):
        assert shared_out(abs, [-1, -2]) == [1, 2]


def test_an_unwanted_job_is_ended():
    reading, writing = os.pipe()
    with forking(2), aside(lambda: (os.write(writing, b"%d" % os.getpid()), time.sleep(600))):
        child = int(os.read(reading, 20))
    os.close(reading)
    os.close(writing)
    with pytest.raises(ProcessLookupError):
        os.kill(child, 0)


def test_the_command_says_the_same_on_any_number_of_cores():
    command = [sys.executable, "-m", "chainmodes", "fit", CUSTOMERS, "--json", "--jobs"]
    one, three = (subprocess.run([*command, n], capture_output=True, check=True).stdout for n in "13")
    assert one == three
    assert b'"stability"' in one


def test_a_fork_ends_with_a_parent_that_is_killed():
    script = """
import os, time
from chainmodes._engines.forks import aside, forking
with forking(2), aside(lambda: time.sleep(600)):
    os.kill(os.getpid(), 9)
"""
    # The pipe stays open for as long as the fork lives.
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=120).returncode == -9


@pytest.mark.parametrize("redirection", [">/dev/full", ">&-"])
def test_leaving_prints_no_traceback_whatever_became_of_the_output(redirection):
    command = [
        "sh",
        "-c",
        f'"$@" {redirection}',
        "sh",
        sys.executable,
        "-m",
        "chainmodes",
        "inspect",
        CUSTOMERS,
    ]
    done = subprocess.run(command, capture_output=True, env=os.environ | {"PYTHONUNBUFFERED": ""})
    assert (done.returncode, b"Traceback" in done.stderr) == (int(redirection == ">/dev/full"), False)
