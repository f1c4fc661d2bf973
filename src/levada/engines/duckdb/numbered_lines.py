"""Large unquoted text, whose numbers are parsed by the threads that cut it into fields."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from levada.engines.duckdb.guesses import Misread
from levada.engines.duckdb.numbers import Numbers, TypedFormat
from levada.formats.arrays import array_of
from levada.formats.blocks import BlockFormat, Piece
from levada.formats.lines import (
    Lines,
    batch_of,
    first_lines,
    is_compressed,
    read_blocks,
    with_line_feeds,
)
from levada.plan.expressions import Column, Literal
from levada.plan.format import Part
from levada.plan.relations import Relation, Scan, Values
from levada.plan.types import FLOAT64, INT32, INT64, DataType

if TYPE_CHECKING:
    import pyarrow as pa

    from levada.formats.line_fields import CutLines

ENDED_LINE = "ended_line"  # a part: the whole line, with its LF
_SAMPLE_BYTES = 2**15
_SAMPLE_LINES = 50
_SAMPLE_FILES = 32
_LEAST_BLOCK = 2**20  # small files are parsed together
_MOSTLY = 0.9
_REST = "rest of "
# Narrowest first, and each with a digit to spare, since a column's numbers tend to grow.
_SPELLINGS = {
    INT32: re.compile(rb"0|-?[1-9][0-9]{0,7}"),
    INT64: re.compile(rb"0|-?[1-9][0-9]{0,17}"),
    FLOAT64: re.compile(rb"-?[0-9]{1,100}(\.[0-9]{1,100})?"),
}
Row = list[bytes]


class TimePart(str):
    """A field as a local time, by `formats.masked_times`."""

    place: int
    masks: Sequence[str]

    @classmethod
    def of(cls, place: int, masks: Sequence[str]) -> "TimePart":
        part = cls(f"{place} as {' or '.join(masks)}")
        part.place, part.masks = place, masks
        return part

    def times(self, texts: "pa.Array") -> "pa.Array":
        from levada.formats.masked_times import local_times

        return local_times(texts, self.masks)


class NumberedLines(TypedFormat, BlockFormat):
    """Gives fields by place, as the types of their columns."""

    lines: Lines
    width: int | None = None  # a guess that every line has so many fields
    has_header: bool = False  # a first line that is no row
    wanted: frozenset[Part] = frozenset()  # the fields that may be given as numbers
    skipped_rows: int = 0  # the files' first rows, if they are left out
    paired: frozenset[Part] = frozenset()  # the numbers that have rests

    def numbers(self, scan: Scan) -> Numbers:
        """A guess for each field. A value further on that proves it wrong fails the read."""
        some_first = self._first_rows(scan.paths[:: 1 + len(scan.paths) // _SAMPLE_FILES])
        later = self._later_rows(scan)
        types: dict[Part, DataType] = {}
        headed, mixed = set(), set()
        for place in self.wanted:
            fields = [field for row in later if (field := _field(row, place))]
            fits = {
                type: sum(map(bool, map(s.fullmatch, fields))) for type, s in _SPELLINGS.items()
            }
            best = max(fits, key=fits.__getitem__)
            if fields and fits[best] >= _MOSTLY * len(fields):
                types[place] = best
                if fits[best] < len(fields):
                    mixed.add(place)
                if not all(
                    _SPELLINGS[best].fullmatch(_field(r, place) or b"0") for r in some_first
                ):
                    headed.add(place)
        first = self._first_rows(scan.paths) if headed else []
        rows = (tuple(Literal(_field(row, p), c.type) for c, p in scan.items) for row in first)
        return Numbers(types, headed, mixed, Values(scan.columns, tuple(rows)))

    def has_times(self, scan: Scan, part: TimePart) -> bool:
        """Whether a sample of the field has nothing else."""
        fields = [field for row in self._later_rows(scan) if (field := _field(row, part.place))]
        return bool(fields) and not part.times(array_of(*fields)).null_count

    def typed(
        self, scan: Scan, numbers: dict[Part, Column], rests: dict[Part, Column], skips: bool
    ) -> Relation:
        items = [(numbers.get(part, column), part) for column, part in scan.items]
        items += ((column, f"{_REST}{part}") for part, column in rests.items())
        format = replace(
            self,
            skipped_rows=len(self._first_rows(scan.paths)) if skips else 0,
            paired=frozenset(rests),
            guessed=tuple((column, part) for part, column in numbers.items()),
        )
        return replace(scan, format=format, items=tuple(items))

    def pieces(self, path: str, parts: Sequence[Part], schema: "pa.Schema") -> Iterator[Piece]:
        return (partial(self._batch, block, parts, schema) for block in self._blocks(path))

    def all_pieces(
        self, paths: Sequence[str], parts: Sequence[Part], schema: "pa.Schema"
    ) -> Iterator[Piece]:
        def batch(blocks: list[bytes]) -> "pa.RecordBatch":
            return self._batch(b"".join(blocks), parts, schema)

        gathered, size = [], 0
        for block in chain.from_iterable(map(self._blocks, paths)):
            gathered.append(block)
            if (size := size + len(block)) >= _LEAST_BLOCK:
                yield partial(batch, gathered)
                gathered, size = [], 0
        if gathered:
            yield partial(batch, gathered)

    def _blocks(self, path: str) -> Iterator[bytes]:
        skipped = self.has_header + bool(self.skipped_rows)
        for block in read_blocks(path, as_written=True):
            while skipped and block:
                block, skipped = with_line_feeds(block).partition(b"\n")[2], skipped - 1
            if block:
                yield block

    def cut(self, block: bytes) -> "CutLines":
        from levada.formats.line_fields import CutLines

        lines = CutLines(with_line_feeds(block), self.lines.delimiter)
        if self.width not in (None, lines.width):
            raise Misread
        return lines

    def _batch(self, block: bytes, parts: Sequence[Part], schema: "pa.Schema") -> "pa.RecordBatch":
        import pyarrow as pa

        lines, types = self.cut(block), dict(zip(parts, schema.types, strict=True))
        places = [part for part in parts if isinstance(part, int)]
        plain = lines.numbers({p: types[p] for p in places if pa.types.is_primitive(types[p])})
        others = [place for place in places if place not in plain]
        times = [part for part in parts if isinstance(part, TimePart)]
        read = [*others, *(part.place for part in times)]
        columns: dict[Part, pa.Array] = dict(zip(read, lines.columns(read), strict=True))
        columns |= {part: part.times(columns[part.place]) for part in times}
        columns |= self._numbers({place: columns[place] for place in others}, types)
        for place, numbers in plain.items():
            columns[place] = numbers
            if (rest := f"{_REST}{place}") in types:
                columns[rest] = pa.nulls(len(numbers), types[rest])
        if ENDED_LINE in types:
            columns[ENDED_LINE] = lines.ended_lines()
        return batch_of(block, [columns[part] for part in parts], schema)

    def _numbers(
        self, texts: Mapping[int, "pa.Array"], types: Mapping[Part, "pa.DataType"]
    ) -> dict[Part, "pa.Array"]:
        import pyarrow as pa

        from levada.formats.numerals import numbers_and_rests, numbers_in

        found: dict[Part, pa.Array] = {}
        # Numbers of one type are parsed together, as a wide file has few rows in a block.
        alike: dict[pa.DataType, list[int]] = defaultdict(list)
        for place, column in texts.items():
            if place in self.paired:
                found[place], found[f"{_REST}{place}"] = numbers_and_rests(column, types[place])
            elif pa.types.is_primitive(types[place]):
                alike[types[place]].append(place)
        for type, group in alike.items():
            columns = [texts[place] for place in group]
            numbers = numbers_in(pa.concat_arrays(columns) if group[1:] else columns[0], type)
            if numbers is None:
                raise Misread
            rows = len(columns[0])
            found |= {place: numbers.slice(at * rows, rows) for at, place in enumerate(group)}
        return found

    def _first_rows(self, paths: Sequence[str]) -> list[Row]:
        firsts = (first_lines(path, 1 + self.has_header)[self.has_header :] for path in paths)
        return [self._row(line) for lines in firsts for line in lines]

    def _later_rows(self, scan: Scan) -> list[Row]:
        """From the start of the input, and from its end."""
        lines: list[bytes] = []
        for path in scan.paths:
            if lines := first_lines(path, _SAMPLE_LINES)[1:]:
                break
        if not is_compressed(last := scan.paths[-1]):
            with Path(last).open("rb") as file:
                file.seek(max(0, file.seek(0, os.SEEK_END) - _SAMPLE_BYTES))
                lines += file.read().splitlines()[1:][-_SAMPLE_LINES:]
        return list(map(self._row, lines))

    def _row(self, line: bytes) -> Row:
        return line.split(self.lines.delimiter)


def _field(row: Row, place: Part) -> bytes | None:
    return (row[place] or None) if isinstance(place, int) and place < len(row) else None
