"""The values that PostgreSQL would change with no warning, in the types that travel as text."""

import re
from collections.abc import Callable
from typing import Any

import pyarrow as pa

from levada.errors import DataError
from levada.tables.columns import NATIVE, mark
from levada.tables.duck import Connection, literal, quoted
from levada.tables.rejects import excerpt
from levada.tables.targets.base import Plan
from levada.tables.targets.outgoing import beyond_places, columns_of, rows_of

Execute = Callable[..., list[tuple[Any, ...]]]
LONGEST_NAME = 63  # bytes; the server would cut a longer one short
_CUT_TO_BYTES = {"name": LONGEST_NAME, '"char"': 1}
_PAGE = 20_000  # values
_MISREAD = {
    r"time\b": r"\d{4}-\d\d-|\d/\d",  # the date is dropped
    r".*without time zone|ts(multi)?range": r"(?i):[\d.]+ ?([ap]m ?)?([-+]\d|[b-oq-z]|[ap][^m])",
    r"date\[|timestamp\b|(date|ts|tstz)(multi)?range": r"(^|[^-\d.:/])\d\d?[-/.]\d\d?[-/.]\d",
    r"date(\[|(multi)?range)": r"\d:\d",  # the time is dropped
    r"oid\b": "-",
}
"""For the start of a type's name: text that loses its date, time, zone or sign, or is ambiguous."""
_WIDER = {
    r"numeric\(.*\)\[\]|real\[\]": "numeric[]",
    r"character varying\(.*\)\[\]|name\[\]": "text[]",
    r"interval [\w ]+": "interval",
    r"interval [\w ]+\[\]": "interval[]",
}


def changed_when(native: str, value: str, execute: Execute) -> list[str]:
    """Conditions in DuckDB's SQL."""
    if native in _CUT_TO_BYTES:
        return [f"strlen({value}) > {_CUT_TO_BYTES[native]}"]
    patterns = [text for kind, text in _MISREAD.items() if re.match(kind, native)]
    lost = []
    if native.startswith("money"):
        [(places, shown)] = execute("SELECT scale(0::money::numeric), 1000::money::text")
        lost.append(beyond_places(value, places))
        if native == "money" and (thousands := re.search(r"1([.,])000", shown)):
            patterns.append(rf"[{thousands[1]}](\d{{0,2}}(\D|$)|\d{{4}})")  # 1,50 would be 150
    elif re.match(r"numeric\(|time\b|timestamp\b|interval\b", native):
        places = int(stated[1]) if (stated := re.search(r"(\d+)\)", native)) else 6
        lost.append(beyond_places(value, places))
    return lost + [f"regexp_matches({value}, {literal(pattern)})" for pattern in patterns]


def wider_type(field: pa.Field) -> str | None:
    """One that keeps what the column's own type may round or cut."""
    native = mark(field, NATIVE) or ""
    return next((wide for kind, wide in _WIDER.items() if re.fullmatch(kind, native)), None)


def refuse_narrowed(connection: Connection, plan: Plan, execute: Execute) -> None:
    """Only the server can parse these, so it reads each value as both types."""
    for batch in plan.batches:
        for field in columns_of(batch, plan):
            if (wide := wider_type(field)) is None:
                continue
            native = mark(field, NATIVE)
            differs = f"v::{native}::text::{wide} <> v::{wide}"
            values = connection.execute(
                f"SELECT DISTINCT {quoted(field.name)} FROM ({rows_of(batch, plan)})"
            )
            while page := [value for (value,) in values.fetchmany(_PAGE)]:
                for (value,) in execute(
                    f"SELECT v FROM unnest(%s::text[]) v WHERE {differs} LIMIT 1", page
                ):
                    raise DataError(
                        f"{batch.files[0].source}: column `{field.name}`: {excerpt(value)} "
                        f"would be changed in a column of {native}"
                    )
