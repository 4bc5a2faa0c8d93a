"""Messages and progress, which go to standard error; and results as JSON."""

import codecs
import io
import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from .. import _progress
from .._wording import printable

_PLAIN_SIGNS = str.maketrans(
    {"≤": "<=", "≥": ">=", "…": "...", "−": "-", "–": "-", "“": '"', "”": '"', "×": "x", "→": "->"}
)


def spell_any_text() -> None:
    """Let a console that lacks a character show a plain sign or an escape, and not fail."""

    def spell(error: UnicodeError) -> tuple[str, int]:
        assert isinstance(error, UnicodeEncodeError)
        text = error.object[error.start : error.end].translate(_PLAIN_SIGNS)
        return text.encode("ascii", "backslashreplace").decode(), error.end

    codecs.register_error("chainmodes", spell)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="chainmodes")


def say(*messages: str) -> None:
    for message in messages:
        print(printable(message), file=sys.stderr)


@contextmanager
def showing_progress() -> Iterator[None]:
    """Show a bar if the work lasts, and say so if the wait is for the compiler."""
    from numba.core import event

    class CompileNotice(event.Listener):
        is_said = False

        def on_start(self, _: Any) -> None:
            if not self.is_said:
                self.is_said = True
                say("Compiling kernels for this machine. Later runs reuse them.")

        def on_end(self, _: Any) -> None:
            pass

    with event.install_listener("numba:compile", CompileNotice()), _progress.progress_bar(after=2.0):
        yield


def as_json(result: dict[str, Any]) -> str:
    return json.dumps(result, indent=2, allow_nan=False, default=lambda array: array.tolist())
