"""Waiting for numba as little as can be: while its kernels are cached, and when they are not."""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from importlib import import_module
from typing import Any

from numba.core import event
from numba.core.registry import cpu_target
from numba.core.runtime import rtsys

from .console import say


@contextmanager
def minding_the_compiler(with_help: bool) -> Iterator[None]:
    """Load the compiler only if it is needed. Then say so, and perhaps let another process help."""
    context, own_process = cpu_target.target_context, os.getpid()

    class Listener(event.Listener):
        def on_start(self, _: Any) -> None:
            if os.getpid() != own_process:
                os._exit(0)  # two writers could muddle numba's cache, so a fork leaves its job to the parent
            if vars(context).pop("refresh", None):
                say("Compiling kernels for this machine. Later runs reuse them.")
                if with_help:
                    with suppress(OSError):
                        stack.enter_context(_compiling_ahead())
                _import_without_blas()

        def on_end(self, _: Any) -> None:
            pass

    # Before it reads its cache, numba registers all that it can compile. Cached code needs only its runtime.
    context.refresh = partial(rtsys.initialize, context)
    with ExitStack() as stack, event.install_listener("numba:compile", Listener()):
        stack.callback(vars(context).pop, "refresh", None)
        yield


def _import_without_blas() -> None:
    """Keep numba from importing SciPy's linear algebra, which takes 0.2 s and which no kernel calls."""
    blas = "scipy.linalg.cython_blas"
    if blas not in sys.modules:
        sys.modules[blas] = None  # type: ignore[assignment]
        try:
            import_module("numba.np.arraymath")
        finally:
            del sys.modules[blas]


@contextmanager
def _compiling_ahead() -> Iterator[None]:
    # With -P, no file in the user's folder is taken for a module.
    command, nowhere = [sys.executable, "-P", "-m", "chainmodes._kernels.ahead"], subprocess.DEVNULL
    with subprocess.Popen(command, stdin=nowhere, stdout=nowhere, stderr=nowhere) as helper:
        try:
            yield
        finally:
            helper.kill()
