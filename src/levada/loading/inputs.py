"""From the names that a user gives to plain local files, each with its format."""

import glob
import hashlib
import os
import shutil
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath
from typing import NamedTuple
from urllib.parse import unquote_to_bytes

import pyarrow as pa

from levada.errors import DataError, LevadaError, PathError, UnsupportedError
from levada.extras import needs_extra
from levada.folders import HIDDEN_IN_SPARK, entries
from levada.formats.compression import OPENERS, UNPACKING_ERRORS
from levada.loading.request import Context

FORMATS = ("csv", "tsv", "json", "jsonl", "parquet", "orc", "avro", "xlsx")
_SUFFIXES = {name: name for name in FORMATS} | {"ndjson": "jsonl", "tab": "tsv", "xlsm": "xlsx"}
_COMPRESSIONS = {b"\x1f\x8b": "gzip", b"\x28\xb5\x2f\xfd": "zstd", b"BZh91AY&SY": "bz2"}
_MAGIC = {b"PAR1": "parquet", b"Obj\x01": "avro", b"PK\x03\x04": "xlsx"}
_STORES = {"s3": "s3", "s3a": "s3", "abfs": "azure", "abfss": "azure", "az": "azure"}
_NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"


class Input(NamedTuple):
    name: str  # as the user knows it
    path: Path  # local and uncompressed
    format: str
    partition: dict[str, str | None]  # from `name=value` folders under a folder that was named
    origin: Path | None = None  # the file itself, if it is a local one
    version: tuple[int, ...] = ()  # of the origin, when it was found

    @property
    def stamp(self) -> object:
        """The same for two loads of the same rows."""
        if self.origin:
            return str(self.origin), *self.version
        with self.path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()

    def refuse_if_changed(self) -> None:
        """A file is read more than once, and a row that is being written may be half there."""
        if self.origin and _version(self.origin)[:2] != self.version[:2]:
            raise DataError(
                f"{self.name} changed while it was being read",
                hint="nothing was loaded; load it when its writer has finished",
            )


def _version(path: Path) -> tuple[int, ...]:
    status = path.stat()
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns


def find_inputs(names: Sequence[str], context: Context) -> list[Input]:
    found: dict[object, Input] = {}
    for name in names:
        for label, path, inner in (_remote if "://" in name else _local)(name, context):
            # Two patterns may match one file, and two partitions may link to one.
            folders = [part for part in path.absolute().parent.parts if "=" in part]
            identity = label if "://" in name else (path.resolve(), *folders)
            partition = _partition(label, inner)
            if known := found.get(identity):
                found[identity] = known._replace(partition=partition | known.partition)
                continue
            origin = path.resolve() if label == str(path) else None
            version = _version(path) if origin else ()
            plain = _decompressed(label, path, context)
            kind = context.reader.format or format_of(label, plain)
            found[identity] = Input(label, plain, kind, partition, origin, version)
    return list(found.values())


def _local(name: str, context: Context) -> Iterator[tuple[str, Path, str]]:
    if name == "-":
        with (copy := context.new_path("")).open("wb") as file:
            shutil.copyfileobj(sys.stdin.buffer, file)
        yield "standard input", copy, ""
        return
    matches = [name] if Path(name).exists() else _matches(name)
    if not matches:
        raise PathError(f"no file matches {name}")
    for path in map(Path, matches):
        if path.is_dir():
            inside = [str(file.relative_to(path)) for file in _under(path)]
            yield from ((str(path / f), path / f, f) for f in _data_files(str(path), inside))
        elif path.is_file():
            yield str(path), path, ""
        else:  # a pipe can be read only once
            with path.open("rb") as pipe, (copy := context.new_path("")).open("wb") as file:
                shutil.copyfileobj(pipe, file)
            yield str(path), copy, ""


def _matches(pattern: str) -> list[str]:
    """`glob` passes over a folder that it may not read, so each one on the way is tried first."""
    parts = Path(pattern).parts
    first = next((at for at, part in enumerate(parts) if glob.has_magic(part)), len(parts))
    for depth in range(first, len(parts)):
        for folder in glob.iglob(f"{Path(*parts[:depth])}/", recursive=True):  # noqa: PTH207
            os.scandir(f"{folder}.").close()
    return sorted(glob.glob(pattern, recursive=True))  # noqa: PTH207


