"""SQL over the warehouse. A query can read the tables, and nothing else."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import duckdb
import pyarrow as pa

from levada.duckdb_paths import exact_glob
from levada.errors import (
    LevadaError,
    ParseError,
    UnknownNameError,
    UnsupportedError,
    UsageError,
    did_you_mean,
)
from levada.tables import duck
from levada.tables.columns import HIDDEN, mark
from levada.tables.duck import Connection, literal, quoted
from levada.tables.targets.delta_log import Snapshot, read_snapshot
from levada.tables.warehouse import Warehouse


class Session(NamedTuple):
    """A sealed DuckDB connection, with a view of each table that the query names."""

    connection: Connection
    tables: dict[str, Snapshot]
    warehouse: Warehouse

    def select(self, sql: str) -> pa.RecordBatchReader:
        statements = self.connection.extract_statements(sql)
        if len(statements) != 1 or statements[0].type != duckdb.StatementType.SELECT:
            raise UnsupportedError(
                "a query is one SELECT statement",
                hint="`levada load` and `levada table` change tables",
            )
        rows = self.connection.sql(sql)
        lost = [_NOT_IN_ARROW.search(str(type)) for type in rows.types]
        if any(lost):
            columns = enumerate(zip(rows.columns, lost, strict=True), 1)
            rows = rows.project(
                ", ".join(
                    f"#{n}{'::text' if cast else ''} AS {quoted(name)}"
                    for n, (name, cast) in columns
                )
            )
        return rows.to_arrow_reader(10_000)


Dialect = Callable[[Session, str], pa.RecordBatchReader]
DIALECTS = {"duckdb": "levada.tables.query:in_duckdb", "pinot": "levada.pinot.answers:in_pinot"}
"""Each dialect's function, by import path: it translates the text and calls `Session.select`."""
# Arrow would give these as raw bytes, with a wrong sign, or without their zone or last digits.
_NOT_IN_ARROW = re.compile(
    r"\b(UHUGEINT|BIGNUM|BIT|INTERVAL|TIME WITH TIME ZONE|TIME_NS|VARIANT)($|[\[,)])"
)
_LISTS_TABLES = re.compile(r"\b(show|information_schema|duckdb_\w+)\b")


def in_duckdb(session: Session, sql: str) -> pa.RecordBatchReader:
    return session.select(sql)


@contextmanager
def query(
    sql: str,
    *,
    warehouse: str | Path | None = None,
    dialect: str = "duckdb",
    opened: Callable[[Connection], None] = lambda _: None,
) -> Iterator[pa.RecordBatchReader]:
    """The rows of a query, streamed while the block runs. `opened` sees the session unsealed."""
    if dialect not in DIALECTS:
        raise UsageError(f"the dialect must be one of {', '.join(DIALECTS)}")
    module, _, function = DIALECTS[dialect].partition(":")
    run: Dialect = getattr(import_module(module), function)
    house = Warehouse(warehouse)
    with TemporaryDirectory(prefix="levada-") as spill, duck.connect(Path(spill)) as connection:
        opened(connection)
        try:
            yield run(seal(connection, house, sql.lower()), sql)
        except (duckdb.ProgrammingError, duckdb.PermissionException, duckdb.CatalogException) as e:
            raise _refusal(e, house) from None


def seal(connection: Connection, warehouse: Warehouse, text: str) -> Session:
    tables, entities = {}, {}
    for name in warehouse.names():
        named = name.lower().rpartition(".")[2] in text or _LISTS_TABLES.search(text)
        if named and (snapshot := read_snapshot(warehouse.root / name)):
            tables[name] = snapshot
            if snapshot.holds_entities:
                from levada.tables.entities.target import current_view

                tables[name], entities[name] = current_view(warehouse, name)
    files = [file.path for table in tables.values() for file in table.files]
    paths = [str(path) for path in files if path.resolve().is_relative_to(warehouse.root)]
    inside = map(literal, {*paths, *map(exact_glob, paths)})
    connection.execute(
        f"SET allowed_paths = [{', '.join(inside)}]; SET enable_external_access = false;"
        "SET python_enable_replacements = false; SET lock_configuration = true"
    )
    for name, table in tables.items():
        space, dot, _ = name.partition(".")
        if dot:
            connection.execute(f"CREATE SCHEMA IF NOT EXISTS {quoted(space)}")
        shown = ", ".join(quoted(field.name) for field in table.schema if not mark(field, HIDDEN))
        view = ".".join(map(quoted, name.split(".")))
        select = entities.get(name) or f"SELECT {shown} FROM ({table.select(connection)})"
        connection.execute(f"CREATE VIEW {view} AS {select}")
    return Session(connection, tables, warehouse)


def _refusal(error: Exception, warehouse: Warehouse) -> LevadaError:
    message = duck.cause(error)
    if isinstance(error, duckdb.PermissionException):
        return UnsupportedError("a query reads the warehouse's tables, and no other files")
    if isinstance(error, duckdb.ParserException):
        return ParseError(message)
    if table := re.match(r'Table with name "?(.+?)"? does not exist', message):
        return warehouse.unknown(table[1])
    if column := re.match(r'Referenced column "(.+)" (was )?not found', message):
        known = re.findall(r'"([^"]+)"', str(error).partition("\n")[2].partition("\n")[0])
        return UnknownNameError(
            f"there is no column `{column[1]}`", hint=did_you_mean(column[1], known)
        )
    return UsageError(message)
