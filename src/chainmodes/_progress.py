"""Progress of long work: any layer reports it, and whoever faces the user may show it."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from typing import TypeVar

T = TypeVar("T")
Listener = Callable[[str | None, int, int | None], None]
_listener: ContextVar[Listener | None] = ContextVar("progress", default=None)


def report(stage: str | None, done: int = 0, total: int | None = None) -> None:
    """Say that `done` of `total` steps of a stage are finished; `None` is the current stage."""
    if listener := _listener.get():
        listener(stage, done, total)


def counted(steps: Iterable[T], total: int | None = None) -> Iterator[T]:
    """Report each of `steps` as a step of the current stage."""
    for done, step in enumerate(steps, 1):
        yield step
        report(None, done, total)


@contextmanager
def listening(listener: Listener | None) -> Iterator[None]:
    """Send reports to `listener`. `None` silences the inner steps of work that reports its own."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


@contextmanager
def progress_bar(after: float = 0.0) -> Iterator[None]:
    """Draw progress on standard error, once the work has taken `after` seconds."""
    due = time.monotonic() + after
    draw: Callable[[str, int, int | None], None] | None = None
    current = "Working"

    def listen(stage: str | None, done: int, total: int | None) -> None:
        nonlocal draw, current
        current = stage or current
        if draw is None and time.monotonic() >= due:
            draw = _open_bar(stack)
        if draw:
            draw(current, done, total)

    with ExitStack() as stack, listening(listen):
        yield


def _open_bar(stack: ExitStack) -> Callable[[str, int, int | None], None]:
    from rich.console import Console
    from rich.progress import Progress, TaskID

    console = Console(stderr=True)
    bar = stack.enter_context(Progress(console=console, transient=True, disable=not console.is_interactive))
    tasks: dict[str, TaskID] = {}
    logged: set[str] = set()

    def draw(stage: str, done: int, total: int | None) -> None:
        if stage not in tasks:
            if tasks:
                bar.remove_task(tasks.popitem()[1])
            tasks[stage] = bar.add_task(stage, total=total)
            if bar.disable and stage not in logged:  # a log file gets one line for each stage
                logged.add(stage)
                console.print(stage, markup=False, highlight=False)
        bar.update(tasks[stage], completed=done, total=total)

    return draw
