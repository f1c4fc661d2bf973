"""Rows into whatever stands in for a dataset's store: a folder's files, one file, or a table."""

import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from levada.errors import (
    DataError,
    ParameterError,
    Span,
    UnknownNameError,
    UnsupportedError,
    UnverifiableError,
    did_you_mean,
)
from levada.formats.split_files import SplitFiles
from levada.frontends.adf.data.datasets import FILE_KINDS, Dataset, store_path
from levada.frontends.adf.data.opening import Request, open_place
from levada.frontends.adf.data.places import (
    Lake,
    OneFile,
    Place,
    Table,
    UnmappedError,
    delta_table,
    place_of,
)
from levada.frontends.adf.data.projection import Spellings, retyped
from levada.frontends.adf.data.readers import compression, kind_at
from levada.frontends.adf.data.writers import Columns, Writing, written
from levada.frontends.adf.scope import Session
from levada.frontends.adf.types import settled
from levada.plan.build import call, cast, null
from levada.plan.expressions import Column, Expr
from levada.plan.job import ACTION, FileChanges, Files, FlowContext, Sink, TableTarget, View
from levada.plan.relations import Filter, Project, Relation, Union, Values
from levada.plan.types import BOOLEAN, TEXT


class Outgoing(NamedTuple):
    """Rows to store, and the step that stores them."""

    name: str
    relation: Relation
    columns: Columns
    dataset: Dataset
    session: Session
    context: FlowContext

    @property
    def span(self) -> Span:
        return self.dataset.span

    def view(self, columns: Columns) -> View:
        items = tuple((Column.new(name, value.type), value) for name, value in columns)
        made = Project(self.relation, items, span=self.span)
        return View(made, made.columns, tuple(name for name, _ in columns))

    def column(self, name: str) -> tuple[str, Expr]:
        for each in self.columns:
            if each[0].lower() == name.lower():
                return each
        hint = did_you_mean(name, (label for label, _ in self.columns))
        raise UnknownNameError(f"`{self.name}` writes no column `{name}`", self.span, hint)


class Layout(NamedTuple):
    """Which files a sink makes. `name` turns a part's number and suffix into a file's name.

    With a `path` for each row, the rows are split among files, or folders if it ends in `/`.
    """

    name: Callable[[int, str], str]
    whole: bool = False
    clears: bool = False
    path: Callable[[str], Expr] | None = None  # given the format's suffix
    always: Callable[[str], Sequence[str]] = lambda _: ()
    dropped: tuple[str, ...] = ()  # columns that the path stands for
    keeps_names: bool = False  # the path names files
    alone: bool = False


class Change(NamedTuple):
    """How rows meet a table. `action` is a row's mark, if any may be more than an insert."""

    action: Expr | None = None
    keys: tuple[str, ...] = ()
    truncates: bool = False
    recreates: bool = False
    evolves: bool = False
    partition_by: tuple[str, ...] = ()
    before: tuple[str, ...] = ()  # scripts for the table's own server
    after: tuple[str, ...] = ()


def sink_place(dataset: Dataset, context: FlowContext) -> Place:
    """An inspection writes nothing, so it needs no mapping."""
    try:
        place = place_of(dataset, context)
        if isinstance(place, Lake) and dataset.kind == "delta":
            return delta_table(place.local(store_path(dataset.folder, dataset.file)))
        if isinstance(place, Lake):
            place.local(dataset.folder)
        return place
    except (UnmappedError, ParameterError, UnverifiableError):
        if context.is_real:
            raise
    name = dataset.names[-1].lstrip("@")
    return Lake((("", Path()),), dataset) if dataset.kind in FILE_KINDS else Table(name)


def require_distinct(rows: Outgoing) -> None:
    seen = set()
    for name, _ in rows.columns:
        if name.lower() in seen:
            hint = "rename or drop one, or turn on `skipDuplicateMapOutputs`"
            raise DataError(
                f"`{rows.name}` would write two columns named `{name}`", rows.span, hint
            )
        seen.add(name.lower())


def to_folder(rows: Outgoing, folder: Path, layout: Layout, writing: Writing) -> None:
    kept = [each for each in rows.columns if each[0] not in layout.dropped]
    if not kept:
        raise DataError("every column names a folder, so none is left to write", rows.span)
    format, columns, suffix = written(kept, rows.dataset, writing, rows.session)
    if layout.path:
        format = SplitFiles(format, tuple(layout.always(suffix)), rows.span)
        columns = [*columns, ("_levada_path", layout.path(suffix))]

    def name(made: str) -> str:
        if layout.keeps_names:
            return made
        inner, _, file = made.rpartition("/")
        number = re.search(r"\d+", file)
        return store_path(
            inner, checked_name(layout.name(int(number[0]) if number else 0, suffix), rows.span)
        )

    target = Files(str(folder), format, name, layout.whole, layout.clears, layout.alone)
    rows.context.emit(
        Sink(rows.name, rows.view(columns), target, rows.view(rows.columns), rows.span)
    )


def checked_name(name: str, span: Span) -> str:
    if not store_path(name) or ".." in store_path(name).split("/") or "\0" in name:
        raise DataError(f"{name!r} is not the name of a file inside the sink's folder", span)
    return name


