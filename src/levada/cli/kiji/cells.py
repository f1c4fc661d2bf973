"""The commands that read and write cells."""

import sys
from argparse import Namespace
from itertools import islice
from typing import Any

from levada import kiji
from levada.cli.kiji.flags import Add, Commands, boolean, count, entity_id, time_range
from levada.errors import DataError, SourceFile, UsageError
from levada.kiji.printing import row_text
from levada.tables import upkeep
from levada.tables.entities.address import Address
from levada.tables.entities.avro import MisfitError, resolver
from levada.tables.entities.layout import Slot
from levada.tables.entities.rows import from_json
from levada.tables.targets.delta import DeltaTarget
from levada.wording import plural


def scan(args: Namespace) -> None:
    """print a table's rows"""
    address = Address.parse(args.uri)
    with kiji.open_table(args.uri, args.warehouse) as table:
        layout = table.layout
        start, limit = (t and entity_id(t, layout.keys) for t in (args.start_row, args.limit_row))
        rows = table.scan(address.columns, start=start, limit=limit, **_versions(args))
        print(f"Scanning kiji table: {address}")
        for row in islice(rows, min(args.max_rows, sys.maxsize) or None):
            print(row_text(row, layout))


def get(args: Namespace) -> None:
    """print one row"""
    address = Address.parse(args.uri)
    with kiji.open_table(args.uri, args.warehouse) as table:
        entity = entity_id(args.entity_id, table.layout.keys)
        row = table.get(entity, address.columns, **_versions(args))
        print(f"Looking up entity: {entity} from kiji table: {address}")
        print(row_text(row, table.layout))


def put(args: Namespace) -> None:
    """write a cell"""
    with kiji.open_table(args.target, args.warehouse) as table:
        column = _one_column(args.target)
        slot, _ = table.layout.cell(column)
        value = _written_as(args, slot) if args.schema else from_json(slot, args.value)
        table.put(entity_id(args.entity_id, table.layout.keys), column, value, args.timestamp)


def increment(args: Namespace) -> None:
    """add to a counter, and print its new value"""
    with kiji.open_table(args.cell, args.warehouse) as table:
        entity = entity_id(args.entity_id, table.layout.keys)
        print(table.increment(entity, _one_column(args.cell), args.value).value)


def delete(args: Namespace) -> None:
    """delete cells, a row or a table"""
    address, times = Address.parse(args.target), _deleted_times(args.timestamp)
    with kiji.open_table(args.target, args.warehouse) as table:
        if args.entity_id is None:
            if address.columns or times:
                raise UsageError("deleting cells needs --entity-id")
            _confirm(args, f"the table {address} and all of its history")
            upkeep.drop(DeltaTarget(table.store.warehouse, table.store.name))
            return
        entity = entity_id(args.entity_id, table.layout.keys)
        _confirm(args, f"cells of {entity} in {address}")
        deleted = table.delete(entity, address.columns or None, **times)
        print(f"deleted {deleted} {plural(deleted, 'cell')}", file=sys.stderr)


def _versions(args: Namespace) -> dict[str, Any]:
    return {"max_versions": args.max_versions, "time_range": args.timestamp}


def _one_column(uri: str) -> str:
    if len(columns := Address.parse(uri).columns) != 1:
        raise UsageError(f"{uri} must name one column", hint="end it with /FAMILY:QUALIFIER")
    return columns[0]


def _written_as(args: Namespace, slot: Slot) -> Any:
    from levada.tables.entities.ddl.parsing import loose_json
    from levada.tables.entities.ddl.schemas import schema_text

    writer = schema_text(loose_json(SourceFile("--schema", args.schema)))
    try:
        return resolver(writer, slot.schema)(from_json(slot._replace(schema=writer), args.value))
    except MisfitError as error:
        raise DataError(f"cannot write to {slot}: {error}") from None


def _deleted_times(text: str) -> dict[str, Any]:
    if text in ("all", "latest"):
        return {"at": text} if text == "latest" else {}
    if not (digits := text.removeprefix("upto:")).isdecimal():
        raise UsageError("--timestamp is all, latest, a time in milliseconds, or upto:TIME")
    return {"at" if digits == text else "up_to": int(digits)}


def _confirm(args: Namespace, what: str) -> None:
    if args.interactive:
        print(f"Delete {what}? [y/N] ", end="", file=sys.stderr, flush=True)
        if sys.stdin.readline().strip().lower() not in ("y", "yes"):
            raise UsageError("nothing was deleted", hint="--interactive=false does not ask")


def _entity(add: Add, required: bool = True) -> None:
    text = "as JSON, such as \"['a', 7]\", or as hbase=hex:…"
    add("--entity-id", required=required, metavar="ID", help=text)


def _read_flags(add: Add) -> None:
    add("uri", metavar="URI", help="kiji://.env/INSTANCE/TABLE, then /FAMILY:QUALIFIER,FAMILY…")
    add("--max-versions", type=count, default=1, metavar="N")
    add("--timestamp", type=time_range, metavar="MIN..MAX", help="MAX itself is left out")


def _scan_flags(add: Add) -> None:
    _read_flags(add)
    add("--max-rows", type=count, default=0, metavar="N")
    add("--start-row", metavar="ID")
    add("--limit-row", metavar="ID", help="the first row that is left out")


def _get_flags(add: Add) -> None:
    _read_flags(add)
    _entity(add)


def _put_flags(add: Add) -> None:
    add("--target", required=True, metavar="URI")
    _entity(add)
    add("--value", required=True, metavar="JSON", help="in Avro's JSON")
    add("--schema", metavar="JSON", help="the value's schema, if not the column's")
    add("--timestamp", type=count, metavar="MILLISECONDS")


def _increment_flags(add: Add) -> None:
    add("--cell", required=True, metavar="URI")
    _entity(add)
    add("--value", type=int, default=1, metavar="N")


def _delete_flags(add: Add) -> None:
    add("--target", required=True, metavar="URI")
    _entity(add, required=False)
    add("--timestamp", default="all", metavar="all|latest|N|upto:N")
    add("--interactive", type=boolean, default=True, metavar="true|false", help="ask first")


COMMANDS: Commands = {
    "scan": (scan, _scan_flags),
    "get": (get, _get_flags),
    "put": (put, _put_flags),
    "increment": (increment, _increment_flags),
    "delete": (delete, _delete_flags),
}
