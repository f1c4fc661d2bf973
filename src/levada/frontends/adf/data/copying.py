"""The Copy activity: rows from one dataset to another, or whole files."""

import shutil
import uuid
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from levada.errors import DataError, UnsupportedError
from levada.formats.texts import create_bytes, open_bytes
from levada.frontends.adf.data.datasets import FILE_KINDS, Dataset, store_path
from levada.frontends.adf.data.listing import File, select_files
from levada.frontends.adf.data.opening import Opened, partition_columns, per_file
from levada.frontends.adf.data.places import Lake, OneFile, Table, place_of
from levada.frontends.adf.data.readers import compression, file_rows, kind_at
from levada.frontends.adf.data.scripts import Scripts, scripted
from levada.frontends.adf.data.store_settings import activity_request, activity_rows, selection_of
from levada.frontends.adf.data.storing import (
    Change,
    Layout,
    Outgoing,
    checked_name,
    empty_files,
    require_distinct,
    sink_place,
    to_folder,
    to_place,
)
from levada.frontends.adf.data.translators import conversion_flag, read_translator, translated
from levada.frontends.adf.data.writers import Writing
from levada.frontends.adf.scope import Session
from levada.frontends.configs import Entry
from levada.plan.build import call, literal
from levada.plan.expressions import Column, Expr, Literal, WindowCall
from levada.plan.job import FileChanges, FlowContext
from levada.plan.relations import Window
from levada.plan.types import INT64

_BEHAVIOURS = ("PreserveHierarchy", "FlattenHierarchy", "MergeFiles")
_EXTENSIONS = {"json": ".json", "parquet": ".parquet", "avro": ".avro", "orc": ".orc"}
Maker = Callable[[Path], object]


