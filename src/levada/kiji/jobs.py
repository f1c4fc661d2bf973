"""What a user declares: producers, gatherers and bulk importers."""

import inspect
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

from levada.errors import UsageError
from levada.tables.entities.rows import Columns

Function = Callable[[Any, Any], object]
Reducer = Callable[[list[Any]], Any]
_LAZY = (inspect.isgeneratorfunction, inspect.iscoroutinefunction, inspect.isasyncgenfunction)


class Producer(NamedTuple):
    """Derives cells of a row from its other cells, by a function or by expressions."""

    name: str
    function: Function | None = None
    reads: tuple[str, ...] = ()
    writes: str = ""
    max_versions: int = 1
    expressions: Mapping[str, str] = {}
    table: str | None = None
    pure: bool = False


class Gatherer(NamedTuple):
    name: str
    function: Function
    reads: tuple[str, ...]
    max_versions: int
    reducer: Reducer | None
    table: str | None


class Importer(NamedTuple):
    name: str
    function: Function
    table: str | None


Job = Producer | Gatherer | Importer


def expressions(outputs: Mapping[str, str], *, table: str | None = None) -> Producer:
    """A producer that gives each `family:qualifier` the value of a SQL expression, unless null."""
    return Producer(", ".join(sorted(outputs)), expressions=dict(outputs), table=table)


def producer(
    *,
    reads: str | Iterable[str],
    writes: str,
    max_versions: int = 1,
    table: str | None = None,
    pure: bool = False,
) -> Callable[[Function], Producer]:
    """Make a producer of `function(row, context)`.

    If it `writes` a column, it calls `context.put(value)`; if a family, `put(qualifier, value)`.
    `pure` promises that the files, objects and libraries that it uses always give the same answers.
    """
    return lambda function: Producer(
        _name(function), function, _names(reads), writes, max_versions, table=table, pure=pure
    )


def gatherer(
    *,
    reads: Columns = None,
    max_versions: int = 1,
    reducer: Reducer | None = None,
    table: str | None = None,
) -> Callable[[Function], Gatherer]:
    """Make a gatherer of `function(row, context)`, which calls `context.write(key, value)`.

    A `reducer`, such as `sum`, makes one value of the list of each key's.
    """
    return lambda function: Gatherer(
        _name(function), function, _names(reads), max_versions, reducer, table
    )


def importer(*, table: str | None = None) -> Callable[[Function], Importer]:
    """Make a bulk importer of `function(line, context)`, which calls `context.put`."""
    return lambda function: Importer(_name(function), function, table)


def _name(function: Function) -> str:
    name = getattr(function, "__name__", type(function).__name__)
    if any(is_such(function) for is_such in _LAZY):
        raise UsageError(
            f"{name} has `yield` or `async`, so calling it would do nothing",
            hint="a job is a plain function, which calls `context.put` or `context.write`",
        )
    return name


def _names(columns: Columns) -> tuple[str, ...]:
    return (columns,) if isinstance(columns, str) else tuple(columns or ())
