"""Small phrases shared by notes and error messages."""

from collections.abc import Iterable


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def quoted(text: str, width: int = 40) -> str:
    return repr(text if len(text) <= width else text[: width - 1] + "…")


def listed(texts: Iterable[str], most: int = 4) -> str:
    texts = list(texts)
    rest = f" and {len(texts) - most:,} more" if len(texts) > most else ""
    return ", ".join(map(quoted, texts[:most])) + rest


def first_line(error: BaseException) -> str:
    """A library's message, without the advice that it gives to its own users."""
    return str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__
