"""Drop the parts of expressions that undo each other or cannot matter.

    field(struct(a, b), 1)   =>   b
    decode(encode(a))        =>   a

Front ends convert and guard freely because of this, and `Reduce` over `Reduce` becomes one.
"""

from collections.abc import Sequence
from dataclasses import replace

from levada.plan.build import (
    FALSE,
    TRUE,
    all_of,
    any_of,
    call,
    cast,
    is_null,
    is_null_constant,
    null,
)
from levada.plan.expressions import (
    Aggregation,
    Call,
    Column,
    Expr,
    Flag,
    Literal,
    Reduce,
    substitute,
)
from levada.plan.relations import Filter, Plan, Project, Relation, rebuild
from levada.plan.types import BOOLEAN, INT32, INT64, fields_of

_SIMPLE = "_is_simple"
# Functions of one argument that are null exactly when it is, and never give two values one result.
_ONE_TO_ONE = ("encode", "integer_text")
# Of those that give null for a null first argument, the ones that conversions are made of.
_STRICT = frozenset(
    ("eq", "ne", "lt", "le", "gt", "ge", "not", "abs", "truncate", "decode", "integer_text")
) | {"regexp_remove", "regexp_search", "parse_int64", "parse_plain_float64", "read_float64"}


def simplify(plan: Plan) -> Plan:
    done: dict[Expr, Expr] = {}

    def visit(node: Relation, inputs: Sequence[Relation]) -> Relation:
        expressions = node.expressions
        if isinstance(node, Filter) and isinstance(inputs[0], Project):
            constants = {
                name: value for name, value in inputs[0].items if isinstance(value, Literal)
            }
            expressions = (substitute(node.condition, constants),)
        node = node.rebuilt(inputs, [_simplified(each, done) for each in expressions])
        return inputs[0] if isinstance(node, Filter) and node.condition == TRUE else node

    return rebuild(plan, visit)


def _simplified(expr: Expr, done: dict[Expr, Expr]) -> Expr:
    """As by `rewriter`, but what is simple already is marked so, as plans come by many times."""
    if not (children := expr.children) or _SIMPLE in vars(expr):
        return expr
    if (result := done.get(expr)) is None:
        parts = [_simplified(child, done) for child in children]
        result = done[expr] = simplify_call(expr.with_children(parts))
    if result is not expr and result != expr:
        return result
    vars(expr)[_SIMPLE] = True
    return expr


def simplify_call(expr: Expr) -> Expr:
    """One step, for an expression whose parts are already simple."""
    if not expr.children:
        return expr
    match expr:
        case Call("field", (Call("struct", values), Literal(index))):
            return values[index]  # type: ignore[no-any-return]
        case Call("field", (Call("case", (guard, Call("struct") as row, Literal(None))), index)):
            inner = simplify_call(Call("field", (row, index), expr.type))
            return simplify_call(Call("case", (guard, inner, null(expr.type)), expr.type))
        case Call("element", (Call("list", values), Literal(int(index)))):
            return values[index] if 0 <= index < len(values) else null(expr.type)
        case Call("element", (Call("coalesce", (values, Call("list", (Literal(None),)))), index)):
            return call("element", values, index)
        case Call("field" | "element" | "cast" | "encode", (Literal(None), *_)):
            return null(expr.type)
        case Call(function, (Literal(None), *_)) if function in _STRICT and not expr.has_effects:
            return null(expr.type)
        case Call("coalesce", values) if any(map(is_null_constant, values)):
            first, *others = [each for each in values if not is_null_constant(each)] or values[:1]
            return Call("coalesce", (first, *others), expr.type) if others else first
        case Call("cast", (Call("cast", (value,)),)) if value.type == expr.type:
            return value
        case Call("decode", (Call("encode", (text,)),)):
            return text
        case Call("is_utf8", (Call("encode"),)):
            return TRUE
        case Call("parse_int64", (Call("integer_text", (number,)),)):
            return cast(number, INT64)
        case Call("truncate", (Call("cast", (number,)),)) if number.type == INT32:
            return cast(number, expr.type) if expr.type in (INT32, INT64) else expr
        case Call("add" | "subtract", (number, Literal(0))) if expr.type in (INT32, INT64):
            return number
        case Call("eq", (Literal(str() | int() as this), Literal(str() | int() as that))):
            return TRUE if this == that else FALSE
        case Call("eq" | "ne" as operator, (Call(one, (left,)), Call(other, (right,)))):
            if one == other and one in _ONE_TO_ONE and left.type == right.type:
                return simplify_call(call(operator, left, right))
        case Call("is_null", (value,)):
            return _is_null(value) or expr
        case Call("not", (Call("not", (value,)),)):
            return value
        case Call("not", (Literal(bool(truth)),)):
            return FALSE if truth else TRUE
        case Call("and" | "or" as operator, operands):
            return _junction(operator, operands)
        case Call("case", args):
            return _case(expr, args)
        case Flag(value, Literal(False | None)):
            return value
        case Aggregation("count", value, distinct=False) if not value.has_effects:
            return replace(expr, value=_null_where(value))
        case Flag(value, Call("ne", (left, right))) if left == right:
            return value
        case Reduce():
            return _reduce(expr)
    return expr


