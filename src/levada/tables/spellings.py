"""The ways that people write numbers, dates and truth values, as SQL over a text value.

Each value has exactly one spelling: the first pattern here that matches it whole.
"""

from collections.abc import Iterable

from levada.tables.duck import literal

_SPACES = " \u00a0\u202f"
_SIGN = "[-+\u2212]?"
_WHOLE = r"(0|[1-9]\d*)"
_LEAD = r"[1-9]\d{0,2}"
_SPACED = rf"{_LEAD}([{_SPACES}']\d{{3}})+"
_CLOCK = r"([01]?\d|2[0-3]):[0-5]\d(:[0-5]\d(\.\d{1,6}0*)?)?"
_TIME = rf"(,? {_CLOCK}( ?[AaPp][Mm])?)?"
_ISO_DATE = r"\d{4}-\d\d-\d\d"
_MONTH = "(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[A-Za-z]*"
# \pL, for a letter, would take longer to compile than all the other patterns.
_UNIT = r"( ?[-)%$€£¥]| [A-Za-z\x{b5}-\x{ffff}]{1,4})?"
_SMALL, _LARGE = "(0?[1-9]|1[0-2])", r"(1[3-9]|2\d|3[01])"

PATTERNS = {
    "whole": f"[-\u2212]?{_WHOLE}",
    "padded": rf"{_SIGN}0\d+([.,]\d+)?",
    "plus": rf"\+{_WHOLE}",
    "point or thousands": rf"{_SIGN}{_LEAD}\.\d{{3}}",
    "point": rf"{_SIGN}(({_WHOLE}|{_SPACED})?\.\d+)",
    "exponent": rf"{_SIGN}(\d*\.\d+[eE][-+]?|\d+[eE][-+])\d{{1,3}}",
    "bare exponent": rf"{_SIGN}\d+[eE]\d{{1,3}}",
    "not finite": "[-+]?(?i:nan|inf|infinity)",
    "comma or thousands": rf"{_SIGN}{_LEAD},\d{{3}}",
    "thousands commas": rf"{_SIGN}{_LEAD}(,\d{{3}})+(\.\d+)?",
    "comma": rf"{_SIGN}({_WHOLE}|{_SPACED}|{_LEAD}(\.\d{{3}})+),\d+([eE][-+]?\d{{1,3}})?",
    "thousands points": rf"{_SIGN}{_LEAD}(\.\d{{3}})+",
    "thousands spaces": f"{_SIGN}{_SPACED}",
    "date": _ISO_DATE,
    "timestamp": f"{_ISO_DATE}[T ]{_CLOCK}",
    "instant": rf"{_ISO_DATE}[T ]{_CLOCK}(Z| UTC| ?[-+]([01]\d|2[0-3])(:?[0-5]\d)?)",
    "year first": rf"\d{{4}}[-/.]\d\d?[-/.]\d\d?{_TIME}",
    "day or month first": rf"{_SMALL}[-/.]{_SMALL}[-/.]\d{{4}}{_TIME}",
    "day first": rf"{_LARGE}[-/.]{_SMALL}[-/.]\d{{4}}{_TIME}",
    "month first": rf"{_SMALL}[-/.]{_LARGE}[-/.]\d{{4}}{_TIME}",
    "month name": rf"(\d\d?[- ]{_MONTH}[- ]|{_MONTH} \d\d?,? )\d{{4}}{_TIME}",
    "short year": rf"\d\d?[-/](\d\d?|{_MONTH})[-/]\d\d{_TIME}",
    "boolean": "(?i:true|false)",
    "dressed number": rf"[-(~<>]?[$€£¥]? ?[-+]?\p{{Nd}}[\p{{Nd}}.,\x{{ff0e}}]*{_UNIT}",
}
OTHER = "other"
WITH_POINT = {"point", "exponent", "thousands commas"}
WITH_COMMA = {"comma"}
UNSURE = {"point or thousands", "comma or thousands"}
LIKE_CODES = {"plus", "bare exponent", "not finite", "thousands points", "thousands spaces"}
"""Alone, these are as likely to be phone numbers, addresses or names."""
NUMBERS = {"whole"} | WITH_POINT | WITH_COMMA | UNSURE | LIKE_CODES
ISO_TIMES = {"date", "timestamp", "instant"}
DATES = ISO_TIMES | {"year first", "day or month first", "day first", "month first", "month name"}
SERIAL_ZEROS = {"excel": ("1899-12-30", 61), "excel1904": ("1904-01-01", 0)}
"""A spreadsheet's day zero, and the first day that it counts rightly: 1900 was no leap year."""


def is_bare(value: str) -> str:
    """Whether the value has no padding or grouping to remove, which is most of reading's work."""
    return rf"regexp_full_match({value}, '[-+.:/\w]+')"


def cleaned(value: str, nulls: Iterable[str], *, bare: bool) -> str:
    """The value without its padding, and null if nothing is left."""
    if not bare:
        value = f"nullif(trim({value}, {literal(_SPACES + chr(9))}), '')"
    return without(value, nulls)


