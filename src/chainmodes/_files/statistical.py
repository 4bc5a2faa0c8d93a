"""Formats that declare their columns: ARFF, SPSS and Stata."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import polars as pl

from .._errors import InputError, import_extra
from .._wording import first_line, listed
from .batches import RawBatch, blank_where
from .limits import check_width
from .numbers import MANY_NUMBERS, spell_number, whole_as_integers
from .options import ReadOptions
from .spellings import tidy
from .text import decode, detect_encoding, open_utf8


def read_arff(path: Path, options: ReadOptions, batch_cells: float) -> Iterator[RawBatch]:
    arff = import_extra("arff", "stats", "Reading ARFF")
    encoding = options.encoding or detect_encoding(path)
    with open_utf8(path, encoding) as stream:
        text = decode(stream.read(), 1, encoding)
    try:
        content = arff.loads(text)
    except (arff.ArffException, ValueError) as error:
        raise InputError(
            f"it is not valid ARFF ({first_line(error)}). Correct it, or save it as CSV."
        ) from error
    kinds = dict(content["attributes"])
    check_width(len(kinds))
    schema = {
        name: pl.Float64 if kind in ("NUMERIC", "REAL", "INTEGER") else pl.String
        for name, kind in kinds.items()
    }
    cells = pl.DataFrame(map(whole_as_integers, pl.DataFrame(content["data"], schema, orient="row")))
    nominal = tuple(cells[name] for name, kind in kinds.items() if isinstance(kind, list))
    yield RawBatch(cells, (f"Read as ARFF in {encoding}.",), declared=nominal)


def read_spss(path: Path, options: ReadOptions, batch_cells: float) -> Iterator[RawBatch]:
    yield _read_labelled(path, "SPSS", "read_sav", encoding=options.encoding, user_missing=True)


def read_stata(path: Path, options: ReadOptions, batch_cells: float) -> Iterator[RawBatch]:
    yield _read_labelled(path, "Stata", "read_dta", encoding=options.encoding)


def _read_labelled(path: Path, kind: str, function: str, **arguments: object) -> RawBatch:
    pyreadstat = import_extra("pyreadstat", "stats", f"Reading {kind} files")
    try:
        frame, meta = getattr(pyreadstat, function)(str(path), output_format="polars", **arguments)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError) as error:
        raise InputError(
            f"it does not open as {kind} data ({first_line(error)}). Save it again, or try --encoding."
        ) from error
    check_width(frame.width)

    cells, declared, with_missing = [], [], []
    for codes in map(whole_as_integers, frame):
        missing = _is_missing(codes, meta.missing_ranges.get(codes.name, []))
        labels = meta.variable_value_labels.get(codes.name, {})
        answers = codes.filter(~missing).drop_nulls().unique().sort().to_list()
        if _are_categories(answers, labels):
            column = _labelled(codes, labels)
            levels = _labelled(pl.Series(answers, dtype=codes.dtype), labels).unique(maintain_order=True)
            dtype = pl.Enum(levels) if meta.variable_measure.get(codes.name) == "ordinal" else pl.String
            declared.append(blank_where(column, missing).cast(dtype))
        else:
            column = codes
            if missing.any():
                declared.append(blank_where(codes, missing))
        cells.append(column)
        if missing.any():
            with_missing.append(codes.name)

    notes = [f"Read as {kind} data, with its value labels."]
    if with_missing:
        notes.append(f"Codes that the file declares missing are blanks in {listed(with_missing)}.")
    return RawBatch(pl.DataFrame(cells), tuple(notes), declared=tuple(declared))


def _is_missing(codes: pl.Series, ranges: Sequence[Mapping[str, Any]]) -> pl.Series:
    tests = [pl.lit(codes).is_between(pl.lit(bounds["lo"]), pl.lit(bounds["hi"])) for bounds in ranges]
    return pl.select(pl.any_horizontal(pl.repeat(False, len(codes)), *tests).fill_null(False)).to_series()


def _are_categories(answers: Sequence[object], labels: Mapping[object, str]) -> bool:
    """A scale may label only its ends, but an age whose 99 reads '99 or more' is still a number."""
    n_labelled = sum(answer in labels for answer in answers)
    return n_labelled > 0 and (len(answers) <= MANY_NUMBERS or 2 * n_labelled > len(answers))


def _labelled(codes: pl.Series, labels: Mapping[object, str]) -> pl.Series:
    texts = {
        code: tidy(labels.get(code, "")) or (code if isinstance(code, str) else spell_number(code))
        for code in codes.drop_nulls().unique()
    }
    return codes.replace_strict(texts, default=None, return_dtype=pl.String)
