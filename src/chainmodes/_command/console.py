"""Messages, which go to standard error; and results as JSON."""

import codecs
import io
import json
import sys
from typing import Any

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


def as_json(result: dict[str, Any]) -> str:
    return json.dumps(result, indent=2, allow_nan=False, default=lambda array: array.tolist())
