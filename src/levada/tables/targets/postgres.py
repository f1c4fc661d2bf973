"""PostgreSQL tables. The DDL and the COPY are one transaction."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from decimal import Decimal
from functools import partial
from operator import call
from typing import Any

import psycopg
import pyarrow as pa
from psycopg.sql import Literal
from psycopg.types.string import TextLoader
from pyarrow import types

from levada.errors import DataError, RunError, TypeMismatchError, UnsupportedError
from levada.server_sql import require_query, script_statements
from levada.tables.batches import refuse_repeated_names
from levada.tables.columns import (
    DEFAULTED,
    NATIVE,
    UNBOUNDED,
    WIDTH,
    find,
    mark,
    marked,
    type_name,
    width_of,
)
from levada.tables.duck import Connection, quoted
from levada.tables.evolution import Change
from levada.tables.options import Options
from levada.tables.targets.address import Address
from levada.tables.targets.base import Piece, Plan, StreamingTarget
from levada.tables.targets.database import (
    COMMITS,
    INCOMING,
    PAGE,
    DatabaseTarget,
    Pages,
    to_batches,
    unbounded,
)
from levada.tables.targets.postgres_copy import Session, copy_rows, is_binary
from levada.tables.targets.postgres_lanes import (
    HIDDEN,
    doomed,
    drop_abandoned,
    in_lanes,
    more_sessions,
)
from levada.tables.targets.postgres_losses import (
    LONGEST_NAME,
    changed_when,
    refuse_narrowed,
    wider_type,
)

_NUMERIC = psycopg.postgres.types["numeric"].oid
_BATCH = 16_384
_TYPES = {
    "boolean": pa.bool_(),
    "smallint": pa.int16(),
    "integer": pa.int32(),
    "bigint": pa.int64(),
    "real": pa.float32(),
    "double precision": pa.float64(),
    "text": pa.string(),
    "bytea": pa.binary(),
    "date": pa.date32(),
    "timestamp without time zone": pa.timestamp("us"),
    "timestamp with time zone": pa.timestamp("us", "UTC"),
}
_NAMES = {kind: name for name, kind in _TYPES.items()} | {pa.int8(): "smallint"}
_COLUMNS = """
    SELECT attname, NOT attnotnull, atthasdef OR attidentity <> '', CASE WHEN typtype = 'd'
        THEN format_type(typbasetype, typtypmod) ELSE format_type(atttypid, atttypmod) END
    FROM pg_attribute JOIN pg_type ON pg_type.oid = atttypid
    WHERE attrelid = to_regclass(%s) AND attnum > 0 AND NOT attisdropped ORDER BY attnum"""
_DRESS = """
    SELECT CASE WHEN typtype = 'd' THEN atttypid::regtype::text END, (
        SELECT format('%%s.%%I', collnamespace::regnamespace, collname) FROM pg_collation
        WHERE oid = attcollation AND oid <> typcollation)
    FROM pg_attribute JOIN pg_type ON pg_type.oid = atttypid
    WHERE attrelid = to_regclass(%s) AND attname = %s"""
_PASSED_ON = """
    WITH RECURSIVE child(id) AS (
        SELECT inhrelid FROM pg_inherits JOIN pg_class parent ON parent.oid = inhparent
        WHERE inhparent = to_regclass(%s) AND relkind = 'r'
        UNION SELECT inhrelid FROM pg_inherits JOIN child ON id = inhparent)
    SELECT coalesce(sum(pg_stat_get_xact_tuples_inserted(id)), 0)::bigint FROM child"""
_ONLY_ROWS = ("insert", "update", "delete", "truncate")  # statements that change no column


class PostgresTarget(DatabaseTarget, StreamingTarget):
    drop_incoming = f"DROP TABLE IF EXISTS pg_temp.{INCOMING}"

    def __init__(self, address: Address) -> None:
        super().__init__(address)
        given = {
            "host": address.host,
            "port": address.port,
            "user": address.user,
            "password": address.password,
            "dbname": address.database,
        }
        settings: dict[str, Any] = {name: value for name, value in given.items() if value}
        settings = {
            "connect_timeout": 20,
            **settings,
            **address.parameters,
            "client_encoding": "utf8",
        }
        self._connect = partial(psycopg.connect, autocommit=True, **settings)
        with self._errors():
            self._server = self._connect()
        self.execute("SET TimeZone = 'UTC'; SET DateStyle = 'ISO'; SET extra_float_digits = 3")
        self._space = address.table.split(".", 1)[:-1]
        self._name = address.table.split(".", 1)[-1]
        self.table = self._resolve()

    def _resolve(self) -> str:
        """The table as it is spelled; failing that, the one that differs only in letter case."""
        place = "lower(nspname) = lower(%s)" if self._space else "pg_table_is_visible(c.oid)"
        found = self.execute(
            "SELECT nspname, relname FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace "
            f"WHERE {place} AND lower(relname) = lower(%s) ORDER BY relname = %s DESC",
            *self._space,
            self._name,
            self._name,
        )
        if found and self._space:
            self._space = [found[0][0]]
        return ".".join(map(self.quote, found[0] if found else [*self._space, self._name]))

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except psycopg.Error as error:
            said = error.diag
            parts = (said.message_primary or str(error), said.message_detail, said.context)
            message = "; ".join(part.strip().partition("\n")[0] for part in parts if part)
            of_data = isinstance(error, psycopg.DataError | psycopg.IntegrityError)
            raise (DataError if of_data else RunError)(f"{self.label}: {message}") from None

    def close(self) -> None:
        self._server.close()

    def quote(self, name: str) -> str:
        if len(name.encode()) > LONGEST_NAME:
            raise UnsupportedError(
                f"PostgreSQL's names have at most {LONGEST_NAME} bytes: `{name}`"
            )
        return quoted(name)

    def execute(self, sql: str, *values: object) -> list[tuple[Any, ...]]:
        with self._errors():
            cursor = self._server.execute(sql.encode(), values or None)
            return cursor.fetchall() if cursor.description else []

    @contextmanager
    def locked(self) -> Iterator[None]:
        # The lock lasts until the connection closes, which is when the write ends.
        self.execute("SELECT pg_advisory_lock(hashtext(%s))", f"levada {self._name.lower()}")
        self.table = self._resolve()
        yield

    def schema(self) -> pa.Schema | None:
        columns = self.execute(_COLUMNS, self.table)
        return pa.schema(self._sized(_field(*column)) for column in columns) if columns else None

    def schema_to_evolve(self, connection: Connection) -> pa.Schema | None:
        columns = self.execute(_COLUMNS, self.table)
        refuse_repeated_names((name for name, *_ in columns), self.label)
        return pa.schema(_field(*column) for column in columns) if columns else None

    def schema_to_write(self, connection: Connection, options: Options) -> pa.Schema | None:
        statements = [s for text in options.before_sql for s in script_statements(text, "postgres")]
        if all(each.words[0] in _ONLY_ROWS for each in statements):
            return self.schema_to_evolve(connection)
        with self._errors(), self._server.transaction(force_rollback=True):
            self._run(options.before_sql)
            return self.schema_to_evolve(connection)

    def _run(self, scripts: Sequence[str]) -> None:
        """Inside a block, the server itself refuses whatever would end the transaction."""
        for script in scripts:
            block = f"BEGIN EXECUTE {Literal(script).as_string(self._server)}; END"
            self.execute(f"DO {Literal(block).as_string(self._server)}")
            self.table = self._resolve()

    def _sized(self, field: pa.Field) -> pa.Field:
        """A decimal type for a column's present values, or text if there is none."""
        if not types.is_decimal(field.type) or not mark(field, UNBOUNDED):
            return field
        name = self.quote(field.name)
        [(digits, scale, odd)] = self.execute(
            f"SELECT max(length(trunc(abs({name}))::text)), max(scale({name})), "
            f"bool_or(scale({name}) IS NULL) FROM {self.table} WHERE {name} IS NOT NULL"
        )
        return self._holding(field, digits or 0, scale or 0, odd)

    def _holding(self, field: pa.Field, digits: int, scale: int, odd: bool) -> pa.Field:
        fits = not odd and digits + scale <= self.limits.precision
        return field.with_type(pa.decimal128(38, scale) if fits else pa.string())

    @contextmanager
    def _reading(self, sql: str) -> Iterator[psycopg.ServerCursor[Any]]:
        require_query(sql, "postgres")
        with self._errors(), self._server.transaction(force_rollback=True):
            self.execute("SET TRANSACTION READ ONLY; SET LOCAL cursor_tuple_fraction = 1")
            with self._server.cursor("rows") as cursor:
                yield cursor.execute(sql.encode())

    def query_schema(self, sql: str) -> pa.Schema:
        with self._reading(sql) as cursor:
            result = cursor.pgresult
            assert result
            fields = []
            for at, column in enumerate(cursor.description or ()):
                type = result.ftype(at), result.fmod(at)
                [(described,)] = self.execute("SELECT format_type(%s::oid, %s::int)", *type)
                fields.append(_field(column.name, True, False, described))
            # Only its values tell the scale of a number that was computed.
            sizes = {at: (0, 0, False) for at, field in enumerate(fields) if mark(field, UNBOUNDED)}
            while sizes and (rows := cursor.fetchmany(PAGE)):
                for at, size in sizes.items():
                    found = (_size(row[at]) for row in rows if row[at] is not None)
                    sizes[at] = tuple(map(max, zip(size, *found, strict=True)))
        return pa.schema(
            (self._holding(field, *sizes[at]) if at in sizes else field).remove_metadata()
            for at, field in enumerate(fields)
        )

    def query_rows(self, sql: str, schema: pa.Schema) -> Pages:
        with self._reading(sql) as cursor:
            result = cursor.pgresult
            assert result
            texts = [at for at, kind in enumerate(schema.types) if kind == pa.string()]
            for oid in {result.ftype(at) for at in texts} - {_NUMERIC}:
                cursor.adapters.register_loader(oid, TextLoader)
            wide = {at for at in texts if result.ftype(at) == _NUMERIC}
            while rows := cursor.fetchmany(PAGE):
                yield [_spelt(row, wide) for row in rows] if wide else rows

    def read(self) -> pa.RecordBatchReader:
        if (schema := self.schema()) is None:
            raise self.unknown()
        columns = (self.quote(f.name) + ("::text" if f.type == pa.string() else "") for f in schema)

        def pages() -> Iterator[list[tuple[Any, ...]]]:
            with self._errors(), self._server.transaction(), self._server.cursor("rows") as cursor:
                cursor.execute(f"SELECT {', '.join(columns)} FROM {self.table}".encode())
                while rows := cursor.fetchmany(PAGE):
                    yield rows

        return pa.RecordBatchReader.from_batches(schema, to_batches(schema, pages(), self.label))

    def type_name(self, field: pa.Field) -> str:
        native, width = mark(field, NATIVE), width_of(field)
        if mark(field, UNBOUNDED):
            return native or "numeric"
        if types.is_decimal(field.type):
            return type_name(field.type).replace("decimal", "numeric")
        if field.type not in _NAMES:
            raise UnsupportedError(f"PostgreSQL has no type for `{field.name}`, a {field.type}")
        if width is None:
            return {None: _NAMES[field.type], "json": "jsonb", "char": "text"}.get(native) or str(
                native
            )
        if types.is_timestamp(field.type):
            return _NAMES[field.type].replace("timestamp", f"timestamp({width})")
        return f"{native or 'varchar'}({width})"

    def statements(self, plan: Plan) -> list[str]:
        if plan.before is None:
            return [self._creation(self.table, plan)]
        clauses = {
            "add": "ADD COLUMN {} {}",
            "widen": "ALTER COLUMN {} TYPE {}",
            "relax": "ALTER COLUMN {} DROP NOT NULL",
        }
        return [
            f"ALTER TABLE {self.table} "
            + clauses[change.action].format(self.quote(change.after.name), self._new_type(change))
            for change in plan.changes
        ]

    def _creation(self, table: str, plan: Plan) -> str:
        return f"CREATE TABLE {table} ({', '.join(self.definitions(plan))})"

    def _new_type(self, change: Change) -> str:
        """A change of type forgets the column's collation, and its domain's rules."""
        if change.action != "widen":
            return self.type_name(change.after)
        [(domain, collation)] = self.execute(_DRESS, self.table, change.after.name)
        if domain:
            raise TypeMismatchError(
                f"cannot {change.describe(self.type_name)}: it would leave the domain {domain}"
            )
        return self.type_name(change.after) + (f" COLLATE {collation}" if collation else "")

    def unstorable(self, field: pa.Field, value: str) -> tuple[str, str] | None:
        """COPY refuses whatever else it would change."""
        native = mark(field, NATIVE) or ""
        lost = changed_when(native, value, self.execute)
        return (" OR ".join(lost), f"would be changed in a column of {native}") if lost else None

    def stage(self, connection: Connection, plan: Plan, *, rehearse: bool) -> dict[str, Any]:
        refuse_narrowed(connection, plan, self.execute)
        return super().stage(connection, plan, rehearse=rehearse)

    @contextmanager
    def changing(self, plan: Plan, *, remember: bool, keep: bool) -> Iterator[None]:
        with self._errors(), self._server.transaction(force_rollback=not keep):
            drop_abandoned(self._server, HIDDEN + plan.id)
            if (remember or not keep) and not self._has_commits():
                self.execute("SELECT pg_advisory_xact_lock(hashtext(%s))", COMMITS)
                self.execute(f"CREATE TABLE IF NOT EXISTS {self._commits} (id text PRIMARY KEY)")
            if remember:
                self.execute(f"INSERT INTO {self._commits} VALUES ('{plan.id}')")
            self._run(plan.options.before_sql)
            for statement in self.statements(plan):
                self.execute(statement)
            self._new = plan.before is None
            yield
            self._run(plan.options.after_sql)
            self.execute("SET CONSTRAINTS ALL IMMEDIATE")
            if plan.announce:
                plan.announce(self.execute("SELECT txid_current()::text")[0][0])

    def has_committed(self, token: str, announce: Callable[[str], None]) -> bool:
        """One too old to be remembered may have. To ask about one yet to come is an error."""
        committed = self.execute(
            "SELECT txid_status(id) = 'committed' IS NOT false "
            "FROM (SELECT %s::bigint AS id) given "
            "WHERE id < txid_snapshot_xmax(txid_current_snapshot())",
            token,
        ) == [(True,)]
        exists = committed and self.execute(_COLUMNS, self.table)
        return bool(exists and self.execute(f"SELECT 1 FROM {self.table} LIMIT 1"))

    def dependents(self) -> list[tuple[str, bool]]:
        found = self.execute(
            "SELECT conrelid::regclass::text, conrelid = confrelid FROM pg_constraint "
            "WHERE confrelid = to_regclass(%s) AND confdeltype IN ('c', 'n', 'd') ORDER BY 1",
            self.table,
        )
        return [(name, own) for name, own in found]

    @property
    def _commits(self) -> str:
        return self._beside(COMMITS)

    def _beside(self, name: str) -> str:
        return ".".join([*map(self.quote, self._space), name])

    def _has_commits(self) -> bool:
        return self.execute("SELECT to_regclass(%s)", self._commits)[0][0] is not None

    def has_applied(self, plan: Plan) -> bool:
        done = f"SELECT 1 FROM {self._commits} WHERE id = '{plan.id}'"
        return self._has_commits() and bool(self.execute(done))

    def insert(
        self, connection: Connection, table: str, fields: Sequence[pa.Field], rows: str
    ) -> None:
        if not is_binary(fields):
            columns = (
                rf"'\x' || hex({quoted(f.name)})" if types.is_binary(f.type) else quoted(f.name)
                for f in fields
            )
            rows = f"SELECT {', '.join(columns)} FROM ({rows})"
        batches = connection.sql(rows).to_arrow_reader(_BATCH)
        self._copy(fields, batches.schema, table, batches)

    def _copy(
        self,
        fields: Sequence[pa.Field],
        schema: pa.Schema,
        table: str,
        batches: Iterable[pa.RecordBatch],
    ) -> int:
        """A trigger may skip a row, or pass it to a child table, which COPY does not count."""
        sent = 0

        def counted() -> Iterator[pa.RecordBatch]:
            nonlocal sent
            for batch in batches:
                sent += len(batch)
                yield batch

        [(earlier,)] = self.execute(_PASSED_ON, table)
        kept = copy_rows(fields, schema, self._server, table, counted(), freeze=self._new)
        if kept < sent:
            self._refuse_skipped(sent - kept - (self.execute(_PASSED_ON, table)[0][0] - earlier))
        return sent

    def take_incoming(
        self, statements: Sequence[str], fields: Sequence[pa.Field], same_key: str, due: str
    ) -> None:
        """A trigger that skips a row is harmless if the table has that very row."""
        with self._errors():
            written = sum(self._server.execute(sql.encode()).rowcount for sql in statements)
        rows = f"SELECT count(*) FROM {INCOMING} i WHERE {due}"
        if (short := self.execute(rows)[0][0] - written) > 0:
            old, new = (", ".join(f"{side}.{self.quote(f.name)}" for f in fields) for side in "ti")
            [(absent,)] = self.execute(
                f"{rows} AND NOT EXISTS (SELECT 1 FROM {self.table} t "
                f"WHERE {same_key} AND ROW({old})::text = ROW({new})::text)"
            )
            self._refuse_skipped(min(short, absent))

    def _refuse_skipped(self, rows: int) -> None:
        if rows > 0:
            raise DataError(
                f"{self.label}: a trigger or a rule would skip {rows} of the rows",
                hint="nothing was loaded; leave those rows out, or disable it",
            )

    def takes_unchecked(self, field: pa.Field) -> bool:
        return not (self.unstorable(field, "value") or wider_type(field))

    def stream(self, plan: Plan, schema: pa.Schema, parts: Iterable[pa.Table]) -> int:
        with self.changing(plan, remember=False, keep=True):
            if plan.options.mode == "overwrite" and plan.before is not None:
                self._empty()
            return self._copy(_fields(plan, schema), schema, self.table, _batches(parts))

    def fill_new(self, plan: Plan, schema: pa.Schema, pieces: Iterator[Piece]) -> int | None:
        hidden = self._beside(name := HIDDEN + plan.id)

        def fill(session: Session, share: Iterator[Piece]) -> int:
            batches = _batches(map(call, share))
            return copy_rows(_fields(plan, schema), schema, session, hidden, batches)

        with self._errors(), more_sessions(self._server, self._connect) as sessions:
            if not sessions:
                return None
            watcher, *helpers = sessions
            with doomed(name, hidden, self._server, watcher):
                self.execute(self._creation(hidden, plan))
                with self.changing(plan._replace(before=plan.after), remember=False, keep=True):
                    rows = in_lanes(fill, [self._server, *helpers], pieces)
                    self.execute(f"ALTER TABLE {hidden} RENAME TO {self.quote(self._name)}")
        return rows

    def same(self, field: pa.Field, nulls_match: bool) -> str:
        name = self.quote(field.name)
        nulls = nulls_match and self.execute(
            f"SELECT 1 FROM {INCOMING} WHERE {name} IS NULL LIMIT 1"
        )
        return f"t.{name} {'IS NOT DISTINCT FROM' if nulls else '='} i.{name}"

    def update(self, names: Sequence[str], same_key: str) -> str:
        assignments = ", ".join(f"{name} = i.{name}" for name in map(self.quote, names))
        return f"UPDATE {self.table} t SET {assignments} FROM {INCOMING} i WHERE {same_key}"

    def delete(self, same_key: str) -> str:
        return f"DELETE FROM {self.table} t USING {INCOMING} i WHERE {same_key}"