class Copy(NamedTuple):
    name: str
    settings: Entry
    source: Dataset
    sink: Dataset
    context: FlowContext

    def emit(self) -> dict[str, Any]:
        place = sink_place(self.sink, self.context)
        if "binary" in (self.source.kind, self.sink.kind):
            if self.source.kind not in FILE_KINDS or isinstance(place, Table):
                raise UnsupportedError(
                    "a binary dataset is copied only to and from files", self.settings.span
                )
            return self._whole_files(place)
        opened = activity_rows(self.source, self.settings.at("source"), self.context)
        read = {"filesRead": len(opened.files)} if self.source.kind in FILE_KINDS else {}
        if isinstance(place, Lake):
            return {**read, "filesWritten": self._to_lake(opened, place)}
        rows = self._rows(opened)
        script = self.settings.at("sink", "preCopyScript")
        before = Scripts([script.text()] if script.text() else [], script.span)
        change = scripted(rows, place, before, Scripts((), script.span))
        change = self._change(rows, change) if rows.columns else change
        to_place(rows, place, change, self._writing())
        return read

    @property
    def _translator(self) -> Entry:
        return read_translator(self.settings.at("translator"))

    def _sink_setting(self, group: str, key: str) -> Entry:
        sink = self.settings.at("sink")
        return sink.at(key) if sink.at(key).value is not None else sink.at(group, key)

    def _behaviour(self) -> str:
        entry = self._sink_setting("storeSettings", "copyBehavior")
        return entry._replace(value=entry.value or None).choice(
            _BEHAVIOURS, _BEHAVIOURS[0], any_case=True
        )

    def _rows(self, opened: Opened) -> Outgoing:
        source, columns = self.settings.at("source"), list(opened.rows.columns)
        session = Session(self.context.settings)
        rows = Outgoing(self.name, opened.rows.relation, columns, self.sink, session, self.context)
        if not columns:
            return rows
        if source.at("storeSettings", "enablePartitionDiscovery").flag():
            root = source.at("storeSettings", "partitionRootPath").text()
            columns += partition_columns(opened, root or self.source.folder)
        for each in source.at("additionalColumns").each():
            text = each.at("value").text()
            value: Expr = literal(text)
            if text == "$$FILEPATH":
                value = per_file(opened, lambda file: file.inner)
            elif text.startswith("$$COLUMN:"):
                value = rows.column(text.removeprefix("$$COLUMN:"))[1]
            elif text.startswith("$$") and text[2:].isalpha():
                hint = "it knows $$FILEPATH and $$COLUMN:name"
                raise UnsupportedError(f"a Copy cannot add `{text}`", each.at("value").span, hint)
            columns.append((each.need("name").text(), value))
        require_distinct(rows := translated(rows, self._translator, self._writing()))
        return rows

    def _change(self, rows: Outgoing, change: Change) -> Change:
        sink = self.settings.at("sink")
        if (procedure := sink.at("sqlWriterStoredProcedureName")).value:
            raise UnsupportedError("a Copy cannot write through a stored procedure", procedure.span)
        if sink.at("writeBehavior").text().lower() != "upsert":
            return change
        keys = [each.text() for each in sink.at("upsertSettings", "keys").each()]
        keys = keys or [sink.at("externalIdFieldName").text("id")] * (self.sink.kind == "other")
        if not keys:
            raise UnsupportedError(
                "an upsert needs `upsertSettings.keys`",
                sink.span,
                "name the table's primary key there",
            )
        return change._replace(
            action=literal("upsert"), keys=tuple(rows.column(key)[0] for key in keys)
        )

    def _writing(self) -> Writing:
        pattern = (
            self._sink_setting("formatSettings", "filePattern").text()
            or self.sink.entry("filePattern").text()
        )
        quotes = (
            "text" if self._sink_setting("formatSettings", "quoteAllText").flag(True) else "needed"
        )
        if self.sink.kind == "json":
            return Writing(
                line_end="\r\n",
                timestamp="yyyy-MM-dd'T'HH:mm:ss.SSS",
                as_array=pattern.lower() == "arrayofobjects",
                ticks="",
            )
        times = "yyyy-MM-dd HH:mm:ss.SSS"
        as_numbers = conversion_flag(self._translator, "treatBooleanAsNumber", False)
        booleans = ("1", "0") if as_numbers else ("True", "False")
        return Writing(quotes, (), "\r\n", None, times, booleans, ticks="0")

    def _to_lake(self, opened: Opened, lake: Lake) -> int:
        """Each file becomes a file, unless they are to be merged or the sink names its own."""
        extension = self._sink_setting("formatSettings", "fileExtension").text(
            _EXTENSIONS.get(self.sink.kind, ".txt")
        )
        behaviour, is_files = (
            self._behaviour(),
            self.source.kind in FILE_KINDS and bool(opened.files),
        )
        if self.sink.file or behaviour == "MergeFiles" or not is_files:
            table = ".".join(filter(None, self.source.table)) if not is_files else ""
            name = (
                self.sink.file
                or (table if self.source.kind == "table" and table else _new_name()) + extension
            )
            parts = [(name, opened)]
            prefix = self._sink_setting("formatSettings", "fileNamePrefix").text()
        else:
            prefix = ""  # it would give the pieces of each file the same names
            assert isinstance(opened.place, Lake | OneFile)
            reading = activity_request(self.source, self.settings.at("source")).reading
            dataset = kind_at(opened.place, self.source, opened.files)
            parts = [
                (
                    _new_name() + extension
                    if behaviour == "FlattenHierarchy"
                    else _renamed(file.inner, extension),
                    Opened(file_rows([file], dataset, reading), [file]),
                )
                for file in opened.files
            ]
            _require_apart([name for name, _ in parts], self.sink)
        written = 0
        has_suffix = self.sink.kind in ("delimited", "json") and not self.sink.file
        suffix = (compression(self.sink) or "") * has_suffix
        for name, part in parts:
            if (rows := self._rows(part)).columns:
                rows, layout = self._layout(rows, name + suffix, prefix)
                to_folder(rows, lake.local(self.sink.folder), layout, self._writing())
                written += 1
            elif part.files and self.context.is_real:
                empty_files(rows, [lake.local(store_path(self.sink.folder, name + suffix))])
        return written

    def _layout(self, rows: Outgoing, name: str, prefix: str) -> tuple[Outgoing, Layout]:
        checked_name(name, rows.span)
        layout = Layout(lambda *_: name, whole=True)
        most = self._sink_setting("formatSettings", "maxRowsPerFile")
        if most.value is None:
            return rows, layout
        if not most.text().isdecimal() or not int(most.text()):
            raise most.error("`maxRowsPerFile` must be a whole number, from 1")
        path = PurePosixPath(name)
        stem = prefix or str(path.with_suffix(""))
        row = Column.new("row", INT64)
        numbered = Window(
            rows.relation, ((row, WindowCall("row_number", (), INT64)),), span=rows.span
        )
        part = call(
            "divide", call("subtract", row, Literal(1, INT64)), Literal(int(most.text()), INT64)
        )
        digits = call(
            "substring", call("integer_text", call("add", part, Literal(10**5, INT64))), 1, 5
        )
        file = call("concat", f"{stem}_", digits, path.suffix)
        return rows._replace(relation=numbered), layout._replace(
            path=lambda _: file, keeps_names=True
        )

    def _whole_files(self, target: Lake | OneFile) -> dict[str, Any]:
        source, place = self.settings.at("source"), place_of(self.source, self.context)
        if isinstance(place, Table):
            raise UnsupportedError("a table cannot stand in for a binary dataset", self.source.span)
        if self._behaviour() == "MergeFiles":
            raise UnsupportedError("binary files cannot be merged", self.settings.span)
        files = select_files(
            place, self.source, selection_of(self.source, source, place), self.context
        )
        made = []
        for name, write in (each for file in files for each in self._contents(file)):
            if packing := compression(self.sink):
                name, write = (
                    name + packing,
                    partial(_packed, write, packing, PurePosixPath(name).name),
                )
            name = self.sink.file or (name if self._behaviour() == _BEHAVIOURS[0] else _new_name())
            path = (
                target.written
                if isinstance(target, OneFile)
                else target.local(store_path(self.sink.folder, name))
            )
            made.append((str(path), write))
        _require_apart([path for path, _ in made], self.sink)
        moves = (
            isinstance(place, Lake)
            and source.at("storeSettings", "deleteFilesAfterCompletion").flag()
        )
        removed = tuple(str(file.path) for file in files if moves)
        self.context.emit(
            FileChanges(
                f"copy the files of {self.source.names[-1]}", tuple(made), removed, self.sink.span
            )
        )
        size = sum(file.path.stat().st_size for file in files)
        return {"dataRead": size, "filesRead": len(files), "filesWritten": len(made)}

    def _contents(self, file: File) -> Iterator[tuple[str, Maker]]:
        packing = compression(self.source)
        if packing is None:
            yield file.inner, partial(shutil.copyfile, file.path)
        elif packing != ".zip":
            yield file.inner.removesuffix(packing), partial(_unpacked, file.path, packing)
        else:
            keeps = self.settings.at(
                "source", "formatSettings", "compressionProperties", "preserveZipFileNameAsFolder"
            )
            for member in _members(file.path):
                yield (
                    store_path(file.inner * keeps.flag(True), member),
                    partial(_extracted, file.path, member),
                )


