import math

import pytest

from chainmodes._files.batches import join_batches
from chainmodes._files.formats import read_part
from chainmodes._files.options import ReadOptions


@pytest.fixture
def save(tmp_path):
    """Write text or bytes to a file, exactly as given, and return its path."""

    def save(content, name="table.csv", encoding="utf-8"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode(encoding) if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture
def read():
    """Read one file's cells, with nothing decided about their meaning."""

    def read(path, batch_cells=math.inf, **options):
        return join_batches(list(read_part(path, ReadOptions(**options), batch_cells)))

    return read
