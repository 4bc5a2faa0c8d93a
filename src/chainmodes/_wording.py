"""Small phrases shared by notes and error messages."""

from collections.abc import Iterable


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def quoted(value: object, width: int = 40) -> str:
    return repr(value[: width - 1] + "…" if isinstance(value, str) and len(value) > width else value)


def listed(values: Iterable[object], most: int = 4) -> str:
    values = list(values)
    rest = f" and {len(values) - most:,} more" if len(values) > most else ""
    return ", ".join(map(quoted, values[:most])) + rest


def first_line(error: BaseException) -> str:
    """A library's message, without the advice that it gives to its own users."""
    return str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__
