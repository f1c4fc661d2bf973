"""A sheet of an Excel workbook, as text."""

import datetime
import re
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from levada.errors import DataError, LevadaError, did_you_mean
from levada.plan.format import Format, Part

if TYPE_CHECKING:
    import pyarrow as pa

CELL_RANGE = re.compile(r"([A-Z]{1,3})(\d{1,7})(?::([A-Z]{1,3})(\d{1,7}))?", re.IGNORECASE)
_BATCH_ROWS = 2**14


class Excel(Format):
    """Parts are the places of cells, from 0. Empty rows are skipped.

    `cells` is a range such as `B2:D9`, or its first cell. Without it, the table starts at the
    first cell that has a value.
    """

    is_cacheable = True
    sheet: str | int = 0
    cells: str = ""
    has_header: bool = False
    null_text: str = ""

    def first_row(self, path: str) -> list[str] | None:
        with closing(self._rows(path)) as rows:
            row = next(rows, None)
        while row and not row[-1] and ":" not in self.cells:
            row.pop()
        return row

    def read(
        self, path: str, parts: Sequence[Part], schema: "pa.Schema"
    ) -> Iterator["pa.RecordBatch"]:
        import pyarrow as pa

        rows, nulls = islice(self._rows(path), int(self.has_header), None), ("", self.null_text)
        while batch := list(islice(rows, _BATCH_ROWS)):
            columns = [
                [row[at] if at < len(row) and row[at] not in nulls else None for row in batch]
                for at in parts
                if isinstance(at, int)
            ]
            yield pa.record_batch(columns, schema=schema)

    def _rows(self, path: str) -> Generator[list[str], None, None]:
        from levada.formats.workbooks import open_workbook, reading_cells, unescaped

        try:
            with Path(path).open("rb") as file, reading_cells(path):
                sheet = self._sheet(open_workbook(file), path)
                start = 0 if self.cells else None
                for values in sheet.iter_rows(**self._bounds(), values_only=True):
                    if any(row := [unescaped(_text(value)) for value in values]):
                        if start is None:
                            start = next(place for place, cell in enumerate(row) if cell)
                        yield row[start:]
        except LevadaError:
            raise
        except Exception as error:  # openpyxl lets out whatever its parsers raise
            hint = "it must be an .xlsx file; save an .xls file in that form"
            raise DataError(f"cannot read {path} as a workbook: {error}", hint=hint) from None

    def _sheet(self, book: Any, path: str) -> Any:
        sheets = {sheet.title.lower(): sheet for sheet in book.worksheets}
        wanted = self.sheet.lower() if isinstance(self.sheet, str) else self.sheet
        if (sheet := {**sheets, **dict(enumerate(book.worksheets))}.get(wanted)) is None:
            hint = (
                did_you_mean(str(wanted), book.sheetnames) or f"it has {', '.join(book.sheetnames)}"
            )
            raise DataError(f"{path} has no sheet `{self.sheet}`", hint=hint)
        return sheet

    def _bounds(self) -> dict[str, int]:
        from openpyxl.utils import column_index_from_string as number

        if not (found := CELL_RANGE.fullmatch(self.cells)):
            return {}
        first = {"min_col": number(found[1]), "min_row": int(found[2])}
        return (
            {**first, "max_col": number(found[3]), "max_row": int(found[4])} if found[3] else first
        )


def _text(value: Any) -> str:
    match value:
        case None:
            return ""
        case bool():
            return str(value).upper()
        case float():
            from decimal import Decimal

            return format(Decimal(f"{value:.15g}"), "f")  # Excel keeps 15 digits
        case datetime.datetime() if value.time() == datetime.time():
            return value.date().isoformat()
        case datetime.datetime():
            return value.isoformat(" ", "milliseconds" if value.microsecond else "seconds")
    return str(value)
