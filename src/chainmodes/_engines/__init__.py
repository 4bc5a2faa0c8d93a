"""Where the parts of a table live, and how a function is run over them.

An engine knows nothing of clustering: it maps and adds. Memory, scratch files and Dask therefore share
every method's code.
"""

from .memory import MemoryParts
from .parts import Parts
from .threads import SERIAL, Threads

__all__ = ["SERIAL", "MemoryParts", "Parts", "Threads"]
