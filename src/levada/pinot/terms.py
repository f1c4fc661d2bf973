"""A query's expressions in the plan. Unlike at ingestion, every value's kind is known."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from levada.errors import DataError, Span, TypeMismatchError, UnsupportedError
from levada.frontends.pinot.conversions import PRIMITIVES, boxed, constant_of, converted, type_of
from levada.frontends.pinot.functions import invoke, lookup
from levada.frontends.pinot.functions.documents import read_path
from levada.frontends.pinot.functions.objects import cast_target
from levada.frontends.pinot.functions.registry import Function, constant
from levada.frontends.pinot.records import stored
from levada.frontends.pinot.syntax import Apply, Constant, Node
from levada.frontends.pinot.time_formats import time_format
from levada.frontends.pinot.values import ARRAY, NUMBERS, convert, json_text, kind_of
from levada.jvm import decimals
from levada.pinot.scope import Term
from levada.plan import java
from levada.plan.build import (
    FALSE,
    all_of,
    call,
    case,
    compare,
    is_null,
    keep,
    list_of,
    not_null,
    null,
)
from levada.plan.expressions import Expr, Literal
from levada.plan.java.ordering import comparable
from levada.plan.python import row_function
from levada.plan.types import BYTES, FLOAT64

NULL = Term(null(type_of("STRING")), "UNKNOWN")
_COMPARISONS = {
    "equals": "eq",
    "notequals": "ne",
    "lessthan": "lt",
    "lessthanorequal": "le",
    "greaterthan": "gt",
    "greaterthanorequal": "ge",
}
_MIRRORED = {
    "lessthan": "greaterthan",
    "lessthanorequal": "greaterthanorequal",
    "greaterthan": "lessthan",
    "greaterthanorequal": "lessthanorequal",
}
_TESTS = (*_COMPARISONS, "in", "notin", "between", "like", "regexplike")
_WHOLE_ARITHMETIC = {"plus": "add", "minus": "subtract", "times": "multiply", "mod": "remainder"}
_EXACT_ARITHMETIC = {"plus": decimals.add, "minus": decimals.subtract, "times": decimals.multiply}


def literal_term(value: Any) -> Term:
    if value is None:
        return NULL
    kind = common_kind(list(map(kind_of, value))) + ARRAY if type(value) is list else kind_of(value)
    return Term(constant_of(convert(value, kind), kind), kind)


def common_kind(kinds: Sequence[str]) -> str:
    known = set(kinds) - {"UNKNOWN"}
    if known == {"LONG", "FLOAT"}:
        return "DOUBLE"
    if known and known <= set(NUMBERS):
        return max(known, key=NUMBERS.index)
    if len(known) > 1 and known <= {"TIMESTAMP", "INT", "LONG"}:
        return "TIMESTAMP"
    return known.pop() if len(known) == 1 else "STRING"


def in_python(
    name: str,
    function: Callable[..., Any],
    args: Sequence[Term],
    kind: str,
    span: Span,
    sql: Expr | None = None,
) -> Term:
    """`sql` wherever it is sure, and else `function`, whose ValueError fails the query."""
    apply = partial(_on_held, function, [arg.kind for arg in args])
    exprs = [arg.expr for arg in args]
    if all(isinstance(expr, Literal) for expr in exprs):
        try:
            held = apply(*map(constant, exprs))
        except ValueError as error:
            raise DataError(f"{name} failed: {error}", span) from None
        return Term(null(type_of(kind)) if held is None else constant_of(held, kind), kind)
    label = re.sub(r"\W", "_", name)
    exact = row_function(label, apply, exprs, type_of(kind), span, takes_nulls=True, rare=bool(sql))
    if sql:
        exact = call("coalesce", sql, case((all_of(*map(not_null, exprs)), exact)))
    return Term(exact, kind)


def _on_held(function: Callable[..., Any], kinds: Sequence[str], *held: Any) -> Any:
    result = function(*map(boxed, held, kinds))
    return list(map(stored, result)) if isinstance(result, list) else stored(result)


def _convert(kind: str, value: Any) -> Any:
    # A query takes any number for a TIMESTAMP.
    return (
        None
        if value is None
        else convert(float(value) if (kind, type(value)) == ("TIMESTAMP", int) else value, kind)
    )


def coerced(term: Term, kind: str, span: Span) -> Term:
    if term.kind in (kind, "UNKNOWN"):
        return term if term.kind == kind else Term(null(type_of(kind)), kind)
    if term.multi_valued and not kind.endswith(ARRAY):
        raise TypeMismatchError("a multi-value column is where a single value must be", span)
    sql = converted(term.expr, term.kind, kind)
    certain = sql == term.expr or {term.kind, kind} <= set(PRIMITIVES)
    if sql and certain and constant(term.expr) is None:
        return Term(sql, kind)
    return in_python(f"converting to {kind}", partial(_convert, kind), [term], kind, span, sql)


def sortable(term: Term, span: Span) -> Expr:
    """Something that sorts as the value does."""
    return comparable(_equatable(term, span))


def _equatable(term: Term, span: Span) -> Expr:
    if term.multi_valued:
        raise TypeMismatchError("a multi-value column cannot be ordered", span)
    if term.kind != "BIG_DECIMAL":
        return term.expr
    return row_function("decimal_order", _decimal_order, [term.expr], BYTES, span)


def _decimal_order(text: str) -> bytes:
    return decimals.sort_key(decimals.parse(text))


def condition(term: Term, span: Span) -> Expr:
    if term.kind not in ("BOOLEAN", "INT", "UNKNOWN"):
        raise TypeMismatchError(f"a condition must be BOOLEAN, and this is {term.kind}", span)
    return coerced(term, "BOOLEAN", span).expr


def applied(node: Apply, args: list[Term], multistage: bool) -> Term:
    name, span = node.function, node.span
    if name in _TESTS and args and args[0].multi_valued:
        return _on_elements(node, args, multistage)
    if (
        name in _COMPARISONS
        and len(args) == 2
        and args[1].multi_valued
        and not args[0].expr.columns
    ):
        return _on_elements(node._replace(name=_MIRRORED.get(name, name)), args[::-1], multistage)
    match name, args:
        case ("and" | "or", [_, _, *_]) | ("not", [_]):
            return Term(call(name, *(condition(arg, span) for arg in args)), "BOOLEAN")
        case "isnull" | "isnotnull", [value]:
            missing = value.marked or is_null(value.expr)
            return Term(missing if name == "isnull" else call("not", missing), "BOOLEAN")
        case "isdistinctfrom" | "isnotdistinctfrom", [_, _]:
            same = call("not_distinct", *_comparable([with_nulls(arg) for arg in args], span))
            return Term(same if name == "isnotdistinctfrom" else call("not", same), "BOOLEAN")
        case _, [_, _] if name in _COMPARISONS:
            sides = _ordered(args, span) if name in _MIRRORED else _comparable(args, span)
            return Term(call(_COMPARISONS[name], *sides), "BOOLEAN")
        case "in" | "notin", [_, _, *_]:
            found = call("in", *_comparable(args, span))
            return Term(found if name == "in" else call("not", found), "BOOLEAN")
        case "between", [_, _, _]:
            value, low, high = _ordered(args, span)  # type: ignore[assignment]
            return Term(all_of(call("ge", value, low), call("le", value, high)), "BOOLEAN")  # type: ignore[arg-type]
        case "coalesce", [_, *_]:
            kind = common_kind([arg.kind for arg in args])
            values = [coerced(with_nulls(arg), kind, span).expr for arg in args]
            return Term(call("coalesce", *values), kind)
        case "nullif", [value, _]:
            equal = call("eq", *_comparable(args, span))
            return Term(case((call("not", call("coalesce", equal, FALSE)), value.expr)), value.kind)
        case "case", [*branches, otherwise] if branches and not len(branches) % 2:
            kind = common_kind([arg.kind for arg in (*branches[1::2], otherwise)])
            tests = (condition(arg, span) for arg in branches[::2])
            picks = (coerced(arg, kind, span).expr for arg in branches[1::2])
            last = coerced(otherwise, kind, span).expr
            return Term(case(*zip(tests, picks, strict=True), otherwise=last), kind)
        case "arrayvalueconstructor", [_, *_]:
            kind = common_kind([arg.kind for arg in args])
            return Term(
                list_of(type_of(kind), (coerced(a, kind, span).expr for a in args)), kind + ARRAY
            )
        case "||", _ if multistage:
            return applied(node._replace(name="concat"), args, multistage)
        case "minusprefix", [value] if multistage:
            return applied(node._replace(name="times"), [value, literal_term(-1)], multistage)
        case "arraylength" | "cardinality", [value] if value.multi_valued:
            return Term(call("size", value.expr), "INT")
        case "arraymin" | "arraymax", [value] if value.multi_valued:
            return Term(call(f"list_{name[-3:]}", value.expr), value.kind.removesuffix(ARRAY))
        case "arraysum" | "arrayaverage", [value] if value.multi_valued:
            total = call("list_sum", coerced(value, "DOUBLE_ARRAY", span).expr)
            size = java.convert_number(call("size", value.expr), FLOAT64)
            return Term(total if name == "arraysum" else call("divide", total, size), "DOUBLE")
        case "valuein", [value, _, *_] if value.multi_valued:
            kind = value.kind.removesuffix(ARRAY)
            wanted = [coerced(arg, kind, span).expr for arg in args[1:]]
            return Term(keep(value.expr, lambda item: call("in", item, *wanted)), value.kind)
        case "jsonextractscalar", [_, _, _] | [_, _, _, _]:
            kind = named_kind(node.args[2], ARRAY)
            return in_python(node.name, partial(_extract_scalar, kind), args, kind, span)
        case "datetimeconvert", [value, given, *_] if value.kind == "TIMESTAMP":
            if "EPOCH" in str(constant(given.expr)).upper():
                args = [coerced(value, "LONG", span), *args[1:]]
        case "add" | "mult" | "least" | "greatest", [first, second, _, *_]:
            return applied(
                node, [applied(node, [first, second], multistage), *args[2:]], multistage
            )
    return _arithmetic(node, args, multistage) or _function(node, args)


def with_nulls(term: Term) -> Term:
    if term.marked in (None, FALSE):
        return term
    return Term(case((call("not", term.marked or FALSE), term.expr)), term.kind)


def _on_elements(node: Apply, args: list[Term], multistage: bool) -> Term:
    """Any element may match, but `<>` and NOT IN must hold for all."""
    name, values = node.function, args[0]
    positive = node._replace(name={"notequals": "equals", "notin": "in"}.get(name, name))

    def matches(item: Expr) -> Expr:
        element = Term(item, values.kind.removesuffix(ARRAY))
        return applied(positive, [element, *args[1:]], multistage).expr

    count = call("size", keep(values.expr, matches))
    return Term(compare("eq" if name in ("notequals", "notin") else "gt", count, 0), "BOOLEAN")


def _comparable(args: Sequence[Term], span: Span) -> list[Expr]:
    """A constant takes the kind of the column that it is compared with."""
    fixed = [arg.kind for arg in args if not isinstance(arg.expr, Literal)]
    kinds = [arg.kind for arg in args]
    if fixed and common_kind(fixed) in ("INT", "LONG"):
        texts = (constant(arg.expr) for arg in args if arg.kind == "STRING")
        fraction = "DOUBLE" in kinds or any(not re.fullmatch(r"[+-]?\d+", t or "") for t in texts)
        kinds = ["DOUBLE" if fraction else "LONG"]
        numbers = (constant(arg.expr) for arg in args if arg.kind in ("LONG", "DOUBLE"))
        if fraction and any(2**53 <= abs(number or 0) <= 2**63 for number in numbers):
            kinds = ["BIG_DECIMAL"]  # as doubles, such a number would equal its neighbours
    elif fixed:
        kinds = fixed
    if "STRING" in kinds and set(kinds) & set(NUMBERS):
        kinds = ["DOUBLE"]
    return [_equatable(coerced(arg, common_kind(kinds), span), span) for arg in args]


def _ordered(args: Sequence[Term], span: Span) -> list[Expr]:
    """Java's order of text is the engine's, as long as the bounds have no late characters."""
    sides = _comparable(args, span)
    bounds = map(constant, sides[1:])
    is_plain = all(isinstance(each, str) and max(each, default="") < "\ue000" for each in bounds)
    return sides if is_plain else list(map(comparable, sides))


def _arithmetic(node: Apply, args: list[Term], multistage: bool) -> Term | None:
    """Where a query keeps a kind that ingestion would make DOUBLE."""
    name, kind = node.function, common_kind([arg.kind for arg in args])
    if name in ("least", "greatest") and len(args) == 2 and _is_picked(args, kind):
        left, right = (coerced(arg, kind, node.span) for arg in args)
        first = call("le" if name == "least" else "ge", *_ordered([left, right], node.span))
        return Term(case((first, left.expr), (call("not", first), right.expr)), kind)
    if len(args) != 2 or kind not in ("INT", "LONG", "BIG_DECIMAL"):
        return None
    left, right = (coerced(arg, kind, node.span) for arg in args)
    if kind == "BIG_DECIMAL":
        if name not in _EXACT_ARITHMETIC:
            return None
        exact = partial(_unless_null, _EXACT_ARITHMETIC[name])
        return in_python(name, exact, [left, right], kind, node.span)
    if multistage and name in _WHOLE_ARITHMETIC:
        return Term(call(_WHOLE_ARITHMETIC[name], left.expr, right.expr), kind)
    return None


def _is_picked(args: list[Term], kind: str) -> bool:
    """Whether LEAST and GREATEST give one of these as it is, and not as a DOUBLE."""
    if kind == "STRING":
        return all(arg.kind == kind for arg in args)
    return kind in ("INT", "LONG", "BIG_DECIMAL", "TIMESTAMP")


def _unless_null(function: Callable[..., Any], *args: Any) -> Any:
    return None if None in args else function(*args)


def named_kind(node: Node, suffix: str = "") -> str:
    name = str(node.value).upper() if isinstance(node, Constant) else ""
    try:
        return cast_target(name.removesuffix(suffix)) + suffix * name.endswith(suffix)
    except ValueError as error:
        raise TypeMismatchError(str(error), node.span) from None


def _extract_scalar(kind: str, document: Any, path: str, _: str, *default: Any) -> Any:
    try:
        found = read_path(document, path)
    except ValueError:
        if not default:
            raise
        found = None
    if found is None and kind.endswith(ARRAY):
        return []
    if found is None and not default:
        raise ValueError(f"there is no `{path}` in a record, and no default is given")
    if kind.endswith(ARRAY) and isinstance(found, list) and None in found:
        if not default:
            raise ValueError(f"`{path}` holds a null in a record, and no default is given")
        found = [default[0] if item is None else item for item in found]
    if kind == "STRING" and isinstance(found, list | dict):
        return json_text(found)
    return _convert(kind, default[0] if found is None else found)


def _function(node: Apply, args: list[Term]) -> Term:
    function, span = lookup(node._replace(args=(node,) * len(args))), node.span
    kind, sql = _result_kind(node, function), None
    if node.function == "cast":
        if args[0].kind not in ("STRING", "JSON"):
            return coerced(args[0], kind, span)
        sql = converted(args[0].expr, "STRING", kind)
    elif "ANY" not in function.parameters:
        args = [
            coerced(arg, each, span) for arg, each in zip(args, function.parameters, strict=True)
        ]
        sql = function.in_sql([arg.expr for arg in args])
    return in_python(node.name, partial(_invoke, function, kind), args, kind, span, sql)


def _invoke(function: Function, kind: str, *args: Any) -> Any:
    result = invoke(function, args)
    return _convert(kind, result) if function.result == "ANY" else result


def _result_kind(node: Apply, function: Function) -> str:
    if function.result != "ANY":
        return function.result
    if node.function == "cast":
        return named_kind(node.args[1])
    if node.function == "datetimeconvert" and isinstance(output := node.args[2], Constant):
        try:
            return "LONG" if time_format(str(output.value)).style == "EPOCH" else "STRING"
        except ValueError as error:
            raise TypeMismatchError(str(error), output.span) from None
    hint = "use jsonExtractScalar, which names the type"
    raise UnsupportedError(f"a query cannot know what type `{node.name}` gives", node.span, hint)
