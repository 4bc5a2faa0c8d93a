"""What the user can say about a file, in place of having it worked out."""

from dataclasses import dataclass, replace

from .._errors import InputError
from .._table.raw import FileSettings

_DELIMITER_NAMES = {"comma": ",", "semicolon": ";", "tab": "\t", "\\t": "\t", "pipe": "|", "space": " "}


@dataclass(frozen=True)
class ReadOptions:
    """Overrides for reading; `read_table` describes each one."""

    sheet: str | int | None = None
    encoding: str | None = None
    delimiter: str | None = None
    header: int | None = None
    na: tuple[str, ...] = ()
    decimal: str | None = None
    preferred_encoding: str | None = None
    """An earlier file's, for text that is not Unicode."""
    subheaders: tuple[tuple[str, ...], ...] = ()
    """An earlier file's header rows after the first, which a file of a few rows gives no way to tell."""

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise InputError(f"The decimal mark must be '.' or ',', not {self.decimal!r}.")
        if self.header is not None and (not isinstance(self.header, int) or self.header < 0):
            raise InputError(f"The header must be a line number, or 0 for none, not {self.header!r}.")
        if self.encoding is not None:
            _check_encoding(self.encoding)
        if self.delimiter is not None:
            object.__setattr__(self, "delimiter", _as_delimiter(self.delimiter))

    def following(self, earlier: FileSettings) -> "ReadOptions":
        """These options, with an earlier file's where they say nothing."""
        return replace(
            self,
            na=self.na or earlier.na,
            decimal=self.decimal or earlier.decimal,
            preferred_encoding=earlier.encoding,
            subheaders=earlier.subheaders,
        )


def _check_encoding(encoding: str) -> None:
    try:
        "a".encode(encoding)
    except LookupError:
        raise InputError(
            f"There is no encoding {encoding!r}. Common ones are utf-8, utf-16, cp1252 and cp949."
        ) from None


def _as_delimiter(text: str) -> str:
    delimiter = _DELIMITER_NAMES.get(text.lower(), text)
    if len(delimiter.encode()) != 1 or delimiter in '"\r\n':
        raise InputError(f"The delimiter must be one ASCII character, such as ';', or 'tab', not {text!r}.")
    return delimiter


def delimiter_name(delimiter: str) -> str:
    return next((name for name, known in _DELIMITER_NAMES.items() if known == delimiter), repr(delimiter))
