import os
from pathlib import Path

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from chainmodes._estimators import ESTIMATORS


@pytest.fixture(scope="session")
def data_folder():
    """Public tables (`tables/`) and files as their publishers saved them (`raw/`)."""
    folder = Path(os.environ.get("CHAINMODES_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("the public data sets are absent; set CHAINMODES_DATA to their folder")
    return folder


@pytest.fixture(scope="session")
def soybean(data_folder):
    """The small soybean table, and its classes."""
    frame = pd.read_csv(data_folder / "tables" / "soybean-small.csv")
    return frame.drop(columns="class"), frame["class"]


@pytest.fixture(params=[pd.DataFrame, pl.DataFrame, pa.table], ids=["pandas", "polars", "pyarrow"])
def make_frame(request):
    """Makes a frame of each library from a dict of lists."""
    return request.param


# Small tables seldom identify latent classes, and tests/latent checks that warning.
_MARKS = {"lca": pytest.mark.filterwarnings("ignore:The .*-class model is not identified")}


@pytest.fixture(
    params=[pytest.param(E, id=name, marks=_MARKS.get(name, ())) for name, E in ESTIMATORS.items()]
)
def Estimator(request):
    return request.param
