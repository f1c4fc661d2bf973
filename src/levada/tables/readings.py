"""How to read one column of text: by the table's type, or by what all of its values share."""

import re
from collections.abc import Callable, Iterator, Mapping, Set
from typing import Any, NamedTuple

import pyarrow as pa
from pyarrow import types

from levada.tables import spellings as sp
from levada.tables.batches import Guess
from levada.tables.columns import digits_and_scale, is_number, type_name
from levada.tables.duck import literal
from levada.tables.evolution import Limits, decimal_for

Sql = Callable[[str], str]
DATE_LIKE_NAME = (
    r"(?i)date|datum|fecha|(day|time|stamp)\b|(\b|_)(dt|dob|at|on|due|born|when)\b"
    r"|created|modified|hired|joined|shipped|expir"
)
_TRUTHS = "'true', 't', 'yes', 'y', '1'"
_UNTRUTHS = "'false', 'f', 'no', 'n', '0'"
_SURE_ZONE = r"\b(UTC|GMT)\b|[A-Za-z]/[A-Za-z]"  # DuckDB's BST is Bangladesh's
_DECIMAL_HINT = "say which with `--decimal .` or `--decimal ,`"
_DATE_HINT = "say which with `--date-format`, such as %d/%m/%Y"
_SERIAL_HINT = "a spreadsheet's serial dates, use `--date-format excel`"


class Conventions(NamedTuple):
    """What the user has said about how values are written."""

    nulls: tuple[str, ...] = ()
    decimal: str | None = None
    date_format: str | None = None


class Seen(NamedTuple):
    """How many values of a column have one spelling, and the first of them."""

    total: int
    example: str


class Column(NamedTuple):
    """The evidence about one column."""

    name: str
    seen: Mapping[str, Seen]
    aggregate: Callable[[str], tuple[Any, ...]]  # runs aggregates over its cleaned values, `v`
    bare: bool = False  # no value has padding or grouping
    separators: Set[str] = frozenset()  # of its files
    nearby: Set[str] = frozenset()  # the decimal marks that the load's columns are sure of

    @property
    def marks(self) -> set[str]:
        """The decimal marks that its values are sure of. Between commas, "3,50" may be a list."""
        points = {"."} if sp.WITH_POINT & set(self.seen) else set()
        return points | ({","} if "comma" in self.seen and "," not in self.separators else set())


class Reading(NamedTuple):
    type: pa.DataType
    value: Sql = str
    fault: Sql | None = None  # why a value cannot be read, or null
    note: str | None = None


def infer(column: Column, guess: Guess, conventions: Conventions, limits: Limits) -> Reading:
    """The type of a new column: the most useful one that changes none of its values."""
    seen = set(column.seen)
    if not seen:
        return Reading(pa.string() if guess == "dates" else pa.null())  # JSON's "" is a value
    serial = conventions.date_format in sp.SERIAL_ZEROS  # which nearly any number could be
    if conventions.date_format and (_seems_serial(column) if serial else guess != "numbers"):
        reading = _time(column, None, conventions, limits)
        if _faultless(column, reading):
            return reading
    if seen == {"boolean"} and guess != "dates":
        return _boolean()
    if seen <= sp.NUMBERS and guess != "dates":
        return _new_number(column, guess, conventions, limits)
    if seen <= sp.DATES:
        reading = _time(column, None, conventions._replace(date_format=None), limits)
        if "instant" in seen and seen != {"instant"}:
            return _text(f"only some of its times have a zone: {column.seen['instant'].example}")
        return reading if _faultless(column, reading) else _text(_first_fault(column, reading))
    return _text(_why_text(column, guess))


def read_as(column: Column, kind: pa.DataType, conventions: Conventions, limits: Limits) -> Reading:
    """Read text into a column of the table, whose type may have to widen."""
    if is_number(kind):
        return _number(column, kind, conventions, limits)
    if types.is_boolean(kind):
        return _boolean()
    return _time(column, kind, conventions, limits)


