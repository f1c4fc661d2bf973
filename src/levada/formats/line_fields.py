"""A block of lines as Arrow columns: whole, or cut at a delimiter that nothing can quote.

NumPy finds the delimiters and Arrow copies out the fields that are wanted. That is quicker than
Arrow's CSV reader, which copies them all, and it takes lines of any widths.
"""

from collections.abc import Mapping, Sequence

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from levada.formats.arrays import bytes_of, taken, validity
from levada.formats.plain_values import plain_values, read_together
from levada.plan.format import Part, Special

_LINE_FEED = ord("\n")
_FURTHEST = 2**29  # no line has so many fields
Places = NDArray[np.int32]


def line_fields(block: bytes, delimiter: bytes, parts: Sequence[Part]) -> list[pa.Array]:
    """The parts of lines that each end with LF, as bytes. An empty field is null."""
    columns: dict[Part, pa.Array] = {}
    if Special.LINE in parts:
        columns[Special.LINE] = CutLines(block, b"\n").pieces()
    if any(part is not Special.LINE for part in parts):
        lines, places = CutLines(block, delimiter), [p for p in parts if isinstance(p, int)]
        columns |= zip(places, lines.columns(places), strict=True)
        if Special.FIELDS in parts:
            columns[Special.FIELDS] = lines.lists()
    return [columns[part] for part in parts]


class CutLines:
    """One or more lines, each ended by LF."""

    width: int | None  # how many fields each has, if all have as many

    def __init__(self, block: bytes, delimiter: bytes) -> None:
        self._block, data = pa.py_buffer(block), np.frombuffer(block, np.uint8)
        is_start = np.empty(len(data) + 1, np.bool_)
        is_start[0] = True
        self._rows = int(np.count_nonzero(np.equal(data, _LINE_FEED, out=is_start[1:])))
        if ord(delimiter) != _LINE_FEED:
            is_start[1:] |= data == ord(delimiter)
        # Where each field starts, and which field is each line's first. Both have one at the end.
        self._starts = starts = np.flatnonzero(is_start)
        width, more = divmod(len(starts) - 1, self._rows)
        if not more and (data.take(starts[width::width] - 1) == _LINE_FEED).all():
            self.width, self._firsts = width, np.arange(0, len(starts), width, dtype=np.int32)
        else:
            lasts = np.flatnonzero(data.take(starts[1:] - 1) == _LINE_FEED)
            self.width, self._firsts = None, np.append(0, lasts + 1).astype(np.int32)

    def columns(self, places: Sequence[int]) -> list[pa.Array]:
        """All are copied in one go, as a wide file has few rows in a block."""
        if not (distinct := list(dict.fromkeys(places))):
            return []
        across = np.array([min(place, _FURTHEST) for place in distinct], np.int32)
        fields, present = across[:, None] + self._firsts[:-1], None
        if max(distinct) >= (self.width or 1):
            present = fields < self._firsts[1:]
        texts, rows = _empty_as_null(self._fields(fields.ravel(), present)), self._rows
        columns = {place: texts.slice(at * rows, rows) for at, place in enumerate(distinct)}
        return [columns[place] for place in places]

    def numbers(self, types: Mapping[int, pa.DataType]) -> dict[int, pa.Array]:
        """Those of the columns that are `plain_values`, if the lines have one width."""
        if not self.width or max(types, default=0) >= self.width:
            return {}
        found: dict[int, pa.Array] = {}
        data, rows = np.frombuffer(self._block, np.uint8), self._rows
        starts, nexts = (each.reshape(rows, -1).T for each in (self._starts[:-1], self._starts[1:]))
        for type, group in read_together(types.items(), rows):
            numbers = plain_values(data, starts[group].ravel(), nexts[group].ravel() - 1, type)
            if numbers is not None:
                found |= {place: numbers.slice(at * rows, rows) for at, place in enumerate(group)}
        return found

    def pieces(self) -> pa.Array:
        """Every field of every line, with no nulls."""
        return self._fields(np.arange(len(self._starts) - 1, dtype=np.int32))

    def lists(self) -> pa.Array:
        return pa.ListArray.from_arrays(_int32s(self._firsts), _empty_as_null(self.pieces()))

    def ended_lines(self) -> pa.Array:
        return self._between(self._starts.take(self._firsts).astype(np.int32))

    def stretches(self, edges: Sequence[int], chosen: Sequence[int]) -> pa.Buffer:
        """Of lines of one width that are parted before the places `edges`, from 0: the `chosen`
        parts of each, with their last delimiters or LFs.
        """
        bounds = np.full(self._rows * len(edges) + 1, len(self._block), np.int32)
        for at, place in enumerate(edges):
            bounds[at : -1 : len(edges)] = self._starts[place : -1 : self.width]
        firsts = np.arange(0, len(bounds) - 1, len(edges), dtype=np.int32)
        wanted = np.array(chosen, np.int32)[:, None] + firsts
        return bytes_of(taken(self._between(bounds), _int32s(wanted)))

    def _fields(self, fields: Places, present: NDArray[np.bool_] | None = None) -> pa.Array:
        """Out of an array that has each field, and then the byte that ends it."""
        bounds = np.empty(2 * len(self._starts) - 1, np.int32)
        bounds[::2] = self._starts
        np.subtract(bounds[2::2], 1, out=bounds[1::2])
        return taken(self._between(bounds), _int32s(2 * fields, present))

    def _between(self, bounds: Places) -> pa.Array:
        buffers = [None, pa.py_buffer(bounds), self._block]
        return pa.Array.from_buffers(pa.binary(), len(bounds) - 1, buffers)


def _empty_as_null(texts: pa.Array) -> pa.Array:
    _, offsets, data = texts.buffers()
    bounds = np.frombuffer(offsets, np.int32, len(texts) + 1)
    present = validity(bounds[:-1] < bounds[1:])
    return pa.Array.from_buffers(pa.binary(), len(texts), [present, offsets, data])


def _int32s(numbers: Places, present: NDArray[np.bool_] | None = None) -> pa.Array:
    return pa.Array.from_buffers(
        pa.int32(), numbers.size, [validity(present), pa.py_buffer(numbers)]
    )
