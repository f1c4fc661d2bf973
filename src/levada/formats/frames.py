"""Frames in memory (Arrow, pandas, Polars) as the input of a flow."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, ClassVar

import pyarrow as pa
import pyarrow.compute as pc

from levada.errors import DataError, Span, UnknownNameError, UnsupportedError, placed
from levada.frame_batches import frame_batches, refuse_changed
from levada.plan.arrow import plan_type
from levada.plan.expressions import Column
from levada.plan.format import Format, Part, Special
from levada.plan.job import View
from levada.plan.relations import Scan
from levada.plan.types import TEXT

_BATCH_ROWS = 2**16


def frame_table(frame: Any) -> pa.Table:
    """A frame of any library, a dict of columns or a list of dicts, in Arrow."""
    try:
        if isinstance(frame, list):
            refuse_changed("", frame)
            return pa.Table.from_struct_array(pa.array(frame))
        if not isinstance(frame, dict):
            return frame_batches(frame).read_all()
        for name, values in frame.items():
            if isinstance(values, list | tuple) or getattr(values, "dtype", None) == "O":
                refuse_changed(name, values)
        return pa.table(frame)
    except (pa.ArrowException, ValueError, TypeError, OverflowError) as error:
        raise DataError(f"cannot take the frame: {'; '.join(map(str, error.args))}") from None


def frame_view(name: str, table: pa.Table, span: Span | None) -> View:
    """A frame's columns, with their own names and types."""
    with placed(span):
        items = tuple(
            (Column.new(field.name, TEXT if field.type == pa.null() else plan_type(field.type)), at)
            for at, field in enumerate(table.schema)
        )
    scan = Scan((name,), InMemory(table), items, span=span)
    return View(scan, scan.columns, tuple(table.column_names))


class InMemory(Format):
    """Gives whatever parts a file would: columns by place or by name, and text if text is wanted.

    The rows travel with the plan, so Spark's executors need no shared disk.
    """

    reads_files: ClassVar[bool] = False
    table: pa.Table
    delimiter: bytes = b"\t"
    never: tuple[Part, ...] = ()  # the `marks` of the format that it stands in for

    @cached_property
    def _identity(self) -> tuple[object, ...]:
        return id(self.table), self.delimiter, self.never

    def read(self, path: str, parts: Sequence[Part], schema: pa.Schema) -> Iterator[pa.RecordBatch]:
        for batch in self.table.to_batches(_BATCH_ROWS):
            try:
                columns = [
                    _converted(self._part(batch, part), field.type)
                    for part, field in zip(parts, schema, strict=True)
                ]
            except pa.ArrowException as error:
                raise DataError(f"the frame `{path}` does not fit the flow: {error}") from None
            yield pa.record_batch(columns, schema=schema)

    def _part(self, batch: pa.RecordBatch, part: Part) -> pa.Array:
        if part in self.never:
            return pa.repeat(False, len(batch))
        if isinstance(part, int):
            return batch.column(part) if part < batch.num_columns else pa.nulls(len(batch))
        if isinstance(part, str):
            if part not in batch.schema.names:
                hint = f"its columns are {', '.join(batch.schema.names)}"
                raise UnknownNameError(f"the frame has no column `{part}`", hint=hint)
            return batch.column(part)
        texts = [_converted(column, pa.binary()) for column in batch.columns]
        if part is Special.LINE:
            return pc.binary_join_element_wise(*texts, self.delimiter, null_handling="replace")
        rows, width = len(batch), len(texts)
        places = pa.arange(0, rows * width)
        row = pc.divide(places, width)
        column = pc.subtract(places, pc.multiply(row, width))
        values = pa.concat_arrays(texts).take(pc.add(pc.multiply(column, rows), row))
        return pa.FixedSizeListArray.from_arrays(values, width)


def _converted(values: pa.Array, type: pa.DataType) -> pa.Array:
    given = values.type
    if pa.types.is_dictionary(given):
        return _converted(values.dictionary_decode(), type)
    if type not in (pa.string(), pa.binary()) or "binary" in str(given).partition("<")[0]:
        return values.cast(type)
    if pa.types.is_nested(given):
        raise UnsupportedError(f"this source is text, so a frame's {given} cannot stand in it")
    if pa.types.is_timestamp(given):
        values = pc.strftime(values.cast(pa.timestamp(given.unit, "UTC")), "%Y-%m-%dT%H:%M:%SZ")
    values = values.cast(pa.string())
    if pa.types.is_floating(given):
        values = pc.replace_substring(pc.replace_substring(values, "inf", "Infinity"), "nan", "NaN")
    return values.cast(type)
