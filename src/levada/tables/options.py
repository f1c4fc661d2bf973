"""What a write asks for, beyond its rows."""

import base64
from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple, get_args

import pyarrow as pa

from levada.errors import UsageError

Mode = Literal["append", "overwrite", "upsert", "replace", "delete", "merge", "recreate"]
ACTION = "_levada_action"


class Options(NamedTuple):
    """How rows meet the table.

    `upsert` updates the row with the same `key`, or adds one. `replace` first removes every row
    that shares its `key` with a new row, as for whole partitions, or with a row of `also_remove`.
    `delete` only removes such rows. In a `merge`, each row's `ACTION` column says whether to
    `delete`, `update`, `upsert` or `insert` it; that is their order, and a null key matches no row.
    `recreate` replaces the columns as well as the rows.
    """

    mode: Mode = "append"
    key: Sequence[str] = ()
    also_remove: Sequence[Sequence[str | int]] = ()
    frozen: bool = False
    partition_by: Sequence[str] = ()
    declared: pa.Schema | None = None  # columns with a chosen type, width, NOT NULL or marks
    properties: Mapping[str, str] = {}  # kept with a warehouse table, in the same commit
    expected: Mapping[str, str] = {}  # properties that no other write may have changed; "" is unset
    memory_limit: str | None = None  # such as 2GB; sorts and joins spill to disk beyond it
    before_sql: Sequence[str] = ()  # scripts for PostgreSQL or MySQL, in the write's transaction
    after_sql: Sequence[str] = ()

    def check(self) -> None:
        if self.mode not in get_args(Mode):
            raise UsageError(f"the mode must be one of {', '.join(get_args(Mode))}")
        for name in ("key", "partition_by", "before_sql", "after_sql"):
            if isinstance(text := getattr(self, name), str):  # each letter would be an item
                raise UsageError(f"`{name}` takes a list", hint=f"write {name}={[text]}")
        keyed = self.mode not in ("append", "overwrite", "recreate")
        if keyed and not self.key:
            raise UsageError(f"{self.mode} needs a key", hint="name its columns with `--key`")
        if self.key and not keyed:
            raise UsageError(f"a key has no use in {self.mode}", hint="add `--mode upsert`")

    def to_json(self) -> dict[str, Any]:
        declared = schema_to_json(self.declared)
        plain = {"properties": dict(self.properties), "expected": dict(self.expected)}
        return {**self._asdict(), "declared": declared, **plain}

    @classmethod
    def from_json(cls, fields: Mapping[str, Any]) -> "Options":
        return cls(**fields)._replace(declared=schema_from_json(fields["declared"]))


def schema_to_json(schema: pa.Schema | None) -> str | None:
    return None if schema is None else base64.b64encode(schema.serialize()).decode()


def schema_from_json(text: str | None) -> pa.Schema | None:
    return None if text is None else pa.ipc.read_schema(pa.py_buffer(base64.b64decode(text)))
