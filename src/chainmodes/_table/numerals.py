"""A short cut for columns of numbers in text, which polars reads at once if all are written alike."""

import re
import sys
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import accumulate, filterfalse, pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .cells import FEW_VALUES, is_blank, is_placeholder
from .notation import Figure, figure_of, number_pattern
from .raw import FileFacts, Numbers

_PROBES = 48
_AROUND_DIGITS = re.compile(r"-?([^\d.,-]*).*?(\D*)")
_SURELY_A_FIGURE = re.compile(r"-?[0-9]{1,18}(?:[.,][0-9]+)?")


class _Style(NamedTuple):
    """All that the reading of a column depends on. Columns that share it are read end to end."""

    affix: str
    """The unit, as it stands before or after the digits."""
    mark: str
    is_grouped: bool


class _Guess(NamedTuple):
    style: _Style
    example: str
    is_doubtful: NDArray[np.bool_] | None
    """The cells that read two ways, if no cell proves the mark."""


def read_numerals(columns: Sequence[Any], file: FileFacts | None) -> list[Numbers | None]:
    """The numbers in each polars Series of text; or None, which leaves its cells to be read one by one.

    Some cells suggest a unit and a decimal mark, and all must bear them out.
    """
    na, decimal = (set(file.na), file.decimal) if file else (set(), None)
    alike: dict[_Style, dict[int, _Guess]] = defaultdict(dict)
    for j, probes in enumerate(_probes(columns)):
        if guess := _guess(columns[j], _figures_among(probes, na), decimal):
            alike[guess.style][j] = guess
    found: list[Numbers | None] = [None] * len(columns)
    for style, guesses in alike.items():
        values, is_misfit = _read(sys.modules["polars"].concat([columns[j] for j in guesses]), style)
        for (j, guess), rows in zip(guesses.items(), _places([columns[j] for j in guesses]), strict=True):
            if not is_misfit[rows].any() or _are_missing(columns[j].filter(is_misfit[rows]).unique(), na):
                found[j] = _numbers(values[rows], guess)
    return found


def _places(columns: Sequence[Any]) -> list[slice]:
    """Where each column lies, once they are end to end."""
    return [slice(*ends) for ends in pairwise(accumulate(map(len, columns), initial=0))]


def _probes(columns: Sequence[Any]) -> Iterator[list[str | None]]:
    """Evenly spaced cells of each column."""
    if columns:
        rows = [np.arange(p.start, p.stop, max((p.stop - p.start) // _PROBES, 1)) for p in _places(columns)]
        cells = sys.modules["polars"].concat(columns).gather(np.concatenate(rows)).to_list()
        yield from (cells[place] for place in _places(rows))


def _is_missing(text: str, na: Collection[str]) -> bool:
    return is_blank(text := text.strip()) or is_placeholder(text) or text in na


def _are_missing(texts: Any, na: Collection[str]) -> bool:
    return len(texts) <= _PROBES and all(_is_missing(text, na) for text in texts)


def _figures_among(probes: list[str | None], na: set[str]) -> list[str]:
    """The distinct texts that are not missing; or none, unless all of them are numbers."""
    texts = dict.fromkeys(filter(None, probes))
    for text in na.intersection(texts).union(filterfalse(_SURELY_A_FIGURE.fullmatch, texts)):
        if _is_missing(text, na):
            del texts[text]
        elif not figure_of(text):
            return []
    return list(texts)


def _most_telling(texts: list[str]) -> tuple[str, Figure]:
    """The first that proves a point for the decimal mark; or else a comma; or else that reads two ways."""
    firsts: dict[str, tuple[str, Figure]] = {}
    for text in texts:
        if ("." in text or "," in text or not firsts) and (figure := figure_of(text)):
            firsts.setdefault(figure.mark, (text, figure))
            if figure.mark == ".":
                break
    return next(firsts[mark] for mark in (".", ",", "?", "") if mark in firsts)


def _guess(column: Any, texts: list[str], decimal: str | None) -> _Guess | None:
    """How a column is written, by some of its `texts`."""
    if len(texts) <= FEW_VALUES:
        return None
    (example, figure), affix = _most_telling(texts), ""
    if figure.unit and (around := _AROUND_DIGITS.fullmatch(example)):
        if not all(each and each.unit for each in map(figure_of, texts)):  # bare ones may be in another unit
            return None
        affix = around[1] or around[2]
    if (mark := figure.mark) == "?":
        mark, bare = "." if "." in example else ",", _without(affix, column)
        is_doubtful = bare.str.contains(f"^-?[1-9][0-9]{{0,2}}[{mark}][0-9]{{3}}$")
        proofs = column.filter(~is_doubtful & bare.str.contains(f"[{mark}][0-9]"))
        if not len(proofs):
            return _Guess(_Style(affix, mark, False), example, is_doubtful.fill_null(False).to_numpy())
        if not (proof := figure_of(example := proofs[0])) or proof.mark != mark:
            return None
    if mark and decimal not in (None, mark):
        return None
    return _Guess(_Style(affix, mark, bool(mark) and _thousands(mark) in "".join(texts)), example, None)


def _thousands(mark: str) -> str:
    return "." if mark == "," else ","


def _without(affix: str, texts: Any) -> Any:
    return texts.str.replace(affix, "", literal=True) if affix else texts


def _read(texts: Any, style: _Style) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
    """The value of each text, and which texts are not in the style. Those are NaN."""
    bare, mark = _without(style.affix, texts), style.mark
    fraction = rf"(?:[{mark}][0-9]+)?(?:[eE][+-]?[0-9]{{1,3}})?" if mark else ""
    # Without groups, the whole part must have no padding, and be short enough for a float to hold exactly.
    digits = number_pattern(mark) if style.is_grouped else "(?:0|[1-9][0-9]{0,14})" + fraction
    fits = bare.str.contains(f"^-?{digits}$")
    if style.is_grouped:
        bare = bare.str.replace_all(f"[{_thousands(mark)} '’]", "")
    if mark == ",":
        bare = bare.str.replace(",", ".", literal=True)
    values = bare.cast(float, strict=False).to_numpy()
    if fits.all():
        return values, np.zeros(len(values), bool)
    is_misfit = ~fits.fill_null(True).to_numpy()
    return np.where(is_misfit, np.nan, values), is_misfit


def _numbers(values: NDArray[np.float64], guess: _Guess) -> Numbers:
    if guess.is_doubtful is None:
        return Numbers(values, guess.example)
    as_thousands = np.where(guess.is_doubtful, np.rint(1000 * values), values)
    return Numbers(values, guess.example, as_thousands=as_thousands)
