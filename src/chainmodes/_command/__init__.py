"""The `chainmodes` command: one module per subcommand, loaded only when it is run."""

import os
import sys
from collections.abc import Sequence
from importlib import import_module

from .._errors import InputError
from .arguments import build_parser
from .console import say, showing_progress, spell_any_text


def main(argv: Sequence[str] | None = None, *, may_fork: bool = False) -> int:
    spell_any_text()
    args = build_parser().parse_args(argv)
    try:
        _load_numba()
        from .._engines import Threads
        from .._engines.forks import forking
        from .._files.atomic import unwinding_on_termination

        n_cores = Threads(args.jobs).count if may_fork else 1
        with unwinding_on_termination(), showing_progress(), forking(n_cores):
            output = import_module(f".{args.command}", __name__).run(args)
        # A table written to standard output must not have a summary mixed into it.
        print(output, file=sys.stderr if getattr(args, "out", None) == "-" else sys.stdout, flush=True)
    except BrokenPipeError:  # as in `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (InputError, ImportError, OSError) as error:
        say(f"chainmodes: error: {error}")
        return 1
    except MemoryError:
        say("chainmodes: error: out of memory. Ask for fewer clusters, or ignore columns with many levels.")
        return 1
    except KeyboardInterrupt:
        say("chainmodes: interrupted.")
        return 130
    return 0


def _load_numba() -> None:
    """Keep numba from importing SciPy's linear algebra, which takes 0.2 s and which no kernel calls."""
    blas = "scipy.linalg.cython_blas"
    if blas not in sys.modules:
        sys.modules[blas] = None  # type: ignore[assignment]
        try:
            import_module("numba.np.arraymath")
        finally:
            del sys.modules[blas]
