"""From a user's cells to encoded rows, for files and frames alike.

frames          any frame or array -> raw columns (`raw`), by its own library's fastest route: `arrays`,
                polars' `texts`, or any other `series`
census          every row -> how each column is written (`writing`, `cells`) and what it holds (`profile`)
inference       census -> a `Schema`, by the rules in `guessing`, `people`, `scales`, `choices` and
                `questions`, whose words are in `vocabulary`
schema          raw columns -> values (`forms`) -> `Rows` of codes and numbers, and back
sample          all rows -> a bounded sample that does not depend on their order
table           those steps in order, on any engine
"""

from .columns import Column, Form, Kind, find_columns
from .frames import read_frame, write_frame
from .levels import Name
from .options import ColumnOptions
from .raw import RawTable
from .rows import Rows, settle
from .schema import Schema
from .table import Table

__all__ = [
    "Column",
    "ColumnOptions",
    "Form",
    "Kind",
    "Name",
    "RawTable",
    "Rows",
    "Schema",
    "Table",
    "find_columns",
    "read_frame",
    "settle",
    "write_frame",
]