def _under(folder: Path) -> Iterator[Path]:
    """Its files at any depth. A hidden folder is given as if it were one."""
    for path in sorted(entries(folder)):
        if HIDDEN_IN_SPARK.fullmatch(path.name) or path.is_file():
            yield path
        elif path.is_dir():
            yield from _under(path)
        else:
            raise PathError(f"{path} is neither a file nor a folder, or is a broken link")


def _remote(url: str, context: Context) -> list[tuple[str, Path, str]]:
    scheme = url.partition("://")[0].lower()
    if scheme not in _STORES:
        raise UnsupportedError(f"files come from this machine, s3:// or abfss://, not {scheme}://")
    shown = url.partition("?sv=")[0]
    try:
        with needs_extra(_STORES[scheme], f"{scheme}://"):
            import fsspec

            store, pattern = fsspec.url_to_fs(url)
        files = []
        for match in sorted(store.glob(pattern)):
            names = {match: ""}
            if store.isdir(match):
                inside = [name.removeprefix(match).lstrip("/") for name in store.find(match)]
                names = {f"{match.rstrip('/')}/{n}": n for n in _data_files(shown, inside)}
            for name, inner in names.items():
                store.get_file(name, str(copy := context.new_path("")))
                files.append((f"{scheme}://{name}", copy, inner))
    except LevadaError:
        raise
    except Exception as error:  # each store's library has exceptions of its own
        raise PathError(f"cannot read {shown}: {error}") from None
    if not files:
        raise PathError(f"no file matches {shown}")
    return files


def _data_files(folder: str, inside: list[str]) -> list[str]:
    if any("_delta_log" in PurePosixPath(name).parts for name in inside):
        raise UnsupportedError(f"{folder} holds a Delta table, whose files include removed rows")
    is_hidden = HIDDEN_IN_SPARK.fullmatch
    files = [name for name in inside if not any(map(is_hidden, PurePosixPath(name).parts))]
    if not files:
        raise PathError(f"the folder {folder} has no data files")
    return sorted(files)


def _partition(name: str, inner: str) -> dict[str, str | None]:
    values: dict[str, str | None] = {}
    for folder in PurePosixPath(inner).parts[:-1]:
        key, equals, text = folder.partition("=")
        if not (key and equals):
            continue
        try:
            key, text = (unquote_to_bytes(os.fsencode(each)).decode() for each in (key, text))
        except UnicodeError:
            raise DataError(f"{name}: the name of the folder {folder} is not UTF-8") from None
        value = None if text in ("", _NULL_PARTITION) else text
        if values.setdefault(key, value) != value:
            raise DataError(f"{name}: its folders give two values for `{key}`")
    return values


def _start(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(64)


def _decompressed(name: str, path: Path, context: Context) -> Path:
    start = _start(path)
    codec = next((c for magic, c in _COMPRESSIONS.items() if start.startswith(magic)), None)
    if codec is None:
        return path
    copy = context.new_path("")
    packed = OPENERS[".gz"](path, "rb") if codec == "gzip" else pa.input_stream(path, codec)
    with packed, copy.open("wb") as plain:
        while True:
            try:
                block = packed.read(1 << 20)
            except UNPACKING_ERRORS as error:
                raise DataError(f"{name} is damaged or cut short: {error}") from None
            if not block:
                return copy
            plain.write(block)


def format_of(name: str, path: Path) -> str:
    start = _start(path)
    if not start:
        raise DataError(f"{name} is empty")
    if start.startswith(b"\xd0\xcf\x11\xe0"):
        raise UnsupportedError(f"{name} is an old or encrypted workbook", hint="save it as .xlsx")
    suffixes = [suffix[1:].lower() for suffix in PurePosixPath(name).suffixes[-2:]]
    if known := [_SUFFIXES[suffix] for suffix in suffixes if suffix in _SUFFIXES]:
        return known[-1]
    if start.startswith(b"ORC") and not start[3:4].isalnum():
        return "orc"
    if start.removeprefix(b"\xef\xbb\xbf").lstrip()[:1] in (b"{", b"["):
        return "json"
    return next((kind for magic, kind in _MAGIC.items() if start.startswith(magic)), "csv")
