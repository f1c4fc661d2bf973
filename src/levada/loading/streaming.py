"""Regular delimited files straight into PostgreSQL, with no Parquet on the way.

Each chunk is proved regular before it is sent, and one that is not takes the whole COPY back.
"""

import os
import uuid
from collections.abc import Callable, Sequence
from functools import partial
from operator import call

import pyarrow as pa

from levada.errors import DataError, LevadaError
from levada.formats.blocks import in_threads
from levada.formats.regular_csv import Irregular
from levada.loading.inputs import Input
from levada.loading.regular import Regular
from levada.loading.request import Context
from levada.tables.columns import Route, find
from levada.tables.evolution import Extent, Incoming, evolve
from levada.tables.options import Options
from levada.tables.planning import MOST_COLUMNS
from levada.tables.targets.base import Plan, StreamingTarget, Target
from levada.tables.writing import Report, report_of

_HUGE = 32 << 20  # bytes: enough to pay for several sessions


class _NeedsStaging(Exception):
    pass


def _extent(route: Route) -> Extent:
    if route:
        raise _NeedsStaging
    return Extent()


def stream(
    inputs: Sequence[Input],
    files: Sequence[Regular],
    target: Target,
    options: Options,
    context: Context,
    announce: Callable[[str], None] | None,
) -> Report | None:
    """None, with nothing changed, if the table's changes or the files need a closer look."""
    if not isinstance(target, StreamingTarget) or options.mode not in ("append", "overwrite"):
        return None
    if options.partition_by or options.properties:
        return None
    schema, connection = files[0].schema, context.connection
    before = target.schema_to_evolve(connection)
    try:
        incoming, declared = [Incoming(schema, _extent)], options.declared or ()
        after, _ = evolve(before, incoming, target.limits, declared=declared, frozen=options.frozen)
    except (_NeedsStaging, LevadaError):
        return None
    given = (field for field in after if find(schema, field.name))
    if len(after) > MOST_COLUMNS or not all(map(target.takes_unchecked, given)):
        return None
    plan = Plan(uuid.uuid4().hex, options, before, after, [], None, context.folder, announce)
    try:
        rows = _send(inputs, files, target, plan)
    except (Irregular, _NeedsStaging):
        return None
    return report_of(target, plan)._replace(rows=rows)


def _rows(source: Input, file: Regular, chunk: range) -> pa.Table:
    rows = file.rows(chunk)
    source.refuse_if_changed()
    return rows


def _send(
    inputs: Sequence[Input], files: Sequence[Regular], target: StreamingTarget, plan: Plan
) -> int:
    pieces = (
        partial(_rows, source, file, chunk)
        for source, file in zip(inputs, files, strict=True)
        for chunk in file.chunks(hasty=True)
    )
    is_huge = sum(file.path.stat().st_size for file in files) >= _HUGE
    if is_huge and plan.before is None and not plan.options.before_sql:
        try:
            if (rows := target.fill_new(plan, files[0].stored, pieces)) is not None:
                return rows
        except DataError:  # the server has named neither the user's table nor the file's line
            raise _NeedsStaging from None
    # The server's one process sets the pace, and must not wait for a core if it is on this machine.
    each = in_threads if (os.cpu_count() or 1) > 2 else map
    return target.stream(plan, files[0].stored, each(call, pieces))
