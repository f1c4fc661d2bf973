"""Large files of quoted text, parsed by Arrow on the guess that they go on as they start.

Each block is proved to be a grid's as it is parsed, so there is no pass before the query's own.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from levada.engines.duckdb.guesses import Guesses, WrongGuess
from levada.engines.duckdb.json_values import given_up
from levada.engines.duckdb.numbers import PARSE_DOUBLE, Numbers, TypedFormat
from levada.engines.duckdb.parsed_cells import Types, with_parsed_cells
from levada.engines.duckdb.quoted_proofs import plain_spelling
from levada.errors import DataError
from levada.formats.arrays import bytes_of
from levada.formats.blocks import BlockFormat, Piece
from levada.formats.delimited import PARSED_CELL, Delimited
from levada.formats.regular_csv import Grid, Irregular, Misfit, QuotedFormat
from levada.formats.texts import is_packed
from levada.plan.build import FALSE, call, null
from levada.plan.expressions import Call, Column, Expr, rewriter
from levada.plan.format import OF_THE_FILE, Format, Part, Special
from levada.plan.relations import Plan, Project, Relation, Scan, nodes, rebuild
from levada.plan.types import BOOLEAN, FLOAT64, INT64, TEXT, DataType, Decimal

if TYPE_CHECKING:
    import pyarrow as pa

SMALL_INPUT = 2**20  # below this, other readers are done before Arrow is imported
CONTROLS = r"[\x00-\x1f]"  # a mark that stands for any of these
_BLOCK = 2**22
_SAMPLE = 2**15
_MOST_PLACES = 9  # of a decimal that is worth reading as a double


class GridCells(BlockFormat):
    """Gives cells as the types of their columns, and null for an empty one."""

    grid: Grid
    guesses: Guesses
    sample: bytes  # the first lines, which are proved
    absent: frozenset[tuple[Part, str]] = frozenset()  # marks that a part is taken not to hold

    def pieces(self, path: str, parts: Sequence[Part], schema: "pa.Schema") -> Iterator[Piece]:
        return self.all_pieces([path], parts, schema)

    def all_pieces(
        self, paths: Sequence[str], parts: Sequence[Part], schema: "pa.Schema"
    ) -> Iterator[Piece]:
        from levada.formats.grid_cells import grid_blocks

        with self._guessing():
            for block in grid_blocks(self.grid, paths, _BLOCK):
                yield partial(self._batch, block, parts, schema)

    def sampled(self, types: Mapping[Part, DataType]) -> "pa.RecordBatch | None":
        """None if the first rows are not of these types."""
        from levada.plan.arrow import arrow_schema

        try:
            schema = arrow_schema(map(str, types), types.values())
            return self._parsed(self.sample, list(types), schema)
        except Irregular:
            return None

    def first_texts(self, parts: Sequence[Part]) -> dict[Part, bytes]:
        """Each part's first cells, run together."""
        rows = self.sampled(dict.fromkeys(parts, TEXT))
        assert rows is not None
        return dict(zip(parts, map(_run_together, rows.columns), strict=True))

    def _batch(self, block: bytes, parts: Sequence[Part], schema: "pa.Schema") -> "pa.RecordBatch":
        import pyarrow as pa

        marks = {mark for _, mark in self.absent}
        present = {mark for mark in marks if mark == CONTROLS or mark.encode() in block}
        doubts = [(part, mark) for part, mark in self.absent if mark in present]
        read = list(dict.fromkeys([*parts, *(part for part, _ in doubts)]))
        for part in read[len(parts) :]:  # the flow asked nothing else of it
            schema = schema.append(pa.field(str(part), pa.string()))
        with self._guessing():
            rows = self._parsed(block, read, schema)
        for part, mark in doubts:
            cells = rows[read.index(part)]
            # A number may have had a tab beside it.
            text = _run_together(cells) if cells.type == pa.string() else b"\t" * (b"\t" in block)
            if holds(text, mark):
                raise WrongGuess(self.guesses._replace(unmarked=False))
        return rows.select(range(len(parts))) if len(read) > len(parts) else rows

    def _parsed(self, block: bytes, parts: Sequence[Part], schema: "pa.Schema") -> "pa.RecordBatch":
        from levada.formats.grid_cells import parse_block

        return parse_block(block, self.grid, parts, schema, printed=isinstance(self, NumberCells))

    @contextmanager
    def _guessing(self) -> Iterator[None]:
        try:
            yield
        except Irregular as error:
            # For cells that a flow parses, the next route finds the columns that are not plain.
            if isinstance(error, Misfit) and isinstance(self, NumberCells):
                raise WrongGuess(self.guesses._replace(typed=False)) from None
            raise WrongGuess(self.guesses._replace(regular=False)) from None


def _run_together(cells: "pa.Array") -> bytes:
    return bytes(bytes_of(cells)) if cells.buffers()[2] else b""


def holds(text: bytes, mark: str) -> bool:
    import numpy as np

    if mark == CONTROLS:
        return bool(np.frombuffer(text, np.uint8).min(initial=32) < 32)
    return mark.encode() in text


