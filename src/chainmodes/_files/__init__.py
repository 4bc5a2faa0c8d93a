"""Files in and out: tables as people save them, and writes that leave nothing half done.

One module per format (`delimited`, `workbook`, `parquet`, `statistical`, `arff`) turns a file into batches of
cells, and `reading` joins the parts. `cleaning` hands the cells to `_table`, which decides what they mean.
"""

from .atomic import atomic_path
from .batches import RawBatch, Variable
from .cleaning import FileTable
from .options import ReadOptions
from .parts import find_parts
from .reading import part_readers, read_batches, read_file, read_table
from .writing import check_writable, write_beside, write_table

__all__ = [
    "FileTable",
    "RawBatch",
    "ReadOptions",
    "Variable",
    "atomic_path",
    "check_writable",
    "find_parts",
    "part_readers",
    "read_batches",
    "read_file",
    "read_table",
    "write_beside",
    "write_table",
]
