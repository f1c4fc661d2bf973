"""Rows of cells, from text or a workbook, staged as columns of text."""

import re
from array import array
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from levada.errors import DataError
from levada.formats.arrays import texts_of
from levada.loading.layout import Header
from levada.loading.records import UNCLOSED, Row
from levada.loading.request import Context
from levada.tables.batches import ROW, Staged
from levada.tables.duck import literal, one_row, quoted, scan
from levada.tables.rejects import excerpt
from levada.tables.spellings import plain_number
from levada.wording import plural

TOTAL = re.compile(r"(grand |sub-?)?totals?:?|sum:?|summe|gesamt", re.IGNORECASE)
_CELLS_IN_A_BATCH = 500_000


def write_rows(rows: Iterable[Row], header: Header, name: str, context: Context) -> Path:
    schema = pa.schema([*((column, pa.string()) for column in header.names), (ROW, pa.int64())])
    whole = _whole_rows(rows, header, name, context)
    path = context.new_path()
    with pq.ParquetWriter(path, schema) as writer:
        while some := list(islice(whole, max(100, _CELLS_IN_A_BATCH // len(schema)))):
            columns = map(_texts, zip(*(row.cells for row in some), strict=True))
            numbers = pa.py_buffer(array("q", (row.number for row in some)))
            numbered = [*columns, pa.Array.from_buffers(pa.int64(), len(some), [None, numbers])]
            writer.write_batch(pa.RecordBatch.from_arrays(numbered, schema=schema))
    return path


def _texts(cells: Sequence[str | None]) -> pa.Array:
    return texts_of([cell.encode() if cell else None for cell in cells], pa.string())


def _whole_rows(rows: Iterable[Row], header: Header, name: str, context: Context) -> Iterator[Row]:
    width = len(header.cells)
    named = max((index for index, cell in enumerate(header.cells, 1) if cell), default=0)
    for row in rows:
        if row.number <= header.row:
            continue
        if len(row.cells) == width and not row.fault:
            yield row
        elif row.fault == UNCLOSED:  # the rows after it cannot be told apart, so none is set aside
            raise DataError(f"{name}, row {row.number}: {UNCLOSED}")
        elif not row.fault and len(row.cells) >= named and not any(row.cells[width:]):
            yield row._replace(cells=(row.cells + [None] * width)[:width])
        else:
            shown = excerpt(" | ".join(cell or "" for cell in row.cells))
            fields = plural(len(row.cells), "field")
            reason = row.fault or f"{len(row.cells)} {fields}, where the header has {named}"
            context.rejects.add(name, row.number, f"{reason}: {shown}", row.cells)


def tidy(path: Path, header: Header, name: str, context: Context, separator: str) -> Staged:
    """Leave out what is not data: columns with no name or value, repeated headers, a total."""
    connection, rows = context.connection, scan([path])
    named = dict(zip(header.names, header.cells, strict=True))
    is_header = " AND ".join(
        f"{quoted(column)} IS NOT DISTINCT FROM {literal(cell)}"
        for column, cell in zip(header.names, header.written, strict=True)
    )
    unnamed = [column for column, cell in named.items() if cell is None]
    repeats, last, *counts = one_row(
        connection,
        f"SELECT list({ROW} ORDER BY {ROW}) FILTER ({is_header}), max({ROW}), "
        f"{''.join(f'count({quoted(column)}), ' for column in unnamed)} FROM {rows}",
    )
    dropped = list(repeats or ()) if len(named) > 1 else []
    if dropped:
        context.notes.append(
            f"{name}: skipped {len(dropped)} repeated header, first at row {dropped[0]}"
        )
    if last is not None and _is_total(rows, last, header, name, context):
        dropped.append(last)
    empty = [column for column, count in zip(unnamed, counts, strict=True) if not count]
    context.notes.extend(
        f"{name}: a column has values and no name, so it is called `{column}`"
        for column in unnamed
        if column not in empty
    )
    kept = [column for column in named if column not in empty]
    if dropped or empty:
        path = context.new_path()
        connection.execute(
            f"COPY (SELECT {', '.join(map(quoted, [*kept, ROW]))} FROM {rows} "
            f"WHERE NOT list_contains({dropped}::bigint[], {ROW})) TO {literal(path)}"
        )
    return Staged(path, name, {(column,): "anything" for column in kept}, separator)


def _is_total(rows: str, last: int, header: Header, name: str, context: Context) -> bool:
    """Whether the last row is labelled as a total, and has the sums of the rows above it."""
    columns = list(map(quoted, header.names))
    cells = one_row(
        context.connection, f"SELECT {', '.join(columns)} FROM {rows} WHERE {ROW} = {last}"
    )
    filled = [(column, cell) for column, cell in zip(columns, cells, strict=True) if cell]
    if not filled or not TOTAL.fullmatch(filled[0][1]):
        return False

    def adds_up(column: str, mark: str) -> str:
        number = f"try_cast({plain_number(column, mark)} AS double)"
        above, total = (
            f"sum({number}) FILTER ({ROW} < {last})",
            f"sum({number}) FILTER ({ROW} = {last})",
        )
        return f"coalesce(abs({above} - {total}) <= 1e-9 * abs({total}), false)"

    checks = [f"({adds_up(c, '.')} OR {adds_up(c, ',')})" for c, _ in filled[1:]] or ["false"]
    sums = one_row(context.connection, f"SELECT {' AND '.join(checks)} FROM {rows}")[0]
    outcome = "is the total of the rows above, and was skipped"
    if not sums:
        outcome = "was loaded as data, as it is not the sum of the rows above"
    context.notes.append(f"{name}: row {last}, {excerpt(filled[0][1])}, {outcome}")
    return bool(sums)
