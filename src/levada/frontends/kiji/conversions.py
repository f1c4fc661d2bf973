"""From one type to another in a producer's expression. A value that does not fit fails the job."""

from collections.abc import Sequence
from math import inf

from levada.errors import Span, TypeMismatchError
from levada.plan import java
from levada.plan.build import (
    all_of,
    call,
    case,
    cast,
    flag,
    is_null,
    is_null_constant,
    not_null,
    null,
    truncate,
    wrap,
)
from levada.plan.expressions import Expr, Fault
from levada.plan.types import BOOLEAN, FLOAT32, FLOAT64, FLOATS, INT32, INT64, TEXT, DataType

NUMBERS = (INT32, INT64, FLOAT32, FLOAT64)


def fitted(value: Expr, type: DataType, span: Span) -> Expr:
    """What needs no CAST: null, and numbers but for a fraction as an integer."""
    if is_null_constant(value):
        return null(type)
    if value.type.storage == type.storage:
        return cast(value, type)
    if (value.type, type) == (INT64, INT32):
        narrow = wrap(value, INT32)
        return _or_fail(value, case((call("eq", cast(narrow, INT64), value), narrow)), span)
    if (value.type, type) == (FLOAT64, FLOAT32):
        single = java.convert_number(value, type)
        before, after = (call("eq", call("abs", cast(v, FLOAT64)), inf) for v in (value, single))
        return _or_fail(value, case((call("eq", before, after), single)), span)
    if value.type in NUMBERS and (type in FLOATS or (value.type, type) == (INT32, INT64)):
        return java.convert_number(value, type)
    hint = "convert it with CAST" if {value.type, type} <= {*NUMBERS, TEXT} else None
    raise TypeMismatchError(f"this needs {type}, and is given {value.type}", hint=hint)


def converted(value: Expr, type: DataType, span: Span) -> Expr:
    """CAST. A fraction is cut toward zero."""
    if type == TEXT:
        return as_text(value)
    if value.type == TEXT:
        read = java.parse_double(value) if type in FLOATS else call("parse_int64", value)
        value = _or_fail(value, read, span)
    elif value.type in FLOATS and type not in FLOATS:
        value = _or_fail(value, truncate(cast(value, FLOAT64), INT64), span)
    return fitted(value, type, span)


def as_text(value: Expr) -> Expr:
    if value.type == TEXT or is_null_constant(value):
        return value if value.type == TEXT else null(TEXT)
    if value.type in NUMBERS:
        return java.float_text(value) if value.type in FLOATS else call("integer_text", value)
    if value.type == BOOLEAN:
        return case((value, "true"), (call("not", value), "false"))
    raise TypeMismatchError(f"{value.type} cannot be made text")


def alike(values: Sequence[Expr], span: Span) -> list[Expr]:
    """The values in the one type that holds them all."""
    types = [value.type for value in values if not is_null_constant(value)] or [INT32]
    type = types[0]
    if len(set(types)) > 1 and set(types) <= set(NUMBERS):
        type = FLOAT64 if set(types) & set(FLOATS) else INT64
    return [fitted(value, type, span) for value in values]


def _or_fail(source: Expr, result: Expr, span: Span) -> Expr:
    fault = Fault(f"a value does not fit {result.type}", span, fatal=True)
    return flag(result, all_of(is_null(result), not_null(source)), fault, as_text(source))
