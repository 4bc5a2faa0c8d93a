"""Numbers of clusters side by side, and how rows move from each to the next: as text and as a drawing."""

from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np
from numpy.typing import NDArray

from .._selection.selection import Candidate, Selection
from .._wording import grid, percent
from .drawing import FAINT, MUTED, Areas, Drawing, Words, box, colour

MOST_SOLUTIONS = 10
_NESTED = 0.8  # a cluster with less of its rows from one parent is no subdivision of it
_TOP, _HEIGHT, _GAP, _BAR, _STEP = 44, 300, 6, 12, 104


def compared(selection: Selection, marked: int) -> Sequence[Candidate]:
    """The solutions to show: all of them, or those around the marked one."""
    solutions = [each for each in selection.evidence if each.k > 1]
    at = sum(each.k < marked for each in solutions)
    return solutions[max(0, min(at - MOST_SOLUTIONS // 2, len(solutions) - MOST_SOLUTIONS)) :][
        :MOST_SOLUTIONS
    ]


def solutions_text(selection: Selection) -> str:
    solutions = compared(selection, selection.best_k)
    if not solutions:
        return ""
    lines = (
        [
            f"{each.k}{' *' * (each.k == selection.best_k)}",
            f"{each.criterion:,.0f}",
            f"{each.stability:.2f}",
            " ".join(f"{percent(share):>4}" for share in each.shares),
        ]
        for each in solutions
    )
    table = grid(["clusters", "gain", "stability", "sizes"], lines, (1, 2))
    header = "".join(f"{f'{each.k} clusters':<12}" for each in solutions).rstrip()
    tree = [line for c in range(len(solutions[0].shares)) for line in _branch(solutions, c)]
    legend = f"A cluster follows the one that most of its rows come from; ~ marks under {_NESTED:.0%}."
    return "\n".join([table, "", header, *tree, legend])


def flows(selection: Selection, marked: int = 0) -> Drawing:
    """A bar for each cluster and a ribbon for each move. Subdivisions keep the marked solution's colours."""
    marked = marked or selection.best_k
    solutions = compared(selection, marked)
    height = _HEIGHT + _GAP * max((len(each.shares) for each in solutions), default=0)
    drawing, tops, inks = Drawing(_STEP * len(solutions), _TOP + height), [], list[list[str]]()
    for at, (each, order) in enumerate(zip(solutions, _orders(solutions), strict=True)):
        sizes = _HEIGHT * np.array(each.shares)[order]
        top = np.empty(len(order))
        top[order] = (
            _TOP + np.cumsum(sizes) - sizes + (height - _HEIGHT) * (np.arange(len(order)) + 0.5) / len(order)
        )
        tops.append(top)
        if each.k == marked:
            inks.append([colour(c) for c in range(len(order))])
        else:
            inks.append([inks[-1][parent] for parent in each.parents] if at else [MUTED] * len(order))
    for at, each in enumerate(solutions[1:]):
        ribbons = _ribbons(np.array(each.flows), tops[at], tops[at + 1], _STEP * at + _BAR)
        drawing.add(
            *(Areas([ribbon], FAINT if inks[at][c] == MUTED else inks[at][c], 0.45) for c, ribbon in ribbons)
        )
    for at, each in enumerate(solutions):
        x = _STEP * at
        drawing.add(Words(x, 10, f"{each.k} clusters", is_bold=each.k == marked))
        drawing.add(Words(x, 27, f"stability {each.stability:.2f}", colour=MUTED, size=11))
        for share, y, ink in zip(each.shares, tops[at], inks[at], strict=True):
            drawing.add(box(x, y, _BAR, max(_HEIGHT * share, 1), ink))
            if share >= 0.02:
                drawing.add(Words(x + _BAR + 4, y + _HEIGHT * share / 2, percent(share), size=11))
    return drawing


def _branch(solutions: Sequence[Candidate], cluster: int, mark: str = " ") -> list[str]:
    """The lines of one cluster of the first solution, with its subdivisions to the right."""
    first, *finer = solutions
    label = f"{cluster:<2}{percent(first.shares[cluster]):>4}{mark}"
    children = [c for c, parent in enumerate(finer[0].parents) if parent == cluster] if finer else []
    lines = []
    for child in children:
        is_nested = finer[0].flows[cluster][child] >= _NESTED * finer[0].shares[child]
        head, *rest = _branch(finer, child, " " if is_nested else "~")
        is_first, is_last = child == children[0], child == children[-1]
        joint = ("─" if is_last else "┬") if is_first else ("└" if is_last else "├")
        lines.append(f"{label + '──' if is_first else '':9}{joint}─ {head}")
        lines += [f"{'':9}{' ' if is_last else '│'}  {line}" for line in rest]
    return lines or [label.rstrip()]


def _orders(solutions: Sequence[Candidate]) -> Iterator[list[int]]:
    """Each solution's clusters from top to bottom: beside their parents, so that few ribbons cross."""
    order = list(range(len(solutions[0].shares))) if solutions else []
    for at, each in enumerate(solutions):
        if at:
            moved = np.array(each.flows)[order]
            order = np.argsort(
                np.arange(len(order)) @ moved / moved.sum(axis=0).clip(1e-12), kind="stable"
            ).tolist()
        yield order


def _ribbons(moved: NDArray, starts: NDArray, ends: NDArray, left: float) -> Iterator[tuple[int, NDArray]]:
    """Each move's outline, with the cluster that it leaves."""
    along = np.linspace(0, 1, 13)
    xs, eased = left + (_STEP - _BAR) * along, along**2 * (3 - 2 * along)
    leaving, arriving = starts.copy(), ends.copy()
    for source, target in product(np.argsort(starts), np.argsort(ends)):
        thickness = _HEIGHT * moved[source, target]
        if thickness >= 1:
            ys = leaving[source] + (arriving[target] - leaving[source]) * eased
            yield source, np.column_stack([[*xs, *xs[::-1]], [*ys, *(ys[::-1] + thickness)]])
        leaving[source] += thickness
        arriving[target] += thickness
