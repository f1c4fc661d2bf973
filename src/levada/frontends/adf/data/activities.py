"""Datasets in Copy, Lookup, Get Metadata and Delete.

Every `Entry` given here has had its `@…` expressions evaluated (`entry._replace(value=…)`).
"""

import base64
import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from levada.errors import PathError, UnsupportedError
from levada.frontends.adf.data.datasets import FILE_KINDS, Dataset, referenced_dataset, store_path
from levada.frontends.adf.data.listing import File, Selection, children, select_files
from levada.frontends.adf.data.opening import view_of
from levada.frontends.adf.data.places import Lake, OneFile, Table, place_of
from levada.frontends.adf.data.schemas import interim_type
from levada.frontends.adf.data.store_settings import activity_rows, selection_of, table_exists
from levada.frontends.adf.factory import Factory
from levada.frontends.configs import Entry
from levada.plan.job import FileChanges, FlowContext, View, literal_pattern

_FIELDS = (
    "itemName", "itemType", "size", "created", "lastModified", "childItems", "contentMD5",
    "structure", "columnCount", "exists",
)  # fmt: skip


def check_dataset(reference: Entry, factory: Factory) -> None:
    """That a reference, not yet evaluated, names a dataset. Any kind runs once it is mapped."""
    factory.referenced("dataset", reference)


def read_dataset(reference: Entry, source: Entry, factory: Factory, context: FlowContext) -> View:
    """The rows of a Lookup. `source` is the activity's `typeProperties.source`."""
    rows = activity_rows(referenced_dataset(reference, factory, context), source, context).rows
    return view_of(rows, rows.columns)


def copy(activity: Entry, factory: Factory, context: FlowContext) -> dict[str, Any]:
    """Emit the steps of a Copy. It gives its output, but for the counts of rows."""
    from levada.frontends.adf.data.copying import Copy

    source, sink = (
        referenced_dataset(next(activity.need(side).each(), activity), factory, context)
        for side in ("inputs", "outputs")
    )
    return Copy(
        activity.at("name").text(), activity.at("typeProperties"), source, sink, context
    ).emit()


def metadata(
    reference: Entry, fields: Sequence[str], settings: Entry, factory: Factory, context: FlowContext
) -> dict[str, Any]:
    """Get Metadata's output. `settings` is the activity's `typeProperties`."""
    dataset = referenced_dataset(reference, factory, context)
    listed = settings.at("fieldList")
    fields = [listed._replace(value=field).choice(_FIELDS, any_case=True) for field in fields]
    place = place_of(dataset, context)
    path = None if isinstance(place, Table) else _path(place, dataset, context)
    exists = path.exists() if path else table_exists(place, dataset, context)
    if not exists and "exists" in fields:
        return {"exists": False}
    if not exists:
        raise PathError(
            f"{path or 'the table'} does not exist", dataset.span, "ask for `exists` to test that"
        )
    output: dict[str, Any] = {}
    for field in fields:
        if field == "exists":
            output[field] = True
        elif field in ("structure", "columnCount"):
            source = settings._replace(
                value={"formatSettings": settings.at("formatSettings").value}
            )
            columns = activity_rows(dataset, source, context).rows.columns
            structure = [
                {"name": name, "type": interim_type(value.type)} for name, value in columns
            ]
            output[field] = structure if field == "structure" else len(structure)
        elif path is None or dataset.kind not in FILE_KINDS:
            raise UnsupportedError(f"a table has no `{field}`", listed.span)
        else:
            output[field] = _fact(field, path, dataset, selection_of(dataset, settings, place))
    return output


def _path(place: Lake | OneFile, dataset: Dataset, context: FlowContext) -> Path:
    path = (
        place.path
        if isinstance(place, OneFile)
        else place.local(store_path(dataset.folder, dataset.file))
    )
    context.matches(literal_pattern(str(path)), dataset.span)  # finishes a dead run's commit
    return path


def _fact(field: str, path: Path, dataset: Dataset, selection: Selection) -> Any:
    if (field == "childItems" and path.is_file()) or (
        field in ("size", "contentMD5") and path.is_dir()
    ):
        raise PathError(
            f"{path} is a {_item_type(path).lower()}, so it has no `{field}`", dataset.span
        )
    match field:
        case "itemName":
            return store_path(dataset.folder, dataset.file).rpartition("/")[2] or path.name
        case "itemType":
            return _item_type(path)
        case "size":
            return path.stat().st_size
        case "contentMD5":
            with path.open("rb") as file:
                return base64.b64encode(hashlib.file_digest(file, "md5").digest()).decode()
        case "childItems":
            # With a filter on times, ADF lists only files.
            is_filtered = selection.after or selection.before
            found = (
                each
                for each in children(path)
                if not is_filtered or (each.is_file() and selection.takes(File(each, "", "")))
            )
            return [{"name": each.name, "type": _item_type(each)} for each in found]
    return File(path, "", "").modified.strftime("%Y-%m-%dT%H:%M:%SZ")


def _item_type(path: Path) -> str:
    return "Folder" if path.is_dir() else "File"


def delete(
    reference: Entry, settings: Entry, factory: Factory, context: FlowContext
) -> dict[str, Any]:
    """Emit a Delete activity's steps, and give its output. `settings` is its `typeProperties`."""
    dataset = referenced_dataset(reference, factory, context)
    place = place_of(dataset, context)
    if isinstance(place, Table) or dataset.kind not in FILE_KINDS:
        raise UnsupportedError("a Delete activity deletes only files", dataset.span)
    selection = selection_of(dataset, settings, place, settings.at("recursive").flag())._replace(
        may_be_empty=True, deletes=True
    )
    files = select_files(place, dataset, selection, context)
    removed = [file.path for file in files]
    is_whole = selection.recursive and not (
        selection.patterns or selection.is_listed or selection.after or selection.before
    )
    # A folder that was mapped by name is emptied, but stays.
    if is_whole and isinstance(place, Lake) and (folder := _path(place, dataset, context)).is_dir():
        is_root = any(folder == root for _, root in place.roots)
        removed = children(folder) if is_root else [folder]
    context.emit(
        FileChanges(
            f"delete the files of {dataset.names[-1]}", (), tuple(map(str, removed)), dataset.span
        )
    )
    return {"datasetName": dataset.names[-1], "filesDeleted": len(files), "errors": []}
