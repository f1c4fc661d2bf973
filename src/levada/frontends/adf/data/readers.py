"""Files and tables as rows, before any projection."""

import codecs
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from levada.errors import DataError, Span, UnsupportedError, placed
from levada.formats.delimited import Delimited
from levada.frontends.adf.data.datasets import FILE_KINDS, Dataset
from levada.frontends.adf.data.listing import File
from levada.frontends.adf.data.places import Lake, OneFile, suffix_kind
from levada.frontends.adf.types import common_type
from levada.plan.build import not_null, null
from levada.plan.expressions import Column, Expr, Fault
from levada.plan.format import Format, Part, Special
from levada.plan.job import View
from levada.plan.relations import Check, Relation, Rule, Scan, Values
from levada.plan.types import BOOLEAN, TEXT, DataType

if TYPE_CHECKING:
    import pyarrow as pa

    from levada.formats.excel import Excel

COMPRESSIONS = {
    "none": None,
    "": None,
    "gzip": ".gz",
    "bzip2": ".bz2",
    "deflate": ".deflate",
    "snappy": ".snappy",
    "zipdeflate": ".zip",
}
_LONG_ROW = "lay past the last column and went unread"
_MOST_COLUMNS = 20_480


class Rows(NamedTuple):
    """`are_text` if the source has no types of its own; `by_place` if it has no names either."""

    relation: Relation
    columns: tuple[tuple[str, Expr], ...]
    are_text: bool = False
    by_place: bool = False
    path: Column | None = None  # of each row's file
    added: int = 0  # how many of the last columns are made from that path

    @staticmethod
    def of(view: View) -> "Rows":
        return Rows(view.relation, tuple(zip(view.names, view.columns, strict=True)))


class Reading(NamedTuple):
    """What an activity or a source adds to its dataset's settings.

    `wanted` are the projection's types. A row that is longer than the header fails if `strict`.
    """

    wanted: Mapping[str, DataType] = {}
    skipped_lines: int = 0
    multi_line: bool = False
    with_path: bool = False
    strict: bool = False
    unnamed: str = "Column_{1}"  # from the column's place, counted from 0 and from 1
    sorts: bool = True  # JSON's fields, by name


def kind_at(place: Lake | OneFile, dataset: Dataset, files: Sequence[File] = ()) -> Dataset:
    """The dataset; or if a file of another format stands in for it, one that suits that file."""
    if isinstance(place, Lake):
        return dataset
    path = files[0].path if files else place.path
    kind = suffix_kind(path)
    if dataset.kind in FILE_KINDS and (kind in (None, dataset.kind) or ".txt" in path.suffixes):
        return dataset
    if dataset.kind == "binary":
        return dataset
    if kind is None:
        hint = "its name must end in .csv, .tsv, .json, .parquet, .avro, .orc or .xlsx"
        raise UnsupportedError(f"cannot tell the format of {path}", dataset.span, hint)
    delimiter = "\t" if ".tsv" in path.suffixes else ","
    usual = {
        "firstRowAsHeader": True,
        "columnDelimiter": delimiter,
        "escapeChar": '"',
        "multiLine": True,
    }
    return dataset._replace(kind=kind, settings={}).with_settings(usual)


def file_rows(files: Sequence[File], dataset: Dataset, reading: Reading) -> Rows:
    paths, span = tuple(str(file.path) for file in files), dataset.span
    with placed(span):
        if dataset.kind in ("delimited", "excel"):
            return _cell_rows(paths, dataset, reading)
        if not paths:
            return _no_rows(span)
        format, types = _typed_format(paths, dataset, reading)
    if not types:
        return _no_rows(span)
    columns = [(name, type, name) for name, type in types.items()]
    return _scanned(paths, format, columns, reading, span)


def _no_rows(span: Span) -> Rows:
    return Rows(Values((Column.new("nothing", BOOLEAN),), (), span=span), ())


def _scanned(
    paths: tuple[str, ...],
    format: Format,
    columns: Sequence[tuple[str, DataType, Part]],
    reading: Reading,
    span: Span,
) -> Rows:
    items = [(Column.new(name, type), part) for name, type, part in columns]
    named = tuple((column.name, column) for column, _ in items)
    path = Column.new("path", TEXT) if reading.with_path else None
    items += [(path, Special.FILE_PATH)] if path else []
    return Rows(Scan(paths, format, tuple(items), span=span), named, path=path)


def _cell_rows(paths: tuple[str, ...], dataset: Dataset, reading: Reading) -> Rows:
    """The first file that has a row names the columns of all, as in ADF."""
    format: Delimited | Excel = (
        _excel(dataset) if dataset.kind == "excel" else delimited(dataset, reading)
    )
    first = next(filter(None, map(format.first_row, paths)), None)
    if first is None:
        return _no_rows(dataset.span)
    if len(first) > _MOST_COLUMNS:
        raise DataError(f"{paths[0]} has more than {_MOST_COLUMNS:,} columns")
    if any("\0" in cell for cell in first):
        hint = "if it is UTF-16, set the dataset's `encodingName`"
        raise DataError(f"{paths[0]} is not {getattr(format, 'encoding', '')} text", hint=hint)
    width = len(first) if format.has_header else max(len(first), len(reading.wanted))
    names = (
        _header(first)
        if format.has_header
        else [reading.unnamed.format(at, at + 1) for at in range(width)]
    )
    if isinstance(format, Delimited):
        format = replace(format, width=width)
    columns = [(name, TEXT, place) for place, name in enumerate([*names, "rest"])]
    rows = _scanned(paths, format, columns, reading, dataset.span)
    rest = rows.columns[-1][1]
    message = "a row has more values than there are columns" if reading.strict else _LONG_ROW
    rule = Rule(Fault(message, dataset.span, reading.strict), not_null(rest), null(TEXT))
    checked = Check(rows.relation, (rule,), span=dataset.span)
    return Rows(checked, rows.columns[:-1], True, not format.has_header, rows.path)


