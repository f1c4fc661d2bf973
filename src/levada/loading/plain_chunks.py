"""A chunk's rows by a quicker way than its regular expression and Arrow's reader."""

import pyarrow as pa
from pyarrow import types

from levada.formats.grid_cuts import cut_columns
from levada.formats.grid_proofs import Block
from levada.formats.regular_csv import Grid, Irregular


def plain_rows(text: bytes, grid: Grid, schema: pa.Schema) -> pa.Table | None:
    """A column of no type is text, and must have no value."""
    if not text.endswith(b"\n"):
        return None
    try:
        (block := Block(text, grid)).prove()
    except Irregular:
        return None
    kinds = [pa.string() if types.is_null(kind) else kind for kind in schema.types]
    if (columns := cut_columns(block, range(len(kinds)), kinds)) is None:
        return None
    untyped = (c for c, kind in zip(columns, schema.types, strict=True) if types.is_null(kind))
    if any(column.null_count < len(column) for column in untyped):
        return None
    return pa.Table.from_arrays(columns, schema.names)
