"""From staged files to a plan: read text by the table's types, evolve the schema, check keys."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import pyarrow as pa
from pyarrow import types

from levada.errors import DataError, UnknownNameError, UsageError, did_you_mean
from levada.tables.batches import Batch, Staged, group
from levada.tables.columns import find
from levada.tables.duck import Connection, literal, quoted, select_as, sql_type
from levada.tables.evolution import evolve
from levada.tables.merging import merge_keys, split_by_action
from levada.tables.options import Options
from levada.tables.readings import Conventions
from levada.tables.rejects import Rejects
from levada.tables.retyping import Retyper
from levada.tables.targets.base import Plan, Target

MOST_COLUMNS = 10_000


def reading_schema(connection: Connection, target: Target, options: Options) -> pa.Schema:
    """The types that text is read by: the table's, and those declared."""
    before = target.schema_to_evolve(connection)
    return evolve(before, (), target.limits, declared=options.declared or ()).schema


def plan_write(
    connection: Connection,
    target: Target,
    files: Iterable[Staged],
    options: Options,
    identity: str,
    folder: Path,
    rejects: Rejects,
    conventions: Conventions,
) -> tuple[Plan, list[str]]:
    """The plan, and notes for the user on how the data was read."""
    folder.mkdir()
    before = target.schema_to_write(connection, options)
    if options.mode == "recreate":
        files = list(files)
        before, options = target.recreated(before, group(files), options)
    deleting = options.mode == "delete"
    if deleting and before is None:
        raise target.unknown()
    declared = options.declared or ()
    known = evolve(before, (), target.limits, declared=declared).schema
    retyper = Retyper(connection, known, target.limits, conventions)
    actions: list[str] = []
    deleted = None
    if options.mode == "merge":
        parts = split_by_action(connection, group(files), options.key, folder / "actions")
        typed = {
            action: retyper.retype(group(part), folder / f"typed-{action}", rejects)
            for action, part in parts.items()
        }
        deleted = merge_keys(connection, typed, options.key, folder / "keys.parquet")
        del typed["delete"]
        batches = [batch for each in typed.values() for batch in each]
        actions = [action for action, each in typed.items() for _ in each]
    else:
        batches = retyper.retype(group(files), folder / "typed", rejects)
    if deleting:
        batches = [b._replace(schema=pa.schema(_columns(b.schema, options.key))) for b in batches]
    incoming = [batch.incoming(connection) for batch in batches]
    frozen = options.frozen and not deleting
    after = evolve(before, incoming, target.limits, declared=declared, frozen=frozen).schema
    if not 0 < len(after) <= MOST_COLUMNS:
        raise DataError(f"a table has from 1 to {MOST_COLUMNS} columns, and this has {len(after)}")
    options = options._replace(
        key=[field.name for field in _columns(after, options.key)],
        partition_by=[field.name for field in _columns(after, options.partition_by)],
    )
    plan = Plan(identity, options, before, after, batches, deleted, folder, actions=actions)
    if options.key and not deleted:
        plan = plan._replace(keys=_write_keys(connection, plan))
    # Keys are compared in types that hold both sides, but a delete never changes the table.
    return plan._replace(after=before) if deleting else plan, retyper.notes


def _columns(schema: pa.Schema, names: Sequence[str], where: str = "the data") -> list[pa.Field]:
    fields = []
    for name in names:
        if (field := find(schema, name)) is None:
            hint = did_you_mean(name, schema.names)
            raise UnknownNameError(f"{where} has no column `{name}`", hint=hint)
        if field not in fields:
            fields.append(field)
    return fields


def _write_keys(connection: Connection, plan: Plan) -> Path:
    key = _columns(plan.after, plan.options.key)
    if nested := [field.name for field in key if types.is_nested(field.type)]:
        raise UsageError(f"column `{nested[0]}` is nested, and cannot be a key")
    selects = [f"SELECT {select_as(pa.schema([]), key)} WHERE false"]
    for batch in plan.batches:
        _columns(batch.schema, plan.options.key, batch.files[0].source)
        selects.append(f"SELECT {select_as(batch.schema, key)} FROM {batch.relation}")
    if plan.options.mode == "upsert":
        _check_upsert(connection, " UNION ALL ".join(selects), plan.options.key, plan.batches)
    for values in plan.options.also_remove:
        typed = (f"{literal(v)}::{sql_type(f.type)}" for v, f in zip(values, key, strict=True))
        selects.append(f"SELECT {', '.join(typed)}")
    file = plan.folder / "keys.parquet"
    connection.execute(
        f"COPY (SELECT DISTINCT * FROM ({' UNION ALL '.join(selects)})) TO {literal(file)}"
    )
    return file


def _check_upsert(
    connection: Connection, keys: str, key: Sequence[str], batches: list[Batch]
) -> None:
    if len({frozenset(name.lower() for name in batch.schema.names) for batch in batches}) > 1:
        raise DataError("the files of one upsert must have the same columns")
    names = list(map(quoted, key))
    found = connection.execute(
        f"SELECT {', '.join(f'{name}::text' for name in names)} FROM ({keys}) "
        f"GROUP BY {', '.join(names)} "
        f"HAVING count(*) > 1 OR {' OR '.join(f'{name} IS NULL' for name in names)} LIMIT 1"
    ).fetchone()
    if found is None:
        return
    source = batches[0].files[0].source
    if None in found:
        raise DataError(f"{source}: a row has no value for the key `{key[found.index(None)]}`")
    shown = ", ".join(f"{name} = {value}" for name, value in zip(key, found, strict=True))
    raise DataError(
        f"{source}: duplicate key {shown}, so it is unclear which row should win",
        hint="an upsert takes one row for each key",
    )
