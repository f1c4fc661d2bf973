"""Excel workbooks. Cells become the text that they hold, and are then read like any sheet's."""

import datetime as dt
from collections.abc import Iterator
from contextlib import ExitStack, closing
from decimal import Decimal
from itertools import chain, islice
from typing import Any
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile

from openpyxl.cell.read_only import EMPTY_CELL

from levada.errors import DataError, UsageError
from levada.formats.workbooks import open_workbook, reading_cells, unescaped
from levada.loading.inputs import Input
from levada.loading.layout import HEAD_ROWS, find_header
from levada.loading.records import Row
from levada.loading.request import Context
from levada.loading.sheets import tidy, write_rows
from levada.tables.batches import Staged


def stage_workbook(file: Input, context: Context) -> Staged:
    try:
        with reading_cells(file.name), ExitStack() as books:

            def opened(*, data_only: bool) -> Any:
                stream = books.enter_context(file.path.open("rb"))
                return books.enter_context(closing(open_workbook(stream, data_only=data_only)))

            def formulas() -> Iterator[tuple[int, Any]]:
                yield from enumerate(opened(data_only=False)[title].rows, 1)

            values = opened(data_only=True)
            title = _sheet_title(values, file.name, context.reader.sheet)
            rows = _rows(values[title], formulas(), file.name)
            head = list(islice(rows, HEAD_ROWS + (context.reader.header_row or 0)))
            width = max((len(row.cells) for row in head), default=0)
            padded = (_padded(row, width) for row in chain(head, rows))
            header = find_header([_padded(row, width) for row in head], file.name, context)
            path = write_rows(padded, header, file.name, context)
    except (BadZipFile, KeyError, ParseError, ValueError) as error:
        raise DataError(f"{file.name} is not an xlsx workbook, or is damaged: {error}") from None
    return tidy(path, header, file.name, context, separator="")


def _sheet_title(book: Any, name: str, wanted: str | None) -> str:
    filled: list[str] = [
        sheet.title
        for sheet in book.worksheets
        if any(cell is not None for row in sheet.values for cell in row)
    ]
    chosen = [title for title in filled if wanted is None or title.lower() == wanted.lower()]
    if not filled:
        raise DataError(f"{name} is empty")
    if len(chosen) != 1:
        raise UsageError(
            f"{name} has data in the sheets: {', '.join(filled)}", hint="choose one with `--sheet`"
        )
    return chosen[0]


def _rows(values: Any, formulas: Iterator[tuple[int, Any]], name: str) -> Iterator[Row]:
    """The formulas are a second reading of the sheet, taken only as far as a cell with no value."""
    for number, cells in enumerate(values.rows, 1):
        texts = list(map(_text, cells))
        if None in texts and any(map(_is_blank, cells)):
            sources = next(row for place, row in formulas if place == number)
            for cell, source in zip(cells, sources, strict=True):
                if source.data_type == "f" and _is_blank(cell):
                    raise DataError(
                        f"{name}, row {number}: "
                        f"the formula in {source.coordinate} has no saved value",
                        hint="open the workbook in a spreadsheet and save it",
                    )
        if any(texts):
            yield Row(number, texts)


def _is_blank(cell: Any) -> bool:
    return cell is not EMPTY_CELL and cell.value is None and cell.data_type == "n"


def _padded(row: Row, width: int) -> Row:
    return row._replace(cells=row.cells + [None] * (width - len(row.cells)))


def _text(cell: Any) -> str | None:
    match cell.value:
        case None:
            return None
        case bool(truth):
            return str(truth).lower()
        case int(number):
            shown = cell.number_format if cell.has_style else ""
            return str(number).zfill(0 if shown.strip("0") else len(shown))  # such as 02134
        case float(number):
            text = repr(number).removesuffix(".0")
            return f"{Decimal(text):f}" if "e" in text and 1e-15 < abs(number) < 1e21 else text
        case dt.datetime() as moment if moment.time() == dt.time():
            return moment.date().isoformat()
        case other:
            return unescaped(str(other)).strip(" ") or None
