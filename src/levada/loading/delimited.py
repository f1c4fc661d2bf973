"""CSV and TSV files, each by the fastest way that is sure to give the careful reader's result."""

import re
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
from pyarrow import types

from levada.loading.inputs import Input
from levada.loading.layout import HEAD_ROWS, Header, find_header, find_separator
from levada.loading.records import open_text, read_lines, split_rows
from levada.loading.regular import Regular, as_text, plain_pattern
from levada.loading.regular_staging import stage_first, stage_numbered
from levada.loading.request import Context, Reader
from levada.loading.sheets import tidy, write_rows
from levada.tables.batches import Staged, group
from levada.tables.columns import find
from levada.tables.duck import literal, one_row, quoted, scan
from levada.tables.readings import DATE_LIKE_NAME, Conventions, Reading
from levada.tables.retyping import Retyper

LARGE = 1 << 20  # bytes; below this, the careful reader is as quick
_SAMPLE_LINES = 1000
_LIKE_A_VALUE = re.compile(r"(?i)([-\d].*|true|false)?")


class Delimited(NamedTuple):
    input: Input
    separator: str
    header: Header

    def regular(self, schema: pa.Schema) -> Regular:
        return Regular(self.input.path, self.separator, schema, self.header.row == 1).tried()


def inspect(file: Input, context: Context) -> Delimited:
    reader = context.reader
    with open_text(file.path, file.name, reader.encoding) as text:
        lines = list(islice(read_lines(text, file.name), _SAMPLE_LINES + (reader.header_row or 0)))
    usual = "\t" if file.format == "tsv" else ","
    separator = reader.separator or find_separator(lines[: 2 * HEAD_ROWS], usual, file.name)
    rows = list(split_rows(lines, separator))
    if stated := bool(lines) and lines[0].rstrip("\r\n") == f"sep={separator}":
        del rows[0]
    head = rows if reader.header_row else rows[:HEAD_ROWS]
    header = find_header(head, file.name, context)
    return Delimited(file, separator, header._replace(row=header.row or int(stated)))


def stage_text(file: Delimited, context: Context) -> Staged:
    source, path = file.input, None
    if _may_be_regular([file], context):
        path = stage_numbered(file.regular(as_text(file.header.names)), context)
    if path is None:
        with open_text(source.path, source.name, context.reader.encoding) as text:
            rows = split_rows(read_lines(text, source.name), file.separator)
            path = write_rows(rows, file.header, source.name, context)
    return tidy(path, file.header, source.name, context, file.separator)


def as_regular(files: Sequence[Delimited], context: Context) -> list[Regular] | None:
    """The files with the types of their first rows, which have yet to prove right for the rest."""
    alike = len({(file.separator, file.header.row, *file.header.cells) for file in files}) == 1
    plain = context.reader.conventions == Conventions() and all(files[0].header.cells)
    if not (alike and plain and _may_be_regular(files, context)):
        return None
    schema = _sample_types(files[0], context)
    if schema is None or _passes_for_a_row(files[0].header, schema):
        return None
    regular = [file.regular(schema) for file in files]
    return None if any(file.may_end_in_a_total() for file in regular) else regular


def _passes_for_a_row(header: Header, schema: pa.Schema) -> bool:
    """Whether these types might take the header, were it repeated."""
    cells = zip(header.written, schema.types, strict=True)
    return all(types.is_string(kind) or _LIKE_A_VALUE.fullmatch(cell or "") for cell, kind in cells)


def _may_be_regular(files: Sequence[Delimited], context: Context) -> bool:
    return (
        sum(file.input.path.stat().st_size for file in files) >= LARGE
        and context.reader.encoding == Reader().encoding
        and all(file.header.row <= 1 and file.separator in ",;|\t" for file in files)
    )


def _sample_types(file: Delimited, context: Context) -> pa.Schema | None:
    names = file.header.names
    as_it_is = file.regular(as_text(names))
    if (path := stage_first(as_it_is, _SAMPLE_LINES, context)) is None:
        return None
    held = {n: f.type for n in names if (f := find(context.table, n)) and f.type != pa.null()}
    new = [name for name in names if name not in held]
    whole = _whole_numbers(path, new, context)
    # Between semicolons 1.234 may be a whole number, unless the sample shows what the point is for.
    unsure = [name for name in held if file.separator == ";" and _has_places(held[name])]
    judged = [name for name in (*new, *unsure) if name not in whole]
    sample = Staged(path, file.input.name, {(name,): "anything" for name in judged}, file.separator)
    retyper = Retyper(context.connection, pa.schema([]), context.limits, Conventions())
    readings = retyper.read(group([sample]))[0] | {(name,): Reading(pa.int64()) for name in whole}
    if retyper.notes or not all(_has_places(readings[name,].type) for name in unsure):
        return None
    return pa.schema((name, held[name] if name in held else readings[name,].type) for name in names)


def _has_places(kind: pa.DataType) -> bool:
    return bool(types.is_floating(kind) or (types.is_decimal(kind) and kind.scale))


def _whole_numbers(sample: Path, names: Sequence[str], context: Context) -> set[str]:
    """One query for the commonest columns of a wide file, where judging takes three for each."""
    plain = [name for name in names if not re.search(DATE_LIKE_NAME, name)]
    pattern = literal(plain_pattern(pa.int64()))
    tests = ", ".join(f"bool_and(regexp_full_match({quoted(name)}, {pattern}))" for name in plain)
    found = one_row(context.connection, f"SELECT {tests} FROM {scan([sample])}") if plain else ()
    return {name for name, holds in zip(plain, found, strict=True) if holds}
