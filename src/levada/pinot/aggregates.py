"""Pinot's aggregation functions."""

import math
import re
import statistics
from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import Any

from levada.errors import Span, TypeMismatchError, UnsupportedError
from levada.frontends.pinot.conversions import constant_of
from levada.frontends.pinot.functions.registry import constant
from levada.frontends.pinot.syntax import Apply, Node
from levada.frontends.pinot.values import ARRAY, convert
from levada.pinot.scope import Term
from levada.pinot.terms import coerced, in_python, named_kind
from levada.plan import java
from levada.plan.build import (
    TRUE,
    aggregate,
    all_of,
    call,
    case,
    cast,
    compare,
    field,
    not_null,
    struct,
)
from levada.plan.expressions import Aggregation, Expr
from levada.plan.java.ordering import comparable, original
from levada.plan.types import FLOAT64, INT32, INT64

_SIMPLE = ("count", "sum", "min", "max", "avg", "minmaxrange")
_DISTINCT = ("distinctcount", "distinctcountbitmap", "distinctsum", "distinctavg")
_SPREADS: dict[str, Callable[[list[float]], float]] = {
    "varpop": statistics.pvariance,
    "varsamp": statistics.variance,
    "stddevpop": statistics.pstdev,
    "stddevsamp": statistics.stdev,
}
_OTHERS = ("mode", "percentile", "booland", "boolor", "firstwithtime", "lastwithtime", "arrayagg")
AGGREGATES = (*_SIMPLE, *_DISTINCT, *_SPREADS, *_OTHERS)
_NAME = re.compile(rf"({'|'.join(AGGREGATES)})(\d*)(mv)?")
_ESTIMATES = re.compile("distinctcount.+|percentile.+|histogram|frequent.+|fasthll")
# What FIRSTWITHTIME and LASTWITHTIME give for no rows, in each type that they take.
_UNTIMED = {
    "BOOLEAN": False,
    "INT": -(2**31),
    "LONG": -(2**63),
    "FLOAT": math.nan,
    "DOUBLE": math.nan,
    "STRING": "",
}
Compute = Callable[[Aggregation], Expr]


def is_aggregate(node: Node) -> bool:
    if not isinstance(node, Apply):
        return False
    name = node.function
    return name == "filter" or bool(_NAME.fullmatch(name) or _ESTIMATES.fullmatch(name))


