"""A data flow's `sink(...)`."""

from collections.abc import Mapping
from typing import Any

from levada.errors import DataError, ParameterError, UnsupportedError, UnverifiableError
from levada.frontends.adf.data.changes import PERMISSIONS, sink_change
from levada.frontends.adf.data.datasets import Dataset, store_path, stream_dataset
from levada.frontends.adf.data.layouts import named_files, part_names, sink_layout
from levada.frontends.adf.data.listing import Selection, select_files
from levada.frontends.adf.data.places import Lake
from levada.frontends.adf.data.storing import (
    Change,
    Layout,
    Outgoing,
    empty_files,
    require_distinct,
    sink_place,
    to_folder,
    to_place,
)
from levada.frontends.adf.data.writers import Writing
from levada.frontends.adf.factory import Factory
from levada.frontends.adf.options import Options
from levada.frontends.adf.script import syntax as s
from levada.frontends.adf.stream import Stream
from levada.frontends.configs import Entry
from levada.plan.build import any_of
from levada.plan.job import FileChanges, FlowContext
from levada.plan.relations import Filter, Scan, nodes

_OPTIONS = (
    *PERMISSIONS.values(), "keys", "truncate", "recreate", "overwrite", "saveMode", "mergeSchema",
    "preSQLs", "postSQLs", "skipKeyWrites", "filePattern", "partitionFileNames", "rowUrlColumn",
    "rowFolderUrlColumn", "partitionBy", "quoteAll", "header", "emptyLinesAsHeader", "dateFormat",
    "timestampFormat", "booleanFormat", "documentForm",
)  # fmt: skip
# They tune how a store is written, or what is done with rows that it rejects: here those fail.
_NO_EFFECT = (
    "umask", "batchSize", "stageInsert", "staged", "allowCopyCommand", "transactionCommit",
    "autoCompact", "optimizedWrite", "errorHandlingOption", "outputRejectedData", "throughput",
    "reportSuccessOnError", "pruneCondition", "stagingSchemaName", "useTempDB", "output", "local",
    "manifestType", "partitionKey", "vacuum",
)  # fmt: skip


def write_sink(
    stream: Stream,
    statement: s.Statement,
    options: Options,
    binding: Entry,
    factory: Factory,
    dataset_parameters: Mapping[str, Any],
    context: FlowContext,
    unmapped: Stream | None = None,
) -> None:
    """Emit the steps that write a stream. `unmapped` is the same before the sink's `mapColumn`."""
    dataset = stream_dataset(options, binding, factory, dataset_parameters, context)
    partitioning = options.clause("partitionBy")
    _require_schema(stream, options)
    for name in (name for name in ("preCommands", "postCommands") if options.texts(name)):
        raise UnsupportedError(
            f"`{name}` is not supported", options.span(name), "use a Delete or a Copy activity"
        )
    errors = (
        name for name in options.names if name.startswith(("rejectedData_", "assertFailure_"))
    )
    options.ignore(
        *_OPTIONS, *_NO_EFFECT, *errors, *(options.names if dataset.kind == "other" else ())
    )
    columns = [(field.name, field.value) for field in stream.fields]
    rows = Outgoing(statement.name, stream.relation, columns, dataset, options.session, context)
    require_distinct(rows)
    if options.flag("outputAssertFailedRows") and unmapped:
        _write_failures(rows, unmapped, options, binding)
    place = sink_place(dataset, context)
    rows, change = sink_change(rows, place, stream, options, partitioning)
    if not columns:
        reads = (node for node in nodes([stream.relation]) if isinstance(node, Scan))
        if context.is_real and any(scan.items for scan in reads):
            hint = "a mapping before it matches none of the input's columns"
            raise DataError(f"the sink `{statement.name}` has no columns", statement.span, hint)
        if not context.is_real:
            return  # its source has not been opened
    if not isinstance(place, Lake):
        to_place(rows, place, change, _writing(options))
    elif not columns:
        _empty_lake(rows, place, options, partitioning)
    else:
        try:
            _to_lake(rows, place, stream, unmapped or stream, options, partitioning)
        except (UnverifiableError, ParameterError) as error:
            if context.is_real:
                raise
            context.unverified(error.message, error.span)


