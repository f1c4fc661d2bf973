"""Opening an xlsx workbook, without what openpyxl would change in it."""

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from typing import IO, Any
from xml.etree.ElementTree import iterparse

from openpyxl.reader.excel import ExcelReader
from openpyxl.xml.constants import SHARED_STRINGS

from levada.errors import DataError

_ESCAPES = re.compile("(?:_x[0-9A-Fa-f]{4}_)+")
_NO_DATE = r"Cell (\w+) is marked as a date but the serial value (\S+) is outside"


class _Reader(ExcelReader):
    def read_strings(self) -> None:
        """As they are stored. openpyxl undoes one escape, so the rest cannot be told from text."""
        if part := self.package.find(SHARED_STRINGS):  # type: ignore[no-untyped-call]
            with self.archive.open(part.PartName[1:]) as source:
                for _, node in iterparse(source):
                    if node.tag.endswith("}si"):
                        runs = chain(node.iterfind("{*}t"), node.iterfind("{*}r/{*}t"))
                        self.shared_strings.append("".join(run.text or "" for run in runs))
                        node.clear()


def open_workbook(file: IO[bytes], *, data_only: bool = True) -> Any:
    """Its texts have yet to be `unescaped`."""
    (reader := _Reader(file, read_only=True, data_only=data_only)).read()
    for sheet in reader.wb.worksheets:
        sheet.reset_dimensions()  # some programs state a size that leaves rows out
    return reader.wb


def unescaped(text: str) -> str:
    """A workbook writes a carriage return as `_x000D_`."""
    return _ESCAPES.sub(_letters, text) if "_x" in text else text


def _letters(escapes: re.Match[str]) -> str:
    return bytes.fromhex(re.sub("[_x]", "", escapes[0])).decode("utf-16-be")


@contextmanager
def reading_cells(name: str) -> Iterator[None]:
    """openpyxl warns of styles that it drops, and of a number that it turns into `#VALUE!`."""
    try:
        with warnings.catch_warnings(action="ignore"):
            warnings.filterwarnings("error", _NO_DATE)
            yield
    except UserWarning as warning:
        cell, number = re.findall(_NO_DATE, str(warning))[0]
        raise DataError(
            f"{name}: cell {cell} has the format of a date, and {number} is not one",
            hint="give it the format of a number",
        ) from None
