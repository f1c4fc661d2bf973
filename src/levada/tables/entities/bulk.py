"""Writing many rows at once: a frame or a flow's output, with a column for each cell."""

import shutil
import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from levada.errors import DataError, UnknownNameError, UsageError, did_you_mean
from levada.tables import duck
from levada.tables.entities.address import Address
from levada.tables.entities.arrays import conformed, repeats_keys
from levada.tables.entities.avro import avro_type
from levada.tables.entities.draft import shape
from levada.tables.entities.keys import LONGEST_KEY, KeyFormat
from levada.tables.entities.layout import ENTITY_ID, Layout, Slot
from levada.tables.entities.merging import merge
from levada.tables.entities.rows import END_OF_TIME, Request, now_in_millis
from levada.tables.entities.segments import (
    POSITION,
    QUALIFIER,
    Segment,
    key_fields,
    record_schema,
)
from levada.tables.entities.store import Receipt, Store
from levada.tables.given_files import given_files
from levada.tables.options import Options
from levada.tables.warehouse import Warehouse

TIMESTAMP = "timestamp"
_WORK = "_levada"


def prepare(
    address: Address, folder: Path, options: Options, warehouse: str | Path | None
) -> dict[str, Any]:
    """The first phase of `levada.tables.prepare`, for an entity table."""
    if options.mode not in ("append", "upsert") or options.partition_by:
        raise UsageError(f"an entity table takes new cells; it has no {options.mode} or partitions")
    store = Store(Warehouse(warehouse), address.name)
    state, now = store.state(), now_in_millis()
    layout = state.layout
    row_key = {component.name.lower() for component in layout.keys.components}
    if options.key and {name.lower() for name in options.key} not in (row_key, {ENTITY_ID}):
        raise UsageError(f"the key of {store.name} is {', '.join(sorted(row_key))}, and no other")
    (work := folder / _WORK).mkdir(parents=True, exist_ok=True)
    files = given_files(folder)
    sources: list[Segment] = []
    rows, slots = 0, set()
    with duck.connect(work / "spill", options.memory_limit) as connection:
        for file in files:
            matched = _match(layout, address.columns, pq.read_schema(file).names)
            schema = record_schema(layout.keys, list(matched.cells.values()))
            path = work / f"records-{len(sources)}"
            with pq.ParquetFile(file) as reader, pq.ParquetWriter(path, schema) as writer:
                for batch in filter(len, reader.iter_batches()):
                    shared = _keys(connection, layout.keys, batch, matched.keys)
                    shared[POSITION] = pa.arange(rows, rows := rows + len(batch))
                    for records in _records(batch, matched, shared, now):
                        writer.write_table(_filled(records, schema))
            sources.append(Segment.of(path))
            slots |= set(matched.cells.values())
    if rows:
        merge(layout, sources, work / "segment", options.memory_limit, fresh=True)
    done = {"table": store.name, "rows": rows, "created": False}
    return {
        "table": store.name,
        "warehouse": str(store.warehouse.root),
        "folder": str(folder),
        "report": {**done, "changes": [], "statements": [], "notes": []},
        "entities": {
            "receipt": Receipt(uuid.uuid4().hex, state.version),
            "shape": shape(state, slots),
            "memory_limit": options.memory_limit,
        },
    }


def commit(record: Mapping[str, Any]) -> None:
    folder, prepared = Path(record["folder"]), record["entities"]
    receipt = Receipt(*prepared["receipt"])
    with closing(Store(Warehouse(record["warehouse"]), record["table"])) as store:
        if record["report"]["rows"] and not store.has_committed(receipt):
            with store.changing(
                "WRITE", receipt, memory_limit=prepared.get("memory_limit")
            ) as draft:
                draft.take(Segment.of(folder / _WORK / "segment"), prepared["shape"])
    shutil.rmtree(folder, ignore_errors=True)


class _Match(NamedTuple):
    keys: list[str]  # the components' columns, or the row key's
    cells: dict[str, Slot]
    timestamp: str | None


def _match(layout: Layout, columns: Sequence[str], names: Sequence[str]) -> _Match:
    """Names match whatever their letter case: `family_qualifier`, `family:qualifier` or less."""
    by_lower = {name.lower(): name for name in names}
    components = [component.name.lower() for component in layout.keys.components]
    given = [by_lower.pop(name, "") for name in components]
    row_key = by_lower.pop(ENTITY_ID, None)
    if not row_key and not all(given[: layout.keys.required]):
        needed = ", ".join(f"`{name}`" for name in components[: layout.keys.required])
        raise UnknownNameError(f"rows for {layout.name} need {needed}, or `{ENTITY_ID}`")
    slots, timestamp = Request.of(layout, columns).slots, None
    cells: dict[str, Slot] = {}
    for lower, name in by_lower.items():
        found = [s for s in slots if lower == s.label.lower() or name == str(s)]
        if not found and lower == TIMESTAMP:
            timestamp = name
            continue
        found = found or [s for s in slots if lower in (str(s).lower(), str(s.qualifier).lower())]
        if len(found) != 1 or found[0] in cells.values():
            labels = [slot.label for slot in found or slots]
            hint = did_you_mean(name, labels) or f"name one of {', '.join(labels[:20])}"
            raise UnknownNameError(f"`{name}` is not one column of {layout.name}", hint=hint)
        cells[name] = found[0]
    if not cells:
        raise UsageError(f"the rows for {layout.name} have a key and no cells")
    return _Match([row_key] if row_key and not all(given) else given, cells, timestamp)


