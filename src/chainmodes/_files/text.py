"""Bytes to text."""

import codecs
import gzip
import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .._errors import InputError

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
    guess = chardet.detect(sample, encoding_era=chardet.EncodingEra.MODERN_WEB, prefer_superset=True)
    encoding = guess["encoding"]
    if encoding is None:
        raise InputError(
            "it is not text, Parquet, a workbook, or an SPSS or Stata file. "
            "If it is text, name its encoding with --encoding."
        )
    return encoding


def open_text(path: Path, encoding: str) -> io.TextIOWrapper:
    """Open a file as text in which every line ends with a line feed.

    Bytes that do not decode come through as surrogates, so that the fault can be given a line number.
    """
    return io.TextIOWrapper(open_bytes(path), encoding, errors="surrogateescape")


class Transcoded:
    """A text stream, read as UTF-8 bytes."""

    def __init__(self, stream: io.TextIOWrapper) -> None:
        self._stream = stream

    def read(self, size: int = -1, /) -> bytes:
        return self._stream.read(size).encode(errors="surrogatepass")

    def readline(self) -> bytes:
        return self._stream.readline().encode(errors="surrogatepass")


Utf8Stream = Transcoded | io.BufferedIOBase


@contextmanager
def open_utf8(path: Path, encoding: str) -> Iterator[Utf8Stream]:
    """Open a file as UTF-8, which is what polars parses, in lines that end with LF or CRLF."""
    with open_text(path, encoding) as text, open_bytes(path) as raw:
        text.read(_SAMPLE_BYTES)
        is_ready = codecs.lookup(encoding).name.startswith("utf-8") and text.newlines in ("\n", "\r\n")
        text.seek(0)
        yield raw if is_ready else Transcoded(text)


def decode(data: bytes, first_line: int, encoding: str) -> str:
    """Decode what `open_utf8` gave from `first_line` on; `encoding` is the file's own."""
    try:
        return data.decode().removeprefix("\ufeff")
    except UnicodeDecodeError as error:
        line = first_line + data.count(b"\n", 0, error.start)
        raise InputError(
            f"line {line:,} is not {encoding} text. Name its encoding with --encoding, or save as UTF-8."
        ) from None