def to_file(rows: Outgoing, place: OneFile, change: Change, writing: Writing) -> None:
    """A file that stands in for a table keeps its rows, unless the table is emptied."""
    path, is_table = place.path, rows.dataset.kind not in FILE_KINDS
    if path.is_dir() or not (path.suffix or path.exists()):
        hint = "map it to a file, such as ./rows.csv, or to table:NAME"
        raise UnsupportedError(f"the folder {path} cannot take a table's rows", rows.span, hint)
    keeps_rows = is_table and path.exists() and not (change.truncates or change.recreates)
    rows = _added(rows, change)
    if keeps_rows and rows.context.is_real:
        hint = f"run `levada load {path} --into NAME`, and map the dataset to table:NAME"
        if change.action is not None:
            raise UnsupportedError(
                f"the rows of {path} cannot be updated or deleted", rows.span, hint
            )
        if path not in map(Path, rows.context.settings.map.values()):
            message = f"Levada will not rewrite {path}, which it only found by its name"
            raise UnsupportedError(message, rows.span, hint)
        rows = _after_old_rows(rows, place)
    file = place.written
    layout = Layout(lambda *_: file.name, whole=True, alone=is_table)
    to_folder(rows._replace(dataset=kind_at(place, rows.dataset)), file.parent, layout, writing)


def empty_files(rows: Outgoing, paths: Iterable[Path]) -> None:
    """For a write with no columns, as from an empty file: what it would replace keeps no rows."""
    is_text = rows.dataset.kind in ("delimited", "json") and not compression(rows.dataset)
    for path in filter(Path.is_file, paths):
        if not is_text:
            message = f"`{rows.name}` has no columns, so it cannot replace {path}"
            raise DataError(message, rows.span, "its source is empty")
        made = ((str(path), Path.touch),)
        rows.context.emit(FileChanges(f"empty {path}", made, (), rows.span))


def to_place(rows: Outgoing, place: OneFile | Table, change: Change, writing: Writing) -> None:
    """Rows with no columns add nothing, but still empty a place as other rows would."""
    empties = change.truncates or change.recreates
    if not (rows.columns or rows.context.is_real):
        return  # their source has not been opened
    if isinstance(place, Table):
        if rows.columns:
            to_table(rows, place, change)
        elif empties and (place.is_database or rows.context.layout(place.name)):
            empty_table(rows.name, place, rows.context, rows.span)
    elif rows.columns:
        to_file(rows, place, change, writing)
    elif empties or rows.dataset.kind in FILE_KINDS:
        empty_files(rows._replace(dataset=kind_at(place, rows.dataset)), [place.written])


def empty_table(name: str, place: Table, context: FlowContext, span: Span) -> None:
    columns = (Column.new("row", BOOLEAN),)
    nothing = View(Values(columns, (), span=span), columns, ("row",))
    context.emit(Sink(name, nothing, TableTarget(place.name, "empty"), nothing, span))


def _added(rows: Outgoing, change: Change) -> Outgoing:
    """The rows that an empty table would gain."""
    if change.action is None:
        return rows
    is_new = call("in", change.action, "insert", "upsert")
    return rows._replace(relation=Filter(rows.relation, is_new, span=rows.span))


def _after_old_rows(rows: Outgoing, place: OneFile) -> Outgoing:
    old = open_place(place, rows.dataset, Request(), rows.context).rows
    held, given = (
        {name.lower(): (name, value) for name, value in each.columns} for each in (old, rows)
    )
    columns, olds, news = [], [], []
    for key, (name, value) in {**held, **given, **held}.items():
        type = TEXT if old.are_text else settled(value.type)
        columns.append(Column.new(name, type))
        olds.append(held[key][1] if key in held else null(type))
        new = given[key][1] if key in given else null(type)
        news.append(retyped(new, type, Spellings(), rows.session, rows.span))
    picks = tuple(olds), tuple(news)
    both = Union((old.relation, rows.relation), picks, tuple(columns), span=rows.span)
    return rows._replace(relation=both, columns=[(column.name, column) for column in columns])


def to_table(rows: Outgoing, place: Table, change: Change) -> None:
    """A stand-in in the warehouse evolves. A database's table, or the lake's, is taken as it is."""
    columns = [(name, cast(value, settled(value.type))) for name, value in rows.columns]
    mode = "recreate" if change.recreates else "overwrite" if change.truncates else "append"
    if change.action is None or mode != "append":
        rows = _added(rows, change)
    else:
        mode = "merge"
        columns.append((ACTION, change.action))
    is_delta = rows.dataset.kind == "delta"
    target = TableTarget(
        place.name,
        mode,
        change.keys if mode == "merge" else (),
        frozen=(place.is_database or is_delta) and not change.evolves,
        partition_by=() if place.is_database else change.partition_by,
        thaw="set `mergeSchema: true`" if is_delta else "alter the table, or leave the column out",
        before_sql=change.before,
        after_sql=change.after,
    )
    rows.context.emit(
        Sink(rows.name, rows.view(columns), target, rows.view(rows.columns), rows.span)
    )
