"""When two texts are one answer: the rule that both reading a file and matching a level follow."""

import re
import unicodedata

_PLAIN_PUNCTUATION = str.maketrans("‘’“”–—−", "''\"\"---")
_WORD = re.compile(r"[^\W\d_]{3}|^(?:no|ok|ja|s[iíì]|да)\.?$")
_GENOTYPE = re.compile(r"(?:([a-z])\1[ /]?)+")


def spelling_key(text: str) -> str:
    """What all spellings of an answer share. Case is ignored in words, but kept in codes."""
    plain = " ".join(unicodedata.normalize("NFKC", text).translate(_PLAIN_PUNCTUATION).split())
    folded = plain.casefold()
    return folded.removesuffix(".") if _WORD.search(folded) and not _GENOTYPE.fullmatch(folded) else plain
