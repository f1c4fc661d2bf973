"""Frames of other libraries, staged as Parquet."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from pyarrow import types

from levada.errors import DataError
from levada.frame_batches import frame_batches
from levada.tables.batches import Staged, refuse_repeated_names
from levada.tables.columns import canonical, children, map_leaves
from levada.tables.evolution import portable

_SOURCE = "the frame"
_GROUP_ROWS, _GROUP_BYTES = 120_000, 32 << 20
_LARGEST_DICTIONARY = 1 << 16  # bytes; a column of many values gives up on one early


def stage_frame(frame: Any, folder: Path) -> list[Staged]:
    folder.mkdir()
    try:
        reader = frame_batches(frame)
        return [stage_batches(reader.schema, reader, folder / "0.parquet", _SOURCE)]
    except (pa.ArrowException, TypeError, ValueError, OverflowError) as error:
        raise DataError(f"{_SOURCE}: {'; '.join(map(str, error.args))}") from None


def stage_batches(
    schema: pa.Schema, batches: Iterable[pa.RecordBatch], file: Path, source: str
) -> Staged:
    """Write batches in the types that tables have. A value that would change is refused."""
    refuse_repeated_names(schema.names, source)
    refuse_coded(schema, source)
    fields = (pa.field(field.name, canonical(field.type)) for field in schema)
    stored = pa.schema(map_leaves(field, lambda _, kind: _stored(kind)) for field in fields)

    def cast(batch: pa.RecordBatch) -> pa.Table:
        columns = [_cast(c, f, source) for c, f in zip(batch.columns, stored, strict=True)]
        return pa.Table.from_arrays(columns, schema=stored)

    write_parquet(file, stored, map(cast, batches))
    return Staged(file, source)


def refuse_coded(fields: Iterable[pa.Field], source: str, above: str = "") -> None:
    """Values that would be stored as their inner form, such as 648 for January 2024."""
    for field in fields:
        kind, name = field.type, above or field.name
        kind = kind.value_type if types.is_dictionary(kind) else kind
        if types.is_union(kind):
            raise DataError(f"{source}: column `{name}` is a union", hint="give it one type")
        marked = (field.metadata or {}).get(b"ARROW:extension:name", b"").decode()
        is_period = getattr(kind, "extension_name", marked) == "pandas.period"
        if is_period or (above and _is_spelt(kind)):
            what = "periods" if is_period else "durations or UUIDs inside a nested value"
            raise DataError(f"{source}: column `{name}` has {what}", hint="convert them to text")
        refuse_coded(children(kind), source, name)


def _is_spelt(kind: pa.DataType) -> bool:
    return bool(kind == pa.uuid() or types.is_duration(kind))


def write_parquet(file: Path, schema: pa.Schema, parts: Iterable[pa.Table]) -> None:
    """Write rows in groups of a useful size, however they come."""
    held: list[pa.Table] = []
    rows = size = 0
    with pq.ParquetWriter(
        file,
        schema,
        store_decimal_as_integer=True,
        dictionary_pagesize_limit=_LARGEST_DICTIONARY,
    ) as writer:
        for part in filter(len, parts):
            held.append(part)
            rows, size = rows + len(part), size + part.get_total_buffer_size()
            if rows >= _GROUP_ROWS or size >= _GROUP_BYTES:
                writer.write_table(pa.concat_tables(held))
                held, rows, size = [], 0, 0
        if held:
            writer.write_table(pa.concat_tables(held))


def _stored(kind: pa.DataType) -> pa.DataType:
    is_odd = types.is_decimal(kind) and not 0 <= kind.scale <= kind.precision
    if is_odd and (digits := max(kind.precision - kind.scale, kind.scale)) <= 38:
        return pa.decimal128(digits, max(kind.scale, 0))  # Parquet has no such scale
    return pa.string() if is_odd or types.is_decimal256(kind) else portable(kind)


def _cast(column: pa.Array, field: pa.Field, source: str) -> pa.Array:
    if column.type == field.type:
        return column
    if types.is_dictionary(column.type):  # Arrow cannot decode every kind, such as Polars' text
        return _cast(column.dictionary, field, source).take(column.indices)
    if _is_spelt(column.type):
        return pa.array([None if v is None else str(v) for v in column.to_pylist()], pa.string())
    try:
        return column.cast(field.type)
    except pa.ArrowException as error:
        raise DataError(f"{source}: column `{field.name}` cannot be stored: {error}") from None
