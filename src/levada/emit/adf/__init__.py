"""A flow as a factory: a linked service, datasets, a data flow, a pipeline and a trigger."""

from levada.emit import Conversion
from levada.emit.adf.datasets import CONTAINER, Lake
from levada.emit.adf.expressions import pascal_case
from levada.emit.adf.factory import factory_files
from levada.emit.adf.functions import FUNCTIONS, LIBRARY, TYPES
from levada.emit.adf.records import with_declared_scans
from levada.emit.adf.transformations import Flow
from levada.emit.helpers import Helpers
from levada.emit.job import Job, refusal
from levada.emit.names import Names, one_line
from levada.emit.shaping import shaped
from levada.emit.steps import in_order, steps_of
from levada.emit.tables import written_rows
from levada.errors import Span, UsageError, placed
from levada.plan.job import Console, Folder, Print, Sink, View
from levada.plan.relations import Scan
from levada.runner.inputs import scans_of
from levada.runner.paths import reaches

_LONGEST_DESCRIPTION = 200


def emit(job: Job) -> Conversion:
    if job.path.suffix.lower() == ".json":
        raise UsageError(f"{job.path} is a data flow already")
    _require_one_pass(job)
    views = [_rows(each.sink) for each in job.outputs]
    helpers = Helpers(own={*FUNCTIONS, *LIBRARY}, cannot_raise=True)
    plan = shaped(job, views, helpers, natural=True, shown=False, with_scans=with_declared_scans)
    roots = steps_of(plan, job)
    flow = Flow()
    lake = Lake(job, flow)
    for step in in_order(roots, set()):
        flow.description = _described(step.span)
        with placed(step.span):
            label = f"{step.name}_source" if step.selects else step.name
            source = lake.read(step.source, label) if isinstance(step.source, Scan) else None
            flow.streams[step] = flow.step(step, step.name, source)
    for output, view, root in zip(job.outputs, views, roots, strict=True):
        flow.description = _described(output.sink.span)
        with placed(output.sink.span):
            label = output.sink.name.rpartition("/")[2]
            source = lake.read(root.source, label) if isinstance(root.source, Scan) else None
            lake.write(output, root, view.names, flow.step(root, label, source))
    name = pascal_case(job.path.stem)
    files = factory_files(name, f"Converted from {job.path.name}.", flow, lake)
    notes = ["the factory reads only UTF-8"]
    if any(isinstance(each, Print) for each in job.batches):
        notes.append("a data flow prints nothing, so the flow's own messages are left out")
    folders = (each.folder for each in lake.sinks.values())
    notes.append(f"the results go to {', '.join(f'{CONTAINER}/{each}' for each in folders)}")
    start = f"pipeline/{name}Pipeline.json"
    return Conversion(files, start, {CONTAINER: lake.root or "FOLDER"}, tuple(notes))


def _rows(sink: Sink) -> View:
    """Printed rows become a file with a column for each field, if a file can hold each."""
    fields, names = sink.fields, Names()
    if isinstance(sink.target, Console) and all(each.type in TYPES for each in fields.columns):
        return fields._replace(names=tuple(map(names.fresh, fields.names)))
    return (
        sink.rows._replace(names=("printed",))
        if isinstance(sink.target, Console)
        else written_rows(sink)
    )


def _require_one_pass(job: Job) -> None:
    written = [
        each.sink.target.path for each in job.outputs if isinstance(each.sink.target, Folder)
    ]
    for scan in (scan for each in job.outputs for scan in scans_of(each.sink.rows)):
        if any(reaches(path, other) for path in scan.paths for other in written):
            hint = "convert it as two flows"
            raise refusal("a flow that reads its own output to one data flow", scan.span, hint)


def _described(span: Span | None) -> str:
    """The line that a transformation comes from. That of a JSON file would say nothing."""
    if span is None:
        return ""
    line = span.source.text[span.start - span.column + 1 :].partition("\n")[0]
    return f"Line {span.line}: {one_line(line).strip()}"[:_LONGEST_DESCRIPTION]
