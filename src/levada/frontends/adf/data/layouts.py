"""A sink's file-name and partition options, as the files that its rows go to."""

import os
import re
from collections.abc import Callable, Sequence
from dataclasses import replace

from levada.errors import ParseError, UnknownNameError, UnsupportedError, UnverifiableError
from levada.frontends.adf.conversions import convert
from levada.frontends.adf.data.opening import NULL_PARTITION
from levada.frontends.adf.data.storing import Layout, Outgoing, checked_name
from levada.frontends.adf.options import Options
from levada.frontends.adf.script import syntax as s
from levada.frontends.adf.stream import Stream
from levada.frontends.adf.unfinished import UnfinishedError
from levada.frontends.adf.values import Columns
from levada.plan.build import call, case, list_of, literal, wrap
from levada.plan.expressions import Column, Expr, Literal, SortKey, WindowCall
from levada.plan.relations import Project, Window
from levada.plan.types import INT32, INT64, TEXT

MOST_PARTITIONS = 10_000
# What Hive and Spark escape in a folder's name. The escape itself comes first.
_ESCAPED = "%\"#'*/:=?\\{[]^\n\r\t"


def part_names(rows: Outgoing) -> Callable[[int, str], str]:
    """Each run's names are new, so that it adds to a folder."""
    run = os.urandom(8).hex()
    return lambda part, suffix: f"part-{part:05}-tid-{run}-c000{suffix}"


def sink_layout(
    rows: Outgoing, stream: Stream, unmapped: Stream, options: Options, partitioning: s.Call | None
) -> tuple[Outgoing, Layout]:
    kind, count, keys = _partitioning(options, partitioning)
    given, pattern = options.texts("partitionFileNames"), options.text("filePattern")
    if given and not partitioning:
        kind, count = "roundRobin", len(given)
    if given and kind != "key" and len(given) != count:
        message = f"there are {count} partitions, and names for {len(given)}"
        raise ParseError(message, options.span("partitionFileNames"))
    usual = part_names(rows)

    def name(part: int, suffix: str) -> str:
        if given:
            return given[part]
        return _numbered(pattern, part + 1, count > 1) if pattern else usual(part, suffix)

    for each in (*given, *([pattern] if pattern else ())):
        checked_name(each, rows.span)
    layout = Layout(name, bool(given or pattern or partitioning), options.flag("truncate"))
    of_files = options.text("rowUrlColumn")
    if column := of_files or options.text("rowFolderUrlColumn"):
        rows, (value,) = _values(rows, [column], stream, unmapped)
        path = call(
            "concat", convert(value, TEXT, rows.session, rows.span), "" if of_files else "/"
        )
        whole = layout.whole or bool(of_files)
        return rows, layout._replace(path=lambda _: path, whole=whole, keeps_names=bool(of_files))
    if kind == "key":
        rows, values = _values(rows, keys, stream, unmapped)
        folders = [
            _folder(key, convert(value, TEXT, rows.session, rows.span))
            for key, value in zip(keys, values, strict=True)
        ]
        dropped = tuple(label for label, _ in rows.columns if label.lower() in map(str.lower, keys))
        return rows, layout._replace(
            path=lambda _: call("concat", "", *folders),
            dropped=dropped,
            whole=bool(given or pattern),
        )
    if count == 1:
        return rows, layout
    rows, values = _values(rows, keys if kind != "roundRobin" else [], stream, unmapped)
    rows, number = _dealt(rows, values, count, in_ranges=kind == "dynamicRange")

    def names(suffix: str) -> list[str]:
        return [name(part, suffix) for part in range(count)]

    def path_of(suffix: str) -> Expr:
        return call("element", list_of(TEXT, map(literal, names(suffix))), number)

    return rows, layout._replace(
        path=path_of,
        always=names if given or pattern else lambda suffix: names(suffix)[:1],
        keeps_names=True,
    )


def named_files(options: Options, partitioning: s.Call | None) -> list[str]:
    """The names that a sink itself gives to its files."""
    pattern, count = options.text("filePattern"), _partitioning(options, partitioning)[1]
    numbered = [_numbered(pattern, part + 1, count > 1) for part in range(count)] if pattern else []
    return list(options.texts("partitionFileNames")) or numbered