def without(value: str, nulls: Iterable[str]) -> str:
    words = ", ".join(map(literal, nulls))
    return f"CASE WHEN {value} NOT IN ({words}) THEN {value} END" if words else value


def spelled(value: str, spellings: Iterable[str]) -> str:
    """Whether the value matches one of these patterns."""
    pattern = "|".join(f"({PATTERNS[name]})" for name in sorted(spellings))
    return f"regexp_full_match({value}, {literal(pattern)})"


def spelling(value: str) -> str:
    cases = [f"WHEN {spelled(value, [name])} THEN '{name}'" for name in PATTERNS]
    cases.insert(1, f"WHEN NOT {spelled(value, PATTERNS)} THEN '{OTHER}'")  # spares text the rest
    return f"CASE {' '.join(cases)} END"


def plain_number(value: str, mark: str) -> str:
    """The number as programs write it, given its decimal mark."""
    thousands = "." if mark == "," else ","
    old = literal(f"{mark}\u2212{thousands}'{_SPACES}")
    return f"translate({value}, {old}, '.-')"


def size(number: str, *, exponents: bool, written: bool = False) -> tuple[str, str]:
    """A plain number's digits before the point, and after it: as written, or less final zeros."""
    shift = "0"
    if exponents:
        shift = f"coalesce(try_cast(split_part(lower({number}), 'e', 2) AS integer), 0)"
        number = f"split_part(lower({number}), 'e', 1)"
    whole, fraction = f"split_part({number}, '.', 1)", f"split_part({number}, '.', 2)"
    return (
        f"greatest(0, strlen(ltrim({whole}, '-+0')) + {shift})",
        f"""greatest(0, strlen({fraction if written else f"rtrim({fraction}, '0')"}) - {shift})""",
    )


def significant(number: str) -> str:
    """A number's digits, less the zeros at either end."""
    return rf"trim(regexp_replace({number}, '[eE].*|\D', '', 'g'), '0')"


def survives(number: str, float_type: str) -> str:
    """Whether a float of that type gives back every digit of the number."""
    value, digits = f"try_cast({number} AS {float_type})", significant(number)
    # Programs print a float either as briefly as they can or to a fixed number of digits.
    fixed = f"format('{{:.' || least(greatest(length({digits}) - 1, 0), 60) || 'e}}', {value})"
    return (
        f"CASE WHEN {significant(f'{value}::text')} = {digits} THEN true "
        f"ELSE coalesce({significant(fixed)} = {digits}, false) END"
    )


def is_serial(value: str) -> str:
    return rf"regexp_full_match({value}, '(0|[1-9]\d{{0,6}})(\.\d+)?|[1-9]\d{{4}},\d+')"


def serial_moment(value: str, system: str) -> str:
    """The time that a spreadsheet's count of days names; null if there is none."""
    zero, first = SERIAL_ZEROS[system]
    days = f"try_cast(replace({value}, ',', '.') AS double)"
    # Fewer than nine places cannot tell milliseconds apart.
    step = rf"CASE WHEN regexp_matches({value}, '[.,]\d{{9}}') THEN 1 ELSE 1000 END"
    millis = f"round({days} * 86400000 / {step})::bigint * {step}"
    return (
        f"CASE WHEN {is_serial(value)} AND {days} >= {first} "
        f"AND {days} < date '9999-12-31' - date '{zero}' + 1 "
        f"THEN timestamp '{zero}' + to_milliseconds({millis}) END"
    )


def moment(value: str, spellings: set[str], day_first: bool) -> str:
    """The date or time that the value names, as an instant in UTC; null if there is none."""
    iso = rf"regexp_replace({value}, '([T ]\d+:\d\d)(:[\d.]+)? ?([-+Z]|UTC)', '\1\2\3')"
    iso = rf"regexp_replace({iso}, '([T ]\d+:\d\d)([-+ZU])', '\1:00\2')"
    iso = f"try_cast(replace({iso}, 'UTC', 'Z') AS timestamptz)::timestamp"
    if "instant" not in spellings:
        iso = f"try_cast({value} AS timestamp)"
    if spellings <= ISO_TIMES:
        return iso
    numeric = ["%d %m %Y", "%m %d %Y"][:: 1 if day_first else -1]
    days = [*numeric, "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y"]
    clocks = ["", " %H:%M", " %H:%M:%S", " %H:%M:%S.%f", " %I:%M %p", " %I:%M:%S %p"]
    words = rf"regexp_replace({value}, '^(\w+)[-/. ](\w+)[-/., ]+(\d+),?', '\1 \2 \3')"

    def parsed(formats: list[str]) -> str:
        return (
            f"try_strptime({words}, [{', '.join(literal(d + c) for d in formats for c in clocks)}])"
        )

    return (
        f"CASE WHEN {spelled(value, ISO_TIMES)} THEN {iso} "
        f"WHEN {spelled(value, ['year first'])} THEN {parsed(['%Y %m %d'])} "
        f"ELSE {parsed(days)} END"
    )