def _require_schema(stream: Stream, options: Options) -> None:
    declared = options.projection("input")
    if options.flag("validateSchema") and not stream.unsettled:
        names = {field.name.lower() for field in stream.fields}
        for each in (each for each in declared if each.name.lower() not in names):
            message = f"the sink's column `{each.name}` is not written"
            raise DataError(message, each.span, "`validateSchema` is on")


def _writing(options: Options) -> Writing:
    preamble = [""] * options.integer("emptyLinesAsHeader", 0) + options.texts("header")
    return Writing(
        "all" if options.flag("quoteAll") else "needed",
        tuple(preamble),
        date=options.text("dateFormat"),
        timestamp=options.text("timestampFormat"),
        booleans=tuple(options.texts("booleanFormat")),
        as_array=options.text("documentForm") == "arrayOfDocuments",
    )


def _to_lake(
    rows: Outgoing,
    lake: Lake,
    stream: Stream,
    unmapped: Stream,
    options: Options,
    partitioning: s.Call | None,
) -> None:
    dataset = rows.dataset
    rows, layout = sink_layout(rows, stream, unmapped, options, partitioning)
    folder = lake.local(dataset.folder)
    if options.text("rowUrlColumn"):
        # Such a path starts at the container, though it is the dataset's folder that is cleared.
        if layout.clears and rows.context.is_real:
            _remove_files(rows, lake)
        folder, layout = lake.local(dataset.container), layout._replace(clears=False)
    to_folder(rows, folder, layout, _writing(options))


def _empty_lake(rows: Outgoing, lake: Lake, options: Options, partitioning: s.Call | None) -> None:
    """Its source had no rows to name any columns, but the old output goes all the same."""
    if options.flag("truncate"):
        _remove_files(rows, lake)
    else:
        names = named_files(options, partitioning)
        empty_files(rows, (lake.local(store_path(rows.dataset.folder, name)) for name in names))


def _remove_files(rows: Outgoing, lake: Lake) -> None:
    everything = Selection(recursive=True, may_be_empty=True, deletes=True)
    folder = rows.dataset.with_settings({"fileName": ""})
    paths = tuple(str(each.path) for each in select_files(lake, folder, everything, rows.context))
    rows.context.emit(FileChanges(f"clear {lake.local(folder.folder)}", (), paths, rows.span))


def _write_failures(rows: Outgoing, unmapped: Stream, options: Options, binding: Entry) -> None:
    """The rows that failed an assertion, as CSV with a header."""
    if not (errors := unmapped.marks.errors) or not unmapped.fields:
        return
    container = options.text("assertFailure_container") or options.text("assertFailure_fileSystem")
    settings = {
        "container": container,
        "folderPath": options.text("assertFailure_folderPath"),
        "firstRowAsHeader": True,
    }
    service = binding.at("rejectedDataLinkedService", "referenceName").text()
    names, services = (f"@{rows.name}.failures",), (service,) if service else ()
    dataset = Dataset("delimited", "DelimitedText", names, services, {}, rows.span).with_settings(
        settings
    )
    failed = Filter(unmapped.relation, any_of(*(each.failed for each in errors)), span=rows.span)
    columns = [(field.name, field.value) for field in unmapped.fields]
    failures = rows._replace(
        name=f"{rows.name}.failures", relation=failed, columns=columns, dataset=dataset
    )
    place = sink_place(dataset, rows.context)
    if isinstance(place, Lake):
        to_folder(failures, place.local(dataset.folder), Layout(part_names(rows)), Writing())
    else:
        to_place(failures, place, Change(), Writing())
