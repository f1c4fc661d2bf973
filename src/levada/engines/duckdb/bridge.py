"""Rows between DuckDB and Python, as Arrow batches: readers, writers and functions."""

from collections import Counter
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from copy import deepcopy
from itertools import chain, islice

import duckdb
import pyarrow as pa
from duckdb.func import FunctionNullHandling, PythonUDFType

from levada.engines import Output
from levada.engines.duckdb.numbers import with_guessed_parts
from levada.formats import arrays
from levada.formats.scanning import scan_files
from levada.plan.arrow import arrow_schema, arrow_type
from levada.plan.expressions import Call, Expr, PythonFunction
from levada.plan.relations import MapBatches, Scan
from levada.sql.duckdb import DuckDBDialect

_BATCH_ROWS = 2**16
_READ_AHEAD = "SET streaming_buffer_size = '8MB'"  # so that other threads go on while Python works


class Bridge:
    """DuckDB turns a Python exception into text, so the first one is kept in `failure`."""

    def __init__(self, connection: duckdb.DuckDBPyConnection, dialect: DuckDBDialect) -> None:
        self._connection = connection
        self._dialect = dialect
        # Functions are copied, so that a stage that starts again meets no state of its last try.
        self._copies: dict[int, object] = {}
        self.rows_read: Counter[Scan] = Counter()
        self.finished: set[Scan] = set()
        self.failure: BaseException | None = None
        self._readers: list[Generator[pa.RecordBatch, None, None]] = []

    def close(self) -> None:
        """A database's table that was read in part would stay locked until a garbage collection."""
        for reader in self._readers:
            with suppress(ValueError):  # another thread is still in it
                reader.close()

    def register(self, name: str, call: Call) -> None:
        assert isinstance(call.function, PythonFunction)
        apply: Callable[[pa.Array], pa.Array] = deepcopy(call.function.apply, self._copies)
        given, held = arrow_type(call.args[0].type), self._held(arrow_type(call.type))

        def function(argument: pa.ChunkedArray) -> pa.Array:
            with self._keeping_failure():
                return apply(argument.combine_chunks().cast(given)).cast(held)

        parameter, result = (
            self._connection.sqltype(self._dialect.type_name(expr.type))
            for expr in (call.args[0], call)
        )
        self._connection.create_function(
            name,
            function,
            [parameter],
            result,
            type=PythonUDFType.ARROW,
            null_handling=FunctionNullHandling.SPECIAL,
            side_effects=True,
        )

    def offer(self, scan: Scan, table: str) -> None:
        def batches() -> Generator[pa.RecordBatch, None, None]:
            read = with_guessed_parts(scan)
            for batch in scan_files(read, self._held_schema(read.columns)):
                self.rows_read[scan] += len(batch)
                yield batch.select(range(len(scan.columns)))
            self.finished.add(scan)

        reader = batches()
        if not scan.format.reads_files:
            self._readers.append(reader)
        self._connection.register(table, self._stream(reader, scan.columns))

    def pipe(self, query: str, node: MapBatches, table: str) -> None:
        """Make the function's output a table. If the node `is_whole`, it is readable only once."""
        given = self._batches(query, _by_place(node.reads))

        def made() -> Generator[pa.RecordBatch, None, None]:
            yield from node.function(given)

        self._readers.append(results := made())
        self._connection.execute(_READ_AHEAD)
        if node.is_whole:
            try:
                first = list(islice(results, 1))
            except Exception as error:
                self.failure = self.failure or error
                raise RuntimeError from error  # as if it had come through DuckDB
            given.close()
            self._connection.register(table, self._stream(chain(first, results), node.columns))
            return
        # The function's output is stored through a second connection, while its input is read.
        with self._connection.cursor() as cursor:
            cursor.register("results", self._stream(results, node.columns))
            cursor.execute(f"CREATE TABLE {table} AS FROM results")

    def write(self, query: str, output: Output) -> int:
        rows = 0
        schema = arrow_schema(output.rows.names, (column.type for column in output.rows.columns))

        def counted() -> Iterator[pa.RecordBatch]:
            nonlocal rows
            for batch in self._batches(query, schema):
                rows += len(batch)
                yield batch

        output.format.write(counted(), output.folder, 0)
        return rows

    def _batches(self, query: str, schema: pa.Schema) -> Generator[pa.RecordBatch, None, None]:
        """At least one batch, so that whoever takes them learns the schema."""
        nothing = [pa.nulls(0, field.type) for field in schema]  # from_pylist would import pandas
        yield pa.RecordBatch.from_arrays(nothing, schema=schema)
        for batch in self._connection.sql(query).to_arrow_reader(_BATCH_ROWS):
            yield _held_as(batch, schema)

    def _stream(self, batches: Iterable[pa.RecordBatch], columns: Sequence[Expr]) -> object:
        schema = self._held_schema(columns)

        def converted() -> Iterator[pa.RecordBatch]:
            with self._keeping_failure():
                for batch in batches:
                    yield _held_as(batch, schema)

        return pa.RecordBatchReader.from_batches(schema, converted()).__arrow_c_stream__()

    def _held_schema(self, columns: Sequence[Expr]) -> pa.Schema:
        return pa.schema([field.with_type(self._held(field.type)) for field in _by_place(columns)])

    def _held(self, type: pa.DataType) -> pa.DataType:
        """The type in which DuckDB holds such values. Casting to it checks that bytes are UTF-8."""
        if pa.types.is_list(type):
            return pa.list_(self._held(type.value_type))
        if pa.types.is_struct(type):
            return pa.struct([field.with_type(self._held(field.type)) for field in type])
        return pa.string() if type == pa.binary() and self._dialect.bytes_are_text else type

    @contextmanager
    def _keeping_failure(self) -> Iterator[None]:
        try:
            yield
        except (Exception, KeyboardInterrupt) as error:
            self.failure = self.failure or error
            raise


def _held_as(batch: pa.RecordBatch, schema: pa.Schema) -> pa.RecordBatch:
    """`RecordBatch.cast` would import all of `pyarrow.compute`."""
    if batch.schema == schema:
        return batch
    pairs = zip(batch.columns, schema.types, strict=True)
    columns = [each if each.type == type else arrays.converted(each, type) for each, type in pairs]
    return pa.RecordBatch.from_arrays(columns, schema=schema)


def _by_place(values: Sequence[Expr]) -> pa.Schema:
    return arrow_schema((f"c{place}" for place in range(len(values))), (v.type for v in values))
