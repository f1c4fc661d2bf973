"""Files that state their own types: Parquet, ORC and Avro."""

import shutil
from collections import deque
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from levada.errors import DataError
from levada.formats.calendars import parquet_batches, parquet_calendar
from levada.loading.inputs import Input
from levada.loading.request import Context
from levada.tables.batches import Staged, refuse_repeated_names
from levada.tables.frames import refuse_coded, stage_batches

_PLAIN = {
    *(pa.bool_(), pa.int8(), pa.int16(), pa.int32(), pa.int64(), pa.float32(), pa.float64()),
    *(pa.string(), pa.date32(), pa.timestamp("us"), pa.timestamp("us", "UTC")),
}
_CODECS = {"UNCOMPRESSED", "SNAPPY", "ZSTD"}
_ENCODINGS = {"PLAIN", "RLE", "BIT_PACKED", "PLAIN_DICTIONARY", "RLE_DICTIONARY"}
_SMALLEST_GROUP = 10_000  # rows, on average; smaller ones would slow every query


def stage_typed_file(file: Input, context: Context) -> Staged:
    batches = {"parquet": _parquet, "orc": _orc, "avro": _avro}[file.format](file)

    def readable(reader: Iterator[Any]) -> Iterator[Any]:
        try:
            yield next(reader)
            for batch in reader:
                batch.validate(full=True)  # text that is not UTF-8 would fail every later query
                yield batch
        except (pa.ArrowException, OSError, ValueError, EOFError, IndexError) as error:
            raise DataError(f"{file.name} cannot be read as {file.format}: {error}") from None

    parts = readable(batches)
    schema = next(parts)
    if file.format == "parquet" and _is_storable(file.path):
        refuse_repeated_names(schema.names, file.name)
        refuse_coded(schema, file.name)
        copy = shutil.copyfile(file.path, context.new_path())
        # The copy is what a table keeps, so it is what is searched for damage.
        deque(readable(_parquet(file._replace(path=copy))), maxlen=0)
        return Staged(copy, file.name)
    return stage_batches(schema, parts, context.new_path(), file.name)


def _is_storable(path: Path) -> bool:
    """Whether any reader of a table could take this Parquet file as it is."""
    with pq.ParquetFile(path) as file:
        footer, kinds = file.metadata, file.schema_arrow.types
        same = kinds == file.schema.to_arrow_schema().types
    groups = map(footer.row_group, range(footer.num_row_groups))
    chunks = (group.column(place) for group in groups for place in range(len(kinds)))
    return (
        same
        and all(kind in _PLAIN or pa.types.is_decimal128(kind) for kind in kinds)
        and footer.num_rows >= _SMALLEST_GROUP * footer.num_row_groups
        and not parquet_calendar(footer).is_old
        and all(c.compression in _CODECS and _ENCODINGS.issuperset(c.encodings) for c in chunks)
    )


# Each reader gives the schema, and then the batches.


def _parquet(file: Input) -> Iterator[Any]:
    # Spark's old timestamps would wrap round outside 1677 to 2262 if read in nanoseconds.
    with pq.ParquetFile(file.path, coerce_int96_timestamp_unit="us", pre_buffer=False) as parquet:
        yield parquet.schema_arrow
        yield from parquet_batches(parquet)


def _orc(file: Input) -> Iterator[Any]:
    from pyarrow import orc

    from levada.formats.orc import stripes

    yield orc.ORCFile(file.path).schema
    yield from stripes(str(file.path))


def _avro(file: Input) -> Iterator[Any]:
    import fastavro

    from levada.formats.avro import arrow_type_of, typed_batches

    with file.path.open("rb") as stream:
        records = fastavro.reader(stream)
        kind = arrow_type_of(records.writer_schema, file.name)
        if not pa.types.is_struct(kind):
            raise DataError(f"{file.name} holds plain values, and a table needs records")
        yield (schema := pa.schema(kind))
        yield from typed_batches(records, schema)
