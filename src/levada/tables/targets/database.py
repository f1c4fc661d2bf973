"""What PostgreSQL and MySQL share: the modes of writing, in one transaction."""

from abc import abstractmethod
from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Any

import pyarrow as pa

from levada.errors import DataError, UsageError
from levada.tables.batches import Batch
from levada.tables.columns import NATIVE, UNBOUNDED, marked
from levada.tables.duck import Connection
from levada.tables.evolution import Limits
from levada.tables.options import Mode
from levada.tables.targets.address import Address
from levada.tables.targets.base import Plan, Target
from levada.tables.targets.outgoing import columns_of, keys_as, refuse_unstorable, rows_of

COMMITS = "_levada_commits"  # the two-phase writes that are done; a plain load leaves no trace
INCOMING = "_levada_incoming"
PAGE = 20_000  # rows
Pages = Generator[Sequence[Sequence[Any]], None, None]


class DatabaseTarget(Target):
    limits = Limits(nested=False, untyped=False)
    table: str  # quoted
    drop_incoming: str

    def __init__(self, address: Address) -> None:
        self.label = address.label

    @abstractmethod
    def quote(self, name: str) -> str: ...

    @abstractmethod
    def execute(self, sql: str, *values: object) -> list[tuple[Any, ...]]: ...

    @abstractmethod
    def query_schema(self, sql: str) -> pa.Schema:
        """The columns of a user's query. A type that only the server knows is text."""

    @abstractmethod
    def query_rows(self, sql: str, schema: pa.Schema) -> Pages:
        """Run a user's query as it was written, in a transaction that can only read."""

    @abstractmethod
    def insert(
        self, connection: Connection, table: str, fields: Sequence[pa.Field], rows: str
    ) -> None:
        """Send the rows of a DuckDB query."""

    @abstractmethod
    def update(self, names: Sequence[str], same_key: str) -> str:
        """SQL that sets these columns of the table, `t`, from the incoming rows, `i`."""

    @abstractmethod
    def delete(self, same_key: str) -> str:
        """SQL that deletes the rows of the table, `t`, that match an incoming row, `i`."""

    @abstractmethod
    def same(self, field: pa.Field, nulls_match: bool) -> str: ...

    @abstractmethod
    def unstorable(self, field: pa.Field, value: str) -> tuple[str, str] | None: ...

    @abstractmethod
    def dependents(self) -> list[tuple[str, bool]]:
        """The tables that a deletion from this one would reach, and whether each is this one."""

    @abstractmethod
    def changing(self, plan: Plan, *, remember: bool, keep: bool) -> AbstractContextManager[None]:
        """Alter the table, and run the block in a transaction that is kept or rolled back."""

    def stage(self, connection: Connection, plan: Plan, *, rehearse: bool) -> dict[str, Any]:
        if plan.options.partition_by or plan.options.properties:
            raise UsageError("partitions and properties are for tables in the warehouse")
        refuse_unstorable(connection, plan, self.unstorable)
        if rehearse:  # only the server knows its constraints, triggers and privileges
            with self.changing(plan, remember=False, keep=False):
                self._write(connection, plan)
        return {}

    def apply(
        self, connection: Connection, plan: Plan, staged: Mapping[str, Any], *, remember: bool
    ) -> None:
        with self.changing(plan, remember=remember, keep=True):
            self._write(connection, plan)

    def definitions(self, plan: Plan) -> list[str]:
        """The body of CREATE TABLE."""
        columns = [
            f"{self.quote(f.name)} {self.type_name(f)}{'' if f.nullable else ' NOT NULL'}"
            for f in plan.after
        ]
        key = [f"PRIMARY KEY ({self.names(plan.options.key)})"]
        return columns + key if plan.options.mode == "upsert" else columns

    def names(self, names: Sequence[str]) -> str:
        return ", ".join(map(self.quote, names))

    def _write(self, connection: Connection, plan: Plan) -> None:
        if plan.options.mode == "merge":
            self._merge(connection, plan)
            return
        mode = "append" if plan.before is None else plan.options.mode
        if mode == "overwrite":
            self._empty()
        if mode == "replace":
            self._refuse_cascade(mode)
        if mode in ("replace", "delete"):
            assert plan.keys
            key = [plan.after.field(name) for name in plan.options.key]
            self._receive(connection, key, [keys_as(plan.keys, key)])
            self.execute(self.delete(" AND ".join(self.same(field, True) for field in key)))
        if mode == "upsert" and plan.batches:
            self._upsert(connection, plan)
        elif mode != "delete":
            for batch in plan.batches:
                self.insert(connection, self.table, columns_of(batch, plan), rows_of(batch, plan))

    def _empty(self) -> None:
        self._refuse_cascade("overwrite")
        self.execute(f"DELETE FROM {self.table}")

    def _refuse_cascade(self, mode: Mode) -> None:
        # Of its own rows, an overwrite keeps none for a key to reach.
        if dependents := [name for name, own in self.dependents() if not own or mode == "replace"]:
            raise DataError(
                f"to {mode} {self.label} would also delete or change rows of {dependents[0]}, "
                "through a foreign key",
                hint="use `--mode upsert`, or drop the key",
            )

    def _merge(self, connection: Connection, plan: Plan) -> None:
        def write(mode: Mode, batches: list[Batch]) -> None:
            options = plan.options._replace(mode=mode)
            self._write(connection, plan._replace(options=options, batches=batches))

        exists = plan.before is not None
        write("delete", [])
        for action, batch in zip(plan.actions, plan.batches, strict=True):
            if action != "update" and batch.rows:
                write("upsert" if action == "upsert" else "append", [batch])
            elif exists and batch.rows:
                self._upsert(connection, plan._replace(batches=[batch]), inserts=False)

    def _receive(self, connection: Connection, fields: list[pa.Field], selects: list[str]) -> None:
        names = self.names([field.name for field in fields])
        self.execute(self.drop_incoming)
        self.execute(
            f"CREATE TEMPORARY TABLE {INCOMING} AS SELECT {names} FROM {self.table} LIMIT 0"
        )
        for rows in selects:
            self.insert(connection, INCOMING, fields, rows)

    def _refuse_equal_keys(self, plan: Plan) -> None:
        """Texts that differ may be one key to the server, whose collation can ignore case."""
        key = plan.options.key
        if all(plan.after.field(name).type != pa.string() for name in key):
            return
        whole = " AND ".join(f"{self.quote(name)} IS NOT NULL" for name in key)
        for found in self.execute(
            f"SELECT {self.names(key)} FROM {INCOMING} WHERE {whole} "
            f"GROUP BY {self.names(key)} HAVING count(*) > 1 LIMIT 1"
        ):
            shown = ", ".join(f"{name} = {value}" for name, value in zip(key, found, strict=True))
            raise DataError(
                f"{self.label} takes several of the new keys for {shown}, "
                "so it is unclear which row should win",
                hint="they may differ only in letter case, accents or trailing spaces",
            )

    def _upsert(self, connection: Connection, plan: Plan, inserts: bool = True) -> None:
        fields = columns_of(plan.batches[0], plan)
        self._receive(connection, fields, [rows_of(batch, plan) for batch in plan.batches])
        self._refuse_equal_keys(plan)
        same_key = " AND ".join(self.same(plan.after.field(n), False) for n in plan.options.key)
        others = [field.name for field in fields if field.name not in plan.options.key]
        statements = [self.update(others, same_key)] if others else []
        names = self.names([field.name for field in fields])
        known = f"EXISTS (SELECT 1 FROM {self.table} t WHERE {same_key})"
        if inserts:
            statements.append(
                f"INSERT INTO {self.table} ({names}) SELECT {names} FROM {INCOMING} i "
                f"WHERE NOT {known}"
            )
        self.take_incoming(statements, fields, same_key, "true" if inserts else known)

    def take_incoming(
        self, statements: Sequence[str], fields: Sequence[pa.Field], same_key: str, due: str
    ) -> None:
        """Run an upsert's statements, which should write the incoming rows that meet `due`."""
        for statement in statements:
            self.execute(statement)


def unbounded(field: pa.Field, native: str | None = None) -> pa.Field:
    """A column of decimals whose type here grows with each write's values, from the least."""
    return marked(marked(field.with_type(pa.decimal128(1, 0)), UNBOUNDED), NATIVE, native)


def to_batches(
    schema: pa.Schema, pages: Iterator[Sequence[Sequence[Any]]], label: str
) -> Iterator[pa.RecordBatch]:
    for rows in pages:
        columns = []
        for field, values in zip(schema, zip(*rows, strict=True), strict=True):
            try:
                columns.append(pa.array(values, field.type))
            except (pa.ArrowException, TypeError, ValueError) as error:
                raise DataError(f"{label}: column `{field.name}` cannot be read: {error}") from None
        yield pa.record_batch(columns, schema=schema)
