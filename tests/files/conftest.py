import pytest


@pytest.fixture
def save(tmp_path):
    """Write text or bytes to a file, exactly as given, and return its path."""

    def save(content, name="table.csv", encoding="utf-8"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode(encoding) if isinstance(content, str) else content)
        return path

    return save
