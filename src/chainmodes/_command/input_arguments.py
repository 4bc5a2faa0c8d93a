"""The flags that say how to read a table, and what its columns mean."""

from argparse import ArgumentParser, ArgumentTypeError
from typing import Any


def add_input(parser: ArgumentParser) -> None:
    parser.add_argument(
        "file", metavar="FILE", help="a table, a folder or glob of parts, or - for standard input"
    )
    group = parser.add_argument_group("reading (worked out from the file by default)")
    group.add_argument("--sheet", help="a workbook's sheet, by name or by position from 1")
    group.add_argument("--encoding", help="such as utf-8, cp1252 or cp949")
    group.add_argument("--delimiter", help="one character, or 'tab'")
    group.add_argument(
        "--header", type=_header, metavar="LINE", help="the line of the column names; 0 for none"
    )
    group.add_argument(
        "--na", action="append", default=[], metavar="TEXT", help="another way to write a blank"
    )
    group.add_argument("--decimal", choices=(".", ","), metavar="MARK", help="the decimal mark: . or ,")


def add_columns(parser: ArgumentParser) -> None:
    group = parser.add_argument_group(
        "columns (each flag may be repeated, and COL may be a pattern such as 'Q2_*')"
    )
    repeated: dict[str, Any] = {"action": "append", "default": []}
    group.add_argument("--use", metavar="COL", help="fit only these columns", **repeated)
    group.add_argument("--ignore", metavar="COL", help="keep a column out of the fit", **repeated)
    group.add_argument(
        "--kind",
        type=_pair,
        metavar="COL=KIND",
        help="nominal, asymmetric, ordinal, interval or ratio; "
        "or how to read it: as-is, multi-select, day-first or month-first",
        **repeated,
    )
    group.add_argument(
        "--order",
        nargs="+",
        metavar=("COL", "LEVEL"),
        help="an ordinal column's levels, lowest first",
        **repeated,
    )
    group.add_argument("--column-weight", type=_pair, metavar="COL=W", help="others weigh 1", **repeated)
    group.add_argument(
        "--missing", choices=("skip", "level"), default="skip", help="what a blank category is"
    )


def whole_number(text: str, least: int) -> int:
    if not text.isdecimal() or int(text) < least:
        raise ArgumentTypeError(f"{text!r} is not a whole number from {least} up")
    return int(text)


def _header(text: str) -> int:
    return 0 if text.lower() == "none" else whole_number(text, 0)


def _pair(text: str) -> tuple[str, str]:
    column, _, value = text.rpartition("=")
    if not column:
        raise ArgumentTypeError(f"{text!r} lacks the '=' between the column and its value")
    return column, value
