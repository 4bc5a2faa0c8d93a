"""From a user's frame to encoded rows.

frames     any frame or array -> raw columns (`raw`), by its own library's fastest route
profile    raw columns -> what each column holds; profiles of parts add up
inference  profiles -> a `Schema`: each column's kind and levels, with the help of `guessing`
schema     raw columns -> `Rows` of codes and numbers, and back
sample     all rows -> a bounded sample that does not depend on their order
table      those steps in order, on any engine
"""

from .columns import Column, Kind, Name
from .frames import read_frame, write_frame
from .options import ColumnOptions
from .raw import RawTable
from .rows import Rows, settle
from .schema import Schema
from .table import Table

__all__ = [
    "Column",
    "ColumnOptions",
    "Kind",
    "Name",
    "RawTable",
    "Rows",
    "Schema",
    "Table",
    "read_frame",
    "settle",
    "write_frame",
]
