"""Moving to `_wording`."""

from collections.abc import Sequence

from ._wording import joined, number, one_line, percent, shortened, width

__all__ = ["joined", "number", "one_line", "percent", "shortened", "width"]


def column_title(name: str | int, most: int) -> str:
    """The columns of an array have only positions, and "3 > 5" would read as nonsense."""
    return f"column {name}" if isinstance(name, int) else shortened(name, most)


def bound(value: float) -> str:
    """A number that is round already, with every digit that it has."""
    return f"{value:,.15g}" if abs(value) >= 10_000 else f"{value:.15g}"


def count(weight: float) -> str:
    """A number of rows, which is fractional if they have weights."""
    return f"{weight:,.0f}" if weight >= 100 else f"{weight:.3g}"


def aligned(lines: Sequence[Sequence[str]]) -> list[str]:
    """Lines of cells in columns: the first to the left, and the others to the right."""
    widths = [max(map(width, cells)) for cells in zip(*lines, strict=True)]

    def padded(cell: str, j: int) -> str:
        padding = " " * (widths[j] - width(cell))
        return padding + cell if j else cell + padding

    return ["  ".join(padded(cell, j) for j, cell in enumerate(cells)) for cells in lines]
