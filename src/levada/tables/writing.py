"""Writing to a table: at once, or in two phases for a runner that commits several outputs."""

import shutil
import uuid
from collections.abc import Iterable, Mapping
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any, NamedTuple

from levada.errors import PathError, RunError
from levada.table_names import IN_WAREHOUSE
from levada.tables import duck
from levada.tables.batches import Batch, Staged
from levada.tables.entities.address import entity_address
from levada.tables.frames import stage_frame
from levada.tables.given_files import given_files
from levada.tables.options import Options, schema_from_json, schema_to_json
from levada.tables.planning import plan_write
from levada.tables.readings import Conventions
from levada.tables.receipts import Receipt
from levada.tables.rejects import Rejects
from levada.tables.targets import open_target
from levada.tables.targets.base import Plan, Target
from levada.tables.warehouse import Warehouse, scratch

Record = dict[str, Any]
"""A prepared write, as JSON. `report` holds the fields of a Report; the rest is private.

A runner may add `flow`, the name that it gives `was_interrupted`.
"""

_WORK = "_levada"


class Report(NamedTuple):
    """What a write did, or would do."""

    table: str
    rows: int
    created: bool
    changes: list[str]
    statements: list[str]
    notes: list[str]
    rejected: int = 0


def write(
    frame: object,
    table: str,
    *,
    warehouse: str | Path | None = None,
    dry_run: bool = False,
    **options: Any,
) -> Report:
    """Write a Spark, pandas, Polars or Arrow frame to a table, which evolves to take it.

    `table` is a name in the warehouse or `URL#name`. The other keywords are those of `Options`.
    """
    chosen = Options(**options)
    chosen.check()
    if entity_address(table, warehouse):
        with scratch(Warehouse(warehouse).scratch_root()) as folder:
            stage_frame(frame, folder / "frame")
            record = prepare(table, folder / "frame", chosen, warehouse=warehouse)
            return Report(**record["report"]) if dry_run else commit(record)
    with closing(open_target(table, warehouse)) as target, scratch(target.scratch_root()) as folder:
        files = stage_frame(frame, folder / "frame")
        with duck.connect(folder / "spill", chosen.memory_limit) as connection, target.locked():
            plan, report = plan_files(connection, target, files, chosen, folder)
            if not dry_run:
                apply_now(connection, target, plan)
    return report


def plan_files(
    connection: duck.Connection,
    target: Target,
    files: Iterable[Staged],
    options: Options,
    folder: Path,
    rejects: Rejects | None = None,
    conventions: Conventions | None = None,
    identity: str | None = None,
) -> tuple[Plan, Report]:
    rejects = rejects or Rejects()
    plan, notes = plan_write(
        connection,
        target,
        files,
        options,
        identity or uuid.uuid4().hex,
        folder / uuid.uuid4().hex,
        rejects,
        conventions or Conventions(),
    )
    return plan, report_of(target, plan)._replace(notes=notes, rejected=rejects.count)


def report_of(target: Target, plan: Plan) -> Report:
    changes = [change.describe(target.type_name) for change in plan.shown_changes]
    return Report(
        target.label, plan.rows, plan.before is None, changes, target.statements(plan), []
    )


def apply_now(connection: duck.Connection, target: Target, plan: Plan) -> None:
    """Carry out a plan that was made under the lock that the caller still holds."""
    try:
        target.apply(
            connection, plan, target.stage(connection, plan, rehearse=False), remember=False
        )
    except Exception:
        target.discard(plan)
        raise


def prepare(
    table: str,
    folder: str | Path,
    options: Options | None = None,
    *,
    warehouse: str | Path | None = None,
) -> Record:
    """Plan and check a write of the Parquet files under `folder`, changing nothing visible.

    The folder belongs to the write from now on: `commit` and `abort` remove it.
    """
    options = options or Options()
    options.check()
    table, folder = table.removeprefix(IN_WAREHOUSE), Path(folder).resolve()
    if not folder.is_dir():
        raise PathError(f"there is no folder {folder}")
    if entities := entity_address(table, warehouse):
        from levada.tables.entities import bulk

        return bulk.prepare(entities, folder, options, warehouse)
    (folder / _WORK).mkdir(exist_ok=True)
    with (
        closing(open_target(table, warehouse)) as target,
        duck.on_demand(folder / _WORK / "spill", options.memory_limit) as c,
    ):
        plan, report = plan_files(c, target, _files(folder, target), options, folder / _WORK)
        return {
            "table": target.label,
            "warehouse": None if "://" in table else str(Warehouse(warehouse).root),
            "folder": str(folder),
            "report": report._asdict(),
            "plan": _plan_to_json(plan),
            "staged": target.stage(c, plan, rehearse=True),
        }


