"""Columns as Arrow fields: the marks that tables put on them, and walks over nested types."""

from collections.abc import Callable, Iterable, Iterator

import pyarrow as pa
from pyarrow import types

Route = tuple[str, ...]
"""The way to a value inside a row: field names, with ITEM, KEY and VALUE for lists and maps."""
ITEM, KEY, VALUE = "[]", "[key]", "[value]"

WIDTH = "levada.width"  # of text; for a timestamp, its digits after the second
IN_BYTES = "levada.in_bytes"  # the width counts UTF-8 bytes, not characters
HIDDEN = "levada.hidden"  # queries do not see the column
DEFAULTED = "levada.defaulted"  # the database fills the column when a load leaves it out
UNBOUNDED = "levada.unbounded"  # a decimal with more digits than DuckDB's; it is never altered
FIXED = "levada.fixed"  # the target cannot alter the column
NATIVE = "levada.native"  # the target's own name for the type


def mark(field: pa.Field, name: str) -> str | None:
    value = (field.metadata or {}).get(name.encode())
    return None if value is None else str(value.decode())


def marked(field: pa.Field, name: str, value: object = True) -> pa.Field:
    """The field with a mark set, or cleared when `value` is None."""
    marks = {key: old for key, old in (field.metadata or {}).items() if key != name.encode()}
    return field.with_metadata(marks if value is None else {**marks, name: str(value)})


def width_of(field: pa.Field) -> int | None:
    width = mark(field, WIDTH)
    return None if width is None else int(width)


def find(fields: Iterable[pa.Field], name: str) -> pa.Field | None:
    """The field of that name, whatever its letter case."""
    return next((field for field in fields if field.name.lower() == name.lower()), None)


def children(kind: pa.DataType) -> list[pa.Field]:
    """The parts of a nested type, named as the steps of a route."""
    if types.is_struct(kind):
        return list(kind)
    if types.is_map(kind):
        return [pa.field(KEY, kind.key_type), pa.field(VALUE, kind.item_type)]
    return [pa.field(ITEM, kind.value_type)] if types.is_nested(kind) else []


def with_children(kind: pa.DataType, parts: list[pa.Field]) -> pa.DataType:
    if types.is_struct(kind):
        return pa.struct(parts)
    if types.is_map(kind):
        return pa.map_(parts[0].type, parts[1].type)
    return pa.list_(parts[0].type)


def same_shape(one: pa.DataType, other: pa.DataType) -> bool:
    """Whether both are structs, both lists or both maps."""
    return bool(types.is_nested(one) and one.id == other.id)


def leaves(fields: Iterable[pa.Field], above: Route = ()) -> Iterator[tuple[Route, pa.Field]]:
    for field in fields:
        if types.is_nested(field.type):
            yield from leaves(children(field.type), (*above, field.name))
        else:
            yield (*above, field.name), field


def map_leaves(
    field: pa.Field, change: Callable[[Route, pa.DataType], pa.DataType], above: Route = ()
) -> pa.Field:
    route = (*above, field.name)
    if not types.is_nested(field.type):
        return field.with_type(change(route, field.type))
    parts = [map_leaves(part, change, route) for part in children(field.type)]
    return field.with_type(with_children(field.type, parts))


def follow(fields: Iterable[pa.Field], route: Route) -> pa.Field | None:
    """The field at the end of a route, or the plain field at which the route stops short."""
    field = find(fields, route[0])
    if field is None or len(route) == 1 or not types.is_nested(field.type):
        return field
    return follow(children(field.type), route[1:])


def route_name(route: Route) -> str:
    return ".".join(route).replace(".[", "[")


def canonical(kind: pa.DataType) -> pa.DataType:
    """One spelling for the Arrow types that Parquet stores alike."""
    if isinstance(kind, pa.BaseExtensionType):
        textual = kind.extension_name in ("arrow.uuid", "arrow.json")
        return pa.string_view() if textual else canonical(kind.storage_type)
    if types.is_dictionary(kind):
        return canonical(kind.value_type)
    if types.is_nested(kind):
        parts = [pa.field(part.name, canonical(part.type)) for part in children(kind)]
        return with_children(kind, parts)
    if types.is_large_string(kind) or types.is_string_view(kind):
        return pa.string()
    if types.is_large_binary(kind) or types.is_binary_view(kind):
        return pa.binary()
    if types.is_timestamp(kind):
        return pa.timestamp(kind.unit, kind.tz and "UTC")
    if types.is_decimal(kind) and kind.precision <= 38:
        return pa.decimal128(kind.precision, kind.scale)
    return pa.date32() if types.is_date(kind) else kind


def is_exact(kind: pa.DataType) -> bool:
    return bool(types.is_integer(kind) or types.is_decimal(kind))


def is_number(kind: pa.DataType) -> bool:
    return is_exact(kind) or bool(types.is_floating(kind))


def digits_and_scale(kind: pa.DataType) -> tuple[int, int]:
    """The digits before and after the point that an integer or decimal type can hold."""
    if types.is_decimal(kind):
        return kind.precision - kind.scale, kind.scale
    return len(str(integer_range(kind)[-1])), 0


def integer_range(kind: pa.DataType) -> range:
    size = 2**kind.bit_width
    return range(size) if types.is_unsigned_integer(kind) else range(-size // 2, size // 2)


_NAMES = {
    pa.null(): "unknown",
    pa.bool_(): "boolean",
    pa.int8(): "tinyint",
    pa.int16(): "smallint",
    pa.int32(): "integer",
    pa.int64(): "bigint",
    pa.uint8(): "utinyint",
    pa.uint16(): "usmallint",
    pa.uint32(): "uinteger",
    pa.uint64(): "ubigint",
    pa.float32(): "float",
    pa.float64(): "double",
    pa.string(): "text",
    pa.binary(): "blob",
    pa.date32(): "date",
    pa.timestamp("us"): "timestamp",
    pa.timestamp("us", "UTC"): "timestamptz",
}
NAMED_TYPES = {name: kind for kind, name in _NAMES.items()}


def type_name(kind: pa.DataType) -> str:
    """The type as users read it, which for a plain type is also its name in DuckDB."""
    if types.is_struct(kind):
        return f"struct({', '.join(f'{part.name} {type_name(part.type)}' for part in kind)})"
    if types.is_map(kind):
        return f"map({type_name(kind.key_type)}, {type_name(kind.item_type)})"
    if types.is_nested(kind) and not types.is_union(kind):
        return f"{type_name(kind.value_type)}[]"
    if types.is_decimal(kind):
        return f"decimal({kind.precision},{kind.scale})"
    return _NAMES.get(kind, str(kind))


def column_type_name(field: pa.Field) -> str:
    width = width_of(field)
    if width is None:
        return type_name(field.type)
    return f"{'varchar' if types.is_string(field.type) else type_name(field.type)}({width})"
