"""The Parquet files that a write adds to a Delta table, and the old ones that they replace."""

import re
from collections.abc import Sequence
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from pyarrow import types

from levada.errors import DataError
from levada.tables import duck
from levada.tables.batches import Batch
from levada.tables.columns import Route, canonical, find
from levada.tables.duck import Connection, literal, quoted, scan, select_as
from levada.tables.targets.base import Plan
from levada.tables.targets.delta_log import DataFile, Snapshot
from levada.tables.targets.delta_schema import from_delta, to_delta
from levada.tables.targets.outgoing import keys_as

_NewFile = tuple[str, dict[str, str | None]]  # its path, and its partition values
_FILE = "__levada_file"
_PLAIN_TIME = re.compile(r"\d{4}-[-\d :.TZ]+")


def _retyped(plan: Plan) -> list[Route]:
    """The columns whose stored values must be written again. A wider text is not among them."""
    return [
        change.route
        for change in plan.changes
        if change.before is not None and _stored(change.before) != _stored(change.after)
        if change.action == "widen"
    ]


def _stored(field: pa.Field) -> pa.DataType:
    return canonical(from_delta(to_delta(pa.schema([field])))[0].type)


class FileWriter:
    """Makes the files that a plan adds to the table."""

    def __init__(self, connection: Connection, plan: Plan, partition_by: list[str]) -> None:
        self._connection = connection
        self._plan = plan
        self._schema = pa.schema((field.name, _stored(field)) for field in plan.after)
        self._written = 0
        self.partition_by = partition_by
        self.files: list[_NewFile] = []
        self.merged = False  # the new rows went in with the old ones that they update

    def take(self, batch: Batch) -> None:
        if not batch.rows:
            return
        stored = pq.read_schema(batch.files[0].path)
        as_it_is = all(
            field.name in self._schema.names
            and self._schema.field(field.name).type == canonical(field.type)
            for field in stored
        )
        if as_it_is and not self.partition_by:
            self._add([(str(file.path), {}) for file in batch.files])
        else:
            self.write(f"SELECT {select_as(batch.schema, self._schema)} FROM {batch.relation}")

    def carry_over(self, old: Snapshot) -> Sequence[DataFile]:
        """Write again what stays of the files that the plan changes, and return those files."""
        plan, connection = self._plan, self._connection
        assert plan.before is not None
        columns = select_as(plan.before, self._schema)
        same_key = " AND ".join(
            f"old.{name} IS NOT DISTINCT FROM new.{name}" for name in map(quoted, plan.options.key)
        )
        keys = f"{scan([plan.keys])} new ON {same_key}" if plan.keys else None
        if not (files := self._touched(old, keys)):
            return files
        rows = f"(SELECT {columns} FROM ({old.select(connection, files)})) old"
        self.write(f"FROM {rows} ANTI JOIN {keys}" if keys else f"FROM {rows}")
        given = plan.batches[0].schema if plan.options.mode == "upsert" else self._schema
        kept = [quoted(f.name) for f in self._schema if find(given, f.name) is None]
        if kept or (plan.options.mode == "upsert" and self._repeats_keys(rows, keys)):
            new = " UNION ALL ".join(
                f"SELECT {select_as(b.schema, self._schema)} FROM {b.relation}"
                for b in plan.batches
            )
            names = map(quoted, self._schema.names)
            values = ", ".join(f"{'old' if name in kept else 'new'}.{name}" for name in names)
            self.write(f"SELECT {values} FROM ({new}) new LEFT JOIN {rows} ON {same_key}")
            self.merged = True
        return files

    def _repeats_keys(self, rows: str, keys: str | None) -> bool:
        """Whether several old rows have one of the new keys. Each of them is then updated."""
        names = ", ".join(map(quoted, self._plan.options.key))
        repeated = f"SELECT 1 FROM {rows} SEMI JOIN {keys} GROUP BY {names} HAVING count(*) > 1"
        return bool(self._connection.execute(f"{repeated} LIMIT 1").fetchall())

    def merge(self, old: Snapshot | None) -> Sequence[DataFile]:
        """Carry out each batch's action, and return the files that are replaced."""
        plan, self.merged = self._plan, True
        assert plan.keys
        key = list(map(quoted, plan.options.key))
        same_key, names = " AND ".join(f"old.{name} = new.{name}" for name in key), ", ".join(key)
        batches = dict(zip(plan.actions, plan.batches, strict=True))
        update, upsert = (
            f"(SELECT {select_as(batch.schema, self._schema)} FROM {batch.relation})"
            for batch in (batches["update"], batches["upsert"])
        )
        deleted = f"({keys_as(plan.keys, list(map(self._schema.field, plan.options.key)))})"
        changed = f"(FROM {update} UNION ALL FROM {upsert})"
        keys = f"(SELECT {names} FROM {changed} UNION ALL SELECT {names} FROM {deleted})"
        files = self._touched(old, f"{keys} new ON {same_key}") if old else []
        if old and files:
            assert plan.before is not None
            columns = select_as(plan.before, self._schema)
            rows = f"(SELECT {columns} FROM ({old.select(self._connection, files)}))"
            left = f"(SELECT old.* FROM {rows} old ANTI JOIN {deleted} new ON {same_key}) old"
            given = (quoted(f.name) for f in self._schema if find(batches["update"].schema, f.name))
            values = ", ".join(
                f"CASE WHEN new.{key[0]} IS NULL THEN old.{name} ELSE new.{name} END AS {name}"
                for name in given
            )
            self.write(
                f"SELECT old.* REPLACE ({values}) FROM {left} LEFT JOIN {changed} new ON {same_key}"
            )
            self.write(f"SELECT new.* FROM {upsert} new ANTI JOIN {left} ON {same_key}")
        else:
            self.take(batches["upsert"])
        self.take(batches["insert"])
        return files

    def _touched(self, old: Snapshot, keys: str | None) -> Sequence[DataFile]:
        """The files that must be written again. `keys` are a relation and a join's condition."""
        plan = self._plan
        assert plan.before is not None
        if _retyped(plan):
            return old.files
        if not keys or not old.files:
            return []
        number = duck.file_number(file.path for file in old.files)
        located = old.select(self._connection, beside=f"{number} AS {_FILE}")
        columns = select_as(plan.before, self._schema)
        touched = self._connection.execute(
            f"SELECT DISTINCT {_FILE} FROM (SELECT {columns}, {_FILE} FROM ({located})) old "
            f"SEMI JOIN {keys} ORDER BY 1"
        ).fetchall()
        return [old.files[index] for (index,) in touched]

    def staged(self, old: Snapshot | None, removed: Sequence[DataFile]) -> dict[str, Any]:
        return {
            "operation": "WRITE",
            "table": old and old.delta.metadata().id,
            "version": old and old.version,
            "blind": self._plan.options.mode == "append"
            and not removed
            and not _retyped(self._plan),
            "partition_by": self.partition_by,
            "add": self.files,
            "remove": [file.uri for file in removed],
        }

    def write(self, select: str) -> None:
        self._written += 1
        folder = self._plan.folder / f"delta-{self._written}"
        if not self.partition_by:
            self._add(
                [(str(f), {}) for f in duck.copy_to_parquet(self._connection, select, folder)]
            )
            return
        # Folders are named by a hash, since a value may be too long for a name, or null.
        texts = f"[{', '.join(f'{quoted(name)}::text' for name in self.partition_by)}]"
        self._connection.execute(
            f"COPY (SELECT *, md5(to_json({texts})) AS {_FILE} FROM ({select})) "
            f"TO {literal(folder)} (FORMAT parquet, PARTITION_BY ({_FILE}))"
        )
        files = sorted(folder.glob("*/*.parquet"))
        values = ", ".join(map(self._partition_value, self.partition_by))
        rows = scan(files, located=True)
        found = f"SELECT DISTINCT {duck.file_number(files)}, [{values}] FROM {rows} ORDER BY 1"
        for index, texts in self._connection.execute(found).fetchall() if files else ():
            partition = dict(zip(self.partition_by, texts, strict=True))
            for name, text in partition.items():
                self._check_partition(name, text)
            self.files.append((str(files[index]), partition))

    def _check_partition(self, name: str, text: str | None) -> None:
        if text == "":
            raise DataError(
                f"partition column `{name}` has an empty text, which Delta would read back as null"
            )
        # One such value in the log would make the whole table unreadable.
        kind = self._schema.field(name).type
        if text and types.is_temporal(kind) and not _PLAIN_TIME.fullmatch(text):
            raise DataError(f"partition column `{name}` has {text}, outside the years 1 to 9999")

    def _partition_value(self, name: str) -> str:
        kind = self._schema.field(name).type
        if types.is_timestamp(kind):
            form = "%Y-%m-%dT%H:%M:%S.%fZ" if kind.tz else "%Y-%m-%d %H:%M:%S.%f"
            return f"strftime({quoted(name)}, '{form}')"
        return f"{quoted(name)}::text"

    def _add(self, files: list[_NewFile]) -> None:
        self.files += [file for file in files if pq.read_metadata(file[0]).num_rows]
