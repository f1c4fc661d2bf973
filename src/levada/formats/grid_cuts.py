"""A proved block of a grid as columns, cut at its separators with no parser."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from levada.formats.arrays import bytes_of, kernels, taken, validity
from levada.formats.grid_proofs import Block
from levada.formats.plain_values import Places, plain_values, read_together
from levada.formats.proofs import byte_count

_LINE_FEED, _RETURN = b"\n\r"


def cut_columns(
    block: Block, places: Sequence[int], types: Sequence[pa.DataType]
) -> list[pa.Array] | None:
    """Of a block with no escapes. None unless each line is a row, and each value plain."""
    grid, data, width = block.grid, block.data, len(block.grid.columns)
    if width < 2 or (grid.null_text and grid.null_text.encode() in block.text):
        return None
    if (ends := block.cell_ends()) is None:
        return None
    rows, more = divmod(len(ends), width)
    if more or rows != block.count_lines() or (data[ends[width - 1 :: width]] != _LINE_FEED).any():
        return None
    cells = _Cells(block, ends.reshape(rows, width))
    found: dict[tuple[int, pa.DataType], pa.Array] = {}
    for type, group in read_together(zip(places, types, strict=True), rows):
        if (values := cells.read(group, type)) is None:
            return None
        found |= {(place, type): values.slice(at * rows, rows) for at, place in enumerate(group)}
    return [found[each] for each in zip(places, types, strict=True)]


class _Cells:
    def __init__(self, block: Block, ends: Places) -> None:
        self._block, self._ends = block, ends.T
        self._has_returns = b"\r" in block.text

    def read(self, places: list[int], type: pa.DataType) -> pa.Array | None:
        """The columns, one after another."""
        starts, ends = self._bounds(places)
        if pa.types.is_string(type):
            return self._texts(starts, ends)
        return plain_values(self._block.data, starts.ravel(), ends.ravel(), type)

    def _bounds(self, places: list[int]) -> tuple[Places, Places]:
        block = self._block
        ends, starts = self._ends[places], self._ends[np.subtract(places, 1)]
        if places[0] == 0:  # it starts where the row before ended
            starts[0] = np.append(-1, starts[0, :-1])
        starts += 1
        if self._has_returns and places[-1] == len(self._ends) - 1:
            ends[-1] -= block.data.take(ends[-1] - 1) == _RETURN
        if block.has_quotes:
            is_quoted = block.data.take(starts) == ord(block.grid.quote)
            starts += is_quoted
            ends -= is_quoted
        return starts, ends

    def _texts(self, starts: Places, ends: Places) -> pa.Array:
        """Out of an array that has each cell, and then all that lies before the next."""
        block, (columns, rows) = self._block, starts.shape
        bounds = np.empty((rows, columns, 2), np.int32)
        bounds[:, :, 0], bounds[:, :, 1] = starts.T, ends.T
        buffers = [None, pa.py_buffer(bounds), pa.py_buffer(block.text)]
        pieces = pa.Array.from_buffers(pa.string(), bounds.size - 1, buffers)
        wanted = np.arange(0, bounds.size, 2, dtype=np.int32).reshape(rows, columns).T.ravel()
        buffers = [validity((starts < ends).ravel()), pa.py_buffer(wanted)]
        texts = taken(pieces, pa.Array.from_buffers(pa.int32(), len(wanted), buffers))
        if not (block.has_doubled_quotes and byte_count(bytes_of(texts), ord(block.grid.quote))):
            return texts
        single = kernels().ReplaceSubstringOptions(block.grid.quote * 2, block.grid.quote)
        return kernels().call_function("replace_substring", [texts], single)
