"""Where the table is in a sheet of cells: its separator, and its header below any titles."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

from levada.errors import DataError
from levada.loading.records import Row, split_rows
from levada.loading.request import Context
from levada.tables.batches import refuse_repeated_names
from levada.tables.planning import MOST_COLUMNS
from levada.tables.rejects import excerpt

HEAD_ROWS = 200
_MOST_TITLE_ROWS = 40
_SEPARATORS = ",;\t|"
_NUMBER = re.compile(r"[-+]?[\d.,]*\d([eE][-+]?\d+)?")
_DATE = re.compile(r"\d{1,4}[-/.]\d\d?[-/.]\d{1,4}([T ].*)?")
_YEAR = re.compile(r"(19|20)\d\d")
_UNIT = re.compile(r"[$€£¥%]|°[CF]?|[kmc]?[gm]|m?[ls]|[kM]Wh?|USD|EUR|GBP|\(\D+\)|\[\D+\]")
_HEADER_HINT = "name the header with `--header-row N`, or give the names with `--columns a,b,c`"


class NoHeaderError(DataError):
    """The first row is data."""


class Header(NamedTuple):
    row: int  # the data starts after it
    cells: list[str | None]
    written: list[str | None]  # as the file has them, and so as it would repeat them

    @property
    def names(self) -> list[str]:
        return [cell or f"column{index}" for index, cell in enumerate(self.cells, 1)]


def column_name(text: str) -> str:
    """A name without the differences that cannot be seen, which would split a column in two."""
    return " ".join(unicodedata.normalize("NFC", text).replace("\ufeff", "").split())


def find_separator(lines: Sequence[str], usual: str, name: str) -> str:
    """The separator that cuts the most rows into the same number of fields."""
    if lines and (stated := re.fullmatch(r"sep=(.)\s*", lines[0])):
        return stated[1]

    def evenness(separator: str) -> tuple[float, bool, int]:
        rows = list(islice(split_rows(lines, separator), HEAD_ROWS))
        widths = Counter(len(row.cells) for row in rows if len(row.cells) > 1 and not row.fault)
        width, count = max(widths.items(), key=lambda pair: pair[::-1], default=(1, 0))
        named = any(len(row.cells) == width and _is_labels(row) for row in rows[:_MOST_TITLE_ROWS])
        heads = bool(rows) and len(rows[0].cells) > 1
        return (
            (count + (named + heads) * len(rows) / 2 if count + heads > 1 else 0),
            separator == usual,
            width,
        )

    ranked = sorted(((*evenness(separator), separator) for separator in _SEPARATORS), reverse=True)
    (score, _, width, best), (next_score, _, next_width, rival) = ranked[:2]
    if score == next_score > 0 and width <= next_width and best != "\t":
        raise DataError(
            f"{name}: the separator is ambiguous, as both {best!r} and {rival!r} are in every row",
            hint="name it with `--separator`",
        )
    return best


def find_header(
    rows: Sequence[Row], name: str, context: Context, *, skips_units: bool = True
) -> Header:
    """The header among a file's first rows. What is skipped above it is told to the user."""
    reader = context.reader
    if reader.columns:
        names: list[str | None] = list(reader.columns)
        own = (
            r.cells for r in rows if r.number == reader.header_row and len(r.cells) == len(names)
        )
        header = Header(reader.header_row or 0, names, next(own, names))
    elif not rows:
        raise DataError(f"{name} is empty")
    else:
        row = _header_row(rows, name, context)
        if row.fault:
            raise DataError(f"{name}, row {row.number}: {row.fault}")
        names = [column_name(cell or "") or None for cell in row.cells]
        header = Header(row.number, names, row.cells)
        if row is not rows[0] and not reader.header_row:
            title = excerpt(" ".join(filter(None, rows[0].cells)))
            context.notes.append(
                f"{name}: the header is row {row.number}; skipped the title above it, {title}"
            )
        below = [after for after in rows if after.number > row.number][:2]
        apart = below and below[0].number > row.number + 1 and _is_labels(below[0])
        if apart and not reader.header_row:
            context.notes.append(
                f"{name}: took row {row.number} as the header; if it is a title, use `--header-row`"
            )
        if skips_units and len(below) == 2 and _is_units(*below):
            context.notes.append(f"{name}: skipped row {below[0].number}, a row of units")
            header = header._replace(row=below[0].number)
    if any("\0" in column for column in header.names):
        raise DataError(f"{name} is not text in this encoding", hint="try `--encoding utf-16`")
    if len(header.cells) > MOST_COLUMNS:
        raise DataError(
            f"{name} has {len(header.cells)} columns; a table has {MOST_COLUMNS} at most"
        )
    refuse_repeated_names(header.names, name)
    return header


