"""Large, regular delimited files, read by Arrow.

Its reader is fast and forgiving: it takes 007 for an integer and drops blank lines. So it is first
proved, over every byte of a chunk, that there is nothing to forgive. A row that is not in its
types' plainest spelling is `Irregular`, and the careful reader will say more.
"""

import os
import re
from codecs import BOM_UTF8
from collections import deque
from collections.abc import Iterator, Sequence
from functools import reduce
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
from pyarrow import csv, types

from levada.formats.blocks import keep_memory
from levada.formats.grid_cells import rest_of_row
from levada.formats.proofs import by_arrow
from levada.formats.regular_csv import Grid, Irregular
from levada.loading.plain_chunks import plain_rows
from levada.loading.records import LONGEST_RECORD
from levada.loading.sheets import TOTAL
from levada.tables.columns import digits_and_scale, is_exact

_CHUNK = 4 << 20
_DOUBLE_DIGITS = 7, 8  # before and after the point; 15 always survive
_BEGINNING, _ENDING = 1 << 15, 4096
_DATE = r"\d{4}-\d\d-\d\d"
_CLOCK = r"[T ](?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d{1,6})?"
_PATTERNS = {
    pa.null(): "",
    pa.bool_(): "true|false|True|False|TRUE|FALSE",
    pa.date32(): _DATE,
    pa.timestamp("us"): _DATE + _CLOCK,
    pa.timestamp("us", "UTC"): rf"{_DATE}{_CLOCK}(?:Z|[-+](?:[01]\d|2[0-3])(?::[0-5]\d)?)",
}


class Regular(NamedTuple):
    """A file to be read with these types. Only its first line may be a header."""

    path: Path
    separator: str
    schema: pa.Schema
    has_header: bool
    starts_plain: bool = False  # so the quicker way is worth a try

    @property
    def grid(self) -> Grid:
        columns = tuple(range(len(self.schema)))
        return Grid(self.separator, columns, False, multi_line=True, trims=True, literal=True)

    def tried(self) -> "Regular":
        with self.path.open("rb") as file:
            if self.has_header:
                file.readline(LONGEST_RECORD)
            lines = b"".join(file.read(_BEGINNING).rpartition(b"\n")[:2])
        return self._replace(starts_plain=plain_rows(lines, self.grid, self.schema) is not None)

    @property
    def stored(self) -> pa.Schema:
        """A column with no value is read as text."""
        return pa.schema(
            field.with_type(pa.string()) if types.is_null(field.type) else field
            for field in self.schema
        )

    def may_end_in_a_total(self) -> bool:
        size = _ENDING
        while len(ending := self._ending(size)) == size:
            if b"\n" in ending.rstrip(b'\r\n",;|\t'):  # it has all of the last row with a value
                break
            size *= 2
        cells = re.split(r'[\r\n",;|\t]+', ending.decode(errors="replace"))
        return any(map(TOTAL.fullmatch, cells))

    def chunks(self, *, short: bool = False, hasty: bool = False) -> Iterator[range]:
        """Where the rows are: ranges of bytes that can each be read alone.

        To be `hasty` is to cut a file that starts with no quote at any line end, without reading
        the rest. If that is inside a cell, the chunk before is irregular.
        """
        keep_memory()
        size, ending = self.path.stat().st_size, self._ending()
        end = size - len(ending) + len(ending.rstrip(b"\r\n"))
        with self.path.open("rb") as file:
            header = file.readline(LONGEST_RECORD) if self.has_header else b""
            if header.count(b'"') % 2 or b"\r" in header[:-2]:
                raise Irregular
            hasty = hasty and b'"' not in os.pread(file.fileno(), _BEGINNING, len(header))
            length = min(_CHUNK, _BEGINNING) if short else _CHUNK
            while (start := file.tell()) < end:
                if hasty and start + length < end:
                    file.seek(start + length)
                    if file.readline(LONGEST_RECORD).endswith(b"\n"):
                        yield range(start, file.tell())
                        continue
                    file.seek(start)
                if not (text := file.read(length)):  # the file has shrunk
                    raise Irregular
                deque(rest_of_row(self.grid, text, file), 0)
                yield range(start, file.tell())

    def read(self, chunk: range) -> pa.Table:
        """A chunk's rows, the empty ones too."""
        with self.path.open("rb") as file:
            file.seek(chunk.start)
            text = file.read(len(chunk))
            if not file.read(_ENDING).strip(b"\r\n") and not file.peek(1):
                text = text.rstrip(b"\r\n") + b"\n"
        if BOM_UTF8[0] in text and (text.startswith(BOM_UTF8) or b"\n" + BOM_UTF8 in text):
            raise Irregular
        if self.starts_plain and (rows := plain_rows(text, self.grid, self.schema)) is not None:
            return rows
        if not self._matches(text):
            raise Irregular
        return self._parsed(text)

    def rows(self, chunk: range) -> pa.Table:
        return with_content(self.read(chunk), self.schema.names)

    def _matches(self, text: bytes) -> bool:
        fields = [_field_pattern(field.type, self.separator) for field in self.schema]
        blank = "?" if len(fields) > 1 else ""  # a blank line would not be counted
        row = f"\\x{ord(self.separator):02x}".join(f"(?:{field}){blank}" for field in fields)
        return None not in fields and by_arrow(rf"{row}\r?\n", text)

    def _parsed(self, text: bytes) -> pa.Table:
        quote = b'"' in text and '"'  # Arrow is faster when it need not look for one
        try:
            return csv.read_csv(
                pa.BufferReader(text),
                csv.ReadOptions(
                    use_threads=False, block_size=len(text) + 1, column_names=self.schema.names
                ),
                csv.ParseOptions(
                    delimiter=self.separator, quote_char=quote, newlines_in_values=bool(quote)
                ),
                csv.ConvertOptions(
                    check_utf8=not text.isascii(),
                    column_types=self.stored,
                    null_values=[""],
                    strings_can_be_null=True,
                ),
            )
        except pa.ArrowInvalid:  # such as 30 February
            raise Irregular from None

    def _ending(self, size: int = _ENDING) -> bytes:
        with self.path.open("rb") as file:
            file.seek(max(0, self.path.stat().st_size - size))
            return file.read(size)


def with_content(rows: pa.Table, names: Sequence[str]) -> pa.Table:
    """The rows that have a value in any of these columns."""
    if not all(rows[name].null_count for name in names):
        return rows
    import pyarrow.compute as pc

    return rows.filter(reduce(pc.or_, (rows[name].is_valid() for name in names)))


def _field_pattern(kind: pa.DataType, separator: str) -> str | None:
    if types.is_string(kind):
        special = rf'\x{ord(separator):02x}"\r\n'
        return rf'"(?:[^"]|"")*"|[^ \t{special}](?:[^{special}]*[^ {special}])?'
    plain = plain_pattern(kind)
    return None if plain is None else f'{plain}|"(?:{plain})?"'


def plain_pattern(kind: pa.DataType) -> str | None:
    """The plainest spelling of a type other than text."""
    if not (is_exact(kind) or kind == pa.float64()):
        return _PATTERNS.get(kind)
    digits, scale = digits_and_scale(kind) if is_exact(kind) else _DOUBLE_DIGITS
    digits -= types.is_integer(kind)  # so that they fit whatever they are
    whole = rf"-?(?:0|[1-9]\d{{0,{digits - 1}}})" if digits else "-?0"
    return whole + (rf"(?:\.\d{{1,{scale}}})?" if scale else "")


def as_text(names: Sequence[str]) -> pa.Schema:
    return pa.schema((name, pa.string()) for name in names)
