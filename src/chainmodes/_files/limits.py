"""Quick refusal of tables past the stated limits."""

from collections.abc import Iterable

from .._errors import MAX_CELL_CHARACTERS, MAX_COLUMNS, InputError
from .._wording import quoted


def check_width(n_columns: int) -> None:
    if n_columns > MAX_COLUMNS:
        raise InputError(
            f"it has {n_columns:,} columns, and the limit is {MAX_COLUMNS:,}. "
            "Keep fewer columns, or transpose the table if each record is a column."
        )


def check_lengths(cells: Iterable[str], column_name: str) -> None:
    for text in cells:
        if len(text) > MAX_CELL_CHARACTERS:
            raise InputError(
                f"Column {quoted(column_name)} has a cell of {len(text):,} characters ({quoted(text)}), "
                f"and the limit is {MAX_CELL_CHARACTERS:,}. Shorten it, or remove the column."
            )
