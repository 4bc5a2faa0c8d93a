"""Which files make up a table."""

import glob
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from urllib.parse import unquote

from .._errors import InputError

_TABLE_NAME = re.compile(r".*\.(csv|tsv|parquet|pq|xlsx|arff|sav|dta)(\.gz)?", re.IGNORECASE)


def find_parts(source: str | os.PathLike[str]) -> list[Path]:
    """List the files that a path, a folder or a glob stands for, with part-2 before part-10."""
    if source == "":
        raise InputError("The file name is empty. Give a file, a folder or a glob.")
    path = Path(source).expanduser()
    if str(path) == "-" or (path.exists() and not path.is_dir()):
        return [path]
    if path.is_dir():
        parts = _parts_in(path)
    elif re.search(r"[*?[]", str(path)):
        # Path.glob takes no absolute pattern.
        matches = [Path(match) for match in glob.glob(str(path), recursive=True)]  # noqa: PTH207
        visible = [match for match in matches if not _is_hidden(match.name)]
        parts = {part for match in visible for part in (_parts_in(match) if match.is_dir() else [match])}
    else:
        raise InputError(
            f"There is no file or folder {str(source)!r}. Check the name and the working folder."
        )
    if not parts:
        raise InputError(f"There are no files to read in {str(source)!r}. Check the folder or the pattern.")
    return sorted(parts, key=_natural_order)


def _parts_in(folder: Path) -> set[Path]:
    """The tables under a folder, or all its files if none is named like a table (part-00000)."""
    files = {
        path
        for path in folder.rglob("*")
        if not path.is_dir() and not any(map(_is_hidden, path.relative_to(folder).parts))
    }
    return {path for path in files if _TABLE_NAME.fullmatch(path.name)} or files


def _is_hidden(name: str) -> bool:
    return name.startswith((".", "_", "~$"))


def _natural_order(path: Path) -> tuple[list[str | int], Path]:
    pieces = re.split(r"([0-9]+)", path.as_posix())
    return [int(piece) if position % 2 else piece for position, piece in enumerate(pieces)], path


def folder_columns(parts: Sequence[Path]) -> list[dict[str, str | None]]:
    """For each part, the values that a partitioned table keeps in folder names such as region=north."""
    folders = [part.absolute().parent for part in parts]
    root = os.path.commonpath(folders)
    return [dict(_partition_keys(folder.relative_to(root))) for folder in folders]


def _partition_keys(folder: Path) -> Iterator[tuple[str, str | None]]:
    for name, equals, value in (piece.partition("=") for piece in folder.parts):
        if equals:
            yield unquote(name), None if value == "__HIVE_DEFAULT_PARTITION__" else unquote(value)
