"""A dataset's rows, from whatever stands in for its store."""

import os
import re
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from levada.errors import ParseError, UnsupportedError, UnverifiableError, placed
from levada.frontends.adf.data.datasets import FILE_KINDS, Dataset, store_path
from levada.frontends.adf.data.listing import File, Selection, select_files
from levada.frontends.adf.data.places import (
    Lake,
    OneFile,
    Place,
    Table,
    delta_table,
    own_place,
    place_of,
    table_place,
    unmapped,
)
from levada.frontends.adf.data.readers import Reading, Rows, file_rows, kind_at
from levada.frontends.adf.data.servers import is_mapped_away, needs_server, server_of
from levada.frontends.adf.scope import Session
from levada.plan.build import call, case, literal, null
from levada.plan.expressions import Column, Expr
from levada.plan.job import FlowContext, Query, View
from levada.plan.relations import Limit, extend
from levada.plan.types import TEXT
from levada.server_sql import SERVERS, require_query

NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"


class Request(NamedTuple):
    """What a source or an activity asks of a dataset.

    `selection` picks its files. `result` names what only a stand-in for the whole result can give.
    `past` is the end of a Delta table's URL.
    """

    selection: Callable[[Lake | OneFile], Selection] = lambda _: Selection()
    reading: Reading = Reading()
    query: str | None = None
    result: str | None = None
    past: str = ""


class UntranslatedError(UnverifiableError):
    """Only a server can run a query. Unlike missing data, it is worth a note in every check."""


class Opened(NamedTuple):
    rows: Rows
    files: Sequence[File] = ()
    place: Place | None = None


def open_dataset(dataset: Dataset, request: Request, context: FlowContext) -> Opened:
    for name in dataset.names:
        if frame := context.stand_in(name.removeprefix("@"), dataset.span):
            return Opened(Rows.of(frame))
    streams = tuple(name for name in dataset.names if name.startswith("@"))
    if request.result or (request.query is not None and not dataset.dialect):
        if not (place := own_place(dataset, context)):
            error = unmapped(dataset._replace(kind="other"))
            raise type(error)(
                f"{request.result or 'this query'} needs a stand-in for its rows",
                dataset.span,
                error.hint,
            )
    elif request.query is not None and not (place := own_place(dataset, context, streams)):
        return Opened(Rows.of(_queried(request.query, dataset, context)))
    else:
        place = place_of(dataset, context)
    return open_place(place, dataset, request, context)


def open_place(place: Place, dataset: Dataset, request: Request, context: FlowContext) -> Opened:
    if isinstance(place, Lake) and dataset.kind == "delta":
        place = delta_table(place.local(store_path(dataset.folder, dataset.file)))
    if not isinstance(place, Table):
        files = select_files(place, dataset, request.selection(place), context)
        return Opened(
            file_rows(files, kind_at(place, dataset, files), request.reading), files, place
        )
    if request.past and not place.name.startswith("delta://"):
        raise UnsupportedError("only a Delta folder has earlier versions", dataset.span)
    if (
        dataset.kind == "delta"
        and request.selection(OneFile(Path())).may_be_empty
        and not context.layout(place.name)
    ):
        return Opened(file_rows([], dataset, request.reading))
    return Opened(Rows.of(context.table(place.name + request.past, dataset.span)), (), place)


def _queried(sql: str, dataset: Dataset, context: FlowContext) -> View:
    """The dataset's own stand-in is its own table; or if it names none, the query's only one."""
    assert dataset.dialect
    own = own_place(dataset, context, tuple(name for name in dataset.names if name[0] != "@"))
    taken: list[str] = []

    def frame_of(schema: str, name: str) -> View | None:
        return context.stand_in(".".join(filter(None, (schema, name))), dataset.span)

    def is_elsewhere(schema: str, name: str) -> bool:
        return bool(frame_of(schema, name)) or is_mapped_away(schema, name, dataset, context)

    def table(schema: str, name: str) -> View:
        if frame := frame_of(schema, name):
            return frame
        if own and not taken and dataset.is_table(schema, name):
            taken.append(name)
            place = own
        else:
            place = table_place(schema, name, dataset, context)
        return _typed_view(open_place(place, dataset, Request(), context).rows, dataset, context)

    query = Query(
        sql, dataset.dialect, table, dataset.span, server_of(dataset, context), is_elsewhere
    )
    if dataset.dialect not in SERVERS:
        return context.query(query)
    with placed(dataset.span):
        require_query(sql, dataset.dialect)
    try:
        return context.query(query)
    except (UnsupportedError, ParseError) as error:
        raise UntranslatedError(needs_server(error, dataset, context), dataset.span) from None


