"""One load: files to staged Parquet, then into the table the way that every write goes."""

import shutil
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from pathlib import Path

import pyarrow.parquet as pq

from levada.errors import AlreadyWrittenError, DataError, PathError
from levada.loading import delimited
from levada.loading.inputs import Input, find_inputs
from levada.loading.regular_staging import stage_typed
from levada.loading.request import Context, Reader
from levada.loading.streaming import stream
from levada.table_names import is_database
from levada.tables import duck
from levada.tables.batches import Guess, Staged
from levada.tables.columns import Route, find
from levada.tables.frames import stage_batches
from levada.tables.options import Options
from levada.tables.planning import reading_schema
from levada.tables.receipts import Receipt, missing_rows
from levada.tables.rejects import Rejects
from levada.tables.targets import open_target
from levada.tables.warehouse import scratch
from levada.tables.writing import Report, apply_now, plan_files

_TEXT = ("csv", "tsv")
_ALREADY_LOADED = (
    "an interrupted run of this load had already committed its rows; "
    "run it again only if they should be there twice"
)


def load(
    sources: Sequence[str],
    table: str,
    options: Options | None = None,
    reader: Reader | None = None,
    *,
    warehouse: str | Path | None = None,
    rejects: Path | None = None,
    dry_run: bool = False,
    tell: Callable[[Report], None] = lambda _: None,
) -> Report:
    """Load files, folders, patterns or database tables into a table, in one commit.

    Until `tell` has had the report, repeating an interrupted load adds no row twice.
    """
    with Receipt() as receipt:
        report = _load(sources, table, options, reader, warehouse, rejects, dry_run, receipt)
        tell(report)
    return report


def _load(
    sources: Sequence[str],
    table: str,
    options: Options | None,
    reader: Reader | None,
    warehouse: str | Path | None,
    rejects: Path | None,
    dry_run: bool,
    receipt: Receipt,
) -> Report:
    options, reader = options or Options(), reader or Reader()
    options.check()
    with (
        closing(open_target(table, warehouse)) as target,
        scratch(target.scratch_root()) as folder,
        duck.connect(folder / "spill", options.memory_limit) as connection,
        target.locked(),  # text is read by the table's types, so they must hold still
    ):
        draft = rejects and folder / f"rejects{rejects.suffix}"
        with Rejects(draft) as refused:
            known = reading_schema(connection, target, options)
            context = Context(connection, reader, known, target.limits, folder, refused, [])
            inputs = find_inputs([name for name in sources if not is_database(name)], context)
            if rejects and rejects.resolve() in {Path(file.name).resolve() for file in inputs}:
                raise PathError(f"{rejects} is an input, and the rejects would replace it")
            announce = receipt.note if options.mode == "append" and not dry_run else None
            databases = [name for name in sources if is_database(name)]
            repeated = False
            if announce:  # a stamp may cost a reading of its file
                work = reader, databases, [file.stamp for file in inputs]
                repeated = receipt.finds_rows(target, receipt.leads(target, work))
            texts = {f.name: delimited.inspect(f, context) for f in inputs if f.format in _TEXT}
            plain = inputs and len(texts) == len(inputs) and not any(f.partition for f in inputs)
            regular = delimited.as_regular(list(texts.values()), context) if plain else None
            direct = not (dry_run or rejects or databases or repeated)
            done = (
                regular and direct and stream(inputs, regular, target, options, context, announce)
            )
            if done:
                return done._replace(notes=context.notes)
            try:
                typed = regular and stage_typed(inputs, regular, context)
                files = typed or _stage(inputs, texts, context)
            finally:  # a change is also the cause of whatever else went wrong
                for file in inputs:
                    file.refuse_if_changed()
            files += [_stage_table(name, context) for name in databases]
            plan, report = plan_files(
                connection, target, files, options, folder, refused, reader.conventions
            )
        if repeated:
            if not (missing := missing_rows(connection, target, plan)):
                return Report(target.label, 0, False, [], [], [_ALREADY_LOADED])
            receipt.close(keep=False)
            raise AlreadyWrittenError(
                f"an interrupted run of this load had committed, but {missing:,} of its "
                f"{plan.rows:,} rows are not in {target.label} now; nothing was loaded",
                hint="run it again to add all of them, whatever the table holds",
            )
        if not dry_run:
            if rejects and draft:  # first, so that no row is ever in neither place
                rejects.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(draft, rejects)
            apply_now(connection, target, plan._replace(announce=announce))
    return report._replace(notes=[*context.notes, *report.notes])


def _stage(
    inputs: Sequence[Input], texts: Mapping[str, delimited.Delimited], context: Context
) -> list[Staged]:
    staged: list[Staged] = []
    for file in inputs:
        try:
            if file.name in texts:
                parts = [delimited.stage_text(texts[file.name], context)]
            else:
                parts = _stage_other(file, context)
        except UnicodeEncodeError:
            raise DataError(
                f"{file.name} has half of a surrogate pair, which is not text"
            ) from None
        staged += (_with_partition(part, file, context) for part in parts)
    return staged


def _stage_other(file: Input, context: Context) -> list[Staged]:
    if file.format == "xlsx":
        from levada.loading.workbooks import stage_workbook

        return [stage_workbook(file, context)]
    if file.format in ("json", "jsonl"):
        from levada.loading.documents import stage_documents
        from levada.loading.regular_documents import stage_regular_documents

        return stage_regular_documents(file, context) or [stage_documents(file, context)]
    from levada.loading.typed_files import stage_typed_file

    return [stage_typed_file(file, context)]


def _with_partition(staged: Staged, file: Input, context: Context) -> Staged:
    """Add the columns that Hive and Spark keep in the names of folders."""
    stored = pq.read_schema(staged.path)
    values = {name: v for name, v in file.partition.items() if find(stored, name) is None}
    if not values:
        return staged
    added = ", ".join(f"{duck.literal(v)}::text AS {duck.quoted(k)}" for k, v in values.items())
    path = context.new_path()
    context.connection.execute(
        f"COPY (SELECT *, {added} FROM {duck.scan([staged.path])}) TO {duck.literal(path)}"
    )
    guesses: dict[Route, Guess] = {(name,): "anything" for name in values}
    return staged._replace(path=path, guesses={**staged.guesses, **guesses})


def _stage_table(url: str, context: Context) -> Staged:
    with closing(open_target(url)) as source:
        rows = source.read()
        return stage_batches(rows.schema, rows, context.new_path(), source.label)