def aggregated(
    node: Apply,
    args: list[Term],
    where: Expr,
    compute: Compute,
    place: Expr,
    *,
    nulls: bool,
    multistage: bool,
) -> Term:
    """`compute` gives the column of one of the plan's aggregations, and `place` numbers rows."""
    if not (found := _NAME.fullmatch(node.function)):
        hint = "Levada has no sketches; DISTINCTCOUNT and PERCENTILE are exact"
        raise UnsupportedError(f"Levada does not have `{node.name}`", node.span, hint)
    name, span = found[1], node.span
    if found[2]:
        args = [*args, Term(call("abs", float(found[2])), "DOUBLE")]
    wanted = {"percentile": (2,), "firstwithtime": (3,), "lastwithtime": (3,), "arrayagg": (2, 3)}
    if len(args) not in wanted.get(name, (1,)):
        raise TypeMismatchError(f"`{node.name}` does not take {len(args)} arguments", span)
    if name in ("percentile", "arrayagg") and (args[-1].expr.columns or args[-1].kind == "UNKNOWN"):
        raise TypeMismatchError(f"the last argument of `{node.name}` must be a constant", span)
    value = args[0]
    if found[3] and not value.multi_valued:
        raise TypeMismatchError(f"`{node.name}` takes a multi-value column", span)
    listed = bool(found[3]) or (value.multi_valued and name != "count")
    kind = value.kind.removesuffix(ARRAY)

    def over(function: str, values: Expr) -> Expr:
        return compute(aggregate(function, values, where=all_of(where, not_null(values))))

    def gathered(values: Expr) -> Expr:
        return call("flatten", over("collect", values)) if listed else over("collect", values)

    def count(values: Expr, distinct: bool = False) -> Expr:
        if listed and distinct:
            return cast(call("size", call("list_distinct", gathered(values))), INT64)
        if listed:
            return call("coalesce", over("sum", call("size", values)), over("count", values))
        return compute(aggregate("count", values, where=where, distinct=distinct))

    if name == "count":
        return Term(count(value.expr), "LONG")
    if name in ("distinctcount", "distinctcountbitmap"):
        number = count(value.expr, distinct=True)
        return (
            Term(number, "LONG") if multistage else Term(java.convert_number(number, INT32), "INT")
        )
    if name in ("booland", "boolor"):
        truth = over("min" if name == "booland" else "max", coerced(value, "BOOLEAN", span).expr)
        return Term(_or_else(truth, name == "booland", nulls), "BOOLEAN")
    if name == "arrayagg":
        kind = named_kind(node.args[1])
        items = gathered(_read_as(value, kind, span))
        distinct = len(args) == 3 and convert(constant(args[2].expr), "BOOLEAN")
        return Term(call("list_distinct", items) if distinct else items, kind + ARRAY)
    if name in ("firstwithtime", "lastwithtime"):
        if (kind := named_kind(node.args[2])) not in _UNTIMED or listed:
            hint = f"it takes one value of {', '.join(_UNTIMED)}"
            raise TypeMismatchError(f"`{node.name}` cannot give this type", span, hint)
        time, each = coerced(args[1], "LONG", span).expr, _read_as(value, kind, span)
        # Of rows at one time, both take the last.
        end, rank = ("max", place) if name == "lastwithtime" else ("min", call("negate", place))
        timed = struct([("time", time), ("rank", rank), ("value", each)])
        known = all_of(where, not_null(time), not_null(each))
        picked = field(compute(aggregate(end, timed, where=known)), "value")
        return Term(call("coalesce", picked, constant_of(_UNTIMED[kind], kind)), kind)
    if (
        name in ("min", "max")
        and not listed
        and (kind == "STRING" or (multistage and kind != "BIG_DECIMAL"))
    ):
        return Term(original(over(name, comparable(value.expr))), kind)
    if name == "sum" and multistage and value.kind in ("INT", "LONG"):
        return Term(over("sum", value.expr), "LONG")
    numbers = coerced(value, "DOUBLE" + ARRAY * listed, span).expr

    def reduced(function: str, empty: float) -> Expr:
        each = call(f"list_{function}", numbers) if listed else numbers
        return _or_else(over(function, each), empty, nulls)

    if name in ("sum", "min", "max"):
        return Term(reduced(name, {"sum": 0.0, "min": math.inf, "max": -math.inf}[name]), "DOUBLE")
    if name == "minmaxrange":
        return Term(call("subtract", reduced("max", -math.inf), reduced("min", math.inf)), "DOUBLE")
    if name == "avg":
        size = count(numbers)
        mean = case(
            (compare("gt", size, 0), call("divide", reduced("sum", 0.0), cast(size, FLOAT64)))
        )
        return Term(_or_else(mean, -math.inf, nulls), "DOUBLE")
    every = Term(gathered(numbers), "DOUBLE_ARRAY")
    result = in_python(node.name, partial(_summary, name), [every, *args[1:]], "DOUBLE", span)
    empty = {"distinctsum": 0.0, "distinctavg": math.nan}.get(name, -math.inf)
    return Term(_or_else(result.expr, empty, nulls), "DOUBLE")


def _read_as(value: Term, kind: str, span: Span) -> Expr:
    """As a segment holds it, where a TIMESTAMP and a BOOLEAN are numbers."""
    suffix = ARRAY * value.multi_valued
    if kind == "STRING" and value.kind.removesuffix(ARRAY) in ("TIMESTAMP", "BOOLEAN"):
        value = coerced(value, "LONG" + suffix, span)
    return coerced(value, kind + suffix, span).expr


def count_rows(where: Expr, compute: Compute) -> Term:
    return Term(compute(aggregate("count", TRUE, where=where)), "LONG")


def _or_else(value: Expr, empty: float, nulls: bool) -> Expr:
    return value if nulls else call("coalesce", value, empty)


def _summary(name: str, numbers: list[float], rank: Any = None) -> float | None:
    if len(numbers) <= name.endswith("samp"):
        return None
    if name == "percentile":
        if not 0 <= float(rank) <= 100:
            raise ValueError("a percentile is from 0 to 100")
        return sorted(numbers)[min(int(len(numbers) * float(rank) / 100), len(numbers) - 1)]
    if name == "mode":
        return min(Counter(numbers).items(), key=lambda pair: (-pair[1], pair[0]))[0]
    if name in _SPREADS:
        return _SPREADS[name](numbers) if all(map(math.isfinite, numbers)) else math.nan
    different = set(numbers)
    return sum(different) / (len(different) if name == "distinctavg" else 1)
