"""Reading ARFF, the format of Weka and OpenML."""

import re
from collections.abc import Iterator
from pathlib import Path

import polars as pl

from .._errors import InputError, import_extra
from .._wording import first_line
from .batches import RawBatch, whole_as_integers
from .limits import check_width
from .options import ReadOptions
from .text import as_utf8, find_encoding, open_text

# Types that the library refuses (date, a range after a number) or rounds (integer).
_ATTRIBUTE = re.compile(
    r"""^[ \t]*@attribute[ \t]+("[^"\n]*"|'[^'\n]*'|\S+)[ \t]+(?:(date)|integer|real|numeric)\b(.*)""",
    re.IGNORECASE | re.MULTILINE,
)
_DATE_FIELDS = {"yyyy": "%Y", "MM": "%m", "dd": "%d", "HH": "%H", "mm": "%M", "ss": "%S", "'": ""}


def read_arff(path: Path, options: ReadOptions, batch_cells: float) -> Iterator[RawBatch]:
    arff = import_extra("arff", "stats", "Reading ARFF")
    found = options.encoding or find_encoding(path, options.preferred_encoding)
    encoding = found or "utf-8"
    with open_text(path, encoding) as stream:
        text = as_utf8(stream.read(), 1, encoding).decode("utf-8-sig")
    dates = {name.strip("'\""): rest for name, is_date, rest in _ATTRIBUTE.findall(text) if is_date}
    text = _ATTRIBUTE.sub(lambda match: f"@attribute {match[1]} {'string' if match[2] else 'real'}", text)
    try:
        content = arff.loads(text)
    except (arff.ArffException, ValueError) as error:
        raise InputError(
            f"it is not valid ARFF ({first_line(error)}). Correct it, or save it as CSV."
        ) from error
    kinds = dict(content["attributes"])
    check_width(len(kinds))
    schema = {name: pl.Float64 if kind == "REAL" else pl.String for name, kind in kinds.items()}
    cells = pl.DataFrame(
        _as_dates(column, dates[column.name]) if column.name in dates else whole_as_integers(column)
        for column in pl.DataFrame(content["data"], schema, orient="row")
    )
    nominal = tuple(cells[name] for name, kind in kinds.items() if isinstance(kind, list))
    yield RawBatch(cells, (f"Read as ARFF in {encoding}.",), declared=nominal, encoding=found)


def _as_dates(texts: pl.Series, declared: str) -> pl.Series:
    """Dates in a pattern of Java's. They stay text unless all follow it."""
    pattern = declared.strip().strip('"') or "yyyy-MM-dd'T'HH:mm:ss"
    pattern = re.sub("|".join(_DATE_FIELDS), lambda match: _DATE_FIELDS[match[0]], pattern)
    try:
        return texts.str.strptime(pl.Datetime if "%H" in pattern else pl.Date, pattern)
    except pl.exceptions.PolarsError:
        return texts
