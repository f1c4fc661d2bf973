"""Reading and writing single rows of an entity table."""

import heapq
import json
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from operator import itemgetter
from typing import Any, Literal, Self

from levada.errors import DataError, UsageError
from levada.tables.entities.front import CLEARED, Entry
from levada.tables.entities.keys import EntityId
from levada.tables.entities.layout import FOREVER, Layout, Slot
from levada.tables.entities.rows import (
    END_OF_TIME,
    Cell,
    Columns,
    Request,
    Row,
    Time,
    Version,
    checked,
    from_json,
    millis,
    now_in_millis,
)
from levada.tables.entities.state import State
from levada.tables.entities.store import Store

FOLD_AFTER = 100_000  # single writes
TimeRange = tuple[Time | None, Time | None]


class EntityTable:
    """An `entity` is a key, a tuple of its components, or an `EntityId`.

    A column is `family:qualifier`; where several may be named, `family` stands for all of its own.
    A time is milliseconds since 1970 or a datetime. Threads and processes may share a table.
    """

    def __init__(self, store: Store) -> None:
        self.store = store
        store.state()

    @property
    def layout(self) -> Layout:
        return self.store.state().layout

    def entity_id(self, entity: Any) -> EntityId:
        return self.layout.keys.entity(entity)

    def get(
        self,
        entity: Any,
        columns: Columns = None,
        *,
        max_versions: int = 1,
        time_range: TimeRange | None = None,
        as_of: Time | None = None,
    ) -> Row:
        """One row. `time_range` leaves out its end; `as_of` takes cells up to and at that time."""
        key = self.entity_id(entity).key
        entries, state = self.store.front.between(key, key), self.store.state()
        request = Request.of(state.layout, columns, max_versions, _range(time_range, as_of))
        return _row(state, entries, request, key)

    def most_recent(self, entity: Any, column: str, default: Any = None) -> Any:
        return self.get(entity, column).most_recent(column, default)

    def scan(
        self,
        columns: Columns = None,
        *,
        max_versions: int = 1,
        time_range: TimeRange | None = None,
        as_of: Time | None = None,
        start: Any = None,
        limit: Any = None,
    ) -> Iterator[Row]:
        """The rows that have such cells now, in key order, from `start` up to but not `limit`."""
        first = "" if start is None else self.entity_id(start).key
        last = "g" if limit is None else self.entity_id(limit).key
        entries, state = self.store.front.between(first, last), self.store.state()
        request = Request.of(state.layout, columns, max_versions, _range(time_range, as_of))
        rows = _rows(state, entries, request, first, last)
        return (row for row in rows if row and row.entity_id.key != last)

    def put(self, entity: Any, column: str, value: Any, timestamp: Time | None = None) -> Cell:
        """Write a cell. One that is already at that timestamp is replaced."""
        with self.store.locked() as state:
            key, (slot, qualifier) = state.layout.keys.entity(entity).key, state.layout.cell(column)
            value = checked(slot, qualifier, value)
            if timestamp is None:
                newest = self.store.front.newest(key, slot.name, qualifier, state.generation)
                while [timestamp := now_in_millis()] == [entry.timestamp for entry in newest]:
                    time.sleep(0.0002)  # two quick puts are two versions
            cell = Cell(slot.family, slot.qualifier or qualifier, cell_time(timestamp), value)
            waiting = self.store.front.add(_entry(state, key, slot, cell))
        self._fold_if_many(waiting)
        return cell

    def increment(self, entity: Any, column: str, amount: int = 1) -> Cell:
        """Add to a counter, which starts at 0, and give its new cell."""
        with self.store.locked() as state:
            key, (slot, qualifier) = state.layout.keys.entity(entity).key, state.layout.cell(column)
            if not slot.counter:
                raise DataError(f"cannot increment {slot}: it is not a counter")
            entries = [
                entry
                for place in ((CLEARED, ""), (slot.name, qualifier))
                for entry in self.store.front.newest(key, *place, state.generation)
            ]
            found = _row(state, entries, Request.of(state.layout, column), key).cells()
            before, total = (found[0].timestamp, found[0].value) if found else (0, 0)
            total = checked(slot, qualifier, total + checked(slot, qualifier, amount))
            timestamp = max(now_in_millis(), before)
            cell = Cell(slot.family, slot.qualifier or qualifier, timestamp, total)
            waiting = self.store.front.add(_entry(state, key, slot, cell))
        self._fold_if_many(waiting)
        return cell

    def delete(
        self,
        entity: Any,
        columns: Columns = None,
        *,
        up_to: Time | None = None,
        at: Time | Literal["latest"] | None = None,
    ) -> int:
        """Delete a row's cells, or some columns', and count them.

        `up_to` takes only those at or before a time, and `at` one version of each column.
        """
        if at is not None and up_to is not None:
            raise UsageError("a delete takes `at` or `up_to`, not both")
        if columns is not None and not isinstance(columns, str) and not (columns := [*columns]):
            return 0  # a read would take that for every column
        times = _range(None, up_to) if at in (None, "latest") else (at, millis(at) + 1)
        with self.store.locked() as state:
            layout, front = state.layout, self.store.front
            key = layout.keys.entity(entity).key
            entries = front.between(key, key)
            request = Request.of(layout, columns, 1 if at == "latest" else FOREVER, times)
            doomed = {cell[:3] for cell in _row(state, entries, request, key)}
            if doomed:
                # The row is written again without them, so no surplus version can come back.
                whole = _row(state, entries, Request.of(layout, None, FOREVER), key)
                survivors = [
                    _entry(state, key, layout.slots[name], cell)
                    for name, cells in whole.by_slot.items()
                    for cell in cells
                    if cell[:3] not in doomed
                ]
                front.replace_row(key, state.generation, survivors)
        return len(doomed)

    def compact(self) -> None:
        self.store.compact()

    def close(self) -> None:
        self.store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _fold_if_many(self, waiting: int) -> None:
        if waiting >= FOLD_AFTER:
            self.store.folded()


