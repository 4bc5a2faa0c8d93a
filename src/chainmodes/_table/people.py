"""Details that point to a person, which are left out however often they repeat."""

import re
from collections.abc import Sequence

from . import vocabulary as known
from .cells import FEW_VALUES
from .profile import Profile

_CONTACT = re.compile(
    r"[^\s@]@[\w-]+(\.[\w-]+)*\.[^\W\d]{2}"  # an e-mail address, anywhere in the text
    r"|^(?=(\D*\d){9,15}\D*$)(\+|0\d|\(\d)[\d ()./-]+$"  # a phone number with its prefix
    r"|^(1[ .-])?\d{3}[ .-]\d{2,4}[ .-]\d{4}( ?(x|ext\.?) ?\d+)?$|^\d{6}-\d[\d*]{6}$"  # or national numbers
    r"|^0\d\d?-[\d*]{3,4}-[\d*]{4}$"  # a masked phone number
    r"|(linkedin\.com/in|(facebook|instagram|twitter)\.com)/\w"  # a person's page
    r"|^(\d{4}[ -]){3}\d{4}$|^[A-Z]{2}\d\d( ?[A-Z\d]{4}){3,7}( ?[A-Z\d]{1,3})?$"  # a card or an account
    r"|^(?!.*\.0\d)(\d{1,3}\.){3}\d{1,3}$(?<=.{9})"  # an IP address
)
_NAME = re.compile(r"[^\W\d_]+\.?([ ,'’-]+[^\W\d_]+\.?){0,4}")
_STREET = re.compile(r"^\d+\w? \w+ \w|\w \d+\w?\b")

CONTACTS, NAMES, NUMBERS = REASONS = ("holds contact details", "holds people's names", "identifies people")


def is_contact(text: str) -> bool:
    """Whether a cell holds an e-mail address, a phone number, or the number of a person, card or account."""
    may_be = "@" in text or ".com/" in text or (len(text) > 8 and not text[:3].isalpha())
    return may_be and bool(_CONTACT.search(text))


def why_personal(words: str, profile: Profile) -> str:
    """Why a column, whose name has these `words`, points to people; or "" if it does not."""
    if not words and profile.text is None:
        return ""
    texts, n_values = profile.some_texts, len(profile.keys) or profile.n_filled
    if _share([is_contact(text) for text in texts]) >= 0.5:
        return CONTACTS
    if words and known.PERSONAL_NUMBER.search(words) and n_values > 2:
        return NUMBERS
    if words and known.CONTACT.search(words):  # which may as well say who has a phone, or of what make
        long = [sum(map(str.isdecimal, text)) >= 7 for text in texts]
        if _share(long) >= 0.5 if texts else profile.numbers.high >= 1e6:
            return CONTACTS
    if not texts:
        return ""
    if known.STREET_ADDRESS.search(words) and _share([bool(_STREET.search(text)) for text in texts]) >= 0.5:
        return CONTACTS
    if known.PERSONAL_NAME.search(words) and n_values > 2:
        return NAMES
    # No list holds every name, but among the names of people a good many are common ones.
    if known.ANY_NAME.search(words):
        least = 0.15
    elif n_values > FEW_VALUES:
        least = 0.4
    elif n_values > 4 and not words.endswith(" name") and all(" " in text for text in texts):
        least = 0.6
    else:
        return ""
    return NAMES if _share([_is_common_name(text) for text in texts]) >= least else ""


def are_staff(words: str, profile: Profile) -> bool:
    """Whether a column such as `account owner` names a few colleagues, by whom one may wish to profile."""
    texts = profile.some_texts if profile.text is not None and known.STAFF_NAME.search(words) else []
    return _share([_is_common_name(text) for text in texts]) >= 0.15


def may_be_names(words: str, profile: Profile) -> bool:
    """Whether a column such as `name` is to be taken for people's, in a table that is about people."""
    is_varied = profile.text is not None and len(profile.keys) > FEW_VALUES
    return is_varied and bool(known.ANY_NAME.search(words))


def _is_common_name(text: str) -> bool:
    if len(text) < 3 or not _NAME.fullmatch(text):
        return False
    parts = re.split(r"[ ,.]+", text.lower())
    if "," in text:  # the surname comes first
        parts = parts[1:] + parts[:1]
    is_titled = len(parts) > 1 and parts[0] in known.TITLES
    is_known = parts[0] in known.GIVEN_NAMES or parts[-1] in known.SURNAMES
    return is_titled or is_known or bool(known.KOREAN_NAME.fullmatch(text))


def _share(flags: Sequence[bool]) -> float:
    return sum(flags) / max(len(flags), 1)
