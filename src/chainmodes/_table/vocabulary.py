"""The words that inference knows, as data. To teach it another tool or language, add them here.

Cells are compared in lower case. Column names are compared as `words_of` gives them: `RecipientFirstName`
is "recipient first name".
"""

import re


def _set(text: str) -> frozenset[str]:
    return frozenset(re.split(r"\s*[|\n]\s*", text.strip()))


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns))


# Blanks

SPREADSHEET_ERRORS = _set("#N/A | #DIV/0! | #VALUE! | #REF! | #NAME? | #NUM! | #NULL! | #SPILL! | #CALC!")
# These stand for a missing number. Among words they may be answers, as NA is a region.
PLACEHOLDERS = _set(r"na | n/a | n.a. | <na> | nan | null | \n | . | .. | - | -- | – | —")
NOT_ASKED = _set("n/a | n.a. | <na> | nan | null | not asked | not answered | not displayed | 무응답")
REGIONS = _set("europe | asia | africa | oceania | emea | apac | latam | eu")
# Answers that have no place on a scale or among numbers.
NO_OPINION = _any_of(
    r"^(i )?(do ?n['o]?t|can ?n?['o]?t) (know|say|remember)",
    r"^(not sure|unsure|unknown|no opinion|dk|missing)$",
    r"(prefer|rather) not|^(refus|declin)|^no (answer|response)|not applicable|does ?n['o]t apply|\bn/a\b",
    r"^unfamiliar|모름|모르겠|해당 ?(사항 ?)?없|무응답|응답 ?거[부절]",
    r"weiss nicht|keine angabe|ne sai[st] pas|^no sab?[eé]",
)
MISSING_CODES = frozenset(
    {8, 9, 77, 88, 97, 98, 99, 777, 888, 997, 998, 999, 8888, 9997, 9998, 9999, 99999, 999999, 9999999}
    | {-1, -2, -3, -7, -8, -9, -66, -77, -88, -97, -98, -99, -888, -997, -998, -999, -9999, -99999}
)
TICKS = _set("1 | x | y | yes | true | on | checked | selected | ✓ | ✔ | o | v | 예 | ja | oui | sí")
ABSENT = frozenset(
    {0, "f", "no", "n", "absent", "none", "negative", "neg", "-", "off", "unchecked", "not selected"}
)
NEGATION = re.compile(r"^(no|not|never|kein\w*|sin|pas)\b.|없|안 ?함|미(가입|사용|이용)")

# Units: the spellings of each, what it measures, and its size

_SIZES: dict[str, dict[str, float]] = {
    "mass": {"kg kgs kilo kilos": 1, "g": 0.001, "mg": 1e-6, "lb lbs pounds": 0.45359237},
    "length": {"m": 1, "cm": 0.01, "mm": 0.001, "km": 1000, "in inches": 0.0254, "mi miles": 1609.344},
    "time": {"s sec seconds 초": 1, "min mins minutes 분": 60, "h hr hrs hour hours 시간": 3600},
    "age": {"years year yr yrs y yo 세 살 년 jahre ans años": 12, "months month 개월": 1},
    "days": {"days day 일": 1, "weeks week 주": 7},
    "volume": {"l": 1, "ml": 0.001},
    "data": {"GB gb": 1, "KB kb": 1e-6, "MB mb": 0.001, "TB tb": 1000},
    "energy": {"kWh kwh": 1, "MWh mwh": 1000},
    "dollars": {"$ usd us$ dollars": 1},
    "euros": {"€ eur euro euros": 1},
    "won": {"₩ krw 원": 1, "천원": 1000, "만원 만": 10_000, "억원 억": 1e8},
    "sterling": {"£ gbp": 1},
    "share": {"%": 1},
    "people": {"명": 1},
    "times": {"회 번 건": 1},
    "items": {"개": 1},
    "points": {"points pts pt 점 포인트": 1},
}
UNITS = {
    spelling: (spellings.split()[0], measure, size)
    for measure, sizes in _SIZES.items()
    for spellings, size in sizes.items()
    for spelling in spellings.split()
}
MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")