def _text(why: str | None) -> Reading:
    return Reading(pa.string(), note=why and f"stays text: {why}")


def _why_text(column: Column, guess: Guess) -> str | None:
    """A reason, for a column that its user may have expected to be numbers or dates."""
    if "padded" in column.seen:
        return None
    if guess == "dates" and set(column.seen) <= {"whole", "point", "point or thousands"}:
        return f"it has numbers in quotes, such as {next(iter(column.seen.values())).example}"
    families = [("a date", sp.DATES, "short year")]
    if guess != "dates":
        families += [
            ("a plain number", sp.NUMBERS, "dressed number"),
            ("a boolean", {"boolean"}, ""),
        ]
    total = sum(seen.total for seen in column.seen.values())
    for what, family, nearly in families:
        alike = sum(s.total for name, s in column.seen.items() if name in family or name == nearly)
        if 2 * alike >= total:
            odd = next(seen for name, seen in column.seen.items() if name not in family)
            if "short year" in column.seen and nearly == "short year":
                return f"{odd.example} has an ambiguous year; {_DATE_HINT}"
            return f"{odd.example} is not {what}"
    return None


def _faultless(column: Column, reading: Reading) -> bool:
    return not (reading.fault and column.aggregate(f"count({reading.fault('v')})")[0])


def _first_fault(column: Column, reading: Reading) -> str:
    assert reading.fault
    return str(column.aggregate(f"""min('"' || v || '" ' || {reading.fault("v")})""")[0])


def _faults(*rules: tuple[Sql, str]) -> Sql:
    def fault(v: str) -> str:
        cases = " ".join(f"WHEN {broken(v)} THEN {literal(why)}" for broken, why in rules)
        return f"CASE WHEN {v} IS NULL THEN NULL {cases} END"

    return fault


def _boolean() -> Reading:
    return Reading(
        pa.bool_(),
        lambda v: f"lower({v}) IN ({_TRUTHS})",
        _faults((lambda v: f"lower({v}) NOT IN ({_TRUTHS}, {_UNTRUTHS})", "is not true or false")),
    )


def _decimal_mark(column: Column, conventions: Conventions) -> str | None:
    """The column's decimal mark, or None if its values do not settle it."""
    if conventions.decimal:
        return conventions.decimal
    if marks := column.marks:
        return marks.pop() if len(marks) == 1 else None
    if "point or thousands" in column.seen:  # semicolons often go with decimal commas
        doubt = "," in column.nearby or (";" in column.separators and "." not in column.nearby)
        return None if doubt or "comma or thousands" in column.seen else "."
    if "comma or thousands" in column.seen:
        return "," if column.nearby == {","} and "," not in column.separators else None
    return "."


class _Numbers(NamedTuple):
    """The spellings of numbers that agree with a column's decimal mark."""

    column: Column
    mark: str | None

    @property
    def accepted(self) -> set[str]:
        if self.mark is None:
            return sp.NUMBERS - sp.UNSURE - sp.WITH_COMMA - {"thousands points"}
        if self.mark == ",":
            return sp.NUMBERS - sp.WITH_POINT
        return sp.NUMBERS - sp.WITH_COMMA - {"thousands points"}

    def plain(self, v: str) -> str:
        return v if self.column.bare and self.mark != "," else sp.plain_number(v, self.mark or ".")

    def size(self, v: str, *, written: bool = False) -> tuple[str, str]:
        exponents = bool({"exponent", "bare exponent", "comma"} & set(self.column.seen))
        return sp.size(self.plain(v), exponents=exponents, written=written)

    def readable(self, v: str) -> str:
        names = ", ".join(map(literal, sorted(self.accepted)))
        return f"{sp.spelling(v)} IN ({names})"

    def rules(self) -> list[tuple[Sql, str]]:
        if set(self.column.seen) <= self.accepted:
            return []
        return [
            (
                lambda v: sp.spelled(v, ["padded"]),
                "would lose its leading zeros in a column of numbers",
            ),
            (lambda v: f"NOT {sp.spelled(v, sp.NUMBERS)}", "is not a number"),
            (
                lambda v: f"NOT {self.readable(v)}",
                f"is ambiguous, as its mark may be for decimals or thousands; {_DECIMAL_HINT}",
            ),
        ]

    def measure(self, *aggregates: str, where: str = "true") -> tuple[Any, ...]:
        if self.rules():
            where = f"CASE WHEN {self.readable('v')} THEN {where} END"
        return self.column.aggregate(", ".join(f"{a} FILTER ({where})" for a in aggregates))

    def all_survive(self, float_type: str) -> bool:
        return self.measure(f"bool_and({sp.survives(self.plain('v'), float_type)})")[0] is not False


