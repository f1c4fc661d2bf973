"""Whole columns of values as an Avro type stores them."""

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import types

from levada.errors import DataError
from levada.tables.columns import canonical, type_name
from levada.tables.entities.avro import AvroType, MisfitError


def conformed(values: pa.Array, kind: AvroType, name: str) -> pa.Array:
    """The values, each checked. Nulls pass; whether they may is for the caller."""
    try:
        return _conformed(values.cast(canonical(values.type)), kind)
    except (ValueError, pa.ArrowException) as error:
        raise DataError(f"cannot write the column `{name}` as {kind}: {error}") from None


def _conformed(values: pa.Array, kind: AvroType) -> pa.Array:
    have = values.type
    if values.null_count == len(values):
        return pa.nulls(len(values), kind.arrow)
    if kind.is_optional:
        return _conformed(values, kind.item)
    if kind.is_opaque:
        read = kind.loaded if types.is_string(have) else kind.checked
        plain = values.to_pylist(maps_as_pydicts="strict")
        return pa.array([v if v is None else kind.stored(read(v)) for v in plain], kind.arrow)
    if kind.kind == "record" and types.is_struct(have):
        return _records(values, kind)
    if kind.kind in ("array", "map") and (types.is_list(have) or types.is_map(have)):
        return _lists(values, kind)
    if not _converts(have, kind.kind):
        raise MisfitError(f"{type_name(have)} is not {kind}")
    if types.is_decimal(have) and types.is_floating(kind.arrow):
        values = values.cast(pa.string())  # a direct cast makes 1.1500000000000001 of 1.15
    given, values = values, values.cast(kind.arrow)
    if types.is_float64(have) and kind.kind == "float":
        for value in given.filter(pc.and_(pc.is_inf(values), pc.is_finite(given)))[:1].to_pylist():
            kind.checked(value)
    if kind.kind in ("enum", "fixed"):
        for value in pc.unique(values.drop_null()).to_pylist():
            kind.checked(value)
    return values


def _converts(have: pa.DataType, kind: str) -> bool:
    if kind in ("string", "enum", "bytes", "fixed"):
        return bool(types.is_string(have) or types.is_binary(have))
    if kind in ("int", "long", "float", "double"):  # the cast refuses what an integer would lose
        return bool(types.is_integer(have) or types.is_floating(have) or types.is_decimal(have))
    return kind == "boolean" and types.is_boolean(have)


def _records(values: pa.StructArray, kind: AvroType) -> pa.Array:
    given = dict(zip((field.name for field in values.type), values.flatten(), strict=True))
    if unknown := given.keys() - kind.parts.keys():
        raise MisfitError(f"{kind} has no field `{min(unknown)}`")
    fields = []
    for name, part in kind.parts.items():
        if name not in given and name in kind.defaults:
            default = part.stored(part.from_json(kind.defaults[name]))
            fields.append(pa.repeat(pa.scalar(default, part.arrow), len(values)))
        else:
            field = given.get(name, pa.nulls(len(values)))
            fields.append(_inner(field, part, values.null_count, f"the field `{name}`"))
    return pa.StructArray.from_arrays(fields, list(kind.parts), mask=values.is_null())


def _lists(values: pa.Array, kind: AvroType) -> pa.Array:
    lists = pa.concat_arrays([values])  # offsets from zero
    items = lists.values
    if kind.kind == "array":
        items = _inner(items, kind.item, 0, "an item")
    elif types.is_struct(items.type) and items.type.names == ["key", "value"]:
        keys = _inner(items.field(0), AvroType("string", "string"), 0, "a key")
        if repeats_keys(pc.list_parent_indices(lists.view(pa.list_(lists.type.field(0)))), keys):
            raise MisfitError("a map has the same key twice")
        entries = [keys, _inner(items.field(1), kind.item, 0, "a value")]
        items = pa.StructArray.from_arrays(entries, ["key", "value"])
    else:
        raise MisfitError("a list is not a map")
    return pa.ListArray.from_arrays(lists.offsets, items, mask=lists.is_null())


def repeats_keys(rows: pa.Array, keys: pa.Array) -> bool:
    """Arrow lets a map have a key twice. `rows` says which map each key is in."""
    coded = keys.dictionary_encode()
    places = pc.add(pc.multiply(rows, len(coded.dictionary)), coded.indices)
    return len(places.unique()) < len(places)


def _inner(values: pa.Array, kind: AvroType, absent: int, what: str) -> pa.Array:
    if values.null_count > absent and not kind.takes_null:
        raise MisfitError(f"{what} is null")
    return _conformed(values, kind)
