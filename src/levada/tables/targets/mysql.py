"""MySQL and MariaDB tables. The rows are one transaction; DDL cannot be part of it."""

import hashlib
import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import pyarrow as pa
import pymysql
from pyarrow import types
from pymysql.constants import ER

from levada.errors import DataError, LevadaError, RunError, UnsupportedError, UsageError
from levada.server_sql import require_query, script_statements
from levada.tables.columns import NATIVE, WIDTH, mark, marked, width_of
from levada.tables.duck import Connection
from levada.tables.evolution import Limits
from levada.tables.options import Options
from levada.tables.targets.address import Address
from levada.tables.targets.base import Plan
from levada.tables.targets.database import (
    COMMITS,
    INCOMING,
    PAGE,
    DatabaseTarget,
    Pages,
    to_batches,
    unbounded,
)
from levada.tables.targets.mysql_types import SPELT, column_type, field_of, result_type, unstorable
from levada.tables.targets.mysql_values import value_lists

_KEY_WIDTH = 255
_PARAMETERS = {"unix_socket", "ssl_ca", "ssl_cert", "ssl_key"}
# Strict, so that the server refuses a value rather than cut it; and 0 is an id like any other.
_SESSION = (
    "SET time_zone = '+00:00', sql_notes = 1, "
    "sql_mode = 'STRICT_ALL_TABLES,NO_AUTO_VALUE_ON_ZERO,NO_ENGINE_SUBSTITUTION'"
)
_SERVERS_MODE = "SET sql_mode = @@global.sql_mode"  # for SQL that a user wrote
_REHEARSAL = "_levada_rehearsal"
_DOING, _DONE, _COMMITTED = "_levada_doing_", "_levada_done_", " committed"