# Ratings

# How strongly a rating holds its adjective. A negative adjective turns the sign.
DEGREES = {
    word: degree
    for words, degree in {
        "not at all | überhaupt nicht | gar nicht | pas du tout | nada": -4,
        "not | nicht | pas": -3,
        "not very | not so | not too | not really | eher nicht | plutôt pas | poco | peu | wenig": -2,
        "slightly | a little | a bit | mildly | 약간 | 조금 | 별로 | etwas": 1,
        "somewhat | tend to | rather | partly | 다소 | eher | plutôt | algo": 2,
        "moderately | fairly | mostly | 대체로 | assez": 3,
        "quite | ziemlich | bastante": 4,
        "very | 매우 | 아주 | sehr | très | muy | muito": 6,
        "strongly | extremely | highly | definitely | 전혀 | äusserst": 7,
        "completely | totally | entirely | very strongly | 완전히 | voll und ganz | voll | völlig": 8,
        "tout à fait | totalmente | completamente": 8,
    }.items()
    for word in _set(words)
}
PLAIN_DEGREE = 5
NEUTRAL = _any_of(
    r"^(neutral|neither|undecided|indifferent|no change|about the same|average$|ni |weder|teils|neutre)",
    r"^보통|^중립|^그저",
)
NEGATIVE = _any_of(
    r"^(dis|un(?!d)|in(?!te)|im(?!port)|mé|en des)",
    r"^(bad|poor|difficult|hard|oppose|negative|worse|low|false)",
    r"^(schlecht|mauvais|mal)|않|^불|아니|없|반대|나쁘|나쁨|싫",
)
POSITIVE = _any_of(
    r"^(agree|satisfied|likely|important|good|easy|favou?r|support|positive|better|high|true|like|gut|bon|buen)",
    r"그렇|그런|동의|만족|중요|찬성|좋|있|^stimme zu|accord|acuerdo",
)
# Scales whose every step has its own word, from the lowest up. Words for the same step are joined by "/".
LADDERS = [
    {word: rank for rank, step in enumerate(ladder.split(" < ")) for word in step.split("/")}
    for ladder in (
        "never < almost never/very rarely/hardly ever < rarely/seldom < occasionally/once in a while"
        " < sometimes/some of the time < about half the time < often/frequently/regularly < very often"
        " < usually/most of the time < almost always < always/all the time/all of the time",
        "never < less often/rarely < yearly/once a year < a few times a year < less than once a month"
        " < monthly/once a month < a few times a month/several times a month < less than once a week"
        " < weekly/once a week < a few times a week/several times a week < daily/every day/once a day"
        " < several times a day",
        "terrible/awful < very poor/very bad < poor/bad < below average < fair < average/ok/okay/neutral"
        " < above average < good < very good < excellent < outstanding",
        "none < very low < low < medium/med/mid/moderate/average/normal < high < very high",
        "none/absent < mild/slight < moderate < severe < very severe",
        "not at all/none/none at all < very little < a little < some/somewhat/a moderate amount/moderately"
        " < quite a bit < a lot/very much < a great deal/extremely",
        "much worse < worse < somewhat worse < same/the same/about the same < somewhat better < better"
        " < much better",
        "definitely not < probably not < might or might not/maybe < probably/probably yes"
        " < definitely/definitely yes",
        "very small < small < medium < large/big < very large",
        "xs < s < m < l < xl < xxl",
        "rare < medium rare < medium < medium well < well/well done",
        "less than high school/less than high school degree < high school/high school degree"
        " < some college/some college or associate degree < associate degree"
        " < bachelor/bachelor degree/bachelor's degree < master/master's degree/graduate degree"
        " < doctorate/phd",
        "전혀/전혀 안 함/전혀 없음/전혀 없다/전혀 하지 않는다"
        " < 거의 안 함/거의 없음/거의 없다/거의 하지 않는다/드물게"
        " < 가끔/때때로/가끔 한다/가끔 있다 < 보통"
        " < 자주/종종/자주 한다/자주 있다 < 매우 자주 < 항상/항상 한다/매일",
        "매우 낮음 < 하/낮음 < 중/보통/중간 < 상/높음 < 매우 높음",
        "nie < selten < manchmal/gelegentlich < oft/häufig < sehr oft < immer",
        "jamais < rarement < parfois < souvent < très souvent < toujours",
        "nunca < casi nunca/rara vez < a veces < a menudo/frecuentemente < casi siempre < siempre",
    )
]
BELOW = re.compile(
    r"^(<|≤|under|less|below|fewer|up to|unter|bis|moins|menos)|or (less|under|younger)|미만$|이하$"
)
ABOVE = re.compile(r"^(>|≥|over|more|above|über|ab |plus|más)|\+|more|older|over|above|\bup$|이상$|초과$")
BETWEEN = re.compile(r"\d\D{0,4}?\s*(-|~|to|bis|à|a|and|<=?\w<=?|이상)\s*\D{0,3}\d|\d0(대|s)$")
NOTHING = _set("none | never | no | 없음")
PERIODS = {"day": 1, "week": 7, "month": 30, "year": 360, "주": 7, "개월": 30, "년": 360}
# How often: "2-3 times a month", "Less than once a week", "주 1~2회", "Daily".
DAYS_IN = {
    re.compile(pattern): days
    for pattern, days in {
        "week|주": 7, "fortnight": 14, "month|월|달": 30, "quarter|분기": 90, "year|annual|년|연": 360,
        "day|daily|매일|하루": 1,
    }.items()
}  # fmt: skip
TIMES = {"once": 1, "twice": 2, "couple": 2, "two": 2, "few": 3, "three": 3, "several": 4, "multiple": 4}
TIMES |= {"four": 4, "five": 5, "six": 6, "한 ?번": 1, "두 ?번": 2, "여러": 4}
RATE = re.compile(r"once|twice|times|every|ly\b|\b(a|per) (day|week|month|year)|회|번|매[일주월달년]")
SELDOM = _any_of(r"^(rarely|seldom|less (often|frequently)|hardly ever|almost never)$", r"^거의 (안|없|.*않)")
NEVER = _any_of(r"\bnever\b|^not at all$|^none$", r"^전혀|안 ?함$|없음$|않음$")
MULTIPLES = {"k": 1e3, "m": 1e6, "million": 1e6, "천": 1e3, "만": 1e4, "천만": 1e7, "억": 1e8}

