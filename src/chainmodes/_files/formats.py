"""Choosing a file's reader, and putting the file's name to whatever goes wrong in it."""

import csv
import io
import shutil
import sys
import tempfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import BinaryIO

import polars as pl

from .._errors import MAX_CELL_CHARACTERS, InputError
from .._forking import check_not_forked
from .._wording import first_line
from .arff import read_arff
from .batches import RawBatch
from .options import ReadOptions
from .parquet import read_parquet
from .statistical import read_spss, read_stata
from .text import is_gzip, open_bytes
from .workbook import read_workbook

Reader = Callable[[Path, ReadOptions, float], Iterator[RawBatch]]


def read_delimited(path: Path, options: ReadOptions, batch_cells: float) -> Iterator[RawBatch]:
    from . import delimited  # loads Arrow, which saving a model or reading a workbook does without

    return delimited.read_delimited(path, options, batch_cells)


_BY_SIGNATURE: dict[bytes, Reader] = {
    b"PAR1\x15": read_parquet,
    b"PK\x03\x04": read_workbook,
    b"\xd0\xcf\x11\xe0": read_workbook,
    b"$FL2": read_spss,
    b"$FL3": read_spss,
    b"<stata_dta>": read_stata,
    b"@relation": read_arff,
    b"@RELATION": read_arff,
}
_BY_SUFFIX: dict[str, Reader] = {
    ".parquet": read_parquet,
    ".pq": read_parquet,
    ".xlsx": read_workbook,
    ".sav": read_spss,
    ".dta": read_stata,
    ".arff": read_arff,
}


def display_name(path: Path) -> str:
    return "Standard input" if str(path) == "-" else str(path)


def read_part(path: Path, options: ReadOptions, batch_cells: float) -> Iterator[RawBatch]:
    """Yield one file's rows, or nothing if it is empty."""
    check_not_forked()
    name = display_name(path)
    try:
        with ExitStack() as cleanup:
            file = path
            if str(path) == "-":
                file = _copied(sys.stdin.buffer, path, cleanup)
            elif not path.is_file():
                file = _copied(cleanup.enter_context(path.open("rb")), path, cleanup)
            reader = _choose_reader(file)
            if reader not in (read_delimited, read_arff) and is_gzip(file):
                file = _copied(cleanup.enter_context(open_bytes(file)), path, cleanup)
            if options.sheet is not None and reader is not read_workbook:
                raise InputError("it is not a workbook, so it has no sheets. Leave out --sheet.")
            yield from reader(file, options, batch_cells)
    except InputError as error:
        raise InputError(f"{name}: {error}") from error.__cause__
    except csv.Error as error:
        raise InputError(
            f"{name}: a cell is past the limit of {MAX_CELL_CHARACTERS:,} characters."
        ) from error
    except UnicodeError as error:
        raise InputError(f"{name}: {first_line(error)}. Name its encoding with --encoding.") from error
    except (PermissionError, FileNotFoundError) as error:
        raise InputError(f"{name}: {error.strerror}. Check that it is there and may be read.") from error
    except (OSError, EOFError, zlib.error, pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        raise InputError(f"{name}: it is damaged ({first_line(error)}). Copy or export it again.") from error


def _choose_reader(path: Path) -> Reader:
    """Go by the first bytes, because names mislead, and by the suffix if those say nothing."""
    with open_bytes(path) as stream:
        start = stream.read(16)
    for signature, reader in _BY_SIGNATURE.items():
        if start.startswith(signature):
            return reader
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    return _BY_SUFFIX.get(suffix, read_delimited) if start else read_delimited


def _copied(stream: BinaryIO | io.BufferedIOBase, path: Path, cleanup: ExitStack) -> Path:
    """Readers go back and forth in a file, so what comes from a pipe or out of gzip is put on disk."""
    copy = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="chainmodes-")), path.name)
    with copy.open("wb") as file:
        shutil.copyfileobj(stream, file)
    return copy
