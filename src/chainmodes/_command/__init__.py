"""The `chainmodes` command: one module per subcommand, loaded only when it is run."""

import os
import sys
from collections.abc import Sequence
from importlib import import_module

from .. import _progress
from .._errors import InputError
from .arguments import build_parser
from .console import say, spell_any_text


def main(argv: Sequence[str] | None = None, *, may_fork: bool = False) -> int:
    spell_any_text()
    args = build_parser().parse_args(argv)
    try:
        from .._engines import Threads
        from .._engines.forks import forking
        from .._files.atomic import unwinding_on_termination
        from .compiling import minding_the_compiler

        n_cores = Threads(args.jobs).count if may_fork else 1
        with (
            unwinding_on_termination(),
            minding_the_compiler(with_help=n_cores > 1 and args.command == "fit"),
            _progress.progress_bar(after=2.0),
            forking(n_cores),
        ):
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
