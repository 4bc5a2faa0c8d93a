"""A short cut for long columns of numbers in text, which polars reads at once if all are written alike."""

import re
from typing import Any

import numpy as np

from .cells import FEW_VALUES, is_blank, is_placeholder
from .notation import figure_of, number_pattern
from .raw import FileFacts, Numbers

_PROBES = 48
_AROUND_DIGITS = re.compile(r"-?([^\d.,-]*).*?(\D*)")


def read_numerals(texts: Any, file: FileFacts | None) -> Numbers | None:
    """The numbers in a polars Series of text; or None, which leaves the cells to be read one by one.

    Some cells suggest a unit and a decimal mark, and all must bear them out.
    """
    na = file.na if file else ()

    def is_missing(text: str) -> bool:
        return is_blank(text := text.strip()) or is_placeholder(text) or text in na

    probes = texts.gather_every(max(len(texts) // _PROBES, 1)).to_list()
    figures = {}
    for text in probes:
        if text and not is_missing(text):
            if not (figure := figure_of(text)):
                return None
            figures[text] = figure
    if len(figures) <= FEW_VALUES:
        return None
    example = max(figures, key=lambda text: (figures[text].mark in (".", ","), figures[text].mark))
    bare = texts
    if figures[example].unit and (around := _AROUND_DIGITS.fullmatch(example)):
        if not all(figure.unit for figure in figures.values()):  # the bare ones may be in another unit
            return None
        bare = texts.str.replace(around[1] or around[2], "", literal=True)
    mark, is_doubtful = figures[example].mark, None
    if mark == "?":
        mark = "." if "." in example else ","
        is_doubtful = bare.str.contains(f"^-?[1-9][0-9]{{0,2}}[{mark}][0-9]{{3}}$")
        proofs = texts.filter(~is_doubtful & bare.str.contains(f"[{mark}][0-9]"))
        if len(proofs):
            example, is_doubtful = proofs[0], None
            if not (figure := figure_of(example)) or figure.mark != mark:
                return None
    if mark and is_doubtful is None and file and file.decimal not in (None, mark):
        return None

    thousands = "." if mark == "," else ","
    is_grouped = bool(mark) and is_doubtful is None and any(thousands in text for text in figures)
    fraction = rf"(?:[{mark}][0-9]+)?(?:[eE][+-]?[0-9]{{1,3}})?" if mark else ""
    # Without groups, the whole part must have no padding, and be short enough for a float to hold exactly.
    fits = bare.str.contains(
        f"^-?{number_pattern(mark) if is_grouped else '(?:0|[1-9][0-9]{0,14})' + fraction}$"
    )
    if not fits.all():
        others = texts.filter(~fits).unique()
        if len(others) > _PROBES or not all(map(is_missing, others)):
            return None
    if is_grouped:
        bare = bare.str.replace_all(f"[{thousands} '’]", "")
    if mark == ",":
        bare = bare.str.replace(",", ".", literal=True)
    values = bare.cast(float, strict=False).to_numpy()
    if not fits.all():
        values = np.where(fits.fill_null(False).to_numpy(), values, np.nan)
    if is_doubtful is None:
        return Numbers(values, example)
    as_thousands = np.where(is_doubtful.fill_null(False).to_numpy(), np.rint(1000 * values), values)
    return Numbers(values, example, as_thousands=as_thousands)