def _new_number(column: Column, guess: Guess, conventions: Conventions, limits: Limits) -> Reading:
    numbers, seen = _Numbers(column, _decimal_mark(column, conventions)), set(column.seen)
    if guess != "numbers" and not conventions.decimal:
        fractions = seen & (sp.WITH_POINT | sp.WITH_COMMA | sp.UNSURE)
        if seen & sp.LIKE_CODES and not fractions and seen != {"whole", "not finite"}:
            return _text(f"{column.seen[min(seen & sp.LIKE_CODES)].example} may be a code")
    if rules := numbers.rules():
        return _text(_first_fault(column, Reading(pa.string(), fault=_faults(*rules))))
    if seen & {"exponent", "not finite"} and numbers.all_survive("double"):
        return Reading(pa.float64(), numbers.plain)
    number = numbers.plain("v")
    digits, scale, small = numbers.measure(
        *(f"max({part})" for part in numbers.size("v", written=True)),
        f"bool_and(try_cast({number} AS bigint) IS NOT NULL)",
    )
    if "not finite" not in seen and digits + scale <= limits.precision:
        kind = pa.int64() if small and not scale else decimal_for(digits, scale)
        note = f"was read as numbers; if they are {_SERIAL_HINT}"
        return Reading(kind, numbers.plain, note=note if _seems_serial(column) else None)
    return _text("no type of number keeps all of its digits")


def _seems_serial(column: Column) -> bool:
    """Whether it is named as dates are, and counts the days to years from 1927 to 2099."""
    days = "try_cast(replace(v, ',', '.') AS double)"
    counts = f"bool_and({sp.is_serial('v')} AND {days} BETWEEN 10000 AND 73050)"
    return bool(re.search(DATE_LIKE_NAME, column.name) and column.aggregate(counts)[0])


def _number(column: Column, kind: pa.DataType, conventions: Conventions, limits: Limits) -> Reading:
    numbers = _Numbers(column, _decimal_mark(column, conventions))
    rules = numbers.rules()
    if types.is_floating(kind):
        if kind == pa.float64() or not numbers.all_survive("float"):
            kind = pa.float64()
            lost = "has more digits than a double keeps"
            rules.append((lambda v: f"NOT {sp.survives(numbers.plain(v), 'double')}", lost))
        return Reading(kind, numbers.plain, _faults(*rules) if rules else None)
    digits, scale = digits_and_scale(kind)
    number = numbers.plain("v")
    before, after = numbers.size("v")
    alone = f"greatest({before}, {digits}) + greatest({after}, {scale}) <= {limits.precision}"
    most_digits, most_places, small, everything = numbers.measure(
        f"max({before})",
        f"max({after})",
        f"bool_and(try_cast({number} AS bigint) IS NOT NULL)",
        "count(v)",
        where=f"{alone} AND NOT {sp.spelled('v', ['not finite'])}",
    )
    wanted = max(digits, most_digits or 0), max(scale, most_places or 0)
    new_digits, new_scale = wanted[0], min(wanted[1], limits.precision - wanted[0])
    if everything < sum(seen.total for seen in column.seen.values()) or new_scale < wanted[1]:
        rules += [
            (lambda v: sp.spelled(v, ["not finite"]), f"cannot be stored in {type_name(kind)}"),
            (
                lambda v: "{} > {digits} OR {} > {scale}".format(
                    *numbers.size(v), digits=new_digits, scale=new_scale
                ),
                f"would need a decimal of more than {limits.precision} digits",
            ),
        ]
    if types.is_integer(kind) and not new_scale and small is not False:
        kind = pa.int64()
    elif types.is_integer(kind) or (new_digits, new_scale) != (digits, scale):
        kind = decimal_for(new_digits, new_scale)
    return Reading(kind, numbers.plain, _faults(*rules) if rules else None)