def _header_row(rows: Sequence[Row], name: str, context: Context) -> Row:
    if wanted := context.reader.header_row:
        row = next((row for row in rows if row.number == wanted), None)
        if row is None:
            raise DataError(f"{name}: row {wanted} is empty, so it cannot be the header")
        return row
    known = {column.lower() for column in context.table.names}
    matches = [
        sum(column_name(cell).lower() in known for cell in row.cells if cell)
        for row in rows[:_MOST_TITLE_ROWS]
    ]
    best = matches.index(max(matches))
    several = matches[best] > 1 or (best == 0 and all(len(row.cells) == 1 for row in rows))
    if several and 2 * matches[best] > _filled(rows[best]):
        return rows[best]
    index = _below_titles(rows, name)
    if _is_data(rows[index], rows[index + 1 : index + 2]):
        raise NoHeaderError(
            f"{name}, row {rows[index].number}: this looks like data, so the file has no header",
            hint=_HEADER_HINT,
        )
    return rows[index]


def _below_titles(rows: Sequence[Row], name: str) -> int:
    width = Counter(len(row.cells) for row in reversed(rows[len(rows) // 2 :])).most_common()[0][0]
    found, in_table = 0, False
    for index in range(1, min(len(rows) - 1, _MOST_TITLE_ROWS)):
        row, header = rows[index], rows[found]
        nearly_full = len(header.cells) == width and _filled(header) >= max(2, width - 1)
        if not _is_labels(row) or len(row.cells) != width:
            in_table |= nearly_full and _is_labels(header)
            continue
        gap, values_follow = row.number > rows[index - 1].number + 1, _has_value(rows[index + 1])
        more = _filled(row) - max(map(_filled, rows[:index]))
        if in_table:
            unsure = gap and values_follow and more >= 0 and row.cells != header.cells
        elif nearly_full and not gap:  # a header short of a name, or the names of groups
            unsure = more > 0 and values_follow and header.cells[0] is not None
        else:
            unsure = False
            titled = _filled(header) == 1 and any(" " in (r.cells[0] or "") for r in rows[:index])
            neighbours = _is_identifiers(header) or _is_identifiers(rows[index + 1])
            named = not _is_labels(header) or (_is_identifiers(row) and not neighbours)
            wider = more > 0 and (gap or titled or values_follow)
            apart = more == 0 and gap and index == found + 1 and (values_follow or named)
            found = index if wider or apart else found
        if unsure:
            raise DataError(
                f"{name}: both row {header.number} and row {row.number} look like a header",
                hint=_HEADER_HINT,
            )
    return found


def _is_identifiers(row: Row) -> bool:
    return all(cell and re.fullmatch("[a-z][a-z0-9_]*", cell) for cell in row.cells)


def _filled(row: Row) -> int:
    return sum(map(bool, row.cells))


def _is_value(cell: str | None) -> bool:
    return bool(cell and (_NUMBER.fullmatch(cell) or _DATE.fullmatch(cell)))


def _has_value(row: Row) -> bool:
    return any(map(_is_value, row.cells))


def _is_labels(row: Row) -> bool:
    """Whether the row could be names. Years are, after the first column: `town,2023,2024`."""
    values = [cell for cell in row.cells if cell and _is_value(cell)]
    years = len(values) > 1 and all(map(_YEAR.fullmatch, values)) and not _is_value(row.cells[0])
    return not values or years


def _is_units(row: Row, below: Row) -> bool:
    pairs = zip(row.cells, below.cells, strict=False)
    return all(_UNIT.fullmatch(cell) and _is_value(under) for cell, under in pairs if cell)


def _is_data(row: Row, following: Sequence[Row]) -> bool:
    """Whether the row has numbers above numbers, or dates above dates."""
    if _is_labels(row):
        return False
    below = following[0].cells if following else row.cells
    return any(
        pattern.fullmatch(cell) and pattern.fullmatch(under)
        for cell, under in zip(row.cells, below, strict=False)
        if cell and under and not (_YEAR.fullmatch(cell) and not _YEAR.fullmatch(under))
        for pattern in (_DATE, _NUMBER)
        if pattern is _DATE or not _DATE.fullmatch(cell)
    )
