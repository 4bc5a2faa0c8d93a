import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def data_folder():
    """Public tables (`tables/`) and files as their publishers saved them (`raw/`)."""
    folder = Path(os.environ.get("CHAINMODES_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("the public data sets are absent; set CHAINMODES_DATA to their folder")
    return folder
