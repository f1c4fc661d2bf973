"""Delimited text, as it is: unlike a load, this trims no value and leaves out no row.

DuckDB reads a file where it is known to be exact, and the file's own format reads the rest.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby, islice, zip_longest
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from levada.comparing.outputs import partition_columns
from levada.comparing.sides import Reading, Side, TooWideError, described, union
from levada.errors import DataError
from levada.formats.lines import BYTE_ORDER_MARK
from levada.loading.inputs import Input
from levada.loading.layout import HEAD_ROWS, NoHeaderError, find_header, find_separator
from levada.loading.records import LONGEST_RECORD, UNCLOSED, open_text, read_lines, split_rows
from levada.loading.request import Context
from levada.tables.duck import literal, path_list, scan

_PART = re.compile(r"(part(-\w+)+|\d{6}_\d+)(\.(gz|bz2?|zst))?")
_PIG_SEPARATORS = "\t\x01,;|"
_PIG_HEADER = ".pig_header"
_BLOCK = 1 << 20
_CR, _LF = b"\r\n"


class _Layout(NamedTuple):
    separator: str
    quotes: bool
    skipped: int  # the rows before the data
    names: tuple[str, ...]


def text_side(name: str, files: Sequence[Input], reading: Reading, context: Context) -> Side:
    heads = [_head(file, reading) for file in files]
    layouts = _headed(files, heads, reading, context) or _headerless(files, heads, reading)
    first = layouts[0]
    selects: list[str] = []
    pairs = zip(files, layouts, strict=True)
    for (layout, _), alike in groupby(pairs, key=lambda pair: (pair[1], pair[0].partition)):
        parts = [file for file, _ in alike]
        fast = [file.path for file in parts if _is_regular(file.path, layout, reading)]
        staged = [
            _staged(file, layout, reading, context) for file in parts if file.path not in fast
        ]
        columns = ", ".join(["*", *partition_columns(parts[0], layout.names)])
        sources = [_read_csv(fast, layout)] * bool(fast) + [scan(staged)] * bool(staged)
        selects += (f"SELECT {columns} FROM {source}" for source in sources)
    separator = {"\t": "tab", "\x01": "^A"}.get(first.separator, f"`{first.separator}`")
    form = f"{'CSV' if first.quotes else 'text'}, split on {separator}"
    named = first.names[0] != "$0"
    side = described(context.connection, name, union(selects), form + ", no header" * (not named))
    return side._replace(named=named)


def _head(file: Input, reading: Reading) -> list[str]:
    with open_text(file.path, file.name, reading.encoding) as text:
        return list(islice(read_lines(text, file.name), 2 * HEAD_ROWS))


def _headed(
    files: Sequence[Input], heads: Sequence[list[str]], reading: Reading, context: Context
) -> list[_Layout] | None:
    """Each file's own header, if they all have one."""
    is_part = _PART.fullmatch(Path(files[0].name).name)
    if reading.header is False or (is_part and not reading.header):
        return None
    if reading.header:
        context = context._replace(reader=context.reader._replace(header_row=1))
    layouts: list[_Layout] = []
    noted = len(context.notes)
    for file, lines in zip(files, heads, strict=True):
        separator = reading.separator or _csv_separator(file, lines)
        rows = list(split_rows(lines, separator))
        if lines and lines[0].rstrip("\r\n") == f"sep={separator}":
            del rows[0]
        try:
            header = find_header(rows[:HEAD_ROWS], file.name, context, skips_units=False)
        except NoHeaderError:
            break
        except DataError as error:
            error.hint = "say whether the first row is a header, with --header or --no-header"
            raise
        if layouts and not set(header.names) & set(layouts[0].names):
            break
        quotes = reading.quotes is not False
        layouts.append(_Layout(separator, quotes, header.row, tuple(header.names)))
    else:
        return layouts
    del context.notes[noted:]
    return None


def _csv_separator(file: Input, lines: list[str]) -> str:
    return find_separator(lines, "\t" if file.format == "tsv" else ",", file.name)


def _headerless(
    files: Sequence[Input], heads: Sequence[list[str]], reading: Reading
) -> list[_Layout]:
    first = files[0]
    quotes = ".csv" in Path(first.name).name.lower() if reading.quotes is None else reading.quotes
    if quotes:
        separator = reading.separator or _csv_separator(first, heads[0])
        width = max(
            (len(row.cells) for row in islice(split_rows(heads[0], separator), 1)), default=1
        )
        return [_Layout(separator, True, 0, _places(width))] * len(files)
    lines = [line.rstrip("\r\n") for head in heads for line in head]
    beside = Path(first.name).with_name(_PIG_HEADER)
    header = beside.read_text("utf-8").rstrip("\n") if beside.is_file() else ""
    separator = reading.separator or _pig_separator([header] if header else lines)
    width = 1 + max((line.count(separator) for line in lines), default=0)
    if reading.careful:  # a row further down may be wider
        rows = (line for file in files for line in _lines(file, reading))
        width = 1 + max((line.count(separator) for line in rows), default=0)
    names = tuple(header.split(separator)) if header else ()
    return [_Layout(separator, False, 0, names + _places(width)[len(names) :])] * len(files)


def _places(width: int) -> tuple[str, ...]:
    return tuple(f"${place}" for place in range(width))


def _pig_separator(lines: Sequence[str]) -> str:
    """A tab if there is any. Otherwise one that every line has, outside its bags and tuples."""
    if any("\t" in line for line in lines):
        return "\t"
    outer = [re.sub(r"[({\[].*[)}\]]", "", line) for line in lines if line]
    shared = [each for each in _PIG_SEPARATORS if all(each in line for line in outer)]
    even = [each for each in shared if len({line.count(each) for line in outer}) == 1]
    return next(iter(even or shared), "\t")


