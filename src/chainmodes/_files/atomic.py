"""Writes that either finish or leave no trace."""

import os
import shutil
import signal
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .._errors import InputError
from .._wording import first_line


def check_place(path: str | os.PathLike[str]) -> Path:
    """Return the file that a write to `path` would replace, or say why it cannot be written."""
    given = Path(path).expanduser()
    target = given if _is_device(given) else given.resolve()
    if target.is_dir():
        raise InputError(f"Cannot write {path}: it is a folder. Give a file name.")
    if not target.parent.is_dir():
        raise InputError(f"Cannot write {path}: there is no folder {target.parent}. Create it first.")
    if target.exists() and not os.access(target, os.W_OK):
        raise InputError(f"Cannot write {path}: it is read-only. Choose another name.")
    if not _is_device(target) and not os.access(target.parent, os.W_OK):
        raise InputError(f"Cannot write {path}: its folder is read-only. Choose another place.")
    return target


def _is_device(path: Path) -> bool:
    return path.is_char_device() or path.is_fifo()


@contextmanager
def unwinding_on_termination() -> Iterator[None]:
    """Let the block clean up after itself before SIGTERM or SIGHUP ends the process.

    A handler of the program's own stays in place, and only the main thread can have one.
    """
    received: list[int] = []

    def unwind(number: int, _: object) -> None:
        received.append(number)
        if len(received) == 1:  # a second signal must not cut the cleaning short
            raise SystemExit(128 + number)

    taken = [
        number
        for number in signal.Signals
        if number.name in ("SIGTERM", "SIGHUP")
        and signal.getsignal(number) == signal.SIG_DFL
        and threading.current_thread() is threading.main_thread()
    ]
    try:
        for number in taken:
            signal.signal(number, unwind)
        yield
    finally:
        for number in taken:
            signal.signal(number, signal.SIG_DFL)
        if received:
            signal.raise_signal(received[0])


@contextmanager
def atomic_path(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a temporary path, which takes the place of `path` if the block ends without an error."""
    try:
        target = check_place(path)
        if _is_device(target):  # renaming would replace the device or pipe itself
            yield target
            return
        # A folder beside the target: the rename stays on one disk, and the draft gets the usual permissions.
        with (
            unwinding_on_termination(),
            tempfile.TemporaryDirectory(prefix=".chainmodes-", dir=target.parent) as folder,
        ):
            draft = Path(folder, target.name)
            yield draft
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
    except OSError as error:
        raise InputError(
            f"Cannot write {path}: {error.strerror or first_line(error)}. "
            "Check that the disk has room and that no program holds the file open."
        ) from error
