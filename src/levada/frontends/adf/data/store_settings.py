"""An activity's `source` and `storeSettings`: which of a dataset's files or rows it reads."""

from datetime import UTC, datetime
from functools import partial

from levada.errors import UnknownNameError
from levada.frontends.adf.data.datasets import Dataset, store_path
from levada.frontends.adf.data.listing import Selection, listed_paths
from levada.frontends.adf.data.opening import Opened, Request, open_dataset, table_rows
from levada.frontends.adf.data.places import Lake, Place, Table
from levada.frontends.adf.data.readers import Reading
from levada.frontends.configs import Entry
from levada.plan.job import FlowContext

_QUERIES = ("sqlReaderQuery", "query", "oracleReaderQuery")


def activity_request(dataset: Dataset, source: Entry, strict: bool = True) -> Request:
    skipped = source.at("formatSettings", "skipLineCount")
    if not skipped.text("0").isdecimal():
        raise skipped.error("`skipLineCount` must be a whole number")
    reading = Reading({}, int(skipped.text("0")), True, True, strict, "Prop_{0}", sorts=False)
    query = next(filter(None, (source.at(key).text() for key in _QUERIES)), None)
    result = "a stored procedure" if source.at("sqlReaderStoredProcedureName").value else None
    result = result or ("a filter" if source.at("filter").value else None)
    return Request(partial(selection_of, dataset, source), reading, query, result)


def activity_rows(dataset: Dataset, source: Entry, context: FlowContext) -> Opened:
    opened = open_dataset(dataset, activity_request(dataset, source), context)
    return opened._replace(rows=table_rows(opened, dataset, context))


def selection_of(
    dataset: Dataset, holder: Entry, place: Place, recursive: bool = True
) -> Selection:
    """`holder` has the `storeSettings`; or for an old dataset, those settings themselves.

    `recursive` holds where they do not say.
    """
    store = holder.at("storeSettings") if holder.at("storeSettings").value else holder
    after, before = (
        _moment(store.at(key) if store.at(key).value else dataset.entry(key))
        for key in ("modifiedDatetimeStart", "modifiedDatetimeEnd")
    )
    selection = Selection((), after, before, store.at("recursive").flag(recursive))
    if not isinstance(place, Lake):
        return selection
    if listed := store.at("fileListPath").text():
        paths = listed_paths(place.local(listed), dataset.folder, dataset)
        return selection._replace(patterns=paths, is_listed=True, base=dataset.folder)
    if prefix := store.at("prefix").text():
        pattern = store_path(dataset.container, f"{prefix}*")
        return selection._replace(patterns=(pattern,), may_be_empty=True, prefix=pattern[:-1])
    folders, files = (store.at(f"wildcard{key}").text() for key in ("FolderPath", "FileName"))
    files = files or (dataset.file if folders or set(dataset.file) & set("*?") else "")
    if not (folders or files):
        return selection._replace(
            may_be_empty=place.local(store_path(dataset.folder, dataset.file)).is_dir()
        )
    folder = store_path(dataset.container, folders) if folders else dataset.folder
    pattern = store_path(folder, "**" if selection.recursive else "", files or "*")
    exists = bool(set(folders) & set("*?")) or place.local(folder).is_dir()
    return selection._replace(patterns=(pattern,), may_be_empty=exists, only_files=True)


def _moment(entry: Entry) -> datetime | None:
    try:
        moment = datetime.fromisoformat(entry.text()) if entry.text() else None
    except ValueError:
        raise entry.error(f"{entry.label} must be a time, such as 2024-01-31T12:00:00Z") from None
    return moment and moment.replace(tzinfo=moment.tzinfo or UTC)


def table_exists(place: Place, dataset: Dataset, context: FlowContext) -> bool:
    assert isinstance(place, Table)
    try:
        context.table(place.name, dataset.span)
    except UnknownNameError:
        return False
    return True