def _is_regular(path: Path, layout: _Layout, reading: Reading) -> bool:
    """DuckDB drops blank lines, which are Pig's rows of nulls, and trips on mixed line ends."""
    if reading.careful or reading.encoding != Reading().encoding or layout.skipped > 1:
        return False
    import numpy as np

    with path.open("rb") as file:
        first = file.readline(_BLOCK)
        crlf = first.endswith(b"\r\n")
        if not first.removeprefix(BYTE_ORDER_MARK).strip(b"\r\n"):
            return False
        file.seek(0)
        while block := file.read(_BLOCK) + file.readline(_BLOCK):
            codes = np.frombuffer(block, np.uint8)
            if crlf and not np.array_equal(codes[:-1] == _CR, codes[1:] == _LF):
                return False
            if not crlf and _CR in block:
                return False
            if not layout.quotes:
                starts = codes[1:][codes[:-1] == _LF]
                if block[0] in b"\r\n" or (starts == (_CR if crlf else _LF)).any():
                    return False
    return True


def _read_csv(paths: Sequence[Path], layout: _Layout) -> str:
    columns = ", ".join(f"{literal(name)}: 'text'" for name in layout.names)
    quote = literal('"' if layout.quotes else "")
    return (
        f"read_csv({path_list(paths)}, auto_detect = false, header = {bool(layout.skipped)}, "
        f"delim = {literal(layout.separator)}, quote = {quote}, escape = {quote}, "
        "allow_quoted_nulls = false, compression = 'none', hive_partitioning = false, "
        f"buffer_size = 8388608, columns = {{{columns}}})"
    )


def _staged(file: Input, layout: _Layout, reading: Reading, context: Context) -> Path:
    schema, path = pa.schema((name, pa.string()) for name in layout.names), context.new_path()
    read = _quoted_rows if layout.quotes else _plain_rows
    try:
        with pq.ParquetWriter(path, schema) as writer:
            for batch in read(file, layout, reading, schema):
                writer.write_batch(batch)
    except (pa.ArrowInvalid, UnicodeError) as error:
        is_encoding = isinstance(error, UnicodeError) or "UTF8" in str(error)
        hint = "name its encoding; `--encoding latin-1` compares any bytes" if is_encoding else None
        raise DataError(f"{file.name}: {error}", hint=hint) from None
    return path


def _quoted_rows(
    file: Input, layout: _Layout, reading: Reading, schema: pa.Schema
) -> Iterator[pa.RecordBatch]:
    from pyarrow import csv

    _refuse_stray_quotes(file, layout, reading)
    where = csv.ReadOptions(
        column_names=layout.names,
        skip_rows_after_names=layout.skipped,  # unlike `skip_rows`, it knows of quotes
        encoding=reading.encoding.removesuffix("-sig"),
        block_size=1 << 23,
        use_threads=False,  # so that an error has its row's number
    )
    how = csv.ParseOptions(
        delimiter=layout.separator, newlines_in_values=True, ignore_empty_lines=len(schema) > 1
    )
    nulls = csv.ConvertOptions(
        column_types=schema,
        null_values=[""],
        strings_can_be_null=True,
        quoted_strings_can_be_null=False,
    )
    with file.path.open("rb") as stream:
        try:
            yield from csv.open_csv(stream, where, how, nulls)
        except pa.ArrowInvalid as error:
            if not re.match("Empty CSV file|Could not skip initial", str(error)):
                raise


def _refuse_stray_quotes(file: Input, layout: _Layout, reading: Reading) -> None:
    """Arrow would read `"2"x` as `2x`, and let the file's end close a quote."""
    inner, opened = rf"[^{re.escape(layout.separator)}\r\n]", '"(?:[^"]++|"")*+'
    sound = re.compile(f'(?:[^"]++|(?<={inner})"|{opened}" *(?!{inner}))*+')
    with open_text(file.path, file.name, reading.encoding) as text:
        titles = list(islice(text, max(layout.skipped - 1, 0)))
        line, rest = len(titles) + 1, ""
        while block := text.read(_BLOCK) + text.readline(LONGEST_RECORD):
            block, rest = rest + block, sound.sub("", rest + block, count=1)
            line += block.count("\n") - rest.count("\n")
            if rest and (len(rest) > LONGEST_RECORD or not re.fullmatch(opened, rest)):
                break
    if rest:
        fault = UNCLOSED if re.fullmatch(opened, rest) else "a field goes on after its quotes"
        hint = "`--no-quotes` reads quotes as any other character"
        raise DataError(f"{file.name}, line {line}: {fault}", hint=hint)


def _plain_rows(
    file: Input, layout: _Layout, reading: Reading, schema: pa.Schema
) -> Iterator[pa.RecordBatch]:
    """As Pig reads them: an empty or missing field is null."""
    lines = islice(_lines(file, reading), layout.skipped, None)
    while rows := [line.split(layout.separator) for line in islice(lines, 2**14)]:
        if max(map(len, rows)) > len(schema):
            raise TooWideError(f"{file.name} has a row with more fields than its header")
        found = [[cell or None for cell in column] for column in zip_longest(*rows)]
        yield pa.record_batch(found + [[None] * len(rows)] * (len(schema) - len(found)), schema)


def _lines(file: Input, reading: Reading) -> Iterator[str]:
    with open_text(file.path, file.name, reading.encoding) as text:
        yield from (line.rstrip("\r\n") for line in read_lines(text, file.name))