# Column names

# What survey tools add to every export, under names that nothing else has.
TOOL_COLUMNS = _any_of(
    r"(^| )(first click|last click|page submit|click count)$|^duration in seconds$|browser meta info",
    r"^(location (latitude|longitude|accuracy)|distribution channel|user language|recorded date)$",
    r"^(response (id|set|type)|ip address|external (data )?reference|recipient .*)$",
    r"^(q (recaptcha|relevant) .*)$",
    r"^(collector id|respondent id|custom data( \d)?|network id|(start|submit) date utc|user agent)$",
    r"^(last ?page|start ?language|submitdate|date submitted|datestamp|ipaddr|refurl|interviewtime)$",
    r"^(group time|question time)( |\d)|^(redcap .*|submission (id|time)|validation status|submitted by)$",
    r"^(letzte seite|start sprache|antwort id|datum abgeschickt|dernière page|última página)$",
    r"^(응답 ?(시간|일시|id)|소요 ?시간|타임스탬프|time (sum|rsi)|time\d{3}|maxpage|completion time)$",
)
# Names that a tool uses too, but that are answers in any other table.
TOOL_COLUMNS_IN_EXPORTS = _any_of(
    r"^(status|progress|finished|complete|completed|duration|time taken|time spent|total time|seed|token)$",
    r"^((start|end) (date|time)|date (started|last action)|referr?er( url)?|device( type)?|platform)$",
    r"^(\w+ )?(browser|operating system|resolution)$|^(meta|q\d+) version$|^(os|zufallsstartwert|진행률)$",
    r" do( \d+)?$|display order",
)
# And those of the first kind that, on their own, may yet be about something else.
TOOL_COLUMNS_OR_ANSWERS = re.compile(
    r"click count|duration|recipient|response type|language|time|시간|channel|location"
)
WRITE_IN = re.compile(r"please specify|open ended|(^| )(other|text|comments?|sonstiges|autre|otro|기타)$")
COMMENT_NAME = re.compile(r"\b(comments?|feedback|notes?|remarks?|memo|suggestions?)\b|의견|비고|메모|건의")
NO_COMMENT = re.compile(r"^(no|nope|none|nothing|n/?a|thanks?|ok|good)\b|^\W*$|^(딱히 |특별히 )?없|^감사")
WEIGHT_NAME = _any_of(
    r"^(survey|sampl(e|ing)|design|final|post ?strat\w*|rak(e|ed|ing)|case|resp\w*|pop\w*) ?(weight|wg?t)s?$",
    r"^([pdfa]weight|pspwght|anweight|wgt|wght|fnlwgt|perwt|hhwt|wtss\w*|wt(int|mec)\w*)( ?\d+)?$|가중치",
    r"^(weight(ing)? (factor|var\w*)|gewichtung\w*|pondération|ponderador)$",
)
WEIGHT_OR_MASS = re.compile(r"(^| )(weights?|wt|w|gewicht|poids|peso)( ?\d+)?$|^(weight|wt) ")
COUNT_NAME = re.compile(
    r"\b(counts?|cnt|times|(number|num|no) of|children|kids|visits)\b|^(n|num|nb) |how many|횟수"
)
DATE_NAME = re.compile(r"\b(date|dob|born|joined|created|timestamp|datum)\b|날짜|일자|가입일")
BIRTH_NAME = re.compile(r"\bdob\b|birth ?da(te|y)|date of birth|생년월일|생일")
RESULT_NAME = re.compile(r"cluster|segment|군집|세그먼트", re.IGNORECASE)
PERIOD_NAME = re.compile(r"month|period|yyyymm|\bym\b|[년연]월|월$")
PLACE_NAME = re.compile(r"region|continent|country|market|territory|geo|지역")
AMOUNT_NAME = re.compile(r"price|amount|cost|value|income|salary|revenue|sales|balance|total|금액|가격|소득")
# Numbers under such a name are labels even if they repeat.
CODE_NAME = re.compile(r"\b(id|uid|zip|zipcode|postcode|postal|plz|fips|code|phone|telephone)\b")
# Panels deliver these as numbers from a list. On a scale, "country" may as well be music.
LISTED_NAME = re.compile(r"^(\w+ )?(region|province|district|country|occupation|지역|거주지|직업)$")
# These are labels if they hardly repeat: "caseid" and "Respondent No.", but not "paid", "acid" or "casino".
IDENTIFIER_NAME = re.compile(
    r"(?<![abo])(?<!ac|ip|lu|qu|ol)id$| (no|nr|number|key)$|번호$|^(index|unnamed 0|index level \d+)$"
)

