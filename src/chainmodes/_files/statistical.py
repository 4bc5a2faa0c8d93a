"""Reading SPSS and Stata files, which hold codes and the labels that explain them."""

import codecs
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import polars as pl

from .._errors import InputError, import_extra
from .._wording import first_line, listed
from .batches import RawBatch, Variable, blank_where, rarely_repeats, spelled, whole_as_integers
from .grid import tidy
from .limits import check_width
from .options import ReadOptions

_LONGEST_SCALE = 12


def read_spss(path: Path, options: ReadOptions, batch_cells: float) -> Iterator[RawBatch]:
    yield _read_labelled(path, "SPSS", "read_sav", options.encoding, user_missing=True)


def read_stata(path: Path, options: ReadOptions, batch_cells: float) -> Iterator[RawBatch]:
    yield _read_labelled(path, "Stata", "read_dta", options.encoding)


def _read_labelled(path: Path, kind: str, function: str, encoding: str | None, **arguments: bool) -> RawBatch:
    pyreadstat = import_extra("pyreadstat", "stats", f"Reading {kind} files")
    # The library wants iconv's name for an encoding, which is Python's own but not its aliases.
    encoding = encoding and codecs.lookup(encoding).name.replace("_", "-").removesuffix("-sig")
    try:
        frame, meta = getattr(pyreadstat, function)(
            str(path), output_format="polars", encoding=encoding, **arguments
        )
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError) as error:
        raise InputError(
            f"it does not open as {kind} data ({first_line(error)}). Save it again, or try --encoding."
        ) from error
    check_width(frame.width)

    cells, declared, codebook, with_missing = [], [], {}, []
    for codes in map(whole_as_integers, frame):
        name, present = codes.name, codes.drop_nulls().unique().to_list()
        texts, missing = _texts(codes, present, meta.variable_value_labels.get(name, {})), []
        for bounds in meta.missing_ranges.get(name, []):
            missing += [code for code in texts if _is_within(code, bounds)]
        answers = sorted(set(present) - set(missing))
        is_labelled = _are_categories(answers, meta.variable_value_labels.get(name, {}))
        measure = _measure(codes, meta.variable_measure.get(name), is_labelled)
        column = codes.replace_strict(texts, default=None, return_dtype=pl.String) if is_labelled else codes
        values = column
        if absent := [code for code in present if code in missing]:
            values = blank_where(column, codes.is_in(absent))
            with_missing.append(name)
        if is_labelled and measure == "ordinal":
            values = values.cast(pl.Enum([texts[code] for code in answers]))
        if is_labelled or absent:
            declared.append(values)
        cells.append(column)
        question = tidy(meta.column_names_to_labels.get(name) or "")
        codebook[name] = Variable(
            question="" if question == name else question,
            measure=measure,
            labels={code: text for code, text in texts.items() if is_labelled and code not in missing},
            missing=tuple(missing),
        )

    notes = [f"Read as {kind} data, with its value labels."]
    if with_missing:
        notes.append(f"Codes that the file declares missing are blanks in {listed(with_missing)}.")
    return RawBatch(pl.DataFrame(cells), tuple(notes), declared=tuple(declared), codebook=codebook)


def _texts(codes: pl.Series, present: Sequence[Any], labels: Mapping[Any, str]) -> dict[Any, str]:
    """A text of its own for each code that occurs or has a label, in order."""
    # Stata's labels for .a to .z have letters for codes, among numbers.
    known = [code for code in labels if isinstance(code, str) == (codes.dtype == pl.String)]
    if codes.dtype.is_integer():
        known = [int(code) for code in known if float(code).is_integer()]
    texts = {code: tidy(labels.get(code, "")) or spelled(code) for code in sorted({*present, *known})}
    uses = Counter(texts.values())
    return {code: text if uses[text] == 1 else f"{text} ({spelled(code)})" for code, text in texts.items()}


def _is_within(code: Any, bounds: Mapping[str, Any]) -> bool:
    return isinstance(code, str if isinstance(bounds["lo"], str) else int | float) and (
        bounds["lo"] <= code <= bounds["hi"]
    )


def _are_categories(answers: Sequence[object], labels: Mapping[object, str]) -> bool:
    """A scale may label only its ends, but an age whose 99 reads '99 or more' is still a number."""
    n_labelled = sum(answer in labels for answer in answers)
    return n_labelled > 0 and (len(answers) <= _LONGEST_SCALE or 2 * n_labelled > len(answers))


def _measure(codes: pl.Series, declared: Any, is_labelled: bool) -> Any:
    """Few people correct SPSS's own guess at a measure, so fractions and unique values overrule it."""
    some = codes.head(300)
    may_be_codes = is_labelled or (codes.dtype.is_integer() and not rarely_repeats(len(set(some)), len(some)))
    return declared if declared == "scale" or (declared in ("nominal", "ordinal") and may_be_codes) else None
