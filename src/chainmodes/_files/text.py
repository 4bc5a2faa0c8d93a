"""Bytes to text."""

import gzip
import io
from pathlib import Path
from typing import TextIO

from chainmodes._errors import InputError

_SAMPLE_BYTES = 1 << 17


def open_bytes(path: Path) -> gzip.GzipFile | io.BufferedReader:
    """Open a file, seeing through gzip whatever the file is called."""
    with path.open("rb") as stream:
        compressed = stream.read(2) == b"\x1f\x8b"
    return gzip.GzipFile(path) if compressed else path.open("rb")


def detect_encoding(path: Path) -> str:
    import chardet

    with open_bytes(path) as stream:
        # Plain ASCII says nothing about the encoding, and the first accent may be a million rows down.
        blocks = iter(lambda: stream.read(_SAMPLE_BYTES), b"")
        sample = next((block for block in blocks if not block.isascii() or b"\0" in block), b"")
        sample += stream.readline(_SAMPLE_BYTES)
    encoding = chardet.detect(sample, encoding_era=chardet.EncodingEra.MODERN_WEB, prefer_superset=True)[
        "encoding"
    ]
    if encoding is None:
        raise InputError(
            "it is not text, Parquet, a workbook, or an SPSS or Stata file. "
            "If it is text, name its encoding with --encoding."
        )
    return encoding


def open_text(path: Path, encoding: str) -> TextIO:
    """Open a file as text in which every line ends with a line feed.

    Bytes that do not decode come through as surrogates, so that `as_utf8` can give their line.
    """
    return io.TextIOWrapper(open_bytes(path), encoding, errors="surrogateescape")


def as_utf8(text: str, first_line: int, encoding: str) -> bytes:
    """Encode what `open_text` gave from `first_line` on, refusing any byte that did not decode."""
    try:
        return text.encode()
    except UnicodeEncodeError as error:
        line = first_line + text.count("\n", 0, error.start)
        raise InputError(
            f"line {line:,} holds the byte {ord(text[error.start]) & 0xFF:#x}, which is not {encoding} text. "
            "Name the file's encoding with --encoding, or save it as UTF-8."
        ) from None