def _is_null(value: Expr) -> Expr | None:
    match value:
        case Literal(constant):
            return TRUE if constant is None else FALSE
        case Call("struct" | "list") if not value.has_effects:
            return FALSE
        case Call(function, (inner,)) if function in ("cast", "decode", *_ONE_TO_ONE):
            return simplify_call(is_null(inner))
        case Call("case", (Call("not", (Call("is_null") as test,)), Call("struct"), Literal(None))):
            return None if value.has_effects else test
    return None


def _null_where(value: Expr) -> Expr:
    """The simplest expression that is null exactly where this one is."""
    match value:
        case Call(
            "case", (Call("not", (Call("is_null", (tested,)),)), Literal(True), Literal(None))
        ):
            return _null_where(tested)
    match _is_null(value):
        case Literal(False):
            return TRUE
        case Call("is_null", (tested,)):
            return tested
    return value


def _junction(operator: str, operands: Sequence[Expr]) -> Expr:
    decisive = FALSE if operator == "and" else TRUE
    if decisive in operands and not any(operand.has_effects for operand in operands):
        return decisive
    if operator == "or":
        return any_of(*operands)
    tests = [each for each in operands if isinstance(each, Call) and each.function == "is_null"]
    return FALSE if any(call("not", test) in operands for test in tests) else all_of(*operands)


def _case(expr: Expr, args: Sequence[Expr]) -> Expr:
    kept: list[Expr] = []
    otherwise = args[-1]
    for condition, value in zip(args[:-1:2], args[1::2], strict=True):
        if condition == TRUE:
            otherwise = value
            break
        if condition not in (FALSE, null(BOOLEAN), *kept[::2]):
            kept += [condition, value]
    match kept, otherwise:
        case [], _:
            return otherwise
        case [condition, Literal(None)], Literal(None) if not condition.has_effects:
            return otherwise
        case [Call("not", (Call("is_null", (guard,)),)), value], Literal(None):
            if _is_null(value) == is_null(guard) or value == guard:
                return value
    is_same = len(kept) + 1 == len(args)
    return expr if is_same else Call("case", (*kept, otherwise), expr.type)


def _reduce(outer: Reduce) -> Expr:
    if outer.aggregation == Aggregation("collect", outer.item, outer.source.type, TRUE):
        return outer.source
    inner = outer.source
    if isinstance(inner, Reduce) and (both := compose(inner.aggregation, outer)):
        return _reduce(Reduce(inner.source, inner.item, both))
    return outer


def compose(first: Aggregation, then: Reduce) -> Aggregation | None:
    """One aggregation that does `first`, which collects a list, and `then` over that list."""
    second = then.aggregation
    if first.function != "collect":
        return None
    collects = second.function == "collect"
    cuts_only = collects and second.where == TRUE and not (second.distinct or second.order)
    if first.limit is not None and not (cuts_only and not second.value.has_effects):
        return None
    if first.distinct and (collects or not _keeps_apart(second.value, then.item)):
        return None
    # A flag in a value that is then cut or dropped would be tested on rows that it never saw.
    if first.value.has_effects and (second.where != TRUE or second.limit is not None):
        return None
    # Made distinct before it is simplified, as a plain count forgets all of a value but its nulls.
    both = replace(second, distinct=first.distinct or second.distinct)
    inlined = _simplified(substitute(both, {then.item: first.value}), {})
    assert isinstance(inlined, Aggregation)
    limits = [limit for limit in (first.limit, second.limit) if limit is not None]
    return replace(
        inlined,
        where=all_of(first.where, inlined.where),
        order=(inlined.order or first.order) if collects and not second.distinct else (),
        limit=min(limits, default=None),
    )


def _keeps_apart(value: Expr, item: Column) -> bool:
    """Whether distinct items give distinct values."""
    match value:
        case Call("field", (record, _)):
            return len(fields_of(record.type)) == 1 and _keeps_apart(record, item)
    return value == item
