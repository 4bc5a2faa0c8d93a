"""Which texts are one answer typed in several ways."""

import unicodedata
from collections.abc import Iterable

from .._errors import MAX_LEVELS
from .._spelling import spelling_key

_INVISIBLE = dict.fromkeys(map(ord, "\0\u200b\ufeff")) | dict.fromkeys(map(ord, "\xa0\u202f"), " ")


def tidy(text: str) -> str:
    """Remove what nobody can see: stray spaces, and accents stored apart from their letters."""
    return unicodedata.normalize("NFC", text.translate(_INVISIBLE).strip())


class Spellings:
    """One column's answers. The first spelling met stands for the rest, whatever the batch."""

    def __init__(self, preferred: Iterable[str]) -> None:
        self._chosen: dict[str, str] = {}
        self._by_case: dict[str, str] = {}
        self.merged: dict[str, str] = {}
        self.kept_apart: tuple[str, str] | None = None
        for text in preferred:
            self.standard(text)

    def standard(self, text: str) -> str:
        key = spelling_key(text)
        if key not in self._chosen and len(self._chosen) < MAX_LEVELS:
            self._chosen[key] = text
            twin = self._by_case.setdefault(key.casefold(), text)
            if twin != text and not self.kept_apart:
                self.kept_apart = (twin, text)
        chosen = self._chosen.get(key, text)
        if chosen != text:
            self.merged[text] = chosen
        return chosen
