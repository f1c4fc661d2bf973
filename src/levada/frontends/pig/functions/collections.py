"""Functions that make and measure tuples, bags and maps."""

from functools import partial
from itertools import product

from levada.errors import UnsupportedError
from levada.frontends.pig import schema as pig
from levada.frontends.pig.casts import cast
from levada.frontends.pig.containers import as_map, bag_row, make_bag, make_map
from levada.frontends.pig.functions.aggregates import row_count
from levada.frontends.pig.functions.signatures import CallSite, Function
from levada.frontends.pig.layout import as_tail, unified
from levada.frontends.pig.schema import BYTEARRAY, PigType
from levada.frontends.pig.values import Record, Value, bag_of, tuple_of
from levada.plan import build, java
from levada.plan.build import (
    call,
    case,
    compare,
    list_of,
    literal,
    not_null,
    null,
    struct,
    transform,
    unless_null,
)
from levada.plan.expressions import Expr, Literal
from levada.plan.types import INT64, TEXT

_MOST_DIMENSIONS = 10
_SIZED = (BYTEARRAY, pig.CHARARRAY, pig.TUPLE, pig.BAG, pig.MAP, *pig.NUMBERS[:4])


def _arguments(site: CallSite) -> Record:
    return site.arguments if site.is_open else Record.of(site.values())


def _to_tuple(site: CallSite) -> Value:
    value = _arguments(site).as_tuple()
    return value if site.is_open else site.labelled(value.expr, value.type)


def _to_bag(site: CallSite) -> Value:
    if not site.is_open:
        return make_bag(site.values(), site.site)
    rows = transform(as_tail(site.arguments), lambda value: bag_row(value, site.site))
    return Value(rows, pig.MIXED_BAG)


def _to_map(site: CallSite) -> Value:
    values = site.values()
    if len(values) != 1 or values[0].type.kind != "bag":
        return make_map(values, site.site)
    bag = cast(values[0], pig.BAG, site.site)
    fields = bag.type.inner.fields
    if fields and len(fields) != 2:
        raise site.mismatch("the tuples of its bag must be pairs of a key and a value")

    def entry(item: Expr) -> Expr:
        row = tuple_of(bag, item)
        pair = struct([("key", site.held(row.at(0), pig.CHARARRAY)), ("value", row.cell(1))])
        return site.failing(compare("ne", _width(row), 2), pair, "needs tuples of two fields")

    type = pig.map_type(PigType(fields[1].type.kind)) if fields else pig.MAP
    return Value(as_map(transform(bag.expr, entry)), type)


def _width(row: Record) -> Expr:
    count = literal(len(row.cells))
    return call("add", count, call("size", row.tail)) if row.tail else count


def _size(site: CallSite) -> Value:
    (value,) = site.fitted(*([type] for type in _SIZED))
    return _size_as(PigType(value.type.kind), site, value)


def _size_as(type: PigType, site: CallSite, value: Value | None = None) -> Value:
    held = site.held(value or site.values(1)[0], type)
    match type.kind:
        case "bytearray":
            size: Expr = call("byte_length", held)
        case "chararray":
            size = java.length(held)
        case "bag" | "map":
            size = row_count(held)
        case "tuple":
            size = unless_null(held, _width(Record.inside(held)))
        case _:
            size = unless_null(held, literal(1))
    return Value(build.cast(size, INT64), pig.LONG)


def _constant_size(site: CallSite) -> Value:
    return Value(unless_null(site.values(1)[0].expr, Literal(1, INT64)), pig.LONG)


def _pluck(site: CallSite) -> Value:
    from levada.plan.java import regex

    if not site.options:
        raise site.mismatch("give it a prefix first, as in DEFINE pluck PluckTuple('a::')")
    prefix, wanted = site.options[0], site.option(1, "true").lower() == "true"
    pattern = regex.constant(literal(prefix), site.span)
    assert pattern
    names = [(value, value.name or "") for value in site.values()]
    return Record.of(
        value
        for value, name in names
        if wanted == bool(name.startswith(prefix) or pattern.fullmatch(name))
    ).as_tuple("plucked")


def _dimensions(rolls_up: bool, site: CallSite) -> Value:
    values = site.values(1)
    count = len(values)
    if not rolls_up and count > _MOST_DIMENSIONS:
        raise UnsupportedError(f"{site.name} takes at most {_MOST_DIMENSIONS} fields", site.span)
    total = literal(site.options[0]) if site.options else null(TEXT)
    choices = []
    for value in values:
        own, unknown, everything = unified([value.expr, literal("unknown"), total])
        choices.append((case((not_null(own), own), otherwise=unknown), everything))
    picks = (
        [(0,) * kept + (1,) * (count - kept) for kept in range(count, -1, -1)]
        if rolls_up
        else product((0, 1), repeat=count)
    )
    rows = [
        Record(tuple(pair[which] for pair, which in zip(choices, pick, strict=True))).packed()
        for pick in picks
    ]
    return bag_of(list_of(rows[0].type, rows), site.arguments.schema, "dimensions")


FUNCTIONS: dict[str, Function] = {
    "TOTUPLE": _to_tuple,
    "TOBAG": _to_bag,
    "TOMAP": _to_map,
    "SIZE": _size,
    "StringSize": partial(_size_as, pig.CHARARRAY),
    "TupleSize": partial(_size_as, pig.TUPLE),
    "BagSize": partial(_size_as, pig.BAG),
    "MapSize": partial(_size_as, pig.MAP),
    "ConstantSize": _constant_size,
    "ARITY": lambda site: Value(_width(_arguments(site)), pig.INT),
    "PluckTuple": _pluck,
    "CubeDimensions": partial(_dimensions, False),
    "RollupDimensions": partial(_dimensions, True),
}