def cell_time(timestamp: Time | None) -> int:
    """The timestamp of a new cell. HBase's last one means now."""
    given = END_OF_TIME if timestamp is None else millis(timestamp)
    return now_in_millis() if given == END_OF_TIME else given


def _range(time_range: TimeRange | None, as_of: Time | None) -> TimeRange | None:
    if as_of is None:
        return time_range
    if time_range is not None:
        raise UsageError("a read takes `as_of` or `time_range`, not both")
    return 0, min(millis(as_of) + 1, END_OF_TIME)


def _entry(state: State, key: str, slot: Slot, cell: Cell) -> Entry:
    qualifier = cell.qualifier if slot.is_map else ""
    text = json.dumps(slot.type.to_json(cell.value))
    return Entry(key, slot.name, qualifier, cell.timestamp, text, state.generation)


def _row(state: State, entries: Sequence[Entry], request: Request, key: str) -> Row:
    return next(_rows(state, entries, request, key, key), None) or request.row(key, {}, 0)


def _rows(
    state: State, entries: Iterable[Entry], request: Request, first: str, last: str
) -> Iterator[Row]:
    """The entries were read before the state, so any that it has made stale are in its files."""
    entries = [entry for entry in entries if entry.generation == state.generation]
    cleared = {entry.key for entry in entries if entry.slot == CLEARED}
    now, slots = now_in_millis(), request.slots

    def waiting() -> Iterator[tuple[str, str, Version]]:
        for key, name, qualifier, timestamp, text, generation in entries:
            if name in request.picks:
                slot = state.layout.slots[name]
                stored = slot.type.stored(from_json(slot, text))
                yield key, name, (qualifier, timestamp, generation + 1, stored)

    filed = (
        (found for found in segment.versions(slots, first, last) if found[0] not in cleared)
        for segment in state.segments
    )
    for key, found in groupby(heapq.merge(waiting(), *filed, key=itemgetter(0)), itemgetter(0)):
        held = defaultdict(list)
        for _, name, version in found:
            held[name].append(version)
        yield request.row(key, held, now)
