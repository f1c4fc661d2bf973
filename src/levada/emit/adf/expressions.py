"""Expressions in ADF's language. Helpers become the functions of a library."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager

from levada.emit.adf.functions import FUNCTIONS, LIBRARY, OPERATORS, TYPES
from levada.emit.helpers import Helper, constant, plain
from levada.emit.job import refusal
from levada.emit.names import word
from levada.frontends.adf.script.printing import name_text, string_text
from levada.plan.build import TRUE, any_of, call, case, record, unless_null
from levada.plan.expressions import Aggregation, Call, Column, Expr, Literal, Loop, WindowCall
from levada.plan.types import (
    FLOAT64,
    INT32,
    INT64,
    INTEGER_BITS,
    DataType,
    List,
    Struct,
    fields_of,
)

_TOKENS = re.compile(r"'(?:[^'\\]|\\.)*'|`[^`]*`|\{(?:[^}\\]|\\.)*\}|\w+|.")
_RANKINGS = {"row_number": "rowNumber", "rank": "rank", "dense_rank": "denseRank"}
_AGGREGATES = {
    **{name: name for name in ("count", "sum", "min", "max")},
    "var_pop": "variancePopulation",
    "var_samp": "varianceSample",
}


def pascal_case(label: str) -> str:
    """ADF's names have only letters and digits."""
    return "".join(part[:1].upper() + part[1:] for part in word(label).split("_"))


def type_text(type: DataType) -> str:
    match type.storage:
        case List(element):
            return f"{type_text(element)}[]"
        case Struct(fields):
            return f"({', '.join(f'{name_text(name)} as {type_text(of)}' for name, of in fields)})"
    if type.storage not in TYPES:
        raise refusal(f"a value of type {type} to ADF", None)
    return TYPES[type.storage]


