"""How the user's own cells become answers, in terms that both a query and a formula can follow.

Neither can run the schema's rules. So the schema is asked what it makes of every likely text, and they look
its replies up.
"""

import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from .._table import Column, Form, Name, RawTable, Schema
from .._table.cells import blank_keys
from .._table.levels import Level, as_number
from .._table.notation import Notation
from .._table.raw import Categories
from .._table.vocabulary import ABSENT, UNITS

ON_TEXTS, _OFF_TEXTS = ("1", "1.0", "true"), ("0", "0.0", "false")
_TRUTHS = {"yes": "true", "t": "true", "no": "false", "f": "false"}
"""A database may load a column of such words as booleans, as DuckDB does."""
_PLAIN_QUOTES, _CURLY_QUOTES = str.maketrans("‘’“”–—", "''\"\"--"), str.maketrans("'", "’")


@dataclass(frozen=True, eq=False)
class Cells:
    """Those from which one used column is read."""

    schema: Schema
    column: Column

    @cached_property
    def inputs(self) -> list[Name]:
        """Their columns, in the order of the user's table."""
        own = set(self.column.inputs)
        return [name for name in self.schema.inputs if name in own] if len(own) > 1 else list(own)

    def header(self, name: Name) -> str:
        """What an input column is called in the user's own file, before its spaces were tidied."""
        return self.schema.inputs[name].header or str(name)

    @cached_property
    def codes(self) -> dict[str, int]:
        """The code of each text that a plain column's cell may turn into. The empty text is a blank."""
        known = [*self.column.cell_codes(), *self.schema.file.na, "", "?"]
        codes = self._read(self.column, (text for cell in known for text in self._texts(cell)))
        words = {
            str(level).lower(): code for code, level in enumerate(self.column.levels, 1) if level is not None
        }
        if words.keys() <= _TRUTHS.keys():
            codes |= {_TRUTHS[word]: code for word, code in words.items()}
        return codes

    @cached_property
    def ignores_case(self) -> bool:
        """Case counts only where it tells two levels apart, as in the genotypes Aa and AA."""
        folded = {text.lower(): code for text, code in self.codes.items()}
        return all(folded[text.lower()] == code for text, code in self.codes.items())

    @cached_property
    def blank_texts(self) -> list[str]:
        """In lower case, what is no answer in a box, a list of choices or a one-hot column."""
        blanks = (blank for name in self.column.inputs for blank in self.schema.inputs[name].blanks)
        texts = (text.lower() for blank in [*blanks, *self.schema.file.na] for text in self._texts(blank))
        return list(dict.fromkeys(["", "?", *texts]))

    @cached_property
    def unticked_texts(self) -> list[str]:
        """In lower case, what a box may hold and not be ticked."""
        words = sorted(word for word in ABSENT if isinstance(word, str))
        codes = self._read(replace(self.column, sources=()), [*_OFF_TEXTS, *words])
        return [*self.blank_texts, *(text for text, code in codes.items() if code != 2)]

    @property
    def around_choices(self) -> str:
        """What does not count in a list of choices: spaces, and the marks with which programs print lists."""
        return " []{}'\"".replace(self.column.separator, "")

    def listed(self, choice: Level) -> str:
        """A choice as it stands in a cell that has lost `around_choices`, and has a separator at each end."""
        text = f"{self.column.separator}{choice}{self.column.separator}"
        return text.translate(dict.fromkeys(map(ord, self.around_choices)))

    @property
    def hiding_choices(self) -> list[str]:
        """Those in which this choice could be found by mistake, as "Yes" is in "Yes, often"."""
        own, inputs = self.listed(self.column.choice).lower(), self.column.inputs
        others = (
            self.listed(c.choice) for c in self.schema.used if c.form is Form.CHOICE and c.inputs == inputs
        )
        return sorted((text for text in others if own in text.lower() != own), key=len, reverse=True)

    @property
    def notation(self) -> Notation:
        return self.column.notation or Notation()

    @cached_property
    def units(self) -> dict[str, float]:
        """The factor for each spelling, in lower case, of a unit that the fit saw. The longest come first."""
        notation = self.notation
        factors = {unit: notation.factor(unit) for unit in (notation.unit, *notation.other_units) if unit}
        spellings = {unit.lower(): unit for unit in factors} | {
            text: unit for text, (unit, *_) in UNITS.items()
        }
        found = [(text, factor) for text, unit in spellings.items() if (factor := factors.get(unit))]
        # Then the largest, so that 40만 원 is not found to be in 원.
        return dict(sorted(found, key=lambda pair: (-len(pair[0]), -pair[1])))

    @property
    def around_numbers(self) -> list[str]:
        """What must go from a number written as text, besides a comma or point between its thousands."""
        return [*self.units, " ", "\xa0", "'"]

    @property
    def sentinels(self) -> list[float]:
        """The numbers that stand for a blank. Any word does anyway."""
        keys = blank_keys([] if self.column.is_date else [*self.column.blanks, *self.schema.file.na])
        return sorted(float(key) for key in keys if isinstance(key, int | float))

    @property
    def date_order(self) -> str:
        """Of a date that neither begins with its year nor names its month."""
        return self.notation.date_order or "ymd"

    def _texts(self, cell: Level) -> Iterator[str]:
        """What a database or a spreadsheet may make of a cell: 2 reads as 2.0 in a column of fractions."""
        if isinstance(cell, bool):
            yield from ON_TEXTS if cell else _OFF_TEXTS
            return
        if isinstance(cell, str):
            yield from (cell, cell.translate(_PLAIN_QUOTES), cell.translate(_CURLY_QUOTES))
            yield unicodedata.normalize("NFD", cell)
        if cell is not None and (number := as_number(cell)) is not None:
            figures = [f"{number:.15g}", *(f"{number:.{n}f}" for n in (1, 2)), f"{number:,.15g}"]
            if self.notation.decimal == ",":
                figures += [figure.translate(str.maketrans(".,", ",.")) for figure in figures]
            yield from figures
            for unit in self.units:
                yield from (text for each in figures for text in (each + unit, f"{each} {unit}", unit + each))

    def _read(self, column: Column, texts: Iterable[str]) -> dict[str, int]:
        cells = [text for text in dict.fromkeys(texts) if "\0" not in text]
        source = Categories.of(np.arange(len(cells)), lambda _: cells)
        schema = replace(
            self.schema.only([column]), columns=(self.schema.inputs[column.name],), cleans_frames=True
        )
        chunks = schema.encode(RawTable({column.name: source}, len(cells)))
        return dict(zip(cells, np.concatenate([rows.codes[0] for rows in chunks]).tolist(), strict=True))
