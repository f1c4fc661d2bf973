"""Regular delimited files, staged as Parquet."""

import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import groupby
from math import ceil
from pathlib import Path
from threading import Event

import pyarrow as pa
from pyarrow import types

from levada.formats.blocks import in_threads
from levada.formats.regular_csv import Irregular
from levada.loading.inputs import Input
from levada.loading.regular import Regular, with_content
from levada.loading.request import Context
from levada.tables.batches import ROW, Staged
from levada.tables.frames import write_parquet

_SHORTEST_PART, _LONGEST_PART = 16 << 20, 1 << 30  # bytes of text for one Parquet file


def stage_typed(
    inputs: Sequence[Input], files: Sequence[Regular], context: Context
) -> list[Staged] | None:
    """Read in one pass, a file for each thread; None if the types do not hold for every row."""
    threads, stopped = min(os.cpu_count() or 1, 8), Event()

    def stage(source: Input, file: Regular, chunks: list[range]) -> Staged:
        rows = (file.rows(chunk) for chunk in chunks if not stopped.is_set())
        try:
            write_parquet(path := context.new_path(), file.stored, rows)
        except BaseException:
            stopped.set()
            raise
        untyped = frozenset(field.name for field in file.schema if types.is_null(field.type))
        return Staged(path, source.name, untyped=untyped)

    with ThreadPoolExecutor(threads) as pool:
        try:
            parts = [
                pool.submit(stage, source, file, chunks)
                for source, file in zip(inputs, files, strict=True)
                for chunks in _parts(file, threads)
            ]
            return [part.result() for part in parts]
        except Irregular:
            return None
        finally:
            stopped.set()


def _parts(file: Regular, threads: int) -> Iterator[list[range]]:
    size = file.path.stat().st_size
    count = threads * ceil(size / threads / _LONGEST_PART)
    length = max(_SHORTEST_PART, ceil(size / count))
    parts = groupby(file.chunks(hasty=True), lambda chunk: chunk.start // length)
    return (list(chunks) for _, chunks in parts)


def stage_numbered(file: Regular, context: Context) -> Path | None:
    """The file as numbered rows, or None if its rows are not all alike."""

    def numbered() -> Iterator[pa.Table]:
        row = 1 + file.has_header
        for rows in in_threads(file.read, file.chunks()):
            numbers = pa.arange(row, row := row + len(rows))
            yield with_content(rows.append_column(ROW, numbers), file.schema.names)

    schema = file.stored.append(pa.field(ROW, pa.int64()))
    try:
        write_parquet(path := context.new_path(), schema, numbered())
    except Irregular:
        return None
    return path


def stage_first(file: Regular, count: int, context: Context) -> Path | None:
    """A sample to guess types from."""
    sample: list[pa.Table] = []
    try:
        for chunk in file.chunks(short=True):
            sample.append(file.read(chunk)[:count])
            if not (count := count - len(sample[-1])):
                break
    except Irregular:
        return None
    write_parquet(path := context.new_path(), file.stored, sample)
    return path
