"""Making numba's start and its compiling as short as they can be."""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from importlib import import_module
from typing import Any

from numba.core import event

from .console import say


def load_numba() -> None:
    """Keep numba from importing SciPy's linear algebra, which takes 0.2 s and which no kernel calls."""
    blas = "scipy.linalg.cython_blas"
    if blas not in sys.modules:
        sys.modules[blas] = None  # type: ignore[assignment]
        try:
            import_module("numba.np.arraymath")
        finally:
            del sys.modules[blas]


@contextmanager
def minding_the_compiler(with_help: bool) -> Iterator[None]:
    """Say so if the wait is for the compiler, and perhaps let a second process share its work."""

    class Listener(event.Listener):
        has_started = False

        def on_start(self, _: Any) -> None:
            if self.has_started:
                return
            self.has_started = True
            say("Compiling kernels for this machine. Later runs reuse them.")
            if with_help:
                with suppress(OSError):
                    stack.enter_context(_compiling_ahead())

        def on_end(self, _: Any) -> None:
            pass

    with ExitStack() as stack, event.install_listener("numba:compile", Listener()):
        yield


@contextmanager
def _compiling_ahead() -> Iterator[None]:
    # With -P, no file in the user's folder is taken for a module.
    command, nowhere = [sys.executable, "-P", "-m", "chainmodes._kernels.ahead"], subprocess.DEVNULL
    with subprocess.Popen(command, stdin=nowhere, stdout=nowhere, stderr=nowhere) as helper:
        try:
            yield
        finally:
            helper.kill()
