"""A scan's rows by its format's own reader: the general way, which any engine can use."""

from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

import pyarrow as pa

from levada.errors import LevadaError, PathError
from levada.formats.blocks import BlockFormat, in_threads
from levada.plan.arrow import arrow_schema
from levada.plan.format import OF_THE_FILE, Part, Special
from levada.plan.relations import Scan

_ROW_BITS = 40
Numbered = tuple[int, pa.RecordBatch]  # a file's place in the scan, and some of its records


def scan_schema(scan: Scan) -> pa.Schema:
    """The scan's columns, named by their places."""
    names = [f"c{place}" for place in range(len(scan.columns))]
    return arrow_schema(names, [column.type for column in scan.columns])


def scan_file(scan: Scan, number: int) -> Iterator[pa.RecordBatch]:
    """The rows of one of the scan's files."""
    schema = scan_schema(scan)
    return _completed(scan, schema, _in_turn(scan, schema, [number]))


def scan_files(scan: Scan, schema: pa.Schema) -> Iterator[pa.RecordBatch]:
    """All of its rows, in order. A block format gives `schema` itself, which may have text for
    the scan's bytes, and works on every core.
    """
    format, numbers = scan.format, range(len(scan.paths))
    if not isinstance(format, BlockFormat):
        schema = scan_schema(scan)
        return _completed(scan, schema, _in_turn(scan, schema, numbers))
    asked = _asked(scan, schema)
    if len(asked[0]) == len(scan.items):
        pieces = ((0, piece) for piece in format.all_pieces(scan.paths, *asked))
    else:
        pieces = ((n, piece) for n in numbers for piece in format.pieces(scan.paths[n], *asked))
    return _completed(scan, schema, in_threads(lambda each: (each[0], each[1]()), pieces))


def _in_turn(scan: Scan, schema: pa.Schema, numbers: Iterable[int]) -> Iterator[Numbered]:
    asked = _asked(scan, schema)
    return ((n, batch) for n in numbers for batch in scan.format.read(scan.paths[n], *asked))


def _asked(scan: Scan, schema: pa.Schema) -> tuple[list[Part], pa.Schema]:
    """The parts that come from the format, and their columns."""
    own = [place for place, (_, part) in enumerate(scan.items) if part not in OF_THE_FILE]
    return [scan.items[place][1] for place in own], pa.schema([schema[place] for place in own])


def _completed(
    scan: Scan, schema: pa.Schema, batches: Iterator[Numbered]
) -> Iterator[pa.RecordBatch]:
    """With the parts that come from the file."""
    rows_before: Counter[int] = Counter()
    added = [(at, part) for at, (_, part) in enumerate(scan.items) if part in OF_THE_FILE]
    try:
        for number, batch in batches:
            path, columns = scan.paths[number], batch.columns
            for place, part in added:
                if part is Special.POSITION:
                    first = (number << _ROW_BITS) + rows_before[number]
                    values = pa.arange(first, first + len(batch))
                else:
                    name = Path(path).name if part is Special.FILE_NAME else path
                    if name != name.encode(errors="replace").decode():
                        raise PathError(f"the name of {path!a} is not UTF-8", hint="rename it")
                    values = pa.repeat(name, len(batch)).cast(schema[place].type)
                columns.insert(place, values)
            rows_before[number] += len(batch)
            yield pa.record_batch(columns, schema=schema)
    except LevadaError as error:
        raise type(error)(error.message, error.span or scan.span, error.hint) from None