def _time(
    column: Column, kind: pa.DataType | None, conventions: Conventions, limits: Limits
) -> Reading:
    seen = set(column.seen)
    day_first, month_first = "day first" in seen, "month first" in seen
    rules: list[tuple[Sql, str]] = []

    def moment(v: str) -> str:
        if conventions.date_format is None:
            return sp.moment(v, seen, day_first)
        stated = f"try_strptime({v}, {literal(conventions.date_format)})::timestamp"
        if conventions.date_format in sp.SERIAL_ZEROS:
            stated = sp.serial_moment(v, conventions.date_format)
        iso = sp.moment(v, seen & sp.ISO_TIMES, day_first)
        return f"coalesce({stated}, CASE WHEN {sp.spelled(v, sp.ISO_TIMES)} THEN {iso} END)"

    if conventions.date_format is None:
        either = f"is ambiguous, as the day or the month may come first; {_DATE_HINT}"
        if day_first == month_first and seen & {"day or month first", "day first"}:
            unsure = ["day or month first", *(["day first", "month first"] if day_first else [])]
            rules.append((lambda v: sp.spelled(v, unsure), either))
        if not seen <= sp.DATES:
            rules.append((sp.is_serial, f"is not a date or a time; for {_SERIAL_HINT}"))
            rules.append((lambda v: f"NOT {sp.spelled(v, sp.DATES)}", "is not a date or a time"))
    form = conventions.date_format or ""
    states_zone = "%z" in form.lower()

    def has_zone(v: str) -> str:
        stated = f" OR try_strptime({v}, {literal(form)}) IS NOT NULL" if states_zone else ""
        return sp.spelled(v, ["instant"]) + stated

    zoned = "instant" in seen or states_zone
    if zoned and limits.zones and kind is not None and not getattr(kind, "tz", None):
        rules.append((has_zone, "has a zone, and the column has none"))
    rules.append((lambda v: f"{moment(v)} IS NULL", "is not a date that exists"))
    rules += _format_rules(form, moment)
    if kind is None:
        timed = column.aggregate(f"bool_or(contains(v, ':') OR {moment('v')}::time > '00:00')")[0]
        kind = pa.timestamp("us", "UTC" if zoned else None) if timed else pa.date32()
    elif types.is_date(kind) and column.aggregate(f"bool_or({moment('v')}::time > '00:00')")[0]:
        kind = pa.timestamp("us")
    return Reading(kind, moment, _faults(*rules))


def _format_rules(form: str, moment: Sql) -> Iterator[tuple[Sql, str]]:
    """What `strptime` takes, and gets wrong."""
    if form:
        yield lambda v: f"NOT regexp_matches({v}, '[0-9]')", "is not a date or a time"  # `epoch`
    if "%Y" in form:
        yield (
            lambda v: f"year({moment(v)}) < 1000 AND NOT regexp_matches({v}, '[0-9]{{4}}')",
            "has no year of four digits, as %Y asks; %y reads one of two",
        )
    if "%n" in form:
        yield (
            lambda v: rf"regexp_matches({v}, '[.,]\d{{6}}\d*[1-9]')",
            "has more than 6 digits after the second",
        )
    if "%Z" in form:
        yield (
            lambda v: f"NOT (regexp_matches({v}, '{_SURE_ZONE}') OR {sp.spelled(v, sp.ISO_TIMES)})",
            "has an ambiguous zone; only UTC, GMT and names such as Europe/Lisbon are read",
        )