def _partitioning(options: Options, clause: s.Call | None) -> tuple[str, int, list[str]]:
    if clause is None:
        return "", 1, []
    if len(clause.arguments) < 2:
        raise ParseError("write this as partitionBy('hash', 4, column)", clause.span)
    kind, count = map(options.constant, clause.arguments[:2])
    if kind not in ("hash", "roundRobin", "key", "dynamicRange"):
        raise UnsupportedError(f"a file sink cannot be partitioned by '{kind}'", clause.span)
    if count is None:
        raise UnverifiableError("the number of partitions is not known", clause.span)
    if not isinstance(count, int) or not (kind == "key" or 1 <= count <= MOST_PARTITIONS):
        raise ParseError(f"there can be from 1 to {MOST_PARTITIONS:,} partitions", clause.span)
    keys = [_column_name(each, options) for each in clause.arguments[2:]]
    if kind == "key" and not keys:
        raise ParseError("partitioning by key needs a column", clause.span)
    return kind, 1 if kind == "key" else count, keys


def _column_name(tree: s.Expression, options: Options) -> str:
    match tree:
        case s.Name(name):
            return name
        case s.Call("ERROR_FUNCTION"):
            raise UnfinishedError("the partitioning has no column", tree.span)
        case s.Call("byName", (name, *_)):
            return str(options.constant(name))
        case s.Call(_, (s.Call("byName") as inner,)) | s.Bracketed(inner):
            return _column_name(inner, options)
    raise UnsupportedError("a file sink is partitioned by columns", tree.span, "derive one first")


def _numbered(pattern: str, number: int, needs_number: bool) -> str:
    if not needs_number or re.search(r"\[n+\]", pattern):
        return re.sub(r"\[(n+)\]", lambda found: str(number).zfill(len(found[1])), pattern)
    stem, dot, suffix = pattern.partition(".")
    return f"{stem}{number}{dot}{suffix}"


def _values(
    rows: Outgoing, names: Sequence[str], stream: Stream, unmapped: Stream
) -> tuple[Outgoing, list[Expr]]:
    """Columns by name, among those written or else those that the mapping has left out."""
    values = []
    for name in names:
        source = stream if Columns(stream.fields).named(name) else unmapped
        try:
            value = Columns(source.fields).resolve(name, None, rows.span).value
        except UnknownNameError as error:
            raise (
                UnverifiableError(error.message, error.span) if unmapped.unsettled else error
            ) from None
        if value not in rows.relation.columns:
            assert isinstance(rows.relation, Project) and isinstance(value, Column)
            rows = rows._replace(
                relation=replace(rows.relation, items=(*rows.relation.items, (value, value)))
            )
        values.append(value)
    return rows, values


def _folder(name: str, text: Expr) -> Expr:
    escaped = text
    for each in _ESCAPED:
        escaped, name = (
            call("replace", escaped, each, f"%{ord(each):02X}"),
            name.replace(each, f"%{ord(each):02X}"),
        )
    value = case((call("regexp_search", text, r"[^A-Za-z0-9 ._-]"), escaped), otherwise=text)
    return call(
        "concat", f"{name}=", call("coalesce", call("null_if", value, ""), NULL_PARTITION), "/"
    )


def _dealt(
    rows: Outgoing, keys: Sequence[Expr], count: int, in_ranges: bool
) -> tuple[Outgoing, Expr]:
    """Each row's partition. Rows with equal keys share one; which, ADF does not promise."""
    order, rank, most = (
        tuple(map(SortKey, keys)),
        Column.new("rank", INT64),
        Column.new("most", INT64),
    )
    ranked = Window(
        rows.relation,
        ((rank, WindowCall("dense_rank" if keys else "row_number", (), INT64, (), order)),),
        span=rows.span,
    )
    place, parts = call("subtract", rank, Literal(1, INT64)), Literal(count, INT64)
    number = call("remainder", place, parts)
    if in_ranges:
        ranked = Window(ranked, ((most, WindowCall("max", (rank,), INT64)),), span=rows.span)
        number = call("divide", call("multiply", place, parts), most)
    return rows._replace(relation=ranked), wrap(number, INT32)