def _size(value: Decimal) -> tuple[int, int, bool]:
    """Its digits before and after the point, and whether it is NaN or infinite."""
    whole, _, places = f"{value.copy_abs():f}".partition(".")
    return len(whole), len(places), not value.is_finite()


def _spelt(row: Sequence[Any], decimals: set[int]) -> list[Any]:
    return [v if v is None or at not in decimals else f"{v:f}" for at, v in enumerate(row)]


def _fields(plan: Plan, schema: pa.Schema) -> list[pa.Field]:
    return [field for name in schema.names if (field := find(plan.after, name)) is not None]


def _batches(parts: Iterable[pa.Table]) -> Iterator[pa.RecordBatch]:
    return (batch for part in parts for batch in part.to_batches(_BATCH))


def _field(name: str, nullable: bool, defaulted: bool, described: str) -> pa.Field:
    sizes = [int(size) for size in re.findall(r"-?\d+", "".join(re.findall(r"\(.*\)", described)))]
    base = re.sub(r"\(.*\)", "", described)
    field = pa.field(name, _TYPES.get(base, pa.string()), nullable)
    if base == "numeric" and not sizes:
        field = unbounded(field)
    elif base == "numeric":
        precision, scale = sizes
        if not 0 <= scale <= precision:
            raise UnsupportedError(f"column `{name}` is {described}, which Levada does not handle")
        fits = precision <= 38
        field = field.with_type(pa.decimal128(*sizes)) if fits else unbounded(field, described)
    elif base in ("character", "character varying") or base in _TYPES:
        field = marked(field, WIDTH, sizes[0] if sizes else None)
        field = marked(field, NATIVE, "char" if base == "character" else None)
    else:  # such as uuid, jsonb or an array: it travels as text, which the server checks
        field = marked(field, NATIVE, described)
    return marked(field, DEFAULTED, defaulted or None)
