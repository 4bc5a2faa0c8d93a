"""Files in and out: tables as people save them, and writes that leave nothing half done.

Reading has two stages. One module per format (`delimited`, `workbook`, `parquet`, `statistical`)
turns a file into batches of cells, and `cleaning` turns cells into values by each column's `rules`.
`reading` joins the stages.
"""

from .atomic import atomic_path
from .batches import FileTable, RawBatch, Variable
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
