"""Java expressions, compiled to SQL: arithmetic, logic, `Math`, and the common methods of text."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from levada.errors import LevadaError, TypeMismatchError, UnsupportedError
from levada.frontends.pipes.fields import Entry, Fields, Selector
from levada.frontends.pipes.java_syntax import PRIMITIVES, Term, parse
from levada.frontends.pipes.kinds import Kind, kind_of
from levada.frontends.pipes.operations.base import BaseFilter, BaseFunction, Operation, Results
from levada.frontends.pipes.step import Step
from levada.frontends.pipes.stream import Field, select
from levada.frontends.pipes.values import NUMBERS, text
from levada.plan import java
from levada.plan.build import (
    FALSE,
    TRUE,
    all_of,
    any_of,
    call,
    case,
    compare,
    is_null,
    literal,
    not_null,
    null,
)
from levada.plan.expressions import Expr, Literal
from levada.plan.functions import MATHS
from levada.plan.java import maths
from levada.plan.types import BOOLEAN, FLOAT32, FLOAT64, FLOATS, INT32, INT64, TEXT, DataType

_WIDENING = (INT32, INT64, FLOAT32, FLOAT64)
_NULL = null(TEXT)
_CONSTANTS: dict[str, Expr] = {"true": TRUE, "false": FALSE, "null": _NULL}
_ARITHMETIC = {"+": "add", "-": "subtract", "*": "multiply", "/": "divide", "%": "remainder"}
_COMPARISONS = {"==": "eq", "<": "lt", "<=": "le", ">": "gt", ">=": "ge"}
_OF_DOUBLES: dict[tuple[str, int], Callable[..., Expr]] = {
    **{(f"{name}()", 1): partial(call, f"math_{name}") for name in MATHS if name != "ln"},
    ("log()", 1): partial(call, "math_ln"),
    ("cbrt()", 1): maths.cube_root,
    ("pow()", 2): maths.power,
    ("atan2()", 2): partial(call, "math_atan2"),
}
_OF_NUMBERS: dict[tuple[str, int], Callable[..., Expr]] = {
    ("abs()", 1): partial(call, "abs"),
    ("min()", 2): maths.minimum,
    ("max()", 2): maths.maximum,
}
_OF_TEXT: dict[tuple[str, int], Callable[..., Expr]] = {
    ("length()", 1): java.length,
    ("trim()", 1): java.trim,
    ("toLowerCase()", 1): java.lower,
    ("toUpperCase()", 1): java.upper,
    ("isEmpty()", 1): lambda value: compare("eq", value, ""),
    ("contains()", 2): partial(call, "contains"),
    ("startsWith()", 2): partial(call, "starts_with"),
    ("endsWith()", 2): partial(call, "ends_with"),
}


class _Expression(Operation):
    """`types` is one for all of the fields that it reads, or a mapping by their names."""

    def __init__(self, declared: Selector, expression: str, types: Any, width: int | None) -> None:
        super().__init__(declared, width)
        self._term = parse(expression, self.span)
        self._kinds: dict[str | None, Kind] = {}
        if types is not None:
            named = types if isinstance(types, dict) else {None: types}
            self._kinds = {name: kind_of(each) for name, each in named.items()}

    def _compiled(self, step: Step) -> "tuple[_Compiler, Expr]":
        for name in filter(None, self._kinds):  # a misspelt one would leave its field untyped
            _argument(step, name)
        compiler = _Compiler(step, self._kinds)
        return compiler, compiler.value(self._term)


class ExpressionFunction(_Expression, BaseFunction):
    def __init__(self, field: Selector, expression: str, types: Any = None) -> None:
        super().__init__(field, expression, types, 1)

    def results(self, step: Step, declared: Sequence[Entry]) -> Results:
        return [self._compiled(step)[1]]


class ExpressionFilter(_Expression, BaseFilter):
    """Removes the rows for which it is true."""

    def __init__(self, expression: str, types: Any = None) -> None:
        super().__init__(Fields.NONE, expression, types, None)

    def removes(self, step: Step) -> Expr:
        compiler, value = self._compiled(step)
        return compiler.truth(value)


class _Compiler:
    def __init__(self, step: Step, kinds: dict[str | None, Kind]) -> None:
        self._step, self._kinds = step, kinds

    def value(self, term: Term) -> Expr:
        match term:
            case Term("number", digits):
                return self._number(digits)
            case Term("text", content):
                return literal(content)
            case Term("name", name):
                return _CONSTANTS.get(name) or self._field(name)
            case Term("cast", name, (operand,)):
                (number,) = self._numbers(self.value(operand))
                return java.convert_number(number, _WIDENING[PRIMITIVES.index(name)])
            case Term("member", name, (Term("name", "Math"), *operands)):
                return self._maths(name, list(map(self.value, operands)))
            case Term("member", name, operands):
                return self._method(name, *map(self.value, operands))
            case Term(_, "?", (condition, chosen, other)):
                return self._choice(self.truth(self.value(condition)), chosen, other)
            case Term(_, "&&" | "||" as sign, (left, right)):
                first = self.truth(self.value(left))
                goes_on = first if sign == "&&" else call("not", first)
                second = self._where(goes_on, lambda: self.truth(self.value(right)))
                return (all_of if sign == "&&" else any_of)(first, second)
        return self._operator(term.text, *map(self.value, term.operands))

    def truth(self, value: Expr) -> Expr:
        if value.type != BOOLEAN:
            raise self._mismatch(f"a condition cannot be {value.type}")
        return call("coalesce", self._present(value), FALSE)

    def _where(self, condition: Expr, compile: Callable[[], Expr]) -> Expr:
        """A part that Java evaluates only in some rows, so that only those can fail."""
        before = self._step.reached
        self._step.reached = all_of(before, condition)
        value = compile()
        self._step.reached = before
        return value

    def _number(self, digits: str) -> Expr:
        suffix, bare = digits[-1].lower(), digits.rstrip("lLfFdD")
        if suffix in "fd" or not bare.isdecimal():
            return java.parse_float(bare) if suffix == "f" else literal(float(bare))
        if int(bare) >= 2 ** (63 if suffix == "l" else 31):
            raise self._mismatch(f"the number {digits} is too large")
        return Literal(int(bare), INT64 if suffix == "l" else INT32)

    def _field(self, name: str) -> Expr:
        step = self._step
        field = _argument(step, name)
        if not (kind := self._kinds.get(name) or self._kinds.get(None)):
            return field.value
        reached, step.reached = step.reached, TRUE  # arguments are coerced before it is evaluated
        value = step.coerce(field, kind)
        step.reached = reached
        return value

    def _present(self, value: Expr) -> Expr:
        if not isinstance(value, Literal) or value.value is None:
            self._step.fail(is_null(value), "an expression uses a null")
        return value

    def _numbers(self, *values: Expr, least: DataType = INT32) -> list[Expr]:
        """Unboxed, and promoted to one type."""
        for value in values:
            if value.type not in NUMBERS:
                raise self._mismatch(f"an expression uses {value.type} as a number", _TYPING)
        types = [least, *(value.type for value in values if value.type in _WIDENING)]
        widest = max(types, key=_WIDENING.index)
        return [java.convert_number(self._present(value), widest) for value in values]

    def _choice(self, condition: Expr, chosen: Term, other: Term) -> Expr:
        first = self._where(condition, lambda: self.value(chosen))
        second = self._where(call("not", condition), lambda: self.value(other))
        if _NULL in (first, second):
            type = second.type if first == _NULL else first.type
            first, second = (null(type) if each == _NULL else each for each in (first, second))
        elif first.type != second.type:
            pair = first, second
            first = self._where(condition, lambda: self._numbers(pair[0], _one(pair[1].type))[0])
            rest = call("not", condition)
            second = self._where(rest, lambda: self._numbers(pair[1], _one(pair[0].type))[0])
        return case((condition, first), otherwise=second)

    def _operator(self, sign: str, *operands: Expr) -> Expr:
        if sign == "!":
            return call("not", self.truth(*operands))
        if len(operands) == 1:
            (number,) = self._numbers(*operands)
            return call("negate", number) if sign == "-" else number
        if sign == "!=":
            return call("not", self._operator("==", *operands))
        types = {operand.type for operand in operands}
        if sign == "==" and _NULL in operands:
            return all_of(*map(is_null, operands))
        if sign == "==" and types == {BOOLEAN}:
            return call("eq", *map(self.truth, operands))
        if sign == "==" and types == {TEXT}:
            raise self._mismatch("Java's == on text compares identity", "use equals()")
        if sign == "+" and TEXT in types:
            return call("concat", *(call("coalesce", text(each), "null") for each in operands))
        left, right = self._numbers(*operands)
        if sign in _COMPARISONS:
            ordered = (
                call("not", maths.is_nan(each)) for each in (left, right) if left.type in FLOATS
            )
            return all_of(call(_COMPARISONS[sign], left, right), *ordered)
        return self._arithmetic(sign, left, right)

    def _arithmetic(self, sign: str, left: Expr, right: Expr) -> Expr:
        result = call(_ARITHMETIC[sign], left, right)
        if sign not in "/%":
            return result
        if left.type not in FLOATS:
            self._step.fail(compare("eq", right, 0), "an expression divides by zero")
            return result
        below = call("is_negative_zero", java.convert_number(right, FLOAT64))
        factor = case((below, -math.inf), otherwise=math.inf) if sign == "/" else literal(math.nan)
        by_zero = call("multiply", left, java.convert_number(factor, left.type))
        return case((compare("eq", right, 0.0), by_zero), otherwise=result)

    def _maths(self, name: str, values: list[Expr]) -> Expr:
        if name in ("PI", "E"):
            return literal(getattr(math, name.lower()))
        if function := _OF_DOUBLES.get((name, len(values))):
            return function(*self._numbers(*values, least=FLOAT64))
        if function := _OF_NUMBERS.get((name, len(values))):
            return function(*self._numbers(*values))
        if (name, len(values)) == ("round()", 1):
            return maths.round_half_up(*self._numbers(*values, least=FLOAT32))
        raise self._unknown(f"Math.{name}")

    def _method(self, name: str, receiver: Expr, *arguments: Expr) -> Expr:
        if (name, len(arguments)) == ("equals()", 1) and receiver.type == arguments[0].type == TEXT:
            return all_of(not_null(arguments[0]), call("eq", self._present(receiver), *arguments))
        function = _OF_TEXT.get((name, 1 + len(arguments)))
        if not function or any(each.type != TEXT for each in (receiver, *arguments)):
            raise self._unknown(f"{name} on {receiver.type}")
        return function(*map(self._present, (receiver, *arguments)))

    def _unknown(self, what: str) -> LevadaError:
        hint = "write a Function or a Filter for it"
        return UnsupportedError(f"an expression cannot use {what}", self._step.span, hint)

    def _mismatch(self, message: str, hint: str | None = None) -> LevadaError:
        return TypeMismatchError(message, self._step.span, hint)


_TYPING = "give the type of its fields after the expression, such as Double"


def _argument(step: Step, name: str) -> Field:
    which = int(name[1:]) if name[0] == "$" and name[1:].isdecimal() else name
    return select(step.arguments, Fields(which), step.span)[0]


def _one(type: DataType) -> Expr:
    return Literal(1, type)
