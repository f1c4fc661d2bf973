"""Making tuples, bags and maps, and reaching into them."""

from collections.abc import Sequence
from functools import reduce
from typing import Any

from levada.errors import TypeMismatchError
from levada.frontends.pig import schema as pig
from levada.frontends.pig import tagged
from levada.frontends.pig.casts import cast
from levada.frontends.pig.layout import unified
from levada.frontends.pig.parsing import syntax
from levada.frontends.pig.schema import BYTEARRAY, PigField, PigType, same_shape, wider
from levada.frontends.pig.site import Site
from levada.frontends.pig.values import Record, Value, bag_of, real_type, tuple_of
from levada.jvm.hashing import hash_map_order
from levada.plan import build
from levada.plan.build import call, field, keep, list_of, null, record, transform
from levada.plan.expressions import Call, Expr, Literal
from levada.plan.python import row_function
from levada.plan.types import BYTES, INT32, TAGGED, TEXT, List, Map, element_type


def project(operand: Value, columns: Sequence[syntax.Column], site: Site) -> Value:
    """`operand.a` and `operand.(a, b)`, of a tuple or a bag."""
    if operand.type == BYTEARRAY:
        is_bag = real_type(operand.expr.type) == pig.BAG
        inner = project(cast(operand, pig.BAG if is_bag else pig.TUPLE, site), columns, site)
        return Value(inner.expr, BYTEARRAY)
    if operand.type.kind not in ("tuple", "bag"):
        hint = "look a key up with #, as in m#'key'" if operand.type.kind == "map" else None
        raise TypeMismatchError(f"{operand.type} has no fields", site.span, hint)
    operand = cast(operand, PigType(operand.type.kind), site)

    def picked(row: Record) -> Record:
        return Record.of(row.at(row.place_of(column)) for column in columns)

    if operand.type.kind == "bag":
        schema = picked(tuple_of(operand, build.item_of(operand.expr))).schema
        rows = transform(operand.expr, lambda item: picked(tuple_of(operand, item)).packed())
        return bag_of(rows, schema)
    row = picked(Record.inside(operand.expr, operand.type.fields))
    if len(columns) == 1:
        return row.at(0)
    if not operand.type.fields:
        return Value(row.packed(), BYTEARRAY)
    name = "_".join([operand.name or "null", *(value.name or "" for value in row.values())])
    return row.as_tuple(name)


def lookup(operand: Value, key: str | None, site: Site) -> Value:
    if operand.type.kind not in ("map", "bytearray"):
        raise TypeMismatchError(f"`#` needs a map, not {operand.type}", site.span)
    entries = cast(operand, pig.MAP, site)
    wanted = Literal(key, TEXT)
    found = keep(entries.expr, lambda entry: call("eq", field(entry, "key"), wanted))
    return Value(field(call("element", found, 0), "value"), entries.type.inner)


def make_bag(values: Sequence[Value], site: Site) -> Value:
    """TOBAG."""
    rows = [_as_row(value, site) for value in values]
    if not rows:
        return Value(list_of(Record(()).packed().type), pig.MIXED_BAG)
    packed = unified([row.expr for row in rows])
    alike = all(same_shape(row.type, rows[0].type) for row in rows)
    type = pig.bag_type(rows[0].type.fields) if alike else pig.MIXED_BAG
    return Value(list_of(packed[0].type, packed), type)


def constant_bag(rows: Sequence[Value], site: Site) -> Value:
    """`{(1), (2.5)}` is declared with each column's widest type, but no value is cast to it."""
    bag, schemas = make_bag(rows, site).expr, [row.type.fields or () for row in rows]
    if len(set(map(len, schemas))) != 1:
        return Value(bag, pig.BAG if rows else pig.BARE_BAG)

    def widest(left: PigField, right: PigField) -> PigField:
        if (type := wider(left.type, right.type)) is None:
            raise TypeMismatchError(f"this bag mixes {left.type} and {right.type}", site.span)
        return PigField(None, type)

    return bag_of(bag, tuple(reduce(widest, column) for column in zip(*schemas, strict=True)))


def _as_row(value: Value, site: Site) -> Value:
    row = bag_row(value.expr, site)
    if real_type(value.expr.type) != pig.TUPLE:
        return Value(row, pig.tuple_type((PigField(None, value.type),)))
    return Value(row, value.type if value.type.kind == "tuple" else pig.TUPLE)


def bag_row(value: Expr, site: Site) -> Expr:
    """A tuple is a row as it is. Any other value, a null tuple too, is a row of one field."""
    if value.type == TAGGED:
        return tagged.as_row(value, site.span)
    if real_type(value.type) != pig.TUPLE:
        return Record((value,)).packed()
    if isinstance(value, Call) and value.function == "struct":
        return value
    lone_null = Record((null(Record.inside(value).cell(0).type),)).packed()
    return call("coalesce", *unified([value, lone_null]))


def make_map(pairs: Sequence[Value], site: Site) -> Value:
    """TOMAP of key, value, key, value."""
    if len(pairs) % 2:
        raise TypeMismatchError("a map needs a value for each key", site.span)
    if not pairs:
        return Value(build.cast(list_of(element_type(Map(TEXT, BYTES))), Map(TEXT, BYTES)), pig.MAP)
    keys = [cast(key, pig.CHARARRAY, site).expr for key in pairs[::2]]
    values = unified([value.expr for value in pairs[1::2]])
    type = Map(TEXT, values[0].type)
    entries = [record(element_type(type), *entry) for entry in zip(keys, values, strict=True)]
    constants = [key.value for key in keys if isinstance(key, Literal) and key.value is not None]
    if len(constants) == len(keys):
        listed = list_of(element_type(type), (entries[place] for place in _map_order(constants)))
        expr = build.cast(listed, type)
    elif len(entries) == 1:
        expr = build.cast(list_of(element_type(type), entries), type)
    else:
        expr = as_map(list_of(element_type(type), entries))
    kind, *others = {value.type.kind for value in pairs[1::2]}
    declared = pig.BARE_BAG if kind == "bag" else PigType(kind)
    return Value(expr, pig.MAP if others else pig.map_type(declared))


def as_map(entries: Expr) -> Expr:
    """Entries as Java's HashMap would hold them: the last of each key, in its order."""
    keys = transform(entries, lambda entry: field(entry, "key"))
    places = row_function("map_order", _map_order, [keys], List(INT32))
    ordered = transform(places, lambda place: call("element", entries, place))
    return build.cast(ordered, Map(TEXT, field(build.item_of(entries), "value").type))


def _map_order(keys: Sequence[Any]) -> list[int]:
    # A null key hashes to zero, as the empty text does.
    last = {key or "": place for place, key in enumerate(keys)}
    return [last[key] for key in hash_map_order(last)]
