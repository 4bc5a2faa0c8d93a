"""Files in and out: tables as people save them, and writes that leave nothing half done.

Reading has two stages. One module per format (`delimited`, `workbook`, `parquet`, `labelled`)
turns a file into batches of cells, and `cleaning` turns cells into values. `reading` joins them.
"""

from chainmodes._files.atomic import atomic_path
from chainmodes._files.batches import FileTable
from chainmodes._files.options import ReadOptions
from chainmodes._files.parts import find_parts
from chainmodes._files.reading import read_batches, read_file, read_table
from chainmodes._files.writing import check_writable, write_table

__all__ = [
    "FileTable",
    "ReadOptions",
    "atomic_path",
    "check_writable",
    "find_parts",
    "read_batches",
    "read_file",
    "read_table",
    "write_table",
]