def _header(cells: Sequence[str]) -> list[str]:
    """Spark's names for columns whose own are empty or repeated."""
    counts = Counter(cell.lower() for cell in cells)
    return [
        f"_c{place}" if not cell else f"{cell}{place}" if counts[cell.lower()] > 1 else cell
        for place, cell in enumerate(cells)
    ]


def delimited(dataset: Dataset, reading: Reading = Reading()) -> Delimited:  # noqa: B008
    def character(key: str, default: str) -> str:
        entry = dataset.entry(key)
        text = _unescaped(entry.text(default)).replace("\0", "")
        if len(text) > 1:
            raise entry.error(f"{entry.label} must be one character, or none")
        return text

    rows = dataset.entry("rowDelimiter")
    return Delimited(
        _unescaped(dataset.entry("columnDelimiter").text(",")),
        character("quoteChar", '"'),
        character("escapeChar", "\\"),
        None if rows.value is None else _unescaped(rows.text()),
        dataset.entry("nullValue").text(),
        dataset.entry("firstRowAsHeader").flag(),
        reading.skipped_lines or int(dataset.entry("skipLineCount").text("0")),
        reading.multi_line or dataset.entry("multiLine").flag(),
        encoding(dataset),
        compression(dataset),
    )


def _unescaped(text: str) -> str:
    """A parameter can only spell a control character."""
    if (
        text.startswith("\\u")
        and len(text) == 6
        and all(c in "0123456789abcdefABCDEF" for c in text[2:])
    ):
        return chr(int(text[2:], 16))
    return {"\\t": "\t", "\\n": "\n", "\\r": "\r", "\\r\\n": "\r\n"}.get(text, text)


def encoding(dataset: Dataset) -> str:
    entry = dataset.entry("encodingName")
    name = entry.text().upper().removesuffix(" WITHOUT BOM") or "UTF-8"
    name = (
        name.replace("WINDOWS-", "CP")
        .replace("IBM0", "CP0")
        .replace("CP00", "CP")
        .replace("CP01", "CP1")
    )
    try:
        "".encode(name)
    except (LookupError, ValueError):
        raise UnsupportedError(
            f"the encoding `{entry.text()}` is not supported", entry.span
        ) from None
    return codecs.lookup(name).name


def compression(dataset: Dataset) -> str | None:
    entry = dataset.entry("compressionCodec")
    if entry.text().lower() not in COMPRESSIONS:
        raise UnsupportedError(
            f"the compression `{entry.text()}` is not supported here", entry.span
        )
    return COMPRESSIONS[entry.text().lower()]


def _excel(dataset: Dataset) -> "Excel":
    from levada.formats.excel import CELL_RANGE, Excel

    cells, index = dataset.entry("range"), dataset.entry("sheetIndex")
    if cells.text() and not CELL_RANGE.fullmatch(cells.text()):
        raise cells.error(f"`{cells.text()}` is not a range", "write it as A3, or A3:H5")
    if not index.text("0").isdecimal():
        raise index.error("`sheetIndex` must be a number, from 0")
    sheet = dataset.entry("sheetName").text() or int(index.text("0"))
    header, null_text = dataset.entry("firstRowAsHeader").flag(), dataset.entry("nullValue").text()
    return Excel(sheet, cells.text(), header, null_text)


def _typed_format(
    paths: Sequence[str], dataset: Dataset, reading: Reading
) -> tuple[Format, dict[str, DataType]]:
    if dataset.kind == "json":
        from levada.formats.json_documents import JsonDocuments

        documents = JsonDocuments(encoding(dataset), compression(dataset))
        return documents, documents.column_types(paths, reading.wanted, reading.sorts)
    if dataset.kind == "avro":
        from levada.formats import avro_records

        return avro_records.AvroRecords(), _merged(map(avro_records.read_schema, paths))
    if dataset.kind == "orc":
        from levada.frontends.adf.data.orc_by_name import OrcByName, named_schemas

        types = _merged(named_schemas(paths))
        return OrcByName(names=tuple(types)), types
    if dataset.kind == "parquet":
        from levada.formats.parquet import Parquet

        return Parquet(), _merged(map(_parquet_schema, paths))
    raise UnsupportedError(f"a {dataset.type} dataset has no rows")


def _parquet_schema(path: str) -> "pa.Schema":
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        return pq.read_schema(path)
    except (pa.ArrowException, OSError) as error:
        raise DataError(f"cannot read {path} as Parquet: {error}") from None


def _merged(schemas: "Iterable[pa.Schema]") -> dict[str, DataType]:
    from levada.plan.arrow import plan_type

    types: dict[str, DataType] = {}
    for schema in schemas:
        absent = {name.lower(): name for name in types.keys() - set(schema.names)}
        for field in schema:
            if field.name not in types and (other := absent.get(field.name.lower())):
                raise DataError(f"the files spell one column as `{other}` and as `{field.name}`")
            type = plan_type(field.type)
            if (common := common_type([types.get(field.name, type), type])) is None:
                raise DataError(f"the files disagree on the type of `{field.name}`")
            types[field.name] = common
    return types
