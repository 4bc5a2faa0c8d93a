"""Bytes to text."""

import codecs
import gzip
import io
import re
from collections import Counter
from itertools import islice
from pathlib import Path

from .._errors import InputError

_BLOCK_BYTES = 1 << 17
_SAMPLE_BLOCKS = 8
# None of these is the second byte of a character in any encoding.
_BETWEEN_CELLS = re.compile(rb'[\t\n\r,;"]')
_BOMS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)


def open_bytes(path: Path) -> gzip.GzipFile | io.BufferedReader:
    """Open a file, seeing through gzip whatever the file is called."""
    return gzip.GzipFile(path) if is_gzip(path) else path.open("rb")


def is_gzip(path: Path) -> bool:
    with path.open("rb") as stream:
        return stream.read(2) == b"\x1f\x8b"


def has_bom(path: Path) -> bool:
    with open_bytes(path) as stream:
        return stream.read(4).startswith(_BOMS)


def open_text(path: Path, encoding: str) -> io.TextIOWrapper:
    """Open a file as text in which every line ends with a line feed.

    Bytes that do not decode come through as surrogates, so that `as_utf8` can name their line.
    """
    return io.TextIOWrapper(open_bytes(path), encoding, errors="surrogateescape")


def as_utf8(text: str, first_line: int, encoding: str) -> bytes:
    try:
        return text.encode()
    except UnicodeEncodeError as error:
        line = first_line + text.count("\n", 0, error.start)
        raise InputError(
            f"line {line:,} is not {encoding} text. Correct it, or name the encoding with --encoding."
        ) from None


def find_encoding(path: Path, preferred: str | None) -> str | None:
    """Return a file's encoding, or None for plain ASCII. `preferred` is that of an earlier file."""
    with open_bytes(path) as stream:
        # Plain ASCII says nothing about the encoding, and the first accent may be a million rows down.
        blocks = iter(lambda: stream.read(_BLOCK_BYTES) + stream.readline(_BLOCK_BYTES), b"")
        telling = (block for block in blocks if not block.isascii() or b"\0" in block)
        sample = b"".join(islice(telling, _SAMPLE_BLOCKS))
    if not sample:
        return None
    if sample.startswith(codecs.BOM_UTF8) or (b"\0" not in sample and _decodes(sample, "utf-8")):
        return "utf-8"
    if sample.startswith(_BOMS) or b"\0" in sample:
        return _detect(sample)
    cells = Counter(cell for cell in _BETWEEN_CELLS.split(sample) if not cell.isascii())
    if _is_damaged_utf8(cells):
        return "utf-8"
    # Given whole rows, chardet would weigh the digits and the English, and count each answer many times.
    words = b" %b " % b" ".join(cells)
    if preferred and not preferred.lower().startswith("utf") and _decodes(words, preferred):
        return preferred
    return _detect(words)


def _is_damaged_utf8(cells: Counter[bytes]) -> bool:
    """Other encodings pass for UTF-8 only by chance: in a short word now and then, in Latin words hardly."""
    valid = {cell: count for cell, count in cells.items() if _decodes(cell, "utf-8")}
    evidence = sum(
        4 * count if re.search(rb"[a-z]", cell) else count / 3
        for cell, count in valid.items()
        if len(cell) > 2
    )
    return evidence >= cells.total() - sum(valid.values())


def _decodes(data: bytes, encoding: str) -> bool:
    try:
        data.decode(encoding)
    except (UnicodeDecodeError, LookupError):
        return False
    return True


def _detect(sample: bytes) -> str:
    import chardet

    era = chardet.EncodingEra.MODERN_WEB
    guesses = chardet.detect_all(sample, ignore_threshold=True, encoding_era=era, prefer_superset=True)
    if not re.search(rb"[\x80-\xff]{2}|\0", sample):
        # Lone accents and signs, as in Perú and £10, tell little, so the commonest encoding has a start.
        for guess in guesses:
            if guess["encoding"] == "Windows-1252":
                guess["confidence"] = 2 * guess["confidence"] + 0.007
    if encoding := max(guesses, key=lambda guess: guess["confidence"])["encoding"]:
        return encoding
    raise InputError(
        "it is not text, Parquet, a workbook, or an SPSS or Stata file. "
        "If it is text, name its encoding with --encoding."
    )