class NumberCells(GridCells, TypedFormat):
    """For a flow that does not say which cells it parses."""

    def numbers(self, scan: Scan) -> Numbers:
        types: dict[Part, DataType] = {}
        for part in (part for _, part in scan.items if part not in OF_THE_FILE):
            for type in (FLOAT64, INT64):
                rows = self.sampled({part: type})
                if not rows or rows[0].null_count == len(rows):
                    break
                types[part] = type
        return Numbers(types, set(), set(), scan)

    def typed(
        self, scan: Scan, numbers: dict[Part, Column], rests: dict[Part, Column], skips: bool
    ) -> Relation:
        items = tuple((numbers.get(part, column), part) for column, part in scan.items)
        guessed = tuple((column, part) for part, column in numbers.items())
        return replace(scan, format=replace(self, guessed=guessed), items=items)


def with_grids(plan: Plan, guesses: Guesses) -> Plan:
    def parsing(scan: Scan, _: Delimited, wishes: Types) -> tuple[Format, Types] | None:
        cells = _cells(GridCells, scan, guesses)
        return (cells, _borne_out(cells, wishes)) if cells else None

    def visit(node: Relation, inputs: Sequence[Relation]) -> Relation:
        match node:
            case Scan(format=GridCells() as cells):
                return _from_cells(node, cells)
            case Scan(format=QuotedFormat()) if not isinstance(node.format, Delimited):
                numbers = _cells(NumberCells, node, guesses)
                return _from_cells(node, numbers) if numbers else node
            case Project(input=Scan()) if isinstance(source := inputs[0], Project):
                return node.rebuilt(inputs, list(map(_unfilling(source), node.expressions)))
        return node.rebuilt(inputs)

    if not guesses.regular:
        return plan
    plan = rebuild(with_parsed_cells(plan, parsing, typed=guesses.typed), visit)
    formats = (node.format for node in nodes(plan) if isinstance(node, Scan))
    if guesses.ordinary and any(isinstance(format, NumberCells) for format in formats):
        return given_up(plan, keep={PARSE_DOUBLE, PARSED_CELL})
    return plan


def _cells(kind: type[GridCells], scan: Scan, guesses: Guesses) -> GridCells | None:
    """If the scan is large, and starts as a grid."""
    format, parts = scan.format, [part for _, part in scan.items]
    if not (
        isinstance(format, QuotedFormat)
        and len(set(parts)) == len(parts)
        and all(not isinstance(part, Special) or part in OF_THE_FILE for part in parts)
        and (isinstance(format, Delimited) or not any(map(is_packed, scan.paths)))
    ):
        return None
    # A pipe can be read only once. A missing file is only being explained.
    sizes = {path: file.stat().st_size for path in scan.paths if (file := Path(path)).is_file()}
    if len(sizes) < len(set(scan.paths)) or sum(sizes.values()) < SMALL_INPUT:
        return None
    from levada.formats.grid_cells import grid_blocks

    if not (grid := format.grid(largest := max(sizes, key=sizes.__getitem__))):
        return None
    try:
        sample = next(grid_blocks(grid, [largest], _SAMPLE), b"\n")
    except (Irregular, DataError):
        return None
    cells = kind(grid, guesses, sample)
    return None if cells.sampled({grid.columns[0]: TEXT}) is None else cells


def _borne_out(cells: GridCells, wishes: Types) -> Types:
    """Those that Arrow can parse, and that the first rows fit."""
    types = {place: type for place, type in wishes.items() if _is_parsable(type)}
    if not types or cells.sampled(dict(types.items())) is not None:
        return types
    return {place: type for place, type in types.items() if cells.sampled({place: type})}


def _is_parsable(type: DataType) -> bool:
    return type.scale <= _MOST_PLACES if isinstance(type, Decimal) else bool(plain_spelling(type))


def _from_cells(scan: Scan, cells: GridCells) -> Relation:
    """The scan's columns, as its format gives them."""
    grid, held = cells.grid, {*cells.grid.columns, *OF_THE_FILE}
    read = {part: column.renewed() for column, part in scan.items if part in held}
    items: list[tuple[Column, Expr]] = []
    for column, part in scan.items:
        if part not in read:
            items.append((column, FALSE if column.type == BOOLEAN else null(column.type)))
        elif grid.literal and part not in OF_THE_FILE:
            items += [(column, call("coalesce", read[part], b"")), (read[part], read[part])]
        else:
            items.append((column, read[part]))
    if not read.keys() & grid.columns:  # something must count the rows
        read[grid.columns[0]] = Column.new("cell", TEXT)
    rows = replace(scan, format=cells, items=tuple((c, part) for part, c in read.items()))
    return Project(rows, tuple(items), span=scan.span)


def _unfilling(cells: Project) -> Callable[[Expr], Expr]:
    """A flow that makes an empty cell null again gets it as it was read, so it can be a number."""
    as_read: dict[Expr, Expr] = {
        call("null_if", column, b""): value.args[0]
        for column, value in cells.items
        if isinstance(value, Call) and value.function == "coalesce"
    }
    return rewriter(lambda expr: as_read.get(expr, expr))
