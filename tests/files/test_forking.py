"""A forked child works, or says at once to use spawn."""

import os
import subprocess
import sys

import pytest

SCRIPT = """
import multiprocessing, sys
import polars as pl

def read(path):
    import chainmodes
    return chainmodes.read_table(path).height

{before}
with multiprocessing.get_context("fork").Pool(1) as pool:
    try:
        print(pool.apply_async(read, sys.argv[1:]).get(timeout=30))
    except RuntimeError as error:
        print(error)
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="there is no fork")
@pytest.mark.parametrize(
    ("before", "outcome"),
    [
        ("from chainmodes import read_table", "2\n"),
        ("read(sys.argv[1])", "spawn"),
        ("pl.read_csv(sys.argv[1])", "spawn"),
    ],
    ids=["only imported", "a file was read", "the program's own use of polars"],
)
def test_forked_child_never_hangs(save, before, outcome):
    command = [sys.executable, "-c", SCRIPT.format(before=before), save("a,b\nx,1\ny,2\n")]
    assert outcome in subprocess.check_output(command, text=True)
