"""A frame of any library as Arrow batches, for flows and for tables."""

import datetime as dt
from collections import defaultdict
from collections.abc import Iterator, Sequence
from decimal import Decimal
from itertools import chain
from math import isnan
from numbers import Number
from types import NoneType
from typing import Any

import pyarrow as pa

from levada.errors import DataError, UsageError

_KINDS: dict[Any, str] = {
    bool: "booleans",
    Number: "numbers",
    str: "text",
    bytes | bytearray | memoryview: "bytes",
    dt.datetime: "timestamps",
    dt.date: "dates",
    dt.time: "times",
    dt.timedelta: "durations",
    dict: "dicts",
    list | tuple | set: "lists",
}
_NUMPY_KINDS = {"bool": "booleans", "bool_": "booleans", "ndarray": "lists"}
_HINT = "give the column one type first"


def frame_batches(frame: Any) -> pa.RecordBatchReader:
    libraries = {base.__module__.partition(".")[0] for base in type(frame).__mro__}
    if "pandas" in libraries and hasattr(type(frame), "columns"):
        named = any(name is not None for name in frame.index.names)
        for name, values in _python_columns(frame, named):
            refuse_changed(name, values)
        own, frame = len(frame.columns), pa.Table.from_pandas(frame, preserve_index=named)
        frame = frame.select([*range(own, frame.num_columns), *range(own)])  # as pandas shows them
    elif "polars" in libraries and hasattr(frame, "lazy"):
        frame = frame.collect() if hasattr(frame, "collect") else frame
        for name, kind in frame.schema.items():
            if kind.is_object():  # Arrow would be given their addresses
                raise DataError(f"the frame: column `{name}` has Python objects", hint=_HINT)
    elif "pyspark" in libraries:
        frame = frame.toArrow()
    if type(frame).__name__ == "Series" or not hasattr(frame, "__arrow_c_stream__"):
        raise UsageError(f"a {type(frame).__name__} is not a Spark, pandas, Polars or Arrow frame")
    if isinstance(frame, pa.Table):
        return frame.to_reader()  # Arrow's C interface would cut a name short at a NUL
    return pa.RecordBatchReader.from_stream(frame)


def _python_columns(frame: Any, with_index: bool) -> Iterator[tuple[str, Sequence[Any]]]:
    levels = map(frame.index.get_level_values, range(frame.index.nlevels * with_index))
    for name, column in chain(frame.items(), ((level.name, level) for level in levels)):
        values = getattr(column.dtype, "categories", column)
        if values.dtype == object:
            yield name, values.to_numpy()


def refuse_changed(name: str, values: Sequence[Any]) -> None:
    """Arrow goes by the first value: after a date, it cuts a time off, and takes 5 for a day."""
    if len(plain := set(map(type, values)) - {NoneType}) == 1 and plain <= {str, int, float}:
        return
    values = [value for value in values if not _is_missing(value)]
    classes = set(map(type, values))
    kinds = set(map(_kind, classes))
    if kinds == {"timestamps"} and len({value.tzinfo is None for value in values}) > 1:
        kinds = {"timestamps with a zone", "timestamps without one"}
    if len(kinds) > 1:
        mixed = " and ".join(sorted(kinds))
        raise DataError(f"the frame: column `{name}` has {mixed}", hint=_HINT)
    if kinds & {"timestamps", "times", "durations"} or Decimal in classes:
        for value in filter(_is_lost, values):
            raise DataError(
                f"the frame: column `{name}` has {value}, which cannot be stored exactly",
                hint="convert the column to text",
            )
    elif kinds == {"lists"}:  # one item speaks for an array of a NumPy type
        lists = (v[:1] if getattr(v, "dtype", "O") != "O" else v for v in values)
        refuse_changed(f"{name}[]", list(chain.from_iterable(lists)))
    elif kinds == {"dicts"}:
        fields = defaultdict(list)
        for record in values:
            for key, value in record.items():
                fields[key].append(value)
        for key, field in fields.items():
            refuse_changed(f"{name}.{key}".lstrip("."), field)


def _is_missing(value: Any) -> bool:
    is_nan = isinstance(value, float) and isnan(value)
    return is_nan or type(value).__name__ in ("NoneType", "NAType", "NaTType")


def _kind(held: type) -> str:
    kinds = (kind for bases, kind in _KINDS.items() if issubclass(held, bases))
    return next(kinds, _NUMPY_KINDS.get(held.__name__, held.__name__))


def _is_lost(value: Any) -> bool:
    if isinstance(value, Decimal):
        return value.is_infinite()
    if isinstance(value, dt.time):
        return value.tzinfo is not None
    return bool(getattr(value, "nanosecond", 0) or getattr(value, "nanoseconds", 0))
