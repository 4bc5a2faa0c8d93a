"""What chainmodes raises and warns of, and the limits past which it refuses input."""

import importlib
from types import ModuleType

MAX_COLUMNS = 10_000
MAX_LEVELS = 200_000
MAX_CELL_CHARACTERS = 1_000_000


class InputError(ValueError):
    """Input that cannot be used. The message names the cause and the remedy."""


class ChainmodesWarning(UserWarning):
    """The work was done, but the result may not be what the user expects."""


def import_extra(module: str, extra: str, purpose: str) -> ModuleType:
    """Import an optional dependency, or say which extra brings it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise ImportError(
            f"{purpose} needs {module}, which comes with the '{extra}' extra. "
            f'In the chainmodes folder, run: pip install ".[{extra}]"'
        ) from error