class Writer:
    """`library` has the definition of each function that has been called, by its name."""

    def __init__(self) -> None:
        self.library: dict[str, str] = {}
        self._scope: Mapping[Column, str] = {}
        self._is_in_library = False

    @contextmanager
    def seeing(self, scope: Mapping[Column, str]) -> Iterator[None]:
        outer, self._scope = self._scope, scope
        yield
        self._scope = outer

    def code(self, expr: Expr) -> str:
        match expr := plain(expr):
            case Column():
                if expr not in self._scope:
                    raise refusal("a loop that reads the element of an outer one to ADF", None)
                return self._scope[expr]
            case Literal():
                return self._literal(expr)
            case Call(Helper() as helper, args) if self._is_in_library:
                return self.code(helper.applied(args))  # one of ADF's cannot call another
            case Call(Helper() as helper):
                return self._from_library(helper, helper.parameters, helper.body, expr)
            case Call(str(function), args) if function in LIBRARY and not self._is_in_library:
                parameters = tuple(Column.new("value", arg.type) for arg in args)
                label = (
                    function.replace(".", "_").partition(":")[0]
                    if "." in function
                    else f"exact_{function}"
                )
                return self._from_library(label, parameters, expr.with_children(parameters), expr)
            case Call():
                return self._call(expr)
            case Loop():
                return self._loop(expr)
            case Aggregation():
                return self._aggregation(expr)
        assert isinstance(expr, WindowCall)
        if expr.function in _RANKINGS:
            return f"toLong({_RANKINGS[expr.function]}())"
        if expr.function in ("lag", "lead"):
            return f"{expr.function}({self._codes(expr.args)})"
        return self._aggregation(Aggregation(expr.function, (*expr.args, TRUE)[0], expr.type, TRUE))

    def _codes(self, expressions: Iterable[Expr]) -> str:
        return ", ".join(map(self.code, expressions))

    def _unit(self, expr: Expr) -> str:
        code, depth = self.code(expr), 0
        for token in _TOKENS.findall(code):
            depth += (token in "([") - (token in ")]")
            if not depth and token in " !-":
                return f"({code})"
        return code

    def _literal(self, literal: Literal) -> str:
        value, type = constant(literal), literal.type.storage
        if value is None:
            return f"{_conversion(type)}(null())" if type in TYPES else "null()"
        if isinstance(value, bool):
            return f"{str(value).lower()}()"
        if isinstance(value, str):
            return string_text(value)
        if type in (INT32, INT64) and -value < 2 ** (INTEGER_BITS[type] - 1):
            return f"{value}{'L' * (type == INT64)}"
        if type == FLOAT64 and re.fullmatch(r"-?\d+\.\d+", repr(value)) and repr(value) != "-0.0":
            return repr(value)
        if isinstance(value, float) and not math.isfinite(value):
            value = repr(value).replace("inf", "Infinity").replace("nan", "NaN")
        if type not in TYPES or not isinstance(value, int | float | str):
            raise refusal(f"a constant of type {type} to ADF", None)
        return f"{_conversion(type)}('{value}')"

    def _from_library(
        self, label: str, parameters: tuple[Column, ...], body: Expr, call: Call
    ) -> str:
        self._is_in_library = True
        with self.seeing({each: f"i{place}" for place, each in enumerate(parameters, 1)}):
            takes = ", ".join(type_text(each.type) for each in parameters)
            definition = f"({takes}) as {type_text(call.type)} = {self.code(body)}"
        self._is_in_library = False
        name = base = label[0] + pascal_case(label)[1:]
        while self.library.setdefault(name, definition) != definition:
            name = f"{base}{len(self.library) + len(name)}"
        return f"{name}({self._codes(call.args)})"

    def _call(self, expr: Call) -> str:
        function, args = str(expr.function), expr.args
        match function:
            case "concat" if isinstance(expr.type.storage, List):
                return " + ".join(map(self._unit, args))
            case "in":
                return self.code(any_of(*(call("eq", args[0], each) for each in args[1:])))
            case "case":
                return f"{'iif' if len(args) == 3 else 'case'}({self._codes(args)})"
            case "struct":
                pairs = zip(fields_of(expr.type), map(self.code, args), strict=True)
                return f"@({', '.join(f'{name_text(each.name)} = {code}' for each, code in pairs)})"
            case "field":
                name = fields_of(args[0].type)[constant(args[1])].name
                return f"{self._unit(args[0])}.{name_text(name)}"
            case "list" if args:
                return f"array({self._codes(args)})"
            case "list":
                return self._part(expr, "empty", "")
            case "regexp_groups":
                count = len(fields_of(expr.type))
                groups = (call("regexp_extract", *args, group + 1) for group in range(count))
                return self.code(unless_null(args[0], record(expr.type, *groups)))
            case "sort_list":
                order = _comparison([constant(each) for each in args[1:]])
                return f"map(sort({self.code(args[0])}, {order}), #item.value)"
        by_type = FUNCTIONS.get(f"{function}:{args[0].type}") if args else None
        if function in OPERATORS and not by_type:
            return f" {OPERATORS[function]} ".join(map(self._unit, args))
        if not (template := by_type or FUNCTIONS.get(function) or LIBRARY.get(function)):
            raise refusal(f"the function `{function}` to ADF", None)
        return re.sub(
            r"(?<!\\x)\{([a-z]*)(\d?)\}", lambda found: self._part(expr, *found.groups()), template
        )

    def _part(self, expr: Call, kind: str, place: str) -> str:
        if kind == "args":
            return self._codes(expr.args)
        if kind == "empty":
            return f"slice({self.code(_example(expr.type))}, 1, 0)"
        if kind == "to":
            return _conversion(expr.type)
        if kind == "fits":
            value, limit = self._unit(expr.args[0]), 2 ** (INTEGER_BITS[expr.type] - 1)
            above = f">= -{limit}.0" if expr.type == INT64 else f"> -{limit + 1}.0"
            return f"{value} {above} && {value} < {limit}.0"
        arg = plain(expr.args[int(place)])
        if kind == "place":
            is_known = isinstance(arg, Literal) and arg.value is not None
            return str(min(constant(arg) + 1, 2**31 - 1)) if is_known else f"{self._unit(arg)} + 1"
        if (
            kind == "raw"
            and re.fullmatch(r"[^`]+", pattern := constant(arg))
            and pattern.isprintable()
        ):
            return f"`{pattern}`"
        return self._unit(arg) if kind == "unit" else self.code(arg)

    def _loop(self, loop: Loop) -> str:
        source, is_indexed = self.code(loop.source), loop.index in loop.body.columns
        if is_indexed and loop.kind == "filter":
            raise refusal("a filter by the place in a list to ADF", None)
        outer = {column: code for column, code in self._scope.items() if "#" not in code}
        with self.seeing({**outer, loop.item: "#item", loop.index: "(#index - 1)"}):
            function = "filter" if loop.kind == "filter" else "mapIndex" if is_indexed else "map"
            return f"{function}({source}, {self.code(loop.body)})"

    def _aggregation(self, aggregation: Aggregation) -> str:
        function, value = aggregation.function, aggregation.value
        if function == "collect":
            return self._collected(value, aggregation.where)
        code = self.code(value if aggregation.where == TRUE else case((aggregation.where, value)))
        if function == "count" and (value, aggregation.where) == (TRUE, TRUE):
            return "count()"
        if function == "any":
            return f"first({code}, true())"
        if function not in _AGGREGATES:
            raise refusal(f"the aggregate `{function}` to ADF", None)
        is_distinct = aggregation.distinct and function in ("count", "sum")
        return f"{_AGGREGATES[function]}{'Distinct' * is_distinct}({code})"

    def _collected(self, value: Expr, where: Expr) -> str:
        """Right whether `collect` keeps nulls, as ADF's manual says, or drops them like Spark's."""
        is_boxed = not (isinstance(value, Call) and value.function == "struct")
        item = f"@(value = {self.code(value)})" if is_boxed else self.code(value)
        items = f"collect({item})"
        if where != TRUE:
            items = f"filter(collect(iif({self.code(where)}, {item}, null())), !isNull(#item))"
        return f"map({items}, #item.value)" if is_boxed else items


def _comparison(directions: list[str]) -> str:
    """Of two entries of a list, by their keys."""
    branches = []
    for place, direction in enumerate(directions):
        one, other = f"#item1.key{place}", f"#item2.key{place}"
        less = 1 if direction.startswith("DESC") else -1
        null = -1 if direction.endswith("FIRST") else 1
        branches += [
            f"isNull({one}) && !isNull({other}), {null}",
            f"isNull({other}) && !isNull({one}), {-null}",
            f"{one} < {other}, {less}, {one} > {other}, {-less}",
        ]
    return f"case({', '.join(branches)}, 0)"


def _conversion(type: DataType) -> str:
    if type.storage not in TYPES:
        raise refusal(f"a conversion to {type} to ADF", None)
    return f"to{TYPES[type.storage].title()}"


def _example(type: DataType) -> Expr:
    """A value that shows ADF a type, for want of a way to name it."""
    match type.storage:
        case List(element):
            return Call("list", (_example(element),), type)
        case Struct(fields):
            return Call("struct", tuple(_example(each.type) for each in fields), type)
    return Literal(None, type)
