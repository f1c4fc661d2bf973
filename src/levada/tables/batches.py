"""Staged Parquet files, grouped by schema, and what their values need from a table."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq
from pyarrow import types

from levada.errors import DataError
from levada.tables.columns import Route, canonical, children, find, follow, is_exact
from levada.tables.duck import Connection, convert, file_number, one_row, scan, values_at
from levada.tables.evolution import Extent, Incoming

ROW = "__levada_row"
"""A staged file may carry this column: the number that the user knows each row by."""

Guess = Literal["anything", "dates", "numbers"]
"""What a text column may turn out to hold, when the table has no type for it."""


class Staged(NamedTuple):
    """One Parquet file, and the name of what it was made from."""

    path: Path
    source: str
    guesses: Mapping[Route, Guess] = {}
    separator: str = ","  # of its source, which hints at the decimal mark
    untyped: frozenset[str] = frozenset()  # columns with no value, written as text


class Batch(NamedTuple):
    """Staged files of one schema."""

    files: Sequence[Staged]
    schema: pa.Schema
    rows: int
    numbered: bool = False

    @property
    def relation(self) -> str:
        return scan((file.path for file in self.files), located=True)

    @property
    def place(self) -> str:
        """SQL for the columns `file` and `row`, which locate a row for the user."""
        row = ROW if self.numbered else "file_row_number + 1"
        if not self.numbered and find(self.schema, "file_row_number"):
            row = "row_number() OVER ()"
        return f"{file_number(file.path for file in self.files)} AS file, {row} AS row"

    def incoming(self, connection: Connection) -> Incoming:
        @cache
        def extent(route: Route) -> Extent:
            return _measure(connection, self, route) if route else Extent(values=self.rows > 0)

        return Incoming(self.schema, extent, self.files[0].source)


def group(files: Iterable[Staged]) -> list[Batch]:
    batches: list[Batch] = []
    for file in files:
        with pq.ParquetFile(file.path) as parquet:
            stored, rows = parquet.schema_arrow, parquet.metadata.num_rows
        schema = pa.schema(
            (f.name, pa.null() if f.name in file.untyped else canonical(f.type))
            for f in stored
            if f.name != ROW
        )
        _refuse_repeats(schema, file.source)
        new = Batch([file], schema, rows, ROW in stored.names)
        for index, old in enumerate(batches):
            same_reading = old.files[0][2:] == file[2:]
            if (old.schema, old.numbered) == (schema, new.numbered) and same_reading:
                batches[index] = old._replace(files=[*old.files, file], rows=old.rows + rows)
                break
        else:
            batches.append(new)
    return batches


def _refuse_repeats(fields: Iterable[pa.Field], source: str) -> None:
    refuse_repeated_names((field.name for field in fields), source)
    for field in fields:
        _refuse_repeats(children(field.type), source)


def refuse_repeated_names(names: Iterable[str], source: str) -> None:
    seen: dict[str, str] = {}
    for name in names:
        if not name:
            raise DataError(f"{source}: a column or a field has no name")
        if name.lower().startswith("__levada_"):
            raise DataError(f"{source}: the column name `{name}` is reserved")
        if "\0" in name:
            raise DataError(f"{source}: the column name {name!r} has a NUL in it")
        if name.lower() in seen:
            raise DataError(
                f"{source}: two columns have the same name, `{seen[name.lower()]}` and `{name}`",
                hint="rename one; names match whatever their letter case",
            )
        seen[name.lower()] = name


def _measure(connection: Connection, batch: Batch, route: Route) -> Extent:
    field = follow(batch.schema, route)
    assert field is not None
    text = convert("v", field.type, pa.string())
    needs = {"characters": f"max(length({text}))", "bytes": f"max(strlen({text}))"}
    if is_exact(field.type):
        needs |= {"low": "trunc(min(v))::hugeint", "high": "trunc(max(v))::hugeint"}
    if types.is_decimal(field.type) or types.is_timestamp(field.type):
        needs["scale"] = r"max(length(rtrim(regexp_extract(v::text, '\.(\d+)', 1), '0')))"
    values, nulls, *measured = one_row(
        connection,
        f"SELECT count(v) > 0, count(v) < count(*), {', '.join(needs.values())} "
        f"FROM {values_at(batch.relation, route)}",
    )
    return Extent(values, nulls, **{k: int(v or 0) for k, v in zip(needs, measured, strict=True)})
