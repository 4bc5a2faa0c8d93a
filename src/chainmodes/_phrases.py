"""Moving to `_wording`."""

from collections.abc import Sequence

from ._wording import joined, width

__all__ = ["aligned", "joined"]


def aligned(lines: Sequence[Sequence[str]]) -> list[str]:
    """Lines of cells in columns: the first to the left, and the others to the right."""
    widths = [max(map(width, cells)) for cells in zip(*lines, strict=True)]

    def padded(cell: str, j: int) -> str:
        padding = " " * (widths[j] - width(cell))
        return padding + cell if j else cell + padding

    return ["  ".join(padded(cell, j) for j, cell in enumerate(cells)) for cells in lines]
