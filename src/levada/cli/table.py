"""Look after the warehouse's tables.

example:
  levada table history flights
  levada table restore flights 3
"""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable, Sequence
from contextlib import closing

from levada.cli.options import add_warehouse_option
from levada.errors import UsageError
from levada.settings import load_settings
from levada.tables import Warehouse, snapshot, upkeep
from levada.tables.entities.address import entity_address
from levada.tables.entities.target import EntityTarget
from levada.tables.results import FORMATS, print_rows
from levada.tables.targets import open_target
from levada.tables.targets.delta import DeltaTarget

_ACTIONS = {
    "list": "list the tables",
    "show": "show a table's columns",
    "history": "list a table's versions, and each change of its schema",
    "restore": "bring back the rows and schema of an earlier version",
    "compact": "merge small files, and delete those out of use for a week",
    "drop": "delete a table and its history",
}


def configure(parser: ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", metavar="ACTION", required=True)
    for name, summary in _ACTIONS.items():
        action = actions.add_parser(name, help=summary, description=summary)
        if name != "list":
            action.add_argument("table", metavar="TABLE")
        if name == "restore":
            version = action.add_mutually_exclusive_group(required=True)
            version.add_argument("number", nargs="?", type=int, metavar="VERSION")
            version.add_argument("--version", type=int)
        if name in ("list", "show", "history"):
            action.add_argument("--format", choices=FORMATS, default="table")
        add_warehouse_option(action)


def run(args: Namespace) -> int:
    warehouse = Warehouse(load_settings(vars(args)).warehouse)
    if args.action == "list":
        rows = [_summary(name, warehouse) for name in warehouse.names()]
        return _print(args, ("table", "rows", "columns", "files", "version"), rows)
    with closing(open_target(args.table, warehouse.root)) as table:
        if args.action == "show":
            if (schema := table.schema()) is None:
                raise table.unknown()
            parts = table.snapshot().partition_by if isinstance(table, DeltaTarget) else []
            columns = [(f.name, table.type_name(f), f.nullable, f.name in parts) for f in schema]
            return _print(args, ("column", "type", "nullable", "partition"), columns)
        if not isinstance(table, DeltaTarget):
            raise UsageError(f"`table {args.action}` is for tables in the warehouse")
        if (address := entity_address(args.table, warehouse.root)) and address.columns:
            raise UsageError(f"`table {args.action}` is for a whole table, not for its columns")
        return _look_after(table, args)


def _summary(name: str, warehouse: Warehouse) -> tuple[object, ...]:
    with closing(open_target(name, warehouse.root)) as target:
        size = (target.count(), len(target.schema())) if isinstance(target, EntityTarget) else None
    now = snapshot(name, warehouse=warehouse.root)
    size = size or (sum(file.rows for file in now.files), len(now.schema))
    return name, *size, len(now.files), now.version


def _look_after(table: DeltaTarget, args: Namespace) -> int:
    if args.action == "history":
        versions = [
            (*version[:-1], "; ".join(version.changes)) for version in upkeep.history(table)
        ]
        return _print(args, upkeep.Version._fields, versions)
    if args.action == "restore":
        version = args.version if args.number is None else args.number
        upkeep.restore(table, version)
        done = f"restored {table.label} to version {version}"
    elif args.action == "compact":
        before, after = upkeep.compact(table)
        done = f"compacted {table.label} from {before} files to {after}"
    else:
        upkeep.drop(table)
        done = f"dropped {table.label}"
    print(done, file=sys.stderr)
    return 0


def _print(args: Namespace, names: Sequence[str], rows: Iterable[Sequence[object]]) -> int:
    print_rows(names, rows, args.format, sys.stdout)
    return 0
