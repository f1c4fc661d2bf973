"""From the name of an output (a file, a folder of parts, a pattern or a table) to its rows."""

import glob
import json
from collections.abc import Sequence
from contextlib import closing
from itertools import groupby
from pathlib import Path

import pyarrow.parquet as pq
from pyarrow import types

from levada.comparing.equality import kind_of
from levada.comparing.sides import Reading, Side, described, union
from levada.errors import DataError, PathError, did_you_mean
from levada.formats.calendars import has_old_times
from levada.loading.inputs import Input, find_inputs, format_of
from levada.loading.records import LONGEST_RECORD
from levada.loading.request import Context
from levada.table_names import is_database
from levada.tables.batches import ROW
from levada.tables.columns import HIDDEN, is_exact, mark
from levada.tables.duck import literal, one_row, quoted, scan
from levada.tables.frames import stage_batches
from levada.tables.spellings import survives
from levada.tables.targets import open_target
from levada.tables.warehouse import Warehouse

_FAMILIES = {"csv": "text", "tsv": "text", "jsonl": "json"}


def open_output(name: str, warehouse: str, reading: Reading, context: Context) -> Side:
    path = Path(name)
    if (path / "_delta_log").is_dir():
        return _table(name, path.resolve().name, str(path.resolve().parent), context)
    if is_database(name) or name.startswith("kiji://"):
        return _table(None, name, warehouse, context)
    if name != "-" and "://" not in name and not path.exists() and not glob.has_magic(name):
        tables = Warehouse(warehouse).names()
        if name.lower() not in map(str.lower, tables):
            nearby = map(str, path.parent.iterdir()) if path.parent.is_dir() else ()
            hint = did_you_mean(name, [*tables, *nearby])
            raise PathError(f"there is no file, folder or table `{name}`", hint=hint)
        return _table(name, name, warehouse, context)
    if not (files := _files(name, context)):
        return Side(name, "(SELECT 1 LIMIT 0)", [], named=False)
    families = sorted({_FAMILIES.get(file.format, file.format) for file in files})
    if len(families) > 1:
        hint = "name the files of one format with a pattern, such as 'out/*.parquet'"
        raise DataError(f"{name} holds both {families[0]} and {families[1]} files", hint=hint)
    if families == ["text"]:
        from levada.comparing.texts import text_side

        return text_side(name, files, reading, context)
    if families == ["json"]:
        from levada.comparing.documents import json_side

        return json_side(name, files, reading, context)
    return _typed(name, files, context)


def _files(name: str, context: Context) -> list[Input]:
    """An output with no rows may have empty parts, or nothing but its marker."""
    if Path(name).is_dir() and [each.name for each in Path(name).glob("[!.]*")] == ["_SUCCESS"]:
        return []
    found = find_inputs([name], context._replace(reader=context.reader._replace(format="csv")))
    return [file._replace(format=_format(file)) for file in found if file.path.stat().st_size]


def _format(file: Input) -> str:
    format = format_of(file.name, file.path)
    if format != "json" or ".json" in file.name.lower():
        return format
    with file.path.open("rb") as lines:  # Pig's bags and maps also start with a bracket
        first = lines.readline(LONGEST_RECORD)
    try:
        value = json.loads(first)
    except (ValueError, RecursionError):
        return "json" if first.strip() in (b"{", b"[", b"[{") else "csv"
    return "json" if value else "csv"


def _typed(name: str, files: Sequence[Input], context: Context) -> Side:
    selects = []
    every: list[tuple[Input, Path]] = []
    for _, alike in groupby(files, key=lambda file: file.partition):
        parts = list(alike)
        paths = [_as_parquet(file, context) for file in parts]
        every += zip(parts, paths, strict=True)
        rows = described(context.connection, name, scan(paths))
        names = [field.name for field in rows.fields if field.name != ROW]
        columns = [*map(quoted, names), *partition_columns(parts[0], names)]
        selects.append(f"SELECT {', '.join(columns)} FROM {rows.relation}")
    side = described(context.connection, name, union(selects), files[0].format)
    _refuse_changed(side, every, context)
    return side


def _refuse_changed(side: Side, parts: Sequence[tuple[Input, Path]], context: Context) -> None:
    """DuckDB gives all parts one type: numbers become doubles, and booleans numbers."""
    numbers = {f.name.lower(): f.type for f in side.fields if kind_of(f) == "number"}
    hint = "compare the parts of each type on their own"
    for file, path in parts if numbers and len(parts) > 1 else ():
        for field in pq.read_schema(path):
            kind = numbers.get(field.name.lower())
            if kind and types.is_boolean(field.type):
                raise DataError(
                    f"{file.name}: column `{field.name}` is boolean, and a number in another part",
                    hint=hint,
                )
            if is_exact(field.type) and kind in ("FLOAT", "DOUBLE"):
                value = quoted(field.name)
                kept = survives(f"{value}::text", kind)
                lost = f"SELECT any_value({value}) FROM {scan([path])} WHERE NOT {kept}"
                if (found := one_row(context.connection, lost)[0]) is not None:
                    raise DataError(
                        f"{file.name}: column `{field.name}` has {found}, and is "
                        f"{kind.lower()} in another part, which cannot hold that",
                        hint=hint,
                    )


def partition_columns(file: Input, stored: Sequence[str]) -> list[str]:
    """The columns that Hive and Spark keep in the names of folders."""
    known = {name.lower() for name in stored}
    values = file.partition.items()
    return [f"{literal(v)}::text AS {quoted(k)}" for k, v in values if k.lower() not in known]


def _as_parquet(file: Input, context: Context) -> Path:
    if file.format == "xlsx":
        from levada.loading.workbooks import stage_workbook

        return stage_workbook(file, context).path
    from levada.loading.typed_files import stage_typed_file

    if file.format == "parquet" and not _needs_converting(file):
        return file.path
    return stage_typed_file(file, context).path


def _needs_converting(file: Input) -> bool:
    """DuckDB reads wide decimals as doubles, durations with no unit, and dates in one calendar."""
    try:
        columns = pq.read_metadata(file.path).schema
        return (
            any(column.precision > 38 for column in columns)
            or any(map(types.is_duration, columns.to_arrow_schema().types))
            or has_old_times(file.path)
        )
    except (OSError, ValueError) as error:
        raise DataError(f"{file.name} cannot be read as parquet: {error}") from None


def _table(label: str | None, name: str, warehouse: str, context: Context) -> Side:
    from levada.tables.targets.delta import DeltaTarget
    from levada.tables.targets.delta_log import read_snapshot

    folder = Path(warehouse, name)
    snapshot = read_snapshot(folder) if "://" not in name else None
    if snapshot is None or snapshot.holds_entities:
        with closing(open_target(name, warehouse)) as target:
            label = label or target.label
            if (schema := target.schema()) is None:
                raise target.unknown()
            if type(target) is DeltaTarget:
                rows = f"({target.snapshot().select(context.connection)})"
            else:
                rows = scan([stage_batches(schema, target.read(), context.new_path(), label).path])
    else:
        schema, rows = snapshot.schema, f"({snapshot.select(context.connection)})"
    shown = ", ".join(quoted(field.name) for field in schema if not mark(field, HIDDEN))
    return described(context.connection, label or name, f"(SELECT {shown} FROM {rows})", "table")