# People

_PERSON = (
    "customer|cust|client|user|member|patient|person|respondent|participant|employee|student|subject|contact"
    "|account|recipient|owner|buyer|guest|donor|applicant|passenger|panelist|subscriber|holder"
)
PERSONAL_NUMBER = _any_of(
    rf"\b({_PERSON}) ?(id|no|nr|num|number|key|ref|uuid)$|\b(customer|client|member) code$",
    r"\b(ssn|iban|social security( number)?|(passport|card|licen[cs]e|insurance|nhs) (no|number))$",
    r"\b(national|tax) id$|(고객|회원|주민|주민등록|계좌|카드|환자) ?(번호|id)|^(kundennummer|학번|사번)$",
    r"^(mrn|medical record (no|number)|(card )?last ?4|licen[cs]e plate)$",
    r"^(아이디|(사업자 ?등록|차량|여권) ?번호)$",
)
CONTACT = _any_of(
    r"\b(e ?mail|(tele|cell ?)?phone|mobile|cell|tel|fax|telefon|téléphone|teléfono)"
    r"( (no|number|address|\d))?$",
    r"전화|휴대폰|연락처|이메일",
)
STREET_ADDRESS = re.compile(r"\b(address|street|adresse|dirección)( line)?( ?\d)?$|주소$")
PERSONAL_NAME = _any_of(
    rf"\b({_PERSON}|first|last|full|given|family|middle|maiden|nick|sur|fore|your|vor|nach|[fl]) ?name$",
    r"\b(billing|shipping|card|parent|guardian|spouse) name$|^emergency contact$",
    r"^(prénom|apellidos?|성명|성함|닉네임)$",
    r"^(고객|회원|환자|수취인|수령인|주문자|구매자|예금주|보호자) ?(명|이름)$",
)
ANY_NAME = re.compile(rf"^(name|nom|nombre|이름|{_PERSON})$")
STAFF_NAME = re.compile(
    r"\b(owner|rep|agent|manager|interviewer|advis[eo]r|salesperson|assignee|assigned to|\w+ed by)( name)?$"
    r"|(담당자|상담원|상담사|조사원|면접원|작성자)명?$"
)
TITLES = _set("mr | mrs | ms | miss | dr | prof | herr | frau | mme")
# Common in many countries, and seldom the name of a place or a product.
GIVEN_NAMES = _names("""
    aaron adam ahmed aisha alan alex alexander ali alice amanda amy ana andrea andreas andrew angela ann
    anna anne anthony antonio ashley barbara ben benjamin betty bob brian carl carlos carmen carol catherine
    charles chloe chris christine christopher claire claudia daniel david deborah dennis diana donald donna
    dorothy edward elena elizabeth emily emma eric eva fatima francesco frank gary george giulia giuseppe
    grace hannah hans harry helen henry hiroshi isabel ivan jack jacob james jan jane jason javier jean
    jeffrey jennifer jessica joao john jonathan jorge jose joseph joshua josé juan julia julie justin karen
    kate katherine kenneth kevin kimberly klaus larry laura lauren liam linda lisa lucas lucy luis lukas
    manuel marco margaret maria marie mark martin mary maría matthew megan melissa mia michael michelle
    miguel mike mohamed mohammed muhammad nancy nicholas nicole noah olga oliver olivia omar pablo patricia
    patrick paul pedro peter pierre priya rachel rahul raj rebecca richard robert ronald ruth ryan sam
    samantha samuel sandra sara sarah scott sharon simon sofia sophia sophie stefan stephanie stephen steven
    susan thomas timothy tom wei william yuki
""")
SURNAMES = _names("""
    anderson brown chen choi clark davis dubois fernandez fischer garcia gonzalez hernandez ivanov johnson
    jones khan kim kumar lee lewis li liu lopez martinez meyer miller moore muller müller nguyen patel perez
    robinson rodriguez rossi sanchez santos sato schmidt schneider silva singh smith suzuki tanaka taylor
    thompson wang weber williams wilson zhang
""")
# One of the commonest surnames and two more syllables, the last of which does not make it a place.
KOREAN_NAME = re.compile(
    r"[김이박최정강조윤장임한오서신권황안송류전홍고문양손배백허유남][가-힣](?![시군구도동읍면점역])[가-힣]"
)