def _typed_view(rows: Rows, dataset: Dataset, context: FlowContext) -> View:
    """Text that stands in for a table takes the types that its values have."""
    from levada.frontends.adf.data.inference import infer_types
    from levada.frontends.adf.data.projection import Spellings, retyped

    values = [value for _, value in rows.columns]
    if rows.are_text:
        session, plain = Session(context.settings), Spellings()
        types = infer_types(
            rows.relation, values, plain, session, context, dataset.span, keeps_zeros=True
        )
        values = [
            retyped(v, t, plain, session, dataset.span) for v, t in zip(values, types, strict=True)
        ]
    return view_of(
        rows, [(name, value) for (name, _), value in zip(rows.columns, values, strict=True)]
    )


def table_rows(opened: Opened, dataset: Dataset, context: FlowContext) -> Rows:
    """For a reader with no projection, to which a table's stand-in must look like a table."""
    if dataset.kind in FILE_KINDS or not opened.rows.are_text:
        return opened.rows
    return Rows.of(_typed_view(opened.rows, dataset, context))


def view_of(rows: Rows, columns: Sequence[tuple[str, Expr]], limit: int | None = None) -> View:
    items = [(Column.new(name, value.type), value) for name, value in columns]
    relation = (
        rows.relation if limit is None else Limit(rows.relation, limit, span=rows.relation.span)
    )
    return View(
        extend(relation, items),
        tuple(column for column, _ in items),
        tuple(name for name, _ in columns),
    )


def per_file(opened: Opened, name_of: Callable[[File], str]) -> Expr:
    """A text for each row's file, such as its path in the store, made from its path here."""
    path = opened.rows.path
    if path is None or not opened.files:
        return null(TEXT)
    changes: dict[tuple[str, str], None] = {}
    for file in opened.files:
        here, there = os.path.normpath(file.path.absolute()).split("/"), name_of(file).split("/")
        rest = []
        while here and there and here[-1] == there[-1]:
            rest.append((here.pop(), there.pop()))
        changes[
            "/".join([*here, ""] if rest else here), "/".join([*there, ""] if rest else there)
        ] = None
    branches = (
        (
            call("starts_with", path, old),
            call("concat", literal(new), call("substring", path, len(old), 2**20)),
        )
        for old, new in sorted(changes, key=lambda change: -len(change[0]))
    )
    return case(*branches)


def partition_columns(opened: Opened, root: str) -> list[tuple[str, Expr]]:
    """What the `name=value` folders below a path of the store say. Those here may be others."""
    names = partial(_folders_below, store_path(root))
    spellings: dict[str, set[str]] = {}
    for name, _, value in (each.partition("=") for file in opened.files for each in names(file)):
        spellings.setdefault(name, set()).add(value)
    path: Expr | None = opened.rows.path
    if any(_partitions(str(file.path.absolute())) != names(file) for file in opened.files):
        path = per_file(opened, lambda file: file.name.removeprefix(f"{store_path(root)}/"))
    columns: list[tuple[str, Expr]] = []
    for name, values in spellings.items():
        assert path
        quoted = re.sub(r"[^\w\s\x80-\U0010ffff]", r"\\\g<0>", name)
        text = call("regexp_extract", path, f"^(?:.*/)?{quoted}=([^/]*)/", 1)
        escaped = (
            (call("eq", text, each), unquote(each)) for each in sorted(values) if "%" in each
        )
        is_null = call("in", text, "", NULL_PARTITION)
        columns.append((unquote(name), case((is_null, null(TEXT)), *escaped, otherwise=text)))
    return columns


def _folders_below(root: str, file: File) -> list[str]:
    return _partitions(file.name.removeprefix(f"{root}/"))


def _partitions(path: str) -> list[str]:
    return [folder for folder in path.split("/")[:-1] if "=" in folder[1:]]
