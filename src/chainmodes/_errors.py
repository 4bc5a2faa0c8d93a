"""What chainmodes raises and warns of, and the limits past which it refuses input."""

import contextlib
import importlib
import sys
import traceback
import warnings
from collections.abc import Iterable
from pathlib import Path
from types import ModuleType

MAX_COLUMNS = 10_000
MAX_LEVELS = 200_000
MAX_CELL_CHARACTERS = 1_000_000

_INSIDE = str(Path(__file__).parent), contextlib.__file__  # a fit warns from within a context manager


class InputError(ValueError):
    """Input that cannot be used. The message names the cause and the remedy."""


class UnusableWeights(InputError):
    """Row weights that are blank, negative or not numbers."""


class ChainmodesWarning(UserWarning):
    """The work was done, but the result may not be what the user expects."""


def warn(notices: Iterable[str]) -> None:
    """Warn of each notice, from the nearest line outside this package."""
    for notice in notices:
        files = (frame.f_code.co_filename for frame, _ in traceback.walk_stack(sys._getframe()))
        depth = next((depth for depth, file in enumerate(files, 1) if not file.startswith(_INSIDE)), 1)
        warnings.warn(notice, ChainmodesWarning, stacklevel=depth)


def import_extra(module: str, extra: str, purpose: str) -> ModuleType:
    """Import an optional dependency, or say which extra brings it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise ImportError(
            f"{purpose} needs {module}, which comes with the '{extra}' extra. "
            f'In the chainmodes folder, run: pip install ".[{extra}]"'
        ) from error
