"""Running a user's function on batches of rows, wherever the engine has them."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from numbers import Real
from pathlib import Path
from traceback import extract_tb
from typing import Any

import pyarrow as pa

import levada
from levada.errors import DataError, LevadaError, UsageError
from levada.kiji.jobs import Function, Gatherer, Importer, Producer, Reducer
from levada.kiji.printing import java_text
from levada.kiji.stand_ins import StandIn
from levada.tables.entities.layout import Layout, Slot
from levada.tables.entities.rows import END_OF_TIME, Request, Row, Time, checked, from_json, millis
from levada.tables.entities.segments import Records
from levada.udfs import abridged

Batches = Iterator[pa.RecordBatch]
GATHERED = pa.schema([("number", pa.float64()), ("key", pa.string()), ("value", pa.string())])
_MOST_RECORDS = 2**14


class _Puts:
    def __init__(self, layout: Layout, now: int) -> None:
        self._layout = layout
        self._now = now
        self._cells: dict[tuple[str, str, Slot, int], Any] = {}

    def _put(self, key: str, column: str, value: Any, timestamp: Time | None) -> None:
        slot, qualifier = self._layout.cell(column)
        time = self._now if timestamp in (None, END_OF_TIME) else millis(timestamp)
        self._cells[key, qualifier, slot, time] = checked(slot, qualifier, value)

    def hand_over(self, records: Records, position: int = 0) -> None:
        for (key, qualifier, slot, time), value in self._cells.items():
            records.add(key, slot, qualifier, time, value, position)
        self._cells.clear()


class ProducerContext(_Puts):
    key = ""

    def __init__(self, layout: Layout, now: int, writes: str) -> None:
        super().__init__(layout, now)
        self._writes = writes

    def put(self, *qualifier_and_value: Any, timestamp: Time | None = None) -> None:
        """`put(value)` if the producer writes a column, or `put(qualifier, value)`."""
        match qualifier_and_value, ":" in self._writes:
            case (value,), True:
                self._put(self.key, self._writes, value, timestamp)
            case (str(qualifier), value), False:
                self._put(self.key, f"{self._writes}:{qualifier}", value, timestamp)
            case _, is_column:
                form = "put(value)" if is_column else "put(qualifier, value), with a text qualifier"
                raise UsageError(f"a producer of {self._writes} calls {form}")


class ImporterContext(_Puts):
    def put(self, entity: Any, column: str, value: Any, timestamp: Time | None = None) -> None:
        self._put(self._layout.keys.entity(entity).key, column, value, timestamp)

    def from_json(self, column: str, text: str) -> Any:
        """A column's value from Avro's JSON."""
        return from_json(self._layout.cell(column)[0], text)


class GathererContext:
    def __init__(self) -> None:
        self.written: list[dict[str, Any]] = []

    def write(self, key: Any, value: Any) -> None:
        number = float(key) if isinstance(key, int | float | Real | Decimal) else None
        _refuse_other_keys(value)
        self.written.append({"number": number, "key": java_text(key), "value": json.dumps(value)})


def _refuse_other_keys(value: Any) -> None:
    """A value travels as JSON, which would make text of them."""
    if isinstance(value, dict):
        if not all(isinstance(key, str) for key in value):
            raise DataError("the keys of a dict that is gathered must be text")
        value = list(value.values())
    for part in value if isinstance(value, list | tuple) else ():
        _refuse_other_keys(part)


@dataclass(frozen=True)
class Produce:
    job: Producer
    request: Request
    outputs: Sequence[Slot]
    now: int

    def __call__(self, batches: Batches) -> Batches:
        layout, function = self.request.layout, _real(self.job.function)
        records = Records(layout.keys, self.outputs)
        context = ProducerContext(layout, self.now, self.job.writes)
        for row in _rows(batches, self.request):
            context.key = row.entity_id.key
            _call(self.job.name, function, row, context)
            context.hand_over(records)
            if len(records) >= _MOST_RECORDS:
                yield records.take()
        yield records.take()


@dataclass(frozen=True)
class Import:
    job: Importer
    layout: Layout
    now: int

    def __call__(self, batches: Batches) -> Batches:
        records = Records(self.layout.keys, list(self.layout.slots.values()))
        context, function = ImporterContext(self.layout, self.now), _real(self.job.function)
        for batch in batches:
            for line, position in zip(*batch.to_pydict().values(), strict=True):
                _call(self.job.name, function, line, context)
                context.hand_over(records, position)
                if len(records) >= _MOST_RECORDS:
                    yield records.take()
        yield records.take()


@dataclass(frozen=True)
class Gather:
    job: Gatherer
    request: Request

    def __call__(self, batches: Batches) -> Batches:
        context, function = GathererContext(), _real(self.job.function)
        for row in _rows(batches, self.request):
            _call(self.job.name, function, row, context)
            if len(context.written) >= _MOST_RECORDS:
                yield pa.RecordBatch.from_pylist(context.written, GATHERED)
                context.written = []
        yield pa.RecordBatch.from_pylist(context.written, GATHERED)


def reduced(reducer: Reducer, values: list[str]) -> str:
    return java_text(_call("the reducer", _real(reducer), list(map(json.loads, values))))


def unreduced(value: str) -> str:
    return java_text(json.loads(value))


def _rows(batches: Batches, request: Request) -> Iterator[Row]:
    """Each batch has the keys, then each slot's versions. None of those has expired."""
    for batch in batches:
        for key, *lists in zip(*batch.to_pydict().values(), strict=True):
            held = {
                name: [tuple(version.values()) for version in versions or ()]
                for name, versions in zip(request.picks, lists, strict=True)
            }
            yield request.row(key, held, now=0)


def _real(function: Any) -> Function:
    return function.function if isinstance(function, StandIn) else function  # type: ignore[no-any-return]


def _call(name: str, function: Any, subject: Any, *rest: Any) -> Any:
    try:
        return function(subject, *rest)
    except (Exception, SystemExit) as error:
        ours = isinstance(error, LevadaError)
        cause = error.message if ours else f"{type(error).__name__}: {error}"  # type: ignore[union-attr]
        home = str(Path(levada.__file__).parent)
        frames = [f for f in extract_tb(error.__traceback__) if not f.filename.startswith(home)]
        theirs = [frame for frame in frames if frame.filename == frames[0].filename]
        place = f" at {theirs[-1].filename}:{theirs[-1].lineno}" if theirs else ""
        hint = f"it was given {abridged(subject)}"
        raise DataError(f"{name} failed{place}: {cause}", hint=hint) from None