def _new_name() -> str:
    return f"data_{uuid.uuid4()}"


def _renamed(name: str, extension: str) -> str:
    path = PurePosixPath(name.removesuffix(".gz"))
    return f"{path.with_suffix('')}{extension}"


def _require_apart(names: Sequence[str], sink: Dataset) -> None:
    if len(set(names)) < len(names):
        repeated = next(name for name in names if names.count(name) > 1)
        raise DataError(
            f"several files would be copied to {repeated}",
            sink.span,
            "give the sink a folder, not a file",
        )


def _members(archive: Path) -> list[str]:
    import zipfile

    try:
        with zipfile.ZipFile(archive) as opened:
            return [each.filename for each in opened.infolist() if not each.is_dir()]
    except zipfile.BadZipFile as error:
        raise DataError(f"cannot read {archive}: {error}") from None


def _extracted(archive: Path, member: str, copy: Path) -> None:
    with open_bytes(str(archive), ".zip", member) as content, copy.open("wb") as file:
        shutil.copyfileobj(content, file)


def _unpacked(path: Path, packing: str, copy: Path) -> None:
    with open_bytes(str(path), packing) as content, copy.open("wb") as file:
        shutil.copyfileobj(content, file)


def _packed(write: Maker, packing: str, name: str, copy: Path) -> None:
    import zipfile

    write(plain := copy.with_name("plain"))
    if packing == ".zip":
        with zipfile.ZipFile(copy, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.write(plain, name)
    else:
        with plain.open("rb") as content, create_bytes(copy, packing) as file:
            shutil.copyfileobj(content, file)
    plain.unlink()
