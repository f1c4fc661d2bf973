"""Running an activity that touches data: one transaction, on the worker's thread."""

import json
import re
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from levada.errors import DataError, UnsupportedError
from levada.frontends.adf.factory import Definition
from levada.frontends.adf.pipeline.data_activities import Counts, compile_activity
from levada.frontends.adf.pipeline.definition import member
from levada.frontends.adf.pipeline.settings import inputs_of
from levada.frontends.configs import Entry
from levada.pipelines.attempt import Attempt
from levada.pipelines.worker import StoppableRun
from levada.plan.build import TRUE, aggregate
from levada.plan.expressions import Column
from levada.plan.job import Capture, Sink, View
from levada.plan.relations import Aggregate

if TYPE_CHECKING:
    import pyarrow as pa

_COUNTER = "rows read by "
_MAY_ASK = re.compile(r"rowsRead|[.']sources\b", re.IGNORECASE)


async def move_data(attempt: Attempt) -> None:
    session = attempt.execution.session
    settings = session.settings._replace(parameters={}, now=attempt.roots["$now"]().isoformat())
    inputs = inputs_of(attempt.activity, attempt.roots)
    try:
        await session.worker.do(partial(_perform, attempt, inputs), settings, attempt.timeout)
    except DataError as error:
        if (skips := inputs.at("typeProperties", "enableSkipIncompatibleRow")).flag():
            message = f"a Copy cannot skip incompatible rows: {error.message}"
            raise UnsupportedError(message, skips.span, error.hint) from None
        raise


def _perform(attempt: Attempt, inputs: Entry, job: StoppableRun) -> None:
    activity, definition = attempt.activity, attempt.execution.pipeline.definition
    sources, read = _sources_to_count(inputs, definition), dict[str, int]()

    def count(step: str, rows: Callable[[], View]) -> None:
        if step in sources:
            job.emit(_counter(step, rows(), read))

    job.on_offer = count
    context = attempt.execution.session.around(job)
    factory = definition.factory.within(attempt.roots)
    output = compile_activity(activity.type, inputs, factory, context)
    report = job.finish()
    written = {sink: rows for sink, rows in report.written.items() if not sink.startswith(_COUNTER)}
    attempt.output = output(Counts(report.rows_in, written, read, report.seconds))
    attempt.is_committed = True
    if written:
        rows_out = sum(written.values())
        attempt.record = attempt.record._replace(rows_in=report.rows_in, rows_out=rows_out)
    if report.faults or report.tables:
        attempt.notes = tuple(str(report).split("\n"))


def _sources_to_count(activity: Entry, pipeline: Definition) -> set[str]:
    """Counting each source's rows costs time, so it is done only for a pipeline that may ask."""
    reference = member(activity.at("typeProperties"), "dataflow")
    if reference.value is None or not _MAY_ASK.search(json.dumps(pipeline.entry.value)):
        return set()
    flow = pipeline.factory.referenced("dataflow", reference)
    return {
        each.at("name").text() for each in flow.properties.at("typeProperties", "sources").each()
    }


def _counter(name: str, rows: View, read: dict[str, int]) -> Sink:
    def keep(table: "pa.Table") -> None:
        read[name] = table.column(0)[0].as_py()

    count, span = aggregate("count", TRUE), rows.relation.span
    total = Aggregate(rows.relation, (), ((Column.new("rows", count.type), count),), span=span)
    view = View(total, total.columns, ("rows",))
    return Sink(_COUNTER + name, view, Capture(keep), view, span)