def commit(
    record: Mapping[str, Any], url: str | None = None, receipt: Receipt | None = None
) -> Report:
    """Make a prepared write visible. Calling it again, even after a kill, adds nothing twice.

    A record holds no password: pass the table's `url` again, or set the database's usual variable.
    If the table has changed since `prepare`, the write is planned again.
    """
    if "entities" in record:
        from levada.tables.entities import bulk

        bulk.commit(record)
        return Report(**record["report"])
    folder, plan = Path(record["folder"]), _plan_from_json(record["plan"])
    report, staged = Report(**record["report"]), record["staged"]
    with closing(_reopen(record, url)) as target, target.locked(), ExitStack() as cleanup:
        if not target.has_applied(plan):
            if not receipt and "flow" in record:  # its run is dead, so its next one must be told
                receipt = Receipt()
                cleanup.callback(receipt.close, keep=True)
                receipt.finds_rows(target, receipt.leads(target, record["flow"]))
            if not plan.folder.is_dir():
                raise RunError(f"the rows prepared for {target.label} are no longer in {folder}")
            with duck.on_demand(folder / _WORK / "spill", plan.options.memory_limit) as connection:
                if not target.is_current(connection, plan, staged):
                    files, work = _files(folder, target), folder / _WORK
                    plan, report = plan_files(
                        connection, target, files, plan.options, work, identity=plan.id
                    )
                    staged = target.stage(connection, plan, rehearse=False)
                if receipt and plan.options.mode in ("append", "merge"):
                    plan = plan._replace(announce=receipt.note)
                target.apply(connection, plan, staged, remember=True)
    shutil.rmtree(folder, ignore_errors=True)
    return report


def was_interrupted(
    table: str, flow: str, receipt: Receipt, *, warehouse: str | Path | None = None
) -> bool:
    """Whether a flow died after `commit` had appended its rows. Give `commit` the same receipt."""
    if entity_address(table, warehouse):
        return False
    with closing(open_target(table, warehouse)) as target:
        if not (leads := receipt.leads(target, flow)):
            return False
        with target.locked():
            return receipt.finds_rows(target, leads)


def abort(record: Mapping[str, Any], url: str | None = None) -> None:
    """Clear up a prepared write. One that was committed stays committed."""
    shutil.rmtree(record["folder"], ignore_errors=True)
    if "entities" in record:
        return
    with closing(_reopen(record, url)) as target, target.locked():
        target.discard(_plan_from_json(record["plan"]))


def _reopen(record: Mapping[str, Any], url: str | None) -> Target:
    return open_target(url or record["table"], record["warehouse"])


def _files(folder: Path, target: Target) -> list[Staged]:
    return [Staged(file, f"the rows for {target.label}") for file in given_files(folder)]


def _plan_to_json(plan: Plan) -> dict[str, Any]:
    batches = [
        [[[str(file.path), file.source] for file in b.files], schema_to_json(b.schema), b.rows]
        for b in plan.batches
    ]
    return {
        "id": plan.id,
        "options": plan.options.to_json(),
        "before": schema_to_json(plan.before),
        "after": schema_to_json(plan.after),
        "batches": batches,
        "keys": plan.keys and str(plan.keys),
        "folder": str(plan.folder),
        "actions": list(plan.actions),
    }


def _plan_from_json(plan: Mapping[str, Any]) -> Plan:
    batches = [
        Batch(
            [Staged(Path(path), source) for path, source in files], schema_from_json(schema), rows
        )
        for files, schema, rows in plan["batches"]
    ]
    return Plan(
        plan["id"],
        Options.from_json(plan["options"]),
        schema_from_json(plan["before"]),
        schema_from_json(plan["after"]),
        batches,
        plan["keys"] and Path(plan["keys"]),
        Path(plan["folder"]),
        actions=plan["actions"],
    )
