"""Kinetica has no transactions, so rows gather in a staging table and move in one call."""

import io
import json
import logging
import os
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any

import fastavro
import gpudb
import pyarrow as pa
from pyarrow import types

from levada.errors import RunError, UnsupportedError, UsageError
from levada.tables.columns import NATIVE, WIDTH, find, mark, marked
from levada.tables.duck import Connection, quoted
from levada.tables.evolution import Limits
from levada.tables.targets import kinetica_types as wire
from levada.tables.targets.address import Address
from levada.tables.targets.base import Plan, Target
from levada.tables.targets.outgoing import beyond_places, columns_of, refuse_unstorable, rows_of

_BATCH = 10_000
_STAGING_MINUTES = 24 * 60  # the server then drops what a killed load left
_MARKER_MINUTES = 30 * 24 * 60
_COLUMN_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]{0,199}")


class KineticaTarget(Target):
    limits = Limits(
        nested=False,
        zones=False,
        untyped=False,
        precision=27,
        second_digits=3,
        widest=256,
        bounded_text=True,
    )

    def __init__(self, address: Address) -> None:
        if not address.host:
            raise UsageError("a Kinetica URL needs a host, as in kinetica://localhost:9191#table")
        self.label, self._table = address.label, address.table
        self._old = f"{self._table}_levada_old"
        options = gpudb.GPUdb.Options()
        options.max_retries = 0  # the client would send an insert again, and double its rows
        options.disable_auto_discovery = options.disable_failover = True
        options.logging_level = logging.CRITICAL
        options.username = address.user
        options.password = address.password or os.environ.get("KINETICA_PASSWORD")
        scheme = "https" if address.scheme == "kineticas" else "http"
        url = f"{scheme}://{address.host}:{address.port or 9191}/{address.database}".rstrip("/")
        with self._errors():
            self._server = gpudb.GPUdb(host=url, options=options)

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except gpudb.GPUdbException as error:
            raise RunError(f"{self.label}: {error}") from None

    def _call(self, endpoint: str, *arguments: object, **named: object) -> Any:
        with self._errors():
            reply = getattr(self._server, endpoint)(*arguments, **named)
        if not reply.is_ok():
            raise RunError(f"{self.label}: {reply.get_error_msg()}")
        return reply

    def _exists(self, table: str) -> bool:
        return bool(self._call("has_table", table).table_exists)

    def _drop(self, table: str) -> None:
        if self._exists(table):
            self._call("clear_table", table)

    def _size(self) -> int:
        return int(self._call("show_table", self._table, {"get_sizes": "true"}).sizes[0])

    def _beside(self, purpose: str, plan: Plan) -> str:
        space, dot, _ = self._table.rpartition(".")
        return f"{space}{dot}levada_{purpose}_{plan.id}"

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Kinetica has no lock to take. This only undoes an overwrite that was cut short."""
        if not self._exists(self._table) and self._exists(self._old):
            self._rename(self._old, self._table)
        yield

    def _rename(self, table: str, name: str) -> None:
        self._call("alter_table", table, "rename_table", name.rpartition(".")[2])

    def schema(self) -> pa.Schema | None:
        if not self._exists(self._table):
            return None
        shown = self._call("show_table", self._table)
        return wire.to_schema(shown.type_schemas[0], shown.properties[0])

    def read(self) -> pa.RecordBatchReader:
        if (schema := self.schema()) is None:
            raise self.unknown()

        def batches() -> Iterator[pa.RecordBatch]:
            offset, more = 0, True
            while more:
                page = self._call("get_records", self._table, offset, _BATCH, get_record_type=False)
                avro = fastavro.parse_schema(json.loads(page.type_schema))
                rows: list[Any] = [
                    fastavro.schemaless_reader(io.BytesIO(row), avro, None)
                    for row in page.records_binary
                ]
                columns = [wire.from_wire(f, [row[f.name] for row in rows]) for f in schema]
                yield pa.record_batch(columns, schema=schema)
                offset, more = offset + len(rows), page.has_more_records

        return pa.RecordBatchReader.from_batches(schema, batches())

    def type_name(self, field: pa.Field) -> str:
        base, subtype = wire.base_and_subtype(field)
        return subtype or base

    def statements(self, plan: Plan) -> list[str]:
        def column(field: pa.Field) -> str:
            properties = ", ".join(wire.properties_of(field))
            return f"{field.name} {wire.base_and_subtype(field)[0]}({properties})"

        if plan.before is None:
            return [f"CREATE TABLE {self._table} ({', '.join(map(column, _keyed(plan)))})"]
        verbs = {"add_column": "ADD", "change_column": "ALTER COLUMN"}
        return [f"ALTER TABLE {self._table} {verbs[a]} {column(f)}" for a, f in _alterations(plan)]

    def stage(self, connection: Connection, plan: Plan, *, rehearse: bool) -> dict[str, Any]:
        options = plan.options
        if (
            options.mode in ("replace", "delete", "merge")
            or options.partition_by
            or options.properties
        ):
            raise UnsupportedError(
                "a Kinetica table takes append, overwrite and upsert, unpartitioned"
            )
        for change in plan.changes:
            if change.action == "add" and not _COLUMN_NAME.fullmatch(change.after.name):
                raise UnsupportedError(
                    f"`{change.after.name}` is not a Kinetica name: use letters, digits and _"
                )
        primary = [f.name for f in _keyed(plan) if wire.PRIMARY_KEY in wire.kept_properties(f)]
        if options.mode == "upsert":
            if set(primary) != set(options.key):
                raise UsageError(
                    f"Kinetica upserts by the primary key: {', '.join(primary) or 'none'}"
                )
            if absent := [
                f.name for b in plan.batches for f in plan.after if not find(b.schema, f.name)
            ]:
                raise UsageError(f"Kinetica upserts whole rows, and the data has no `{absent[0]}`")
        for field in plan.after:  # a row on the wire has every column, so no default would apply
            words = map(str.lower, wire.kept_properties(field))
            filled = any(word.startswith(("default", "init_with_")) for word in words)
            if filled and not all(find(batch.schema, field.name) for batch in plan.batches):
                raise UnsupportedError(
                    f"the data has no `{field.name}`, and Levada cannot have Kinetica "
                    "fill in its default"
                )
        refuse_unstorable(connection, plan, _unstorable)
        return {}

    def apply(
        self, connection: Connection, plan: Plan, staged: Mapping[str, Any], *, remember: bool
    ) -> None:
        staging, fields = self._beside("staging", plan), _keyed(plan)
        replacing = plan.before is None or plan.options.mode == "overwrite"
        self._drop(staging)
        self._create(staging, fields, _STAGING_MINUTES)
        self._insert(connection, plan, staging, fields)
        if not self.is_current(connection, plan, staged):
            raise RunError(
                f"another load changed {self.label}; nothing was loaded", hint="run it again"
            )
        if replacing:
            self._swap_in(staging, plan)
        else:
            for action, field in _alterations(plan):
                described = {
                    "column_type": wire.base_and_subtype(field)[0],
                    "column_properties": ",".join(wire.properties_of(field)),
                }
                self._call("alter_table", self._table, action, field.name, described)
            self._append(staging, plan)
        if remember:
            self._remember(plan)
        self.discard(plan)

    def _remember(self, plan: Plan) -> None:
        if not self._exists(marker := self._beside("done", plan)):
            self._create(marker, [pa.field("done", pa.int32())], _MARKER_MINUTES)

    def _create(self, table: str, fields: list[pa.Field], minutes: int) -> None:
        properties = {field.name: wire.properties_of(field) for field in fields}
        made = self._call("create_type", json.dumps(wire.avro_schema(fields)), "levada", properties)
        self._call("create_table", table, made.type_id, {"ttl": str(minutes)})

    def _insert(
        self, connection: Connection, plan: Plan, table: str, fields: list[pa.Field]
    ) -> None:
        avro = fastavro.parse_schema(wire.avro_schema(fields))
        absent = dict.fromkeys(field.name for field in fields)

        def encoded(row: dict[str, Any]) -> bytes:
            fastavro.schemaless_writer(out := io.BytesIO(), avro, absent | row)
            return out.getvalue()

        for batch in plan.batches:
            columns = ", ".join(
                f"{wire.to_wire(f, quoted(f.name))} AS {quoted(f.name)}"
                for f in columns_of(batch, plan)
            )
            rows = connection.sql(f"SELECT {columns} FROM ({rows_of(batch, plan)})")
            for some in rows.to_arrow_reader(_BATCH):
                data = list(map(encoded, some.to_pylist()))
                if self._call("insert_records", table, data, "binary").count_inserted != len(data):
                    raise RunError(f"{self.label}: two rows have the same primary key")

    def _swap_in(self, staging: str, plan: Plan) -> None:
        self._call("alter_table", staging, "ttl", "-1")
        self._note_intent(plan, 0)
        if plan.before is not None:
            self._drop(self._old)
            self._rename(self._table, self._old)
        self._rename(staging, self._table)

    def _append(self, staging: str, plan: Plan) -> None:
        upsert = str(plan.options.mode == "upsert").lower()
        names = {name: name for name in plan.after.names}
        self._note_intent(plan, self._size())
        try:
            self._call(
                "append_records", self._table, staging, names, {"update_on_existing_pk": upsert}
            )
        except RunError:
            if not self.has_applied(plan):  # otherwise only the reply was lost
                raise

    def _note_intent(self, plan: Plan, rows_before: int) -> None:
        (plan.folder.parent / "rows-before").write_text(str(rows_before))
        if plan.announce:
            plan.announce(str(rows_before))

    def has_committed(self, token: str, announce: Callable[[str], None]) -> bool:
        """Kinetica keeps no record, so any growth counts."""
        return self._exists(self._table) and self._size() > int(token)

    def has_applied(self, plan: Plan) -> bool:
        if self._exists(self._beside("done", plan)):
            return True
        intent = plan.folder.parent / "rows-before"
        if plan.options.mode in ("overwrite", "upsert") or not intent.exists():
            return False  # to do either of those twice is harmless
        # The rows were on their way in. Only their count tells whether they arrived.
        added = self._size() - int(intent.read_text()) if self._exists(self._table) else 0
        if added not in (0, plan.rows):
            raise RunError(
                f"cannot tell whether {plan.rows} rows reached {self.label}: "
                f"it has grown by {added} since they were sent"
            )
        if added:
            self._remember(plan)
            self.discard(plan)
        return added > 0

    def discard(self, plan: Plan) -> None:
        with suppress(RunError), self.locked():  # a staging table expires by itself
            self._drop(self._beside("staging", plan))
            self._drop(self._old)


def _keyed(plan: Plan) -> list[pa.Field]:
    """The table's columns. A table made by an upsert has its key as the primary key."""
    if plan.before is not None or plan.options.mode != "upsert":
        return list(plan.after)

    def as_key(field: pa.Field) -> pa.Field:
        if field.type == pa.string():  # a key column can never be widened
            field = marked(field, WIDTH, 256)
        return marked(field.with_nullable(False), wire.KEPT, json.dumps([wire.PRIMARY_KEY]))

    return [as_key(field) if field.name in plan.options.key else field for field in plan.after]


def _alterations(plan: Plan) -> list[tuple[str, pa.Field]]:
    by_column = {change.route: change for change in plan.changes}.values()
    return [("add_column" if c.action == "add" else "change_column", c.after) for c in by_column]


def _unstorable(field: pa.Field, value: str) -> tuple[str, str] | None:
    if types.is_temporal(field.type):
        outside = f"{value}::date NOT BETWEEN '1000-01-01' AND '2900-01-01'"
        return outside, "is outside Kinetica's dates, 1000-01-01 to 2900-01-01"
    if mark(field, NATIVE) == "time":
        return beyond_places(value, 3), "is finer than Kinetica's milliseconds"
    return None