def _keys(
    connection: duck.Connection, keys: KeyFormat, batch: pa.RecordBatch, names: Sequence[str]
) -> dict[str, pa.Array]:
    fields = key_fields(keys)
    if names[0].lower() == ENTITY_ID:
        texts = conformed(batch[names[0]], avro_type('"string"'), names[0])
        return dict(zip((field.name for field in fields), _from_row_keys(keys, texts), strict=True))
    parts = [
        conformed(batch[name] if name else pa.nulls(len(batch)), component.type, component.name)
        for name, component in zip(names, keys.components, strict=True)
    ]
    table = pa.table(parts, [f"c{place}" for place in range(len(parts))])
    found = connection.from_arrow(table).select(keys.sql(table.column_names)).to_arrow_table()[0]
    odd = [pc.invert(pc.is_in(pc.divide(pc.binary_length(found), 2), _KEY_LENGTHS))]
    odd += [pc.is_null(part) for part in parts[: keys.required]]
    odd += [pc.and_not(pc.is_null(a), pc.is_null(b)) for a, b in pairwise(parts)]
    odd += [pc.match_substring(part, "\0") for part in parts if part.type == pa.string()]
    for rows in odd:  # each gets the refusal of a single write
        for row in table.filter(rows).slice(0, 1).to_pylist():
            keys.entity(list(row.values()))
    return {field.name: part for field, part in zip(fields, [found, *parts], strict=False)}


_KEY_LENGTHS = pa.arange(1, LONGEST_KEY + 1).cast(pa.int32())


def _from_row_keys(keys: KeyFormat, texts: pa.Array) -> list[pa.Array]:
    size = f"{{{keys.hash_size}}}" if keys.suppressed else "+"
    fits = pc.match_substring_regex(texts, f"^([0-9a-f]{{2}}){size}$").fill_null(False)
    for text in texts.filter(pc.invert(fits))[:1].to_pylist():
        raise DataError(f"`{ENTITY_ID}` is a row key in hexadecimal, and {text!r} is not one")
    if not keys.kept:
        return [texts]
    rows = (keys.entity(bytes.fromhex(text)).components for text in texts.to_pylist())
    columns = zip(zip(*rows, strict=True), keys.kept, strict=True)
    return [texts, *(pa.array(values, component.type.arrow) for values, component in columns)]


def _records(
    batch: pa.RecordBatch, matched: _Match, shared: Mapping[str, pa.Array], now: int
) -> Iterator[dict[str, pa.Array]]:
    """One record for a row's group columns, and one for each entry of a map. Null is no cell."""
    times = _times(batch, matched.timestamp, now)
    plain = {**shared, QUALIFIER: pa.repeat("", len(batch))}
    for name, slot in matched.cells.items():
        if not slot.is_map:
            plain |= _cells(slot, batch[name], times, name)
        elif batch[name].null_count < len(batch):
            if not pa.types.is_map(batch[name].type):
                raise DataError(f"`{name}` must be a map, as {slot} is a map family")
            kind = batch[name].type
            lists = batch[name].cast(pa.list_(pa.struct([kind.key_field, kind.item_field])))
            rows, (qualifiers, values) = pc.list_parent_indices(lists), lists.flatten().flatten()
            if repeats_keys(rows, qualifiers):
                raise DataError(f"in `{name}`, a map has the same key twice")
            yield {
                **{column: array.take(rows) for column, array in shared.items()},
                QUALIFIER: conformed(qualifiers, avro_type('"string"'), name),
                **_cells(slot, values, times.take(rows), name),
            }
    yield plain


def _cells(slot: Slot, values: pa.Array, times: pa.Array, name: str) -> dict[str, pa.Array]:
    times = pc.if_else(pc.is_valid(values), times, None)
    return {slot.name: conformed(values, slot.type, name), slot.time: times}


def _times(batch: pa.RecordBatch, name: str | None, now: int) -> pa.Array:
    if name is None:
        return pa.repeat(now, len(batch))
    times = batch[name]
    if pa.types.is_timestamp(times.type):
        times = times.cast(pa.timestamp("ms", times.type.tz), safe=False).cast(pa.int64())
    times = conformed(times, avro_type('"long"'), name).fill_null(now)
    times = pc.if_else(pc.equal(times, END_OF_TIME), now, times)  # as in a single write
    if pc.min(times).as_py() < 0:
        raise DataError(f"`{name}` has a time before 1970")
    return times


def _filled(records: Mapping[str, pa.Array], schema: pa.Schema) -> pa.Table:
    rows = len(records[POSITION])
    columns = [records.get(field.name, pa.nulls(rows, field.type)) for field in schema]
    return pa.table(columns, schema=schema)