class MySqlTarget(DatabaseTarget):
    limits = Limits(nested=False, zones=False, untyped=False, widest=4096)
    drop_incoming = f"DROP TEMPORARY TABLE IF EXISTS {INCOMING}"

    def __init__(self, address: Address) -> None:
        super().__init__(address)
        if unknown := sorted(set(address.parameters) - _PARAMETERS):
            known = ", ".join(sorted(_PARAMETERS))
            raise UsageError(
                f"a MySQL URL has no parameter `{unknown[0]}`", hint=f"it takes {known}"
            )
        space, _, self._name = address.table.rpartition(".")
        self._database = space or address.database
        extra: dict[str, Any] = {**address.parameters}
        if "ssl_ca" in extra:
            extra |= {"ssl_verify_cert": True, "ssl_verify_identity": True}
        with self._errors():
            self._server = pymysql.connect(
                host=address.host,
                port=address.port or 3306,
                user=address.user,
                password=(address.password or os.environ.get("MYSQL_PWD", "")).encode(),
                database=self._database or None,
                charset="utf8mb4",
                autocommit=True,
                init_command=_SESSION,
                **extra,
            )
        self._resolve()

    def _resolve(self) -> None:
        names = [name for (name,) in self.execute("SHOW TABLES")]
        alike = [name for name in names if name.lower() == self._name.lower()]
        self._name = alike[0] if alike and self._name not in alike else self._name
        self._exists, self._has_commits = bool(alike), COMMITS in names
        self.table = self.quote(self._name)

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except pymysql.Error as error:
            of_data = isinstance(error, pymysql.DataError | pymysql.IntegrityError)
            of_data |= error.args[0] == ER.TRUNCATED_WRONG_VALUE  # such as a date after 9999
            message = error.args[-1] or "the connection was lost"
            raise (DataError if of_data else RunError)(f"{self.label}: {message}") from None

    def close(self) -> None:
        if self._server.open:
            self._server.close()

    def quote(self, name: str) -> str:
        return f"`{name.replace('`', '``')}`"

    def execute(self, sql: str, *values: object) -> list[tuple[Any, ...]]:
        with self._errors(), self._server.cursor() as cursor:
            cursor.execute(sql, values or None)
            return list(cursor.fetchall())

    @contextmanager
    def locked(self) -> Iterator[None]:
        # The lock lasts until the connection closes, which is when the write ends.
        if self.execute("SELECT GET_LOCK(%s, 86400)", self._digest) != [(1,)]:
            raise RunError(f"{self.label} is locked by another load")
        self._resolve()
        yield

    @property
    def _digest(self) -> str:
        return hashlib.sha256(f"{self._database}.{self._name}".lower().encode()).hexdigest()

    def schema(self) -> pa.Schema | None:
        if not self._exists:
            return None
        return pa.schema(
            field_of(*column) for column in self.execute(f"SHOW COLUMNS FROM {self.table}")
        )

    def schema_to_evolve(self, connection: Connection) -> pa.Schema | None:
        schema = self.schema()
        return schema and pa.schema(
            unbounded(f, mark(f, NATIVE)) if types.is_decimal(f.type) and mark(f, NATIVE) else f
            for f in schema
        )

    def schema_to_write(self, connection: Connection, options: Options) -> pa.Schema | None:
        return self.schema_to_evolve(connection)  # no script that MySQL can undo changes it

    def read(self) -> pa.RecordBatchReader:
        if (schema := self.schema()) is None:
            raise self.unknown()
        forms = {
            pa.string(): "CAST({} AS CHAR)",
            pa.float32(): "{} + 0e0",
        }  # all of a float's digits
        columns = ", ".join(forms.get(f.type, "{}").format(self.quote(f.name)) for f in schema)

        pages = self._pages(f"SELECT {columns} FROM {self.table}", schema)
        return pa.RecordBatchReader.from_batches(schema, to_batches(schema, pages, self.label))

    def _pages(self, sql: str, schema: pa.Schema) -> Pages:
        truths = [types.is_boolean(kind) for kind in schema.types]
        with self._errors(), self._server.cursor(pymysql.cursors.SSCursor) as cursor:
            cursor.execute(sql)
            while rows := cursor.fetchmany(PAGE):
                yield [
                    [
                        bool(v) if truth and v in (0, 1) else v
                        for v, truth in zip(row, truths, strict=True)
                    ]
                    for row in rows
                ]

    def _only_read(self, sql: str) -> None:
        """For the rest of the connection."""
        require_query(sql, "mysql")
        for statement in (_SERVERS_MODE, "SET SESSION TRANSACTION READ ONLY", "BEGIN"):
            self.execute(statement)

    def query_schema(self, sql: str) -> pa.Schema:
        self._only_read(sql)
        self.execute("SET sql_select_limit = 0")
        with self._errors(), self._server.cursor(pymysql.cursors.SSCursor) as cursor:
            cursor.execute(sql)
            # A cursor's `description` does not tell text from bytes.
            columns = vars(cursor)["_result"].fields
            return pa.schema((column.name, result_type(column)) for column in columns)

    def query_rows(self, sql: str, schema: pa.Schema) -> Pages:
        self._only_read(sql)
        vars(self._server)["decoders"].update(dict.fromkeys(SPELT, str))
        return self._pages(sql, schema)

    def type_name(self, field: pa.Field) -> str:
        return column_type(field)

    def statements(self, plan: Plan) -> list[str]:
        return self._statements(plan, self.table, "TABLE")

    def _statements(self, plan: Plan, table: str, kind: str) -> list[str]:
        if plan.before is None:
            key = plan.options.key if plan.options.mode == "upsert" else ()
            indexable = (
                marked(f, WIDTH, width_of(f) or _KEY_WIDTH)
                if f.name in key and f.type == pa.string()
                else f
                for f in plan.after
            )
            body = ", ".join(self.definitions(plan._replace(after=pa.schema(indexable))))
            text = f"CHARSET=utf8mb4 COLLATE={self._exact_collation()}"
            return [f"CREATE {kind} {table} ({body}) ENGINE=InnoDB {text}"]
        clauses = {
            change.route: f"MODIFY {self._redefined(change.before, change.after)}"
            if change.before is not None
            else f"ADD COLUMN {self.quote(change.after.name)} {self.type_name(change.after)}"
            for change in plan.changes
        }
        return [f"ALTER TABLE {table} {', '.join(clauses.values())}"] if clauses else []

    def _exact_collation(self) -> str:
        """`utf8mb4_bin` ignores trailing spaces, but an old server has nothing better."""
        found = self.execute(
            "SHOW COLLATION WHERE Collation IN ('utf8mb4_0900_bin', 'utf8mb4_nopad_bin')"
        )
        return str(found[0][0]) if found else "utf8mb4_bin"

    def _redefined(self, before: pa.Field, after: pa.Field) -> str:
        """MODIFY forgets what it does not repeat, such as a default, so start from the old text."""
        name = self.quote(after.name)
        created = self.execute(f"SHOW CREATE TABLE {self.table}")[0][1]
        old_type = r"\w+(?:\((?:'(?:[^']|'')*'|[^)])*\))?(?: unsigned)?(?: zerofill)?"
        found = re.search(rf"^  {re.escape(name)} ({old_type})(.*?),?$", created, re.MULTILINE)
        if found is None:
            raise UnsupportedError(f"cannot alter column `{after.name}` of {self.label}")
        unchanged = (before.type, width_of(before)) == (after.type, width_of(after))
        rest = (
            found[2].replace(" NOT NULL", " NULL", 1)
            if after.nullable > before.nullable
            else found[2]
        )
        return f"{name} {found[1] if unchanged else self.type_name(after)}{rest}"

    def unstorable(self, field: pa.Field, value: str) -> tuple[str, str] | None:
        return unstorable(field, value)

    @contextmanager
    def changing(self, plan: Plan, *, remember: bool, keep: bool) -> Iterator[None]:
        self._refuse_without_transactions()
        self._refuse_lasting_scripts(plan)
        table = self.table
        # A new table gets its name once it is full, unless a record of the commit must go with it.
        hidden = plan.before is None and keep and not remember
        if hidden:
            self.table = self.quote(f"_levada_new_{self._digest[:32]}")
            self.execute(f"DROP TABLE IF EXISTS {self.table}")
            statements = self._statements(plan, self.table, "TABLE")
        elif not keep and plan.changes:  # DDL cannot be rolled back, so try it on an empty likeness
            statements = self._statements(plan, _REHEARSAL, "TEMPORARY TABLE")
            if plan.before is not None:
                statements.insert(0, f"CREATE TEMPORARY TABLE {_REHEARSAL} LIKE {table}")
            self.table = _REHEARSAL
        else:
            statements = self.statements(plan)
        if remember and not self._has_commits:
            statements.insert(
                0, f"CREATE TABLE IF NOT EXISTS {COMMITS} (id char(32) PRIMARY KEY) ENGINE=InnoDB"
            )
        try:
            for statement in statements:
                self.execute(statement)
            witness = self._witness(plan, hidden)
            self.execute("BEGIN")
            if witness:
                self.execute(f"INSERT INTO {witness} VALUES (1)")
            if remember:
                self.execute(f"INSERT INTO {COMMITS} VALUES (%s)", plan.id)
            self._run(plan.options.before_sql)
            yield
            self._run(plan.options.after_sql)
            if plan.announce and not witness:  # the next run will have to look for the rows
                plan.announce(plan.id + _COMMITTED)
            self.execute("COMMIT" if keep else "ROLLBACK")
            if hidden:
                also = f", {witness} TO {_DONE}{plan.id}" if witness else ""
                self.execute(f"RENAME TABLE {self.table} TO {table}{also}")
            if witness and plan.announce:
                plan.announce(plan.id + _COMMITTED)
                self._drop_witness(plan.id)
        except LevadaError:
            with suppress(LevadaError):  # a lost connection rolls back by itself
                self.execute("ROLLBACK")
                if hidden:
                    self.execute(f"DROP TABLE IF EXISTS {self.table}")
                if plan.announce:
                    self._drop_witness(plan.id)
            raise
        finally:
            self.table = table

    def _run(self, scripts: Sequence[str]) -> None:
        for script in scripts:
            self.execute(_SERVERS_MODE)
            for statement in script_statements(script, "mysql"):
                self.execute(statement.text)
            self.execute(_SESSION)

    def _refuse_lasting_scripts(self, plan: Plan) -> None:
        if not (scripts := "\n".join([*plan.options.before_sql, *plan.options.after_sql])):
            return
        if plan.changes:
            raise UnsupportedError(
                f"MySQL cannot make or alter {self.label} in one transaction with a script",
                hint="create the table first",
            )
        for name, engine in self.execute(
            "SELECT table_name, engine FROM information_schema.tables "
            "JOIN information_schema.engines USING (engine) WHERE transactions <> 'YES' "
            "AND (table_schema = DATABASE() OR locate(concat("
            "lower(table_schema), '.'), %s))",
            scripts.lower().replace("`", ""),
        ):
            if re.search(rf"(?i)(?<!\w){re.escape(name)}(?!\w)", scripts):
                raise UnsupportedError(
                    f"a script names {name}, whose engine, {engine}, cannot undo a failed job",
                    hint="ALTER TABLE ... ENGINE=InnoDB",
                )

    def _witness(self, plan: Plan, hidden: bool) -> str | None:
        """MySQL keeps no record of a commit, so a table of one row is committed with the rows."""
        if not plan.announce:
            return None
        plan.announce(plan.id)
        name = f"{_DOING if hidden else _DONE}{plan.id}"
        with self._errors(), self._server.cursor() as cursor:
            try:
                # A user who may not drop it must not make it.
                cursor.execute(f"DROP TABLE IF EXISTS {name}")
                cursor.execute(f"CREATE TABLE {name} (done int PRIMARY KEY) ENGINE=InnoDB")
            except pymysql.OperationalError as error:
                if error.args[0] != ER.TABLEACCESS_DENIED_ERROR:
                    raise
                return None
        return name

    def _drop_witness(self, identity: str) -> None:
        tables = {name for (name,) in self.execute("SHOW TABLES")}
        for name in tables & {_DOING + identity, _DONE + identity}:
            self.execute(f"DROP TABLE {name}")

    def has_committed(self, token: str, announce: Callable[[str], None]) -> bool:
        identity = token.removesuffix(_COMMITTED)
        done = identity != token or bool(
            (_DONE + identity,) in self.execute("SHOW TABLES")
            and self.execute(f"SELECT 1 FROM {_DONE}{identity}")
        )
        if done:
            announce(identity + _COMMITTED)
        self._drop_witness(identity)
        return done and self._exists and bool(self.execute(f"SELECT 1 FROM {self.table} LIMIT 1"))

    def dependents(self) -> list[tuple[str, bool]]:
        found = self.execute(
            "SELECT table_name, "
            "(constraint_schema, table_name) = (DATABASE(), referenced_table_name) "
            "FROM information_schema.referential_constraints "
            "WHERE unique_constraint_schema = DATABASE() AND referenced_table_name = %s "
            "AND delete_rule NOT IN ('RESTRICT', 'NO ACTION') ORDER BY 1",
            self._name,
        )
        return [(name, bool(own)) for name, own in found]

    def _refuse_without_transactions(self) -> None:
        engines = self.execute(
            "SELECT engine FROM information_schema.tables JOIN information_schema.engines "
            "USING (engine) WHERE table_schema = DATABASE() AND table_name = %s "
            "AND transactions <> 'YES'",
            self._name,
        )
        if engines:
            raise UnsupportedError(
                f"{self.label} uses {engines[0][0]}, which cannot undo a failed load",
                hint="ALTER TABLE ... ENGINE=InnoDB",
            )

    def has_applied(self, plan: Plan) -> bool:
        done = f"SELECT 1 FROM {COMMITS} WHERE id = %s"
        return self._has_commits and bool(self.execute(done, plan.id))

    def insert(
        self, connection: Connection, table: str, fields: Sequence[pa.Field], rows: str
    ) -> None:
        into = f"INSERT INTO {table} ({self.names([field.name for field in fields])}) VALUES "
        with self._errors(), self._server.cursor() as cursor:
            for values in value_lists(connection, rows):
                cursor.execute(into + values)
                # Even a strict server only warns when it rounds a number or trims spaces.
                if cursor.warning_count:
                    warnings = self.execute("SHOW WARNINGS LIMIT 1")
                    said = warnings[0][2] if warnings else "the server would change a value"
                    raise DataError(f"{self.label}: {said}")

    def same(self, field: pa.Field, nulls_match: bool) -> str:
        name = self.quote(field.name)
        return f"t.{name} {'<=>' if nulls_match else '='} i.{name}"

    def update(self, names: Sequence[str], same_key: str) -> str:
        assignments = ", ".join(f"t.{name} = i.{name}" for name in map(self.quote, names))
        return f"UPDATE {self.table} t JOIN {INCOMING} i ON {same_key} SET {assignments}"

    def delete(self, same_key: str) -> str:
        return f"DELETE t FROM {self.table} t JOIN {INCOMING} i ON {same_key}"
