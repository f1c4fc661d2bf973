"""Delimited text as rows of cells. Spaces count only inside quotes, and an empty cell is null."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple, TextIO

from levada.errors import DataError, UsageError

LONGEST_RECORD = 64 << 20
UNCLOSED = "a quote opens here and never closes"


class Row(NamedTuple):
    number: int  # as a spreadsheet would show it
    cells: list[str | None]
    fault: str | None = None


@contextmanager
def open_text(path: Path, name: str, encoding: str) -> Iterator[TextIO]:
    try:
        file = path.open(encoding=encoding, newline="")
    except LookupError:
        raise UsageError(f"there is no encoding `{encoding}`") from None
    try:
        with file:
            yield file
    except UnicodeError:
        raise DataError(
            f"{name} is not {encoding.removesuffix('-sig').upper()} text",
            hint="name its encoding, as in `--encoding cp1252` or `--encoding utf-16`",
        ) from None


def read_lines(file: TextIO, name: str) -> Iterator[str]:
    while line := file.readline(LONGEST_RECORD):
        if len(line) == LONGEST_RECORD:
            raise DataError(f"{name} has a line of over {LONGEST_RECORD >> 20} million characters")
        yield line


def split_rows(lines: Iterable[str], separator: str) -> Iterator[Row]:
    """The rows that have any content."""
    sep, pad = re.escape(separator), "" if separator == " " else " *+"
    inside = '(?:[^"]++|"")*+'
    field = re.compile(
        f'(?:{pad}"({inside})"{pad}|([^{sep}]*+))(?:({sep})|\\Z)|([^{sep}]*+)({sep})?'
    )
    unclosed = re.compile(f'(?:(?:{pad}"{inside}"|(?!{pad}"))[^{sep}]*+{sep})*+{pad}"{inside}')
    closes = re.compile(inside + '"')
    source = iter(lines)
    for number, first in enumerate(source, 1):
        text = first.removeprefix("\ufeff")  # files that are joined each bring their mark
        if '"' not in text:
            cells = [cell.strip(" ") or None for cell in text.rstrip("\r\n").split(separator)]
            if any(cells) and not text.isspace():
                yield Row(number, cells)
            continue
        while unclosed.fullmatch(text):
            parts, size = [text], len(text)
            for line in source:
                parts.append(line)
                size += len(line)
                if size > LONGEST_RECORD or closes.match(line):
                    break
            if len(parts) == 1 or not closes.match(parts[-1]):
                yield Row(number, [text.rstrip("\r\n")], UNCLOSED)
                return
            text = "".join(parts)
        row = _quoted_row(number, text, field, separator)
        if any(row.cells):
            yield row


def _quoted_row(number: int, text: str, field: re.Pattern[str], separator: str) -> Row:
    cells: list[str | None] = []
    fault = None
    text = text.rstrip("\r\n")
    for match in field.finditer(text):
        quoted, plain = match[1], (match[2] or match[4] or "").strip(" ")
        cells.append((plain if quoted is None else quoted.replace('""', '"')) or None)
        # Tab-separated files often use no quoting, so there a quote may be the text's own.
        if plain.startswith('"') and (separator != "\t" or "\n" in text):
            fault = f'field {len(cells)} goes on after its closing quote; write a quote as ""'
        if not (match[3] or match[5]):
            break
    return Row(number, cells, fault)
