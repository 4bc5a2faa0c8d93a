"""What the user is told about the columns, in a few sentences however many columns there are."""

import re
from collections import defaultdict
from collections.abc import Iterator

from .._wording import listed
from .cells import FEW_VALUES
from .columns import Form, Kind
from .guessing import holds_codes, looks_continuous, words_among_numbers
from .inference import WEIGHT, Inference
from .levels import Name, words_of
from .profile import Profile
from .raw import AS_ASKED
from .remarks import gathered

_MOST_REMARKS = 8
_AMOUNT = re.compile(r"[$€£¥₩₹] ?[\d.,]+ ?[^\W\d]{0,2}|\d+[.,]\d+ ?[^\W\d]+|\d' ?\d+\"?")


def notices(inference: Inference) -> Iterator[str]:
    schema, profiles, given = inference.schema, inference.profiles, inference.census.given
    left_out: dict[str, list[Name]] = defaultdict(list)
    for column in schema.columns:
        if column.kind is Kind.IGNORED and column.reason != AS_ASKED:
            left_out[column.reason].append(column.name)
    if left_out:
        phrases = (
            f"{listed(names, 5)}{', each of which' * (len(names) > 1)} {why}"
            for why, names in left_out.items()
        )
        yield f"Left out: {'; '.join(phrases)}. Give a column a kind to use it."
    if WEIGHT in left_out and inference.options.weights is None:
        yield f"The rows are not weighted. To weight them, give {left_out[WEIGHT][0]!r} as --weight."
    if guesses := gathered((remark for remark in inference.remarks if remark.is_guess), most=2):
        rest = f"; and {len(guesses) - _MOST_REMARKS} more, which inspect shows" * (
            len(guesses) > _MOST_REMARKS
        )
        told = "; in ".join(guesses[:_MOST_REMARKS])
        yield f"In {told}{rest}. The kind 'as-is' reads a column as it stands."

    plain = (column.name for column in schema.categorical if column.form is Form.PLAIN)
    guessed = [name for name in plain if not ((kind := given[name].kind) and kind.is_categorical)]
    measured = [
        name for name in guessed if inference.options.all_categorical and _is_measured(name, profiles[name])
    ]
    for name in guessed:
        if name not in measured and (words := words_among_numbers(profiles[name])):
            yield (
                f"Column {name!r} is taken as categories, because it holds {listed(words)} among its "
                "numbers. If that means a blank, make it one; or give the column a kind."
            )
        elif name not in measured and (amount := _unread_amount(profiles[name])):
            yield (
                f"Column {name!r} is taken as categories, because cells such as {amount!r} cannot be read "
                "as numbers. To use them as amounts, write them in full and in one unit."
            )
    if measured:
        yield (
            f"Column {listed(measured)} looks continuous, but k-modes takes each value as a category. "
            "The mixture and k-prototypes treat numbers as numbers."
        )


def _unread_amount(profile: Profile) -> str:
    """One of many levels such as $1.2M or 5'11", if nearly all are of that sort."""
    texts = profile.some_texts if len(profile.keys) > FEW_VALUES else []
    amounts = [text for text in texts if _AMOUNT.fullmatch(text)]
    return amounts[-1] if len(amounts) > 0.9 * len(texts) else ""


def _is_measured(name: Name, profile: Profile) -> bool:
    """Continuous beyond doubt: many whole numbers may as well be the codes of many levels."""
    if profile.order or holds_codes(words_of(name), profile) or not looks_continuous(profile):
        return False
    if profile.text is not None or len(profile.spellings) > 50:
        return True
    return not profile.whole_levels and profile.numbers.sketch is None
